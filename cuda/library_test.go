package cuda_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/cuda"
	"github.com/opkiln/opkiln/ops"
	"github.com/opkiln/opkiln/ops/boxes"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/ops/points"
	"github.com/opkiln/opkiln/ops/pointwise"
	"github.com/opkiln/opkiln/ops/vision"
	"github.com/opkiln/opkiln/tensor"
)

// uniform returns a tensor of values from lo to hi.
func uniform(seed uint64, dtype tensor.DType, lo, hi float64, shape ...int) *tensor.Tensor {
	t, random := tensor.Must(tensor.New(dtype, shape...)), rand.New(rand.NewPCG(seed, 1))
	values := make([]float64, len(t.Bytes())/dtype.Part().Size())
	for i := range values {
		values[i] = lo + (hi-lo)*random.Float64()
	}
	tensor.Encode(t.Bytes(), dtype, values)
	return t
}

// whole is uniform in whole numbers, on which all arithmetic is exact and ties are common.
func whole(seed uint64, hi float64, shape ...int) *tensor.Tensor {
	t := tensor.Must(tensor.New(tensor.Float32, shape...))
	if err := tensor.Convert(nil, t, uniform(seed, tensor.Int32, 0, hi, shape...)); err != nil {
		panic(err)
	}
	return t
}

func valuesOf(t *testing.T, x *tensor.Tensor) []float64 {
	t.Helper()
	x, err := x.To(nil)
	if err != nil {
		t.Fatal(err)
	}
	values := make([]float64, 2*x.Len())
	return values[:tensor.Read(values, x, 0)]
}

// A step is library calls on tensors that are all in one place.
type step func(in ...*tensor.Tensor) (*tensor.Tensor, error)

// agree requires a step to give on the device what it gives on the host, within an absolute tolerance.
func agree(t *testing.T, d *cuda.Device, name string, tolerance float64, f step, inputs ...*tensor.Tensor) {
	t.Helper()
	var results [2][]float64
	for i, place := range []tensor.Device{nil, d} {
		copies := make([]*tensor.Tensor, len(inputs))
		for k, in := range inputs {
			copies[k] = tensor.Must(in.To(place))
		}
		result, err := f(copies...)
		if err != nil {
			t.Fatalf("%s on %v: %v", name, place, err)
		}
		results[i] = valuesOf(t, result)
	}
	for i, want := range results[0] {
		if got := results[1][i]; math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > tolerance {
			t.Fatalf("%s: element %d is %v on %v, and %v on the host", name, i, got, d, want)
		}
	}
}

func TestLibraryOnTheEmulatedGrid(t *testing.T) { useEveryKernel(t, cuda.Emulate()) }

