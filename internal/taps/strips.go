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
	Dst           []T // [Images, rows, Width], and not empty
	Images, Width int

	Items int
	// Reach bounds the rows of its image to which an item adds.
	Reach func(item int) Span
	// Halo is how many rows beyond either end of its Span a task may write.
	Halo int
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

// Takes reports whether an item of the strip's image may add to its rows.
func (s *Strip[T]) Takes(item int) bool { return s.reach == nil || s.Meets(s.reach[item]) }

// AddAt adds each of the strip's channels of values to the row that rows has for it, unless that is
// −1 or another strip's. The Scatter has no Halo. Inlined, its loop would run out of registers.
//
//go:noinline
func (s *Strip[T]) AddAt(values []T, rows []int32) {
	values, own, stride, origin := values[s.Lo:s.Hi], s.Values, s.Stride, s.Origin
	for channel, row := range rows[s.Lo:][:len(values)] {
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

// Run sets Dst to what add leaves in each strip.
func (s *Scatter[T]) Run(cx *compute.Context, add func(*Strip[T])) error {
	frame, rows := work.Frame(cx), len(s.Dst)/s.Images/s.Width
	defer frame.Close()
	channels, bands := s.cut(work.Threads(cx), rows)
	reach, err := s.reachOfItems(cx, &frame, bands)
	if err != nil {
		return err
	}
	parts := work.Chunks(s.Width, channels)
	return work.For(cx, s.Images*bands*parts, func(i int) {
		band, lo := i/parts%bands, i%parts*channels
		strip := Strip[T]{
			Span: Span{band * rows / bands, (band + 1) * rows / bands}, Image: i / parts / bands, Lo: lo, Hi: min(lo+channels, s.Width), reach: reach,
		}
		own := s.Dst[(strip.Image*rows+strip.First)*s.Width+lo:]
		if bands > 1 {
			s.addApart(cx, own, &strip, add)
			return
		}
		for row := range rows {
			clear(own[row*s.Width:][:strip.Hi-lo])
		}
		strip.Values, strip.Stride = own[:rows*s.Width-lo], s.Width
		add(&strip)
	})
}

func (s *Scatter[T]) reachOfItems(cx *compute.Context, frame *scratch.Frame, bands int) ([]Span, error) {
	const chunkValues = 1 << 14
	if bands == 1 {
		return nil, nil
	}
	reach := scratch.Take[Span](frame, s.Items)
	return reach, work.Ranges(cx, s.Items, work.Chunks(chunkValues, s.Width), func(lo, hi int) {
		for item := lo; item < hi; item++ {
			reach[item] = s.Reach(item)
		}
	})
}

// addApart sums a band in memory of its own, as its halo belongs to other tasks.
func (s *Scatter[T]) addApart(cx *compute.Context, dst []T, strip *Strip[T], add func(*Strip[T])) {
	frame, rows, width := work.Frame(cx), strip.End-strip.First, strip.Hi-strip.Lo
	defer frame.Close()
	strip.Values, strip.Origin, strip.Stride = scratch.Zeros[T](&frame, (rows+2*s.Halo)*width), strip.First-s.Halo, width
	add(strip)
	for row := range rows {
		copy(dst[row*s.Width:][:width], strip.Values[(s.Halo+row)*width:])
	}
}
