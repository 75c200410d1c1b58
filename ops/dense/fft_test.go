package dense_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"sync"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
)

type fftFunc = func(cx *compute.Context, dst, x *tensor.Tensor, p dense.FFTParams) (*tensor.Tensor, error)

// fftNoise returns a row-major tensor of values in [−1, 1).
func fftNoise(r tensortest.Rand, dtype tensor.DType, shape ...int) *tensor.Tensor {
	x := tensor.Must(tensor.New(dtype, shape...))
	values := make([]float64, x.Len()*dtype.Size()/dtype.Part().Size())
	for i := range values {
		values[i] = 2*r.Float64() - 1
	}
	tensor.Encode(x.Bytes(), dtype, values)
	return x
}

// fftNumbers returns the elements of a real or complex tensor in row-major order.
func fftNumbers(x *tensor.Tensor) []complex128 {
	numbers := make([]complex128, x.Len())
	if x.DType().IsComplex() {
		tensor.Read(memory.Cast[float64](numbers), x, 0)
		return numbers
	}
	for i, v := range tensortest.Values(x) {
		numbers[i] = complex(v, 0)
	}
	return numbers
}

// fftElement is one element of a transform of x, which has one batch dimension, as a single sum.
func fftElement(x []complex128, shape, lengths, at []int, sign float64, toReal bool) (sum complex128) {
	index, last := make([]int, len(shape)), len(lengths)
	for _, v := range x {
		read, turns := index[0] == at[0], 0.0
		for axis, n := range lengths {
			read = read && index[axis+1] < n
			turns += float64(index[axis+1]*at[axis+1]%n) / float64(n)
		}
		term := v * cmplx.Rect(1, sign*2*math.Pi*turns)
		switch k, n := index[last], lengths[last-1]; {
		case !read:
		case !toReal:
			sum += term
		case k == 0 || 2*k == n:
			sum += complex(real(term), 0)
		case 2*k < n:
			sum += complex(2*real(term), 0)
		}
		strided.Next(index, shape)
	}
	return sum
}

func TestFFTFitsAnyLayoutAndDType(t *testing.T) {
	tensortest.Seeds(t, 200, func(t *testing.T, r tensortest.Rand) {
		p := dense.FFTParams{Inverse: r.Coin(), Scale: new(tensortest.Pick(r, 1, -0.25))}
		in, out := []int{r.IntN(4)}, []int{}
		for range 1 + r.IntN(3) {
			n := 1 + r.IntN(7)
			p.Lengths, in = append(p.Lengths, n), append(in, tensortest.Pick(r, n, n, r.IntN(9)))
		}
		out = append(append(out, in[0]), p.Lengths...)
		from := tensortest.Pick(r, tensor.Complex32, tensor.Complex64, tensor.Complex128)
		transform, to, sign := dense.FFT, from, -1.0
		switch r.IntN(3) {
		case 0:
			transform, from, out[len(out)-1] = dense.FFTRealToComplex, from.Part(), out[len(out)-1]/2+1
		case 1:
			transform, to, sign = dense.FFTComplexToReal, to.Part(), 1
		default:
			if p.Inverse {
				sign = 1
			}
		}
		x := r.Blank(from, in...)
		if err := tensor.Copy(nil, x, fftNoise(r, from, in...)); err != nil {
			t.Fatal(err)
		}
		y, err := transform(r.Context(), tensortest.Pick(r, nil, r.Blank(to, out...)), x, p)
		if err != nil || y.DType() != to || !slices.Equal(y.Shape(), out) {
			t.Fatalf("got %v and %v, want %v%v", y, err, to, out)
		}
		numbers, at := fftNumbers(x), make([]int, len(out))
		for _, got := range fftNumbers(y) {
			want := complex(*p.Scale, 0) * fftElement(numbers, in, p.Lengths, at, sign, !to.IsComplex())
			if e := cmplx.Abs(got - want); e > 100*tensortest.Epsilon(max(to.Part(), tensor.Float32))+tensortest.Epsilon(to.Part())*cmplx.Abs(want) || math.IsNaN(e) {
				t.Fatalf("%v to %v: element %v is %v, want %v", x, y, at, got, want)
			}
			strided.Next(at, out)
		}
	})
}

