package catalog

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/vision"
)

var (
	cropGrid   = required("grid", "[R, PH, PW, 2]: y, x")
	binOffsets = optional("offset", "[R, 2, PH, PW]: x, y")
	pixelBoxes = required("bboxes", "[N, H, W, 5]: cy, cx, w, h, angle in radians")

	deformRoIPoolFields = map[string]string{
		"x": "input", "grad": "grad_output", "boxes": "rois", "offsets": "offset", "dst.X": "output grad_input", "dst.Offsets": "output grad_offset",
	}
	featureAlignFields = map[string]string{"x": "input", "grad": "top_output", "boxes": "bboxes"}
)

var resamplingOps = []*Op{{
	Name:    "roi_crop_forward",
	Summary: "Sample a feature map on grids",
	Contract: `output[r, i, j] is the bilinear sample of image r/(R/N) at ((gy + 1)*(H - 1)/2, (gx + 1)*(W - 1)/2).
R is a multiple of N. Pixels beyond the edges are 0, as is a sample whose place is not finite.`,
	Inputs:   []Operand{required("input", "[N, H, W, C]"), cropGrid},
	Outputs:  []Operand{required("output", "[R, PH, PW, C]")},
	DTypes:   floats(),
	Staged:   true,
	Fields:   map[string]string{"x": "input"},
	FLOPs:    perOutput(bilinearFLOPs),
	Generate: generateRoICrop,
	Bind:     binary(vision.RoICrop),
}, {
	Name:     "roi_crop_backward",
	Summary:  "Gradient of roi_crop_forward",
	Contract: `The adjoint of roi_crop_forward. The output is overwritten, not added to.`,
	Inputs:   []Operand{required("grad_output", "[R, PH, PW, C]"), cropGrid},
	Outputs:  []Operand{required("grad_input", "[N, H, W, C]")},
	DTypes:   floats(),
	Staged:   true,
	Fields:   map[string]string{"grad": "grad_output"},
	FLOPs:    perInput(0, bilinearFLOPs),
	Generate: generateRoICropBackward,
	Bind:     binary(vision.RoICropBackward),
}, {
	Name:    "deform_roi_pool_forward",
	Summary: "Pool regions of a feature map, with an offset for each bin",
	Contract: `As roialign_forward, aligned and with pool_mode 1. The samples of bin (i, j) move by
gamma*w*offset[r, 0, i, j] in x and gamma*h*offset[r, 1, i, j] in y, where w and h are the
scaled sides of the box.`,
	Inputs:  []Operand{required("input", "[N, H, W, C]"), uprightRoIs, binOffsets},
	Outputs: []Operand{required("output", "[R, pooled_height, pooled_width, C]")},
	DTypes:  floats(),
	Staged:  true,
	Params:  "deform_roi_pool_forward_param",
	Fields:  deformRoIPoolFields,
	FLOPs: func(c *Call) int {
		return samplingFLOPs(c.Out[0], c.In[1], unmovedParams(c.Node.GetDeformRoiPoolForwardParam()))
	},
	Generate: generateDeformRoIPool,
	Bind: func(c *Call) (Kernel, error) {
		p := deformRoIPoolParams(c.Node.GetDeformRoiPoolForwardParam())
		return func(cx *compute.Context) error {
			return errOf(vision.DeformRoIPool(cx, c.Out[0], c.In[0], c.In[1], at(c.In, 2), p))
		}, nil
	},
}, {
	Name:    "deform_roi_pool_backward",
	Summary: "Gradients of deform_roi_pool_forward",
	Contract: `grad_input is the adjoint. grad_offset is there exactly if offset is. It takes a sample's corners
after clamping, and its weights from the coordinates before that; so it is the true derivative
only within the outermost centres. The outputs are overwritten, not added to.`,
	Inputs:  []Operand{required("grad_output", "[R, pooled_height, pooled_width, C]"), required("input", "[N, H, W, C]"), uprightRoIs, binOffsets},
	Outputs: []Operand{required("grad_input", "as input"), optional("grad_offset", "as offset")},
	DTypes:  floats(),
	Staged:  true,
	Params:  "deform_roi_pool_backward_param",
	Fields:  deformRoIPoolFields,
	FLOPs: func(c *Call) int {
		return len(c.Out) * samplingFLOPs(c.In[0], c.In[2], unmovedParams(c.Node.GetDeformRoiPoolBackwardParam()))
	},
	Generate: generateDeformRoIPoolBackward,
	Bind: func(c *Call) (Kernel, error) {
		p, offsets := deformRoIPoolParams(c.Node.GetDeformRoiPoolBackwardParam()), at(c.In, 3)
		slopes, err := flagged(c.Out[1:], "the input offset", offsets != nil)
		dst := vision.DeformRoIPoolGrads{X: c.Out[0], Offsets: slopes[0]}
		return func(cx *compute.Context) error {
			return errOf(vision.DeformRoIPoolBackward(cx, dst, c.In[0], c.In[1], c.In[2], offsets, p))
		}, err
	},
}, {
	Name:    "rotated_feature_align_forward",
	Summary: "Add to each pixel the features at its own rotated box",
	Contract: `output is input plus the bilinear samples at the centre of each pixel's box and, if points is 5
and not 1, at its corners: y = cy + a*w*sin + b*h*cos and x = cx + a*w*cos - b*h*sin for a and b
of -0.5 and 0.5, all times spatial_scale. Samples more than a pixel off the map are 0.`,
	Inputs:   []Operand{required("input", "[N, H, W, C]"), pixelBoxes},
	Outputs:  []Operand{required("output", "as input")},
	DTypes:   floats(),
	Staged:   true,
	Params:   "rotated_feature_align_forward_param",
	Fields:   featureAlignFields,
	FLOPs:    func(c *Call) int { return featureAlignFLOPs(c, c.Node.GetRotatedFeatureAlignForwardParam()) },
	Generate: generateFeatureAlign,
	Bind: func(c *Call) (Kernel, error) {
		return binaryWith(c, vision.RotatedFeatureAlign, featureAlignParams(c.Node.GetRotatedFeatureAlignForwardParam())), nil
	},
}, {
	Name:     "rotated_feature_align_backward",
	Summary:  "Gradient of rotated_feature_align_forward",
	Contract: `The adjoint of rotated_feature_align_forward, with its identity term. The output is overwritten.`,
	Inputs:   []Operand{required("top_output", "[N, H, W, C]"), pixelBoxes},
	Outputs:  []Operand{required("bottom_input", "as top_output")},
	DTypes:   floats(),
	Staged:   true,
	Params:   "rotated_feature_align_backward_param",
	Fields:   featureAlignFields,
	FLOPs:    func(c *Call) int { return featureAlignFLOPs(c, c.Node.GetRotatedFeatureAlignBackwardParam()) },
	Generate: generateFeatureAlignBackward,
	Bind: func(c *Call) (Kernel, error) {
		return binaryWith(c, vision.RotatedFeatureAlignBackward, featureAlignParams(c.Node.GetRotatedFeatureAlignBackwardParam())), nil
	},
}}

