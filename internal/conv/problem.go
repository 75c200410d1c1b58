// Package conv describes a convolution whose arguments have been checked, and computes it
// on the processor.
//
// The algorithms work on dense values with the channels last, and other operands are
// converted first. The gradient of the input is itself a set of forward convolutions, one for
// each phase of the stride, so it shares their algorithms. No sum's order depends on how the
// work is shared out.
package conv

import (
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// A Kind says which of a convolution's three tensors is computed from the other two.
type Kind uint8

// The kinds. In the last two, the result and Y are gradients.
const (
	Forward        Kind = iota // Y from X and W
	BackwardInput              // X from Y and W
	BackwardFilter             // W from X and Y
)

// An Activation is the last step of a forward convolution.
type Activation uint8

// The activations, numbered as in MLIR. X is Problem.Coef.
const (
	None      Activation = iota
	Sigmoid              // 1/(1 + e^−v)
	Tanh                 // tanh v
	Relu                 // max(v, 0)
	Relu6                // min(max(v, 0), 6)
	ReluX                // min(max(v, 0), X)
	BandPass             // min(max(v, −X), X)
	Elu                  // v if v > 0, else e^v − 1
	LeakyRelu            // v if v > 0, else X·v
)

// MaxRank is the most spatial dimensions that a convolution has.
const MaxRank = 3

// A Problem is all that decides a convolution's result:
//
//	result = Activation(Scale·convolution + SideScale·Side + Bias)
type Problem struct {
	Kind Kind
	// X is [N, spatial…, Ci], W is [Co, spatial…, Ci/Groups] and Y is [N, spatial…, Co].
	// They are views of the caller's tensors, with any strides.
	X, W, Y *tensor.Tensor

	// These have an entry for each spatial dimension.
	Before, After, Stride, Dilation [MaxRank]int
	Groups                          int

	// Only Forward has more than Scale. The numbers are rounded to the result's precision.
	Scale, SideScale float64
	Side             *tensor.Tensor // like Y; nil if SideScale is 0
	Bias             *tensor.Tensor // Co elements in row-major order, or nil
	Activation       Activation
	Coef             float64

	// Formats are those of the Operands. One that is not quantised has no Bits.
	Formats [2]numfmt.Fixed

	AllowTF32 bool    // a hint to devices
	Choice    *Choice // nil leaves it to the implementation
	Plan      *Plan   // may be nil
}

// A Choice names an algorithm and sets some of its knobs.
type Choice struct {
	Algorithm int64
	Knobs     map[int64]int64
	TensorOps bool
}

// A Candidate is a Choice, and what it takes to run a problem with it.
type Candidate struct {
	Choice
	Name      string
	Workspace int64  // bytes
	Declined  string // why it cannot run the problem
}

// Rank returns the number of spatial dimensions.
func (p *Problem) Rank() int { return p.X.Rank() - 2 }

// Operands returns the two tensors that are multiplied.
func (p *Problem) Operands() (a, b *tensor.Tensor) {
	return [...]*tensor.Tensor{p.X, p.Y, p.X}[p.Kind], [...]*tensor.Tensor{p.W, p.W, p.Y}[p.Kind]
}

// Result returns the tensor that is computed.
func (p *Problem) Result() *tensor.Tensor { return [...]*tensor.Tensor{p.Y, p.X, p.W}[p.Kind] }

// resultChannels returns the last dimension of the result.
func (p *Problem) resultChannels() int { return p.Result().Shape()[p.Rank()+1] }

// Alpha returns the factor of the sums of products, which for quantised operands are of codes.
func (p *Problem) Alpha() float64 { return p.Scale * p.Formats[0].Step() * p.Formats[1].Step() }
