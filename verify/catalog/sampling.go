package catalog

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/ops/vision"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/judge"
)

var (
	rotatedRoIs   = required("rois", "[R, 6]: image, cx, cy, w, h, angle in radians")
	rotatedFields = map[string]string{"x": "features", "grad": "top_grad", "boxes": "rois", "SamplingRatio": "sample_ratio"}

	attentionInputs = []Operand{
		required("value", "[N, S, M, C]"), required("spatial_shapes", "[L, 2], int32: H, W"), required("level_start_index", "[L], int32"),
		required("sampling_loc", "[N, Q, M, L, P, 2]: x, y"), required("attn_weight", "[N, Q, M, L, P]"),
	}
	attentionFields = map[string]string{
		"LevelStarts": "level_start_index", "Locations": "sampling_loc", "Weights": "attn_weight", "grad": "grad_output",
		"dst.Value": "output grad_value", "dst.Locations": "output grad_sampling_loc", "dst.Weights": "output grad_attn_weight",
	}

	carafeInputs = []Operand{required("input", "[N, H, W, C]"), required("mask", "[N, S*H, S*W, G*K*K]")}
	carafeFields = map[string]string{
		"x": "input", "grad": "grad_output", "Groups": "group_size", "dst.X": "output grad_input", "dst.Mask": "output grad_mask",
	}
)

var samplingOps = []*Op{{
	Name:    "roi_align_rotated_forward",
	Summary: "Pool rotated regions of a feature map by bilinear sampling",
	Contract: `As roialign_forward with pool_mode 1. The sample that is q along a box's width and p along
its height, from its centre, lies at y = cy + p*cos - q*sin and x = cx + p*sin + q*cos.
clockwise negates the angle. If aligned, a negative size is an error. A bin has at most
2^20 samples.`,
	Inputs:   []Operand{required("features", "[N, H, W, C]"), rotatedRoIs},
	Outputs:  []Operand{required("output", "[R, pooled_height, pooled_width, C]")},
	DTypes:   floats(),
	Staged:   true,
	Params:   "roi_align_rotated_forward_param",
	Fields:   rotatedFields,
	FLOPs:    func(c *Call) int { return rotatedFLOPs(c.Out[0], c.In[1], c.Node.GetRoiAlignRotatedForwardParam()) },
	Generate: generateRotatedRoIAlign,
	Bind: func(c *Call) (Kernel, error) {
		return binaryWith(c, vision.RoIAlignRotated, rotatedParams(c.Node.GetRoiAlignRotatedForwardParam())), nil
	},
}, {
	Name:     "roi_align_rotated_backward",
	Summary:  "Gradient of roi_align_rotated_forward",
	Contract: `The adjoint of roi_align_rotated_forward. The output is overwritten, not added to.`,
	Inputs:   []Operand{required("top_grad", "[R, pooled_height, pooled_width, C]"), rotatedRoIs},
	Outputs:  []Operand{required("bottom_grad", "[N, H, W, C]")},
	DTypes:   floats(),
	Staged:   true,
	Params:   "roi_align_rotated_backward_param",
	Fields:   rotatedFields,
	FLOPs:    func(c *Call) int { return rotatedFLOPs(c.In[0], c.In[1], c.Node.GetRoiAlignRotatedBackwardParam()) },
	Generate: generateRotatedRoIAlignBackward,
	Bind: func(c *Call) (Kernel, error) {
		return binaryWith(c, vision.RoIAlignRotatedBackward, rotatedParams(c.Node.GetRoiAlignRotatedBackwardParam())), nil
	},
}, {
	Name:    "ms_deform_attn_forward",
	Summary: "Multi-scale deformable attention",
	Contract: `value holds L levels of H by W pixels, one after another; level_start_index is the running
sum of H*W. Each output row sums, over levels and points, attn_weight times the bilinear
sample at (y*H - 0.5, x*W - 0.5). Pixels beyond a level's edges are 0, as is a sample whose
location is not finite. Pixels of value after the last level are allowed, and not read.
im2col_step has no effect.`,
	Inputs:   attentionInputs,
	Outputs:  []Operand{required("output", "[N, Q, M, C]")},
	DTypes:   floats(),
	Staged:   true,
	Params:   "ms_deform_attn_forward_param",
	Fields:   attentionFields,
	FLOPs:    attentionFLOPs,
	Generate: generateAttention,
	Bind: func(c *Call) (Kernel, error) {
		in := attentionOf(c)
		return func(cx *compute.Context) error { return errOf(vision.DeformableAttention(cx, c.Out[0], in)) }, nil
	},
}, {
	Name:    "ms_deform_attn_backward",
	Summary: "Gradients of ms_deform_attn_forward",
	Contract: `grad_value is the adjoint. For a sample on a row or column of pixels, grad_sampling_loc is
the slope towards the next one; for one a pixel or more off its level, it is 0. The outputs
are overwritten, not added to.`,
	Inputs: append(slices.Clip(attentionInputs), required("grad_output", "[N, Q, M, C]")),
	Outputs: []Operand{
		required("grad_value", "as value"), required("grad_sampling_loc", "as sampling_loc"), required("grad_attn_weight", "as attn_weight"),
	},
	DTypes:   floats(),
	Staged:   true,
	Params:   "ms_deform_attn_backward_param",
	Fields:   attentionFields,
	FLOPs:    func(c *Call) int { return 2 * attentionFLOPs(c) },
	Generate: generateAttentionBackward,
	Bind: func(c *Call) (Kernel, error) {
		in, dst := attentionOf(c), vision.AttentionGrads{Value: c.Out[0], Locations: c.Out[1], Weights: c.Out[2]}
		return func(cx *compute.Context) error {
			return errOf(vision.DeformableAttentionBackward(cx, dst, c.In[5], in))
		}, nil
	},
}, {
	Name:    "carafe_forward",
	Summary: "Upsample a feature map with a kernel for each output pixel",
	Contract: `With K = kernel_size (odd), G = group_size (the number of groups) and S = scale_factor,
output[n, y, x, c] sums mask[n, y, x, (g*K + i)*K + j] * input[n, y/S + i - K/2, x/S + j - K/2, c]
over i, j < K. g is c's group, divisions round down, and input is 0 off the map.
The mask is not normalised.`,
	Inputs:   carafeInputs,
	Outputs:  []Operand{required("output", "[N, S*H, S*W, C]")},
	DTypes:   floats(),
	Staged:   true,
	Params:   "carafe_param",
	Fields:   carafeFields,
	Decisive: []judge.Formula{judge.Diff1, judge.Diff2, judge.Diff4},
	FLOPs:    carafeFLOPs,
	Generate: generateCARAFE,
	Bind: func(c *Call) (Kernel, error) {
		p, err := carafeParams(c)
		return binaryWith(c, vision.CARAFE, p), err
	},
}, {
	Name:    "carafe_backward",
	Summary: "Gradients of carafe_forward",
	Contract: `grad_input is the adjoint. Each element of grad_mask sums, over its group's channels,
grad_output times the input pixel that it weighs. The outputs are overwritten, not added to.`,
	Inputs:   append(slices.Clip(carafeInputs), required("grad_output", "[N, S*H, S*W, C]")),
	Outputs:  []Operand{required("grad_input", "as input"), required("grad_mask", "as mask")},
	DTypes:   floats(),
	Staged:   true,
	Params:   "carafe_param",
	Fields:   carafeFields,
	FLOPs:    func(c *Call) int { return 2 * carafeFLOPs(c) },
	Generate: generateCARAFEBackward,
	Bind: func(c *Call) (Kernel, error) {
		p, err := carafeParams(c)
		dst := vision.CARAFEGrads{X: c.Out[0], Mask: c.Out[1]}
		return func(cx *compute.Context) error {
			return errOf(vision.CARAFEBackward(cx, dst, c.In[2], c.In[0], c.In[1], p))
		}, err
	},
}}