// useEveryKernel reaches what the small stored and generated cases do not.
func useEveryKernel(t *testing.T, d *cuda.Device) {
	t.Helper()
	suppressions(t, d)
	copies(t, d)
	sharedMemory(t, d)

	agree(t, d, "overlaps in tiles", 0, func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
		return boxes.Overlaps(nil, nil, in[0], in[1], boxes.OverlapParams{Offset: 1})
	}, whole(1, 20, 70, 4), whole(2, 20, 300, 4))
	agree(t, d, "tied neighbours", 0, func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
		found, err := points.ThreeNN(nil, points.Neighbours{}, in[0], in[1])
		return found.Indices, err
	}, whole(1, 6, 2, 20, 3), whole(2, 6, 2, 600, 3))
	agree(t, d, "a NaN weight off the map", 0, func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
		return vision.CARAFE(nil, nil, in[0], in[1], vision.CARAFEParams{KernelSize: 3, Groups: 1, ScaleFactor: 1})
	}, whole(1, 9, 1, 1, 1, 1), tensor.Must(tensor.Of([]float32{float32(math.NaN()), 0, 0, 0, 1, 0, 0, 0, 0}, 1, 1, 1, 9)))
	agree(t, d, "lgamma in each range", 1e-5, func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
		return pointwise.Lgamma(nil, nil, in[0])
	}, uniform(1, tensor.Float32, -10, 10, 999))
	agree(t, d, "GELU of halves", 0x1p-10, func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
		return pointwise.Activate(nil, nil, in[0], ops.Activation{Mode: ops.GELU})
	}, uniform(1, tensor.Float16, -6, 2, 999))
	agree(t, d, "a long sum", 0, func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
		return pointwise.AddN(nil, nil, slices.Repeat(in, 7)...)
	}, uniform(1, tensor.Float16, 1, 2, 3, 9), uniform(2, tensor.Float16, 1, 2, 9))
	agree(t, d, "an epilogue alone", 1e-6, func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
		return dense.MatMul(nil, nil, in[0], in[1], dense.MatMulParams{
			Beta: 2, C: in[2], Bias: in[3], Scale: in[3], Shift: in[3], Activation: ops.Activation{Mode: ops.Tanh},
		})
	}, whole(1, 1, 5, 0), whole(2, 1, 0, 9), uniform(3, tensor.Float32, -1, 1, 5, 9), uniform(4, tensor.Float32, -1, 1, 9))
	// An emulated device declines these, but only after it has staged the operands.
	on := func(x *tensor.Tensor) *tensor.Tensor { return tensor.Must(x.To(d)) }
	_, errCodes := dense.MatMul(nil, nil, on(uniform(1, tensor.Int8, -9, 9, 2, 3)), on(uniform(1, tensor.Int8, -9, 9, 3, 2)), dense.MatMulParams{})
	_, errReal := dense.FFTComplexToReal(nil, nil, on(uniform(1, tensor.Complex64, -1, 1, 4, 5)), dense.FFTParams{Lengths: []int{4, 8}})
	for _, err := range []error{errCodes, errReal} {
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			t.Error(err)
		}
	}
}

func suppressions(t *testing.T, d *cuda.Device) {
	t.Helper()
	const many = 4200 // five rounds, and two passes of merging
	nms := func(p boxes.NMSParams) step {
		return func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
			kept, _, err := boxes.NMS(nil, nil, in[0], in[1], p)
			return kept, err
		}
	}
	agree(t, d, "many boxes", 0, nms(boxes.NMSParams{IoUThreshold: 0.3, ScoreThreshold: 20}), whole(1, 64, many, 4), whole(2, 500, many))
	agree(t, d, "lists with a limit", 0, nms(boxes.NMSParams{IoUThreshold: 0.5, MaxOutput: new(40), Result: boxes.Triples}),
		whole(3, 64, 2, 1100, 4), whole(4, 50, 2, 2, 1100))
	agree(t, d, "soft", 0, nms(boxes.NMSParams{Method: boxes.Linear, MaxOutput: new(5), Result: boxes.Rows}), whole(5, 64, 1500, 4), whole(6, 500, 1500))

	// Each box suppresses only the next, so that every decision waits for the one before.
	const links = 1100
	chain, scores := make([]float32, 0, 5*links), make([]float32, links)
	for i := range links {
		chain, scores[i] = append(chain, float32(i), 0, 3, 3, 0), float32(-i)
	}
	scores[7], scores[links-1] = float32(math.NaN()), float32(math.Inf(-1))
	agree(t, d, "a chain", 0, func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
		kept, _, err := boxes.RotatedNMS(nil, nil, in[0], in[1], boxes.RotatedNMSParams{IoUThreshold: 0.4})
		return kept, err
	}, tensor.Must(tensor.Of(chain, links, 5)), tensor.Must(tensor.Of(scores)))
}

