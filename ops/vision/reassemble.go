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
	const chunkWork = 1 << 18
	u := upsampling[T]{newReassembly[T](c, x, mask, p), call.Writing[T](c, dst, x, mask)}
	rowWork := u.width * u.KernelSize * u.KernelSize * len(u.block) * max(u.channels, 16*u.Groups)
	c.Note(work.RunRanges(u.cx, u.images*u.height, work.Chunks(chunkWork, rowWork), u))
	call.FlushStream(c, dst, u.out)
}

func reassembleBackwardAs[T simd.Float](c *call.Call, dst CARAFEGrads, grad, x, mask *tensor.Tensor, p CARAFEParams) {
	c.SerialIfTiny(grad, mask)
	r, grads := newReassembly[T](c, x, mask, p), call.Reading[T](c, grad)
	gradX, gradMask := call.Staging[T](c, dst.X, grad, x, mask), call.Staging[T](c, dst.Mask, grad, x, mask, dst.X)
	if x.Len() == 0 {
		clear(gradMask)
	} else {
		c.Note(r.differentiate(gradX, gradMask, grads))
	}
	call.Flush(c, dst.X, gradX)
	call.Flush(c, dst.Mask, gradMask)
}

// A reassembly is a call of CARAFE, or of its backward pass, in progress. Each coarse
// pixel, of x, covers a block of S×S fine ones.
type reassembly[T simd.Float] struct {
	CARAFEParams
	cx                              *compute.Context
	kernels                         *simd.Kernels[T]
	images, height, width, channels int
	x, mask                         []T
	block                           []int // the fine pixels of a block, counted from its first
}

func newReassembly[T simd.Float](c *call.Call, x, mask *tensor.Tensor, p CARAFEParams) *reassembly[T] {
	shape, s := x.Shape(), p.ScaleFactor
	r := &reassembly[T]{
		p, c.Context, simd.For[T](), shape[0], shape[1], shape[2], shape[3],
		call.Values[T](c, x), call.Values[T](c, mask), scratch.Take[int](&c.Frame, s*s),
	}
	for i := range r.block {
		r.block[i] = i/s*s*r.width + i%s
	}
	return r
}

// upsampling has a range of coarse rows, counted through all images.
type upsampling[T simd.Float] struct {
	*reassembly[T]
	out simd.Stream[T]
}

func (u upsampling[T]) Range(lo, hi int) {
	frame, n := work.Frame(u.cx), len(u.block)*u.width*u.channels
	defer frame.Close()
	w, out := u.newWindow(&frame), u.out.Buffered(&frame, n)
	for row := lo; row < hi && u.cx.Err() == nil; row++ {
		fine := out.Room(row*n, n)
		for col := range u.width {
			w.moveTo(row/u.height, row%u.height, col, stretch{0, u.KernelSize})
			w.apply(u.kernels.GatherShared, u.kernels.GatherValues, fine, u.x, u.mask, w.zeros)
		}
		out.Commit(row*n, fine)
	}
}

// differentiate gives each task a band of rows of x, and all taps that lie in it; those above or
// below the map go to the nearest band. A pixel's terms have the same order whichever band it is in.
func (r *reassembly[T]) differentiate(gradX, gradMask []T, grads simd.Stream[T]) error {
	reach, line := r.KernelSize/2, r.width*r.channels
	bands := min(r.height, work.Chunks(2*work.Threads(r.cx), r.images)) // few, as two bands read the grads near their edge
	return work.For(r.cx, r.images*bands, func(i int) {
		frame := work.Frame(r.cx)
		defer frame.Close()
		w, outside := r.newWindow(&frame), scratch.Zeros[T](&frame, r.channels/r.Groups)
		in, n := grads.Buffered(&frame, len(r.block)*line), len(r.block)*line
		image, band := i/bands, evenPart(r.height, 1, bands, i%bands)
		top, bottom, cleared := band.first, band.end(), band.first
		if top == 0 {
			top = -reach
		}
		if bottom == r.height {
			bottom += reach
		}
		for row := max(0, top-reach); row < min(r.height, bottom+reach) && r.cx.Err() == nil; row++ {
			for ; cleared < min(band.end(), row+reach+1); cleared++ {
				clear(gradX[(image*r.height+cleared)*line:][:line])
			}
			first, fine := max(0, top-row+reach), in.Read((image*r.height+row)*n, n)
			for col := range r.width {
				w.moveTo(image, row, col, stretch{first, min(r.KernelSize, bottom-row+reach) - first})
				w.apply(r.kernels.ScatterShared, r.kernels.ScatterPadded, fine, gradX, r.mask, outside)
				w.apply(r.kernels.DotShared, r.kernels.DotPadded, fine, r.x, gradMask, w.zeros)
			}
		}
	})
}

// A window is some lines of the K×K coarse pixels around one, which are the taps of its whole block.
type window[T simd.Float] struct {
	*reassembly[T]
	image, col, fine, cell int     // fine is the block's first pixel, and cell the first tap's place in a mask
	rows                   []int32 // in the image; −1 is off the map
	zeros                  []T     // for a group's channels
	at                     *[2 * simd.SharedResults]int
}

func (r *reassembly[T]) newWindow(frame *scratch.Frame) window[T] {
	return window[T]{
		reassembly: r, rows: scratch.Take[int32](frame, r.KernelSize*r.KernelSize), zeros: scratch.Zeros[T](frame, r.channels/r.Groups),
		at: &scratch.Take[[2 * simd.SharedResults]int](frame, 1)[0],
	}
}

func (w *window[T]) moveTo(image, row, col int, lines stretch) {
	k, height, width := w.KernelSize, w.height, w.width
	w.image, w.col, w.fine, w.cell = image, col, ((image*height+row)*w.ScaleFactor*width+col)*w.ScaleFactor, lines.first*k
	w.rows = w.rows[:lines.count*k]
	top, left := row-k/2+lines.first, col-k/2
	for i := range lines.count {
		line := w.rows[i*k:][:k]
		for j := range line {
			line[j] = int32(geom.PixelAt(top+i, left+j, height, width))
		}
	}
}

// place returns where a group of one of the block's pixels starts in the fine rows of its coarse one, and where its taps do in a mask.
func (w *window[T]) place(inBlock, group int) (result, mask int) {
	return (w.col*w.ScaleFactor+inBlock)*w.channels + group*len(w.zeros), ((w.fine+inBlock)*w.Groups+group)*w.KernelSize*w.KernelSize + w.cell
}

// apply runs the two forms of a kernel on the block, with those fine rows, and maps of the shapes of x and of the mask.
func (w *window[T]) apply(shared simd.SharedKernel[T], single simd.PaddedKernel[T], fine, coarse, mask, padding []T) {
	for group := range w.Groups {
		block, source := w.block, coarse[w.image*w.height*w.width*w.channels+group*len(padding):]
		for ; len(block) >= simd.SharedResults; block = block[simd.SharedResults:] {
			for i := range simd.SharedResults {
				w.at[i], w.at[simd.SharedResults+i] = w.place(block[i], group)
			}
			shared(fine, source, w.channels, padding, w.at, w.rows, mask)
		}
		for _, inBlock := range block {
			result, weights := w.place(inBlock, group)
			single(fine[result:], source, w.channels, padding, len(w.rows), w.rows, mask[weights:])
		}
	}
}
