package catalog

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/array"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

func generateLogCumSumExp(g *draft.Case) {
	shape, axis := shapeWithAxis(g)
	g.Node.LogcumsumexpParam = &schema.LogcumsumexpParam{Dim: eitherEnd(g, axis, len(shape))}
	values := draft.Pick(g, "range", draft.Uniform(-4, 4), draft.Uniform(-300, 300), draft.Uniform(-220, -200))
	g.Input("x", g.DType(), shape, values.OrAFew(draft.Specials...))
	g.Output("y", g.DType(), shape)
}

func generateUnique(g *draft.Case) {
	dtype, shape := g.DType(), g.Shape("x")
	p := &schema.UniqueParam{
		Mode: new(draft.Enum[schema.UniqueSort](g, "mode")), ReturnInverse: new(g.Flag("return_inverse")), ReturnCounts: new(g.Flag("return_counts")),
	}
	g.Node.UniqueParam = p
	flat := []int{strided.Count(shape)}
	if p.GetMode() == schema.UniqueSort_UNIQUE_UNSORT_FORWARD {
		shape = flat // as MLU-OPS requires
	}
	values := draft.Integers(-flat[0]/8-1, flat[0]/8+1)
	if g.Flag("spread") {
		values = draft.Any(dtype)
	}
	pool := g.Draw("pool", dtype, g.Int("distinct", 1, flat[0]+1), values)
	for i, v := range pool {
		if dtype.IsFloat() && (math.IsNaN(v) || math.IsInf(v, 0)) { // outside the domain of MLU-OPS
			pool[i] = 0
		}
	}
	g.Input("x", dtype, shape, draft.Each(func(r *draft.Rand) float64 { return pool[r.Int(0, len(pool)-1)] }))
	g.Output("len", tensor.Int32, []int{1})
	g.Output("data", dtype, flat)
	index, counts := uniqueOutputs(p)
	if index {
		g.Output("index", tensor.Int32, shape)
	}
	if counts {
		g.Output("counts", tensor.Int32, flat)
	}
}

func generateReduce(g *draft.Case) {
	var unfit []schema.ReduceTensorOp
	dtype := g.DType()
	for op, mode := range reduceModes {
		if mode >= array.Norm1 && !dtype.IsFloat() || dtype.Size() == 1 && mode != array.All && mode != array.Any {
			unfit = append(unfit, schema.ReduceTensorOp(op))
		}
	}
	p := &schema.ReduceParam{Mode: new(draft.Enum(g, "mode", unfit...))}
	g.Node.ReduceParam = p
	mode := reduceModes[p.GetMode()]
	extreme := mode == array.Max || mode == array.Min
	indexed := findsLastIndex(p.GetMode()) || extreme && g.Flag("indices")
	shape, axis := shapeWithAxis(g)
	if extreme || mode == array.Mean && !dtype.IsFloat() {
		for i, size := range shape {
			shape[i] = max(size, 1)
		}
	}
	kept, n := drawReducedAxes(g, p, shape, axis, !indexed && mode != array.NormP)
	switch {
	case extreme:
		p.NanProp = new(draft.Enum[schema.NanPropagation](g, "nan_prop"))
	case mode == array.NormP:
		p.P = new(draft.Pick[float32](g, "p", 3, 0, 1, 2, 1.5, 0.75))
	}
	scalable := mode <= array.Product || mode == array.Norm2 || mode == array.NormP || p.GetMode() == schema.ReduceTensorOp_REDUCE_TENSOR_NORM1
	if scalable && g.Chance("scaled", 0.3) {
		p.Alpha, p.Beta = new(g.Scalar("alpha", -3, 3, 2)), new(g.Scalar("beta", -3, 3, 0))
	}
	g.Input("x", dtype, shape, reducedValues(g, mode, n))
	if indexed && g.Chance("only indices", 0.3) {
		p.IsIndices = schema.ReduceTensorIndices_REDUCE_TENSOR_ONLY_INDICES.Enum()
	} else {
		g.Output("y", dtype, kept).ExactIf(extreme || mode == array.All || mode == array.Any)
		if indexed {
			p.IsIndices = schema.ReduceTensorIndices_REDUCE_TENSOR_FLATTENED_INDICES.Enum()
		}
	}
	if indexed {
		g.Output("indices", draft.Pick(g, "index dtype", tensor.Int32, tensor.Uint32), kept)
	}
}

// drawReducedAxes sets the axes in p: the given one, all, or if allowed, several. It returns
// the shape of the result, and the number of elements to each of its own.
func drawReducedAxes(g *draft.Case, p *schema.ReduceParam, shape []int, axis int, several bool) (kept []int, n int) {
	all, axes := g.Chance("all axes", 0.15), []int{axis}
	for other := range shape {
		if other != axis && (all || several && g.Chance("another axis", 0.3)) {
			axes = append(axes, other)
		}
	}
	switch {
	case all:
		p.Axis = new(int32(-1))
	case len(axes) > 1 || g.Flag("axises"):
		p.Axises = intsAs[int32](axes)
	default:
		p.Axis = new(int32(axis))
	}
	n, p.KeepDims = 1, new(g.Flag("keep_dims"))
	for i, size := range shape {
		if !slices.Contains(axes, i) {
			kept = append(kept, size)
		} else if n *= size; p.GetKeepDims() {
			kept = append(kept, 1)
		}
	}
	return kept, n
}

// reducedValues returns values of which n give a result that tells right from wrong.
func reducedValues(g *draft.Case, mode array.ReduceMode, n int) draft.Values {
	dtype := g.DType()
	switch {
	case mode == array.All || mode == array.Any: // about half of the results have an exception
		return draft.Each(func(r *draft.Rand) float64 {
			if r.Chance(0.7/float64(n)) == (mode == array.All) {
				return 0
			}
			return float64(r.Int(1, 100))
		})
	case mode == array.Max || mode == array.Min:
		if g.Flag("ties") {
			return draft.Integers(-3, 3)
		}
		return draft.Any(dtype)
	case !dtype.IsFloat() && mode == array.Product: // odd, so that it never wraps to 0
		return draft.Each(func(r *draft.Rand) float64 { return float64(2*r.Int(-2, 1) + 1) })
	case !dtype.IsFloat():
		return draft.Integers(-1000, 3000)
	case mode == array.Product:
		return factorsFor(n)
	}
	return draft.Uniform(-0.5, 1).OrAFew(draft.Specials...)
}

// factorsFor returns floats of which n have a product of ordinary size. Most are exactly 1 or -1,
// since each of the others adds its own rounding to the product.
func factorsFor(n int) draft.Values {
	return draft.Each(func(r *draft.Rand) float64 {
		if r.Chance(12 / float64(n)) {
			return r.Uniform(0.6, 1.5)
		}
		return 1
	}).Signed()
}
