package diagnose

import (
	"math"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// values reads the elements of a contiguous tensor in any order.
type values func(i int) complex128

func valuesOf(t *tensor.Tensor) values {
	scalar := scalars[t.DType().Part()](t.Bytes())
	if t.DType().IsComplex() {
		return func(i int) complex128 { return complex(scalar(2*i), scalar(2*i+1)) }
	}
	return func(i int) complex128 { return complex(scalar(i), 0) }
}

var scalars = map[tensor.DType]func(raw []byte) func(int) float64{
	tensor.Bool: numbers[int8], tensor.Int8: numbers[int8], tensor.Int16: numbers[int16], tensor.Int32: numbers[int32], tensor.Int64: numbers[int64],
	tensor.Uint8: numbers[uint8], tensor.Uint16: numbers[uint16], tensor.Uint32: numbers[uint32], tensor.Uint64: numbers[uint64],
	tensor.Float16: halves[numfmt.Float16], tensor.BFloat16: halves[numfmt.BFloat16], tensor.Float32: numbers[float32], tensor.Float64: numbers[float64],
}

func numbers[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64](raw []byte) func(int) float64 {
	data := memory.Cast[T](raw)
	return func(i int) float64 { return float64(data[i]) }
}

func halves[H interface {
	~uint16
	Float32() float32
}](raw []byte) func(int) float64 {
	data := memory.Cast[H](raw)
	return func(i int) float64 { return float64(data[i].Float32()) }
}

// element returns the bytes of element i of a contiguous tensor.
func element(t *tensor.Tensor, i int) []byte {
	size := t.DType().Size()
	return t.Bytes()[i*size : (i+1)*size]
}

// magnitude is the larger of a value's parts.
func magnitude(v complex128) float64 { return max(math.Abs(real(v)), math.Abs(imag(v))) }

func finite(v complex128) bool { return magnitude(v) <= math.MaxFloat64 }

// distance is 0 between NaNs and between like infinities, and infinite between one and anything else.
func distance(a, b complex128) float64 {
	if d := magnitude(a - b); !math.IsNaN(d) {
		return d
	}
	apart := func(x, y float64) float64 {
		switch {
		case x == y || math.IsNaN(x) && math.IsNaN(y):
			return 0
		case math.IsNaN(x - y):
			return math.Inf(1)
		}
		return math.Abs(x - y)
	}
	return max(apart(real(a), real(b)), apart(imag(a), imag(b)))
}

// A format is a floating-point precision.
type format struct {
	name        string
	bits        int // of the significand
	minExponent int // of a normal number
}

var formats = map[tensor.DType]format{
	tensor.BFloat16: {"bfloat16", 8, -126},
	tensor.Float16:  {"float16", 11, -14},
	tensor.Float32:  {"float32", 24, -126},
	tensor.Float64:  {"float64", 53, -1022},
}

// epsilon is the distance from 1 to the next value.
func (f format) epsilon() float64 { return math.Ldexp(1, 1-f.bits) }

func (f *Failure) isFloat() bool { return f.Baseline.DType().Part().IsFloat() }

// format returns the precision of the result. Integers count as having all their bits, and a least step of 1.
func (f *Failure) format() format {
	dtype := f.Baseline.DType().Part()
	if dtype.IsFloat() {
		return formats[dtype]
	}
	return format{dtype.String(), 8 * dtype.Size(), 8*dtype.Size() - 1}
}
