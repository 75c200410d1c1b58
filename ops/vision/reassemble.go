package vision

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

func reassemble(c *call.Call, dst, x, mask *tensor.Tensor, p CARAFEParams) {
	switch {
	case c.Failed() || dst.Len() == 0:
	case c.Wide(x.DType()):
		reassembleAs[float64](c, dst, x, mask, p)
	default:
		reassembleAs[float32](c, dst, x, mask, p)
	}
}

func reassembleBackward(c *call.Call, dst CARAFEGrads, grad, x, mask *tensor.Tensor, p CARAFEParams) {
	switch {
	case c.Failed() || mask.Len() == 0:
	case c.Wide(x.DType()):
		reassembleBackwardAs[float64](c, dst, grad, x, mask, p)
	default:
		reassembleBackwardAs[float32](c, dst, grad, x, mask, p)
	}
}

func reassembleAs[T simd.Float](c *call.Call, dst, x, mask *tensor.Tensor, p CARAFEParams) {
	r, out := newReassembly[T](c, x, mask, p), call.Staging[T](c, dst, x, mask)
	c.Note(r.eachWindow(func(w *window[T]) { w.upsample(out) }))
	call.Flush(c, dst, out)
}

func reassembleBackwardAs[T simd.Float](c *call.Call, dst CARAFEGrads, grad, x, mask *tensor.Tensor, p CARAFEParams) {
	r, grads := newReassembly[T](c, x, mask, p), call.Values[T](c, grad)
	gradX, gradMask := call.Staging[T](c, dst.X, grad, x, mask), call.Staging[T](c, dst.Mask, grad, x, mask, dst.X)
	if x.Len() == 0 {
		clear(gradMask)
	} else {
		c.Note(r.eachWindow(func(w *window[T]) {
			w.correlate(gradMask, grads)
			w.collect(gradX, grads)
		}))
	}
	call.Flush(c, dst.X, gradX)
	call.Flush(c, dst.Mask, gradMask)
}

// A reassembly is a call of CARAFE, or of its backward pass, in progress. Each coarse
// pixel, of x, covers a block of S×S fine ones.
type reassembly[T simd.Float] struct {
	CARAFEParams
	cx                              *compute.Context
	kernels                         *simd.SamplingKernels[T]
	images, height, width, channels int
	x, mask                         []T
	block                           []int // the fine pixels of a block, counted from its first
}

func newReassembly[T simd.Float](c *call.Call, x, mask *tensor.Tensor, p CARAFEParams) *reassembly[T] {
	shape, s := x.Shape(), p.ScaleFactor
	r := &reassembly[T]{
		p, c.Context, &simd.For[T]().SamplingKernels, shape[0], shape[1], shape[2], shape[3],
		call.Values[T](c, x), call.Values[T](c, mask), scratch.Take[int](&c.Frame, s*s),
	}
	for i := range r.block {
		r.block[i] = i/s*s*r.width + i%s
	}
	return r
}

// A window is the K×K coarse pixels around one, which are the taps of its whole block.
type window[T simd.Float] struct {
	*reassembly[T]
	image, row, col int
	rows            []int32 // in the image; −1 is off the map
	padding         []T     // zeros for a group's channels

	at [2 * simd.SharedResults]int
	// The taps of the adjoint.
	fineRows []int32
	weights  []T
}

// eachWindow visits the window of every coarse pixel, on all threads.
func (r *reassembly[T]) eachWindow(visit func(*window[T])) error {
	const chunkWork = 1 << 21
	cells := r.KernelSize * r.KernelSize
	size := work.Chunks(chunkWork, cells*len(r.block)*max(r.channels, 16*r.Groups))
	return work.Ranges(r.cx, r.images*r.height*r.width, size, func(lo, hi int) {
		frame := work.Frame(r.cx)
		defer frame.Close()
		w := &window[T]{
			reassembly: r, rows: scratch.Take[int32](&frame, cells), padding: scratch.Zeros[T](&frame, r.channels/r.Groups),
			fineRows: scratch.Take[int32](&frame, cells*len(r.block)), weights: scratch.Take[T](&frame, cells*len(r.block)),
		}
		for pixel := lo; pixel < hi; pixel++ {
			w.moveTo(pixel)
			visit(w)
		}
	})
}

