package catalog

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/train"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

// generateAdamW keeps the parameters small and the rate large, so that a wrong step shows in the result.
func generateAdamW(g *draft.Case) {
	g.Budget(1 << 15)
	dtype, shape, stepped := g.DType(), g.Sizes("param", g.Int("rank", 1, 3), 5*draft.Long), g.Flag("need_remove_nan")
	g.Node.AdamwParam = &schema.AdamWParam{
		Lr: new(g.Scalar("lr", 0.01, 0.5, 0.1, 0.01)), WeightDecay: new(g.Scalar("weight_decay", 0, 0.5, 0, 0.1)),
		Beta1: new(g.Scalar("beta1", 0.1, 0.99, 0.9, 0)), Beta2: new(g.Scalar("beta2", 0.5, 0.99, 0.999, 0.95)),
		Bias1: new(g.Scalar("bias1", 0.1, 1, 1, 0.19)), Bias2: new(g.Scalar("bias2", 0.01, 1, 1, 0.0975)),
		Epsilon: new(g.Scalar("epsilon", 1e-3, 0.5, 1e-8, 0.1)), Scale: new(g.Scalar("scale", 0.5, 8, 1, 128)),
		UseNesterov: new(g.Flag("use_nesterov")), NeedRemoveNan: new(stepped),
	}
	update := func(name string, dtype tensor.DType, shape []int, v draft.Values) {
		g.Input(name, dtype, shape, v).Contiguous()
		g.Output(name, dtype, shape)
	}
	update("param", dtype, shape, draft.Uniform(-0.25, 0.25))
	gradType := tensor.BFloat16
	if stepped {
		gradType = dtype
		update("step", dtype, []int{1}, draft.Integers(1, draft.Pick(g, "latest step", 1, 10, 3000)))
	} else {
		update("param_h", tensor.BFloat16, shape, draft.Uniform(-1, 1))
	}
	update("momentum", dtype, shape, draft.Uniform(-1, 1))
	update("velocity", dtype, shape, draft.Uniform(0.05, 1).Or(-1))
	g.Input("grad", gradType, shape, draft.Any(gradType)).Contiguous()
}

func generateFocal(g *draft.Case) {
	p, shape := addFocalInputs(g)
	g.Node.FocalLossSigmoidForwardParam = p
	if p.GetReduction() != schema.LossReduction_LOSS_REDUCTION_NONE {
		shape = []int{1}
	}
	g.Output("output", g.DType(), shape)
}

func generateFocalBackward(g *draft.Case) {
	p, shape := addFocalInputs(g)
	g.Node.FocalLossSigmoidBackwardParam = &schema.FocalLossSigmoidBackwardParam{Reduction: p.Reduction, Alpha: p.Alpha, Gamma: p.Gamma, Prefer: p.Prefer}
	g.Output("grad_input", g.DType(), shape)
}

// addFocalInputs keeps to the logits for which MLU-OPS promises accuracy, and to totals that float16 holds.
func addFocalInputs(g *draft.Case) (p *schema.FocalLossSigmoidForwardParam, shape []int) {
	g.Budget(1 << 15)
	classes, rows, dtype := g.Size("C", draft.Long), g.Count("N", draft.Long), g.DType()
	p = &schema.FocalLossSigmoidForwardParam{
		Reduction: new(draft.Pick[schema.LossReduction](g, "reduction", 0, 0, 0, 1, 2)), Prefer: new(draft.Enum[schema.ComputationPreference](g, "prefer")),
		Alpha: new(g.Scalar("alpha", 0.05, 0.95, 0.25, 0.5)), Gamma: new(g.Scalar("gamma", 0.1, 5, 2, 0, 1, 2)),
	}
	reach := 4.0
	if dtype != tensor.Float16 {
		reach = draft.Pick(g, "reach", 4.0, 8, 20)
	}
	shape = []int{rows, classes}
	g.Input("input", dtype, shape, draft.Uniform(-reach, reach).OrAFew(0, math.NaN()))
	g.Input("target", tensor.Int32, shape[:1], draft.Integers(0, classes-1+g.Int("background", 0, 1)))
	if g.Flag("weighted") {
		g.Input("weight", dtype, shape[1:], draft.Uniform(0.25, 2))
	}
	return p, shape
}

// A drawnRouting has the sizes of a case of dispatch.
type drawnRouting struct{ samples, capacity, hidden, experts int32 }

func chooseRouting(g *draft.Case) (r drawnRouting, samples, dispatch []int) {
	g.Budget(1 << 15)
	hidden := g.Size("hidden", draft.Long)
	count := g.Count("samples", 300)
	g.Budget(1 << 15 / hidden)
	capacity, experts := g.Size("capacity", 100), g.Size("num_experts", 8)
	return drawnRouting{int32(count), int32(capacity), int32(hidden), int32(experts)}, []int{count, hidden}, []int{experts * capacity, hidden}
}

