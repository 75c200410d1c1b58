package vision

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// DeformConvInputs holds the inputs of DeformConv, which share a float dtype.
type DeformConvInputs struct {
	// X is [N, H, W, C].
	X *tensor.Tensor
	// Offset is [N, Ho, Wo, D·KH·KW·2]: how far each tap moves, in y and then in x.
	Offset *tensor.Tensor
	// Mask, if not nil, is [N, Ho, Wo, D·KH·KW]: a factor for each tap.
	Mask *tensor.Tensor
	// Weight is [Co, KH, KW, C/G].
	Weight *tensor.Tensor
	// Bias, if not nil, is [Co].
	Bias *tensor.Tensor
}

// DeformConvParams are the parameters of DeformConv and its backward passes. Apart from Pad, 0 stands for 1.
type DeformConvParams struct {
	Pad              [4]int // top, bottom, left, right
	Stride, Dilation [2]int // along the height and the width
	Groups           int    // G, which divides C and Co; each group has its own filters
	OffsetGroups     int    // D, which divides C; each group has its own offsets and mask
}

// DeformConvDataGrads are the gradients of the inputs of the same names, and have their shapes.
type DeformConvDataGrads struct{ X, Offset, Mask *tensor.Tensor }

// DeformConvWeightGrads are the gradients of the inputs of the same names, and have their shapes.
type DeformConvWeightGrads struct{ Weight, Bias *tensor.Tensor }

// DeformConv is deformable convolution, into [N, Ho, Wo, Co]: each tap of each output
// pixel moves by its offset, and reads X bilinearly. Pixels beyond the edges are 0, as
// is a sample whose offset is not finite.
func DeformConv(cx *compute.Context, dst *tensor.Tensor, in DeformConvInputs, p DeformConvParams) (*tensor.Tensor, error) {
	c := call.Begin(cx, "vision.DeformConv")
	defer c.Close()
	if shape := in.check(&c, &p); !c.Failed() {
		dst = c.Output("dst", dst, in.X.DType(), shape[:]...)
	}
	switch {
	case c.Failed() || dst.Len() == 0:
	case c.Wide(dst.DType()):
		deformForward[float64](&c, dst, &in, &p)
	default:
		deformForward[float32](&c, dst, &in, &p)
	}
	return c.Result(dst)
}

// DeformConvBackwardData returns the gradients of DeformConv in X, Offset and Mask, given
// grad [N, Ho, Wo, Co]. Tensors of dst that are nil are allocated; without a mask, there is
// no gradient of it. Where a sample is on a row or column of pixels, the slope is that
// towards the next one, and a pixel or more off the map it is 0.
func DeformConvBackwardData(cx *compute.Context, dst DeformConvDataGrads, grad *tensor.Tensor, in DeformConvInputs, p DeformConvParams) (DeformConvDataGrads, error) {
	c := call.Begin(cx, "vision.DeformConvBackwardData")
	defer c.Close()
	if in.checkWithGrad(&c, grad, &p); !c.Failed() {
		dst.X = c.Output("dst.X", dst.X, grad.DType(), in.X.Shape()...)
		dst.Offset = c.Output("dst.Offset", dst.Offset, grad.DType(), in.Offset.Shape()...)
		if in.Mask != nil {
			dst.Mask = c.Output("dst.Mask", dst.Mask, grad.DType(), in.Mask.Shape()...)
		} else {
			call.Require(&c, dst.Mask == nil, "dst.Mask", "none, as there is no mask", dst.Mask)
		}
	}
	switch {
	case c.Failed():
	case c.Wide(grad.DType()):
		deformBackwardData[float64](&c, &dst, grad, &in, &p)
	default:
		deformBackwardData[float32](&c, &dst, grad, &in, &p)
	}
	return call.Results(&c, dst)
}

