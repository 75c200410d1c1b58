package opinfo

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/opinfo/internal/tree"
)

// A Loss is something that a dialect cannot hold.
type Loss struct {
	Op   string `json:"op"`
	Line int    `json:"line"`
	// What is alike for all losses of a kind, as in "reshapeType". Detail tells this one apart.
	What   string `json:"what"`
	Detail string `json:"detail,omitempty"`
}

// Encode writes the registry in a dialect, and says what that could not hold. To find out, it reads each entry back.
func (r *Registry) Encode(d Dialect) (data []byte, losses []Loss, err error) {
	if !slices.Contains(Dialects, d) {
		return nil, nil, fmt.Errorf("unknown dialect %.40q", d)
	}
	if r.Patch != nil {
		if d != MindSpore {
			return nil, nil, fmt.Errorf("%s is a patch list, which only MindSpore has", r.Path)
		}
		return append(r.Patch.source.AppendJSON(nil, tree.Style{Colon: ": ", Indent: "  "}), '\n'), nil, nil
	}
	entries, losses := r.heldBy(d)
	losses = appendUnread(losses, "", r.flaws)
	all := tree.List("")
	for _, e := range entries {
		n, lost, err := e.write(d)
		switch {
		case err != nil:
		case d == CANNINI:
			data, err = n.AppendINI(data)
		case d == MindSpore:
			data = append(n.AppendJSON(data, tree.Style{Colon: ": "}), '\n')
		default:
			all.Add(n)
		}
		if err != nil {
			return nil, nil, &Error{Path: e.Path, Line: e.Line, Cause: fmt.Sprintf("%.60s: %v", e.Name, err)}
		}
		losses = append(losses, lost...)
	}
	switch d {
	case CANNJSON:
		data = sortedKeys(tree.Group("", all.Items...)).AppendJSON(nil, tree.Style{Colon: ":", Indent: "    "})
	case MSOpGen:
		data = append(all.AppendJSON(nil, tree.Style{Colon: ": ", Indent: "    "}), '\n')
	}
	return data, losses, nil
}

// heldBy returns the entries that a dialect has room for. All but MindSpore's have one for each name, and that goes
// to the kind nearest their own. A file keeps even its overruled entries in its own dialect, if the syntax allows.
func (r *Registry) heldBy(d Dialect) (held []*Entry, losses []Loss) {
	if d == r.Dialect && d != CANNJSON {
		return r.Entries, nil
	}
	distance := func(e *Entry) int { return -slices.Index([]Imply{AiCPU, TBE}, e.Imply) }
	overruled, best := r.Overruled(), map[string]*Entry{}
	for _, e := range r.Entries {
		if rival := best[e.Name]; overruled[e] == nil && (rival == nil || distance(e) < distance(rival)) {
			best[e.Name] = e
		}
	}
	for _, e := range r.Entries {
		if winner := cmp.Or(overruled[e], best[e.Name]); winner == e || d == MindSpore && overruled[e] == nil {
			held = append(held, e)
		} else {
			losses = append(losses, Loss{e.Name, e.Line, "a second entry of one name", fmt.Sprintf("%s gives way to line %d", e.Kind(), winner.Line)})
		}
	}
	return held, losses
}

func appendUnread(losses []Loss, op string, flaws []Finding) []Loss {
	for _, f := range flaws {
		if f.unread {
			losses = append(losses, Loss{op, f.Line, "text that lint reports as " + string(f.Rule), f.Message})
		}
	}
	return losses
}

func (e *Entry) write(d Dialect) (n *tree.Node, losses []Loss, _ error) {
	if e.source != nil && (d == e.Dialect || d.isCANN() && e.Dialect.isCANN()) {
		if original, _ := readEntry(e.Path, e.Dialect, e.source); reflect.DeepEqual(e, original) {
			if d != CANNJSON {
				return e.source, nil, nil
			}
			repeats := new(Entry)
			n = repeats.withoutRepeats(e.source)
			return n, appendUnread(nil, e.Name, repeats.flaws), nil
		}
	}
	switch d {
	case MindSpore:
		n = e.writeMindSpore()
	case MSOpGen:
		n = e.writeMSOpGen()
	default:
		n = e.writeCANN()
	}
	back, err := readEntry("", d, n)
	if fault, ok := errors.AsType[*Error](err); ok {
		return nil, nil, fmt.Errorf("%s would misread it: %s", d, fault.Cause)
	}
	for _, c := range compareKeys(e, back) {
		if c.Old != "" {
			losses = append(losses, Loss{e.Name, e.Line, c.kind, c.Key + " = " + c.Old})
		}
	}
	for _, what := range e.lostRows(back) {
		losses = append(losses, Loss{Op: e.Name, Line: e.Line, What: what})
	}
	return n, appendUnread(losses, e.Name, e.flaws), nil
}

// lostRows says how the table of an entry suffered from being written and read back.
func (e *Entry) lostRows(back *Entry) (lost []string) {
	same := func(a, b []Row) bool { return slices.EqualFunc(a, b, slices.Equal) }
	differ := func(list func(*Param) []string) bool {
		return !slices.EqualFunc(e.Params(), back.Params(), func(a, b *Param) bool { return slices.Equal(list(a), list(b)) })
	}
	switch dtypes := differ(func(p *Param) []string { return orNone(p.DTypes) }); {
	case e.TypeSets && !back.TypeSets:
		lost = append(lost, "type sets, which became rows in which equal sets agree")
	case back.TypeSets && !e.TypeSets:
		lost = append(lost, "rows, which became a set of types for each tensor")
	case e.TypeSets:
	case dtypes:
		lost = append(lost, "dtypes that make no whole row")
	case back.Rows() != nil && !same(e.Rows(), back.Rows()):
		lost = append(lost, "formats that are decided later, which became ND")
	}
	if rows := e.DynamicRows(); rows != nil && !same(rows, back.DynamicRows()) && (back.Dialect != MindSpore || !same(rows, back.Rows())) {
		lost = append(lost, "unknownshape_format")
	}
	if differ(func(p *Param) []string { return p.Kinds }) {
		lost = append(lost, "object kinds such as "+strings.Join(e.named(func(p *Param) []string { return p.Kinds }), ", "))
	}
	return lost
}
