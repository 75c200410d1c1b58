package opinfo

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/opinfo/internal/tree"
)

// idleKeys are written by MindSpore's builders, nearly always empty, and never read.
var idleKeys = []string{"reshape_type", "real_input_index", "input_to_attr_index", "unknown_shape_formats"}

func (e *Entry) readMindSpore(n *tree.Node) (err error) {
	for _, name := range []string{"op_name", "inputs", "outputs"} {
		if n.Get(name) == nil {
			return tree.Errorf(n.Line, "the entry has no %q", name)
		}
	}
	if n.Get("imply_type") == nil && n.Get("target") == nil {
		return tree.Errorf(n.Line, `the entry has no "imply_type"`)
	}
	e.Imply = Undecided
	for _, member := range n.Items {
		switch member.Key {
		case "op_name":
			e.Name, err = strings.TrimSpace(member.Text), member.Expect(tree.String, member.Key)
		case "imply_type":
			e.Imply = Imply(slices.IndexFunc(implyNames, func(name string) bool { return strings.EqualFold(name, member.Text) }) - 1)
			if e.Imply < AKG || e.Imply > BiSheng {
				err = tree.Errorf(member.Line, "imply_type is %.40s, expected AKG, TBE, AiCPU, CPU, GPU or BiSheng", member.Compact())
			}
		case "inputs":
			e.Inputs, err = readEach(member, e.readMindSporeParam)
		case "outputs":
			e.Outputs, err = readEach(member, e.readMindSporeParam)
		case "attr":
			e.Attrs, err = readEach(member, e.readAttr)
		case "dtype_format":
		default:
			if !slices.Contains(idleKeys, member.Key) || member.Text != "" || len(member.Items) > 0 {
				err = readKey(e, entryKeys, e, &e.Extra, member.Key, member)
			}
		}
		if err != nil {
			return err
		}
	}
	if n.Get("attr") == nil {
		e.flaw(n.Line, MissingKey, `the entry has no "attr"`)
	}
	return e.readTable(n.Get("dtype_format"))
}

func (e *Entry) readMindSporeParam(p *Param, n *tree.Node, position int) error {
	if index := n.Get("index"); index != nil && index.Text != strconv.Itoa(position) {
		e.flaw(index.Line, Numbering, "the tensor at position %d has index %.20s", position, index.Compact())
	}
	return e.readParam(p, n, false)
}

func (e *Entry) readTable(table *tree.Node) error {
	if table.IsNull() {
		return nil
	}
	if err := table.Expect(tree.Array, table.Key); err != nil || len(table.Items) == 0 {
		return err
	}
	params := e.Params()
	for _, p := range params {
		p.DTypes, p.Formats = nil, nil
	}
	for k, row := range table.Items {
		if err := row.Expect(tree.Array, "a row"); err != nil {
			return err
		}
		if len(row.Items) != len(params) {
			e.unread(row.Line, UnequalLists, "row %d has %d cells for %d tensors", k, len(row.Items), len(params))
			continue
		}
		for i, p := range params {
			cell, err := texts(row.Items[i])
			if err == nil && len(cell) != 2 && len(cell) != 3 {
				err = tree.Errorf(row.Items[i].Line, "a cell is %.60s, expected [dtype, format]", row.Items[i].Compact())
			}
			if err != nil {
				return err
			}
			p.DTypes, p.Formats = append(p.DTypes, ownDType(cell[0])), append(p.Formats, ownFormat(cell[1]))
			p.Kinds = append(p.Kinds, renamed("tensor", "")(item(cell, 2)))
		}
	}
	for _, p := range params {
		p.Formats, p.Kinds = orNone(p.Formats), orNone(p.Kinds)
	}
	return nil
}

func (e *Entry) writeMindSpore() *tree.Node {
	complete, always := *e, []string{"fusion_type"}
	if e.Imply == TBE { // the decoder demands these
		complete.ComputeCost, complete.Kernel = cmp.Or(e.ComputeCost, 10), e.Function()
		always = append(always, "async_flag", "binfile", "partial_flag", "needCheckSupport", "dynamicShapeSupport", "op_pattern")
	}
	attrs := tree.List("attr")
	for _, a := range e.Attrs {
		if a.ParamType = ownParamType(a.ParamType); e.Imply == TBE {
			a.Value = cmp.Or(a.Value, "all")
		}
		attrs.Add(tree.Group("", withExtras(writeKeys(attrKeys, &a, MindSpore, "name", "type"), a.Extra, MindSpore)...))
	}
	n := tree.Group("", tree.Text("op_name", e.Name), mindSporeParams("inputs", e.Inputs), mindSporeParams("outputs", e.Outputs), attrs, e.mindSporeTable())
	switch e.Imply {
	case Undecided:
		complete.Target = cmp.Or(e.Target, "UnKnown")
	case DynamicAKG:
		n.Add(tree.Text("imply_type", AKG.String()))
	default:
		n.Add(tree.Text("imply_type", e.Imply.String()))
	}
	n.Add(writeKeys(entryKeys, &complete, MindSpore, always...)...)
	n.Items = withExtras(n.Items, e.Extra, MindSpore)
	return n
}

func mindSporeParams(name string, params []Param) *tree.Node {
	list := tree.List(name)
	for i, p := range params {
		p.Type = ownParamType(p.Type)
		members := append([]*tree.Node{tree.Value("index", i)}, writeKeys(paramKeys, &p, MindSpore, "name")...)
		list.Add(tree.Group("", withExtras(members, p.Extra, MindSpore)...))
	}
	return list
}

func (e *Entry) mindSporeTable() *tree.Node {
	table, params := tree.List("dtype_format"), e.Params()
	for k, row := range e.Rows() {
		cells := tree.List("")
		for i, cell := range row {
			parts := []string{cell.DType, cell.Format}
			if kind := item(params[i].Kinds, k); kind != "" {
				parts = append(parts, kind)
			}
			cells.Add(tree.Texts("", parts))
		}
		table.Add(cells)
	}
	return table
}
