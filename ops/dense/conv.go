package dense

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/conv"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// Conv correlates the images x with the filter w, in two or three dimensions, and applies an
// epilogue while the result is in the cache:
//
//	dst = Activation(Scale·conv(x, w) + SideScale·Side + Bias)
//
// The filter is not flipped, and padding is real zeros. The dtypes are as for MatMul.
// A Config that cannot run the call gives an error that matches errors.ErrUnsupported.
func Conv(cx *compute.Context, dst, x, w *tensor.Tensor, params ConvParams) (*tensor.Tensor, error) {
	return convolve(cx, ConvForward, dst, x, w, &params)
}

// ConvBackwardInput computes Scale times the gradient of a plain Conv's x, from dy, that of its result.
func ConvBackwardInput(cx *compute.Context, dst, dy, w *tensor.Tensor, params ConvParams) (*tensor.Tensor, error) {
	return convolve(cx, ConvInputGradient, dst, dy, w, &params)
}

// ConvBackwardFilter computes Scale times the gradient of a plain Conv's w, from dy, that of its result.
func ConvBackwardFilter(cx *compute.Context, dst, x, dy *tensor.Tensor, params ConvParams) (*tensor.Tensor, error) {
	return convolve(cx, ConvFilterGradient, dst, x, dy, &params)
}

var convProblems scratch.Objects

func convolve(cx *compute.Context, kind ConvKind, dst, a, b *tensor.Tensor, params *ConvParams) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, convNames[kind].op)
	defer c.Close()
	problem := scratch.Borrow[conv.Problem](&convProblems)
	dst = describeConv(&c, problem, kind, dst, a, b, params)
	switch {
	case c.Failed():
	case c.OnDevice():
		c.Offload(&job.Conv{Problem: problem})
	default:
		c.Note(conv.Run(cx, problem))
		scratch.Return(&convProblems, problem)
	}
	return c.Result(dst)
}

// ConvAlgorithms lists the ways to make the call of a kind with these arguments, and reads no
// data. The first is the one that the call takes without a Config.
func ConvAlgorithms(cx *compute.Context, kind ConvKind, dst, a, b *tensor.Tensor, params ConvParams) ([]ConvAlgorithm, error) {
	c := call.BeginAnywhere(cx, "dense.ConvAlgorithms")
	defer c.Close()
	problem := new(conv.Problem)
	dst = describeConv(&c, problem, kind, dst, a, b, &params)
	if c.Failed() {
		return nil, c.Err()
	}
	if c.OnDevice() {
		list := &job.Conv{Problem: problem, List: true}
		c.Offload(list)
		return convAlgorithms(list.Candidates, a, b, dst), c.Err()
	}
	return convAlgorithms(conv.Candidates(cx, problem), a, b, dst), nil
}
