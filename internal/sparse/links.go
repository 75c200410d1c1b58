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

// blocks cuts the rows to which links lead into runs of 2^shift.
type blocks struct{ rows, shift int }

// newBlocks suits rows of so many bytes. A block has enough rows to repay the reading of a filter.
func newBlocks(rows, rowBytes int) blocks {
	const blockBytes, leastRows = 128 << 10, 512
	return blocks{rows, bits.Len(uint(max(leastRows, blockBytes/rowBytes))) - 1}
}

func (b blocks) count() int { return work.Chunks(b.rows, 1<<b.shift) }

// within returns the links of an ordered tap that lead into block i.
func (b blocks) within(t Tap, i int) Tap {
	start := func(block int) int {
		return sort.Search(len(t.To), func(l int) bool { return int(t.To[l]>>b.shift) >= block })
	}
	return t.span(start(i), start(i+1))
}

// order replaces each tap by the links of it that count, in the order of their blocks.
func (b blocks) order(cx *compute.Context, frame *scratch.Frame, taps []Tap) error {
	spare := make([]Tap, len(taps))
	for k, t := range taps {
		spare[k] = Tap{scratch.Take[int32](frame, len(t.To)), scratch.Take[int32](frame, len(t.To))}
	}
	return work.For(cx, len(taps), func(k int) {
		if !b.isOrdered(taps[k]) {
			taps[k] = b.sorted(cx, spare[k], taps[k])
		}
	})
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

func (b blocks) sorted(cx *compute.Context, dst, t Tap) Tap {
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
	return dst.span(0, len(order))
}
