package taps

import (
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
)

// diagonal has an item for each row, which adds 1 to it.
type diagonal struct {
	rows           int
	strips, visits atomic.Int64
}

func (*diagonal) Reach(item int) Span { return Span{item, item + 1} }

func (d *diagonal) Spread(strip Strip[float32]) {
	d.strips.Add(1)
	ones := slices.Repeat([]float32{1}, strip.Hi-strip.Lo)
	for item := range d.rows {
		if strip.Takes(item) {
			d.visits.Add(int64(len(ones)))
			strip.AddAt(ones, slices.Repeat([]int32{int32(item)}, len(ones)))
		}
	}
}

func TestOneNarrowImageGivesEveryThreadAStrip(t *testing.T) {
	const threads, rows = 64, 50 * 76
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
	for _, width := range []int{1, 16, 40, 256} {
		d := &diagonal{rows: rows}
		s := Scatter[float32]{Spreader: d, Dst: slices.Repeat([]float32{7}, rows*width), Images: 1, Width: width, Items: rows}
		err := s.Run(nil)
		if err != nil || d.strips.Load() < threads || d.visits.Load() != int64(len(s.Dst)) || slices.Min(s.Dst) != 1 || slices.Max(s.Dst) != 1 {
			t.Errorf("width %d: %d strips, %d visits, values from %v to %v: %v", width, d.strips.Load(), d.visits.Load(), slices.Min(s.Dst), slices.Max(s.Dst), err)
		}
	}
}
