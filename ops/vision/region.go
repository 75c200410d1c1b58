package vision

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/spatial"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A grid is the sizes of a map and of a pooled box.
type grid struct{ height, width, binRows, binCols int }

func newGrid(pooled, x *tensor.Tensor) grid {
	return grid{x.Shape()[1], x.Shape()[2], pooled.Shape()[1], pooled.Shape()[2]}
}

// A region is a box on the map, cut into bins.
type region[I, T simd.Float] struct {
	image int
	y, x  side[I, T]
}

// A side is one axis of a region. Choices with a jump, such as the number of samples
// and whether one is on the map, are made in I, so that instances of different T agree.
type side[I, T simd.Float] struct {
	rough geom.Bins[I]
	exact geom.Bins[T]
}

// uprightBoxes are the regions of a call.
type uprightBoxes[I, T simd.Float] struct {
	cx *compute.Context
	grid
	regions []region[I, T]
}

// placeBoxes checks the boxes and places them on the map.
func placeBoxes[I, T simd.Float](c *call.Call, pooled, x, boxes *tensor.Tensor, p *RoIAlignParams) uprightBoxes[I, T] {
	scale := call.Scalar(p.SpatialScale, x.DType())
	values, g := call.Values[I](c, boxes), newGrid(pooled, x)
	regions := scratch.Take[region[I, T]](&c.Frame, boxes.Shape()[0])
	for i := 0; i < len(regions) && !c.Failed(); i++ {
		box, r := values[5*i:][:5], &regions[i]
		r.image = imageOf(c, box, i, x)
		if !r.x.cut(box[1], box[3], scale, g.binCols, p) || !r.y.cut(box[2], box[4], scale, g.binRows, p) {
			c.Reject(fmt.Sprintf("boxes[%d]", i), "finite corners, and at most 65536 samples along a bin", box)
		}
	}
	return uprightBoxes[I, T]{c.Context, g, regions}
}

// coverage returns about how many pixels the boxes enclose, with repeats.
func (b *uprightBoxes[I, T]) coverage() (pixels float64) {
	span := func(s *side[I, T], bins, size int) float64 {
		return min(math.Abs(float64(s.rough.Size))*float64(bins)+2, float64(size))
	}
	for i := range b.regions {
		pixels += span(&b.regions[i].y, b.binRows, b.height) * span(&b.regions[i].x, b.binCols, b.width)
	}
	return pixels
}

// imageOf checks and returns the image number of box i.
func imageOf[I simd.Float](c *call.Call, box []I, i int, x *tensor.Tensor) int {
	image, valid := geom.ImageNumber(box[0], x.Shape()[0])
	if !valid {
		c.Reject(fmt.Sprintf("boxes[%d]", i), fmt.Sprintf("an image number in [0, %d)", x.Shape()[0]), box[0])
	}
	return image
}

// imagesOf is imageOf for all upright boxes.
func imagesOf[T simd.Float](c *call.Call, boxes, x *tensor.Tensor) []int {
	values, images := call.Values[T](c, boxes), scratch.Take[int](&c.Frame, boxes.Shape()[0])
	for i := 0; i < len(images) && !c.Failed(); i++ {
		images[i] = imageOf(c, values[5*i:], i, x)
	}
	return images
}

// cut sets s to the span between two box coordinates, and reports whether that is valid.
func (s *side[I, T]) cut(from, to I, scale float64, bins int, p *RoIAlignParams) (valid bool) {
	s.rough, valid = geom.CutSpan(from, to, I(scale), bins, p.SamplingRatio, p.Aligned)
	s.exact, _ = geom.CutSpan(T(from), T(to), T(scale), bins, p.SamplingRatio, p.Aligned)
	s.exact.Samples = s.rough.Samples
	return valid
}

func (r region[I, T]) place() (image int, y, x I) { return r.image, r.y.rough.Start, r.x.rough.Start }

// nearbyOrder lists regions so that those that read the same pixels follow each
// other, and find them in the cache.
func nearbyOrder[I simd.Float, R interface{ place() (image int, y, x I) }](frame *scratch.Frame, regions []R, mapWidth int) []radix.Item {
	const few = 16
	if len(regions) <= few {
		return nil
	}
	places := scratch.Take[geom.Box[I]](frame, len(regions))
	for i := range regions {
		image, y, x := regions[i].place()
		x += I(image * mapWidth) // images lie side by side
		places[i] = geom.NewBox(x, y, x, y, 0)
	}
	return spatial.CurveOrder(frame, places)
}
