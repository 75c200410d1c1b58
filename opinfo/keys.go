package opinfo

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/opinfo/internal/tree"
)

// A key is a plain field of a T, and its name in each dialect that has it.
type key[T any] struct {
	mindSpore, old, cann, msopgen string
	field                         func(*T) any
}

var entryKeys = []key[Entry]{
	{"fusion_type", "", "", "", func(e *Entry) any { return &e.FusionType }},
	{"processor", "", "", "", func(e *Entry) any { return &e.Processor }},
	{"target", "", "", "", func(e *Entry) any { return &e.Target }},
	{"", "", "", "language", func(e *Entry) any { return &e.Language }},
	{"async_flag", "", "async.flag", "", func(e *Entry) any { return &e.Async }},
	{"binfile", "binfile_name", "binfile.name", "", func(e *Entry) any { return &e.BinFile }},
	{"compute_cost", "", "compute.cost", "", func(e *Entry) any { return &e.ComputeCost }},
	{"kernel", "kernel_name", "kernel.name", "", func(e *Entry) any { return &e.Kernel }},
	{"partial_flag", "", "partial.flag", "", func(e *Entry) any { return &e.Partial }},
	{"dynamicRankSupport", "dynamic_rank_support", "dynamicRankSupport.flag", "", func(e *Entry) any { return &e.DynamicRankSupport }},
	{"dynamicShapeSupport", "dynamic_shape", "dynamicShapeSupport.flag", "", func(e *Entry) any { return &e.DynamicShapeSupport }},
	{"dynamicCompileStatic", "dynamic_compile_static", "dynamicCompileStatic.flag", "", func(e *Entry) any { return &e.DynamicCompileStatic }},
	{"needCheckSupport", "need_check_supported", "needCheckSupport.flag", "", func(e *Entry) any { return &e.NeedCheckSupport }},
	{"dynamicFormat", "is_dynamic_format", "dynamicFormat.flag", "", func(e *Entry) any { return &e.DynamicFormat }},
	{"op_pattern", "", "op.pattern", "", func(e *Entry) any { return &e.OpPattern }},
	{"", "", "precision_reduce.flag", "", func(e *Entry) any { return &e.PrecisionReduce }},
	{"", "", "opFile.value", "", func(e *Entry) any { return &e.OpFile }},
	{"", "", "opInterface.value", "", func(e *Entry) any { return &e.OpInterface }},
	{"", "", "heavyOp.flag", "", func(e *Entry) any { return &e.HeavyOp }},
	{"", "", "cubeOp.flag", "", func(e *Entry) any { return &e.CubeOp }},
	{"", "", "softsync.flag", "", func(e *Entry) any { return &e.SoftSync }},
	{"", "", "slicePattern.value", "", func(e *Entry) any { return &e.SlicePattern }},
	{"", "", "prebuildPattern.value", "", func(e *Entry) any { return &e.PrebuildPattern }},
	{"", "", "rangeLimit.value", "", func(e *Entry) any { return &e.RangeLimit }},
	{"", "", "sgatKeyAttr.list", "", func(e *Entry) any { return &e.SgatKeyAttr }},
	{"", "", "jitCompile.flag", "", func(e *Entry) any { return &e.JitCompile }},
	{"", "", "opImplSwitch.value", "", func(e *Entry) any { return &e.ImplSwitch }},
}

var paramKeys = []key[Param]{
	{"name", "", "name", "name", func(p *Param) any { return &p.Name }},
	{"needCompile", "need_compile", "needCompile", "", func(p *Param) any { return &p.NeedCompile }},
	{"paramType", "param_type", "paramType", "param_type", func(p *Param) any { return (*string)(&p.Type) }},
	{"shape", "", "shape", "", func(p *Param) any { return &p.Shape }},
	{"", "", "shapesType", "", func(p *Param) any { return &p.ShapesType }},
	{"reshape_type", "", "reshapeType", "", func(p *Param) any { return &p.ReshapeType }},
	{"valueDepend", "value_depend", "valueDepend", "", func(p *Param) any { return &p.ValueDepend }},
}

