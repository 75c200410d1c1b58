package samples

import (
	"cmp"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
)

var (
	convKernels = map[tensor.DType]func(relu bool) any{
		tensor.Float16: conv[ascend.Half], tensor.BFloat16: conv[ascend.BFloat16], tensor.Float32: conv[float32],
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
			side, channels := func() int { return 3 + d.extent()/8 }, func() int { return 1 + d.extent()/4 }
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
	case *p.Scale != 1 || p.SideScale != 0 || p.Activation != dense.ConvNone && p.Activation != dense.ConvRelu:
		return simbackend.Launch{}, backend.Decline("the kernel's epilogue has only a bias and ReLU")
	}
	return launchConv(call.Out[0], call.In[0], call.In[1], p)
}

func launchConv(y, x, w *tensor.Tensor, p dense.ConvParams) (simbackend.Launch, error) {
	x, w = reordered(x, p.Layout), reordered(w, p.FilterLayout)
	target := must(y.Permute(toChannelsLast[p.Layout]...))
	y = zeros(y.DType(), target.Shape()...)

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

	kernel, err := ascend.Trace(ascend.Cube, "conv(x, w, bias, y, shape)", convKernels[x.DType()](p.Activation == dense.ConvRelu))
	return simbackend.Launch{
		Kernel: kernel,
		Config: cubeBlocks(s.Batch * groups * ceilDiv(s.Co, baseN) * ceilDiv(s.H.Out, s.H.Tile) * ceilDiv(s.W.Out, s.W.Tile)),
		Args:   []any{x, w, paddedBias(tensor.Float32, p.Bias, groups*s.Co), sim.Fresh(y), s},
		Finish: func() error { return tensor.Copy(nil, target, y) },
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
