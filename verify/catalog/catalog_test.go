package catalog

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/judge"
)

func TestRecordsAreComplete(t *testing.T) {
	for _, op := range All() {
		if Find(op.Name) != op {
			t.Errorf("%s has two records", op.Name)
		}
		if op.Summary == "" || op.Contract == "" || op.Outputs == nil || op.DTypes == nil || op.FLOPs == nil || op.Bind == nil {
			t.Errorf("%s lacks a required field", op.Name)
		}
		if op.Params != "" && op.paramsField() == nil {
			t.Errorf("%s: the schema has no %s", op.Name, op.Params)
		}
	}
}

// TestDTypesAreTheLibrarys retypes the float tensors of one case, and asks the library which dtypes it takes.
func TestDTypesAreTheLibrarys(t *testing.T) {
	for _, op := range All() {
		if op.Name == "fft" { // its dtypes decide its shapes; its generator runs them all
			continue
		}
		paths, _ := filepath.Glob("../../testdata/golden/*/" + op.Name + "/*.pb")
		examples, _ := filepath.Glob("../../examples/*.prototxt")
		var accepted []tensor.DType
		for _, path := range append(paths, examples...) {
			c, err := cases.Read(path, cases.Options{})
			if err != nil {
				t.Fatal(err)
			}
			tensors := slices.Concat(c.Inputs, c.Outputs)
			main := tensors[slices.IndexFunc(tensors, func(x *cases.Tensor) bool { return !x.Null })].DType
			if c.OpName() != op.Name || !main.IsFloat() {
				continue
			}
			for in := tensor.Bool; in.IsNumeric(); in++ {
				runs := func(out tensor.DType) bool { return runsOnZeros(op, c, main, in, out) }
				if runs(in) || c.Inputs[0].Len > 0 && op.traits(c.Node).Unread == nil && (runs(in.Part()) || runs(tensor.Float32)) {
					accepted = append(accepted, in)
				}
			}
			break
		}
		if listed := slices.Sorted(slices.Values(op.DTypes)); !slices.Equal(listed, accepted) {
			t.Errorf("%s lists %v, but the library takes %v", op.Name, listed, accepted)
		}
	}
}

// runsOnZeros reports whether c runs once the dtype old has become in on its first two inputs, and out elsewhere.
func runsOnZeros(op *Op, c *cases.Case, old, in, out tensor.DType) bool {
	zeros := func(sources []*cases.Tensor, leading tensor.DType) []*tensor.Tensor {
		tensors := make([]*tensor.Tensor, len(sources))
		for i, s := range sources {
			switch {
			case s.Null:
			case s.DType != old:
				tensors[i] = tensor.Must(tensor.New(s.DType, s.Shape...))
			case i < 2:
				tensors[i] = tensor.Must(tensor.New(leading, s.Shape...))
			default:
				tensors[i] = tensor.Must(tensor.New(out, s.Shape...))
			}
		}
		return tensors
	}
	kernel, err := op.Bind(&Call{op, c.Node, zeros(c.Inputs, in), zeros(c.Outputs, out), make([]numfmt.Fixed, len(c.Inputs)), ""})
	return err == nil && kernel(nil) == nil
}

func TestOnlyTestParamOverridesTheDecisiveFormulas(t *testing.T) {
	op := &Op{Decisive: []judge.Formula{judge.Diff1}}
	for text, want := range map[string][]bool{
		`evaluation_criterion: [MAPE, DIFF3] evaluation_threshold: [1, 1]`: {false, true},
		`test_param { error_func: [MAPE, DIFF3] error_threshold: [1, 1] }`: {false, false},
	} {
		c, err := cases.Parse("a.prototxt", []byte(`op_name: "a" output { id: "y" shape {} layout: LAYOUT_ARRAY dtype: DTYPE_FLOAT } `+text), cases.Options{})
		if err != nil {
			t.Fatal(err)
		}
		got, _, err := op.Criteria(c, judge.Default)
		if err != nil || !slices.EqualFunc(got[0], want, func(c judge.Criterion, advisory bool) bool { return c.Advisory == advisory }) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}
