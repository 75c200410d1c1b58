package catalog

import (
	"math"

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
