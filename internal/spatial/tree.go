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

	boxAt  []int32             // by slot, which is leaf·fanout + lane
	slotOf []int32             // by box
	live   [maxLevels][]uint16 // by block, a bit for each lane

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
		kernels: &simd.For[T]().BoxKernels, exhaustive: exhaustive,
		boxAt: scratch.Take[int32](frame, len(boxes)), slotOf: scratch.Take[int32](frame, len(boxes)),
		masks: scratch.Take[uint16](frame, leaves),
		ids:   scratch.Take[int32](frame, leaves), children: scratch.Take[int32](frame, leaves),
		query: &scratch.Take[query[T]](frame, 1)[0],
	}
	indexed := !exhaustive && leaves > flatBlocks
	if indexed {
		for slot, item := range CurveOrder(frame, boxes) {
			t.boxAt[slot], t.slotOf[item.Value()] = int32(item.Value()), int32(slot)
		}
	} else {
		for slot := range t.boxAt {
			t.boxAt[slot], t.slotOf[slot] = int32(slot), int32(slot)
		}
	}
	t.addLevel(frame, len(boxes))
	for leaf := range leaves {
		members := t.boxAt[leaf*fanout : min(len(boxes), (leaf+1)*fanout)]
		fillLeaf((*[simd.BlockSize]T)(t.levels[0][leaf*simd.BlockSize:]), members, boxes)
	}
	for blocks := leaves; indexed && blocks > flatBlocks; blocks = (blocks + fanout - 1) / fanout {
		below := t.levels[t.height-1]
		level := t.addLevel(frame, blocks)
		for i := range blocks {
			t.kernels.Bounds(level[i/fanout*simd.BlockSize+i%fanout:], below[i*simd.BlockSize:])
		}
	}
	return t
}

// Nowhere stands in for a box with a NaN, and touches none. Its IoU is NaN too, but it adds nothing to bounds.
func Nowhere[T geom.Float]() geom.Box[T] {
	infinity := T(math.Inf(1))
	return geom.Box[T]{Rect: geom.Rect[T]{X1: infinity, Y1: infinity, X2: -infinity, Y2: -infinity}, Area: T(math.NaN())}
}

// addLevel adds and returns blocks for n boxes, with the spare slots nowhere.
func (t *Tree[T]) addLevel(frame *scratch.Frame, n int) []T {
	live := scratch.Take[uint16](frame, (n+fanout-1)/fanout)
	for block := range live {
		live[block] = math.MaxUint16 >> max(0, (block+1)*fanout-n)
	}
	level, spare := scratch.Take[T](frame, len(live)*simd.BlockSize), Nowhere[T]()
	t.levels[t.height], t.live[t.height] = level, live
	t.height++
	for slot := n; slot%fanout != 0; slot++ {
		simd.PutBox(level[len(level)-simd.BlockSize+slot%fanout:], fanout, spare)
	}
	return level
}

// fillLeaf is simd.PutBox for each member, without its bounds checks.
func fillLeaf[T geom.Float](leaf *[simd.BlockSize]T, members []int32, boxes []geom.Box[T]) {
	for i, member := range members {
		b := boxes[member]
		if math.IsNaN(float64(b.Area)) {
			b = Nowhere[T]()
		}
		i &= fanout - 1
		leaf[i], leaf[fanout+i], leaf[2*fanout+i], leaf[3*fanout+i], leaf[4*fanout+i] = b.X1, b.Y1, b.X2, b.Y2, b.Area
	}
}

// Has reports whether a box is still in the set.
func (t *Tree[T]) Has(box int) bool {
	slot := uint(t.slotOf[box])
	return t.live[0][slot/fanout]>>(slot%fanout)&1 != 0
}

// Remove takes a box out of the set.
func (t *Tree[T]) Remove(box int) {
	slot := uint(t.slotOf[box])
	t.clear(slot/fanout, 1<<(slot%fanout))
}

// RemoveOverlapping takes out every box whose IoU with box exceeds a threshold.
// Only an exhaustive tree serves a threshold below 0.
func (t *Tree[T]) RemoveOverlapping(box geom.Box[T], offset, threshold T) {
	if box.Area == 0 && !t.exhaustive { // it overlaps none, though it may touch very many
		return
	}
	ids := t.leavesNear(box.Core(offset, threshold))
	simd.PutBox(t.query.box[:], 1, box)
	t.query.params = simd.BoxParams[T]{Offset: offset, Threshold: threshold}.Array()
	t.kernels.Suppresses(t.masks, t.levels[0], ids, &t.query.box, &t.query.params)
	for i, leaf := range ids {
		t.clear(uint(leaf), t.masks[i])
	}
}

// Near appends the boxes of the set that touch box.
func (t *Tree[T]) Near(found []int32, box geom.Box[T]) []int32 {
	return t.find(found, box, t.kernels.Touches)
}

// Rivals is Near for the bounds of other shapes, with those shapes' areas. It may leave out those
// that are too far apart for the IoU of the shapes to exceed a threshold.
func (t *Tree[T]) Rivals(found []int32, box geom.Box[T], threshold T) []int32 {
	const slack = 0.01 // for rounding, which is relative only while areas are normal numbers
	least := min(threshold, 1) - slack
	if prunes := least > 0 && box.Area > 1e-30 && box.Area < 1e30; !prunes {
		return t.Near(found, box)
	}
	t.query.params = simd.BoxParams[T]{Threshold: least / (1 + least)}.Array()
	return t.find(found, box, t.kernels.MayShare)
}

// find appends the boxes of the set that pass a test, which none passes without touching box.
func (t *Tree[T]) find(found []int32, box geom.Box[T], test simd.Search[T]) []int32 {
	ids := t.leavesNear(box)
	if t.exhaustive {
		strided.Fill(t.masks, math.MaxUint16)
	} else {
		test(t.masks, t.levels[0], ids, &t.query.box, &t.query.params)
	}
	for i, leaf := range ids {
		for mask := t.masks[i] & t.live[0][leaf]; mask != 0; mask &= mask - 1 {
			found = append(found, t.boxAt[int(leaf)*fanout+bits.TrailingZeros16(mask)])
		}
	}
	return found
}

// leavesNear returns the leaves that may hold a box that touches box, which it
// leaves in the query.
func (t *Tree[T]) leavesNear(box geom.Box[T]) []int32 {
	simd.PutBox(t.query.box[:], 1, box)
	ids, children := t.ids[:len(t.levels[t.height-1])/simd.BlockSize], t.children
	for i := range ids {
		ids[i] = int32(i)
	}
	for level := t.height - 1; level > 0; level-- {
		masks := t.masks[:len(ids)]
		t.kernels.Touches(masks, t.levels[level], ids, &t.query.box, &t.query.params)
		children = children[:0]
		for i, id := range ids {
			for mask := masks[i] & t.live[level][id]; mask != 0; mask &= mask - 1 {
				children = append(children, id*fanout+int32(bits.TrailingZeros16(mask)))
			}
		}
		ids, children = children, ids
	}
	return ids
}

// clear takes some lanes of a leaf out of the set, and a leaf that is then empty
// out of the block above it.
func (t *Tree[T]) clear(leaf uint, lanes uint16) {
	left := t.live[0][leaf] &^ lanes
	if t.live[0][leaf] = left; t.height > 1 {
		empty := uint16((uint32(left) - 1) >> 31) // 1 or 0, without a branch
		t.live[1][leaf/fanout] &^= empty << (leaf % fanout)
	}
}
