package boxes

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// PriorShapes are lists of one dtype. Sizes and ratios are positive and finite.
type PriorShapes struct {
	MinSizes     *tensor.Tensor // [S], in pixels
	MaxSizes     *tensor.Tensor // [S], empty or nil
	AspectRatios *tensor.Tensor // [R], width over height
	Variances    *tensor.Tensor // [4]
}

// PriorParams are the parameters of PriorBoxes.
type PriorParams struct {
	Height, Width           int     // of the feature map
	ImageHeight, ImageWidth int     // at least 1
	StepY, StepX            float64 // pixels from cell to cell; above 0
	Offset                  float64 // of a prior's centre in its cell, usually 0.5
	Clip                    bool    // to [0, 1]
	SquaresFirst            bool    // exactly one ratio is then 1, within 1e-6
}

// Priors are the results of PriorBoxes, both [Height, Width, P, 4] for P = S·R + len(MaxSizes).
type Priors struct {
	Boxes     *tensor.Tensor // x1, y1, x2, y2, as shares of the image
	Variances *tensor.Tensor // the input, repeated
}

// PriorBoxes makes the default boxes of SSD. Each min size m gives a box of m·√r by m/√r for each ratio
// r and then, if it has a max size M, a square of side √(m·M). With SquaresFirst, the square of m and
// that one lead. Tensors of dst that are nil are allocated.
func PriorBoxes(cx *compute.Context, dst Priors, shapes PriorShapes, p PriorParams) (Priors, error) {
	c := call.Begin(cx, "boxes.PriorBoxes")
	defer c.Close()
	count := checkPriors(&c, shapes, p)
	if c.Failed() {
		return Priors{}, c.Err()
	}
	dtype := shapes.MinSizes.DType()
	p.StepY, p.StepX, p.Offset = call.Scalar(p.StepY, dtype), call.Scalar(p.StepX, dtype), call.Scalar(p.Offset, dtype)
	dst.Boxes = c.Output("dst.Boxes", dst.Boxes, dtype, p.Height, p.Width, count, 4)
	switch dst.Variances = c.Output("dst.Variances", dst.Variances, dtype, p.Height, p.Width, count, 4); {
	case c.Failed() || dst.Boxes.Len() == 0:
	case dtype == tensor.Float64:
		layPriors[float64](&c, dst, shapes, p)
	default:
		layPriors[float32](&c, dst, shapes, p)
	}
	return call.Results(&c, dst)
}

// checkPriors returns P.
func checkPriors(c *call.Call, s PriorShapes, p PriorParams) (count int) {
	call.Require(c, p.Height >= 0, "Height", "0 or more", p.Height)
	call.Require(c, p.Width >= 0, "Width", "0 or more", p.Width)
	call.Require(c, p.ImageHeight >= 1, "ImageHeight", "at least 1", p.ImageHeight)
	call.Require(c, p.ImageWidth >= 1, "ImageWidth", "at least 1", p.ImageWidth)
	call.Require(c, p.StepY > 0, "StepY", "above 0", p.StepY)
	call.Require(c, p.StepX > 0, "StepX", "above 0", p.StepX)
	c.Input("MinSizes", s.MinSizes, call.Floats...)
	c.Like("Variances", s.Variances, s.MinSizes)
	c.Shape("Variances", s.Variances, 4)
	sizes, ratios := positives(c, "MinSizes", s.MinSizes, s.MinSizes), positives(c, "AspectRatios", s.AspectRatios, s.MinSizes)
	if s.MaxSizes != nil && s.MaxSizes.Len() > 0 {
		count = len(positives(c, "MaxSizes", s.MaxSizes, s.MinSizes))
		c.Shape("MaxSizes", s.MaxSizes, len(sizes))
	}
	squares := 0
	for _, ratio := range ratios {
		if isSquare(ratio) {
			squares++
		}
	}
	call.Require(c, !p.SquaresFirst || squares == 1, "AspectRatios", "exactly one ratio of 1, as the squares come first", squares)
	return count + len(sizes)*len(ratios)
}

