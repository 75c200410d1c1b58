package catalog

import (
	"cmp"
	"fmt"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/vision"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/judge"
)

var uprightRoIs = required("rois", "[R, 5]: image, x1, y1, x2, y2")

var poolingOps = []*Op{{
	Name:    "roi_pooling_forward",
	Summary: "Pool regions of a feature map by their largest pixels",
	Contract: `Along each axis, t = round(y1*spatial_scale), h = max(round(y2*spatial_scale) - t + 1, 1),
and bin i has the pixels from t + floor(i*(h/PH)) up to t + ceil((i+1)*(h/PH)), in float32.
output is a bin's largest pixel, the first among equals, and argmax is its y*W + x. A bin
that is off the map has 0 and -1. mode is POOLING_MAX.`,
	Inputs:   []Operand{required("input", "[N, H, W, C]"), uprightRoIs},
	Outputs:  []Operand{required("output", "[R, PH, PW, C]"), required("argmax", "as output, int32")},
	DTypes:   floats(),
	Exact:    true,
	Params:   "roi_pooling_forward_param",
	Fields:   map[string]string{"x": "input", "boxes": "rois", "dst.Indices": "output argmax"},
	FLOPs:    uncounted,
	Generate: generateRoIPool,
	Tied:     onlyPlacesWrong,
	Bind: func(c *Call) (Kernel, error) {
		p := c.Node.GetRoiPoolingForwardParam()
		return indexedForward(c, vision.RoIPool, vision.RoIPoolParams{SpatialScale: float64(p.GetSpatialScale())}), onlyMax(p.GetMode())
	},
}, {
	Name:    "roi_pooling_backward",
	Summary: "Gradient of roi_pooling_forward",
	Contract: `Each gradient goes to the pixel that argmax names, in its box's image and its own channel,
unless argmax is -1. The output is overwritten, not added to.`,
	Inputs:   []Operand{required("grads", "[R, PH, PW, C]"), uprightRoIs, required("argmax", "as grads, int32, from -1 to H*W - 1")},
	Outputs:  []Operand{required("grads_image", "[N, H, W, C]")},
	DTypes:   floats(),
	Staged:   true,
	Params:   "roi_pooling_backward_param",
	Fields:   map[string]string{"grad": "grads", "boxes": "rois", "indices": "argmax"},
	Decisive: []judge.Formula{judge.Diff1, judge.Diff2, judge.Diff4},
	FLOPs:    perInput(0, 1),
	Generate: generateRoIPoolBackward,
	Bind: func(c *Call) (Kernel, error) {
		return func(cx *compute.Context) error {
			return errOf(vision.RoIPoolBackward(cx, c.Out[0], c.In[0], c.In[1], c.In[2]))
		}, onlyMax(c.Node.GetRoiPoolingBackwardParam().GetMode())
	},
}, {
	Name:    "psroipool_forward",
	Summary: "Position-sensitive pooling of regions",
	Contract: `group_size, pooled_height and pooled_width are all G, and output_dim is D. Along each axis,
t = round(y1)*spatial_scale, h = max((round(y2) + 1)*spatial_scale - t, 0.1), and bin i has the
pixels from floor(i*(h/G) + t) up to ceil((i+1)*(h/G) + t), in float32. mapping_channel[r, i, j, d]
is (d*G + i)*G + j, and output is that channel's mean over the bin, or 0 if it is off the map.`,
	Inputs:   []Operand{required("input", "[N, H, W, D*G*G]"), uprightRoIs},
	Outputs:  []Operand{required("output", "[R, G, G, D]"), required("mapping_channel", "as output, int32")},
	DTypes:   floats(),
	Staged:   true,
	Params:   "psroipool_forward_param",
	Fields:   map[string]string{"x": "input", "boxes": "rois", "dst.Indices": "output mapping_channel"},
	FLOPs:    uncounted,
	Generate: generatePSRoIPool,
	Bind: func(c *Call) (Kernel, error) {
		p := c.Node.GetPsroipoolForwardParam()
		params, err := psRoIPoolParams(p, p.GetGroupSize(), c.Out[0])
		return indexedForward(c, vision.PSRoIPool, params), err
	},
}, {
	Name:    "psroipool_backward",
	Summary: "Gradient of psroipool_forward",
	Contract: `Each gradient is shared equally among the pixels of its bin, in the channel that
mapping_channel names. The output is overwritten, not added to.`,
	Inputs:   []Operand{required("top_grad", "[R, G, G, D]"), required("mapping_channel", "as top_grad, int32"), uprightRoIs},
	Outputs:  []Operand{required("bottom_grad", "[N, H, W, D*G*G]")},
	DTypes:   floats(),
	Staged:   true,
	Params:   "psroipool_backward_param",
	Fields:   map[string]string{"grad": "top_grad", "boxes": "rois", "indices": "mapping_channel", "GroupSize": "pooled_height"},
	FLOPs:    uncounted,
	Generate: generatePSRoIPoolBackward,
	Bind: func(c *Call) (Kernel, error) {
		p := c.Node.GetPsroipoolBackwardParam()
		params, err := psRoIPoolParams(p, p.GetPooledHeight(), c.In[0])
		return func(cx *compute.Context) error {
			return errOf(vision.PSRoIPoolBackward(cx, c.Out[0], c.In[0], c.In[2], c.In[1], params))
		}, err
	},
}, {
	Name:    "border_align_forward",
	Summary: "Pool the four sides of boxes by their largest samples",
	Contract: `The top, left, bottom and right each read their own C channels, at the points t = 0 to
pool_size: the first two from (x1, y1), the others from (x2, y2). output is the largest bilinear
sample, and argmax_idx the first t that has it. Samples more than a pixel off the map are 0.`,
	Inputs:   []Operand{required("input", "[N, H, W, 4*C]"), required("boxes", "[N, K, 4]: x1, y1, x2, y2")},
	Outputs:  []Operand{required("output", "[N, K, 4, C]"), required("argmax_idx", "as output, int32")},
	DTypes:   floats(),
	Staged:   true,
	Params:   "border_align_param",
	Fields:   map[string]string{"x": "input", "dst.Indices": "output argmax_idx"},
	FLOPs:    func(c *Call) int { return bilinearFLOPs * (borderParams(c).PoolSize + 1) * c.Out[0].Len() },
	Generate: generateBorderAlign,
	Tied:     onlyPlacesWrong,
	Bind:     func(c *Call) (Kernel, error) { return indexedForward(c, vision.BorderAlign, borderParams(c)), nil },
}, {
	Name:     "border_align_backward",
	Summary:  "Gradient of border_align_forward",
	Contract: `Each gradient is spread bilinearly around the point that argmax_idx names. The output is overwritten.`,
	Inputs: []Operand{
		required("grad_output", "[N, K, 4, C]"), required("boxes", "[N, K, 4]: x1, y1, x2, y2"),
		required("argmax_idx", "as grad_output, int32, from 0 to pool_size"),
	},
	Outputs:  []Operand{required("grad_input", "[N, H, W, 4*C]")},
	DTypes:   floats(),
	Staged:   true,
	Params:   "border_align_param",
	Fields:   map[string]string{"grad": "grad_output", "indices": "argmax_idx"},
	FLOPs:    perInput(0, bilinearFLOPs),
	Generate: generateBorderAlignBackward,
	Bind: func(c *Call) (Kernel, error) {
		p := borderParams(c)
		return func(cx *compute.Context) error {
			return errOf(vision.BorderAlignBackward(cx, c.Out[0], c.In[0], c.In[1], c.In[2], p))
		}, nil
	},
}}

