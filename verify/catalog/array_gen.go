package catalog

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/array"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

// arrayRoom keeps cases small, though their outputs may be several times their inputs.
const arrayRoom = 1 << 13

// shapeWithAxis chooses a shape for x, of rank 1 or more, and one of its axes.
func shapeWithAxis(g *draft.Case) (shape []int, axis int) {
	if shape = g.Shape("x"); len(shape) == 0 {
		shape = []int{1}
	}
	return shape, len(shape) - 1 - g.Int("axis", 0, len(shape)-1)
}

// eitherEnd sometimes counts an axis from the end.
func eitherEnd(g *draft.Case, axis, rank int) *int32 {
	if g.Chance("negative axis", 0.3) {
		axis -= rank
	}
	return new(int32(axis))
}

func drawMoved(g *draft.Case, name string, shape []int) {
	g.Input(name, g.DType(), shape, draft.Any(g.DType()))
}

func generateCopy(g *draft.Case) {
	shape := g.Shape("x")
	drawMoved(g, "x", shape)
	g.Output("y", g.DType(), shape)
}

func generateTranspose(g *draft.Case) {
	shape := g.Shape("x")
	axes, turned := make([]int, len(shape)), make([]int, len(shape))
	for i := range axes {
		j := i - g.Int("swap", 0, i)
		axes[i], axes[j] = axes[j], i
	}
	for i, axis := range axes {
		turned[i] = shape[axis]
	}
	g.Node.TransposeParam = &schema.TransposeParam{Dim: new(int32(len(axes))), Permute: intsAs[int32](axes)}
	drawMoved(g, "x", shape)
	g.Output("y", g.DType(), turned)
}

func generateExpand(g *draft.Case) {
	g.Budget(arrayRoom)
	shape := g.Shape("y")
	drawMoved(g, "x", g.Broadcast("x", shape))
	for range min(len(shape), 2) {
		shape[g.Int("tiled axis", 0, len(shape)-1)] *= g.Int("tiles", 1, 3)
	}
	g.Output("y", g.DType(), shape)
}

func generateConcat(g *draft.Case) {
	g.Budget(arrayRoom)
	shape, axis := shapeWithAxis(g)
	g.Node.ConcatParam = &schema.ConcatParam{Axis: eitherEnd(g, axis, len(shape))}
	longest, total := shape[axis], 0
	for i := range g.Int("inputs", 1, 5) {
		if i > 0 {
			shape[axis] = g.Int("length", 0, longest+1)
		}
		drawMoved(g, fmt.Sprint("x", i), shape)
		total += shape[axis]
	}
	shape[axis] = total
	g.Output("y", g.DType(), shape)
}

func generateStridedSlice(g *draft.Case) {
	shape, p := g.Shape("x"), &schema.StridedSliceParam{}
	g.Node.StridedSliceParam = p
	drawMoved(g, "x", shape)
	for axis, size := range shape {
		r := array.Range{Begin: g.Int("skipped", 0, size/3), End: size - g.Int("left", 0, size/3), Step: draft.Pick(g, "stride", 1, 1, 2, 3, 7)}
		if g.Chance("backwards", 0.3) {
			r = array.Range{Begin: r.End - 1, End: r.Begin - 1 - size, Step: -r.Step}
		}
		switch g.Int("spelling", 0, 7) {
		case 6:
			r.Begin -= size
		case 7:
			r.End += r.Step * size
		}
		p.Begin, p.End, p.Stride = append(p.Begin, int32(r.Begin)), append(p.End, int32(r.End)), append(p.Stride, int32(r.Step))
		_, shape[axis] = r.Within(size)
	}
	g.Output("y", g.DType(), shape)
}