// DeformConvBackwardWeight returns the gradients of DeformConv in Weight and Bias, whose
// values it does not read, given grad [N, Ho, Wo, Co]. Tensors of dst that are nil are
// allocated, but Bias stays nil if it is so in both dst and in.
func DeformConvBackwardWeight(cx *compute.Context, dst DeformConvWeightGrads, grad *tensor.Tensor, in DeformConvInputs, p DeformConvParams) (DeformConvWeightGrads, error) {
	c := call.Begin(cx, "vision.DeformConvBackwardWeight")
	defer c.Close()
	if in.checkWithGrad(&c, grad, &p); !c.Failed() {
		dst.Weight = c.Output("dst.Weight", dst.Weight, grad.DType(), in.Weight.Shape()...)
		if dst.Bias != nil || in.Bias != nil {
			dst.Bias = c.Output("dst.Bias", dst.Bias, grad.DType(), grad.Shape()[3])
		}
	}
	switch {
	case c.Failed() || in.Weight.Shape()[0] == 0:
	case c.Wide(grad.DType()):
		deformBackwardWeight[float64](&c, &dst, grad, &in, &p)
	default:
		deformBackwardWeight[float32](&c, &dst, grad, &in, &p)
	}
	return call.Results(&c, dst)
}

// settle checks the parameters, and puts 1 for each 0 that stands for it.
func (p *DeformConvParams) settle(c *call.Call) {
	inRange := func(arg string, v int) int {
		call.Require(c, v >= 0 && v <= math.MaxInt32, arg, "0 to 2^31-1", v)
		return max(v, 1)
	}
	for _, pad := range p.Pad {
		inRange("Pad", pad)
	}
	for axis := range 2 {
		p.Stride[axis], p.Dilation[axis] = inRange("Stride", p.Stride[axis]), inRange("Dilation", p.Dilation[axis])
	}
	p.Groups, p.OffsetGroups = inRange("Groups", p.Groups), inRange("OffsetGroups", p.OffsetGroups)
}

// check settles p, and returns the shape of the result.
func (in *DeformConvInputs) check(c *call.Call, p *DeformConvParams) (shape [4]int) {
	checkFeatures(c, "X", in.X)
	c.Like("Weight", in.Weight, in.X)
	c.Shape("Weight", in.Weight, call.Any, call.Any, call.Any, call.Any)
	if p.settle(c); c.Failed() {
		return shape
	}
	x, w := in.X.Shape(), in.Weight.Shape()
	call.Require(c, x[3]%p.Groups == 0 && w[0]%p.Groups == 0, "Groups", "a divisor of the numbers of input and output channels", p.Groups)
	call.Require(c, x[3]%p.OffsetGroups == 0, "OffsetGroups", "a divisor of the number of input channels", p.OffsetGroups)
	c.Shape("Weight", in.Weight, w[0], w[1], w[2], x[3]/p.Groups)
	shape = [4]int{0: x[0], 3: w[0]}
	for axis, size := range w[1:3] {
		call.Require(c, size > 0 && size <= math.MaxInt16, "Weight", "a kernel with sides of 1 to 32767", in.Weight)
		room := x[1+axis] + p.Pad[2*axis] + p.Pad[2*axis+1] - p.Dilation[axis]*(size-1) - 1
		call.Require(c, room >= 0, "Weight", "a kernel that, dilated, fits the padded input", in.Weight)
		shape[1+axis] = room/p.Stride[axis] + 1
	}
	samples := p.OffsetGroups * w[1] * w[2]
	c.Like("Offset", in.Offset, in.X)
	c.Shape("Offset", in.Offset, shape[0], shape[1], shape[2], 2*samples)
	if in.Mask != nil {
		c.Like("Mask", in.Mask, in.X)
		c.Shape("Mask", in.Mask, shape[0], shape[1], shape[2], samples)
	}
	if in.Bias != nil {
		c.Like("Bias", in.Bias, in.X)
		c.Shape("Bias", in.Bias, w[0])
	}
	return shape
}

func (in *DeformConvInputs) checkWithGrad(c *call.Call, grad *tensor.Tensor, p *DeformConvParams) {
	shape := in.check(c, p)
	c.Like("grad", grad, in.X)
	c.Shape("grad", grad, shape[:]...)
}
