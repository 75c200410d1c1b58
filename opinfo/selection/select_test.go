package selection

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/opkiln/opkiln/opinfo"
)

// entry builds one from rows such as "float16:ND float16:NC1HWC0", whose last cell is the only output.
func entry(name string, imply opinfo.Imply, rows ...string) *opinfo.Builder {
	b := opinfo.New(name, imply).Output("y", opinfo.Required)
	for i := range len(strings.Fields(rows[0])) - 1 {
		b.Input(fmt.Sprint("x", i), opinfo.Required)
	}
	for _, text := range rows {
		var row opinfo.Row
		for cell := range strings.FieldsSeq(text) {
			dtype, format, _ := strings.Cut(cell, ":")
			row = append(row, opinfo.Cell{DType: dtype, Format: format})
		}
		b.Row(row...)
	}
	return b
}

func indexOf(t testing.TB, builders ...*opinfo.Builder) opinfo.Index {
	t.Helper()
	r := new(opinfo.Registry)
	for _, b := range builders {
		if err := r.Register(b); err != nil {
			t.Fatal(err)
		}
	}
	return opinfo.NewIndex(r)
}

func in(dtype, format string, shape ...int) Tensor {
	return Tensor{DType: dtype, Format: format, Shape: shape}
}

// single selects for one node, whose output is like its first input unless it has one.
func single(t *testing.T, index opinfo.Index, o Options, node Node, inputs ...Tensor) *Plan {
	t.Helper()
	for i := range inputs {
		inputs[i].Name = fmt.Sprint("x", i)
		node.Inputs = append(node.Inputs, inputs[i].Name)
	}
	if node.Outputs == nil {
		node.Outputs = []Tensor{{Name: "y", DType: inputs[0].DType, Shape: inputs[0].Shape}}
	}
	p, err := Select(index, &Graph{Inputs: inputs, Nodes: []Node{node}}, o)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func stepsOf(p *Plan) (texts []string) {
	for _, s := range p.Steps {
		texts = append(texts, fmt.Sprint(s.Tensor, " ", s.Kind, " ", s.To, " ", s.Bytes))
	}
	return texts
}

func TestWorkedExamples(t *testing.T) {
	t.Run("own entries", func(t *testing.T) {
		workedExamples(t, indexOf(t,
			entry("BiasAddGrad", opinfo.TBE, "float16:ND float16:ND", "float16:FRACTAL_NZ float16:ND", "float32:ND float32:ND",
				"float32:FRACTAL_NZ float32:ND", "float16:FRACTAL_NZ float16:NHWC"),
			entry("Sqrt", opinfo.TBE, "float16 float16", "float32 float32").Pattern(opinfo.FormatAgnostic),
			entry("MaxPool", opinfo.TBE, "float16:NC1HWC0 float16:NC1HWC0")))
	})
	t.Run("MindSpore's", func(t *testing.T) {
		r, err := opinfo.Read("../../../shared/upstream/op-info/mindspore/op_info-2022-07.config")
		if errors.Is(err, os.ErrNotExist) {
			t.Skip("MindSpore's registry is not beside the checkout")
		} else if err != nil {
			t.Fatal(err)
		}
		workedExamples(t, opinfo.NewIndex(r))
	})
}

func workedExamples(t *testing.T, index opinfo.Index) {
	p := single(t, index, Options{}, Node{Op: "BiasAddGrad", Outputs: []Tensor{{Name: "y", DType: "float16", Shape: []int{64}}}}, in("float16", "FRACTAL_NZ", 32, 64))
	c := p.Choices[0]
	equal(t, []Score{*c.Candidates[0].Score, *c.Candidates[1].Score, *c.Candidates[4].Score}, []Score{{10, 0, 0, 10, 1}, {10, 10, 10, 0, 1}, {10, 10, 10, 0, 1}})
	equal(t, []any{c.Preferred, c.Row.Number, len(p.Steps)}, []any{"FRACTAL_NZ", 1, 0})

	p = single(t, index, Options{}, Node{Op: "Sqrt"}, in("float16", "NC1HWC0", 1, 3, 8, 8))
	equal(t, p.Choices[0].Row.String(), "float16 NC1HWC0 -> float16 NC1HWC0")

	p = single(t, index, Options{}, Node{Op: "MaxPool"}, in("float32", "", 1, 3, 8, 8))
	equal(t, p.Choices[0].Reduced, []string{"x0 from float32 to float16", "y from float32 to float16"})
	equal(t, stepsOf(p), []string{
		"x0 TransData float32 NC1HWC0 [1,1,8,8,16] 4864", "x0 Cast float16 NC1HWC0 [1,1,8,8,16] 6144",
		"y Cast float32 NC1HWC0 [1,1,8,8,16] 6144", "y TransData float32 DefaultFormat [1,3,8,8] 4864",
	})
	c = single(t, index, Options{KeepPrecision: true}, Node{Op: "MaxPool"}, in("float32", "", 1, 3, 8, 8)).Choices[0]
	equal(t, []any{c.Status, c.Nearest.Lost}, []any{NoFit, "x0 is float32, not float16, and reducing precision is off"})
}

func TestPatterns(t *testing.T) {
	index := indexOf(t, entry("Add", opinfo.TBE, "float32 float32 float32").Pattern(opinfo.Broadcast),
		entry("Sum", opinfo.TBE, "float32 float32").Pattern(opinfo.Reduce))
	formats := func(p *Plan) string {
		var names []string
		for _, c := range p.Choices[0].Candidates[1:] {
			names = append(names, strings.NewReplacer("float32 ", "", "DefaultFormat", "_", "FRACTAL_", "", " ", "").Replace(c.String()))
		}
		return strings.Join(names, " ")
	}
	f := func(shape ...int) Tensor { return in("float32", "", shape...) }
	for _, c := range []struct {
		a, b Tensor
		want string
	}{
		{f(2, 3), f(2, 3), "NC1HWC0 FRACTAL_Z C1HWNCoC0 FRACTAL_NZ"},
		{f(2, 2, 2, 2, 2), f(2, 2, 2, 2, 2), "NC1HWC0 FRACTAL_Z C1HWNCoC0 FRACTAL_NZ NDC1HWC0 FRACTAL_Z_3D"},
		{f(2, 16, 3, 3), f(1), "NC1HWC0"},
		{f(16, 3, 16, 32), f(), "C1HWNCoC0 FRACTAL_NZ"},
		{f(2, 5, 3, 3), f(1, 5, 1, 1), "NC1HWC0"},
		{f(2, 5, 3, 3), f(2, 1, 3, 3), "FRACTAL_NZ"},
		{f(2, 3, 4), f(3, 4), ""},
		{f(2, 5, 3, 3, 3), f(2, 5, 1, 1, 1), "NDC1HWC0 FRACTAL_Z_3D"},
		{f(-1, 5, -1, 3), f(-1, 5, -1, 3), "NC1HWC0"},
		{f(-2), f(-2), ""},
	} {
		var got []string
		for _, row := range single(t, index, Options{}, Node{Op: "Add"}, c.a, c.b).Choices[0].Candidates[1:] {
			if got = append(got, row.Operands[0].Format); (len(c.b.Shape) <= 1) != (row.Operands[1].Format == opinfo.DefaultFormat) {
				t.Errorf("%v: a scalar, and only that, stays plain", row)
			}
		}
		equal(t, strings.Join(got, " "), c.want)
	}
	for want, node := range map[string]Node{
		"NC1HWC0->NC1HWC0 Z->Z NZ->_ C1HWNCoC0->C1HWNCoC0": {Axes: []int{-1}, KeepDims: true},
		"NC1HWC0->_ NZ->NZ": {Axes: []int{1}, KeepDims: true},
		"NC1HWC0->_ NZ->_":  {KeepDims: true},
		"NZ->NZ":            {Axes: []int{0}},
		"":                  {Axes: []int{2}},
	} {
		node.Op = "Sum"
		equal(t, formats(single(t, index, Options{}, node, f(2, 3, 16, 32))), want)
	}
}

func TestOutcomes(t *testing.T) {
	both := []string{"float16:ND float16:ND", "float32:ND float32:ND"}
	index := indexOf(t,
		entry("Wide", opinfo.TBE, "float32:ND float32:ND", "int32:ND int32:ND"), entry("Wide", opinfo.AiCPU, "float64:ND float64:ND", "int64:ND int64:ND"),
		entry("Wide", opinfo.CPU, "bool:ND bool:ND"), entry("Cast", opinfo.TBE, both[1]), entry("Both", opinfo.TBE, both...),
		entry("MatMul", opinfo.TBE, both...), entry("Coded", opinfo.TBE, "float16 float16").Pattern(opinfo.DynamicFormat),
		entry("Listed", opinfo.TBE, both...).Pattern(opinfo.DynamicFormat),
		entry("Cube", opinfo.TBE, both[0], both[1], "float16:ND float32:ND").With(func(e *opinfo.Entry) { e.CubeOp = true }),
		entry("Blocks", opinfo.TBE, "float16:NDHWC float16:ND", "float16:FRACTAL_NZ float16:FRACTAL_NZ"),
		entry("Dynamic", opinfo.TBE, "float16:NC1HWC0 float16:NC1HWC0").With(func(e *opinfo.Entry) {
			e.DynamicShapeSupport, e.Inputs[0].UnknownShapeFormats, e.Outputs[0].UnknownShapeFormats = true, []string{"NHWC"}, []string{"NHWC"}
		}),
		opinfo.New("Sets", opinfo.AiCPU).Input("x", opinfo.Dynamic).Output("y", opinfo.Required).With(func(e *opinfo.Entry) {
			e.TypeSets, e.Inputs[0].DTypes, e.Outputs[0].DTypes = true, []string{"bool", "int32"}, []string{"int32", "int8"}
		}))
	for _, c := range []struct {
		op   string
		o    Options
		x    Tensor
		want string
	}{
		{"Wide", Options{}, in("float16", ""), "TBE raised float32 -> float32"},
		{"Wide", Options{}, in("int64", ""), "TBE reduced int32 -> int32"},
		{"Wide", Options{KeepPrecision: true}, in("int64", ""), "AiCPU exact int64 -> int64"},
		{"Wide", Options{}, in("bool", ""), "CPU exact bool -> bool"},
		{"Wide", Options{NoHost: true}, in("bool", ""), "no-fit"},
		{"Cast", Options{}, in("float16", ""), "no-fit"},
		{"Both", Options{ForceFloat32: true}, in("float16", ""), "TBE forced float32 -> float32"},
		{"Cube", Options{ForceFloat32: true}, in("float16", ""), "TBE forced float16 -> float32"},
		{"MatMul", Options{}, in("float16", ""), "TBE raised float32 -> float32"},
		{"Coded", Options{}, in("float16", ""), "unknown"},
		{"Listed", Options{}, in("float16", ""), "TBE exact float16 -> float16"},
		{"Blocks", Options{}, in("float16", "", 17), "no-fit"},
		{"Blocks", Options{}, in("float16", "", 32), "TBE exact float16 FRACTAL_NZ -> float16 FRACTAL_NZ"},
		{"Dynamic", Options{}, in("float16", "", 1, 2, 3, 4), "TBE exact float16 NC1HWC0 -> float16 NC1HWC0"},
		{"Dynamic", Options{}, in("float16", "", -1, 2, 3, 4), "TBE exact float16 NHWC -> float16 NHWC"},
		{"Sets", Options{}, in("int8", ""), "AiCPU raised int32 -> int8"},
		{"Absent", Options{}, in("int8", ""), "no-fit"},
	} {
		choice := single(t, index, c.o, Node{Op: c.op}, c.x).Choices[0]
		got := string(choice.Status)
		if choice.Row != nil {
			got = strings.ReplaceAll(fmt.Sprint(choice.Row.Entry.Imply, " ", choice.Stage, " ", choice.Row), " DefaultFormat", "")
		}
		if got != c.want {
			t.Errorf("%s of %v: got %s, want %s", c.op, c.x, got, c.want)
		}
	}
}

func TestInputsMeetTheirParameters(t *testing.T) {
	pair := func(set func(*opinfo.Entry)) opinfo.Index {
		return indexOf(t, entry("Op", opinfo.TBE, "float16:ND bool:ND float16:ND").With(set))
	}
	x, mask := in("float16", ""), in("bool", "")
	y := []Tensor{{Name: "y", DType: "float16"}}
	for name, p := range map[string]*Plan{
		"optional":  single(t, pair(func(e *opinfo.Entry) { e.Inputs[1].Type = opinfo.Optional }), Options{}, Node{Op: "Op"}, x),
		"dynamic":   single(t, pair(func(e *opinfo.Entry) { e.Inputs[0].Type = opinfo.Dynamic }), Options{}, Node{Op: "Op"}, x, x, x, mask),
		"reordered": single(t, pair(func(e *opinfo.Entry) { e.InputOrder = []int{1, 0} }), Options{}, Node{Op: "Op", Outputs: y}, mask, x),
		"dropped":   single(t, pair(func(e *opinfo.Entry) { e.DroppedInputs = []int{1} }), Options{}, Node{Op: "Op"}, x, x, mask),
		"two lists": single(t, pair(func(e *opinfo.Entry) { e.Inputs[0].Type, e.Inputs[1].Type = opinfo.Dynamic, opinfo.Dynamic }),
			Options{}, Node{Op: "Op", DynInputSizes: []int{1, 2}}, x, mask, mask),
	} {
		if p.Choices[0].Stage != Exact {
			t.Errorf("%s: got %v", name, p.Choices[0].Nearest)
		}
	}
	equal(t, single(t, pair(func(*opinfo.Entry) {}), Options{}, Node{Op: "Op"}, x).Choices[0].Status, NoFit)
}

const sharedGraph = `{"inputs": [{"name": "x", "dtype": "float16", "shape": [8, 32], "format": "FRACTAL_NZ"},
  {"name": "w", "dtype": "float32", "shape": [8, 32], "weight": true}],
"nodes": [
  {"name": "a\\\"&lt;", "op": "Mix", "inputs": ["x", "w"], "outputs": [{"name": "a", "dtype": "float16", "shape": [8, 32]}]},
  {"name": "b", "op": "Mix", "inputs": ["x", "w"], "outputs": [{"name": "b", "dtype": "float16", "shape": [8, 32]}], "attrs": {"axis": 1}},
  {"name": "c", "op": "Mix", "inputs": ["a", "b"], "outputs": [{"name": "c", "dtype": "float16", "shape": [8, 32]}]}]}`

func mixIndex(t testing.TB) opinfo.Index {
	return indexOf(t, entry("Mix", opinfo.TBE, "float16:NC1HWC0 float16:NC1HWC0 float16:NC1HWC0").With(func(e *opinfo.Entry) {
		for _, p := range e.Params() {
			p.ReshapeType = "NC"
		}
	}))
}

func TestConversionsAreMergedAndCancelled(t *testing.T) {
	g, err := ParseGraph("graph", []byte(sharedGraph))
	if err != nil {
		t.Fatal(err)
	}
	p, err := Select(mixIndex(t), g, Options{})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, stepsOf(p), []string{
		"x TransData float16 DefaultFormat [8,32] 1536", "x Reshape float16 DefaultFormat [8,32,1,1] 0", "x TransData float16 NC1HWC0 [8,2,1,1,16] 1024",
		"w Reshape float32 DefaultFormat [8,32,1,1] 0", "w TransData float32 NC1HWC0 [8,2,1,1,16] 2048", "w Cast float16 NC1HWC0 [8,2,1,1,16] 1536",
		"c TransData float16 DefaultFormat [8,32,1,1] 1024", "c Reshape float16 DefaultFormat [8,32] 0",
	})
	equal(t, []any{p.Bytes, p.Steps[4].Host, len(p.Steps[0].For)}, []any{int64(1536 + 1024 + 1536 + 1024), true, 2})
	// The weight counts 1 before it has a layout, and 2 after. Its dtype is not the row's.
	equal(t, []Score{*p.Choices[0].Row.Score, *p.Choices[1].Row.Score}, []Score{{10, 0, 0, 0, 1}, {10, 2, 0, 0, 1}})
	if dot := p.Dot(); !strings.Contains(dot, `label="a\\\"&amp;lt;: Mix\n`) || strings.Count(dot, " -> ")-3 != 15 {
		t.Error(dot)
	}
}

