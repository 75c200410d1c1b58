package taps

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// A Scatter is a backward pass in which each channel has taps of its own, so that sorting them would
// cost more than applying them. Each task owns a strip of the destination, and adds to it the items that
// reach it. As all go through the items in order, no sum depends on the strips.
type Scatter[T simd.Float] struct {
	Spreader[T]
	Dst           []T // [Images, rows, Width], and not empty
	Images, Width int

	Items int
	// Halo is how many rows beyond either end of its Span a task may write.
	Halo int
}

// A Spreader is the operator of a Scatter.
type Spreader[T simd.Float] interface {
	// Reach bounds the rows of its image to which an item adds.
	Reach(item int) Span
	// Spread adds to a strip the items that it takes, in order.
	Spread(Strip[T])
}

// A Span is the rows [First, End).
type Span struct{ First, End int }

// Meets reports whether the spans share a row.
func (s Span) Meets(other Span) bool { return max(s.First, other.First) < min(s.End, other.End) }

// SpanOf returns the least span around some rows, apart from negative ones.
func SpanOf(rows []int32) Span {
	first, last := uint32(math.MaxInt32), int32(-1)
	for _, row := range rows {
		first, last = min(first, uint32(row)), max(last, row)
	}
	return Span{int(first), int(last) + 1}
}

// A Strip is the channels [Lo, Hi) of some rows of one image.
type Strip[T simd.Float] struct {
	Span
	Image, Lo, Hi int

	// Values start as zeros. Channel Lo of row r is at (r − Origin)·Stride.
	Values         []T
	Origin, Stride int

	reach []Span // of each item; nil if the strip has all rows
}

// IsBand reports whether the strip has only some rows of its image. If not, its Origin is 0.
func (s *Strip[T]) IsBand() bool { return s.reach != nil }

// Takes reports whether an item of the strip's image may add to its rows.
func (s *Strip[T]) Takes(item int) bool { return !s.IsBand() || s.Meets(s.reach[item]) }

// AddAt adds each of values, which are the strip's channels, to the row that rows has for it, unless that is
// −1 or another strip's. The Scatter has no Halo. Inlined, its loop would run out of registers.
//
//go:noinline
func (s *Strip[T]) AddAt(values []T, rows []int32) {
	own, stride, origin := s.Values, s.Stride, s.Origin
	for channel, row := range rows[:len(values)] {
		if at := (int(row)-origin)*stride + channel; uint(at) < uint(len(own)) { // also the bounds check
			own[at] += values[channel]
		}
	}
}

// cut returns the channels of a strip, and the bands of rows in an image. Bands come last, as an
// item that lies in two is visited twice.
func (s *Scatter[T]) cut(threads, rows int) (channels, bands int) {
	const leastChannels, leastRows = 16, 4 // a cache line; for a task to be worth its start
	if s.Images%threads == 0 || s.Images >= 4*threads {
		return s.Width, 1
	}
	channels = leastChannels * work.Chunks(s.Width, threads*leastChannels)
	tasks := s.Images * work.Chunks(s.Width, channels)
	if 2*tasks > threads {
		return channels, 1
	}
	return channels, min(work.Chunks(2*threads, tasks), work.Chunks(rows, max(s.Halo, leastRows)))
}

// Run sets Dst to what the Spreader leaves in each strip.
func (s Scatter[T]) Run(cx *compute.Context) error {
	frame := work.Frame(cx)
	defer frame.Close()
	t := strips[T]{Scatter: s, cx: cx, rows: len(s.Dst) / s.Images / s.Width}
	if t.channels, t.bands = s.cut(work.Threads(cx), t.rows); t.bands > 1 {
		const chunkValues = 1 << 14
		reach, operator := scratch.Take[Span](&frame, s.Items), s.Spreader
		t.reach = reach
		err := work.Ranges(cx, s.Items, work.Chunks(chunkValues, s.Width), func(lo, hi int) {
			for item := lo; item < hi; item++ {
				reach[item] = operator.Reach(item)
			}
		})
		if err != nil {
			return err
		}
	}
	return work.Run(cx, s.Images*t.bands*work.Chunks(s.Width, t.channels), t)
}

// strips are the tasks of a Scatter.
type strips[T simd.Float] struct {
	Scatter[T]
	cx                    *compute.Context
	rows, bands, channels int // of an image; of an image; of a strip
	reach                 []Span
}

func (s strips[T]) Chunk(i int) {
	parts := work.Chunks(s.Width, s.channels)
	band, lo := i/parts%s.bands, i%parts*s.channels
	strip := Strip[T]{
		Span: Span{band * s.rows / s.bands, (band + 1) * s.rows / s.bands}, Image: i / parts / s.bands, Lo: lo, Hi: min(lo+s.channels, s.Width), reach: s.reach,
	}
	own, rows, width := s.Dst[(strip.Image*s.rows+strip.First)*s.Width+lo:], strip.End-strip.First, strip.Hi-lo
	if s.bands == 1 {
		for row := range rows {
			clear(own[row*s.Width:][:width])
		}
		strip.Values, strip.Stride = own[:rows*s.Width-lo], s.Width
		s.Spread(strip)
		return
	}
	// A band is summed in memory of its own, as its halo belongs to other tasks.
	frame := work.Frame(s.cx)
	defer frame.Close()
	strip.Values, strip.Origin, strip.Stride = scratch.Zeros[T](&frame, (rows+2*s.Halo)*width), strip.First-s.Halo, width
	s.Spread(strip)
	for row := range rows {
		copy(own[row*s.Width:][:width], strip.Values[(s.Halo+row)*width:])
	}
}
