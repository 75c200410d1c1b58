package catalog

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/points"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

const sparseFilterShape = "by its layout: ARRAY and HWCN [taps..., Ci, Co], NDHWC and NHWC [Co, taps..., Ci], NCDHW and NCHW [Co, Ci, taps...]"

var sparseFields = map[string]string{"links.Pairs": "pairs", "links.Counts": "indice_num", "links.Outputs": "num_active_out"}

var sparseOps = []*Op{{
	Name:    "get_indice_pairs",
	Summary: "The table of links of a sparse convolution",
	Contract: `Tap t links site x to the output y of the same b if y * stride = x + pad - t * dilation on each axis.
out_sites are all that are reached, in ascending order, or with sub_m a copy of sites. A tap's num
links are listed by ascending input row; a baseline may have any order. Spare places are -1.`,
	Inputs:  []Operand{required("sites", "[L, 4], int32: distinct rows b, d, h, w")},
	Outputs: []Operand{required("out_sites", "[R, 4], int32"), required("pairs", "[K, 2, L], int32: input rows, then output rows"), required("num", "[K], int32")},
	DTypes:  []tensor.DType{tensor.Int32},
	Exact:   true,
	Params:  "get_indice_pairs_param",
	Fields: map[string]string{
		"Input": "input_space", "Filter": "filter_space", "Output": "output_space",
		"dst.Sites": "output out_sites", "dst.Pairs": "output pairs", "dst.Counts": "output num",
	},
	Mask:     sortBaselineLinks,
	FLOPs:    uncounted,
	Generate: generateIndicePairs,
	Bind: func(c *Call) (Kernel, error) {
		p, err := indicePairsParams(c.Node.GetGetIndicePairsParam())
		dst := points.Rulebook{Sites: c.Out[0], Links: points.Links{Pairs: c.Out[1], Counts: c.Out[2]}}
		return func(cx *compute.Context) error { return errOf(points.IndicePairs(cx, dst, c.In[0], p)) }, err
	},
}, {
	Name:    "indice_convolution_forward",
	Summary: "Sparse convolution",
	Contract: `For each tap k and l < indice_num[k], y[pairs[k, 1, l]] += x[pairs[k, 0, l]] * W_k, where W_k is the
tap's [Ci, Co] matrix. A link with a negative row is skipped, and rows may repeat. sub_m changes nothing.`,
	Inputs:   []Operand{required("x", "[L, Ci]"), required("filter", sparseFilterShape), required("pairs", "[K, 2, L], int32")},
	Outputs:  []Operand{required("y", "[num_active_out, Co]")},
	DTypes:   floats(),
	Staged:   true,
	Params:   "indice_convolution_forward_param",
	Fields:   sparseFields,
	FLOPs:    func(c *Call) int { return sparseFLOPs(c.Node.GetIndiceConvolutionForwardParam(), c.In[1]) },
	Generate: generateSparseConv,
	Bind: func(c *Call) (Kernel, error) {
		p := c.Node.GetIndiceConvolutionForwardParam()
		links, err := sparseLinks(c, p, int(p.GetNumActiveOut()))
		filter, layoutErr := tapsFirst(c.In[1], c.Node.GetInput()[1])
		return func(cx *compute.Context) error { return errOf(points.SparseConv(cx, c.Out[0], c.In[0], filter, links)) }, cmp.Or(err, layoutErr)
	},
}, {
	Name:     "indice_convolution_backward_data",
	Summary:  "Gradient of indice_convolution_forward's x",
	Contract: `For each link (i, o) of tap k, dx[i] += grad[o] * transpose(W_k).`,
	Inputs:   []Operand{required("grad", "[R, Co]"), required("filter", sparseFilterShape), required("pairs", "[K, 2, L], int32")},
	Outputs:  []Operand{required("dx", "[L, Ci]")},
	DTypes:   floats(),
	Staged:   true,
	Params:   "indice_convolution_backward_data_param",
	Fields:   sparseFields,
	FLOPs:    func(c *Call) int { return sparseFLOPs(c.Node.GetIndiceConvolutionBackwardDataParam(), c.In[1]) },
	Generate: generateSparseConvBackwardData,
	Bind: func(c *Call) (Kernel, error) {
		links, err := sparseLinks(c, c.Node.GetIndiceConvolutionBackwardDataParam(), extentOf(c.In[0], 0))
		filter, layoutErr := tapsFirst(c.In[1], c.Node.GetInput()[1])
		return func(cx *compute.Context) error {
			return errOf(points.SparseConvBackwardData(cx, c.Out[0], c.In[0], filter, links))
		}, cmp.Or(err, layoutErr)
	},
}, {
	Name:     "indice_convolution_backward_filter",
	Summary:  "Gradient of indice_convolution_forward's filter",
	Contract: `For each link (i, o) of tap k, dW_k += transpose(x[i]) * grad[o].`,
	Inputs:   []Operand{required("x", "[L, Ci]"), required("grad", "[R, Co]"), required("pairs", "[K, 2, L], int32")},
	Outputs:  []Operand{required("dw", sparseFilterShape)},
	DTypes:   floats(),
	Staged:   true,
	Params:   "indice_convolution_backward_param",
	Fields:   sparseFields,
	FLOPs:    func(c *Call) int { return sparseFLOPs(c.Node.GetIndiceConvolutionBackwardParam(), c.Out[0]) },
	Generate: generateSparseConvBackwardFilter,
	Bind: func(c *Call) (Kernel, error) {
		links, err := sparseLinks(c, c.Node.GetIndiceConvolutionBackwardParam(), extentOf(c.In[1], 0))
		dw, layoutErr := tapsFirst(c.Out[0], c.Node.GetOutput()[0])
		return func(cx *compute.Context) error {
			return errOf(points.SparseConvBackwardFilter(cx, dw, c.In[0], c.In[1], links))
		}, cmp.Or(err, layoutErr)
	},
}}

