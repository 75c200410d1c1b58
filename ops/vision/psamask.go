package vision

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// PSAMaskParams are the parameters of PSAMask and its backward pass.
type PSAMaskParams struct {
	MaskHeight, MaskWidth int  // MH and MW, 1 or more
	Distribute            bool // the owners of the masks are the result's channels, not its pixels
}

// PSAMask is the attention map of PSANet. Each pixel of a float map x [N, H, W, MH·MW] holds a
// mask, whose cell ((MH−1)/2, (MW−1)/2) lies on that pixel. dst [N, H, W, H·W] gives the pixel
// what its mask puts on each pixel of the map, or 0.
func PSAMask(cx *compute.Context, dst, x *tensor.Tensor, p PSAMaskParams) (*tensor.Tensor, error) {
	return p.run(cx, dst, x, false)
}

// PSAMaskBackward is the adjoint of PSAMask: it copies grad [N, H, W, H·W] back into dst [N, H, W, MH·MW].
func PSAMaskBackward(cx *compute.Context, dst, grad *tensor.Tensor, p PSAMaskParams) (*tensor.Tensor, error) {
	return p.run(cx, dst, grad, true)
}

func (p PSAMaskParams) run(cx *compute.Context, dst, src *tensor.Tensor, backward bool) (*tensor.Tensor, error) {
	op, arg := "vision.PSAMask", "x"
	if backward {
		op, arg = "vision.PSAMaskBackward", "grad"
	}
	c := call.Begin(cx, op)
	defer c.Close()
	c.Input(arg, src, call.Floats...)
	c.Shape(arg, src, call.Any, call.Any, call.Any, call.Any)
	call.Require(&c, p.MaskHeight > 0 && p.MaskHeight <= math.MaxInt32, "MaskHeight", "1 to 2^31-1", p.MaskHeight)
	if call.Require(&c, p.MaskWidth > 0 && p.MaskWidth <= math.MaxInt32, "MaskWidth", "1 to 2^31-1", p.MaskWidth); c.Failed() {
		return nil, c.Err()
	}
	shape := src.Shape()
	from, to := p.MaskHeight*p.MaskWidth, shape[1]*shape[2]
	if backward {
		from, to = to, from
	}
	c.Shape(arg, src, shape[0], shape[1], shape[2], from)
	dst = c.Output("dst", dst, src.DType(), shape[0], shape[1], shape[2], to)
	in := call.Bytes(&c, src)
	moveInto(&c, dst, func(cx *compute.Context, out []byte) error {
		m := &maskPlacing{p, cx, backward, shape[1], shape[2], src.DType().Size(), in, out}
		if backward {
			m.masks, m.maps = out, in
		}
		chunks := work.Chunks(m.height*m.width, placedPixels)
		return work.For(cx, shape[0]*chunks, func(i int) { m.place(i/chunks, i%chunks*placedPixels) })
	}, src)
	return c.Result(dst)
}

// A tile of a maskPlacing has placedPixels owners, and about placedTargets pixels of their maps.
const placedPixels, placedTargets = 64, 1024

// A maskPlacing is a call of PSAMask, or of its backward pass, in progress.
type maskPlacing struct {
	PSAMaskParams
	cx                  *compute.Context
	backward            bool
	height, width, size int
	masks, maps         []byte
}

// place moves the masks of some pixels of an image. To distribute, it transposes tiles of their maps in the cache.
func (m *maskPlacing) place(image, first int) {
	pixels := m.height * m.width
	owners, maps := stretch{first, min(placedPixels, pixels-first)}, m.maps[image*pixels*pixels*m.size:]
	if !m.Distribute {
		m.exchange(maps[first*pixels*m.size:], image, owners, stretch{0, m.height})
		return
	}
	frame := work.Frame(m.cx)
	defer frame.Close()
	step := min(m.height, work.Chunks(placedTargets, m.width))
	tile := scratch.Take[byte](&frame, owners.count*step*m.width*m.size)
	for row := 0; row < m.height; row += step {
		rows := stretch{row, min(step, m.height-row)}
		shape := []int{owners.count, rows.count * m.width}
		turned := strided.View{Bytes: maps[(row*m.width*pixels+first)*m.size:], Width: m.size, Strides: strided.Dims{1, pixels}}
		if m.backward {
			strided.Copy(shape, strided.Dense(tile, m.size, shape), turned)
		}
		if m.exchange(tile, image, owners, rows); !m.backward {
			turned.Scatter(shape, tile)
		}
	}
}

// exchange copies between the owners' masks and tile, which holds some rows of each one's map.
// It clears what nothing is copied to, and with the first or last rows, what a mask has beyond them.
func (m *maskPlacing) exchange(tile []byte, image int, owners, rows stretch) {
	mapLine, maskLine := m.width*m.size, m.MaskWidth*m.size
	for i := range owners.count {
		top, left := (owners.first+i)/m.width-(m.MaskHeight-1)/2, (owners.first+i)%m.width-(m.MaskWidth-1)/2
		mask := m.masks[(image*m.height*m.width+owners.first+i)*m.MaskHeight*maskLine:][:m.MaskHeight*maskLine]
		own := tile[i*rows.count*mapLine:][:rows.count*mapLine]
		if m.backward {
			lo, hi := 0, m.MaskHeight
			if rows.first > 0 {
				lo = min(max(rows.first-top, 0), m.MaskHeight)
			}
			if rows.end() < m.height {
				hi = min(max(rows.end()-top, 0), m.MaskHeight)
			}
			clear(mask[lo*maskLine : hi*maskLine])
		} else {
			clear(own)
		}
		col := max(left, 0)
		length := (min(left+m.MaskWidth, m.width) - col) * m.size
		for row := max(top, rows.first); row < min(top+m.MaskHeight, rows.end()); row++ {
			inMask, inMap := mask[(row-top)*maskLine+(col-left)*m.size:][:length], own[(row-rows.first)*mapLine+col*m.size:][:length]
			if m.backward {
				copy(inMask, inMap)
			} else {
				copy(inMap, inMask)
			}
		}
	}
}
