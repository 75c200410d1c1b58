package taps

import (
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
)

func TestOneNarrowImageGivesEveryThreadAStrip(t *testing.T) {
	const threads, rows = 64, 50 * 76
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
	for _, width := range []int{1, 16, 40, 256} {
		s := Scatter[float32]{
			Dst: slices.Repeat([]float32{7}, rows*width), Images: 1, Width: width, Items: rows, Reach: func(item int) Span { return Span{item, item + 1} },
		}
		var strips, visits atomic.Int64
		ones := slices.Repeat([]float32{1}, width)
		err := s.Run(nil, func(strip *Strip[float32]) {
			strips.Add(1)
			for item := range rows {
				if strip.Takes(item) {
					visits.Add(int64(strip.Hi - strip.Lo))
					strip.AddAt(ones, slices.Repeat([]int32{int32(item)}, width))
				}
			}
		})
		if err != nil || strips.Load() < threads || visits.Load() != int64(len(s.Dst)) || slices.Min(s.Dst) != 1 || slices.Max(s.Dst) != 1 {
			t.Errorf("width %d: %d strips, %d visits, values from %v to %v: %v", width, strips.Load(), visits.Load(), slices.Min(s.Dst), slices.Max(s.Dst), err)
		}
	}
}
