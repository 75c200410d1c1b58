package array

import (
	"math/bits"

	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// scatterBlock is about how many elements of the result are finished at a time, in the cache.
const scatterBlock = 1 << 15

// A scattering applies updates to the rows of a row-major array, block by block.
type scattering struct {
	mode    ScatterMode
	dtype   tensor.DType
	y       []byte
	zeros   bool  // y has yet to be cleared
	run     int   // elements in a row
	targets []int // the row of each update
}

// A block is a group of whole rows, or a strip of one long row, with the updates that fall in it.
type block[V any] struct {
	raw           []byte
	column, width int
	shares        [mostParts]share[V] // in the order of the updates
	count         int                 // of the shares
}

// A share is some updates of one group: the row of each within it, and what it carries.
type share[V any] struct {
	rows   []uint16
	values []V
}

// eachBlock visits the blocks that have updates, on any thread, and clears the others if need be.
// carried has a value for each update.
func eachBlock[V any](c *call.Call, s *scattering, carried []V, visit func(block[V])) {
	const leastPart = 4 << 10
	d := dealing[V]{targets: s.targets, carried: carried, shift: max(bits.Len(uint(scatterBlock/s.run))-1, 0)}
	d.groups = work.Chunks(len(s.y)/s.dtype.Size()/s.run, 1<<d.shift)
	d.partLen = max(work.Chunks(len(carried), mostParts), leastPart)
	d.bounds = scratch.Take[int](&c.Frame, work.Chunks(len(carried), d.partLen)*(d.groups+extraBounds))
	d.rows, d.values = scratch.Take[uint16](&c.Frame, len(carried)), scratch.Take[V](&c.Frame, len(carried))
	if c.Note(work.RunRanges(c.Context, len(carried), d.partLen, d)); !c.Failed() {
		strips := work.Chunks(s.run, scatterBlock)
		c.Note(work.Stream(c.Context, d.groups*strips, visiting[V]{s, d, strips, visit}))
	}
}

const (
	mostParts   = 16
	extraBounds = 3 // the group of updates that go nowhere, and two for the sort to shift its counts by
)

// A dealing sorts updates by the group of their target. Each part of them is sorted by itself, on any thread.
type dealing[V any] struct {
	targets []int
	carried []V
	shift   int // a group has 2^shift rows
	groups  int
	partLen int

	share[V]       // all the parts, sorted
	bounds   []int // for each part, where its groups start
}

// Range sorts one part.
func (d dealing[V]) Range(lo, hi int) {
	shift, targets := d.shift&(bits.UintSize-1), d.targets[lo:hi]
	next := d.bounds[lo/d.partLen*(d.groups+extraBounds):][:d.groups+extraBounds]
	clear(next)
	next[0] = lo
	for _, row := range targets {
		next[row>>shift+3]++ // nowhere is group −1
	}
	runningTotal(next)
	deal(d.share, next, targets, d.carried[lo:hi], shift)
}

// deal moves each bound from the start of its group to the end. It stays apart from its caller,
// whose variables would crowd its own out of the registers.
//
//go:noinline
func deal[V any](dst share[V], next, targets []int, carried []V, shift int) {
	shift &= bits.UintSize - 1
	rows, values, within := dst.rows, dst.values[:len(dst.rows)], 1<<shift-1
	for i, row := range targets[:len(carried)] {
		bound := &next[row>>shift+2]
		at := *bound
		*bound, rows[at], values[at] = at+1, uint16(row&within), carried[i]
	}
}

// visiting is the second step of eachBlock.
type visiting[V any] struct {
	*scattering
	dealt  dealing[V]
	strips int
	visit  func(block[V])
}

// Chunk finishes one block.
func (v visiting[V]) Chunk(i int) {
	d, size, group := &v.dealt, v.dtype.Size(), i/v.strips
	b := block[V]{column: i % v.strips * scatterBlock}
	b.width = min(scatterBlock, v.run-b.column)
	b.raw = v.y[(group<<d.shift*v.run+b.column)*size:]
	b.raw = b.raw[:min(len(b.raw), b.width<<d.shift*size)]
	for at := group + 1; at < len(d.bounds); at += d.groups + extraBounds {
		if lo, hi := d.bounds[at], d.bounds[at+1]; lo < hi {
			b.shares[b.count] = share[V]{d.rows[lo:hi], d.values[lo:hi]}
			b.count++
		}
	}
	if b.count > 0 {
		v.visit(b)
	} else if v.zeros {
		clear(b.raw)
	}
}
