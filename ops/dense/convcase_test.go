package dense_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
)

var (
	convKinds = []dense.ConvKind{dense.ConvForward, dense.ConvInputGradient, dense.ConvFilterGradient}
	convCalls = []func(cx *compute.Context, dst, a, b *tensor.Tensor, p dense.ConvParams) (*tensor.Tensor, error){
		dense.Conv, dense.ConvBackwardInput, dense.ConvBackwardFilter,
	}
)

// A convCase is a convolution with its channels last, and values for all three of its tensors.
type convCase struct {
	dense.ConvParams
	x, w, y *tensor.Tensor
}

// newConvCase fills in the shape of y. params has all its lists.
func newConvCase(r tensortest.Rand, dtype tensor.DType, x, w []int, params dense.ConvParams) *convCase {
	y := slices.Clone(x)
	y[len(y)-1] = w[0]
	for i := range len(x) - 2 {
		y[i+1] = (x[i+1]+params.Pad[2*i]+params.Pad[2*i+1]-params.Dilation[i]*(w[i+1]-1)-1)/params.Stride[i] + 1
	}
	return &convCase{params, r.Uniform(dtype, -1, 1, x...), r.Uniform(dtype, -1, 1, w...), r.Uniform(dtype, -1, 1, y...)}
}

// layer returns a 2-D convolution that keeps the size, but for the stride.
func layer(r tensortest.Rand, batch, side, ci, co, taps, stride, groups int) *convCase {
	return newConvCase(r, tensor.Float32, []int{batch, side, side, ci}, []int{co, taps, taps, ci / groups},
		dense.ConvParams{Pad: slices.Repeat([]int{taps / 2}, 4), Stride: []int{stride, stride}, Dilation: []int{1, 1}, Groups: groups})
}

// drawConv draws a small convolution, mostly one that a special algorithm takes.
func drawConv(r tensortest.Rand, dtype tensor.DType) *convCase {
	style, rank := tensortest.Pick(r, "any", "any", "3x3", "3x3", "1x1", "depthwise"), tensortest.Pick(r, 2, 2, 3)
	p := dense.ConvParams{Groups: tensortest.Pick(r, 1, 1, 2, 3)}
	ci, co := 1+r.IntN(5), 1+r.IntN(20)
	switch wide := tensortest.Pick(r, 33, 70, 150, 300); {
	case style == "depthwise":
		p.Groups, ci, co = tensortest.Pick(r, 1+r.IntN(20), wide), 1, tensortest.Pick(r, 1, 1, 2)
	case r.IntN(5) == 0:
		ci, co = wide, 1+co%4
	case r.IntN(4) == 0:
		ci, co = 1+ci%2, wide
	}
	if style == "1x1" {
		p.Groups = 1
	}
	x, w := []int{1 + r.IntN(2)}, []int{p.Groups * co}
	for left := rank; left > 0; left-- {
		taps, stride, dilation := 1+r.IntN(4), tensortest.Pick(r, 1, 1, 2, 3, 4), tensortest.Pick(r, 1, 1, 1, 2, 3)
		before, after := tensortest.Pick(r, 0, 1, 1, 2, 5), r.IntN(3)
		if style == "3x3" && left < 3 {
			taps, stride = 3, 1
		} else if style == "1x1" {
			taps, stride, before, after = 1, tensortest.Pick(r, 1, 1, 1, 2), 0, 0
		}
		size := max(1, dilation*(taps-1)+1-before-after) + r.IntN([]int{16, 6, 2}[left-1])
		x, w = append(x, size), append(w, taps)
		p.Pad, p.Stride, p.Dilation = append(p.Pad, before, after), append(p.Stride, stride), append(p.Dilation, dilation)
	}
	return newConvCase(r, dtype, append(x, p.Groups*ci), append(w, ci), p)
}

func (c *convCase) String() string {
	return fmt.Sprintf("x %v, w %v, pad %v, stride %v, dilation %v, config %v", c.x, c.w, c.Pad, c.Stride, c.Dilation, c.Config)
}

// roles returns the result and the operands of a kind.
func (c *convCase) roles(kind dense.ConvKind) (result, a, b *tensor.Tensor) {
	all := [][3]*tensor.Tensor{{c.y, c.x, c.w}, {c.x, c.y, c.w}, {c.w, c.x, c.y}}[kind]
	return all[0], all[1], all[2]
}

// definition computes a kind from the values of its operands, product by product.
func (c *convCase) definition(kind dense.ConvKind, a, b []float64) []float64 {
	result, _, _ := c.roles(kind)
	sums, last := make([]float64, result.Len()), c.x.Rank()-1
	ci, co, taps := c.w.Shape()[last], c.w.Shape()[0], strided.Count(c.w.Shape()[1:last])
	out, k := make([]int, last), make([]int, last-1)
	for pixel := range strided.Count(c.y.Shape()[:last]) {
		for tap := range taps {
			in, inside := out[0], true
			for i := range k {
				at, size := out[i+1]*c.Stride[i]+k[i]*c.Dilation[i]-c.Pad[2*i], c.x.Shape()[i+1]
				in, inside = in*size+at, inside && at >= 0 && at < size
			}
			for o := range co {
				for i := range ci {
					x, w, y := (in*c.Groups+o/(co/c.Groups))*ci+i, (o*taps+tap)*ci+i, pixel*co+o
					input := 0.0
					if inside && kind != dense.ConvInputGradient {
						input = a[x]
					}
					switch {
					case kind == dense.ConvForward:
						sums[y] += input * b[w]
					case kind == dense.ConvFilterGradient:
						sums[w] += input * b[y]
					case inside:
						sums[x] += a[y] * b[w]
					}
				}
			}
			strided.Next(k, c.w.Shape()[1:last])
		}
		strided.Next(out, c.y.Shape()[:last])
	}
	return sums
}

// want is the definition on the case's own values.
func (c *convCase) want(kind dense.ConvKind) []float64 {
	_, a, b := c.roles(kind)
	return c.definition(kind, tensortest.Values(a), tensortest.Values(b))
}

// call computes a kind into a new tensor.
func (c *convCase) call(cx *compute.Context, kind dense.ConvKind) (*tensor.Tensor, error) {
	result, a, b := c.roles(kind)
	params := c.ConvParams
	params.Size = result.Shape()[1 : result.Rank()-1]
	return convCalls[kind](cx, nil, a, b, params)
}

// eachAlgorithm sets c's Config to each that can run a kind in turn.
func (c *convCase) eachAlgorithm(t *testing.T, kind dense.ConvKind, test func()) {
	t.Helper()
	result, a, b := c.roles(kind)
	algorithms, err := dense.ConvAlgorithms(nil, kind, result, a, b, c.ConvParams)
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if t.Failed() {
			t.Logf("kind %d, %v", kind, c)
		}
		c.Config = nil
	}()
	for _, algorithm := range algorithms {
		if c.Config = &algorithm.Config; algorithm.Declined == "" && !t.Failed() {
			test()
		}
	}
}

// expectConv requires got to hold want, but for rounding errors in proportion to its largest finite value.
func expectConv(t *testing.T, got *tensor.Tensor, want []float64) {
	t.Helper()
	largest := 1.0
	for _, v := range want {
		if size := math.Abs(v); size > largest && !math.IsInf(v, 0) {
			largest = size
		}
	}
	tensortest.Close(t, got, want, 64*min(tensortest.Epsilon(got.DType()), 0x1p-23)*largest)
}

// spoiled fills t with a value that no result holds.
func spoiled(t *tensor.Tensor) *tensor.Tensor {
	strided.Fill(t.Bytes(), 0xff)
	return t
}
