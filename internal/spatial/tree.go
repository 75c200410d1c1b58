package spatial

import (
	"math"
	"math/bits"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
)

const (
	fanout = simd.BlockLen
	// flatBlocks is how many blocks are faster to scan than to put under another level.
	flatBlocks = 8
	maxLevels  = 8
)

// A Tree is a set of boxes from which boxes are only ever removed.
//
// Its leaves are blocks of neighbours along a curve, and each block above holds
// the bounds of as many blocks below. A huge box inflates only the blocks above
// it, and at worst a search is a vector scan of every box.
type Tree[T geom.Float] struct {
	kernels    *simd.BoxKernels[T]
	levels     [maxLevels][]T // blocks, leaves first
	height     int
	exhaustive bool

	boxAt  []int32  // by slot, which is leaf·fanout + lane
	slotOf []int32  // by box
	live   []uint16 // by leaf, a bit for each lane

	ids, children []int32
	masks         []uint16
	query         *query[T]
}

// query is what the kernels take by pointer.
type query[T geom.Float] struct {
	box    [simd.BoxFields]T
	params [4]T
}

// NewTree returns the set of boxes, in memory from frame. An exhaustive tree has no
// index: it counts every box as near every other.
func NewTree[T geom.Float](frame *scratch.Frame, boxes []geom.Box[T], exhaustive bool) Tree[T] {
	leaves := (len(boxes) + fanout - 1) / fanout
	t := Tree[T]{
		kernels: &simd.For[T]().BoxKernels, height: 1, exhaustive: exhaustive,
		boxAt: scratch.Take[int32](frame, len(boxes)), slotOf: scratch.Take[int32](frame, len(boxes)),
		live: scratch.Take[uint16](frame, leaves), masks: scratch.Take[uint16](frame, leaves),
		ids: scratch.Take[int32](frame, leaves), children: scratch.Take[int32](frame, leaves),
		query: &scratch.Take[query[T]](frame, 1)[0],
	}
	indexed := !exhaustive && leaves > flatBlocks
	if indexed {
		for slot, item := range CurveOrder(frame, boxes) {
			t.boxAt[slot] = int32(item.Value())
		}
	} else {
		for slot := range t.boxAt {
			t.boxAt[slot] = int32(slot)
		}
	}
	t.levels[0] = newLevel[T](frame, len(boxes))
	for slot, box := range t.boxAt {
		t.slotOf[box] = int32(slot)
		put(t.levels[0], slot, boxes[box])
	}
	for leaf := range t.live {
		t.live[leaf] = math.MaxUint16 >> max(0, (leaf+1)*fanout-len(boxes))
	}
	for blocks := leaves; indexed && blocks > flatBlocks; blocks = (blocks + fanout - 1) / fanout {
		below, level := t.levels[t.height-1], newLevel[T](frame, blocks)
		for i := range blocks {
			put(level, i, bounds((*[simd.BlockSize]T)(below[i*simd.BlockSize:])))
		}
		t.levels[t.height] = level
		t.height++
	}
	return t
}

// newLevel returns blocks for n boxes. The spare slots hold NaN, which passes no test.
func newLevel[T geom.Float](frame *scratch.Frame, n int) []T {
	level := scratch.Take[T](frame, (n+fanout-1)/fanout*simd.BlockSize)
	if n%fanout != 0 {
		strided.Fill(level[len(level)-simd.BlockSize:], T(math.NaN()))
	}
	return level
}

func put[T geom.Float](level []T, slot int, box geom.Box[T]) {
	block := (*[simd.BlockSize]T)(level[uint(slot)/fanout*simd.BlockSize:])
	simd.PutBox(block[uint(slot)%fanout:], fanout, box)
}

// bounds returns the least box around a block's boxes, leaving out NaN.
func bounds[T geom.Float](block *[simd.BlockSize]T) geom.Box[T] {
	infinity := T(math.Inf(1))
	b := geom.Box[T]{X1: infinity, Y1: infinity, X2: -infinity, Y2: -infinity}
	for i := range fanout {
		if v := block[i]; v < b.X1 {
			b.X1 = v
		}
		if v := block[fanout+i]; v < b.Y1 {
			b.Y1 = v
		}
		if v := block[2*fanout+i]; v > b.X2 {
			b.X2 = v
		}
		if v := block[3*fanout+i]; v > b.Y2 {
			b.Y2 = v
		}
	}
	return b
}

// Has reports whether a box is still in the set.
func (t *Tree[T]) Has(box int) bool {
	slot := uint(t.slotOf[box])
	return t.live[slot/fanout]>>(slot%fanout)&1 != 0
}

// Remove takes a box out of the set.
func (t *Tree[T]) Remove(box int) {
	slot := uint(t.slotOf[box])
	t.live[slot/fanout] &^= 1 << (slot % fanout)
}

// RemoveOverlapping takes out every box whose IoU with box exceeds a threshold.
// Only an exhaustive tree serves a threshold below 0.
func (t *Tree[T]) RemoveOverlapping(box geom.Box[T], offset, threshold T) {
	ids := t.leavesNear(box.Grown(offset))
	simd.PutBox(t.query.box[:], 1, box)
	t.query.params = simd.BoxParams[T]{Offset: offset, Threshold: threshold}.Array()
	t.kernels.Suppresses(t.masks, t.levels[0], ids, &t.query.box, &t.query.params)
	for i, leaf := range ids {
		t.live[leaf] &^= t.masks[i]
	}
}

// Near appends the boxes of the set that touch box.
func (t *Tree[T]) Near(found []int32, box geom.Box[T]) []int32 {
	ids := t.leavesNear(box)
	if t.exhaustive {
		strided.Fill(t.masks, math.MaxUint16)
	} else {
		t.kernels.Touches(t.masks, t.levels[0], ids, &t.query.box, &t.query.params)
	}
	for i, leaf := range ids {
		for mask := t.masks[i] & t.live[leaf]; mask != 0; mask &= mask - 1 {
			found = append(found, t.boxAt[int(leaf)*fanout+bits.TrailingZeros16(mask)])
		}
	}
	return found
}

// leavesNear returns the leaves that are not empty and whose bounds touch box,
// which it leaves in the query.
func (t *Tree[T]) leavesNear(box geom.Box[T]) []int32 {
	simd.PutBox(t.query.box[:], 1, box)
	ids, children := t.ids[:len(t.levels[t.height-1])/simd.BlockSize], t.children
	for i := range ids {
		ids[i] = int32(i)
	}
	for level := t.height - 1; level > 0; level-- {
		t.kernels.Touches(t.masks, t.levels[level], ids, &t.query.box, &t.query.params)
		children = children[:0]
		for i, id := range ids {
			for mask := t.masks[i]; mask != 0; mask &= mask - 1 {
				children = append(children, id*fanout+int32(bits.TrailingZeros16(mask)))
			}
		}
		ids, children = children, ids
	}
	n := 0
	for _, leaf := range ids {
		if ids[n] = leaf; t.live[leaf] != 0 {
			n++
		}
	}
	return ids[:n]
}
