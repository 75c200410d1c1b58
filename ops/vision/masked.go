package vision

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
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
	shape, strides, size, taps := x.Shape(), x.Strides(), x.DType().Size(), p.KernelHeight*p.KernelWidth
	call.Require(&c, shape[1] <= math.MaxInt32, "x", "fewer than 2^31 channels", x)
	dst = c.Output("dst", dst, x.DType(), shape[1]*taps, len(ys))
	moveInto(&c, dst, func(cx *compute.Context, out []byte) error {
		// A tile's windows stay in the cache for all their taps, whichever way x is laid out.
		const tileChannels, tilePixels = 32, 512
		across, pick, in := work.Chunks(len(ys), tilePixels), moversBySize[size].pick, x.Bytes()
		return work.For(cx, across*work.Chunks(shape[1], tileChannels), func(tile int) {
			var table [tilePixels]int
			first, channel := tile%across*tilePixels, tile/across*tileChannels
			places := table[:min(tilePixels, len(ys)-first)]
			for tap := range taps {
				down, right := tap/p.KernelWidth-p.PadHeight, tap%p.KernelWidth-p.PadWidth
				for i := range places {
					row, col := int(ys[first+i])+down, int(xs[first+i])+right
					if places[i] = geom.PixelAt(row, col, shape[2], shape[3]); places[i] >= 0 {
						places[i] = row*strides[2] + col*strides[3]
					}
				}
				for ch := channel; ch < min(shape[1], channel+tileChannels); ch++ {
					pick(out[((ch*taps+tap)*len(ys)+first)*size:], fromChannel(in, ch*strides[1]*size), places)
				}
			}
		})
	}, x, rows, cols)
	return c.Result(dst)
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
