package numfmt

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/memory"
)

// Cast converts as many values as both slices hold, each rounded once. The slices may start at
// any address. They must not overlap, unless they start together and the formats are equally wide.
// An odd count of 4-bit results leaves 0 in the top of the last byte. Cast runs on the calling
// goroutine; tensor.Cast shares the work among threads.
func Cast(dst []byte, to Format, src []byte, from Format, r Rounding) error {
	if err := r.Check(to, from); err != nil {
		return err
	}
	rule := r.rule(to)
	for i := range min(to.Count(len(dst)), from.Count(len(src))) {
		to.Store(dst, i, convert(from.Load(src, i), to, from, rule))
	}
	return nil
}

// Check returns the error that Cast would. Chip.Rounding knows what hardware allows.
func (r Rounding) Check(to, from Format) error {
	var reason string
	switch {
	case !to.valid() || !from.valid():
		reason = "there is no such format"
	case r.Mode > CastZero || r.Overflow > SaturateKeepNaN:
		reason = fmt.Sprintf("there is no rounding %d with overflow %d", r.Mode, r.Overflow)
	case r.Mode == CastHybrid && (to != HiF8 || (from != F32 && from != F16)):
		reason = "CAST_HYBRID is defined only from float32 or float16 to hifloat8"
	case r.Integral && to != from:
		reason = "rounding to whole numbers keeps the format"
	default:
		return nil
	}
	return fmt.Errorf("numfmt: cannot cast %v to %v: %s", from, to, reason)
}

// Decode is Cast to float64, which is exact but for 64-bit integers.
func Decode(dst []float64, from Format, src []byte) error {
	return Cast(memory.Cast[byte](dst), F64, src, from, Rounding{})
}

// Count returns how many values fit in so many bytes.
func (f Format) Count(bytes int) int {
	if f.Bits() == 4 {
		return 2 * bytes
	}
	return bytes / max(f.Bits()/8, 1)
}

// Size returns how many bytes n values take.
func (f Format) Size(n int) int {
	if f.Bits() == 4 {
		return (n + 1) / 2
	}
	return f.Bits() / 8 * n
}

// Load returns the code of value i.
func (f Format) Load(data []byte, i int) uint64 {
	switch f.Bits() {
	case 4:
		return uint64(data[i/2] >> (i % 2 * 4) & 0xf)
	case 8:
		return uint64(data[i])
	case 16:
		return uint64(memory.Cast[uint16](data)[i])
	case 32:
		return uint64(memory.Cast[uint32](data)[i])
	default:
		return memory.Cast[uint64](data)[i]
	}
}

// Store sets value i to the low bits of code.
func (f Format) Store(data []byte, i int, code uint64) {
	switch f.Bits() {
	case 4:
		shift := i % 2 * 4
		data[i/2] = data[i/2]&^(0xf<<shift) | byte(code&0xf)<<shift
	case 8:
		data[i] = byte(code)
	case 16:
		memory.Cast[uint16](data)[i] = uint16(code)
	case 32:
		memory.Cast[uint32](data)[i] = uint32(code)
	default:
		memory.Cast[uint64](data)[i] = code
	}
}
