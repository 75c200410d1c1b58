package vision

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// averageRotated computes pooled from the map x, or backward, x from pooled.
func averageRotated(c *call.Call, pooled, x, boxes *tensor.Tensor, p *RoIAlignRotatedParams, backward bool) {
	if !c.Failed() {
		run := instance(c, x, averageRotatedAs[float32, float32], averageRotatedAs[float32, float64], averageRotatedAs[float64, float64])
		run(c, pooled, x, boxes, p, backward)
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
	applyTaps(c, &m, pooled, x, bins.coverage(), backward)
}

// rotatedMeans lists the taps of RoIAlignRotated. A group is a box, or just a bin if
// some box has too many samples to list at once.
type rotatedMeans[I, T simd.Float] struct {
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
	m := &rotatedMeans[I, T]{grid: newGrid(pooled, x), regions: scratch.Take[tilted[I, T]](&c.Frame, boxes.Shape()[0])}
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
	r, first := m.start(group)
	image, share := r.image*m.height*m.width, r.exact.Share()
	for bin := first; bin < first+m.groupBins; bin++ {
		i, j, before := bin/m.binCols, bin%m.binCols, len(to.Rows)
		for a := range r.rough.Rows.Samples {
			roughRow, row := r.rough.Rows.Sample(i, a), r.exact.Rows.Sample(i, a)
			for e := range r.rough.Cols.Samples {
				if y, x := r.rough.At(roughRow, r.rough.Cols.Sample(j, e)); onMap(&m.grid, y, x) {
					y, x := r.exact.At(row, r.exact.Cols.Sample(j, e))
					addSample(&to, &m.grid, image, y, x, share)
				}
			}
		}
		to.Counts = append(to.Counts, int32(len(to.Rows)-before))
	}
	return to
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