func TestFFTInPlace(t *testing.T) {
	x, p := fftNoise(tensortest.NewRand(1), tensor.Complex64, 2, 3, 20, 48), dense.FFTParams{Lengths: []int{20, 48}}
	want := tensor.Must(dense.FFT(nil, nil, x, p))
	if got := tensor.Must(dense.FFT(nil, x, x, p)); !slices.Equal(got.Bytes(), want.Bytes()) {
		t.Error("the result in place differs")
	}
}

func TestFFTIgnoresImaginaryPartsOfRealBins(t *testing.T) {
	nan := math.NaN()
	for n, bins := range map[int][]complex128{2: {complex(1, nan), complex(0, nan)}, 3: {complex(1, nan), 0}} {
		y := tensor.Must(dense.FFTComplexToReal(nil, nil, tensor.Must(tensor.Of(bins)), dense.FFTParams{Lengths: []int{n}}))
		tensortest.Close(t, y, slices.Repeat([]float64{1}, n), 0)
	}
}

func TestFFTIsTheSameOnAnyThreads(t *testing.T) {
	for _, shape := range [][]int{{300, 400}, {200, 101}, {1, 300_000}, {1, 20_011}, {3, 192, 320}, {1, 20, 34, 70}} {
		for dtype, transforms := range map[tensor.DType][]fftFunc{tensor.Float32: {dense.FFTRealToComplex}, tensor.Complex64: {dense.FFT, dense.FFTComplexToReal}} {
			x, p := fftNoise(tensortest.NewRand(1), dtype, shape...), dense.FFTParams{Lengths: shape[1:], Plan: new(dense.FFTPlan)}
			for _, transform := range transforms {
				tensortest.SameOnAnyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) { return transform(cx, nil, x, p) })
			}
		}
	}
}

func TestFFTPlanServesDifferentCallsAtOnce(t *testing.T) {
	x, plan := fftNoise(tensortest.NewRand(1), tensor.Complex64, 5, 60), new(dense.FFTPlan)
	var calls sync.WaitGroup
	for i := range 16 {
		calls.Go(func() {
			cx := &compute.Context{Reference: i&8 != 0}
			p := dense.FFTParams{Lengths: []int{60 + i&1}, Inverse: i&2 != 0, Scale: new(float64(1 + i&4))}
			want := tensor.Must(dense.FFT(cx, nil, x, p))
			p.Plan = plan
			for range 3 {
				if !slices.Equal(tensor.Must(dense.FFT(cx, nil, x, p)).Bytes(), want.Bytes()) {
					t.Errorf("call %d differs with a shared plan", i)
				}
			}
		})
	}
	calls.Wait()
}

func TestFFTStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	x := tensor.Must(tensor.New(tensor.Complex64, 8, 8))
	for _, lengths := range [][]int{{8}, {8, 8}} {
		if _, err := dense.FFT(&compute.Context{Cancel: ctx}, nil, x, dense.FFTParams{Lengths: lengths}); !errors.Is(err, context.Canceled) {
			t.Errorf("lengths %v: the error is %v", lengths, err)
		}
	}
}

