package spatial

import (
	"math"
	"math/bits"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// Blocks are a cloud as the kernels take it. Spare places hold NaN.
type Blocks[T geom.Float] []simd.PointBlock[T]

// NewBlocks returns a cloud in memory from frame.
func NewBlocks[T geom.Float](frame *scratch.Frame, cloud []geom.Point[T]) Blocks[T] {
	blocks := scratch.Take[simd.PointBlock[T]](frame, work.Chunks(len(cloud), simd.BlockLen))
	for i := range blocks {
		block, points := &blocks[i], cloud[i*simd.BlockLen:]
		if len(points) < simd.BlockLen {
			strided.Fill(memory.Cast[T](blocks[i:]), T(math.NaN()))
		}
		for lane, p := range points[:min(len(points), simd.BlockLen)] {
			lane &= simd.BlockLen - 1
			block[0][lane], block[1][lane], block[2][lane] = p.X, p.Y, p.Z
		}
	}
	return blocks
}

// EachInside visits the points that a box holds, in order, for as long as visit returns true.
func (b Blocks[T]) EachInside(cx *compute.Context, box geom.Cuboid[T], visit func(index int) bool) {
	const callBlocks = 256
	frame := work.Frame(cx)
	defer frame.Close()
	masks, cuboid, inCuboid := scratch.Take[uint16](&frame, callBlocks), scratch.Take[geom.Cuboid[T]](&frame, 1), simd.For[T]().InCuboid
	cuboid[0] = box
	for first := 0; first < len(b); first += callBlocks {
		masks := masks[:min(callBlocks, len(b)-first)]
		inCuboid(masks, memory.Cast[T](b[first:]), memory.Cast[T](cuboid))
		for i, mask := range masks {
			for ; mask != 0; mask &= mask - 1 {
				if !visit((first+i)*simd.BlockLen + bits.TrailingZeros16(mask)) {
					return
				}
			}
		}
	}
}

// FirstHolders writes, for each point, the index of the first of fewer than 2^30 boxes that holds it, or −1.
func FirstHolders[T geom.Float](cx *compute.Context, indices []int32, cloud []geom.Point[T], boxes []geom.Cuboid[T]) error {
	const chunkPoints, callBoxes = 1 << 10, 256
	frame := work.Frame(cx)
	defer frame.Close()
	tags, firstCuboid := scratch.Take[T](&frame, len(boxes)), simd.For[T]().FirstCuboid
	for i := range tags {
		tags[i] = simd.Tag[T](int32(i + 1))
	}
	return work.Ranges(cx, len(cloud), chunkPoints, func(lo, hi int) {
		frame := work.Frame(cx)
		defer frame.Close()
		blocks := NewBlocks(&frame, cloud[lo:hi])
		labels := scratch.Take[T](&frame, len(blocks)*simd.BlockLen)
		strided.Fill(labels, simd.Tag[T](0))
		for end := len(boxes); end > 0; end -= callBoxes {
			first := max(0, end-callBoxes)
			firstCuboid(labels, memory.Cast[T](blocks), memory.Cast[T](boxes[first:]), tags[first:end])
		}
		for i, label := range labels[:hi-lo] {
			indices[lo+i] = simd.Untag(label) - 1
		}
	})
}
