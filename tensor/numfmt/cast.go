package numfmt

import (
	"fmt"
	"sync/atomic"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
)

// Cast converts as many values as both slices hold, each rounded once. The slices may start at
// any address. They must not overlap, unless they start together and the formats are equally wide.
// An odd count of 4-bit results leaves 0 in the top of the last byte. Cast runs on the calling
// goroutine; tensor.Cast shares the work among threads.
func Cast(dst []byte, to Format, src []byte, from Format, r Rounding) error {
	if err := r.Check(to, from); err != nil {
		return err
	}
	cast(dst, to, src, from, r)
	return nil
}

// relay is how many values go through all steps at a time, staying in the first-level cache. It
// also bounds the time spent in assembly, which cannot be preempted.
const relay = 1024

// cast is Cast with arguments known to be good.
func cast(dst []byte, to Format, src []byte, from Format, r Rounding) {
	n, steps := min(to.Count(len(dst)), from.Count(len(src))), planFor(to, from, r)
	if len(steps) == 0 {
		copy(dst[:to.Size(n)], src)
		return
	}
	frame, last := scratch.Open(nil), len(steps)-1
	defer frame.Close()
	var between [2][]byte
	for i := range min(last, len(between)) {
		between[i] = scratch.Take[byte](&frame, F64.Size(relay))
	}
	for at := 0; at < n; at += relay {
		in, count := src[from.Size(at):], min(relay, n-at)
		for i, step := range steps[:last] {
			step(between[i%2], in, count)
			in = between[i%2]
		}
		steps[last](dst[to.Size(at):], in, count)
	}
}

// plans holds the steps of each cast that has been used, because some need a table.
var plans [formatCount][formatCount][CastZero + 1][SaturateKeepNaN + 1][2]atomic.Pointer[[]step]

func planFor(to, from Format, r Rounding) []step {
	slots := &plans[to][from][r.Mode][r.Overflow]
	slot := &slots[0]
	if r.Integral {
		slot = &slots[1]
	}
	if known := slot.Load(); known != nil {
		return *known
	}
	steps := route(to, from, r.rule(to))
	if len(steps) > 0 && from.Bits() == 4 {
		steps = append([]step{unpack}, steps...)
	}
	if len(steps) > 0 && to.Bits() == 4 {
		steps = append(steps, pack)
	}
	slot.Store(&steps)
	return steps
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
