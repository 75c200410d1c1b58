package vision

import (
	"fmt"
	"math"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// PSRoIPoolParams are the parameters of PSRoIPool and its backward pass.
type PSRoIPoolParams struct {
	// GroupSize is G, the number of bins along each side of a box.
	GroupSize int

	// SpatialScale takes box coordinates to the map's. It is above 0.
	SpatialScale float64
}

// PSRoIPool is R-FCN's position-sensitive pooling, of boxes [R, 5] of (image, x1, y1, x2, y2) out
// of a float map x [N, H, W, D·G²], into [R, G, G, D]. A box runs from its rounded (x1, y1) to 1
// beyond its rounded (x2, y2), both scaled, and is at least 0.1 a side.
//
// Value (i, j, d) is the mean of channel (d·G + i)·G + j over the pixels that bin (i, j) touches,
// or 0 if there are none. Its index is that channel. Boxes are as for RoIAlign, and x has fewer
// than 2^31 elements.
func PSRoIPool(cx *compute.Context, dst Indexed, x, boxes *tensor.Tensor, p PSRoIPoolParams) (Indexed, error) {
	c := call.Begin(cx, "vision.PSRoIPool")
	defer c.Close()
	if depth := p.check(&c, "x", x, boxes); !c.Failed() {
		dst.Values = c.Output("dst", dst.Values, x.DType(), boxes.Shape()[0], p.GroupSize, p.GroupSize, depth)
		checkElements(&c, "dst", dst.Values)
	}
	if dst = dst.withIndices(&c); !c.Failed() {
		averageCells(&c, dst.Values, x, boxes, p.SpatialScale, nil, false)
	}
	if !c.Failed() && dst.Indices.Len() > 0 {
		out, own := call.Staging[int32](&c, dst.Indices), ownChannels(&c.Frame, dst.Values)
		for box := range slices.Chunk(out, len(own)) {
			copy(box, own)
		}
		call.Flush(&c, dst.Indices, out)
	}
	return call.Results(&c, dst)
}

// PSRoIPoolBackward shares each element of grad [R, G, G, D] among the pixels of its bin, in the
// channel of dst [N, H, W, D·G²] that indices name. It is fastest with PSRoIPool's own.
// dst gives the size of the map, so it must not be nil. It is overwritten.
func PSRoIPoolBackward(cx *compute.Context, dst, grad, boxes, indices *tensor.Tensor, p PSRoIPoolParams) (*tensor.Tensor, error) {
	c := call.Begin(cx, "vision.PSRoIPoolBackward")
	defer c.Close()
	depth := p.check(&c, "dst", dst, boxes)
	if c.Like("grad", grad, dst); !c.Failed() {
		c.Shape("grad", grad, boxes.Shape()[0], p.GroupSize, p.GroupSize, depth)
	}
	if checkElements(&c, "grad", grad); c.Failed() {
		return c.Result(nil)
	}
	if channels := indicesOf(&c, indices, grad, 0, dst.Shape()[3]); !c.Failed() {
		if areOwnChannels(&c.Frame, channels, grad) {
			channels = nil
		}
		averageCells(&c, grad, dst, boxes, p.SpatialScale, channels, true, indices)
	}
	return c.Result(dst)
}

// check returns D.
func (p *PSRoIPoolParams) check(c *call.Call, arg string, x, boxes *tensor.Tensor) (depth int) {
	checkMap(c, arg, x, boxes)
	checkElements(c, arg, x)
	checkScale(c, p.SpatialScale, x)
	if call.Require(c, p.GroupSize > 0 && p.GroupSize < 1<<15, "GroupSize", "1 to 32767", p.GroupSize); c.Failed() {
		return 0
	}
	bins := p.GroupSize * p.GroupSize
	if x.Shape()[3]%bins != 0 {
		c.Reject(arg, fmt.Sprintf("a multiple of %d channels", bins), x.Shape()[3])
	}
	return x.Shape()[3] / bins
}

// checkElements is checkRows for an operator that may have a tap for each element.
func checkElements(c *call.Call, arg string, t *tensor.Tensor) {
	if !c.Failed() {
		call.Require(c, t.Len() <= math.MaxInt32 && t.Shape()[3] <= math.MaxInt32, arg, "fewer than 2^31 elements", t)
	}
}

// ownChannels returns PSRoIPool's indices for one box.
func ownChannels(frame *scratch.Frame, pooled *tensor.Tensor) []int32 {
	bins, depth := pooled.Shape()[1]*pooled.Shape()[2], pooled.Shape()[3]
	channels := scratch.Take[int32](frame, bins*depth)
	for i := range channels {
		channels[i] = int32(i%depth*bins + i/depth)
	}
	return channels
}

func areOwnChannels(frame *scratch.Frame, channels []int32, pooled *tensor.Tensor) bool {
	if len(channels) == 0 {
		return true
	}
	own := ownChannels(frame, pooled)
	for box := range slices.Chunk(channels, len(own)) {
		if !slices.Equal(box, own) {
			return false
		}
	}
	return true
}

// averageCells computes pooled from the map x, or backward, x from pooled.
func averageCells(c *call.Call, pooled, x, boxes *tensor.Tensor, scale float64, channels []int32, backward bool, listed ...*tensor.Tensor) {
	s := cellsOf(c, pooled, x, boxes, scale, false)
	switch {
	case c.Failed():
	case c.Wide(x.DType()):
		(&cellMeans[float64]{cells: s, channels: channels}).apply(c, pooled, x, backward, listed)
	default:
		(&cellMeans[float32]{cells: s, channels: channels}).apply(c, pooled, x, backward, listed)
	}
}

// cellMeans lists the taps of PSRoIPool, a box to a group. A row is the D channels of one bin,
// of which a pixel has G². If the channels are not PSRoIPool's own, a row is a single value.
type cellMeans[T simd.Float] struct {
	*cells
	channels               []int32 // nil for PSRoIPool's own
	rowsOfBin, rowsOfPixel int
}

func (m *cellMeans[T]) apply(c *call.Call, pooled, x *tensor.Tensor, backward bool, listed []*tensor.Tensor) {
	bins, depth := pooled.Shape()[1]*pooled.Shape()[2], pooled.Shape()[3]
	linear := taps.Map[T]{Lister: m}
	if m.channels != nil {
		m.rowsOfBin, m.rowsOfPixel = depth, x.Shape()[3]
		pooled, x = splitChannels(pooled, depth), splitChannels(x, x.Shape()[3])
	} else {
		m.rowsOfBin, m.rowsOfPixel = 1, bins
		if !backward && call.IsDense[T](x) && m.coverage() < float64(strided.Count(x.Shape()[:3])*bins)/3 {
			linear.Excerpt = spacedRows(tensor.Data[T](x), bins, depth) // regrouping the whole map would cost more
		}
		x = splitChannels(x, bins)
	}
	linear.GroupRows = bins * m.rowsOfBin
	applyTaps(c, &linear, pooled, x, everywhere, backward, listed...)
}

// splitChannels returns the view of t [.., C] as [.., parts, C/parts], in which
// channel d·parts + p has the index (p, d).
func splitChannels(t *tensor.Tensor, parts int) *tensor.Tensor {
	shape, strides := t.Shape(), t.Strides()
	return tensor.Must(tensor.FromBytes(t.DType(), t.Bytes(),
		[]int{shape[0], shape[1], shape[2], parts, shape[3] / parts}, []int{strides[0], strides[1], strides[2], strides[3], strides[3] * parts}))
}

// spacedRows returns a taps.Map.Excerpt for the splitChannels of a row-major map.
func spacedRows[T simd.Float](x []T, parts, depth int) func(*scratch.Frame, []int32) []T {
	return func(frame *scratch.Frame, rows []int32) []T {
		values := scratch.Take[T](frame, len(rows)*depth)
		for i, row := range rows {
			from := x[int(row)/parts*parts*depth+int(row)%parts:]
			for d := range depth {
				values[i*depth+d] = from[d*parts]
			}
			rows[i] = int32(i)
		}
		return values
	}
}

func (m *cellMeans[T]) MaxTaps(box int) int { return m.pixels(box) * m.rowsOfBin }

func (m *cellMeans[T]) List(box int, to taps.List[T]) taps.List[T] {
	ys, xs := m.of(box)
	rows, image := len(ys)*len(xs)*m.rowsOfBin, int32(m.images[box]*m.height*m.width*m.rowsOfPixel)
	for row := range rows {
		bin, within := row/m.rowsOfBin, int32(row)
		if m.channels != nil {
			within = m.channels[box*rows+row]
		}
		y, x := ys[bin/len(xs)], xs[bin%len(xs)]
		pixels, weights := to.Row(int((y.hi - y.lo) * (x.hi - x.lo)))
		m.appendBin(pixels[:0], y, x, image+within, int32(m.rowsOfPixel))
		strided.Fill(weights, 1/T(len(weights)))
	}
	return to
}
