package pointwise

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// Lgamma computes ln |Γ(x)| for floats: +∞ at 0, at the negative integers and at
// both infinities, and exactly 0 at 1 and 2. Near its negative zeros, where the
// result lies between −2 and 2, a float32 result that is not within 4 ULP is within 6e-7.
func Lgamma(cx *compute.Context, dst, x *tensor.Tensor) (*tensor.Tensor, error) {
	return unary(cx, "pointwise.Lgamma", call.NewFormula(simd.Lgamma), dst, x)
}
