package opinfo

import (
	"encoding/json"
	"slices"

	"github.com/opkiln/opkiln/opinfo/internal/tree"
)

// A Patch is MindSpore's list of corrections to CANN's registry, super_bar_config.json. Maps go by operator.
type Patch struct {
	SkipNodes                []string
	SkipNodesComments        map[string]string
	NodeAttrMap              map[string]map[string]string // from CANN's name of an attribute to MindSpore's
	AttrDefaultValue         map[string]map[string]string
	InputOrders              map[string][]int
	SkipDynamicCompileStatic []string
	FallbackOps              map[string][]int
	source                   *tree.Node
}

var patchKeys = []string{"SkipNodes", "SkipNodesComments", "NodeAttrMap", "AttrDefaultValue", "InputOrders", "SkipDynamicCompileStatic", "FallbackOps"}

// ReadPatch reads a patch list.
func ReadPatch(path string) (*Patch, error) {
	r, err := Read(path)
	if err != nil {
		return nil, err
	}
	if r.Patch == nil {
		return nil, &Error{Path: path, Line: 1, Cause: "this is a registry, expected a patch list such as super_bar_config.json"}
	}
	return r.Patch, nil
}

func (r *Registry) readPatch(n *tree.Node) error {
	r.Patch = &Patch{source: n}
	trimmed, _ := tree.ParseJSON(n.Compact()) // a copy, so that the file is written as it was
	copyLines(trimmed[0], n)
	r.trimKeys(trimmed[0], n)
	// Each operator goes through the decoder alone, so that a fault has its line.
	for _, section := range trimmed[0].Items {
		if !slices.Contains(patchKeys, section.Key) {
			continue
		}
		parts := []*tree.Node{section}
		if section.Kind == tree.Object {
			parts = nil
			for _, op := range section.Items {
				parts = append(parts, &tree.Node{Kind: tree.Object, Line: op.Line, Key: section.Key, Items: []*tree.Node{op}})
			}
		}
		for _, part := range parts {
			if err := json.Unmarshal([]byte(tree.Group("", part).Compact()), r.Patch); err != nil {
				return tree.Errorf(part.Line, "%s cannot be %.60s", part.Key, part.Compact())
			}
			if section.Key == "InputOrders" && section.Kind == tree.Object && !isPermutation(r.Patch.InputOrders[part.Items[0].Key]) {
				return tree.Errorf(part.Line, "InputOrders has %.60s, expected each position once", part.Compact())
			}
		}
	}
	return nil
}

func copyLines(to, from *tree.Node) {
	to.Line = from.Line
	for i, item := range to.Items {
		copyLines(item, from.Items[i])
	}
}

func isPermutation(order []int) bool {
	for i, position := range slices.Sorted(slices.Values(order)) {
		if position != i {
			return false
		}
	}
	return true
}

// Apply returns the registry as MindSpore sees it. Entries in MindSpore's own dialect get only what concerns
// a node's inputs.
func (p *Patch) Apply(r *Registry) *Registry {
	set := func(names []string) map[string]bool {
		members := map[string]bool{}
		for _, name := range names {
			members[name] = true
		}
		return members
	}
	skipped, static := set(p.SkipNodes), set(p.SkipDynamicCompileStatic)
	patched := &Registry{Path: r.Path, Dialect: r.Dialect, Patch: r.Patch, flaws: r.flaws}
	for _, original := range r.Entries {
		e := *original
		switch e.Imply {
		case TBE:
			e.InputOrder = p.InputOrders[e.Name]
		case AiCPU:
			e.DroppedInputs = p.FallbackOps[e.Name]
		}
		if e.Imply == TBE && e.Dialect != MindSpore {
			if skipped[e.Name] {
				continue
			}
			e.DynamicCompileStatic = e.DynamicCompileStatic && !static[e.Name]
			e.Attrs = slices.Clone(e.Attrs)
			for i := range e.Attrs {
				p.patchAttr(e.Name, &e.Attrs[i])
			}
		}
		patched.Entries = append(patched.Entries, &e)
	}
	return patched
}

func (p *Patch) patchAttr(op string, a *Attr) {
	if value, ok := p.AttrDefaultValue[op][a.Name]; ok {
		a.Default = &value
	}
	if name, ok := p.NodeAttrMap[op][a.Name]; ok {
		a.Name = name
	}
}