// add draws rows that samples may share, and in half the cases some that are out of range on either side.
func (r drawnRouting) add(g *draft.Case) {
	beyond := g.Int("drops", 0, 1)
	place := func(n int32) draft.Values {
		return draft.Each(func(rand *draft.Rand) float64 {
			if beyond == 1 && rand.Chance(0.15) {
				return []float64{-1, float64(n), math.MaxInt32, math.MinInt32}[rand.Int(0, 3)]
			}
			return float64(rand.Int(0, int(n)-1))
		})
	}
	g.Input("indices", tensor.Int32, []int{int(r.samples)}, place(r.experts))
	g.Input("locations", tensor.Int32, []int{int(r.samples)}, place(r.capacity))
}

func generateDispatch(g *draft.Case) {
	r, samples, dispatch := chooseRouting(g)
	g.Node.MoeDispatchForwardParam = &schema.MoeDispatchForwardParam{Samples: &r.samples, Capacity: &r.capacity, Hidden: &r.hidden, NumExperts: &r.experts}
	g.Input("gates", g.DType(), samples[:1], draft.Uniform(0.1, 1))
	r.add(g)
	g.Input("input", g.DType(), samples, draft.Any(g.DType()))
	g.Input("dispatch", g.DType(), dispatch, draft.Uniform(-1, 1))
	g.Output("dispatch", g.DType(), dispatch)
}

func generateDispatchBackwardData(g *draft.Case) {
	r, samples, dispatch := chooseRouting(g)
	g.Node.MoeDispatchBackwardDataParam = &schema.MoeDispatchBackwardDataParam{Samples: &r.samples, Capacity: &r.capacity, Hidden: &r.hidden, NumExperts: &r.experts}
	g.Input("gates", g.DType(), samples[:1], draft.Uniform(0.1, 1))
	r.add(g)
	g.Input("dispatch", g.DType(), dispatch, draft.Any(g.DType()))
	g.Output("grad_input", g.DType(), samples)
}

func generateDispatchBackwardGate(g *draft.Case) {
	r, samples, dispatch := chooseRouting(g)
	g.Node.MoeDispatchBackwardGateParam = &schema.MoeDispatchBackwardGateParam{Samples: &r.samples, Capacity: &r.capacity, Hidden: &r.hidden, NumExperts: &r.experts}
	r.add(g)
	g.Input("input", g.DType(), samples, draft.Uniform(-1, 2).OrAFew(draft.Specials...))
	g.Input("dispatch", g.DType(), dispatch, draft.Uniform(-1, 2))
	g.Output("grad_gates", g.DType(), samples[:1])
}

func generateLattice(g *draft.Case) {
	_, cells := addLattice(g)
	g.Input("p", g.DType(), cells, draft.Uniform(-4, 4))
	g.Output("p", g.DType(), cells)
	g.Output("ans", g.DType(), cells[:1])
}

func generateLatticeBackward(g *draft.Case) {
	g.Node.MutualInformationBackwardParam = &schema.MutualInformationBackwardParam{OverwriteAnsGrad: new(g.Flag("overwrite_ans_grad"))}
	l, cells := addLattice(g)
	p := tensor.Must(tensor.New(g.DType(), cells...))
	g.Check(errOf(train.MutualInformation(&compute.Context{Reference: true}, nil, p, l)))
	g.Data("p", g.DType(), cells, draft.Round(tensor.Float32, valuesOf(p))) // the last bits of a float64 depend on the processor
	g.Input("ans_grad", g.DType(), cells[:1], draft.Uniform(0.5, 2))
	g.Output("ans_grad", g.DType(), cells[:1])
	g.Output("px_grad", g.DType(), l.PX.Shape())
	g.Output("py_grad", g.DType(), l.PY.Shape())
}

// addLattice draws steps whose paths keep a total near 1 for long, as a large logarithm has few digits
// left for the gradients. Some steps are forbidden, and some windows empty.
func addLattice(g *draft.Case) (l train.Lattice, cells []int) {
	g.Budget(1 << 12)
	frames, symbols, batch := g.Size("T+1", 70)-1, g.Size("S+1", 70)-1, g.Count("B", 9)
	steps := func(name string, shape ...int) *tensor.Tensor {
		return draft.Dense(g.DType(), shape, g.Input(name, g.DType(), shape, draft.Uniform(-1.5, 0).OrAFew(math.Inf(-1))).Values)
	}
	l = train.Lattice{PX: steps("px", batch, symbols, frames+1), PY: steps("py", batch, symbols+1, frames)}
	if g.Flag("boundary") {
		windows := g.Rows("opt_boundary", tensor.Int64, batch, func(r *draft.Rand) []float64 {
			return []float64{float64(r.Int(0, symbols/2)), float64(r.Int(0, frames/2)), float64(r.Int(symbols/3, symbols)), float64(r.Int(frames/3, frames))}
		}, nil)
		l.Boundary = draft.Dense(tensor.Int64, []int{batch, 4}, g.Data("opt_boundary", tensor.Int64, []int{batch, 4}, windows).Values)
	}
	return l, []int{batch, symbols + 1, frames + 1}
}
