package catalog

import (
	"cmp"
	"math"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/vision"
	"github.com/opkiln/opkiln/tensor"
)

var roiAlignOps = []*Op{{
	Name:    "roialign_forward",
	Summary: "Pool regions of a feature map by bilinear sampling",
	Contract: `Each box is scaled by spatial_scale, moved by -0.5 if aligned (or else made at least
1 a side), and cut into PH by PW bins; the output's shape gives PH and PW. A bin has
sampling_ratio samples a side, or its length rounded up if that is 0 or less.
Samples more than a pixel off the map are 0. Inverted boxes are sampled as they are.

pool_mode 1 gives each bin's mean. pool_mode 0 gives its largest sample, the first
among equals, and where that lies; a bin with no samples has -3.4028235e38 at -1, -1.`,
	Inputs: []Operand{required("input", "[N, H, W, C]"), required("boxes", "[R, 5]: image, x1, y1, x2, y2")},
	Outputs: []Operand{
		required("output", "[R, PH, PW, C]"), optional("argmax_x", "as output, in pool_mode 0"), optional("argmax_y", "as argmax_x"),
	},
	DTypes:   floats(),
	Staged:   true,
	Params:   "roialign_param",
	Generate: generateRoIAlign,
	Tied:     onlyPlacesWrong,
	FLOPs:    func(c *Call) int { return samplingFLOPs(c.Out[0], c.In[1], roiAlignParams(c.Node.GetRoialignParam())) },
	Bind: func(c *Call) (Kernel, error) {
		p := c.Node.GetRoialignParam()
		found, isMax, err := maxima(p.GetPoolMode(), c.Out[0], c.Out[1:])
		params := roiAlignParams(p)
		if !isMax {
			return binaryWith(c, vision.RoIAlign, params), err
		}
		return func(cx *compute.Context) error { return errOf(vision.RoIAlignMax(cx, found, c.In[0], c.In[1], params)) }, err
	},
}, {
	Name:    "roi_align_backward",
	Summary: "Gradient of roialign_forward",
	Contract: `pool_mode 1 is the adjoint of roialign_forward. pool_mode 0 spreads each gradient
bilinearly around its (argmax_x, argmax_y), unless argmax_y is -1. The output is
overwritten, not added to.`,
	Inputs: []Operand{
		required("grads", "[R, PH, PW, C]"), required("boxes", "[R, 5]: image, x1, y1, x2, y2"),
		optional("argmax_x", "as grads, in pool_mode 0"), optional("argmax_y", "as argmax_x"),
	},
	Outputs:  []Operand{required("grads_image", "[N, H, W, C]")},
	DTypes:   floats(),
	Staged:   true,
	Params:   "roi_align_backward_param",
	Generate: generateRoIAlignBackward,
	FLOPs: func(c *Call) int {
		if at(c.In, 2) != nil {
			return bilinearFLOPs * c.In[0].Len()
		}
		return samplingFLOPs(c.In[0], c.In[1], roiAlignParams(c.Node.GetRoiAlignBackwardParam()))
	},
	Bind: func(c *Call) (Kernel, error) {
		p := c.Node.GetRoiAlignBackwardParam()
		found, isMax, err := maxima(p.GetPoolMode(), nil, c.In[2:])
		if isMax {
			return binaryWith(c, vision.RoIAlignMaxBackward, found), err
		}
		return binaryWith(c, vision.RoIAlignBackward, roiAlignParams(p)), err
	},
}}

// roiAlignMessage is what the parameters of the two directions have in common.
type roiAlignMessage interface {
	GetSpatialScale() float32
	GetSamplingRatio() int32
	GetAligned() bool
}

func roiAlignParams(p roiAlignMessage) vision.RoIAlignParams {
	return vision.RoIAlignParams{SpatialScale: float64(p.GetSpatialScale()), SamplingRatio: int(p.GetSamplingRatio()), Aligned: p.GetAligned()}
}

// maxima reads pool_mode, and takes the two tensors of positions that come with the maximum.
func maxima(mode int32, values *tensor.Tensor, rest []*tensor.Tensor) (_ vision.Maxima, isMax bool, _ error) {
	isMax, errMode := choose("pool_mode", mode, true, false)
	positions, err := flagged(rest, "pool_mode", isMax, isMax)
	return vision.Maxima{Values: values, X: positions[0], Y: positions[1]}, isMax, cmp.Or(errMode, err)
}

// bilinearFLOPs is a multiplication and an addition for each corner.
const bilinearFLOPs = 8

// samplingFLOPs counts the bilinear samples behind pooled [R, PH, PW, C].
func samplingFLOPs(pooled, boxes *tensor.Tensor, p vision.RoIAlignParams) int {
	if p.SamplingRatio > 0 || pooled.Len() == 0 {
		return bilinearFLOPs * p.SamplingRatio * p.SamplingRatio * pooled.Len()
	}
	shape, samples := pooled.Shape(), 0
	along := func(from, to float64, bins int) int {
		return int(max(math.Ceil((to-from)*p.SpatialScale/float64(bins)), 1))
	}
	for box := range slices.Chunk(valuesOf(boxes), 5) {
		samples += along(box[2], box[4], shape[1]) * along(box[1], box[3], shape[2])
	}
	return bilinearFLOPs * samples * (pooled.Len() / shape[0])
}
