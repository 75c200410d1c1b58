package samples

import (
	"cmp"
	"math"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
)

var (
	convKernels = map[[2]tensor.DType]func(relu bool) any{ // by the types of the operands and the result
		{tensor.Float16, tensor.Float16}: conv[ascend.Half, ascend.Half], {tensor.BFloat16, tensor.BFloat16}: conv[ascend.BFloat16, ascend.BFloat16],
		{tensor.Float16, tensor.Float32}: conv[ascend.Half, float32], {tensor.BFloat16, tensor.Float32}: conv[ascend.BFloat16, float32],
		{tensor.Float32, tensor.Float32}: conv[float32, float32],
	}
	toChannelsLast = map[dense.ConvLayout][]int{dense.ChannelsLast: {0, 1, 2, 3}, dense.ChannelsFirst: {0, 2, 3, 1}, dense.TapsFirst: {3, 0, 1, 2}}
)

func init() {
	register(Sample{
		Name:    "conv",
		Summary: "2-D convolution with a bias, by the 3D form of LoadData",
		DTypes:  cubeFloats,
		Binders: simbackend.Kernels{"convolution_forward": bindConv},
		trial: func(d *draw) Trial {
			// The work grows as the fourth power of the size, so the image stops growing.
			side, channels := func() int { return 3 + min(d.extent()/8, 64) }, func() int { return 1 + d.extent()/4 }
			ci, co := channels(), channels()
			x, w := d.uniform(d.dtype, -1, 1, 2, side(), side(), ci), d.uniform(d.dtype, -1, 1, co, 3, 3, ci)
			p := dense.ConvParams{Pad: []int{1, 1, 1, 1}, Stride: []int{1 + d.IntN(2), 1 + d.IntN(2)}, Bias: d.uniform(d.dtype, -1, 1, co)}
			want := must(dense.Conv(nil, nil, x, w, p))
			y := zeros(d.dtype, want.Shape()...)
			return Trial{must(launchConv(y, x, w, p)), []Result{{Got: y, Want: want, Tolerance: 2 * roundingOf(d.dtype)}}}
		},
	})
}

func bindConv(call *catalog.Call) (simbackend.Launch, error) {
	if err := checkCubeCall(call); err != nil {
		return simbackend.Launch{}, err
	}
	p, err := catalog.ConvParams(dense.ConvForward, call)
	if err == nil {
		_, err = dense.ConvProblem(dense.ConvForward, call.Out[0], call.In[0], call.In[1], p) // checks the shapes
	}
	switch {
	case err != nil:
		return simbackend.Launch{}, err
	case call.In[0].Rank() != 4:
		return simbackend.Launch{}, backend.Decline("the kernel is for two dimensions")
	}
	return launchConv(call.Out[0], call.In[0], call.In[1], p)
}

// launchConv has the host put the channels last, and back again.
func launchConv(y, x, w *tensor.Tensor, p dense.ConvParams) (simbackend.Launch, error) {
	bound := *cmp.Or(p.ActivationX, new(0.0))
	activation, ok := map[dense.ConvActivation]activation{
		dense.ConvNone: identity, dense.ConvRelu: relu, dense.ConvRelu6: clamped(0, 6), dense.ConvReluX: clamped(0, bound),
		dense.ConvBandPass: clamped(-bound, bound), dense.ConvLeakyRelu: leaky(bound, math.Inf(1)), dense.ConvSigmoid: {sigmoid: true},
	}[p.Activation]
	if !ok {
		return simbackend.Launch{}, backend.Decline("the epilogue lacks %v", p.Activation)
	}
	e := epilogue{alpha: *cmp.Or(p.Scale, new(1.0)), beta: p.SideScale, bias: p.Bias, activation: activation}
	if e.beta != 0 {
		e.side = reordered(p.Side, p.Layout)
	}
	target := must(y.Permute(toChannelsLast[p.Layout]...))
	y = zeros(y.DType(), target.Shape()...)
	launch, err := e.after(y, x.Len() == 0 || w.Len() == 0, func(dst, bias *tensor.Tensor, relu bool) (simbackend.Launch, error) {
		return launchChannelsLast(dst, reordered(x, p.Layout), reordered(w, p.FilterLayout), bias, p, relu)
	})
	return then(launch, func() error { return tensor.Copy(nil, target, y) }), err
}

func launchChannelsLast(y, x, w, bias *tensor.Tensor, p dense.ConvParams, relu bool) (simbackend.Launch, error) {
	groups := cmp.Or(p.Groups, 1)
	s := convShape[int]{Batch: x.Shape()[0], Groups: groups, Ci: w.Shape()[3], Co: w.Shape()[0] / groups}
	for i, a := range []*convAxis[int]{&s.H, &s.W} {
		*a = convAxis[int]{x.Shape()[i+1], y.Shape()[i+1], w.Shape()[i+1], itemOr(p.Stride, i, 1), itemOr(p.Dilation, i, 1), itemOr(p.Pad, 2*i, 0), 1}
		if a.Stride > 63 || max(a.Filter, a.Dilation) > 255 {
			return simbackend.Launch{}, backend.Decline("LoadData takes strides up to 63, and filters and dilations up to 255")
		}
	}
	if !patchFits(s) {
		return simbackend.Launch{}, backend.Decline("the dilated filter covers more than %d pixels", patchPixels)
	}
	for _, a := range []*convAxis[int]{&s.W, &s.H} {
		for a.Tile++; a.Tile <= a.Out && patchFits(s); {
			a.Tile++
		}
		a.Tile--
	}

	kernel, err := ascend.Trace(ascend.Cube, "conv(x, w, bias, y, shape)", convKernels[[2]tensor.DType{x.DType(), y.DType()}](relu))
	return simbackend.Launch{
		Kernel: kernel,
		Config: cubeBlocks(s.Batch * groups * arith.CeilDiv(s.Co, baseN) * arith.CeilDiv(s.H.Out, s.H.Tile) * arith.CeilDiv(s.W.Out, s.W.Tile)),
		Args:   []any{x, w, paddedBias(tensor.Float32, bias, groups*s.Co), sim.Fresh(y), s},
	}, err
}

// patchFits reports whether a tile's outputs fit L0A, and its inputs L1.
func patchFits(s convShape[int]) bool {
	reach := func(a convAxis[int]) int { return (a.Tile-1)*a.Stride + (a.Filter-1)*a.Dilation + 1 }
	return s.H.Tile*s.W.Tile <= baseM && reach(s.H)*reach(s.W) <= patchPixels
}

// reordered returns a copy of t with its channels last.
func reordered(t *tensor.Tensor, layout dense.ConvLayout) *tensor.Tensor {
	return retyped(t.DType(), must(t.Permute(toChannelsLast[layout]...)))
}

func itemOr(list []int, i, otherwise int) int {
	if i < len(list) {
		return list[i]
	}
	return otherwise
}