// rotatedMessage is what the parameters of the two directions have in common.
type rotatedMessage interface {
	GetPooledHeight() int32
	GetPooledWidth() int32
	GetSpatialScale() float32
	GetSampleRatio() int32
	GetAligned() bool
	GetClockwise() bool
}

func rotatedParams(p rotatedMessage) vision.RoIAlignRotatedParams {
	return vision.RoIAlignRotatedParams{
		PooledHeight: int(p.GetPooledHeight()), PooledWidth: int(p.GetPooledWidth()), SpatialScale: float64(p.GetSpatialScale()),
		SamplingRatio: int(p.GetSampleRatio()), Aligned: p.GetAligned(), Clockwise: p.GetClockwise(),
	}
}

func tiltingOf(p rotatedMessage) geom.Tilting[float64] {
	return geom.Tilting[float64]{
		Scale: float64(p.GetSpatialScale()), BinRows: int(p.GetPooledHeight()), BinCols: int(p.GetPooledWidth()),
		Ratio: int(p.GetSampleRatio()), Aligned: p.GetAligned(), Clockwise: p.GetClockwise(),
	}
}

// rotatedFLOPs counts the bilinear samples behind pooled [R, PH, PW, C].
func rotatedFLOPs(pooled, boxes *tensor.Tensor, p rotatedMessage) (flops int) {
	tilting := tiltingOf(p)
	tilting.BinRows, tilting.BinCols = pooled.Shape()[1], pooled.Shape()[2]
	for box := range slices.Chunk(valuesOf(boxes), 6) {
		r, _ := tilting.Region(box[1], box[2], box[3], box[4], box[5])
		flops += bilinearFLOPs * r.Rows.Samples * r.Cols.Samples * (pooled.Len() / pooled.Shape()[0])
	}
	return flops
}

func attentionOf(c *Call) vision.Attention {
	return vision.Attention{Value: c.In[0], SpatialShapes: c.In[1], LevelStarts: c.In[2], Locations: c.In[3], Weights: c.In[4]}
}

func attentionFLOPs(c *Call) int { return bilinearFLOPs * c.In[4].Len() * c.In[0].Shape()[3] }

func carafeParams(c *Call) (_ vision.CARAFEParams, err error) {
	p := c.Node.GetCarafeParam()
	if p != nil && p.Dimnb != nil && p.GetDimnb() != 4 {
		err = fmt.Errorf("dimnb is %d, expected 4", p.GetDimnb())
	}
	return vision.CARAFEParams{KernelSize: int(p.GetKernelSize()), Groups: int(p.GetGroupSize()), ScaleFactor: int(p.GetScaleFactor())}, err
}

func carafeFLOPs(c *Call) int {
	return 2 * c.In[1].Len() * (c.In[0].Shape()[3] / int(c.Node.GetCarafeParam().GetGroupSize()))
}
