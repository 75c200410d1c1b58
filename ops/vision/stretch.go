package vision

import "github.com/opkiln/opkiln/internal/gemm"

// A stretch is so many consecutive pixels, taps or channels.
type stretch struct{ first, count int }

func (s stretch) end() int { return s.first + s.count }

// evenPart returns piece i of n things.
func evenPart(n, unit, pieces, i int) (s stretch) {
	s.first, s.count = gemm.Share(n, unit, pieces, i)
	return s
}

// fromChannel returns a map from where a channel starts. It may have no pixels.
func fromChannel[E any](values []E, start int) []E { return values[min(start, len(values)):] }
