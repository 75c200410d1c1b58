package opinfo

import (
	"slices"
	"strings"

	"github.com/opkiln/opkiln/opinfo/internal/tree"
)

// Each pair is msopgen's name and the model's.
var (
	msopgenAttrTypes = []string{
		"string", "str", "list_int", "listInt", "list_float", "listFloat", "list_bool", "listBool", "list_string", "listStr",
		"list_list_int", "listListInt", "list_type", "listType", "list_tensor", "listTensor",
	}
	// MindSpore's flavour names a dtype and a format at once, as in F16_5HD.
	shortDType = renamed("BOOL", "bool", "I8", "int8", "I16", "int16", "I32", "int32", "I64", "int64", "U8", "uint8", "U16", "uint16",
		"U32", "uint32", "U64", "uint64", "F16", "float16", "BF16", "bfloat16", "F32", "float32", "F64", "float64",
		"C64", "complex64", "C128", "complex128", "None", "")
	shortFormat = renamed("None", "", "Default", DefaultFormat, "5HD", "NC1HWC0", "FracZ", "FRACTAL_Z", "FracNZ", "FRACTAL_NZ",
		"FracZNLSTM", "FRACTAL_ZN_LSTM", "FracZNRNN", "FRACTAL_ZN_RNN")
)

func (e *Entry) readMSOpGen(n *tree.Node) (err error) {
	if n.Get("op") == nil {
		return tree.Errorf(n.Line, `the entry has no "op"`)
	}
	e.Imply = TBE
	for _, member := range n.Items {
		switch member.Key {
		case "op":
			e.Name, err = strings.TrimSpace(member.Text), member.Expect(tree.String, member.Key)
		case "input_desc":
			e.Inputs, err = readEach(member, e.readMSOpGenParam)
		case "output_desc":
			e.Outputs, err = readEach(member, e.readMSOpGenParam)
		case "attr":
			e.Attrs, err = readEach(member, e.readAttr)
		default:
			err = readKey(e, entryKeys, e, &e.Extra, member.Key, member)
		}
		if err != nil {
			return err
		}
	}
	for i := range e.Attrs {
		e.Attrs[i].Type = renamed(msopgenAttrTypes...)(e.Attrs[i].Type)
	}
	return nil
}

func (e *Entry) readMSOpGenParam(p *Param, n *tree.Node, _ int) error {
	err := e.readParam(p, n, true)
	if n.Get("format") == nil {
		for k, both := range p.DTypes {
			dtype, format, joined := strings.Cut(both, "_")
			if joined = joined && shortDType(dtype) != dtype; joined {
				p.DTypes[k] = shortDType(dtype)
			} else {
				format = ""
			}
			p.Formats = append(p.Formats, ownFormat(shortFormat(format)))
		}
		p.Formats = orNone(p.Formats)
	}
	if len(p.DTypes) == 1 && len(p.Formats) > 1 {
		p.DTypes = slices.Repeat(p.DTypes, len(p.Formats))
	} else if len(p.Formats) == 1 && len(p.DTypes) > 1 {
		p.Formats = slices.Repeat(p.Formats, len(p.DTypes))
	}
	return err
}

func (e *Entry) writeMSOpGen() *tree.Node {
	n := tree.Group("", tree.Text("op", e.Name))
	n.Add(writeKeys(entryKeys, e, MSOpGen)...)
	sides, rows := []*tree.Node{tree.List("input_desc"), tree.List("output_desc")}, e.Rows()
	for i, original := range e.Params() {
		p, dtypes, formats := *original, tree.List("type"), tree.List("format")
		p.Type = ownParamType(p.Type)
		for _, row := range rows {
			dtypes.Add(tree.Text("", cannDType(row[i].DType)))
			formats.Add(tree.Text("", renamed("", "ND")(cannFormat(row[i].Format)))) // it has no patterns, and all allow ND
		}
		members := append(writeKeys(paramKeys, &p, MSOpGen, "name"), formats, dtypes)
		sides[sideOf(i, len(e.Inputs))].Add(tree.Group("", withExtras(members, p.Extra, MSOpGen)...))
	}
	n.Add(sides...)
	attrs := tree.List("attr")
	for _, a := range e.Attrs {
		value, err := a.defaultNode()
		if a.ParamType, a.Type = ownParamType(a.ParamType), renamed(swapped(msopgenAttrTypes)...)(a.Type); err == nil {
			a.Default = nil
		}
		members := writeKeys(attrKeys, &a, MSOpGen, "name", "type")
		if err == nil && value != nil {
			value.Key = "default_value"
			members = append(members, value)
		}
		attrs.Add(tree.Group("", withExtras(members, a.Extra, MSOpGen)...))
	}
	if len(e.Attrs) > 0 {
		n.Add(attrs)
	}
	n.Items = withExtras(n.Items, e.Extra, MSOpGen)
	return n
}
