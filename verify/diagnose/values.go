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
func magnitude(v complex128) float64 { return larger(math.Abs(real(v)), math.Abs(imag(v))) }

// larger and smaller are max and min for numbers that have no sign bit. Their bits are in the same order,
// with NaN last, and are several times quicker to compare.
func larger(x, y float64) float64 {
	return math.Float64frombits(max(math.Float64bits(x), math.Float64bits(y)))
}

func smaller(x, y float64) float64 {
	return math.Float64frombits(min(math.Float64bits(x), math.Float64bits(y)))
}

func finite(v complex128) bool { return magnitude(v) <= math.MaxFloat64 }

// distance is 0 between NaNs and between like infinities, and infinite between one and anything else.
func distance(a, b complex128) float64 {
	if d := magnitude(a - b); !math.IsNaN(d) {
		return d
	}
	return max(apart(real(a), real(b)), apart(imag(a), imag(b)))
}

// apart is distance for scalars.
func apart(x, y float64) float64 {
	switch {
	case x == y || math.IsNaN(x) && math.IsNaN(y):
		return 0
	case math.IsNaN(x - y):
		return math.Inf(1)
	}
	return math.Abs(x - y)
}

// A format is a precision.
type format struct {
	name        string
	bits        int // of the significand
	minExponent int // of a normal number
	isFloat     bool
}

var formats = map[tensor.DType]format{
	tensor.BFloat16: {"bfloat16", 8, -126, true},
	tensor.Float16:  {"float16", 11, -14, true},
	tensor.Float32:  {"float32", 24, -126, true},
	tensor.Float64:  {"float64", 53, -1022, true},
}

// epsilon is the distance from 1 to the next value.
func (f format) epsilon() float64 { return powerOfTwo(1 - f.bits) }

// powerOfTwo is math.Ldexp(1, exponent) within the range of normal numbers.
func powerOfTwo(exponent int) float64 { return math.Float64frombits(uint64(1023+exponent) << 52) }

// formatOf returns the precision of a dtype. Integers count as having all their bits, and a least step of 1.
func formatOf(dtype tensor.DType) format {
	if dtype = dtype.Part(); dtype.IsFloat() {
		return formats[dtype]
	}
	return format{dtype.String(), 8 * dtype.Size(), 8*dtype.Size() - 1, false}
}
