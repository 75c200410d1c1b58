// Package sparse convolves features that exist only at some sites of a grid.
//
// Each tap of a filter links some input rows to some output rows. A task owns a block of
// rows, small enough to stay in the L2 cache while all taps pass. The kernels read and add
// to the rows where they lie, so nothing is gathered or scattered.
package sparse

import (
	"math/bits"
	"sort"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/work"
)

// A Tap links row From[l] to row To[l]. A link with a negative row does not count.
type Tap struct{ From, To []int32 }

// span returns the links from lo to hi.
func (t Tap) span(lo, hi int) Tap { return Tap{t.From[lo:hi], t.To[lo:hi]} }

// Links hold the taps of a filter. Pairs is [taps, 2, Room], of which tap k has the first Counts[k] in both rows.
type Links struct {
	Pairs, Counts []int32
	Room          int
	Reversed      bool // they lead from the second row to the first
}

// Tap returns tap k.
func (l *Links) Tap(k int) Tap {
	first, second := l.Pairs[2*k*l.Room:][:l.Counts[k]], l.Pairs[(2*k+1)*l.Room:][:l.Counts[k]]
	if l.Reversed {
		return Tap{second, first}
	}
	return Tap{first, second}
}

// blocks cuts the rows to which links lead into runs of 2^shift.
type blocks struct{ rows, shift int }

// newBlocks suits rows of so many bytes. A block has enough rows to repay the reading of a filter.
func newBlocks(rows, rowBytes int) blocks {
	const blockBytes, leastRows = 128 << 10, 512
	return blocks{rows, bits.Len(uint(max(leastRows, blockBytes/rowBytes))) - 1}
}

func (b blocks) count() int { return work.Chunks(b.rows, 1<<b.shift) }

// ordered are the links that count, each tap's in the order of their blocks.
type ordered struct {
	Links
	blocks
	cx     *compute.Context
	spare  Tap     // for the taps that had to be sorted
	places []place // by tap
}

// A place is where a tap lies in spare, if it is there.
type place struct {
	first, count int
	isUsed       bool
}

func (b blocks) order(cx *compute.Context, frame *scratch.Frame, links Links) (ordered, error) {
	o, total := ordered{Links: links, blocks: b, cx: cx, places: scratch.Take[place](frame, len(links.Counts))}, 0
	for k, count := range links.Counts {
		o.places[k], total = place{first: total, count: int(count)}, total+int(count)
	}
	o.spare = Tap{scratch.Take[int32](frame, total), scratch.Take[int32](frame, total)}
	return o, work.RunRanges(cx, len(o.places), links.TapsPerChunk(), o)
}

// TapsPerChunk returns how many taps are worth a thread's start.
func (l *Links) TapsPerChunk() int { return work.Chunks(1<<12, max(l.Room, 1)) }

// Range orders some taps.
func (o ordered) Range(lo, hi int) {
	for k := lo; k < hi; k++ {
		if p := &o.places[k]; p.count > 0 && !o.isOrdered(o.Tap(k)) {
			p.count, p.isUsed = o.sort(o.cx, o.spare.span(p.first, p.first+p.count), o.Tap(k)), true
		}
	}
}

// within returns the links of tap k that lead into block i.
func (o *ordered) within(k, i int) Tap {
	t := o.Tap(k)
	if p := o.places[k]; p.isUsed {
		t = o.spare.span(p.first, p.first+p.count)
	}
	if o.rows <= 1<<o.shift {
		return t
	}
	start := func(block int) int {
		return sort.Search(len(t.To), func(l int) bool { return int(t.To[l]>>o.shift) >= block })
	}
	return t.span(start(i), start(i+1))
}

func (b blocks) isOrdered(t Tap) bool {
	previous, shift := int32(0), b.shift&31
	for l, to := range t.To {
		if to>>shift < previous || t.From[l] < 0 {
			return false
		}
		previous = to >> shift
	}
	return true
}

// sort copies the links that count, and returns their number.
func (b blocks) sort(cx *compute.Context, dst, t Tap) int {
	frame := work.Frame(cx)
	defer frame.Close()
	keys := scratch.Take[int32](&frame, len(t.To))
	for l, to := range t.To {
		keys[l] = to>>(b.shift&31) | t.From[l]>>31
	}
	starts, order := radix.Group(&frame, keys, b.count())
	order = order[starts[0]:]
	for i, l := range order {
		dst.From[i], dst.To[i] = t.From[l], t.To[l]
	}
	return len(order)
}
