package simd

import (
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
)

// A Stream is values that are read or written piece by piece. If they are stored in a half format, each
// piece passes through a buffer that stays in the cache, and no copy of the whole is made.
type Stream[T Float] struct {
	Values []T // all of them, or else the buffer
	Halves []uint16
	Half   *HalfKernels // nil unless the values are halves, and T is float32
}

// StreamOf returns the stream that needs no conversion.
func StreamOf[T Float](values []T) Stream[T] { return Stream[T]{Values: values} }

// Buffered returns the stream for one goroutine's Room and Read, of n values at most.
func (s Stream[T]) Buffered(frame *scratch.Frame, n int) Stream[T] {
	if s.Half != nil {
		s.Values = scratch.Take[T](frame, n)
	}
	return s
}

// Room returns where to compute n values from at on, for Commit: in their place, or in the buffer.
func (s *Stream[T]) Room(at, n int) []T {
	if s.Half != nil {
		at = 0
	}
	return s.Values[at : at+n]
}

// Commit makes sure that the stream holds the values from Room.
func (s *Stream[T]) Commit(at int, values []T) {
	if s.Half != nil {
		s.Write(at, values)
	}
}

// Read is Room, holding the values.
func (s *Stream[T]) Read(at, n int) []T {
	if s.Half != nil {
		s.CopyTo(s.Values[:n], at)
		at = 0
	}
	return s.Values[at : at+n]
}

// CopyTo fills dst with the values from at on.
func (s *Stream[T]) CopyTo(dst []T, at int) {
	if s.Half == nil {
		copy(dst, s.Values[at:at+len(dst)])
	} else {
		convertInPieces(s.Half.Widen, memory.Cast[float32](dst), s.Halves[at:at+len(dst)])
	}
}

// Write is the reverse of CopyTo.
func (s *Stream[T]) Write(at int, src []T) {
	if s.Half == nil {
		copy(s.Values[at:at+len(src)], src)
	} else {
		convertInPieces(s.Half.Narrow, s.Halves[at:at+len(src)], memory.Cast[float32](src))
	}
}

// Clear sets all values to 0.
func (s *Stream[T]) Clear() {
	clear(s.Values)
	clear(s.Halves)
}

// Prefetch asks the cache for count runs of n values, which start stride apart from at on. They may lie beyond the end.
func (s *Stream[T]) Prefetch(at, stride, n, count int) {
	bytes, size := memory.Cast[byte](s.Values), memory.SizeOf[T]()
	if s.Half != nil {
		bytes, size = memory.Cast[byte](s.Halves), 2
	}
	Best.prefetchRows(bytes[min(at*size, len(bytes)):], stride*size, n*size, count)
}

// convertInPieces keeps each call into assembly short.
func convertInPieces[To, From any](convert func([]To, []From), dst []To, src []From) {
	const piece = 1 << 17
	for ; len(dst) > piece; dst, src = dst[piece:], src[piece:] {
		convert(dst[:piece], src)
	}
	convert(dst, src)
}
