package dense

import (
	"cmp"
	"slices"

	"github.com/opkiln/opkiln/internal/conv"
	"github.com/opkiln/opkiln/tensor"
)

// ConvParams are the parameters of a convolution and of its gradients. The zero value is the
// plain convolution of NHWC images, without padding.
type ConvParams struct {
	// The order of the dimensions of the images, and of the filter. Their strides are free.
	Layout, FilterLayout ConvLayout

	Pad              []int // before and after, for each spatial dimension in turn; default 0
	Stride, Dilation []int // for each spatial dimension; default 1
	Groups           int   // divides the channels of both images; default 1

	// Size gives the spatial dimensions of a gradient if dst is nil: under a stride, they do not follow from the rest.
	Size []int

	Scale *float64 // default 1

	// The gradients take none of these.
	Bias        *tensor.Tensor // of dst's dtype, with an element for each output channel
	Side        *tensor.Tensor // of dst's dtype and shape, and may be dst; not read if SideScale is 0
	SideScale   float64
	Activation  ConvActivation
	ActivationX *float64 // for those activations that have an X

	// Quantization gives the formats of the call's two operands, in their order.
	Quantization Quantization

	AllowTF32 bool        // lets a device round float32 operands to 11 bits; the CPU never does
	Config    *ConvConfig // names the algorithm and its knobs; a reference call ignores it
	Plan      *ConvPlan
}

// A ConvLayout is the order of a tensor's dimensions.
type ConvLayout uint8

// The layouts. A filter has Co in the place of N, and Ci/Groups in that of C.
const (
	ChannelsLast  ConvLayout = iota // NHWC or NDHWC
	ChannelsFirst                   // NCHW or NCDHW
	TapsFirst                       // HWCN or DHWCN
)

// A ConvActivation is the last step of a convolution. NaN gives NaN in each.
type ConvActivation = conv.Activation

// The activations, numbered as in MLIR.
const (
	ConvNone      = conv.None
	ConvSigmoid   = conv.Sigmoid   // 1/(1 + e^−v)
	ConvTanh      = conv.Tanh      // tanh v
	ConvRelu      = conv.Relu      // max(v, 0)
	ConvRelu6     = conv.Relu6     // min(max(v, 0), 6)
	ConvReluX     = conv.ReluX     // min(max(v, 0), X)
	ConvBandPass  = conv.BandPass  // min(max(v, −X), X)
	ConvElu       = conv.Elu       // v if v > 0, else e^v − 1
	ConvLeakyRelu = conv.LeakyRelu // v if v > 0, else X·v
)

// A ConvKind names one of the three calls.
type ConvKind = conv.Kind

// The kinds.
const (
	ConvForward        = conv.Forward        // Conv
	ConvInputGradient  = conv.BackwardInput  // ConvBackwardInput
	ConvFilterGradient = conv.BackwardFilter // ConvBackwardFilter
)

// A ConvPlan keeps a filter packed from the first call that has it to the later ones, whatever
// their images. It starts again when it meets another filter, which it knows by its memory:
// after changing a filter's values, use a new plan. The zero value is ready, and safe for
// concurrent calls. Results have the same bits with and without one.
type ConvPlan = conv.Plan

// A ConvAlgorithm is one way to make a call.
type ConvAlgorithm struct {
	Config   ConvConfig // for ConvParams, with the workspace and the layouts of the call's tensors
	Name     string     // for people
	Declined string     // why it cannot make this call
}

func convAlgorithms(candidates []conv.Candidate, a, b, dst *tensor.Tensor) []ConvAlgorithm {
	list := make([]ConvAlgorithm, len(candidates))
	for i, c := range candidates {
		list[i] = ConvAlgorithm{ConvConfig{
			Algorithm: c.Algorithm, Knobs: c.Knobs, TensorOps: c.TensorOps, Frontend: true, Workspace: c.Workspace,
			Operand0Layout: MinorToMajor(a), Operand1Layout: MinorToMajor(b), ResultLayout: MinorToMajor(dst),
		}, c.Name, c.Declined}
	}
	return list
}

// MinorToMajor returns t's layout as a ConvConfig holds it: its axes by stride. Of two with the same, the one of size 1 varies faster.
func MinorToMajor(t *tensor.Tensor) []int {
	axes := make([]int, t.Rank())
	for i := range axes {
		axes[i] = i
	}
	slices.SortFunc(axes, func(i, j int) int {
		return cmp.Or(cmp.Compare(t.Strides()[i], t.Strides()[j]), cmp.Compare(t.Shape()[i], t.Shape()[j]), j-i)
	})
	return axes
}
