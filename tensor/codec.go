package tensor

import (
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// Working is a type in which operators compute.
type Working interface {
	float32 | float64 | int32 | int64
}

// Decode converts the leading raw elements of Bool, or of a dtype that has a Format, into dst, as
// many as both hold. A complex or packed element counts as two values. The rules are Convert's.
func Decode[T Working](dst []T, dtype DType, raw []byte) {
	recast(memory.Cast[byte](dst), DTypeOf[T]().Format(), raw, dtype.readAs())
}

// Encode is the reverse of Decode.
func Encode[T Working](raw []byte, dtype DType, src []T) {
	if dtype != Bool {
		recast(raw, dtype.Format(), memory.Cast[byte](src), DTypeOf[T]().Format())
		return
	}
	truth := memory.Cast[bool](raw)
	for i, v := range src[:min(len(src), len(truth))] {
		truth[i] = v != 0
	}
}

// recast casts by Convert's rules. It leaves dst as it is if either side has no format.
func recast(dst []byte, to numfmt.Format, src []byte, from numfmt.Format) {
	r := numfmt.Rounding{Mode: numfmt.CastRint, Overflow: numfmt.NoSaturate}
	if to.IsInteger() && !from.IsInteger() {
		r = numfmt.Rounding{Mode: numfmt.CastTrunc, Overflow: numfmt.Saturate}
	}
	_ = numfmt.Cast(dst, to, src, from, r)
}
