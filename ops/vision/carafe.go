package vision

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// CARAFEParams are the parameters of CARAFE and its backward pass.
type CARAFEParams struct {
	KernelSize  int // K, the side of a window; it is odd
	Groups      int // G, which divides the channels; each group has its own weights
	ScaleFactor int // S, 1 or more
}

// CARAFEGrads are the gradients of x and mask, and have their shapes.
type CARAFEGrads struct{ X, Mask *tensor.Tensor }

// CARAFE upsamples a float map x into [N, S·H, S·W, C]. Each pixel is a weighted sum
// of the K×K pixels of x around the one that it lies in, which are 0 off the map.
// mask [N, S·H, S·W, G·K·K] holds the weights, which are used as they are.
func CARAFE(cx *compute.Context, dst, x, mask *tensor.Tensor, p CARAFEParams) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "vision.CARAFE")
	defer c.Close()
	if shape := p.check(&c, x, mask); !c.Failed() {
		dst = c.Output("dst", dst, x.DType(), shape[:]...)
	}
	if c.OnDevice() {
		c.Offload(p.job(x, mask, dst, CARAFEGrads{}))
	} else {
		reassemble(&c, dst, x, mask, p)
	}
	return c.Result(dst)
}

// CARAFEBackward returns the gradients of CARAFE, given grad [N, S·H, S·W, C].
// Tensors of dst that are nil are allocated.
func CARAFEBackward(cx *compute.Context, dst CARAFEGrads, grad, x, mask *tensor.Tensor, p CARAFEParams) (CARAFEGrads, error) {
	c := call.BeginAnywhere(cx, "vision.CARAFEBackward")
	defer c.Close()
	if shape := p.check(&c, x, mask); !c.Failed() {
		c.Like("grad", grad, x)
		c.Shape("grad", grad, shape[:]...)
		dst.X = c.Output("dst.X", dst.X, x.DType(), x.Shape()...)
		dst.Mask = c.Output("dst.Mask", dst.Mask, x.DType(), mask.Shape()...)
	}
	if c.OnDevice() {
		c.Offload(p.job(x, mask, grad, dst))
	} else {
		reassembleBackward(&c, dst, grad, x, mask, p)
	}
	return call.Results(&c, dst)
}

func (p CARAFEParams) job(x, mask, output *tensor.Tensor, grads CARAFEGrads) *job.CARAFE {
	return &job.CARAFE{
		X: x, Mask: mask, Output: output, GradX: grads.X, GradMask: grads.Mask, KernelSize: p.KernelSize, Groups: p.Groups, Scale: p.ScaleFactor,
	}
}

// check returns the shape of the result.
func (p CARAFEParams) check(c *call.Call, x, mask *tensor.Tensor) (shape [4]int) {
	const most = 1 << 15 // so that no product of sizes overflows
	c.Input("x", x, call.Floats...)
	c.Shape("x", x, call.Any, call.Any, call.Any, call.Any)
	c.Like("mask", mask, x)
	call.Require(c, p.KernelSize%2 == 1 && p.KernelSize < most, "KernelSize", "an odd number from 1 to 32767", p.KernelSize)
	if call.Require(c, p.ScaleFactor > 0 && p.ScaleFactor < most, "ScaleFactor", "1 to 32767", p.ScaleFactor); c.Failed() {
		return shape
	}
	shape = [4]int{x.Shape()[0], p.ScaleFactor * x.Shape()[1], p.ScaleFactor * x.Shape()[2], x.Shape()[3]}
	call.Require(c, p.Groups > 0 && shape[3]%p.Groups == 0, "Groups", "a divisor of the number of channels", p.Groups)
	c.Shape("mask", mask, shape[0], shape[1], shape[2], p.Groups*p.KernelSize*p.KernelSize)
	checkRows(c, "mask", mask)
	return shape
}