func (w *window[T]) moveTo(pixel int) {
	k, height, width := w.KernelSize, w.height, w.width
	w.image, w.row, w.col = pixel/width/height, pixel/width%height, pixel%width
	top, left := w.row-k/2, w.col-k/2
	for i := range k {
		line := w.rows[i*k:][:k]
		for j := range line {
			line[j] = int32(geom.PixelAt(top+i, left+j, height, width))
		}
	}
}

// blockAt returns the first fine pixel of the block so many coarse pixels from the window's centre.
func (w *window[T]) blockAt(down, right int) int {
	return ((w.image*w.height+w.row+down)*w.ScaleFactor*w.width + w.col + right) * w.ScaleFactor
}

// coarse returns a map like x from a group's first channel in the window's image.
func (w *window[T]) coarse(values []T, group int) []T {
	return values[w.image*w.height*w.width*w.channels+group*len(w.padding):]
}

// place returns where a group of a fine pixel starts in the result, and in the mask.
func (w *window[T]) place(fine, group int) (result, mask int) {
	return fine*w.channels + group*len(w.padding), (fine*w.Groups + group) * len(w.rows)
}

// upsample computes the block of the result.
func (w *window[T]) upsample(out []T) {
	first := w.blockAt(0, 0)
	for group := range w.Groups {
		block, source := w.block, w.coarse(w.x, group)
		for ; len(block) >= simd.SharedResults; block = block[simd.SharedResults:] {
			for i := range simd.SharedResults {
				w.at[i], w.at[simd.SharedResults+i] = w.place(first+block[i], group)
			}
			w.kernels.GatherShared(out, source, w.channels, w.padding, &w.at, w.rows, w.mask)
		}
		for _, fine := range block {
			result, mask := w.place(first+fine, group)
			w.kernels.GatherPadded(out[result:], source, w.channels, w.padding, len(w.rows), w.rows, w.mask[mask:])
		}
	}
}

// correlate computes the block of the mask's gradient.
func (w *window[T]) correlate(gradMask, grads []T) {
	first := w.blockAt(0, 0)
	for group := range w.Groups {
		for _, fine := range w.block {
			result, mask := w.place(first+fine, group)
			w.kernels.DotPadded(grads[result:], w.coarse(w.x, group), w.channels, w.padding, len(w.rows), w.rows, gradMask[mask:])
		}
	}
}

// collect computes the centre's gradient. The blocks that read a pixel are those of its
// own window, and each has it in the opposite cell of theirs.
func (w *window[T]) collect(gradX, grads []T) {
	k, cells, block, maskWidth := w.KernelSize, len(w.rows), w.block, w.Groups*len(w.rows)
	for group := range w.Groups {
		n := 0
		for i := range k {
			for j, row := range w.rows[i*k:][:k] {
				if row < 0 {
					continue
				}
				first, rows, weights := w.blockAt(i-k/2, j-k/2), w.fineRows[n:][:len(block)], w.weights[n:][:len(block)]
				_, start := w.place(first, group)
				opposite := w.mask[start+cells-1-(i*k+j):]
				for at, fine := range block {
					rows[at], weights[at] = int32(first+fine), opposite[fine*maskWidth]
				}
				n += len(block)
			}
		}
		centre := w.coarse(gradX, group)[int(w.rows[cells/2])*w.channels:]
		w.kernels.GatherPadded(centre, grads[group*len(w.padding):], w.channels, w.padding, n, w.fineRows[:n], w.weights)
	}
}
