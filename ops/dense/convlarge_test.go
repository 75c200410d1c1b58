package dense_test

import (
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
)

// Wide rows take the kernels that run through many pixels at a call.
func TestConvOfWideRows(t *testing.T) {
	tensortest.Seeds(t, 60, func(t *testing.T, r tensortest.Rand) {
		taps, stride, dilation := 1+r.IntN(7), tensortest.Pick(r, 1, 1, 2), tensortest.Pick(r, 1, 1, 2)
		p := dense.ConvParams{Pad: []int{1, r.IntN(2), r.IntN(9), r.IntN(4)}, Stride: []int{1 + r.IntN(2), stride}, Dilation: []int{1, dilation}, Groups: 1 + r.IntN(2)}
		ci, co := 1+r.IntN(5), tensortest.Pick(r, 3, 16, 70)
		if r.Coin() {
			p.Groups, ci, co = tensortest.Pick(r, 5, 40, 83), 1, 1
		}
		dtype, kind := tensortest.Pick(r, tensor.Float32, tensor.Float64), tensortest.Pick(r, convKinds...)
		c := newConvCase(r, dtype, []int{2, 3, 30 + r.IntN(130), p.Groups * ci}, []int{p.Groups * co, 1 + r.IntN(3), taps, ci}, p)
		want := c.want(kind)
		c.eachAlgorithm(t, kind, func() { expectConv(t, tensor.Must(c.call(r.Context(), kind)), want) })
	})
}

// Large images are converted a slab at a time, and must give the bits of those that are used where they lie.
func TestConvInSlabs(t *testing.T) {
	tensortest.Seeds(t, 6, func(t *testing.T, r tensortest.Rand) {
		const channels = 24
		p := dense.ConvParams{
			Pad: []int{r.IntN(3), r.IntN(3), 1, 0}, Stride: []int{1 + r.IntN(3), 1}, Dilation: []int{1 + r.IntN(2), 1}, Groups: tensortest.Pick(r, 1, channels),
		}
		x, w := []int{2, 150 + r.IntN(9), 100, channels}, []int{channels, 3, 2, channels / p.Groups}
		if r.Coin() {
			x, w = []int{2, x[1], 4, 25, channels}, []int{channels, 3, 1, 2, w[3]}
			p.Pad, p.Stride, p.Dilation = append(p.Pad, 0, 1), append(p.Stride, 1), append(p.Dilation, 1)
		}
		c := newConvCase(r, tensor.Float32, x, w, p)
		reordered := func(t *tensor.Tensor, order ...int) *tensor.Tensor {
			view := tensor.Must(t.Permute(order...))
			copied := tensor.Must(tensor.New(tensor.Float32, view.Shape()...))
			_ = tensor.Convert(nil, copied, view)
			return copied
		}
		asIs, first := []int{0, 1, 2, 3, 4}[:len(x)], []int{0, len(x) - 1, 1, 2, 3}[:len(x)]
		c.Side, c.SideScale, c.Bias, c.Activation = reordered(c.y, asIs...), 2, r.Uniform(tensor.Float32, -1, 1, channels), dense.ConvRelu
		want := tensortest.Values(reordered(tensor.Must(dense.Conv(nil, nil, reordered(c.x, asIs...), c.w, c.ConvParams)), first...))
		c.Layout, c.Side = dense.ChannelsFirst, reordered(c.y, first...)
		images := reordered(c.x, first...)
		tensortest.Close(t, tensor.Must(dense.Conv(nil, nil, images, c.w, c.ConvParams)), want, 0)
		expectConv(t, tensor.Must(dense.Conv(&compute.Context{Reference: true}, nil, images, c.w, c.ConvParams)), want)
	})
}

// A filter of one tap and few outputs reads images with their channels first where they lie, in slices of the channels.
func TestPointwiseConvOfChannelsFirst(t *testing.T) {
	r := tensortest.NewRand(1)
	c := layer(r, 2, 19, 150, 7, 1, 1, 1)
	c.x = tensor.Must(tensor.Must(tensor.New(tensor.Float32, 2, 150, 19, 19)).Permute(0, 2, 3, 1))
	_ = tensor.Convert(nil, c.x, r.Uniform(tensor.Int8, -4, 4, c.x.Shape()...))
	algorithms, err := dense.ConvAlgorithms(nil, dense.ConvForward, nil, c.x, c.w, c.ConvParams)
	if err != nil || algorithms[0].Config.Algorithm != 1 {
		t.Fatalf("the algorithms are %v, with the error %v; want eng1 first", algorithms, err)
	}
	expectConv(t, tensor.Must(dense.Conv(nil, nil, c.x, c.w, c.ConvParams)), c.want(dense.ConvForward))
}
