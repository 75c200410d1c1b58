package vision_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/vision"
	"github.com/opkiln/opkiln/tensor"
)

// A deformCase is a deformable convolution, with a gradient of its result.
type deformCase struct {
	in   vision.DeformConvInputs
	p    vision.DeformConvParams
	grad *tensor.Tensor
}

// newDeformCase takes the shapes of X and Weight.
func newDeformCase(r tensortest.Rand, dtype tensor.DType, p vision.DeformConvParams, x, w [4]int) *deformCase {
	side := func(axis int) int {
		return (x[1+axis]+p.Pad[2*axis]+p.Pad[2*axis+1]-p.Dilation[axis]*(w[1+axis]-1)-1)/p.Stride[axis] + 1
	}
	samples := p.OffsetGroups * w[1] * w[2]
	return &deformCase{vision.DeformConvInputs{
		X: r.Uniform(dtype, -1, 1, x[:]...), Offset: r.Uniform(dtype, -3, 3, x[0], side(0), side(1), 2*samples),
		Mask: r.Uniform(dtype, -1, 1, x[0], side(0), side(1), samples), Weight: r.Uniform(dtype, -1, 1, w[:]...), Bias: r.Uniform(dtype, -1, 1, w[0]),
	}, p, r.Uniform(dtype, -1, 1, x[0], side(0), side(1), w[0])}
}

func deformSame(groups, offsetGroups int) vision.DeformConvParams {
	return vision.DeformConvParams{Pad: [4]int{1, 1, 1, 1}, Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}, Groups: groups, OffsetGroups: offsetGroups}
}

// result returns that of the forward pass, or the gradient of X, Offset, Mask, Weight or Bias.
func (d *deformCase) result(cx *compute.Context, i int) (*tensor.Tensor, error) {
	switch {
	case i == 0:
		return vision.DeformConv(cx, nil, d.in, d.p)
	case i < 4:
		grads, err := vision.DeformConvBackwardData(cx, vision.DeformConvDataGrads{}, d.grad, d.in, d.p)
		return []*tensor.Tensor{grads.X, grads.Offset, grads.Mask}[i-1], err
	}
	grads, err := vision.DeformConvBackwardWeight(cx, vision.DeformConvWeightGrads{}, d.grad, d.in, d.p)
	return []*tensor.Tensor{grads.Weight, grads.Bias}[i-4], err
}

// definition returns all six results, term by term.
func (d *deformCase) definition() (want [6][]float64) {
	p, in, w, out := d.p, d.in.X.Shape(), d.in.Weight.Shape(), d.grad.Shape()
	xs, offsets, weights, grads := tensortest.Values(d.in.X), tensortest.Values(d.in.Offset), tensortest.Values(d.in.Weight), tensortest.Values(d.grad)
	for i, n := range []int{len(grads), len(xs), len(offsets), len(offsets) / 2, len(weights), w[0]} {
		want[i] = make([]float64, n)
	}
	var masks, biases []float64
	if d.in.Mask != nil {
		masks, biases = tensortest.Values(d.in.Mask), tensortest.Values(d.in.Bias)
	}
	taps := w[1] * w[2]
	for i, g := range grads {
		o, pixel := i%w[0], i/w[0]
		if want[5][o] += g; biases != nil {
			want[0][i] = biases[o]
		}
		for term := range taps * w[3] {
			tap, c, by := term/w[3], o/(w[0]/p.Groups)*w[3]+term%w[3], o*taps*w[3]+term
			k, mask := (pixel*p.OffsetGroups+c/(in[3]/p.OffsetGroups))*taps+tap, 1.0
			if masks != nil {
				mask = masks[k]
			}
			y := float64(pixel/out[2]%out[1]*p.Stride[0]-p.Pad[0]+tap/w[2]*p.Dilation[0]) + offsets[2*k]
			x := float64(pixel%out[2]*p.Stride[1]-p.Pad[2]+tap%w[2]*p.Dilation[1]) + offsets[2*k+1]
			for corner := 0; corner < 4 && y > -1 && x > -1; corner++ {
				row, col := math.Floor(y)+float64(corner/2), math.Floor(x)+float64(corner%2)
				if row >= 0 && row < float64(in[1]) && col >= 0 && col < float64(in[2]) {
					from, down, across := ((pixel/out[2]/out[1]*in[1]+int(row))*in[2]+int(col))*in[3]+c, 1-math.Abs(y-row), 1-math.Abs(x-col)
					want[0][i] += weights[by] * mask * down * across * xs[from]
					want[1][from] += g * weights[by] * mask * down * across
					want[2][2*k] += g * weights[by] * mask * float64(corner/2*2-1) * across * xs[from]
					want[2][2*k+1] += g * weights[by] * mask * down * float64(corner%2*2-1) * xs[from]
					want[3][k] += g * weights[by] * down * across * xs[from]
					want[4][by] += g * mask * down * across * xs[from]
				}
			}
		}
	}
	return want
}

func TestDeformConvFollowsTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 150, func(t *testing.T, r tensortest.Rand) {
		dtype, p := tensortest.Pick(r, tensortest.Floats...), vision.DeformConvParams{Groups: 1 + r.IntN(3), OffsetGroups: 1 + r.IntN(3)}
		x := [4]int{tensortest.Pick(r, 0, 1, 1, 1, 2, 2), r.IntN(5), 1 + r.IntN(5), p.Groups * p.OffsetGroups * tensortest.Pick(r, 0, 1, 1, 2, 5, 17)}
		w := [4]int{p.Groups * tensortest.Pick(r, 0, 1, 2, 3, 3, 19), 1 + r.IntN(3), 1 + r.IntN(3), x[3] / p.Groups}
		for axis := range 2 {
			p.Stride[axis], p.Dilation[axis], p.Pad[2*axis] = 1+r.IntN(2), 1+r.IntN(2), r.IntN(2)
			p.Pad[2*axis+1] = max(r.IntN(2), p.Dilation[axis]*(w[1+axis]-1)+1-x[1+axis]-p.Pad[2*axis])
		}
		d := newDeformCase(r, dtype, p, x, w)
		offsets := tensortest.Values(d.in.Offset)
		for range len(offsets) / 8 {
			offsets[r.IntN(len(offsets))] = tensortest.Pick(r, 0, 0, 1, -1, math.NaN(), math.Inf(1), math.Inf(-1), 1e30)
		}
		d.in.Offset = r.Holding(dtype, offsets, d.in.Offset.Shape()...)
		dirty := func(like *tensor.Tensor) *tensor.Tensor { return r.Uniform(dtype, 1, 2, like.Shape()...) }
		data, learned := vision.DeformConvDataGrads{X: dirty(d.in.X), Offset: dirty(d.in.Offset)}, vision.DeformConvWeightGrads{Weight: dirty(d.in.Weight)}
		if r.Coin() {
			d.in.Mask, d.in.Bias = nil, nil
		} else {
			data.Mask, learned.Bias = dirty(d.in.Mask), dirty(d.in.Bias)
		}
		y, err := vision.DeformConv(r.Context(), dirty(d.grad), d.in, p)
		_, dataErr := vision.DeformConvBackwardData(r.Context(), data, d.grad, d.in, p)
		_, weightErr := vision.DeformConvBackwardWeight(r.Context(), learned, d.grad, d.in, p)
		if err := errors.Join(err, dataErr, weightErr); err != nil {
			t.Fatal(err)
		}
		want := d.definition()
		for i, got := range []*tensor.Tensor{y, data.X, data.Offset, data.Mask, learned.Weight, learned.Bias} {
			if got != nil {
				tensortest.Close(t, got, want[i], 3e-5)
			}
		}
	})
}