func copies(t *testing.T, d *cuda.Device) {
	t.Helper()
	convert := func(dtype tensor.DType, axes ...int) step {
		return func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
			src := tensor.Must(in[0].Permute(axes...))
			dst := tensor.Must(tensor.NewOn(src.Device(), dtype, src.Shape()...))
			return dst, tensor.Convert(nil, dst, src)
		}
	}
	for _, axes := range [][]int{{0, 2, 1}, {2, 1, 0}, {1, 0, 2}} {
		agree(t, d, fmt.Sprint("transposing by ", axes), 0, convert(tensor.Float32, axes...), uniform(1, tensor.Float32, -1, 1, 17, 70, 33))
	}
	edges := tensor.Must(tensor.Of([]float64{0, -0.9, 1 + 0x1p-11 + 0x1p-40, 127.5, -129, 65520, 3e9, -1e19, 1e300, math.NaN(), math.Inf(-1), 1e-7}))
	for dtype := tensor.Bool; dtype <= tensor.Float64; dtype++ {
		agree(t, d, fmt.Sprint("converting to ", dtype), 0, convert(dtype, 0), edges)
	}
	agree(t, d, "narrowing integers", 0, convert(tensor.Int8, 0), uniform(1, tensor.Int64, -1000, 1000, 21))
	agree(t, d, "widening complex numbers", 0, convert(tensor.Complex128, 1, 0), uniform(1, tensor.Complex32, -1, 1, 3, 5))
}

// sharedMemory checks that results are as if all inputs had been read first.
func sharedMemory(t *testing.T, d *cuda.Device) {
	t.Helper()
	agree(t, d, "a shifted destination", 0, func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
		_, err := pointwise.Abs(nil, tensor.Must(in[0].Slice(0, 1, 3000)), tensor.Must(in[0].Slice(0, 0, 2999)))
		return in[0], err
	}, uniform(1, tensor.Float32, -1, 1, 3000))
	agree(t, d, "a complex map in place", 1e-6, func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
		return pointwise.Transform(nil, in[0], in[0], pointwise.TransformParams{Alpha: 1 + 2i, Beta: 1i})
	}, uniform(1, tensor.Complex64, -1, 1, 40))
	agree(t, d, "a destination that repeats elements", 0, func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
		dst, err := tensor.FromBytes(tensor.Float32, in[0].Bytes(), []int{4, 5}, []int{2, 1})
		if a := in[0].Allocation(); a != nil {
			dst, err = a.View(0, tensor.Float32, []int{4, 5}, []int{2, 1})
		}
		if err == nil {
			_, err = pointwise.Abs(nil, dst, in[1])
		}
		return in[0], err
	}, whole(1, 9, 12), uniform(2, tensor.Float32, -1, 1, 4, 5))
}

// keepContracts checks where NVIDIA's libraries, used plainly, would depart from ours.
func keepContracts(t *testing.T, d *cuda.Device) {
	t.Helper()
	nan := float32(math.NaN())
	withNaN := func(shape ...int) *tensor.Tensor {
		x := whole(1, 4, shape...)
		tensor.Data[float32](x)[1] = nan
		return x
	}
	agree(t, d, "a product scaled by 0", 0, func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
		return dense.MatMul(nil, nil, in[0], in[1], dense.MatMulParams{Alpha: new(0.0)})
	}, withNaN(3, 4), whole(2, 4, 4, 5))
	for _, activation := range []dense.ConvActivation{dense.ConvNone, dense.ConvRelu, dense.ConvRelu6} {
		for _, scale := range []float64{0, 1} {
			convolve := func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
				return dense.Conv(nil, nil, in[0], in[1], dense.ConvParams{Scale: &scale, Bias: in[2], Activation: activation})
			}
			agree(t, d, "a NaN in a convolution", 0, convolve, withNaN(2, 6, 6, 8), whole(2, 4, 8, 3, 3, 8), whole(3, 4, 8))
			for _, channels := range []int{1, 32} { // the sum passes the largest float16, and the bias brings it back
				x := uniform(1, tensor.Float16, 256, 256, 2, 4, 4, channels)
				w := uniform(1, tensor.Float16, 256/float64(channels), 256/float64(channels), channels, 1, 1, channels)
				agree(t, d, "a half sum that overflows", 0, convolve, x, w, uniform(1, tensor.Float16, -60000, -60000, channels))
			}
		}
	}
}
