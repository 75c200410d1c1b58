// Package job describes work that the library has checked, for a tensor.Device to do.
//
// All tensors of a job are on the device, and may have any strides. What only the
// data can show, the device checks.
package job

import (
	"github.com/opkiln/opkiln/internal/fmath"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// A Map applies a formula to inputs that broadcast to Dst. Add folds over more than two.
// Integers take the formulas of simd.Polynomial, and Abs.
type Map struct {
	Formula simd.Formula
	Params  [3]float64
	Dst     *tensor.Tensor
	Inputs  []*tensor.Tensor
}

// A ComplexMap is Alpha·X + Beta or, if Dst is real, the modulus of X.
type ComplexMap struct {
	Alpha, Beta complex128
	Dst, X      *tensor.Tensor
}

// Logspace fills a vector with a series.
type Logspace struct {
	Series fmath.Powers
	Dst    *tensor.Tensor
}

// A Product is Activation((Alpha·A·B + Beta·C + Bias)·Scale + Shift), without the terms that are nil.
// A is [..., M, Depth] and B [..., Depth, N], and their leading dimensions broadcast to Dst's.
type Product struct {
	Dst, A, B, C       *tensor.Tensor
	TransA, TransB     bool
	FormatA, FormatB   numfmt.Fixed // the product is of the codes less the offsets; Alpha includes the steps
	Depth              int          // 0 drops the product
	Alpha, Beta        float64
	Bias, Scale, Shift *tensor.Tensor
	Activation         *Map // only its formula
	Wide               bool // sum in float64
	AllowTF32          bool
}
