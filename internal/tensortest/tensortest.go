// Package tensortest makes seeded tensors for tests, and reads and writes them one
// element at a time, independently of the strided-copy engine.
package tensortest

import (
	"bytes"
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
)

// Rand is a seeded source of test data.
type Rand struct{ *rand.Rand }

// Seeds runs a test for each of the seeds 0 to n−1. A failure names its seed, and
// -run 'Test/seed' repeats it.
func Seeds(t *testing.T, n int, test func(t *testing.T, r Rand)) {
	t.Helper()
	for seed := range n {
		if !t.Run(strconv.Itoa(seed), func(t *testing.T) { test(t, NewRand(seed)) }) {
			return
		}
	}
}

// NewRand returns the source with a seed.
func NewRand(seed int) Rand { return Rand{rand.New(rand.NewPCG(uint64(seed), 0))} }

// Pick returns one of the choices.
func Pick[T any](r Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// Coin returns true half the time.
func (r Rand) Coin() bool { return r.IntN(2) == 0 }

// Blank returns zeros in a random layout: row-major, or permuted with gaps.
func (r Rand) Blank(dtype tensor.DType, shape ...int) *tensor.Tensor {
	if r.Coin() {
		return tensor.Must(tensor.New(dtype, shape...))
	}
	strides, step := make([]int, len(shape)), Pick(r, 1, 1, 1, 2)
	for _, axis := range r.Perm(len(shape)) {
		strides[axis] = step
		step = step*shape[axis] + Pick(r, 0, 0, 3)
	}
	return tensor.Must(tensor.FromBytes(dtype, memory.Alloc((step+1)*dtype.Size()), shape, strides))
}

// Uniform returns values in [lo, hi), in a random layout.
func (r Rand) Uniform(dtype tensor.DType, lo, hi float64, shape ...int) *tensor.Tensor {
	values := make([]float64, strided.Count(shape)*dtype.Size()/dtype.Part().Size())
	for i := range values {
		values[i] = lo + (hi-lo)*r.Float64()
	}
	return r.Holding(dtype, values, shape...)
}

// Holding returns the row-major values, rounded to dtype, in a random layout.
func (r Rand) Holding(dtype tensor.DType, values []float64, shape ...int) *tensor.Tensor {
	t := r.Blank(dtype, shape...)
	parts := dtype.Size() / dtype.Part().Size()
	for i := range t.Len() {
		tensor.Encode(Element(t, shape, i), dtype, values[i*parts:][:parts])
	}
	return t
}

// Element returns the bytes of t at a row-major position of a shape to which t broadcasts.
func Element(t *tensor.Tensor, shape []int, position int) []byte {
	offset := 0
	for back := 1; back <= t.Rank(); back++ {
		size := shape[len(shape)-back]
		offset += position % size % t.Shape()[t.Rank()-back] * t.Strides()[t.Rank()-back]
		position /= size
	}
	return t.Bytes()[offset*t.DType().Size():][:t.DType().Size()]
}

// Values returns t's values in row-major order, broadcast to a shape if one is given.
func Values(t *tensor.Tensor, shape ...int) []float64 {
	if shape == nil {
		shape = t.Shape()
	}
	parts := t.DType().Size() / t.DType().Part().Size()
	values := make([]float64, strided.Count(shape)*parts)
	for i := range strided.Count(shape) {
		tensor.Decode(values[i*parts:][:parts], t.DType(), Element(t, shape, i))
	}
	return values
}

// Epsilon returns the distance from 1 to the next value of a dtype, or 0 for integers.
func Epsilon(dtype tensor.DType) float64 {
	return map[tensor.DType]float64{
		tensor.Float16: 0x1p-10, tensor.BFloat16: 0x1p-7, tensor.Float32: 0x1p-23, tensor.Float64: 0x1p-52,
	}[dtype.Part()]
}

// Close requires got to hold want, within Epsilon·|want| + absolute. NaN must meet NaN.
func Close(t *testing.T, got *tensor.Tensor, want []float64, absolute float64) {
	t.Helper()
	values, epsilon := Values(got), Epsilon(got.DType())
	if len(values) != len(want) {
		t.Fatalf("got %v, want %d values", got, len(want))
	}
	for i, v := range values {
		if within := math.Abs(v-want[i]) <= epsilon*math.Abs(want[i])+absolute; !within && v != want[i] && (!math.IsNaN(v) || !math.IsNaN(want[i])) {
			t.Fatalf("%v with strides %v: value %d is %v, want %v", got, got.Strides(), i, v, want[i])
		}
	}
}

// SameOnAnyThreads requires run to give the same bits on 1, 2 and 5 threads.
func SameOnAnyThreads(t *testing.T, run func(cx *compute.Context) (*tensor.Tensor, error)) {
	t.Helper()
	sameOnThreads(t, run, 2, 5)
}

// SameOnManyThreads is SameOnAnyThreads for a call that shares its work in another way on a large machine.
func SameOnManyThreads(t *testing.T, run func(cx *compute.Context) (*tensor.Tensor, error)) {
	t.Helper()
	sameOnThreads(t, run, 2, 5, 64)
}

func sameOnThreads(t *testing.T, run func(cx *compute.Context) (*tensor.Tensor, error), counts ...int) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(counts[len(counts)-1]))
	want := tensor.Must(run(&compute.Context{Threads: 1}))
	for _, threads := range counts {
		if got := tensor.Must(run(&compute.Context{Threads: threads})); !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Errorf("%d threads give other bits than 1", threads)
		}
	}
}

// Refused requires an error that contains all the words.
func Refused(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got error %v, want one with %q", err, word)
		}
	}
}

// Floats lists the real float dtypes.
var Floats = []tensor.DType{tensor.Float16, tensor.BFloat16, tensor.Float32, tensor.Float64}

// Context returns a context for either instance of an operator.
func (r Rand) Context() *compute.Context {
	return Pick(r, nil, &compute.Context{Reference: true}, &compute.Context{Scratch: new(compute.Scratch)})
}
