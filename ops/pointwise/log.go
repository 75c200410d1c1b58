package pointwise

import (
	"strconv"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/ops"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A Base is the base of a logarithm.
type Base uint8

// The bases.
const (
	BaseE Base = iota
	Base2
	Base10
)

// LogParams are the parameters of Log.
type LogParams struct{ Base Base }

// Log computes the logarithm of floats: −∞ at ±0, and NaN below.
func Log(cx *compute.Context, dst, x *tensor.Tensor, p LogParams) (*tensor.Tensor, error) {
	const op = "pointwise.Log"
	formulas := [...]simd.Formula{BaseE: simd.Log, Base2: simd.Log2, Base10: simd.Log10}
	if int(p.Base) >= len(formulas) {
		return nil, &ops.ArgumentError{Op: op, Arg: "Base", Want: "BaseE, Base2 or Base10", Got: strconv.Itoa(int(p.Base))}
	}
	return unary(cx, op, call.NewFormula(formulas[p.Base]), dst, x)
}
