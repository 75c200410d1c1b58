package catalog

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/memory"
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

// TestNoDTypeGoesUnlisted retypes the float tensors of one case, and asks the library which dtypes it takes.
// That it takes all those listed, the generators show.
func TestNoDTypeGoesUnlisted(t *testing.T) {
	examples, _ := filepath.Glob("../../examples/*.prototxt")
	for _, op := range All() {
		paths, _ := filepath.Glob("../../testdata/golden/*/" + op.Name + "/*.pb")
		for _, path := range append(paths, examples...) {
			c, err := cases.Read(path, cases.Options{})
			if err != nil {
				t.Fatal(err)
			}
			tensors := slices.Concat(c.Inputs, c.Outputs)
			main := slices.IndexFunc(tensors, func(x *cases.Tensor) bool { return !x.Null && x.DType.IsFloat() })
			if c.OpName() != op.Name || main < 0 || op.traits(c.Node).Unlisted != nil {
				continue
			}
			for dtype := tensor.Bool; dtype.IsNumeric(); dtype++ {
				old := tensors[main].DType
				if runs := runsAs(t, op, c, old, dtype); (runs && !slices.Contains(op.DTypes, dtype)) || (!runs && dtype == old) {
					t.Errorf("%s lists %v, but whether the library takes %v is %v", op.Name, op.DTypes, dtype, runs)
				}
			}
			break
		}
	}
}

// runsAs reports whether c runs once its tensors of one dtype have another.
func runsAs(t *testing.T, op *Op, c *cases.Case, old, dtype tensor.DType) bool {
	retyped := func(sources []*cases.Tensor, load bool) []*tensor.Tensor {
		tensors := make([]*tensor.Tensor, len(sources))
		for i, s := range sources {
			if s.Null {
				continue
			}
			tensors[i] = tensor.Must(tensor.FromBytes(s.DType, memory.Alloc(s.SpanBytes()), s.Shape, s.Strides))
			if load && !slices.Contains(op.traits(c.Node).Unread, i) {
				if _, err := s.Load(nil, tensors[i].Bytes(), numfmt.FitNone); err != nil {
					t.Fatal(err)
				}
			}
			if original := tensors[i]; s.DType == old {
				tensors[i] = tensor.Must(tensor.New(dtype, s.Shape...))
				_ = tensor.Convert(nil, tensors[i], original) // complex numbers stay 0
			}
		}
		return tensors
	}
	kernel, err := op.Bind(&Call{Op: op, Node: c.Node, In: retyped(c.Inputs, true), Out: retyped(c.Outputs, false), Formats: make([]numfmt.Fixed, len(c.Inputs))})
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
