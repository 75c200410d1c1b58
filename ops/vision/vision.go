// Package vision holds operators on feature maps. Package ops states the
// conventions of all calls.
//
// A map is [N, H, W, C], with pixel centres on whole numbers. For one stored as
// NCHW, pass the view Permute(0, 2, 3, 1).
package vision

import (
	"math"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// This file holds the checks that the operators share.

// checkMap requires a float map and upright boxes for it.
func checkMap(c *call.Call, arg string, x, boxes *tensor.Tensor) {
	checkFeatures(c, arg, x)
	c.Like("boxes", boxes, x)
	c.Shape("boxes", boxes, call.Any, 5)
}

// checkFeatures requires a float map.
func checkFeatures(c *call.Call, arg string, x *tensor.Tensor) {
	c.Input(arg, x, call.Floats...)
	c.Shape(arg, x, call.Any, call.Any, call.Any, call.Any)
	checkRows(c, arg, x)
}

// checkRows keeps the numbers of pixels and of bins within what a tap can index.
func checkRows(c *call.Call, arg string, t *tensor.Tensor) {
	if !c.Failed() {
		call.Require(c, strided.Count(t.Shape()[:3]) <= math.MaxInt32, arg, "fewer than 2^31 positions", t)
	}
}

// checkBins returns the bins of a box, which are call.Any if left to a tensor that is given.
func checkBins(c *call.Call, height, width int, given bool) (rows, cols int) {
	if given && height == 0 && width == 0 {
		return call.Any, call.Any
	}
	call.Require(c, height > 0, "PooledHeight", "1 or more", height)
	call.Require(c, width > 0, "PooledWidth", "1 or more", width)
	return height, width
}

func pooledOutput(c *call.Call, dst, x, boxes *tensor.Tensor, p *RoIAlignParams) *tensor.Tensor {
	if checkMap(c, "x", x, boxes); c.Failed() {
		return nil
	}
	height, width := checkBins(c, p.PooledHeight, p.PooledWidth, dst != nil)
	dst = c.Output("dst", dst, x.DType(), boxes.Shape()[0], height, width, x.Shape()[3])
	checkRows(c, "dst", dst)
	return dst
}

func checkBackward(c *call.Call, dst, grad, boxes *tensor.Tensor) {
	checkMap(c, "dst", dst, boxes)
	if c.Like("grad", grad, dst); !c.Failed() {
		c.Shape("grad", grad, boxes.Shape()[0], call.Any, call.Any, dst.Shape()[3])
		checkRows(c, "grad", grad)
	}
}

func checkScale(c *call.Call, spatialScale float64, x *tensor.Tensor) {
	if !c.Failed() {
		scale := call.Scalar(spatialScale, x.DType())
		call.Require(c, scale > 0 && scale <= math.MaxFloat64, "SpatialScale", "a finite number above 0", spatialScale)
	}
}
