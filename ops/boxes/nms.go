package boxes

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A Method is how a kept box changes the score of another whose IoU with it is u.
type Method uint8

// The methods, with the factor on the score.
const (
	Hard     Method = iota // 0 if u > IoUThreshold
	Linear                 // 1 − u if u > IoUThreshold
	Gaussian               // exp(−u²/(2·Sigma)); with Sigma 0, as Hard
)

// A Result is the form in which NMS writes the boxes it keeps.
type Result uint8

// The forms, for at most K boxes per class. All but Triples need one image and one class.
const (
	Indices Result = iota // [K] integers
	Rows                  // [K, 5]: the score, then the box's four numbers as they came
	Planes                // [5, K]: the same, transposed
	Triples               // [B·C·K, 3] integers: image, class, index
)

// NMSParams are the parameters of NMS.
type NMSParams struct {
	IoUThreshold   float64
	ScoreThreshold float64 // a box needs a score above it; not negative
	MaxOutput      *int    // K, the most boxes kept for each image and class; default N

	Method Method
	Sigma  float64

	Centered        bool    // boxes are (cx, cy, w, h), and not two opposite corners in any order
	AttributesFirst bool    // the last two dimensions of boxes are [4, N]
	Offset          float64 // added to every side: 1 if coordinates are inclusive pixel numbers

	Result Result
}

// NMS is non-maximum suppression of upright boxes [N, 4] with scores [N], or of
// boxes [B, N, 4] with scores [B, C, N], for each of B images and C classes. It
// repeatedly keeps the box with the highest score, the first among equals, and
// lowers the scores of the others. It also returns how many boxes it kept in all.
//
// dst may have any shape. It is filled from the front, the rest with 0, and it is
// an error if the result does not fit. Indices are int32, uint32 or int64.
func NMS(cx *compute.Context, dst, boxes, scores *tensor.Tensor, p NMSParams) (*tensor.Tensor, int, error) {
	c := call.BeginAnywhere(cx, "boxes.NMS")
	defer c.Close()
	size := checkNMS(&c, boxes, scores, &p)
	if c.Failed() {
		return nil, 0, c.Err()
	}
	switch p.Result {
	case Indices:
		dst = resultBuffer(&c, dst, indexTypes, size.limit)
	case Rows:
		dst = resultBuffer(&c, dst, []tensor.DType{boxes.DType()}, size.limit, 5)
	case Planes:
		dst = resultBuffer(&c, dst, []tensor.DType{boxes.DType()}, 5, size.limit)
	default:
		dst = resultBuffer(&c, dst, indexTypes, size.images*size.classes*size.limit, 3)
	}
	count, wide := 0, boxes.DType() == tensor.Float64 || scores.DType() == tensor.Float64
	p.resolveMethod(wide)
	switch {
	case c.Failed():
	case c.OnDevice():
		count = offload(&c, &job.Suppression{
			Dst: dst, Boxes: boxes, Scores: scores, Images: size.images, Classes: size.classes, Count: size.boxes, Limit: size.limit,
			Attributes: 4, AttributesFirst: p.AttributesFirst, Columns: [5]int{0, 1, 2, 3}, Centered: p.Centered, Offset: p.Offset,
			IoUThreshold: p.IoUThreshold, ScoreThreshold: p.ScoreThreshold, Soft: p.Method != Hard, Sigma: p.Sigma, Result: job.Result(p.Result),
		})
	case wide:
		count = suppressAll[float64](&c, dst, boxes, scores, size, &p)
	default:
		count = suppressAll[float32](&c, dst, boxes, scores, size, &p)
	}
	if c.Failed() {
		return nil, 0, c.Err()
	}
	return dst, count, nil
}

// resolveMethod leaves Sigma above 0 exactly if the method is Gaussian.
func (p *NMSParams) resolveMethod(wide bool) {
	switch {
	case p.Method != Gaussian:
		p.Sigma = 0
	case p.Sigma == 0 || (!wide && float32(p.Sigma) == 0):
		p.Method, p.Sigma = Hard, 0
	}
}

type nmsSize struct{ images, classes, boxes, limit int }

func checkNMS(c *call.Call, boxes, scores *tensor.Tensor, p *NMSParams) (size nmsSize) {
	call.Require(c, !math.IsNaN(p.IoUThreshold), "IoUThreshold", "a number", p.IoUThreshold)
	call.Require(c, p.ScoreThreshold >= 0, "ScoreThreshold", "0 or more", p.ScoreThreshold)
	call.Require(c, p.Method <= Gaussian, "Method", "Hard, Linear or Gaussian", p.Method)
	call.Require(c, p.Sigma >= 0, "Sigma", "0 or more", p.Sigma)
	call.Require(c, p.Offset >= 0 && p.Offset <= 1, "Offset", "0 to 1", p.Offset)
	call.Require(c, p.Result <= Triples, "Result", "Indices, Rows, Planes or Triples", p.Result)
	c.Input("boxes", boxes, call.Floats...)
	if c.Input("scores", scores, call.Floats...); c.Failed() {
		return size
	}
	size.images, size.classes = 1, 1
	if boxes.Rank() == 3 {
		size.images, size.boxes = boxes.Shape()[0], checkList(c, boxes, p.AttributesFirst, 4, call.Any)
		if c.Shape("scores", scores, size.images, call.Any, size.boxes); !c.Failed() {
			size.classes = scores.Shape()[1]
		}
	} else {
		size.boxes = checkList(c, boxes, p.AttributesFirst, 4)
		c.Shape("scores", scores, size.boxes)
	}
	size.limit = call.Or(p.MaxOutput, size.boxes)
	call.Require(c, size.limit >= 0 && size.limit <= maxBoxes, "MaxOutput", "0 to 2^31−1", size.limit)
	call.Require(c, p.Result == Triples || size.images*size.classes <= 1, "scores", "one image and one class unless the result is Triples", scores)
	return size
}

// checkList requires some leading dimensions and then boxes of so many attributes,
// and returns the number of boxes.
func checkList(c *call.Call, boxes *tensor.Tensor, attributesFirst bool, attributes int, leading ...int) int {
	shape, at := append(append(make([]int, 0, 3), leading...), call.Any, attributes), len(leading)
	if attributesFirst {
		shape[at], shape[at+1] = attributes, call.Any
		at++
	}
	if c.Shape("boxes", boxes, shape...); c.Failed() {
		return 0
	}
	call.Require(c, boxes.Shape()[at] <= maxBoxes, "boxes", "fewer than 2^31 boxes", boxes)
	return boxes.Shape()[at]
}

// A list reads boxes whose attributes are rows or columns of a dense matrix.
type list[T simd.Float] struct {
	values                     []T
	boxStride, attributeStride int
}

func newList[T simd.Float](values []T, boxes, attributes int, attributesFirst bool) list[T] {
	if attributesFirst {
		return list[T]{values, 1, boxes}
	}
	return list[T]{values, attributes, 1}
}

func (l *list[T]) at(box, attribute int) T {
	return l.values[box*l.boxStride+attribute*l.attributeStride]
}
