package strided

import (
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
)

// transpose covers a plane with whole blocks. The last block along each side
// overlaps its neighbour, which is cheaper than an edge of scalar moves.
func transpose[E any](dst, src []E, p plane) {
	block := simd.TransposeSide(memory.SizeOf[E]())
	if min(p.rows, p.cols) >= 4*block { // wide vectors then make up for a wider overlap
		block *= 2
	}
	for _, rows := range wholeBlocks(p.rows, block) {
		for _, cols := range wholeBlocks(p.cols, block) {
			// The kernel runs along the source's lines. If those follow each other, the destination's matter more.
			step := rows.length
			if p.srcCol == p.rows && p.dstRow > p.cols {
				step = block
			}
			for row := rows.start; row < rows.start+rows.length && cols.length > 0; row += step {
				simd.Transpose(dst[row*p.dstRow+cols.start:], p.dstRow, src[cols.start*p.srcCol+row:], p.srcCol, cols.length, step)
			}
		}
	}
}

type interval struct{ start, length int }

func wholeBlocks(n, block int) [2]interval {
	if n%block == 0 {
		return [2]interval{{0, n}}
	}
	return [2]interval{{0, n - n%block}, {n - block, block}}
}

// transposeThin turns a plane with one side shorter than a block, between two buffers that are a block wide.
func transposeThin[E any](dst, src []E, p plane) {
	frame := scratch.Open(nil)
	defer frame.Close()
	width := memory.SizeOf[E]()
	side := simd.TransposeSide(width)
	lines, runs := scratch.Take[E](&frame, side*strip), scratch.Take[E](&frame, side*strip)
	for done, long := 0, max(p.rows, p.cols); done < long; done += strip {
		n := min(strip, long-done)
		whole := (n + side - 1) / side * side
		if p.cols < side {
			copyRows(lines, src[done:], plane{rows: p.cols, cols: n, dstRow: strip, dstCol: 1, srcRow: p.srcCol, srcCol: 1})
			simd.Transpose(runs, side, lines, strip, side, whole)
			out := simd.Runs{Size: p.cols * width, Count: n, DstStep: p.dstRow * width, SrcStep: side * width}
			out.Move(memory.Cast[byte](dst[done*p.dstRow:]), memory.Cast[byte](runs), 0)
		} else {
			in := simd.Runs{Size: p.rows * width, Count: n, DstStep: side * width, SrcStep: p.srcCol * width}
			in.Move(memory.Cast[byte](runs), memory.Cast[byte](src), done*in.SrcStep)
			simd.Transpose(lines, strip, runs, side, whole, side)
			copyRows(dst[done:], lines, plane{rows: p.rows, cols: n, dstRow: p.dstRow, dstCol: 1, srcRow: strip, srcCol: 1})
		}
	}
}

// relay does a transposition whose plane fits blocks badly, if it can, as two of whole
// blocks: to a buffer in which a third axis is the fastest, and back. In the thin view the
// plane's side must run on into other axes, as the taps of a filter do into its channels.
func (t *transfer) relay() bool {
	dst, src, last := &t.views[0], &t.views[1], t.Rank-1
	if t.Rank < 3 || t.Ordered || dst.Width > 8 || dst.Strides[last] != 1 {
		return false
	}
	rows, side := fastest(t.Shape[:t.Rank], src), simd.TransposeSide(dst.Width)
	if rows == last || src.Strides[rows] != 1 {
		return false
	}
	short, long := min(t.Shape[rows], t.Shape[last]), max(t.Shape[rows], t.Shape[last])
	if short >= 2*side || short >= side && (short%side == 0 || long > 2*side) { // blocks cover it with little overlap
		return false
	}
	thin, third := dst, t.longest(last, rows)
	if t.Shape[rows] < t.Shape[last] {
		thin = src
	}
	if t.Shape[third] < side || t.fewest() >= 0 && long < 2*side {
		return false
	}
	stage, run := t.stageFor(thin, third)
	if run < side {
		return false
	}
	frame := scratch.Open(nil)
	defer frame.Close()
	shape := t.Shape[:t.Rank]
	stage.Bytes = scratch.Take[byte](&frame, Count(shape)*stage.Width)
	copyTile(shape, stage, *src, false)
	copyTile(shape, *dst, stage, false)
	return true
}

// stageFor returns a dense view with the given axis fastest, then the axes that are contiguous in
// v, in their order there, then the rest. It also returns how many elements those contiguous axes hold.
func (t *transfer) stageFor(v *View, fastest int) (stage View, run int) {
	stage.Width, stage.Strides[fastest], run = v.Width, 1, 1
	for axis := 0; axis < t.Rank; axis++ {
		if stage.Strides[axis] == 0 && v.Strides[axis] == run {
			stage.Strides[axis], run = run*t.Shape[fastest], run*t.Shape[axis]
			axis = -1
		}
	}
	step := run * t.Shape[fastest]
	for axis := t.Rank - 1; axis >= 0; axis-- {
		if stage.Strides[axis] == 0 {
			stage.Strides[axis], step = step, step*t.Shape[axis]
		}
	}
	return stage, run
}
