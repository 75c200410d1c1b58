package call

import (
	"math"

	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/ops"
	"github.com/opkiln/opkiln/tensor"
)

// A Formula is a pointwise primitive with its parameters.
type Formula struct {
	Kind   simd.Formula
	Params [3]float64
}

// NewFormula returns a formula with up to three parameters.
func NewFormula(kind simd.Formula, params ...float64) Formula {
	f := Formula{Kind: kind}
	copy(f.Params[:], params)
	return f
}

// Params returns f's parameters as they apply to tensors of a dtype.
func Params[T simd.Float](f Formula, dtype tensor.DType) (params [3]T) {
	for i, v := range f.Params {
		params[i] = T(Scalar(v, dtype))
	}
	return params
}

// Activation returns the formula of an activation. GLU's has two inputs.
func (c *Call) Activation(a *ops.Activation) Formula {
	for _, v := range [...]*float64{a.Coef, a.Gamma, a.Scale} {
		Require(c, v == nil || !math.IsNaN(*v), "activation", "coefficients that are numbers", "NaN")
	}
	infinity := math.Inf(1)
	switch a.Mode {
	case ops.Identity:
		return NewFormula(simd.Clamp, -infinity, infinity)
	case ops.ReLU:
		return NewFormula(simd.Clamp, 0, infinity)
	case ops.ReLU6:
		return NewFormula(simd.Clamp, 0, 6)
	case ops.ClippedReLU:
		return NewFormula(simd.Clamp, 0, Or(a.Coef, 6))
	case ops.LeakyReLU:
		return NewFormula(simd.Leaky, Or(a.Coef, 0.01), infinity)
	case ops.TFLeakyReLU:
		return NewFormula(simd.MaxScaled, Or(a.Coef, 0.2))
	case ops.CaffeReLU6:
		if Or(a.Coef, 0) == 0 { // −∞ then gives 0, as in ReLU6, and not 0·∞
			return NewFormula(simd.Clamp, 0, 6)
		}
		return NewFormula(simd.Leaky, *a.Coef, 6)
	case ops.Sigmoid:
		return NewFormula(simd.Sigmoid)
	case ops.LogSigmoid:
		return NewFormula(simd.LogSigmoid)
	case ops.HardSigmoid:
		return NewFormula(simd.HardSigmoid, Or(a.Gamma, 1.0/6), Or(a.Scale, 0.5))
	case ops.Tanh:
		return NewFormula(simd.Tanh)
	case ops.SiLU, ops.Swish:
		return NewFormula(simd.SiLU)
	case ops.HardSwish:
		return NewFormula(simd.HardSwish)
	case ops.GELU:
		if a.Approximate {
			return NewFormula(simd.GELUTanh)
		}
		return NewFormula(simd.GELU)
	case ops.ELU:
		return NewFormula(simd.ELU, 1, Or(a.Coef, 1), 1)
	case ops.SELU:
		scale := Or(a.Scale, 1.0507009873554805)
		return NewFormula(simd.ELU, scale, scale*Or(a.Gamma, 1.6732632423543772), 1)
	case ops.ELUv2:
		scale := Or(a.Scale, 1)
		return NewFormula(simd.ELU, scale, scale*Or(a.Gamma, 1), Or(a.Coef, 1))
	case ops.HardShrink:
		return NewFormula(simd.HardShrink, Or(a.Coef, 0.5))
	case ops.SoftShrink:
		return NewFormula(simd.SoftShrink, Or(a.Coef, 0.5))
	case ops.GLU:
		return NewFormula(simd.Gate)
	}
	c.Reject("activation", "a known mode", a.Mode)
	return Formula{}
}