func TestFFTRefusals(t *testing.T) {
	reals, complexes := tensor.Must(tensor.New(tensor.Float32, 2, 8)), tensor.Must(tensor.New(tensor.Complex64, 2, 8))
	for _, c := range []struct {
		transform fftFunc
		dst, x    *tensor.Tensor
		lengths   []int
		want      string
	}{
		{dense.FFT, nil, nil, []int{8}, "a tensor"},
		{dense.FFT, nil, reals, []int{8}, "complex32 or"},
		{dense.FFTComplexToReal, nil, reals, []int{8}, "complex32 or"},
		{dense.FFTRealToComplex, nil, complexes, []int{8}, "float16 or"},
		{dense.FFT, nil, complexes, nil, "Lengths"},
		{dense.FFT, nil, complexes, []int{0}, "Lengths"},
		{dense.FFT, nil, complexes, []int{2, -8}, "Lengths"},
		{dense.FFT, nil, complexes, []int{1, 1, 2, 8}, "Lengths"},
		{dense.FFT, nil, complexes, []int{1, 2, 8}, "a dimension for each"},
		{dense.FFT, nil, complexes, []int{math.MaxInt}, "memory"},
		{dense.FFTRealToComplex, nil, reals, []int{math.MaxInt / 2, math.MaxInt / 2}, "memory"},
		{dense.FFT, reals, complexes, []int{8}, "dtype complex64"},
		{dense.FFTRealToComplex, complexes, reals, []int{8}, "shape [2 5]"},
		{dense.FFTComplexToReal, reals, complexes, []int{14}, "shape [2 14]"},
	} {
		_, err := c.transform(nil, c.dst, c.x, dense.FFTParams{Lengths: c.lengths})
		tensortest.Refused(t, err, "dense.FFT", c.want)
	}
}

func BenchmarkFFT(b *testing.B) {
	bench := func(name string, transform fftFunc, dtype tensor.DType, shapes ...[]int) {
		for _, shape := range shapes {
			b.Run(fmt.Sprint(name, shape), func(b *testing.B) {
				x, p := fftNoise(tensortest.NewRand(1), dtype, shape...), dense.FFTParams{Lengths: shape[1:], Plan: new(dense.FFTPlan)}
				dst := tensor.Must(transform(nil, nil, x, p))
				b.ReportAllocs()
				b.SetBytes(int64(len(x.Bytes()) + len(dst.Bytes())))
				for b.Loop() {
					_, _ = transform(nil, dst, x, p)
				}
			})
		}
	}
	bench("complex", dense.FFT, tensor.Complex64,
		[]int{1, 1024}, []int{1024, 1024}, []int{1 << 16, 16}, []int{256, 1021}, []int{1, 1 << 20}, []int{16, 256, 256}, []int{1, 64, 64, 64})
	bench("real", dense.FFTRealToComplex, tensor.Float32, []int{3000, 400}, []int{3000, 405}, []int{1, 1 << 20}, []int{16, 256, 256})
}

// TestFFTInSlabs takes batches too large to be copied at once, of small and of large items.
func TestFFTInSlabs(t *testing.T) {
	r := tensortest.NewRand(7)
	for _, shape := range [][]int{{1501, 90}, {3, 701, 90}, {2, 70000}} {
		last := len(shape) - 1
		x, p := r.Uniform(tensor.Float32, -1, 1, shape...), dense.FFTParams{Lengths: []int{shape[last] / 5 * 6}, Plan: new(dense.FFTPlan)}
		padded := tensor.Must(tensor.New(tensor.Float32, append(shape[:last:last], p.Lengths...)...))
		if err := tensor.Copy(nil, tensor.Must(padded.Slice(last, 0, shape[last])), x); err != nil {
			t.Fatal(err)
		}
		got, want := tensor.Must(dense.FFTRealToComplex(nil, nil, x, p)), tensor.Must(dense.FFTRealToComplex(nil, nil, padded, p))
		for i, z := range tensor.Data[complex64](want) {
			if !(cmplx.Abs(complex128(tensor.Data[complex64](got)[i]-z)) < 1e-3) {
				t.Fatalf("%v: number %d differs", shape, i)
			}
		}
		tensortest.SameOnAnyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) { return dense.FFTRealToComplex(cx, nil, x, p) })
	}
}
