package catalog

import (
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/array"
	"github.com/opkiln/opkiln/ops/pointwise"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

var reductionOps = []*Op{{
	Name:    "logcumsumexp",
	Summary: "Logarithm of the running sum of exponentials",
	Contract: `y[i] = ln of the sum of e^x[j] over j <= i along dim, which counts from the end if it is
negative. Nothing overflows: y is infinite only where the greatest x so far is. A NaN makes
every later y NaN.`,
	Inputs: anyX, Outputs: yLikeX,
	DTypes:   floats(),
	Params:   "logcumsumexp_param",
	Fields:   map[string]string{"axis": "dim"},
	Staged:   true,
	FLOPs:    perOutput(4),
	Generate: generateLogCumSumExp,
	Bind: func(c *Call) (Kernel, error) {
		return unaryWith(c, array.LogCumSumExp, int(c.Node.GetLogcumsumexpParam().GetDim())), nil
	},
}, {
	Name:    "reduce",
	Summary: "Sums, products, extremes, norms and tests along axes",
	Contract: `The axes are axises, or else axis; -1 stands alone, and means all elements.
y = alpha*r + beta, where r is the reduction; the MAX, MIN, AND and OR modes take neither.
Norms, ASUM and SUMSQ take floats, and NORMP with p = 0 counts what is not 0. Integers
truncate alpha, beta and AVG, and wrap. For bool, ADD is OR and MUL is AND. Of no elements,
AVG is NaN for floats and an error for integers, and MAX and MIN are errors.
Indices need a MAX or MIN mode and one axis. They are positions along it, of the first
extreme, or of the last in the LAST_INDEX modes. NaN wins only with PROPAGATE_NAN; otherwise
nothing but NaN gives -Inf or +Inf, at index 0. With ONLY_INDICES they are the first output.
A second output that is_indices does not ask for is zeros.`,
	Inputs:  anyX,
	Outputs: []Operand{required("y", "the other axes, with any of size 1"), optional("indices", "as y, int32 or uint32")},
	DTypes:  floats(tensor.Bool, tensor.Int8, tensor.Uint8, tensor.Int32, tensor.Int64),
	Params:  "reduce_param",
	Fields:  map[string]string{"Axes": "axises", "dst.Values": "output y", "dst.Indices": "output indices"},
	Tied: func(c *Call, wrong []bool) bool { // the same extremes, at other places
		return c.Node.GetReduceParam().GetIsIndices() == schema.ReduceTensorIndices_REDUCE_TENSOR_FLATTENED_INDICES && !wrong[0]
	},
	FLOPs:    perInput(0, 1),
	Generate: generateReduce,
	Bind:     bindReduce,
}, {
	Name:    "unique",
	Summary: "The distinct values, with their places and counts",
	Contract: `Of the N elements, len are distinct under ==: -0 equals 0, and each NaN stands alone.
data holds them in ascending order with NaN last, or as a scan from the start or from the end
first meets them. data[index[i]] = x[i]. After the first len entries, data and counts are 0.
UNSORT_FORWARD always has index and never counts; the other modes have those that
return_inverse and return_counts ask for.`,
	Inputs: anyX,
	Outputs: []Operand{
		required("len", "[1], int32"), required("data", "[N]"), optional("index", "as x, int32"), optional("counts", "[N], int32"),
	},
	DTypes: floats(tensor.Int32, tensor.Int64),
	Exact:  true,
	Params: "unique_param",
	Fields: map[string]string{
		"dst.Len": "output len", "dst.Values": "output data", "dst.Inverse": "output index", "dst.Counts": "output counts",
	},
	Staged:   true,
	FLOPs:    uncounted,
	Generate: generateUnique,
	Bind: func(c *Call) (Kernel, error) {
		p := c.Node.GetUniqueParam()
		order, orderErr := choose("mode", p.GetMode(), array.FirstSeen, array.Ascending, array.FirstSeenFromEnd)
		index, counts := uniqueOutputs(p)
		extra, err := flagged(c.Out[2:], "mode, return_inverse and return_counts", index, counts)
		dst := array.Distinct{Len: c.Out[0], Values: c.Out[1], Inverse: extra[0], Counts: extra[1]}
		return func(cx *compute.Context) error {
			return errOf(array.Unique(cx, dst, c.In[0], array.UniqueParams{Order: order}))
		}, errors.Join(orderErr, err)
	},
}}

// uniqueOutputs says which optional outputs a case has.
func uniqueOutputs(p *schema.UniqueParam) (index, counts bool) {
	forward := p.GetMode() == schema.UniqueSort_UNIQUE_UNSORT_FORWARD
	return forward || p.GetReturnInverse(), !forward && p.GetReturnCounts()
}

// reduceModes is indexed by schema.ReduceTensorOp.
var reduceModes = []array.ReduceMode{
	array.Sum, array.Mean, array.Product, array.Max, array.Min, array.All, array.Any, array.Norm1, array.Norm2,
	array.Max, array.Min, array.NormP, array.Norm1, array.SumSquares,
}

func findsLastIndex(mode schema.ReduceTensorOp) bool {
	return mode == schema.ReduceTensorOp_REDUCE_TENSOR_MAX_LAST_INDEX || mode == schema.ReduceTensorOp_REDUCE_TENSOR_MIN_LAST_INDEX
}

// ReduceParams returns what a case of reduce asks for.
func ReduceParams(p *schema.ReduceParam) (_ array.ReduceParams, err error) {
	params := array.ReduceParams{
		Axes: intsAs[int](p.GetAxises()), P: float64(p.GetP()), Alpha: new(float64(p.GetAlpha())), Beta: float64(p.GetBeta()),
		PropagateNaN: p.GetNanProp() == schema.NanPropagation_PROPAGATE_NAN, LastIndex: findsLastIndex(p.GetMode()),
	}
	if len(params.Axes) == 0 {
		if p == nil || p.Axis == nil {
			return params, errors.New("reduce_param has neither axis nor axises")
		}
		params.Axes = []int{int(p.GetAxis())}
	}
	if slices.Equal(params.Axes, []int{-1}) {
		params.Axes = nil
	} else if slices.Min(params.Axes) < 0 {
		return params, fmt.Errorf("the axes are %v, expected none below 0, or -1 alone", params.Axes)
	}
	params.Mode, err = choose("mode", p.GetMode(), reduceModes...)
	return params, err
}

func bindReduce(c *Call) (Kernel, error) {
	p, x, second := c.Node.GetReduceParam(), c.In[0], at(c.Out, 1)
	params, err := ReduceParams(p)
	if err != nil {
		return nil, err
	}
	kernel, dst := unaryWith(c, array.Reduce, params), array.Extremes{Values: c.Out[0], Indices: second}
	indexed := func(cx *compute.Context) error { return errOf(array.ReduceIndexed(cx, dst, x, params)) }
	switch p.GetIsIndices() {
	case schema.ReduceTensorIndices_REDUCE_TENSOR_FLATTENED_INDICES:
		if second == nil {
			return nil, errors.New("output indices is missing; is_indices asks for it")
		}
		return indexed, nil
	case schema.ReduceTensorIndices_REDUCE_TENSOR_ONLY_INDICES:
		kernel, dst = indexed, array.Extremes{Indices: c.Out[0]}
	default:
		if params.LastIndex {
			return nil, fmt.Errorf("is_indices is %v, expected indices with %v", p.GetIsIndices(), p.GetMode())
		}
	}
	if second == nil {
		return kernel, nil
	}
	return func(cx *compute.Context) error {
		if err := kernel(cx); err != nil {
			return err
		}
		return errOf(pointwise.Fill(cx, second, 0))
	}, nil
}