// positives checks and returns a list of sizes or ratios.
func positives(c *call.Call, arg string, list, like *tensor.Tensor) []float64 {
	c.Like(arg, list, like)
	if c.Shape(arg, list, call.Any); c.Failed() {
		return nil
	}
	values := call.Values[float64](c, list)
	for i, v := range values {
		if !(v > 0 && v <= math.MaxFloat64) {
			c.Reject(arg, "positive, finite values", fmt.Sprint(v, " at position ", i))
			return nil
		}
	}
	return values
}

func isSquare(ratio float64) bool { return math.Abs(ratio-1) < 1e-6 }

// priorSizes returns the width and height of a cell's priors.
func priorSizes(c *call.Call, s PriorShapes, count int, squaresFirst bool) [][2]float64 {
	sizes, ratios := scratch.Take[[2]float64](&c.Frame, count)[:0], call.Values[float64](c, s.AspectRatios)
	var maxSizes []float64
	if s.MaxSizes != nil && s.MaxSizes.Len() > 0 {
		maxSizes = call.Values[float64](c, s.MaxSizes)
	}
	add := func(side, ratio float64) {
		sizes = append(sizes, [2]float64{side * math.Sqrt(ratio), side / math.Sqrt(ratio)})
	}
	for i, side := range call.Values[float64](c, s.MinSizes) {
		if squaresFirst {
			if add(side, 1); maxSizes != nil {
				add(math.Sqrt(side*maxSizes[i]), 1)
			}
		}
		for _, ratio := range ratios {
			if !squaresFirst || !isSquare(ratio) {
				add(side, ratio)
			}
		}
		if !squaresFirst && maxSizes != nil {
			add(math.Sqrt(side*maxSizes[i]), 1)
		}
	}
	return sizes
}

// layPriors works out each coordinate once, in float64. A row of boxes is then the sum of the
// x coordinates of all rows and its own y coordinates, each with zeros for the other axis.
func layPriors[T simd.Float](c *call.Call, dst Priors, shapes PriorShapes, p PriorParams) {
	const chunkValues = 1 << 15
	sizes, variance := priorSizes(c, shapes, dst.Boxes.Shape()[2], p.SquaresFirst), [4]T(call.Values[T](c, shapes.Variances))
	if c.Failed() {
		return
	}
	cellLen, rowLen := 4*len(sizes), 4*len(sizes)*p.Width
	place := func(cell []T, axis, index int, step float64, extent int) {
		centre := (float64(index) + p.Offset) * step
		for i, size := range sizes {
			lo, hi := (centre-size[axis]/2)/float64(extent), (centre+size[axis]/2)/float64(extent)
			if p.Clip {
				lo, hi = min(max(lo, 0), 1), min(max(hi, 0), 1)
			}
			box := (*[4]T)(cell[4*i:])
			box[axis], box[axis+2], box[1-axis], box[3-axis] = T(lo), T(hi), 0, 0
		}
	}
	xs := scratch.Take[T](&c.Frame, rowLen)
	for column := range p.Width {
		place(xs[column*cellLen:], 0, column, p.StepX, p.ImageWidth)
	}
	boxes, variances := call.Staging[T](c, dst.Boxes), call.Staging[T](c, dst.Variances, dst.Boxes)
	cx, add, factors := c.Context, simd.For[T]().Map[simd.Add], &[3]T{1, 1}
	c.Note(work.Ranges(cx, p.Height, work.Chunks(chunkValues, rowLen), func(top, bottom int) {
		frame := work.Frame(cx)
		defer frame.Close()
		ys := scratch.Take[T](&frame, rowLen)
		for row := top; row < bottom; row++ {
			place(ys, 1, row, p.StepY, p.ImageHeight)
			strided.Cycle(ys, cellLen)
			add(boxes[row*rowLen:][:rowLen], xs, ys, nil, factors)
		}
		strided.Cycle(variances[top*rowLen:bottom*rowLen], copy(variances[top*rowLen:], variance[:]))
	}))
	call.Flush(c, dst.Boxes, boxes)
	call.Flush(c, dst.Variances, variances)
}
