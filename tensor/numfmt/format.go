package numfmt

import (
	"fmt"
	"math"
	"math/bits"
)

// A Format is a way to write a real number in 4 to 64 bits. Values of 4 bits lie two
// to a byte, the even-indexed one in the low half.
type Format uint8

// The formats. The zero Format is none of them.
const (
	F64 Format = iota + 1
	F32
	F16
	BF16
	E5M2
	E4M3FN // no infinity
	E8M0   // a power of two: no sign, zero or infinity
	HiF8   // HiFloat8, whose precision tapers away from 1
	E2M1   // no infinity or NaN, like the next
	E1M2
	S4
	S8
	S16
	S32
	S64
	U8
	U16
	U32
	U64
	formatCount
)

// A family says how a format's bits are read.
type family uint8

const (
	binary family = iota // sign, exponent and fraction, with subnormals
	powers
	tapered
	signed
	unsigned
)

type description struct {
	name   string
	bits   int
	family family

	// The rest is for floats. Codes have no sign; 0 means that the format lacks the value.
	fraction, bias         int
	largest, infinity, nan uint64
}

func ieee(name string, width, fraction int) description {
	exponents := 1 << (width - 1 - fraction)
	infinity := uint64(exponents-1) << fraction
	return description{name, width, binary, fraction, exponents/2 - 1, infinity - 1, infinity, infinity | 1<<(fraction-1)}
}

var formats = [formatCount]description{
	F64:    ieee("float64", 64, 52),
	F32:    ieee("float32", 32, 23),
	F16:    ieee("float16", 16, 10),
	BF16:   ieee("bfloat16", 16, 7),
	E5M2:   ieee("float8_e5m2", 8, 2),
	E4M3FN: {name: "float8_e4m3fn", bits: 8, fraction: 3, bias: 7, largest: 0x7e, nan: 0x7f},
	E8M0:   {name: "float8_e8m0fnu", bits: 8, family: powers, bias: 127, largest: 0xfe, nan: 0xff},
	HiF8:   {name: "hifloat8", bits: 8, family: tapered, largest: 0x6e, infinity: 0x6f, nan: 0x80},
	E2M1:   {name: "float4_e2m1fn", bits: 4, fraction: 1, bias: 1, largest: 7},
	E1M2:   {name: "float4_e1m2", bits: 4, fraction: 2, bias: 1, largest: 7},
	S4:     {name: "int4", bits: 4, family: signed},
	S8:     {name: "int8", bits: 8, family: signed},
	S16:    {name: "int16", bits: 16, family: signed},
	S32:    {name: "int32", bits: 32, family: signed},
	S64:    {name: "int64", bits: 64, family: signed},
	U8:     {name: "uint8", bits: 8, family: unsigned},
	U16:    {name: "uint16", bits: 16, family: unsigned},
	U32:    {name: "uint32", bits: 32, family: unsigned},
	U64:    {name: "uint64", bits: 64, family: unsigned},
}

func (f Format) valid() bool { return 0 < f && f < formatCount }

func (f Format) describe() *description {
	if !f.valid() {
		return &formats[0]
	}
	return &formats[f]
}

// String returns the format's name in NumPy or ml_dtypes, where it has one.
func (f Format) String() string {
	if !f.valid() {
		return fmt.Sprintf("format(%d)", f)
	}
	return formats[f].name
}

// Bits returns the width of a value, or 0 if f is not a format.
func (f Format) Bits() int { return f.describe().bits }

// IsInteger reports whether f is one of S4 to U64.
func (f Format) IsInteger() bool { return f.describe().family >= signed }

// Value returns the number that code stands for. Only 64-bit integers can be rounded.
func (f Format) Value(code uint64) float64 {
	if !f.valid() {
		return math.NaN()
	}
	return math.Float64frombits(formats[F64].encode(formats[f].decode(code), rule{mode: CastRint}))
}

// Code returns the bits of x rounded to f. CastHybrid, which needs a narrower source, acts as CastRound.
func (f Format) Code(x float64, r Rounding) uint64 {
	if !f.valid() {
		return 0
	}
	return convert(math.Float64bits(x), f, F64, r.rule(f))
}

// A number is a value of any format, held exactly: ±mantissa·2^exponent. The mantissa of a NaN
// is its payload, from the top bit down.
type number struct {
	mantissa uint64
	exponent int
	negative bool
	class    class
}

type class uint8

const (
	finite class = iota
	infinite
	notANumber
)

// log2 returns ⌊log₂|x|⌋, or the least int for zero.
func (x number) log2() int {
	if x.mantissa == 0 {
		return math.MinInt
	}
	return x.exponent + bits.Len64(x.mantissa) - 1
}

func (d *description) signBit() uint64 { return 1 << (d.bits - 1) }
func (d *description) mask() uint64    { return math.MaxUint64 >> (64 - d.bits) }

func (d *description) decode(code uint64) number {
	code &= d.mask()
	negative, magnitude := code&d.signBit() != 0, code&^d.signBit()
	switch {
	case d.family == unsigned, d.family == signed && !negative:
		return number{mantissa: code}
	case d.family == signed:
		return number{mantissa: -code & d.mask(), negative: true}
	case d.family != binary && code == d.nan:
		return number{class: notANumber}
	case d.family == powers:
		return number{mantissa: 1, exponent: int(code) - d.bias}
	case d.infinity != 0 && magnitude == d.infinity:
		return number{class: infinite, negative: negative}
	case d.family == tapered:
		return decodeTapered(magnitude, negative)
	case magnitude > d.largest && d.infinity == 0:
		return number{class: notANumber, negative: negative}
	case magnitude > d.largest:
		return number{class: notANumber, negative: negative, mantissa: magnitude << (64 - d.fraction)}
	}
	binade := max(magnitude>>d.fraction, 1) - 1
	return number{mantissa: magnitude - binade<<d.fraction, exponent: int(binade) + 1 - d.bias - d.fraction, negative: negative}
}