// These filters take several slices: of taps, of one group's channels, and of groups.
func TestDeformConvWithLargeFilters(t *testing.T) {
	r := tensortest.NewRand(0)
	for _, sizes := range [][4]int{{1, 1, 120, 70}, {2, 3, 1050, 6}, {7, 2, 700, 7}} {
		groups, channels := sizes[0], sizes[2]
		d := newDeformCase(r, tensor.Float32, deformSame(groups, sizes[1]), [4]int{1, 2, 4, channels}, [4]int{sizes[3], 3, 3, channels / groups})
		for i, want := range d.definition() {
			tensortest.Close(t, tensor.Must(d.result(nil, i)), want, 1e-4)
		}
	}
}

// Without its bias, DeformConv is linear in X, Mask and Weight. There are enough pixels for two waves.
func TestDeformConvAdjointsOnAnyThreads(t *testing.T) {
	d := newDeformCase(tensortest.NewRand(0), tensor.Float64, deformSame(2, 3), [4]int{2, 33, 32, 24}, [4]int{10, 3, 3, 12})
	d.in.Bias = nil
	y := tensor.Must(d.result(nil, 0))
	for i, input := range []*tensor.Tensor{nil, d.in.X, nil, d.in.Mask, d.in.Weight} {
		tensortest.SameOnManyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) { return d.result(cx, i) })
		if input != nil {
			expectAdjoint(t, input, y, d.grad, tensor.Must(d.result(nil, i)))
		}
	}
}

func TestDeformConvOffsetGradsAreFiniteDifferences(t *testing.T) {
	const step = 1e-6
	r := tensortest.NewRand(1)
	d := newDeformCase(r, tensor.Float64, deformSame(1, 2), [4]int{1, 3, 4, 4}, [4]int{3, 3, 3, 4})
	got, offsets, grads := tensor.Must(d.result(nil, 2)), tensortest.Values(d.in.Offset), tensortest.Values(d.grad)
	d.in.Offset = tensor.Must(tensor.Of(offsets, got.Shape()...))
	want := make([]float64, len(offsets))
	for i, offset := range offsets {
		for _, sign := range []float64{1, -1} {
			offsets[i] = offset + sign*step
			for j, y := range tensor.Data[float64](tensor.Must(d.result(nil, 0))) {
				want[i] += sign * y * grads[j] / (2 * step)
			}
		}
		offsets[i] = offset
	}
	tensortest.Close(t, got, want, 1e-7)
}

func TestDeformConvInPlace(t *testing.T) {
	r := tensortest.NewRand(0)
	d := newDeformCase(r, tensor.Float32, deformSame(1, 1), [4]int{1, 5, 5, 4}, [4]int{4, 3, 3, 4})
	d.in.X = noise(r, 1, 5, 5, 4)
	want := tensortest.Values(tensor.Must(d.result(nil, 0)))
	tensortest.Close(t, tensor.Must(vision.DeformConv(nil, d.in.X, d.in, d.p)), want, 0)
}

func TestBadDeformConvArguments(t *testing.T) {
	for words, spoil := range map[string]func(d *deformCase){
		"X":               func(d *deformCase) { d.in.X = d.in.Bias },
		"Offset":          func(d *deformCase) { d.p.Stride[0] = 2 },
		"Mask":            func(d *deformCase) { d.in.Mask = d.in.Offset },
		"Bias":            func(d *deformCase) { d.in.Bias = d.in.X },
		"fits the padded": func(d *deformCase) { d.p.Dilation[1] = math.MaxInt32 },
		"[2 3 3 2]":       func(d *deformCase) { d.p.Groups = 2 },
		": Groups":        func(d *deformCase) { d.p.Groups = 4 },
		"OffsetGroups":    func(d *deformCase) { d.p.OffsetGroups = 3 },
		"Pad":             func(d *deformCase) { d.p.Pad[3] = -1 },
		"Stride":          func(d *deformCase) { d.p.Stride[1] = math.MaxInt },
		"Weight":          func(d *deformCase) { d.in.Weight = nil },
	} {
		d := newDeformCase(tensortest.NewRand(0), tensor.Float32, deformSame(1, 1), [4]int{1, 3, 3, 4}, [4]int{2, 3, 3, 4})
		spoil(d)
		for i := range 6 {
			_, err := d.result(nil, i)
			tensortest.Refused(t, err, "vision.DeformConv", words)
		}
	}
}

