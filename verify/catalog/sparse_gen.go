package catalog

import (
	"slices"

	"github.com/opkiln/opkiln/ops/points"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

// A sparseDraw is some sites, a convolution over them, and its links.
type sparseDraw struct {
	points.Rulebook
	params *schema.GetIndicePairsParam
	sites  []float64
	inputs int
}

// drawSparse keeps to what MLU-OPS takes: no axis has both a stride and a dilation, and a submanifold has a centred filter.
func drawSparse(g *draft.Case, planar bool) (d sparseDraw, ok bool) {
	submanifold, cells := g.Flag("sub_m"), g.Int("batch", 1, 3)
	p := &schema.GetIndicePairsParam{Dimnb: new(int32(5)), Batch: new(int32(cells)), SubM: new(int32(0))}
	for _, axis := range []string{"d", "h", "w"} {
		taps, stride, dilation := draft.Pick(g, "filter "+axis, 1, 3, 3, 2, 3, 5), 1, 1
		if planar && axis == "d" {
			taps = 1
		}
		pad := taps / 2
		switch {
		case submanifold:
			taps, *p.SubM = 2*pad+1, 1
		case g.Chance("dilated "+axis, 0.2):
			dilation, pad = g.Int("dilation "+axis, 2, 3), g.Int("pad "+axis, 0, taps)
		default:
			stride, pad = g.Int("stride "+axis, 1, 3), g.Int("pad "+axis, 0, taps-1)
		}
		reach := dilation*(taps-1) + 1
		size := max(1, reach-2*pad) + g.Int("size "+axis, 0, 9)
		p.InputSpace, p.OutputSpace = append(p.InputSpace, int32(size)), append(p.OutputSpace, int32((size+2*pad-reach)/stride+1))
		p.FilterSpace, p.Pad = append(p.FilterSpace, int32(taps)), append(p.Pad, int32(pad))
		p.Stride, p.Dilation = append(p.Stride, int32(stride)), append(p.Dilation, int32(dilation))
		cells *= size
	}
	d.params, d.inputs = p, g.Count("L", min(cells, 600))
	chosen := g.Rand("sites").Perm(cells)[:d.inputs]
	if !g.Flag("shuffled") {
		slices.Sort(chosen)
	}
	depth, height, width := int(p.InputSpace[0]), int(p.InputSpace[1]), int(p.InputSpace[2])
	for _, cell := range chosen {
		d.sites = append(d.sites, float64(cell/width/height/depth), float64(cell/width/height%depth), float64(cell/width%height), float64(cell%width))
	}
	params, err := indicePairsParams(p)
	if g.Check(err) {
		d.Rulebook, err = points.IndicePairs(nil, points.Rulebook{}, draft.Dense(tensor.Int32, []int{d.inputs, 4}, d.sites), params)
	}
	return d, g.Check(err)
}

func generateIndicePairs(g *draft.Case) {
	d, ok := drawSparse(g, false)
	if !ok {
		return
	}
	g.Node.GetIndicePairsParam = d.params
	if d.params.GetSubM() == 0 {
		d.Outputs += draft.Pick(g, "spare rows", 0, 0, 1, 40)
	}
	g.Data("sites", tensor.Int32, []int{d.inputs, 4}, d.sites)
	g.Output("out_sites", tensor.Int32, []int{d.Outputs, 4})
	g.Output("pairs", tensor.Int32, d.Pairs.Shape())
	g.Output("num", tensor.Int32, d.Counts.Shape())
}

// A sparseConvDraw is what the three convolutions share.
type sparseConvDraw struct {
	sparseDraw
	x, y, filter []int // shapes
	layout       schema.TensorLayout
	counts       []int64
	subM         *int64
}

func drawSparseConv(g *draft.Case) (d sparseConvDraw, ok bool) {
	g.Budget(1 << 12)
	co, ci := g.Size("Co", 140), g.Size("Ci", 140)
	d.layout = draft.Pick(g, "layout", schema.TensorLayout_LAYOUT_ARRAY, schema.TensorLayout_LAYOUT_ARRAY, schema.TensorLayout_LAYOUT_NDHWC,
		schema.TensorLayout_LAYOUT_NCDHW, schema.TensorLayout_LAYOUT_HWCN, schema.TensorLayout_LAYOUT_NHWC, schema.TensorLayout_LAYOUT_NCHW)
	axes := sparseFilterAxes[d.layout]
	g.Budget((1 << 14) / max(ci, co))
	if d.sparseDraw, ok = drawSparse(g, len(axes) == 4); !ok {
		return d, false
	}
	d.x, d.y, d.subM = []int{d.inputs, ci}, []int{d.Outputs, co}, new(int64(d.params.GetSubM()))
	if d.filter = append(intsAs[int](d.params.GetFilterSpace()), ci, co); axes != nil {
		sizes := d.filter[len(d.filter)-len(axes):]
		d.filter = make([]int, len(axes))
		for i, axis := range axes {
			d.filter[axis] = sizes[i]
		}
	}
	for _, count := range tensor.Data[int32](d.Counts) {
		d.counts = append(d.counts, int64(count))
	}
	return d, true
}

// addInputs adds two operands and the pairs, and returns the second operand.
func (d *sparseConvDraw) addInputs(g *draft.Case, first string, firstShape []int, second string, secondShape []int) *draft.Tensor {
	g.Input(first, g.DType(), firstShape, draft.Uniform(-1, 1))
	t := g.Input(second, g.DType(), secondShape, draft.Uniform(-1, 1))
	g.Data("pairs", tensor.Int32, d.Pairs.Shape(), valuesOf(d.Pairs))
	return t
}

func generateSparseConv(g *draft.Case) {
	if d, ok := drawSparseConv(g); ok {
		g.Node.IndiceConvolutionForwardParam = &schema.IndiceConvolutionForwardParam{NumActiveOut: new(int64(d.Outputs)), SubM: d.subM, IndiceNum: d.counts}
		d.addInputs(g, "x", d.x, "filter", d.filter).As(d.layout)
		g.Output("y", g.DType(), d.y)
	}
}

func generateSparseConvBackwardData(g *draft.Case) {
	if d, ok := drawSparseConv(g); ok {
		g.Node.IndiceConvolutionBackwardDataParam = &schema.IndiceConvolutionBackwardDataParam{SubM: d.subM, IndiceNum: d.counts}
		d.addInputs(g, "grad", d.y, "filter", d.filter).As(d.layout)
		g.Output("dx", g.DType(), d.x)
	}
}

func generateSparseConvBackwardFilter(g *draft.Case) {
	if d, ok := drawSparseConv(g); ok {
		g.Node.IndiceConvolutionBackwardParam = &schema.IndiceConvolutionBackwardParam{SubM: d.subM, IndiceNum: d.counts}
		d.addInputs(g, "x", d.x, "grad", d.y)
		g.Output("dw", g.DType(), d.filter).As(d.layout)
	}
}
