package strided

import (
	"encoding/binary"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
)

// Fill sets every element of s to v. The size of E is a power of two.
func Fill[E any](s []E, v E) {
	done := 0
	if size := memory.SizeOf[E](); size <= 8 && len(s) >= shortRow*2 {
		bytes := memory.Cast[byte](s)
		simd.Best.Fill(bytes, repeated(memory.Cast[byte]([]E{v})))
		done = len(bytes) &^ 7 / size
	}
	for i := done; i < len(s); i++ {
		s[i] = v
	}
}

// repeated returns a word full of copies of an element. A load wider than the element would wait for all earlier stores.
func repeated(element []byte) uint64 {
	switch len(element) {
	case 1:
		return 0x0101010101010101 * uint64(element[0])
	case 2:
		return 0x0001000100010001 * uint64(binary.LittleEndian.Uint16(element))
	case 4:
		return 0x0000000100000001 * uint64(binary.LittleEndian.Uint32(element))
	default:
		return binary.LittleEndian.Uint64(element)
	}
}

// Cycle fills s with repeats of its first period ≥ 1 elements.
func Cycle[E any](s []E, period int) {
	const cached = 8 << 10 // bytes up to which the run that is copied doubles
	for done := period; done < len(s); {
		if done += copy(s[done:], s[:period]); period*memory.SizeOf[E]() < cached {
			period = done
		}
	}
}

// Zero clears the elements of one tile, of a shape that is not empty.
func Zero(shape []int, v View) {
	views := [1]View{v}
	s := Join(shape, views[:])
	outer, run := s.Rank, v.Width
	if views[0].Strides[outer-1] == 1 {
		outer--
		run *= s.Shape[outer]
	}
	var index Dims
	for more := true; more; more = Next(index[:outer], s.Shape[:outer]) {
		clear(views[0].From(index[:outer])[:run])
	}
}