func selectFrom(index opinfo.Index, text []byte) (*Plan, error) {
	g, err := ParseGraph("graph", text)
	if err != nil {
		return nil, err
	}
	return Select(index, g, Options{})
}

func TestBadGraphsHaveALine(t *testing.T) {
	for _, c := range [][3]string{
		{`"weight"`, `"wieght"`, "graph:2: unknown key"}, {`["a", "b"]`, `["a", "c"]`, `graph:6: node "c" reads "c"`},
		{`"float32"`, `"real"`, "graph:2: tensor"}, {"FRACTAL_NZ", "FRACTAL", "graph:1: tensor"}, {`"axis": 1`, `"axis": 2`, "graph:5: node"},
		{`[8, 32], "weight"`, `[8, -3], "weight"`, "graph:2: tensor"}, {`[8, 32], "weight"`, `[1000000, 1000000], "weight"`, "graph:2: tensor"},
		{`"nodes"`, `"version": 2, "nodes"`, "graph:3: the graph has version 2"}, {`{"name": "b", "dtype"`, `{"name": "a", "dtype"`, "graph:5: tensor"},
	} {
		if _, err := selectFrom(nil, []byte(strings.Replace(sharedGraph, c[0], c[1], 1))); err == nil || !strings.HasPrefix(err.Error(), c[2]) {
			t.Errorf("%s: got %v", c[1], err)
		}
	}
}

func FuzzGraph(f *testing.F) {
	f.Add([]byte(sharedGraph))
	f.Add([]byte(strings.Replace(strings.Replace(sharedGraph, "Mix", "Add", 1), "Mix", "Sum", 1)))
	index := indexOf(f, entry("Add", opinfo.TBE, "float16 float16 float16").Pattern(opinfo.Broadcast),
		entry("Sum", opinfo.TBE, "float16 float16 float16").Pattern(opinfo.Reduce))
	index["Mix"] = mixIndex(f)["Mix"]
	f.Fuzz(func(t *testing.T, text []byte) {
		if p, err := selectFrom(index, text); err == nil && (p.Minimize().Bytes > p.Bytes || p.Dot() == "") {
			t.Error("worse than greedy")
		}
	})
}
