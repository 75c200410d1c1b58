package catalog

import (
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

// drawUnary adds x, and a y of its shape.
func drawUnary(g *draft.Case, values draft.Values, result tensor.DType) *draft.Tensor {
	shape := g.Shape("x")
	g.Input("x", g.DType(), shape, values)
	return g.Output("y", result, shape)
}

// positives span a few octaves, or as many as float16 holds.
func positives(g *draft.Case) draft.Values {
	octaves := draft.Pick(g, "octaves", 3, 13)
	return draft.Magnitudes(-octaves, octaves).Or(draft.Specials...)
}

// divisors keep quotients of ordinary numbers within a few orders of each other.
var divisors = draft.Magnitudes(-3, 3).Signed().Or(draft.Specials...)

// factor chooses a scalar that multiplies a term.
func factor(g *draft.Case, name string) *float32 { return new(g.Scalar(name, -4, 4, 1, 2, -0.5)) }

func generateAbs(g *draft.Case) {
	drawUnary(g, draft.Any(g.DType()), g.DType().Part()).ExactIf(!g.DType().IsComplex())
}

func generateActivation(g *draft.Case) {
	p := &schema.ActivationParam{Mode: new(draft.Enum[schema.ActivationMode](g, "mode"))}
	proto.SetExtension(g.Node, schema.E_ActivationParam, p)
	// Coefficients are exact in every dtype, as some are compared with x.
	coefficient := func(name string) *float32 { return draft.Pick(g, name, nil, new(float32(0.25)), new(float32(1.5))) }
	result := g.Shape("y")
	shape, farBelow := slices.Clone(result), -100.0 // where e^-x overflows float32
	switch p.GetMode() {
	case schema.ActivationMode_ACTIVATION_GELU:
		p.Approximate = new(g.Flag("approximate"))
	case schema.ActivationMode_ACTIVATION_GLU:
		if len(shape) == 0 {
			shape, result = []int{1}, []int{1}
		}
		axis := len(shape) - 1 - g.Int("dim", 0, len(shape)-1)
		shape[axis] *= 2
		farBelow = -80 // lower, a gate may round to 0 or not, which decides what an infinity gives
		p.Dim = new(int32(draft.Pick(g, "dim counts back", axis, axis-len(shape))))
	default:
		p.Coef, p.Gamma, p.Scale = coefficient("coef"), coefficient("gamma"), coefficient("scale")
	}
	reach := draft.Pick(g, "reach", 2.0, 8, 8)
	g.Input("x", g.DType(), shape, draft.Uniform(-reach, reach).Or(draft.Specials...).Or(-3, 3, 6, 0.5, -0.5, 100, farBelow))
	g.Output("y", g.DType(), result)
}

func generateAddN(g *draft.Case) {
	dtype, terms, shape := g.DType(), draft.Pick(g, "num", 1, 2, 2, 3, 3, 4, 5, 9), g.Shape("y")
	g.Node.AddnParam = &schema.AddNParam{Num: new(int32(terms))}
	for i := range terms {
		name := fmt.Sprint("x", i)
		g.Input(name, dtype, g.Broadcast(name, shape), draft.Any(dtype))
	}
	g.Output("y", dtype, shape)
}

func generateDiv(g *draft.Case) {
	dtype, shape := g.DType(), g.Shape("z")
	g.Input("x", dtype, g.Broadcast("x", shape), draft.Any(dtype))
	g.Input("y", dtype, g.Broadcast("y", shape), divisors)
	g.Output("z", dtype, shape)
}

func generateFill(g *draft.Case) {
	dtype, shape, p := g.DType(), g.Shape("y"), &schema.FillParam{}
	g.Node.FillParam = p
	x := g.Input("x", dtype, shape, draft.Integers(0, 0))
	versions := []int32{1, 2, 3}
	if dtype.IsComplex() {
		versions = versions[1:]
	}
	switch p.Version = new(draft.Pick(g, "version", versions...)); p.GetVersion() {
	case 1:
		p.Value = new(g.Scalar("value", 0, 127, 1))
	case 2:
		g.Input("value", dtype, []int{1}, draft.Any(dtype))
	default:
		p.ValueHex = new(drawHex(g, "value_hex"))
	}
	g.Output("y", dtype, shape).LaidOutAs(x)
}

// drawHex draws one element, in the notation that fromHex reads.
func drawHex(g *draft.Case, name string) string {
	dtype, bits := g.DType(), uint64(0)
	for i, b := range draft.Dense(dtype, nil, g.Draw(name, dtype, 2, draft.Any(dtype))).Bytes() {
		bits |= uint64(b) << (8 * i)
	}
	return fmt.Sprintf("0x%x", bits)
}

func generateLgamma(g *draft.Case) {
	g.Node.LgammaParam = &schema.LgammaParam{Inplace: new(g.Chance("inplace", 0.25))}
	betweenPoles := draft.Each(func(r *draft.Rand) float64 { return float64(r.Int(-8, 7)) + r.Uniform(0.1, 0.9) })
	drawUnary(g, draft.Pick(g, "range", draft.Uniform(0.05, 8), betweenPoles, draft.Magnitudes(-10, 11)).Or(draft.Specials...).Or(2, -2), g.DType())
}

func generateLog(g *draft.Case) {
	g.Node.LogParam = &schema.LogParam{LogBase: new(draft.Enum[schema.MluOpLogBase](g, "log_base"))}
	drawUnary(g, positives(g), g.DType())
}

func generateLogspace(g *draft.Case) {
	dtype, base := g.DType(), g.Scalar("base", 0.2, 8, 2, 10, 0.5, -2)
	longest := draft.Long
	if base < 0 {
		longest = 12
	} else if dtype.IsInteger() { // every step is a chance of a near whole number
		longest = 70
	}
	steps := g.Count("steps", longest)
	exponents := g.Rows("exponents", tensor.Float32, 1, func(r *draft.Rand) []float64 {
		if start := r.Int(0, 2); base < 0 {
			return []float64{float64(start), float64(start + steps - 1)}
		}
		return []float64{r.Uniform(-2, 3), r.Uniform(-2, 3)}
	}, func(ends []float64) bool {
		for i := 0; i < steps && base > 0 && dtype.IsInteger(); i++ {
			if y := math.Pow(float64(base), ends[0]+float64(i)*(ends[1]-ends[0])/float64(max(steps-1, 1))); y > 0.5 && !draft.Fractional(y) {
				return false
			}
		}
		return true
	})
	g.Node.LogspaceParam = &schema.LogspaceParam{Start: new(float32(exponents[0])), End: new(float32(exponents[1])), Steps: new(int64(steps)), Base: &base}
	g.Null()
	g.Output("y", dtype, []int{steps + draft.Pick(g, "spare", 0, 0, 0, 3)})
}

func generateOpTensor(g *draft.Case) {
	dtype, shape := g.DType(), g.Shape("y")
	p := &schema.OpTensorParam{
		Op: new(draft.Enum[schema.OpTensorDesc](g, "op")), Alpha1: factor(g, "alpha1"), Alpha2: factor(g, "alpha2"),
		Beta: new(g.Scalar("beta", -4, 4, 1, 0)), InputSameAddr: new(g.Chance("input_same_addr", 0.1)),
	}
	g.Node.OpTensorParam = p
	first := g.Broadcast("a", shape)
	second := first
	if !p.GetInputSameAddr() {
		second = g.Broadcast("b", shape)
	}
	g.Input("a", dtype, first, draft.Any(dtype))
	g.Input("b", dtype, second, draft.Any(dtype))
	if g.Flag("has c") {
		g.Input("c", dtype, shape, draft.Any(dtype))
	}
	g.Output("y", dtype, shape)
}

func generateSqrt(g *draft.Case) {
	if g.DType().IsInteger() {
		drawUnary(g, draft.Magnitudes(0, 31).Or(0, -1), tensor.Float32)
	} else {
		drawUnary(g, positives(g), g.DType())
	}
}

func generateSqrtBackward(g *draft.Case) {
	dtype, shape := g.DType(), g.Shape("y")
	g.Input("y", dtype, shape, draft.Magnitudes(-3, 3).Or(draft.Specials...))
	g.Input("diff_y", dtype, shape, draft.Any(dtype))
	g.Output("diff_x", dtype, shape)
}

func generateTransform(g *draft.Case) {
	p, values := &schema.TransformParam{Alpha: factor(g, "alpha"), Beta: factor(g, "beta")}, draft.Any(g.DType())
	g.Node.TransformParam = p
	if g.DType().IsComplex() {
		// No special values: languages differ on what a complex product makes of them.
		p.AlphaImag, p.BetaImag, values = factor(g, "alpha_imag"), factor(g, "beta_imag"), draft.Uniform(-4, 4)
	}
	drawUnary(g, values, g.DType())
}
