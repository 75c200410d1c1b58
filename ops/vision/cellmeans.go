package vision

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// averageCells computes PSRoIPool's pooled from the map x, or backward, x from pooled. channels are the
// values of indices, or nil if those are PSRoIPool's own.
func averageCells(c *call.Call, pooled, x, boxes *tensor.Tensor, scale float64, channels []int32, indices *tensor.Tensor, backward bool) {
	s := cellsOf(c, pooled, x, boxes, scale, false)
	switch wide := c.Wide(x.DType()); {
	case c.Failed():
	case backward && wide:
		spreadCells[float64](c, s, pooled, x, channels, indices)
	case backward:
		spreadCells[float32](c, s, pooled, x, channels, indices)
	case wide:
		gatherCells[float64](c, s, pooled, x)
	default:
		gatherCells[float32](c, s, pooled, x)
	}
}

// cellMeans is a call of PSRoIPool, or of its backward pass, in progress. A box's result is cut into
// parts, each the mean of a rectangle of rows of the map.
//
// The channels of a bin lie G² apart. If the map is regrouped so that they are adjacent, a part is all of
// them. That pays unless the boxes are few, and then a part is one value.
type cellMeans[T simd.Float] struct {
	cells
	cx                   *compute.Context
	parts, ofBin, rowLen int     // the parts of a box and of a bin, and the values of a part
	strides              [4]int  // of the map
	channels             []int32 // where each part starts in a pixel
	channelsOfBox        int     // 0 if all boxes have the same

	pooled []T
	src    simd.Rows[T] // the map going forward
	dst    []T          // the map going backward
}

func newCellMeans[T simd.Float](c *call.Call, s cells, pooled, x *tensor.Tensor, regrouped bool) cellMeans[T] {
	bins, depth := s.binRows*s.binCols, pooled.Shape()[3]
	m := cellMeans[T]{cells: s, cx: c.Context, parts: bins, ofBin: 1, rowLen: depth}
	if strided.RowMajor(m.strides[:], x.Shape()); !regrouped {
		m.parts, m.ofBin, m.rowLen, m.channels = bins*depth, depth, 1, ownChannels(&c.Frame, pooled)
		return m
	}
	m.channels = scratch.Take[int32](&c.Frame, bins)
	for bin := range m.channels {
		m.channels[bin] = int32(bin * depth)
	}
	return m
}

// regroupingPays weighs moving all values of the map, a vector at a time, against visiting those of the bins one by one.
func (s *cells) regroupingPays(x *tensor.Tensor) bool {
	const valuesPerVisit = 8
	return valuesPerVisit*s.coverage() > float64(strided.Count(x.Shape()[:3])*s.binRows*s.binCols)
}

// byBin returns the view of a map as [N, H, W, bins, D], in which channel d·bins + bin has the index (bin, d).
func byBin(x *tensor.Tensor, bins int) *tensor.Tensor {
	shape, strides := x.Shape(), x.Strides()
	return tensor.Must(tensor.FromBytes(x.DType(), x.Bytes(),
		[]int{shape[0], shape[1], shape[2], bins, shape[3] / bins}, []int{strides[0], strides[1], strides[2], strides[3], strides[3] * bins}))
}

func gatherCells[T simd.Float](c *call.Call, s cells, pooled, x *tensor.Tensor) {
	if pooled.Len() == 0 {
		return
	}
	src, inPlace := call.RowsInPlace[T](x)
	regrouped := s.regroupingPays(x) || !inPlace
	m := newCellMeans[T](c, s, pooled, x, regrouped)
	if m.src = src; regrouped {
		m.src = call.Rows[T](c, byBin(x, m.parts), m.rowLen)
	} else {
		copy(m.strides[:], x.Strides())
	}
	m.pooled = call.Staging[T](c, pooled, x)
	c.Note(m.run())
	call.Flush(c, pooled, m.pooled)
}

func spreadCells[T simd.Float](c *call.Call, s cells, grad, x *tensor.Tensor, channels []int32, indices *tensor.Tensor) {
	if x.Len() == 0 {
		return
	}
	regrouped, view := channels == nil && s.regroupingPays(x), x
	m := newCellMeans[T](c, s, grad, x, regrouped)
	if regrouped {
		view = byBin(x, m.parts)
	}
	m.pooled, m.dst = call.Values[T](c, grad), call.Staging[T](c, view, grad, indices)
	if c.Note(clearAll(m.cx, m.dst)); channels != nil { // any two parts may then meet
		m.channels, m.channelsOfBox, m.cx = channels, m.parts, work.SerialIf(m.cx, true)
	}
	if grad.Len() > 0 {
		c.Note(m.run())
	}
	call.Flush(c, view, m.dst)
}

// run gives each part of all boxes to one thread, which so stays within a few channels of the map.
func (m *cellMeans[T]) run() error {
	const chunkValues, startPixels = 1 << 18, 8 // a rectangle takes as long to start as so many pixels
	pixels := m.coverage()/float64(m.binRows*m.binCols) + float64(startPixels*len(m.images))
	return work.RunRanges(m.cx, m.parts, 1+int(chunkValues/(pixels*float64(max(m.rowLen, 16)))), *m)
}

func (m cellMeans[T]) Range(lo, hi int) {
	const callBoxes, callValues = 256, 1 << 19
	frame, spread := work.Frame(m.cx), simd.For[T]().SpreadRectangles
	defer frame.Close()
	rectangles, weights := scratch.Take[simd.Rectangle](&frame, callBoxes), scratch.Take[T](&frame, callBoxes)
	for part := lo; part < hi; part++ {
		for box := 0; box < len(m.images) && m.cx.Err() == nil; {
			n := m.list(rectangles, weights, part, box, callValues/max(m.rowLen, 16))
			results, stride := m.pooled[(box*m.parts+part)*m.rowLen:], m.parts*m.rowLen
			if m.dst != nil {
				spread(results, m.dst, m.rowLen, stride, m.strides[2], m.strides[1], rectangles[:n], weights)
			} else {
				m.src.GatherRectangles(results, m.src.Bytes, m.rowLen, stride, m.strides[2], m.strides[1], rectangles[:n], weights)
			}
			box += n
		}
	}
}

// list writes the rectangles of a part, from a box on, until they have more than so many pixels. It returns their number.
func (m *cellMeans[T]) list(rectangles []simd.Rectangle, weights []T, part, first, pixels int) (n int) {
	row, col := part/m.ofBin/m.binCols, m.binRows+part/m.ofBin%m.binCols
	for box := first; box < min(len(m.images), first+len(rectangles)) && pixels >= 0; box, n = box+1, n+1 {
		runs := m.runs[box*(m.binRows+m.binCols):]
		y, x, channel := runs[row], runs[col], int(m.channels[box*m.channelsOfBox+part])
		lines, rows := int(y.hi-y.lo), int(x.hi-x.lo)
		r := &rectangles[n]
		r[0], r[1], r[2] = m.images[box]*m.strides[0]+int(y.lo)*m.strides[1]+int(x.lo)*m.strides[2]+channel*m.strides[3], lines, rows
		weights[n], pixels = 1/T(lines*rows), pixels-lines*rows
	}
	return n
}
