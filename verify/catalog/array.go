package catalog

import (
	"fmt"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/array"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

// moving completes the record of an operator that only moves elements.
func moving(op Op) *Op {
	op.DTypes, op.Exact, op.FLOPs = numericTypes, true, perOutput(0)
	return &op
}

var movementOps = []*Op{moving(Op{
	Name:    "concat",
	Summary: "Tensors joined along an axis",
	Contract: `The inputs follow each other along axis, which counts from the end if it is negative.
They differ in no other dimension, and may be empty.`,
	Inputs:   []Operand{repeated("x", "as y, but along axis")},
	Outputs:  []Operand{required("y", "any")},
	Params:   "concat_param",
	Fields:   map[string]string{"xs": "x"},
	Generate: generateConcat,
	Bind: func(c *Call) (Kernel, error) {
		axis := int(c.Node.GetConcatParam().GetAxis())
		return func(cx *compute.Context) error { return errOf(array.Concat(cx, c.Out[0], c.In, axis)) }, nil
	},
}), moving(Op{
	Name:    "copy",
	Summary: "The same elements, with other strides",
	Contract: `y = x, bit for bit. Gaps in y are not written, and its strides must give each element
its own place.`,
	Inputs: anyX, Outputs: yLikeX,
	Generate: generateCopy,
	Bind:     unary(array.Copy),
}), moving(Op{
	Name:    "expand",
	Summary: "Broadcasting and tiling",
	Contract: `With the shapes right-aligned, y[i] = x[i mod x's shape]. So [a, b] expands to
[a, b, a, b, a, b].`,
	Inputs:   []Operand{required("x", "each dimension divides y's")},
	Outputs:  []Operand{required("y", "any")},
	Fields:   map[string]string{"shape": "output y"},
	Generate: generateExpand,
	Bind:     func(c *Call) (Kernel, error) { return unaryWith(c, array.Expand, c.Out[0].Shape()), nil },
}), moving(Op{
	Name:    "gather_nd",
	Summary: "Slices picked by tuples of indices",
	Contract: `y[b] = params[indices[b]]. A negative index counts from the end, and one out of range
is an error. Indices of shape [n] are n tuples with K = 1, unlike in TensorFlow and ONNX.`,
	Inputs:   []Operand{required("params", "rank K or more"), required("indices", "B + [K], int32 or int64")},
	Outputs:  []Operand{required("y", "B + params[K:]")},
	Fields:   map[string]string{"x": "params"},
	Generate: generateGatherND,
	Bind:     binary(array.GatherND),
}), moving(Op{
	Name:    "pad",
	Summary: "A constant border, or a crop",
	Contract: `y[i] = x[i - before] where that exists. Elsewhere it is padding_value, or if that is 0, the
low bits of padding_value_hex; complex dtypes take only those. A negative amount crops.
padding_param, if not empty, replaces the values of paddings; entries that it lacks are 0.`,
	Inputs:   []Operand{required("x", "any"), required("paddings", "[rank, 2], int32: before and after")},
	Outputs:  []Operand{required("y", "before + x + after")},
	Params:   "pad_param",
	Fields:   map[string]string{"Margins": "paddings"},
	Generate: generatePad,
	Bind:     bindPad,
}), {
	Name:    "scatter_nd",
	Summary: "Updates applied at tuples of indices",
	Contract: `y starts as input, or as zeros if that is absent or empty. Then for each b in row-major
order, updates[b] is added to y[indices[b]], is subtracted from it, multiplies it or replaces it.
A tuple with an index that is negative or too large is skipped. Halves are rounded once, and
integers wrap.`,
	Inputs: []Operand{
		required("indices", "B + [K], 32 or 64 bits"), required("updates", "B + y[K:]"), optional("input", "as y, or empty"),
	},
	Outputs:  []Operand{required("y", "rank K or more")},
	DTypes:   floats(tensor.Int32, tensor.Int64),
	Params:   "scatter_nd_param",
	Fields:   map[string]string{"Start": "input"},
	Staged:   true,
	FLOPs:    perInput(1, 1),
	Generate: generateScatterND,
	Bind: func(c *Call) (_ Kernel, err error) {
		p := array.ScatterParams{Shape: c.Out[0].Shape()}
		if input := at(c.In, 2); input != nil && input.Len() > 0 {
			p.Start = input
		}
		p.Mode, err = choose("mode", c.Node.GetScatterNdParam().GetMode(),
			array.ScatterAdd, array.ScatterSubtract, array.ScatterMultiply, array.ScatterReplace)
		return binaryWith(c, array.ScatterND, p), err
	},
}, moving(Op{
	Name:    "strided_slice",
	Summary: "A Python slice of each dimension",
	Contract: `y = x[begin:end:stride] along each dimension. A negative begin or end counts from the end,
and both are then clamped. To run backwards through index 0, end must be below -size.`,
	Inputs:   anyX,
	Outputs:  []Operand{required("y", "of x's rank")},
	Params:   "strided_slice_param",
	Fields:   map[string]string{"Step": "stride", "ranges": "begin, end and stride"},
	Generate: generateStridedSlice,
	Bind: func(c *Call) (Kernel, error) {
		p := c.Node.GetStridedSliceParam()
		begin, end, stride := p.GetBegin(), p.GetEnd(), p.GetStride()
		if len(begin) != len(end) || len(begin) != len(stride) {
			return nil, fmt.Errorf("begin, end and stride have %d, %d and %d entries, expected as many of each", len(begin), len(end), len(stride))
		}
		ranges := make([]array.Range, len(begin))
		for axis := range ranges {
			ranges[axis] = array.Range{Begin: int(begin[axis]), End: int(end[axis]), Step: int(stride[axis])}
		}
		return unaryWith(c, array.StridedSlice, ranges), nil
	},
}), moving(Op{
	Name:     "tensor_stride_process",
	Summary:  "Between a strided tensor and a dense one",
	Contract: `The same as copy. A strided x is gathered, and a strided y is scattered.`,
	Inputs:   anyX, Outputs: yLikeX,
	Generate: generateCopy,
	Bind:     unary(array.Copy),
}), moving(Op{
	Name:     "transpose",
	Summary:  "The axes in another order",
	Contract: `Dimension i of y is dimension permute[i] of x, as in NumPy. dim is the rank.`,
	Inputs:   anyX,
	Outputs:  []Operand{required("y", "x's, permuted")},
	Params:   "transpose_param",
	Fields:   map[string]string{"axes": "permute"},
	Generate: generateTranspose,
	Bind: func(c *Call) (Kernel, error) {
		p := c.Node.GetTransposeParam()
		if int(p.GetDim()) != len(p.GetPermute()) {
			return nil, fmt.Errorf("dim is %d, expected %d, the length of permute", p.GetDim(), len(p.GetPermute()))
		}
		return unaryWith(c, array.Transpose, intsAs[int](p.GetPermute())), nil
	},
})}

func bindPad(c *Call) (Kernel, error) {
	p, rank, paddings := c.Node.GetPadParam(), c.In[0].Rank(), c.In[1]
	amounts := make([]int32, 2*rank)
	switch given := p.GetPaddingParam(); {
	case len(given) > len(amounts):
		return nil, fmt.Errorf("padding_param has %d entries, expected %d at most", len(given), len(amounts))
	case len(given) > 0:
		copy(amounts, given)
	case paddings.DType() != tensor.Int32 || paddings.Len() != len(amounts):
		return nil, fmt.Errorf("paddings is %v, expected int32[%d 2]", paddings, rank)
	default:
		tensor.Read(amounts, paddings, 0)
	}
	margins := make([]array.Margin, rank)
	for axis := range margins {
		margins[axis] = array.Margin{Before: int(amounts[2*axis]), After: int(amounts[2*axis+1])}
	}
	value, err := paddingValue(p, c.In[0].DType())
	return unaryWith(c, array.Pad, array.PadParams{Margins: margins, Value: value}), err
}

func paddingValue(p *schema.PadParam, dtype tensor.DType) (*tensor.Tensor, error) {
	if p.GetPaddingValue() == 0 {
		value, err := fromHex(string(p.GetPaddingValueHex()), dtype)
		if err != nil {
			return nil, fmt.Errorf("padding_%w", err)
		}
		return value, nil
	}
	value := tensor.Must(tensor.New(dtype, 1))
	if err := tensor.Convert(nil, value, tensor.Must(tensor.Of([]float32{p.GetPaddingValue()}))); err != nil {
		return nil, fmt.Errorf("padding_value: %w", err)
	}
	return value, nil
}