var attrKeys = []key[Attr]{
	{"name", "", "", "name", func(a *Attr) any { return &a.Name }},
	{"paramType", "param_type", "paramType", "param_type", func(a *Attr) any { return (*string)(&a.ParamType) }},
	{"type", "", "type", "type", func(a *Attr) any { return &a.Type }},
	{"value", "", "value", "", func(a *Attr) any { return &a.Value }},
	{"defaultValue", "default_value", "defaultValue", "default_value", func(a *Attr) any { return &a.Default }},
}

func (k *key[T]) in(d Dialect) string {
	switch d {
	case MindSpore:
		return k.mindSpore
	case MSOpGen:
		return k.msopgen
	}
	return k.cann
}

// readKey stores a member in the field of that name, or else among the extras.
func readKey[T any](e *Entry, keys []key[T], into *T, extras *[]Extra, name string, n *tree.Node) error {
	i := 0
	for i < len(keys) && name != keys[i].in(e.Dialect) && (e.Dialect != MindSpore || name != keys[i].old) {
		i++
	}
	if i == len(keys) || name == "" {
		*extras = append(*extras, Extra{name, json.RawMessage(n.Compact())})
		return nil
	}
	text := strings.TrimSpace(n.Text)
	if field, isDefault := keys[i].field(into).(**string); isDefault && n.Kind >= tree.Array {
		*field = new(n.Compact())
		return nil
	} else if n.Kind >= tree.Array {
		return n.Expect(tree.String, name)
	} else if n.IsNull() {
		return nil
	}
	switch field := keys[i].field(into).(type) {
	case *string:
		*field = text
	case **string:
		*field = &text
	case *bool:
		*field = e.flag(name, n)
	case **bool:
		*field = new(e.flag(name, n))
	case *int:
		number, err := strconv.Atoi(text)
		if *field = number; err != nil {
			e.unread(n.Line, BadValue, "%s is %.40q, expected a whole number", name, text)
		}
	}
	return nil
}

func (e *Entry) flag(name string, n *tree.Node) bool {
	text := strings.TrimSpace(n.Text)
	set := strings.EqualFold(text, "true")
	switch {
	case !set && !strings.EqualFold(text, "false"):
		e.unread(n.Line, BadValue, "%s is %.40q, expected true or false", name, text)
	case set && text != "true" && name != "dynamicFormat.flag":
		e.flaw(n.Line, BadValue, "%s is %q, but MindSpore takes only \"true\" as true", name, text)
	}
	return set
}

// textOf spells out what a field holds, and reports whether that is anything.
func textOf(field any) (text string, set bool) {
	switch field := field.(type) {
	case *string:
		return *field, *field != ""
	case *bool:
		return strconv.FormatBool(*field), *field
	case *int:
		return strconv.Itoa(*field), *field != 0
	case **string:
		if *field != nil {
			return **field, true
		}
	case **bool:
		if *field != nil {
			return strconv.FormatBool(**field), true
		}
	}
	return "", false
}

// writeKeys returns the fields that the dialect has, if they are set or named as always present.
func writeKeys[T any](keys []key[T], from *T, d Dialect, always ...string) (members []*tree.Node) {
	for _, k := range keys {
		text, set := textOf(k.field(from))
		if k.in(d) == "" || !set && !slices.Contains(always, k.in(d)) {
			continue
		}
		member := tree.Text(k.in(d), text)
		switch k.field(from).(type) {
		case *bool, **bool, *int:
			if !d.isCANN() {
				member.Kind = tree.Literal
			}
		}
		members = append(members, member)
	}
	return members
}

// withExtras adds the extras whose keys are still free. CANN gets each value as a string.
func withExtras(members []*tree.Node, extras []Extra, d Dialect) []*tree.Node {
	taken := map[string]bool{}
	for _, member := range members {
		taken[member.Key] = true
	}
	for _, extra := range extras {
		if value := extra.node(); value != nil && !taken[extra.Key] {
			if taken[extra.Key] = true; d.isCANN() && value.Kind != tree.String {
				value = tree.Text(extra.Key, value.Compact())
			}
			members = append(members, value)
		}
	}
	return members
}

// node returns the extra as a member, or nil if its value is not JSON.
func (x Extra) node() *tree.Node {
	values, err := tree.ParseJSON(string(x.Value))
	if err != nil || len(values) != 1 {
		return nil
	}
	values[0].Key, values[0].Line = x.Key, 0
	return values[0]
}
