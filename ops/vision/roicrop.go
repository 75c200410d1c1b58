package vision

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// RoICrop samples a float map x bilinearly at grid [R, PH, PW, 2] of (y, x), into [R, PH, PW, C].
// −1 and 1 are the centres of the outermost pixels. Pixels beyond the edges are 0, as is a sample
// whose place is not finite. R is a multiple of N, and each image has R/N consecutive crops.
func RoICrop(cx *compute.Context, dst, x, grid *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.Begin(cx, "vision.RoICrop")
	defer c.Close()
	if checkCrops(&c, "x", x, grid); !c.Failed() {
		dst = c.Output("dst", dst, x.DType(), grid.Shape()[0], grid.Shape()[1], grid.Shape()[2], x.Shape()[3])
	}
	crop(&c, dst, x, grid, false)
	return c.Result(dst)
}

// RoICropBackward is the adjoint of RoICrop: it spreads grad [R, PH, PW, C] over dst [N, H, W, C].
// dst gives the size of the map, so it must not be nil.
func RoICropBackward(cx *compute.Context, dst, grad, grid *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.Begin(cx, "vision.RoICropBackward")
	defer c.Close()
	checkCrops(&c, "dst", dst, grid)
	if c.Like("grad", grad, dst); !c.Failed() {
		c.Shape("grad", grad, grid.Shape()[0], grid.Shape()[1], grid.Shape()[2], dst.Shape()[3])
	}
	crop(&c, grad, dst, grid, true)
	return c.Result(dst)
}

func checkCrops(c *call.Call, arg string, x, grid *tensor.Tensor) {
	checkFeatures(c, arg, x)
	c.Like("grid", grid, x)
	c.Shape("grid", grid, call.Any, call.Any, call.Any, 2)
	if checkRows(c, "grid", grid); c.Failed() {
		return
	}
	if crops, images := grid.Shape()[0], x.Shape()[0]; crops > 0 && (images == 0 || crops%images != 0) {
		c.Reject("grid", fmt.Sprintf("a multiple of %d crops, the number of images", images), crops)
	}
}

// crop computes crops from the map x, or backward, x from crops.
func crop(c *call.Call, crops, x, grid *tensor.Tensor, backward bool) {
	switch {
	case c.Failed():
	case c.Wide(x.DType()):
		cropAs[float64](c, crops, x, grid, backward)
	default:
		cropAs[float32](c, crops, x, grid, backward)
	}
}

func cropAs[T simd.Float](c *call.Call, crops, x, grid *tensor.Tensor, backward bool) {
	const smallCrop = 1 << 10
	s := &gridSamples[T]{grid: newGrid(crops, x), places: call.Values[T](c, grid)}
	s.ofImage = len(s.places) / 2 / max(x.Shape()[0], 1)
	if s.ofGroup = max(s.binRows*s.binCols, 1); s.ofGroup > smallCrop {
		s.ofGroup = s.binCols
	}
	covered := everywhere
	if !backward && needsCopy[T](x) {
		covered = s.coverage()
	}
	applyTaps(c, taps.Map[T]{Lister: s, GroupRows: s.ofGroup}, crops, x, covered, backward, grid)
}

// gridSamples lists the taps of RoICrop. A group is a crop, or one row of a large one.
type gridSamples[T simd.Float] struct {
	grid
	places           []T
	ofImage, ofGroup int // how many samples each has
}

func (s *gridSamples[T]) MaxTaps(int) int { return 4 * s.ofGroup }

func (s *gridSamples[T]) List(group int, to taps.List[T]) taps.List[T] {
	image := group * s.ofGroup / s.ofImage * s.height * s.width
	for i := group * s.ofGroup; i < (group+1)*s.ofGroup; i++ {
		sample, _ := geom.PaddedAt(geom.Gridded(s.places[2*i], s.height), geom.Gridded(s.places[2*i+1], s.width), s.height, s.width)
		before := len(to.Rows)
		for corner, weight := range sample.Weights() {
			if pixel := sample.Pixel(corner, s.height, s.width); pixel >= 0 {
				to.Rows, to.Weights = append(to.Rows, int32(image+pixel)), append(to.Weights, weight)
			}
		}
		to.Counts = append(to.Counts, int32(len(to.Rows)-before))
	}
	return to
}

// coverage returns about how many pixels the rectangles around the groups hold, or NaN.
func (s *gridSamples[T]) coverage() (pixels float64) {
	for places := range slices.Chunk(s.places, 2*s.ofGroup) {
		span := func(axis, size int) float64 {
			lo, hi := places[axis], places[axis]
			for i := axis; i < len(places); i += 2 {
				lo, hi = min(lo, places[i]), max(hi, places[i])
			}
			return min(float64(hi-lo)/2*float64(size)+2, float64(size))
		}
		pixels += span(0, s.height) * span(1, s.width)
	}
	return pixels
}
