package catalog

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

func generateMatMul(g *draft.Case) {
	p := &schema.MatMulParam{
		IsTransA: new(g.Flag("is_trans_a")), IsTransB: new(g.Flag("is_trans_b")), Alpha: factor(g, "alpha"), UseBeta: new(g.Chance("use_beta", 0.3)),
		HasBias: new(g.Chance("has_bias", 0.3)), HasScaleAlpha: new(g.Chance("has_scale_alpha", 0.15)), HasScaleBeta: new(g.Chance("has_scale_beta", 0.15)),
		HasActivation: new(g.Chance("has_activation", 0.3)),
	}
	g.Node.MatmulParam = p
	if p.GetHasActivation() {
		p.ActivationMode = new(draft.Enum(g, "activation_mode", schema.ActivationMode_ACTIVATION_GLU))
	}
	if p.GetActivationMode() == schema.ActivationMode_ACTIVATION_HARDSHRINK { // every element is a chance of landing on its jump
		g.Budget(1 << 9)
	}
	m, n, k := productSizes(g)
	dtype := drawFactors(g, k, swappedIf(p.GetIsTransA(), m, k), swappedIf(p.GetIsTransB(), k, n))
	if p.GetUseBeta() {
		p.Beta = new(g.Scalar("beta", -2, 2, 1, 0))
		g.Input("c", dtype, []int{m, n}, draft.Any(dtype))
	}
	for i, present := range []bool{p.GetHasBias(), p.GetHasScaleAlpha(), p.GetHasScaleBeta()} {
		if present {
			g.Input([]string{"bias", "scale_alpha", "scale_beta"}[i], dtype, []int{n}, draft.Uniform(-2, 2))
		}
	}
	g.Output("d", dtype, []int{m, n})
}

func generateBatchMatMul(g *draft.Case) {
	p := &schema.BatchMatMulBCastParam{
		IsTransa: new(g.Flag("is_transa")), IsTransb: new(g.Flag("is_transb")), UseStride: new(g.Chance("use_stride", 0.15)),
		Alpha: factor(g, "alpha"), Beta: new(g.Scalar("beta", -2, 2, 0, 0, 0, 1)),
	}
	g.Node.BatchMatmulBcastParam = p
	if p.GetBeta() != 0 && g.Chance("alpha is 0", 0.1) {
		p.Alpha = new(float32(0))
	}
	batch := g.Sizes("batch", g.Int("batch rank", 0, 3), 5)
	first, second := g.Broadcast("a", batch), g.Broadcast("b", batch)
	batch, _ = tensor.BroadcastShape(nil, first, second)
	m, n, k := productSizes(g)
	first = append(first, swappedIf(p.GetIsTransa() && !p.GetUseStride(), m, k)...)
	second = append(second, swappedIf(p.GetIsTransb() && !p.GetUseStride(), k, n)...)
	dtype, shape := drawFactors(g, k, first, second), slices.Concat(batch, []int{m, n})
	if p.GetBeta() != 0 {
		g.Input("c", dtype, shape, draft.Any(dtype))
	}
	g.Output("d", dtype, shape)
}

func productSizes(g *draft.Case) (m, n, k int) {
	k, n = g.Count("K", draft.Long), g.Count("N", 1100)
	return g.Count("M", 1100), n, k
}

func swappedIf(swap bool, rows, columns int) []int {
	if swap {
		return []int{columns, rows}
	}
	return []int{rows, columns}
}

// drawFactors adds the operands a and b of sums of so many products, and returns the dtype of the result.
func drawFactors(g *draft.Case, depth int, first, second []int) tensor.DType {
	dtype, least := g.DType(), -1.0
	if depth > 128 { // a long sum that cancels leaves little but its rounding errors
		least = -0.5
	}
	switch {
	case dtype.IsInteger():
		drawQuantized(g, "a", dtype, dtype, first, least)
		other := draft.Pick(g, "dtype of b", dtype, tensor.Int8, tensor.Int16)
		drawQuantized(g, "b", other, other, second, least)
		return draft.Pick(g, "dtype of d", tensor.Float32, tensor.Float16)
	case (dtype == tensor.Float16 || dtype == tensor.Float32) && g.Chance("onchip_dtype", 0.08):
		drawQuantized(g, "a", dtype, tensor.Int8, first, least)
		drawQuantized(g, "b", dtype, tensor.Int8, second, least)
	default:
		g.Input("a", dtype, first, draft.Uniform(least, 1).OrAFew(draft.Specials...))
		g.Input("b", dtype, second, draft.Uniform(least, 1))
	}
	return dtype
}

// drawQuantized adds an input that stands for numbers from about least to 1: as codes, or as floats
// that round to codes without a tie.
func drawQuantized(g *draft.Case, name string, dtype, codeType tensor.DType, shape []int, least float64) {
	bits := 8 * codeType.Size()
	f := numfmt.Fixed{Position: 1 - bits, Scale: g.Scalar(name+" scale", 1, 2, 1), Offset: draft.Pick(g, name+" offset", 0, 0, 5, -9)}
	t := g.Input(name, dtype, shape, draft.Each(func(r *draft.Rand) float64 {
		code := math.Floor(math.Ldexp(r.Uniform(least, 1), bits-1))
		if dtype == codeType {
			return code
		}
		return f.Dequantize(code + r.Uniform(-0.3, 0.3))
	}))
	t.Message.Position, t.Message.Scale, t.Message.Offset = new(int32(f.Position)), &f.Scale, new(int32(f.Offset))
	if dtype != codeType {
		t.Message.OnchipDtype = cases.DataType(codeType).Enum()
	}
}
