package vision

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// MaskedIm2ColParams are the parameters of MaskedIm2Col.
type MaskedIm2ColParams struct {
	KernelHeight, KernelWidth int // KH and KW, 1 to 32767
	PadHeight, PadWidth       int // how far a window starts above and to the left of its pixel
}

// MaskedIm2Col copies the windows of M chosen pixels of a float map x [1, C, H, W] into
// the columns of dst [C·KH·KW, M]. rows and cols are int32 [M]. Places off the map give 0.
func MaskedIm2Col(cx *compute.Context, dst, x, rows, cols *tensor.Tensor, p MaskedIm2ColParams) (*tensor.Tensor, error) {
	c := call.Begin(cx, "vision.MaskedIm2Col")
	defer c.Close()
	c.Input("x", x, call.Floats...)
	c.Shape("x", x, 1, call.Any, call.Any, call.Any)
	call.Require(&c, p.KernelHeight > 0 && p.KernelHeight <= math.MaxInt16, "KernelHeight", "1 to 32767", p.KernelHeight)
	call.Require(&c, p.KernelWidth > 0 && p.KernelWidth <= math.MaxInt16, "KernelWidth", "1 to 32767", p.KernelWidth)
	ys, xs := chosenPixels(&c, rows, cols)
	if c.Failed() {
		return nil, c.Err()
	}
	shape, taps := x.Shape(), p.KernelHeight*p.KernelWidth
	call.Require(&c, shape[1] <= math.MaxInt32, "x", "fewer than 2^31 channels", x)
	dst = c.Output("dst", dst, x.DType(), shape[1]*taps, len(ys))
	if !c.Failed() && dst.Len() > 0 {
		w := windowCopy{
			MaskedIm2ColParams: p, x: x, ys: ys, xs: xs, places: scratch.Take[int](&c.Frame, taps*len(ys)), out: call.StagingBytes(&c, dst, x),
		}
		c.Note(w.run(cx))
		call.FlushBytes(&c, dst, w.out)
	}
	return c.Result(dst)
}

// A windowCopy is a call of MaskedIm2Col in progress.
type windowCopy struct {
	MaskedIm2ColParams
	x            *tensor.Tensor
	ys, xs       []int32
	places       []int // in a channel of x, or −1: by tap and pixel
	out          []byte
	tileChannels int
}

// tilePixels keeps the places of a tile in the cache for all its channels.
const tilePixels = 512

// run takes so few channels at a time that they stay in L2 while all windows pass, unless they share cache lines.
func (w windowCopy) run(cx *compute.Context) error {
	const mostChannels, cachedBytes, chunkPlaces = 32, 1 << 19, 1 << 13
	if err := work.RunRanges(cx, len(w.ys), work.Chunks(chunkPlaces, w.KernelHeight*w.KernelWidth), w); err != nil {
		return err
	}
	shape, size := w.x.Shape(), w.x.DType().Size()
	if w.tileChannels = mostChannels; w.x.Strides()[1]*size >= memory.CacheLine {
		w.tileChannels = min(1+cachedBytes/max(shape[2]*shape[3]*size, 1), mostChannels)
	}
	return work.Run(cx, work.Chunks(len(w.ys), tilePixels)*work.Chunks(shape[1], w.tileChannels), w)
}

// Range finds the places of some pixels' windows.
func (w windowCopy) Range(lo, hi int) {
	shape, strides := w.x.Shape(), w.x.Strides()
	for tap := range w.KernelHeight * w.KernelWidth {
		down, right, places := tap/w.KernelWidth-w.PadHeight, tap%w.KernelWidth-w.PadWidth, w.places[tap*len(w.ys):]
		for i := lo; i < hi; i++ {
			row, col := int(w.ys[i])+down, int(w.xs[i])+right
			if places[i] = geom.PixelAt(row, col, shape[2], shape[3]); places[i] >= 0 {
				places[i] = row*strides[2] + col*strides[3]
			}
		}
	}
}

// Chunk copies a tile.
func (w windowCopy) Chunk(tile int) {
	pixels, taps, size := len(w.ys), w.KernelHeight*w.KernelWidth, w.x.DType().Size()
	across := work.Chunks(pixels, tilePixels)
	first, channels := tile%across*tilePixels, tile/across*w.tileChannels
	for tap := range taps {
		places := w.places[tap*pixels+first:][:min(tilePixels, pixels-first)]
		for ch := channels; ch < min(w.x.Shape()[1], channels+w.tileChannels); ch++ {
			moversBySize[size].pick(w.out[((ch*taps+tap)*pixels+first)*size:], fromChannel(w.x.Bytes(), ch*w.x.Strides()[1]*size), places)
		}
	}
}

// MaskedCol2Im copies the columns of a float matrix [C, M] to M chosen pixels of dst
// [1, C, height, width], and sets the others to 0. rows and cols are int32 [M], and on
// the map. Of several columns for one pixel, the last wins.
func MaskedCol2Im(cx *compute.Context, dst, columns, rows, cols *tensor.Tensor, height, width int) (*tensor.Tensor, error) {
	c := call.Begin(cx, "vision.MaskedCol2Im")
	defer c.Close()
	c.Input("columns", columns, call.Floats...)
	ys, xs := chosenPixels(&c, rows, cols)
	c.Shape("columns", columns, call.Any, len(ys))
	call.Require(&c, height >= 0, "height", "0 or more", height)
	call.Require(&c, width >= 0, "width", "0 or more", width)
	requireWithin(&c, "rows", ys, 0, height-1)
	if requireWithin(&c, "cols", xs, 0, width-1); c.Failed() {
		return nil, c.Err()
	}
	channels, size := columns.Shape()[0], columns.DType().Size()
	dst = c.Output("dst", dst, columns.DType(), 1, channels, height, width)
	in, places := call.Bytes(&c, columns), scratch.Take[int](&c.Frame, len(ys))
	for i := range places {
		places[i] = int(ys[i])*width + int(xs[i])
	}
	moveInto(&c, dst, func(cx *compute.Context, out []byte) error {
		plane := height * width * size
		return work.Ranges(cx, channels, work.Chunks(movedBytes, plane), func(lo, hi int) {
			for ch := lo; ch < hi; ch++ {
				clear(out[ch*plane:][:plane])
				moversBySize[size].put(out[ch*plane:], in[ch*len(places)*size:], places)
			}
		})
	}, columns)
	return c.Result(dst)
}

func chosenPixels(c *call.Call, rows, cols *tensor.Tensor) (ys, xs []int32) {
	c.Input("rows", rows, tensor.Int32)
	c.Shape("rows", rows, call.Any)
	if c.Input("cols", cols, tensor.Int32); c.Failed() {
		return nil, nil
	}
	c.Shape("cols", cols, rows.Len())
	return call.Values[int32](c, rows), call.Values[int32](c, cols)
}

func requireWithin(c *call.Call, arg string, indices []int32, lo, hi int) {
	for i, index := range indices {
		if int(index) < lo || int(index) > hi {
			c.Reject(arg, fmt.Sprintf("%d to %d at element %d", lo, hi, i), index)
			return
		}
	}
}
