package vision

import (
	"fmt"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// averageRotated computes pooled from the map x, or backward, x from pooled.
func averageRotated(c *call.Call, pooled, x, boxes *tensor.Tensor, p *RoIAlignRotatedParams, backward bool) {
	switch {
	case c.Failed():
	case x.DType() == tensor.Float64:
		averageRotatedAs[float64, float64](c, pooled, x, boxes, p, backward)
	case c.Wide(x.DType()):
		averageRotatedAs[float32, float64](c, pooled, x, boxes, p, backward)
	default:
		averageRotatedAs[float32, float32](c, pooled, x, boxes, p, backward)
	}
}

// averageRotatedAs picks samples in I and weighs them in T.
func averageRotatedAs[I, T simd.Float](c *call.Call, pooled, x, boxes *tensor.Tensor, p *RoIAlignRotatedParams, backward bool) {
	bins := newRotatedMeans[I, T](c, pooled, x, boxes, p)
	if c.Failed() {
		return
	}
	m := taps.Map[T]{Lister: bins, GroupRows: bins.groupBins}
	if !backward && bins.groupBins == bins.binRows*bins.binCols {
		m.Order = nearbyOrder(&c.Frame, bins.regions, bins.width)
	}
	applyTaps(c, m, pooled, x, bins.coverage(), backward, nil)
}

// rotatedMeans lists the taps of RoIAlignRotated. A group is a box, or just a bin if
// some box has too many samples to list at once.
type rotatedMeans[I, T simd.Float] struct {
	cx *compute.Context
	grid
	groupBins int
	regions   []tilted[I, T]
}

// A tilted region makes its choices in I, as a side does.
type tilted[I, T simd.Float] struct {
	image int
	rough geom.Tilted[I]
	exact geom.Tilted[T]
}

func (r tilted[I, T]) place() (image int, y, x I) { return r.image, r.rough.Y, r.rough.X }

func (r tilted[I, T]) binSamples() int { return r.rough.Rows.Samples * r.rough.Cols.Samples }

// newRotatedMeans checks the boxes and places them on the map.
func newRotatedMeans[I, T simd.Float](c *call.Call, pooled, x, boxes *tensor.Tensor, p *RoIAlignRotatedParams) *rotatedMeans[I, T] {
	m := &rotatedMeans[I, T]{cx: c.Context, grid: newGrid(pooled, x), regions: scratch.Take[tilted[I, T]](&c.Frame, boxes.Shape()[0])}
	m.groupBins = max(m.binRows*m.binCols, 1)
	values, rough, exact := call.Values[I](c, boxes), tiltingOf[I](pooled, p), tiltingOf[T](pooled, p)
	for i := 0; i < len(m.regions) && !c.Failed(); i++ {
		box, r, valid := values[6*i:][:6], &m.regions[i], false
		r.image = imageOf(c, box, i, x)
		if r.rough, valid = rough.Region(box[1], box[2], box[3], box[4], box[5]); !valid {
			c.Reject(fmt.Sprintf("boxes[%d]", i), "finite numbers, no negative size if aligned, and at most 2^20 samples in a bin", box)
		}
		r.exact, _ = exact.Region(T(box[1]), T(box[2]), T(box[3]), T(box[4]), T(box[5]))
		r.exact.Rows.Samples, r.exact.Cols.Samples = r.rough.Rows.Samples, r.rough.Cols.Samples
		if r.binSamples() > geom.MaxTiltedSamples/m.groupBins {
			m.groupBins = 1
		}
	}
	return m
}

// start returns the box of a group, and its first bin.
func (m *rotatedMeans[I, T]) start(group int) (r *tilted[I, T], bin int) {
	first, bins := group*m.groupBins, m.binRows*m.binCols
	return &m.regions[first/bins], first % bins
}

func (m *rotatedMeans[I, T]) MaxTaps(group int) int {
	r, _ := m.start(group)
	return 4 * m.groupBins * r.binSamples()
}

func (m *rotatedMeans[I, T]) List(group int, to taps.List[T]) taps.List[T] {
	frame := work.Frame(m.cx)
	defer frame.Close()
	r, first := m.start(group)
	down, across := stretch{0, m.binRows}, stretch{0, m.binCols}
	if m.groupBins == 1 {
		down, across = stretch{first / m.binCols, 1}, stretch{first % m.binCols, 1}
	}
	n := r.binSamples()
	s := newSamples[I, T](&frame, &m.grid, m.groupBins*n)
	if placeTilted(&frame, s.ys, s.xs, r.exact, down, across); s.roughYs != nil {
		placeTilted(&frame, s.roughYs, s.roughXs, r.rough, down, across)
	}
	rows, weights := s.list(len(s.ys), r.image*m.height*m.width, r.exact.Share())
	for bin := range m.groupBins {
		to.Counts = append(to.Counts, to.AddSamples(rows[4*n*bin:][:4*n], weights[4*n*bin:]))
	}
	return to
}

// placeTilted fills ys and xs with the places of the samples of some bins, bin by bin.
func placeTilted[T simd.Float](frame *scratch.Frame, ys, xs []T, r geom.Tilted[T], down, across stretch) {
	if len(ys) == 0 {
		return
	}
	rows, cols, at := samplesAlong(frame, r.Rows, down), samplesAlong(frame, r.Cols, across), 0
	xs = xs[:len(ys)]
	for i := 0; i < len(rows); i += r.Rows.Samples {
		for j := 0; j < len(cols); j += r.Cols.Samples {
			for _, row := range rows[i : i+r.Rows.Samples] {
				for _, col := range cols[j : j+r.Cols.Samples] {
					ys[at], xs[at] = r.At(row, col)
					at++
				}
			}
		}
	}
}

// samplesAlong returns the coordinates of the samples of some bins of an axis.
func samplesAlong[T simd.Float](frame *scratch.Frame, axis geom.Bins[T], bins stretch) []T {
	coordinates := scratch.Take[T](frame, bins.count*axis.Samples)[:0]
	for bin := bins.first; bin < bins.end(); bin++ {
		for k := range axis.Samples {
			coordinates = append(coordinates, axis.Sample(bin, k))
		}
	}
	return coordinates
}

// coverage returns about how many pixels the upright rectangles around the boxes hold, with repeats.
func (m *rotatedMeans[I, T]) coverage() (pixels float64) {
	for i := range m.regions {
		r := &m.regions[i].rough
		b := geom.Rotated[I]{HalfW: -r.Cols.Start, HalfH: -r.Rows.Start, Cos: r.Cos, Sin: r.Sin}.Bounds()
		pixels += min(float64(b.Y2-b.Y1)+2, float64(m.height)) * min(float64(b.X2-b.X1)+2, float64(m.width))
	}
	return pixels
}