func generatePad(g *draft.Case) {
	g.Budget(arrayRoom)
	dtype, p := g.DType(), &schema.PadParam{}
	shape, _ := shapeWithAxis(g)
	g.Node.PadParam = p
	drawMoved(g, "x", shape)
	amounts, inParams := make([]float64, 2*len(shape)), g.Chance("padding_param", 0.3)
	sizes := slices.Clone(shape)
	for i := range amounts {
		amount := g.Int("amount", 0, min(arrayRoom/max(strided.Count(shape), 1), 4)+shape[i/2]/8)
		if g.Chance("crop", 0.15) {
			amount = -min(amount, sizes[i/2]/3)
		}
		shape[i/2] += amount
		if inParams {
			p.PaddingParam = append(p.PaddingParam, int32(amount))
		} else {
			amounts[i] = float64(amount)
		}
	}
	g.Data("paddings", tensor.Int32, []int{len(shape), 2}, amounts)
	if dtype.IsComplex() || g.Flag("hex") {
		p.PaddingValueHex = []byte(drawHex(g, "padding_value_hex"))
	} else {
		p.PaddingValue = new(g.Scalar("padding_value", 0, 127, 0, 1))
	}
	g.Output("y", dtype, shape)
}

// drawTuples chooses an array, how many of its axes a tuple indexes, and the shape of a batch of tuples.
func drawTuples(g *draft.Case, name string, leastBatchRank int) (shape []int, k int, batch []int) {
	g.Budget(arrayRoom)
	shape = g.Sizes(name, g.Int(name+" rank", 1, 4), 300)
	k = g.Int("K", 1, len(shape))
	g.Budget(4 * arrayRoom / strided.Count(shape[k:]))
	batch = g.Sizes("batch", g.Int("batch rank", leastBatchRank, 3), 300)
	if len(batch) > 0 && g.Chance("no tuples", 0.03) {
		batch[0] = 0
	}
	return shape, k, batch
}

// drawIndices draws n tuples for a shape, each index with a function.
func drawIndices(g *draft.Case, n int, shape []int, index func(r *draft.Rand, size int) int) []float64 {
	r, values := g.Rand("indices"), make([]float64, n*len(shape))
	for i := range values {
		values[i] = float64(index(r, shape[i%len(shape)]))
	}
	return values
}

func generateGatherND(g *draft.Case) {
	shape, k, batch := drawTuples(g, "params", 1)
	drawMoved(g, "params", shape)
	tuples, negative := append(slices.Clone(batch), k), g.Int("negative indices", 0, 1)
	if k == 1 && len(batch) == 1 && g.Flag("a vector of indices") {
		tuples = batch
	}
	g.Data("indices", draft.Pick(g, "index dtype", tensor.Int32, tensor.Int64), tuples,
		drawIndices(g, strided.Count(batch), shape[:k], func(r *draft.Rand, size int) int { return r.Int(-negative*size, size-1) }))
	g.Output("y", g.DType(), slices.Concat(batch, shape[k:]))
}

func generateScatterND(g *draft.Case) {
	shape, k, batch := drawTuples(g, "y", 0)
	dtype, strays, mode := g.DType(), g.Chance("indices out of range", 0.3), schema.ScatterNdMode_SCATTERND_ADD
	second := g.Flag("version 2")
	if second {
		mode = draft.Enum[schema.ScatterNdMode](g, "mode")
		g.Node.ScatterNdParam = &schema.ScatterNdParam{Version: new(int32(2)), Mode: &mode}
	}
	indexType := draft.Pick(g, "index dtype", tensor.Int32, tensor.Int64, tensor.Uint32, tensor.Uint64)
	g.Data("indices", indexType, append(slices.Clone(batch), k), drawIndices(g, strided.Count(batch), shape[:k], func(r *draft.Rand, size int) int {
		switch {
		case !strays || !r.Chance(0.1):
			return r.Int(0, size-1)
		case r.Chance(0.5):
			return -r.Int(1, size)
		}
		return size + r.Int(0, 2)
	}))
	values := draft.Any(dtype)
	switch {
	case !dtype.IsFloat() || mode == schema.ScatterNdMode_SCATTERND_UPDATE:
	case mode == schema.ScatterNdMode_SCATTERND_MUL:
		values = factorsFor(strided.Count(batch))
	default:
		values = draft.Uniform(-1, 3).OrAFew(draft.Specials...)
	}
	g.Input("updates", dtype, slices.Concat(batch, shape[k:]), values)
	if second {
		drawMoved(g, "input", shape)
	}
	g.Output("y", dtype, shape).ExactIf(mode == schema.ScatterNdMode_SCATTERND_UPDATE)
}
