package kernels

import (
	"math"

	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/geom"
)

// Regions deals the bins of boxes to threads, Lanes channels to each. A box has BoxBlocks blocks.
type Regions[T Float] struct {
	Boxes                           gpu.Array
	Rotated                         bool `gpu:"fixed"`
	Lanes                           int  `gpu:"fixed"`
	Tilting                         geom.Tilting[T]
	Images, Height, Width, Channels int
	BoxBlocks                       int
	Report                          Report
}

// A region is a box on the map. An upright one is tilted by nothing.
type region[T Float] struct {
	tilted geom.Tilted[T]
	image  int
}

// A bin is a thread's share of a region.
type bin[T Float] struct {
	tilted   geom.Tilted[T]
	row, col int
	pooled   int // the place of its first channel among the results
	origin   int // and at pixel 0 of its image
}

// place reads a box. One that is not valid has no samples.
func (r *Regions[T]) place(box int) (placed region[T]) {
	width, f := 5, r.Tilting
	if r.Rotated {
		width = 6
	}
	var v [6]T
	for i := range v {
		if i < width {
			v[i] = gpu.Load[T](r.Boxes, box*width+i)
		}
	}
	var known, valid bool
	if r.Rotated {
		placed.tilted, valid = f.Region(v[1], v[2], v[3], v[4], v[5])
	} else {
		cols, validCols := geom.CutSpan(v[1], v[3], f.Scale, f.BinCols, f.Ratio, f.Aligned)
		rows, validRows := geom.CutSpan(v[2], v[4], f.Scale, f.BinRows, f.Ratio, f.Aligned)
		placed.tilted, valid = geom.Tilted[T]{Cos: 1, Rows: rows, Cols: cols}, validCols && validRows
	}
	switch placed.image, known = geom.ImageNumber(v[0], r.Images); {
	case !known:
		r.Report.raise(BadImage, box)
	case !valid:
		r.Report.raise(BadBox, box)
	default:
		return placed
	}
	return region[T]{}
}

// locate returns t's bin, if it has one. The whole block must call it.
func (r *Regions[T]) locate(t *gpu.Thread) (bin[T], bool) {
	box, shared := t.Block/r.BoxBlocks, gpu.Shared[region[T]](t)
	if t.Index == 0 {
		*shared = r.place(box)
	}
	t.Sync()
	first, bins := (t.Block%r.BoxBlocks*t.Size+t.Index)*r.Lanes, r.Tilting.BinRows*r.Tilting.BinCols
	if first >= bins*r.Channels {
		return bin[T]{}, false
	}
	number, channel := first/r.Channels, first%r.Channels
	return bin[T]{
		shared.tilted, number / r.Tilting.BinCols, number % r.Tilting.BinCols,
		box*bins*r.Channels + first, shared.image*r.Height*r.Width*r.Channels + channel,
	}, true
}

func (r *Regions[T]) onMap(y, x T) bool { return geom.OnMap(y, r.Height) && geom.OnMap(x, r.Width) }

func (r *Regions[T]) corners(y, x T) (pixels [4]int, weights [4]T) {
	return geom.Bilinear(geom.ClampedBlend(y, r.Height), geom.ClampedBlend(x, r.Width), r.Width)
}

// addSample adds a thread's channels at a place on the map to sum.
func (r *Regions[T]) addSample(sum *[gpu.MaxLanes]T, features gpu.Array, origin int, y, x T) {
	pixels, weights := r.corners(y, x)
	for i := range pixels {
		addScaled(sum, weights[i], gpu.LoadLanes[T](features, origin+pixels[i]*r.Channels, r.Lanes))
	}
}

// spread is the adjoint of addSample.
func (r *Regions[T]) spread(sums []T, values [gpu.MaxLanes]T, origin int, y, x T) {
	pixels, weights := r.corners(y, x)
	for i := range pixels {
		gpu.AddLanes(sums, origin+pixels[i]*r.Channels, r.Lanes, scaled(weights[i], values))
	}
}

