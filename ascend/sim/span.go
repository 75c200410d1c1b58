package sim

import "iter"

// A span is a pattern of bytes, counted from a tensor's start: a run, repeated on up to two levels.
type span struct {
	offset, bytes int
	inner, outer  level
}

type level struct{ count, pitch int }

// run returns the span of so many bytes at an offset.
func run(offset, bytes int) span { return span{offset, bytes, level{count: 1}, level{count: 1}} }

// times returns count copies of s, each pitch bytes after the start of the last. A span takes it twice at most.
func (s span) times(count, pitch int) span {
	if s.outer.count != 1 {
		panic("sim: a span has only two levels")
	}
	if s.inner.count == 1 {
		s.inner = level{count, pitch}
	} else {
		s.outer = level{count, pitch}
	}
	return s
}

func (s span) isEmpty() bool { return s.bytes <= 0 || s.inner.count <= 0 || s.outer.count <= 0 }

// extent returns the first byte, and the one after the last.
func (s span) extent() (lo, hi int) {
	a, b := (s.inner.count-1)*s.inner.pitch, (s.outer.count-1)*s.outer.pitch
	return s.offset + min(a, 0) + min(b, 0), s.offset + s.bytes + max(a, 0) + max(b, 0)
}

// merged returns the same bytes, with runs that touch made one.
func (s span) merged() span {
	for _, l := range [...]*level{&s.inner, &s.outer, &s.inner} {
		if 0 <= l.pitch && l.pitch <= s.bytes {
			s.bytes += (l.count - 1) * l.pitch
			*l = level{count: 1}
		}
	}
	return s
}

// runs yields the start and end of each run.
func (s span) runs() iter.Seq2[int, int] {
	return func(yield func(lo, hi int) bool) {
		for i := range s.outer.count {
			for j := range s.inner.count {
				if lo := s.offset + i*s.outer.pitch + j*s.inner.pitch; !yield(lo, lo+s.bytes) {
					return
				}
			}
		}
	}
}
