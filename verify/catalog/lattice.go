package catalog

import (
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/train"
	"github.com/opkiln/opkiln/tensor"
)

var (
	latticeInputs = []Operand{
		required("px", "[B, S, T+1]"), required("py", "[B, S+1, T]"),
		optional("opt_boundary", "[B, 4], int64: s0, t0, s1, t1"), required("p", "[B, S+1, T+1]"),
	}
	latticeFields = map[string]string{
		"Boundary": "opt_boundary", "grad": "ans_grad", "dst": "output ans",
		"dst.Start": "output ans_grad", "dst.PX": "output px_grad", "dst.PY": "output py_grad",
	}
)

var latticeOps = []*Op{{
	Name:    "mutual_information_forward",
	Summary: "Total weight of the paths through an RNN-T lattice",
	Contract: `In each window, by default (0, 0, S, T), p[s0, t0] = 0 and p[s, t] is the logarithm of
exp(p[s-1, t] + px[s-1, t]) + exp(p[s, t-1] + py[s, t-1]), without terms from outside. Other
cells keep their values. ans is p[s1, t1], or 0 if the window ends before it starts.`,
	Inputs:     latticeInputs,
	InputForms: [][]int{{0, 1, 3}, {0, 1, 2, 3}},
	Outputs:    []Operand{required("p", "the input, updated"), required("ans", "[B]")},
	DTypes:     fullFloats,
	Staged:     true,
	Fields:     latticeFields,
	FLOPs:      perOutput(7),
	Traits:     overwritesLastInput,
	Generate:   generateLattice,
	Bind: func(c *Call) (Kernel, error) {
		in, _ := c.byOperand()
		l := train.Lattice{PX: in[0], PY: in[1], Boundary: in[2]}
		return inPlace(c, func(cx *compute.Context) error { return errOf(train.MutualInformation(cx, c.Out[1], c.Out[0], l)) })
	},
}, {
	Name:    "mutual_information_backward",
	Summary: "Gradients of mutual_information_forward",
	Contract: `With P = max(p, -1e30) and G[s1, t1] = ans_grad, px_grad[s, t] is G[s+1, t] times
exp(P[s, t] + px[s, t] - P[s+1, t]), py_grad is the same along t, and G is their sum. An
exponential that is not finite counts as 0, and a gradient past the dtype's range goes on as
an infinity. Outside the windows they are 0. overwrite_ans_grad sets ans_grad to G[s0, t0].`,
	Inputs:     append(slices.Clip(latticeInputs), required("ans_grad", "[B]")),
	InputForms: [][]int{{0, 1, 3, 4}, {0, 1, 2, 3, 4}},
	Outputs:    []Operand{required("ans_grad", "the input, updated"), required("px_grad", "as px"), required("py_grad", "as py")},
	DTypes:     fullFloats,
	Staged:     true,
	Params:     "mutual_information_backward_param",
	Fields:     latticeFields,
	FLOPs:      perInput(0, 9),
	Traits:     overwritesLastInput,
	Generate:   generateLatticeBackward,
	Bind:       bindLatticeBackward,
}}

func bindLatticeBackward(c *Call) (_ Kernel, err error) {
	in, _ := c.byOperand()
	l, dst := train.Lattice{PX: in[0], PY: in[1], Boundary: in[2]}, train.LatticeGrads{Start: c.Out[0], PX: c.Out[1], PY: c.Out[2]}
	if !c.Node.GetMutualInformationBackwardParam().GetOverwriteAnsGrad() {
		if dst.Start, err = tensor.New(dst.Start.DType(), dst.Start.Shape()...); err != nil {
			return nil, err
		}
	}
	return inPlace(c, func(cx *compute.Context) error {
		return errOf(train.MutualInformationBackward(cx, dst, in[4], in[3], l))
	})
}