// BinMeans is RoIAlign, upright or rotated. Backward, it adds to Sums in place of reading Map.
type BinMeans[T Float] struct {
	Regions     Regions[T]
	Backward    bool `gpu:"fixed"`
	Pooled, Map gpu.Array
	Sums        []T
}

func (k *BinMeans[T]) Run(t *gpu.Thread) {
	r := &k.Regions
	b, ok := r.locate(t)
	if !ok {
		return
	}
	var values [gpu.MaxLanes]T
	if k.Backward {
		values = scaled(b.tilted.Share(), gpu.LoadLanes[T](k.Pooled, b.pooled, r.Lanes))
	}
	for i := 0; i < b.tilted.Rows.Samples; i++ {
		row := b.tilted.Rows.Sample(b.row, i)
		if !r.Rotated && !geom.OnMap(row, r.Height) { // a huge box has billions of samples off the map
			continue
		}
		for j := 0; j < b.tilted.Cols.Samples; j++ {
			y, x := row, b.tilted.Cols.Sample(b.col, j)
			if r.Rotated {
				y, x = b.tilted.At(y, x)
			}
			switch {
			case !r.onMap(y, x):
			case k.Backward:
				r.spread(k.Sums, values, b.origin, y, x)
			default:
				r.addSample(&values, k.Map, b.origin, y, x)
			}
		}
	}
	if !k.Backward {
		gpu.StoreLanes(k.Pooled, b.pooled, r.Lanes, scaled(b.tilted.Share(), values))
	}
}

// BinMaxima is RoIAlign with the largest sample of each bin, and where that lies.
type BinMaxima[T Float] struct {
	Regions           Regions[T]
	Pooled, X, Y, Map gpu.Array
}

func (k *BinMaxima[T]) Run(t *gpu.Thread) {
	r := &k.Regions
	b, ok := r.locate(t)
	if !ok {
		return
	}
	var best, bestX, bestY [gpu.MaxLanes]T
	for l := range best {
		best[l], bestX[l], bestY[l] = -math.MaxFloat32, -1, -1
	}
	for i := 0; i < b.tilted.Rows.Samples; i++ {
		y, samples := b.tilted.Rows.Sample(b.row, i), b.tilted.Cols.Samples
		if !geom.OnMap(y, r.Height) { // all are 0, so only the first can win
			samples = min(samples, 1)
		}
		for j := 0; j < samples; j++ {
			var sample [gpu.MaxLanes]T
			x := b.tilted.Cols.Sample(b.col, j)
			if r.onMap(y, x) {
				r.addSample(&sample, k.Map, b.origin, y, x)
			}
			for l, v := range sample {
				if v > best[l] {
					best[l], bestX[l], bestY[l] = v, x, y
				}
			}
		}
	}
	gpu.StoreLanes(k.Pooled, b.pooled, r.Lanes, best)
	gpu.StoreLanes(k.X, b.pooled, r.Lanes, bestX)
	gpu.StoreLanes(k.Y, b.pooled, r.Lanes, bestY)
}

// SpreadMaxima is the backward pass of BinMaxima, with one lane. Of Regions it uses the sizes and the image numbers.
type SpreadMaxima[T Float] struct {
	Regions      Regions[T]
	Pooled, X, Y gpu.Array
	Sums         []T
	Count        int
}

func (k *SpreadMaxima[T]) Run(t *gpu.Thread) {
	r, at := &k.Regions, t.Global()
	if at >= k.Count {
		return
	}
	box := at / (r.Tilting.BinRows * r.Tilting.BinCols * r.Channels)
	image, known := geom.ImageNumber(gpu.Load[T](r.Boxes, 5*box), r.Images)
	if y, x := gpu.Load[T](k.Y, at), gpu.Load[T](k.X, at); !known {
		r.Report.raise(BadImage, box)
	} else if y != -1 && r.onMap(y, x) {
		r.spread(k.Sums, gpu.LoadLanes[T](k.Pooled, at, 1), image*r.Height*r.Width*r.Channels+at%r.Channels, y, x)
	}
}