// indexedForward is binaryWith for a call that gives values and indices.
func indexedForward[P any](c *Call, f func(*compute.Context, vision.Indexed, *tensor.Tensor, *tensor.Tensor, P) (vision.Indexed, error), p P) Kernel {
	dst := vision.Indexed{Values: c.Out[0], Indices: c.Out[1]}
	return func(cx *compute.Context) error { return errOf(f(cx, dst, c.In[0], c.In[1], p)) }
}

func onlyMax(mode schema.PoolingForwardMode) error {
	if mode != schema.PoolingForwardMode_POOLING_MAX {
		return fmt.Errorf("mode is %v, expected POOLING_MAX", mode)
	}
	return nil
}

// psRoIPoolMessage is what the parameters of the two directions have in common.
type psRoIPoolMessage interface {
	GetSpatialScale() float32
	GetPooledHeight() int32
	GetPooledWidth() int32
	GetOutputDim() int32
}

func psRoIPoolParams(p psRoIPoolMessage, groupSize int32, pooled *tensor.Tensor) (vision.PSRoIPoolParams, error) {
	err := cmp.Or(fixedAt("pooled_height", p.GetPooledHeight(), groupSize), fixedAt("pooled_width", p.GetPooledWidth(), groupSize))
	if err == nil && pooled.Rank() == 4 {
		err = fixedAt("output_dim", p.GetOutputDim(), int32(pooled.Shape()[3]))
	}
	return vision.PSRoIPoolParams{GroupSize: int(groupSize), SpatialScale: float64(p.GetSpatialScale())}, err
}

func borderParams(c *Call) vision.BorderAlignParams {
	return vision.BorderAlignParams{PoolSize: int(c.Node.GetBorderAlignParam().GetPoolSize())}
}