func indicePairsParams(m *schema.GetIndicePairsParam) (points.IndicePairsParams, error) {
	submanifold, err := choose("sub_m", m.GetSubM(), false, true)
	err = cmp.Or(err, fixedAt("dimnb", m.GetDimnb(), 5), fixedAt("transpose", m.GetTranspose(), 0), fixedAt("inverse", m.GetInverse(), 0))
	triple := func(name string, values []int32, least int32) [3]int {
		if len(values) != 3 || slices.Min(values) < least { // the library would take zeros for a default
			err = cmp.Or(err, fmt.Errorf("%s is %.60s, expected three values of %d or more", name, fmt.Sprint(values), least))
			return [3]int{}
		}
		return [3]int(intsAs[int](values))
	}
	p := points.IndicePairsParams{
		Batch: int(m.GetBatch()), Submanifold: submanifold, Pad: triple("pad", m.GetPad(), 0),
		Input: triple("input_space", m.GetInputSpace(), 1), Output: triple("output_space", m.GetOutputSpace(), 1),
		Filter: triple("filter_space", m.GetFilterSpace(), 1), Stride: triple("stride", m.GetStride(), 1), Dilation: triple("dilation", m.GetDilation(), 1),
	}
	return p, err
}

// sortBaselineLinks orders each tap's links by input row, as a GPU records them in any order.
func sortBaselineLinks(c *Call, baseline bool) {
	pairs := c.Out[1]
	if !baseline || pairs == nil || pairs.DType() != tensor.Int32 || pairs.Rank() != 3 || pairs.Shape()[1] != 2 || pairs.Len() == 0 {
		return
	}
	links := make([][2]int32, pairs.Shape()[2])
	for tap := range slices.Chunk(tensor.Data[int32](pairs), 2*len(links)) {
		for l := range links {
			links[l] = [2]int32{tap[l], tap[len(links)+l]}
		}
		slices.SortStableFunc(links, func(a, b [2]int32) int { return cmp.Compare(uint32(a[0]), uint32(b[0])) }) // −1 stays last
		for l, link := range links {
			tap[l], tap[len(links)+l] = link[0], link[1]
		}
	}
}

// sparseParams is what the messages of the three convolutions share.
type sparseParams interface {
	GetInverse() int64
	GetIndiceNum() []int64
}

func sparseLinks(c *Call, p sparseParams, outputs int) (points.Links, error) {
	counts := make([]int32, len(p.GetIndiceNum()))
	for k, count := range p.GetIndiceNum() {
		counts[k] = int32(count)
		if count < 0 || count > math.MaxInt32 {
			return points.Links{}, fmt.Errorf("indice_num[%d] is %d, expected 0 to the number of input rows", k, count)
		}
	}
	return points.Links{Pairs: c.In[2], Counts: tensor.Must(tensor.Of(counts, len(counts))), Outputs: outputs}, fixedAt("inverse", p.GetInverse(), 0)
}

func sparseFLOPs(p sparseParams, filter *tensor.Tensor) (flops int) {
	for _, count := range p.GetIndiceNum() {
		flops += 2 * int(count) * (filter.Len() / len(p.GetIndiceNum()))
	}
	return flops
}

// sparseFilterAxes gives, for each layout, the axes that hold the taps, Ci and Co.
var sparseFilterAxes = map[schema.TensorLayout][]int{
	schema.TensorLayout_LAYOUT_HWCN:  {0, 1, 2, 3},
	schema.TensorLayout_LAYOUT_NHWC:  {1, 2, 3, 0},
	schema.TensorLayout_LAYOUT_NCHW:  {2, 3, 1, 0},
	schema.TensorLayout_LAYOUT_NDHWC: {1, 2, 3, 4, 0},
	schema.TensorLayout_LAYOUT_NCDHW: {2, 3, 4, 1, 0},
}

// tapsFirst views a filter as the library takes it.
func tapsFirst(filter *tensor.Tensor, m *schema.Tensor) (*tensor.Tensor, error) {
	switch axes, known := sparseFilterAxes[m.GetLayout()]; {
	case m.GetLayout() == schema.TensorLayout_LAYOUT_ARRAY:
		return filter, nil
	case !known:
		return nil, fmt.Errorf("the layout of %.60q is %v, expected ARRAY, HWCN, NHWC, NCHW, NDHWC or NCDHW", m.GetId(), m.GetLayout())
	case len(axes) != filter.Rank():
		return nil, fmt.Errorf("%.60q has the shape %v, expected %d axes for %v", m.GetId(), filter.Shape(), len(axes), m.GetLayout())
	default:
		return filter.Permute(axes...)
	}
}