// A kernel of one tap, moved halfway to the next pixel. The second sample is half off the map.
var (
	deformHalfway = vision.DeformConvInputs{
		X:      tensor.Must(tensor.Of([]float32{10, 20}, 1, 1, 2, 1)),
		Offset: tensor.Must(tensor.Of([]float32{0, 0.5, 0, 0.5}, 1, 1, 2, 2)),
		Weight: tensor.Must(tensor.Of([]float32{2}, 1, 1, 1, 1)),
	}
	deformFirstOnly = tensor.Must(tensor.Of([]float32{1, 0}, 1, 1, 2, 1))
)

func ExampleDeformConv() {
	y, err := vision.DeformConv(nil, nil, deformHalfway, vision.DeformConvParams{})
	fmt.Println(tensor.Data[float32](y), err)
	// Output: [30 20] <nil>
}

func ExampleDeformConvBackwardData() {
	grads, err := vision.DeformConvBackwardData(nil, vision.DeformConvDataGrads{}, deformFirstOnly, deformHalfway, vision.DeformConvParams{})
	fmt.Println(tensor.Data[float32](grads.X), tensor.Data[float32](grads.Offset), err)
	// Output: [1 1] [-30 20 0 0] <nil>
}

func ExampleDeformConvBackwardWeight() {
	grads, err := vision.DeformConvBackwardWeight(nil, vision.DeformConvWeightGrads{}, deformFirstOnly, deformHalfway, vision.DeformConvParams{})
	fmt.Println(tensor.Data[float32](grads.Weight), err)
	// Output: [15] <nil>
}

func BenchmarkDeformConv(b *testing.B) {
	for _, layer := range []struct {
		name                                          string
		height, width, channels, groups, offsetGroups int
	}{{"ResNet4", 50, 76, 256, 1, 1}, {"ResNet5", 25, 38, 512, 1, 1}, {"ResNeXt4", 50, 76, 512, 32, 1}, {"EDVR", 64, 64, 64, 1, 8}} {
		r, p, h, w, c := tensortest.NewRand(0), deformSame(layer.groups, layer.offsetGroups), layer.height, layer.width, layer.channels
		inputs := func() vision.DeformConvInputs {
			samples := 9 * layer.offsetGroups
			return vision.DeformConvInputs{
				X: noise(r, 1, h, w, c), Offset: noise(r, 1, h, w, 2*samples), Mask: noise(r, 1, h, w, samples), Weight: noise(r, c, 3, 3, c/layer.groups),
			}
		}
		in, grads, y := inputs(), inputs(), noise(r, 1, h, w, c)
		for i, offsets := 0, tensor.Data[float32](in.Offset); i < len(offsets); i++ {
			offsets[i] = 2 * float32(r.NormFloat64())
		}
		benchmarkPass(b, layer.name+"/forward", func() (*tensor.Tensor, error) { return vision.DeformConv(nil, y, in, p) })
		benchmarkPass(b, layer.name+"/data", func() (vision.DeformConvDataGrads, error) {
			return vision.DeformConvBackwardData(nil, vision.DeformConvDataGrads{X: grads.X, Offset: grads.Offset, Mask: grads.Mask}, y, in, p)
		})
		benchmarkPass(b, layer.name+"/weight", func() (vision.DeformConvWeightGrads, error) {
			return vision.DeformConvBackwardWeight(nil, vision.DeformConvWeightGrads{Weight: grads.Weight}, y, in, p)
		})
	}
}
