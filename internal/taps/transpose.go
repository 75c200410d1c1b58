package taps

import (
	"math/bits"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

const (
	// waveTaps bounds how many taps Transpose holds at a time, unless one group has more.
	waveTaps = 1 << 22
	// A wave is listed in at most maxParts parts and applied in at most maxBands bands.
	maxParts = 64
	maxBands = 1024
)

// A tap is one term of the transposed map: to += weight·from.
type tap[T simd.Float] struct {
	to, from int32
	weight   T
}

// A wave is the taps of some groups. Each part lists its own groups and sorts
// their taps into bands of source rows; each band then collects from all parts.
type wave[T simd.Float] struct {
	Map[T]
	cx        *compute.Context
	dst       simd.Stream[T]
	src       simd.Rows[T]
	add       bool
	bandShift int
	bands     int

	parts  []part
	taps   []tap[T]
	starts []int // in taps: for each part, of each band and of the end
}

type part struct{ firstGroup, endGroup, firstTap, maxTaps int }

// SortingPays reports whether Transpose beats a plain scatter that can be shared among only so
// many threads. Sorting the taps makes about four times the work. Both add a row's terms in the
// order of the list, and so give the same bits.
func SortingPays(cx *compute.Context, owners int) bool { return work.Threads(cx) > 4*owners }

// Transpose sets dst, which has the source's shape, to the transposed map of src.
//
// It turns the scatter into a gather: with the taps sorted by their destination,
// each row is summed in registers and written once, by one thread.
func (m *Map[T]) Transpose(cx *compute.Context, dst simd.Stream[T], src simd.Rows[T]) error {
	return m.transpose(cx, dst, src, false)
}

// AddTransposed is Transpose, but adds to dst.
func (m *Map[T]) AddTransposed(cx *compute.Context, dst, src []T) error {
	return m.transpose(cx, simd.StreamOf(dst), simd.RowsOf(src), true)
}

func (m *Map[T]) transpose(cx *compute.Context, dst simd.Stream[T], src simd.Rows[T], add bool) error {
	const bandsPerThread = 16 // taps may crowd in a few rows
	w := &wave[T]{Map: *m, cx: cx, dst: dst, src: src, add: add}
	rows := chunkWork / 8 / m.Width
	if threads := work.Threads(cx); threads > 1 {
		rows = min(rows, m.SourceRows/(bandsPerThread*threads))
	}
	w.bandShift = bits.Len(uint(max(m.SourceRows/maxBands, rows)))
	w.bands = work.Chunks(m.SourceRows, 1<<w.bandShift)
	frame, sums := work.Frame(cx), work.Frame(cx)
	defer frame.Close()
	defer sums.Close()
	for group := 0; group < m.Groups || !w.add; w.add = true {
		frame.Close()
		if group = w.divide(&frame, group); group < m.Groups && w.dst.Half != nil { // later waves add, and must not round again
			w.dst = simd.StreamOf(scratch.Take[T](&sums, m.SourceRows*m.Width))
		}
		if err := work.Run(cx, len(w.parts), sorting[T]{w}); err != nil {
			return err
		}
		if err := work.Run(cx, w.bands, applying[T]{w}); err != nil {
			return err
		}
	}
	if dst.Half != w.dst.Half {
		dst.Write(0, w.dst.Values)
	}
	return nil
}

// divide starts a wave at a group, and returns the first group that it leaves.
func (w *wave[T]) divide(frame *scratch.Frame, group int) int {
	leastPartTaps := max(1<<16/work.Threads(w.cx), 1<<11)
	w.parts = scratch.Take[part](frame, maxParts)[:0]
	total, partGroups := 0, work.Chunks(w.Groups, maxParts)
	for group < w.Groups && len(w.parts) < maxParts && total < waveTaps {
		p := part{firstGroup: group, firstTap: total}
		for ; group < w.Groups && p.maxTaps < waveTaps/maxParts && (p.maxTaps < leastPartTaps || group-p.firstGroup < partGroups); group++ {
			p.maxTaps += w.MaxTaps(group)
		}
		p.endGroup, total = group, total+p.maxTaps
		w.parts = append(w.parts, p)
	}
	w.taps, w.starts = scratch.Take[tap[T]](frame, total), scratch.Take[int](frame, len(w.parts)*(w.bands+1))
	return group
}

// The two steps of a wave are tasks: the chunks of sorting are its parts, and those of applying its bands.
type (
	sorting[T simd.Float]  struct{ *wave[T] }
	applying[T simd.Float] struct{ *wave[T] }
)

func (w sorting[T]) Chunk(i int) {
	frame := work.Frame(w.cx)
	defer frame.Close()
	p, shift := w.parts[i], uint(w.bandShift)&63
	list := NewList[T](&frame, (p.endGroup-p.firstGroup)*w.GroupRows, p.maxTaps)
	for group := p.firstGroup; group < p.endGroup; group++ {
		list = w.List(group, list)
	}
	starts := w.starts[i*(w.bands+1):][:w.bands+1]
	clear(starts)
	next := starts[1:] // once all taps are placed, each band's end is the start of the next
	for _, row := range list.Rows {
		next[row>>shift]++
	}
	starts[0] = p.firstTap
	runningTotals(next, p.firstTap)
	sorted, from, rows, weights := w.taps, int32(p.firstGroup*w.GroupRows), list.Rows, list.Weights
	for _, count := range list.Counts {
		for k, row := range rows[:count] {
			at := next[row>>shift]
			next[row>>shift], sorted[at] = at+1, tap[T]{row, from, weights[k]}
		}
		from, rows, weights = from+1, rows[count:], weights[count:]
	}
}

func (w applying[T]) Chunk(band int) {
	frame := work.Frame(w.cx)
	defer frame.Close()
	tapsOf := func(part int) []tap[T] {
		starts := w.starts[part*(w.bands+1)+band:]
		return w.taps[starts[0]:starts[1]]
	}
	total := 0
	for part := range w.parts {
		total += len(tapsOf(part))
	}
	if total == 0 && w.add {
		return
	}
	first := band << w.bandShift
	counts := scratch.Zeros[int32](&frame, min(1<<w.bandShift, w.SourceRows-first))
	for part := range w.parts {
		for _, t := range tapsOf(part) {
			counts[int(t.to)-first]++
		}
	}
	next := scratch.Take[int32](&frame, len(counts))
	copy(next, counts)
	runningTotals(next, 0)
	list := List[T]{counts, scratch.Take[int32](&frame, total), scratch.Take[T](&frame, total)}
	for part := range w.parts {
		for _, t := range tapsOf(part) {
			at := &next[int(t.to)-first]
			list.Rows[*at], list.Weights[*at] = t.from, t.weight
			*at++
		}
	}
	list.Apply(&frame, w.dst, first, w.src, w.Width, w.add)
}

// runningTotals replaces each count by base plus the counts before it.
func runningTotals[N int | int32](counts []N, base N) {
	for i, count := range counts {
		counts[i], base = base, base+count
	}
}