// deformRoIPoolMessage is what the parameters of the two directions have in common.
type deformRoIPoolMessage interface {
	GetPooledHeight() int32
	GetPooledWidth() int32
	GetSpatialScale() float32
	GetSamplingRatio() int32
	GetGamma() float32
}

func deformRoIPoolParams(p deformRoIPoolMessage) vision.DeformRoIPoolParams {
	return vision.DeformRoIPoolParams{
		PooledHeight: int(p.GetPooledHeight()), PooledWidth: int(p.GetPooledWidth()),
		SpatialScale: float64(p.GetSpatialScale()), SamplingRatio: int(p.GetSamplingRatio()), Gamma: float64(p.GetGamma()),
	}
}

func unmovedParams(p deformRoIPoolMessage) vision.RoIAlignParams {
	return vision.RoIAlignParams{SpatialScale: float64(p.GetSpatialScale()), SamplingRatio: int(p.GetSamplingRatio()), Aligned: true}
}

// featureAlignMessage is what the parameters of the two directions have in common.
type featureAlignMessage interface {
	GetSpatialScale() float32
	GetPoints() int32
}

func featureAlignParams(p featureAlignMessage) vision.RotatedFeatureAlignParams {
	return vision.RotatedFeatureAlignParams{SpatialScale: float64(p.GetSpatialScale()), Points: int(p.GetPoints())}
}

func featureAlignFLOPs(c *Call, p featureAlignMessage) int {
	return bilinearFLOPs * int(p.GetPoints()) * c.In[0].Len()
}
