package catalog

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/train"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

var (
	focalInputs = []Operand{required("input", "[N, C]"), required("target", "[N], int32: 0 to C"), optional("weight", "[C]")}
	focalFields = map[string]string{"x": "input"}
)

var trainOps = []*Op{
	adamWOp("adam_w", "One step of AdamW, in place", `With g = grad/scale, m = beta1*momentum + (1 - beta1)*g and v = beta2*velocity + (1 - beta2)*g^2,
param becomes param*(1 - lr*weight_decay) - lr*(m/bias1) / (sqrt(v/bias2) + epsilon), and
param_h that, rounded. grad and param_h have any float dtype. use_nesterov has no effect.
With need_remove_nan, the second tensor is step [1]: bias1 is 1 - beta1^step, bias2 likewise,
step goes up by 1, and an element stays as it was if its three results are all not finite.`),
	adamWOp("adam_w_light", "adam_w by another name", `As adam_w.`),
	{
		Name:    "focal_loss_sigmoid_forward",
		Summary: "Focal loss of logits",
		Contract: `With p = sigmoid(input), the loss is -alpha*(1 - p)^gamma*ln(p) in the target's column and
-(1 - alpha)*p^gamma*ln(1 - p) elsewhere; 0^0 is 1. The target C is the background. Any other
row is multiplied by weight[target]. A logarithm's argument is at least the least normal
float64, or float32 unless prefer is HIGH_PRECISION. SUM gives the total, and MEAN that over N.`,
		Inputs:   focalInputs,
		Outputs:  []Operand{required("output", "[N, C], or [1] if reduced")},
		DTypes:   floats(),
		Params:   "focal_loss_sigmoid_forward_param",
		Fields:   focalFields,
		FLOPs:    perInput(0, 8),
		Generate: generateFocal,
		Bind: func(c *Call) (Kernel, error) {
			m := c.Node.GetFocalLossSigmoidForwardParam()
			p, err := focalParams(c, m)
			p.Float32Floor = m.GetPrefer() != schema.ComputationPreference_COMPUTATION_HIGH_PRECISION
			return binaryWith(c, train.FocalLoss, p), err
		},
	}, {
		Name:     "focal_loss_sigmoid_backward",
		Summary:  "Derivative of focal_loss_sigmoid_forward",
		Contract: `The derivative of each loss in its logit; there is no incoming gradient. MEAN divides it by N.`,
		Inputs:   focalInputs,
		Outputs:  []Operand{required("grad_input", "[N, C]")},
		DTypes:   floats(),
		Params:   "focal_loss_sigmoid_backward_param",
		Fields:   focalFields,
		FLOPs:    perOutput(12),
		Generate: generateFocalBackward,
		Bind: func(c *Call) (Kernel, error) {
			p, err := focalParams(c, c.Node.GetFocalLossSigmoidBackwardParam())
			return binaryWith(c, train.FocalLossBackward, p), err
		},
	},
}

func adamWOp(name, summary, contract string) *Op {
	return &Op{
		Name: name, Summary: summary, Contract: contract,
		Inputs: []Operand{
			required("param", "any, not empty"), required("param_h", "as many elements; or step [1]"),
			required("momentum", "as many elements"), required("velocity", "as many elements"), required("grad", "as many elements"),
		},
		Outputs: []Operand{
			required("param", "the input, updated"), required("param_h", "the input, updated"),
			required("momentum", "the input, updated"), required("velocity", "the input, updated"),
		},
		DTypes:   fullFloats,
		Params:   "adamw_param",
		Fields:   map[string]string{"Copy": "param_h"},
		FLOPs:    perOutput(15),
		Traits:   func(*schema.Node) Traits { return Traits{InPlace: map[int]int{0: 0, 1: 1, 2: 2, 3: 3}} },
		Generate: generateAdamW,
		Bind:     bindAdamW,
	}
}

func bindAdamW(c *Call) (Kernel, error) {
	m := c.Node.GetAdamwParam()
	state := train.AdamState{Param: c.Out[0], Copy: c.Out[1], Momentum: c.Out[2], Velocity: c.Out[3]}
	if m.GetNeedRemoveNan() {
		state.Copy, state.Step = nil, c.Out[1]
	}
	p := train.AdamWParams{
		LearningRate: float64(m.GetLr()), WeightDecay: float64(m.GetWeightDecay()), Beta1: float64(m.GetBeta1()), Beta2: float64(m.GetBeta2()),
		Epsilon: float64(m.GetEpsilon()), Scale: new(float64(m.GetScale())), Bias1: new(float64(m.GetBias1())), Bias2: new(float64(m.GetBias2())),
		SkipNonFinite: m.GetNeedRemoveNan(),
	}
	return inPlace(c, func(cx *compute.Context) error { return train.AdamW(cx, state, c.In[4], p) })
}

// focalMessage is what the parameters of the two directions have in common.
type focalMessage interface {
	GetAlpha() float32
	GetGamma() float32
	GetReduction() schema.LossReduction
}

func focalParams(c *Call, m focalMessage) (train.FocalParams, error) {
	reduction, err := choose("reduction", m.GetReduction(), train.None, train.Sum, train.Mean)
	return train.FocalParams{Alpha: float64(m.GetAlpha()), Gamma: float64(m.GetGamma()), Reduction: reduction, Weight: at(c.In, 2)}, err
}
