package catalog

import (
	"fmt"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/boxes"
	"github.com/opkiln/opkiln/tensor"
)

var detectorOps = []*Op{{
	Name:    "poly_nms",
	Summary: "Non-maximum suppression of quadrilaterals",
	Contract: `Walk the quads by descending score, the first among equals, and keep each unless its IoU
with a kept one exceeds iou_threshold. A quad may be concave and have either winding, but
must not cross itself. Two without area have an IoU of 1. indices is filled from the
front in ascending order, not by score, and the rest with 0.`,
	Inputs:   []Operand{required("boxes", "[N, 9]: x1, y1, ..., x4, y4, score")},
	Outputs:  []Operand{required("indices", "[N], integer"), required("count", "[1], integer")},
	DTypes:   floats(),
	Exact:    true,
	Params:   "poly_nms_param",
	Fields:   map[string]string{"IoUThreshold": "iou_threshold"},
	FLOPs:    uncounted,
	Generate: generatePolygonNMS,
	Bind: func(c *Call) (Kernel, error) {
		params := boxes.PolygonNMSParams{IoUThreshold: float64(c.Node.GetPolyNmsParam().GetIouThreshold())}
		return counting(c.Out[1], func(cx *compute.Context) (*tensor.Tensor, int, error) {
			return boxes.PolygonNMS(cx, c.Out[0], c.In[0], params)
		})
	},
}, {
	Name:    "diff_iou_rotated_sort_vertices_forward",
	Summary: "The outline of the intersection of two rectangles, in order",
	Contract: `Slots 0 to 7 are corners, and 8 to 23 crossings. pad is the lowest unmasked crossing, or 0.
With n = num_valid, 8 at most, idx lists n masked slots counter-clockwise from +x, then
the first again, then pad. It is all pad if n < 3. Each entry is the first vertex strictly
after the entry before, or 0 if there is none. Vertices within 1e-8 count as the lowest of
their slots, and one with y = 0 is never listed. If n = 8 and exactly four pairs of an entry
below 4 and one from 4 to 7 are equal, the outline closes at entry 4.`,
	Inputs:   []Operand{required("vertices", "[B, N, 24, 2]"), required("mask", "[B, N, 24], bool"), required("num_valid", "[B, N], int32")},
	Outputs:  []Operand{required("idx", "[B, N, 9], int32")},
	DTypes:   floats(),
	Exact:    true,
	Fields:   map[string]string{"counts": "num_valid"},
	FLOPs:    uncounted,
	Generate: generateSortVertices,
	Bind: func(c *Call) (Kernel, error) {
		return func(cx *compute.Context) error {
			return errOf(boxes.SortVertices(cx, c.Out[0], c.In[0], c.In[1], c.In[2]))
		}, nil
	},
}, {
	Name:    "generate_proposals_v2",
	Summary: "Region proposals from anchors and their predicted deltas",
	Contract: `With o = 1 if pixel_offset, else 0, and for each image:

  1. Take the pre_nms_top_n anchors with the highest scores, or all if that is 0 or less.
  2. w = x2 - x1 + o, cx = x1 + w/2 + d0*v0*w, w' = w*exp(min(d2*v2, ln 62.5)); x runs from
     cx - w'/2 to cx + w'/2 - o, clipped to [0, width - o]. The same in y, with d1 and d3.
  3. Drop boxes with a side, plus o, below min_size or 1.
  4. Suppress as nms does at nms_thresh, and keep P = post_nms_top_n at most.
  5. If none is left, emit one roi of zeros.

The images' rois follow each other without gaps, and the rest is 0. eta must be at least 1.`,
	Inputs: []Operand{
		required("scores", "[N, H, W, A]"), required("deltas", "[N, H, W, 4A]"), required("anchors", "[H, W, A, 4]"),
		required("variances", "[H, W, A, 4]"), required("im_shape", "[N, 2]: height, width"),
	},
	Outputs: []Operand{
		required("rois", "[N*P, 4]"), required("roi_scores", "[N*P, 1]"), required("counts", "[N], int32"), required("total", "[1], integer"),
	},
	DTypes: floats(),
	Staged: true,
	Params: "generate_proposals_v2_param",
	Fields: map[string]string{
		"MaxOutput": "post_nms_top_n", "IoUThreshold": "nms_thresh", "ImageSizes": "im_shape",
		"dst.Boxes": "output rois", "dst.Scores": "output roi_scores", "dst.Counts": "output counts",
	},
	FLOPs:    uncounted,
	Generate: generateProposals,
	Bind:     bindProposals,
}, {
	Name:    "prior_box",
	Summary: "The default boxes of SSD",
	Contract: `Each min size m, with its max size M if there are any, gives priors in this order:

  min_max_aspect_ratios_order  m by m; sqrt(m*M) square; m*sqrt(r) by m/sqrt(r) for each
                               ratio r but 1, of which there must be exactly one
  otherwise                    m*sqrt(r) by m/sqrt(r) for each r; sqrt(m*M) square

In row i and column j they are centred on ((j + offset)*step_w, (i + offset)*step_h). Corners
are divided by im_width and im_height, and clamped to [0, 1] if clip. flip has no effect.`,
	Inputs: []Operand{
		required("min_sizes", "[S]"), required("aspect_ratios", "[R]"), required("variances", "[4]"), optional("max_sizes", "[S] or empty"),
	},
	Outputs: []Operand{required("boxes", "[height, width, P, 4], P = S*R + len(max_sizes)"), required("box_variances", "the same; the input, repeated")},
	DTypes:  floats(),
	Staged:  true,
	Params:  "prior_box_param",
	Fields: map[string]string{
		"ImageHeight": "im_height", "ImageWidth": "im_width", "StepY": "step_h", "StepX": "step_w",
		"dst.Boxes": "output boxes", "dst.Variances": "output box_variances",
	},
	FLOPs:    perOutput(2),
	Generate: generatePriors,
	Bind:     bindPriors,
}, {
	Name:    "yolo_box",
	Summary: "Boxes and scores from the head of a YOLO detector",
	Contract: `x has the channels tx, ty, tw, th, obj and C = class_num logits for each of S anchors. If
iou_aware, S channels q come first. With s the logistic function, k = scale_x_y and
f = iou_aware_factor, in column j of an image iw wide:

  conf   s(obj), or s(obj)^(1-f) * s(q)^f; below conf_thresh, the box and scores are 0
  cx     (j + k*s(tx) - (k-1)/2) * iw/W
  w      exp(tw) * anchor width * iw/(downsample_ratio*W)
  score  conf * s(logit)

and the same in y. clip_bbox raises x1 to 0 and lowers x2 to iw - 1.`,
	Inputs: []Operand{
		required("x", "[N, S*(5+C), H, W], or S*(6+C) if iou_aware"), required("img_size", "[N, 2], int32: height, width"),
		required("anchors", "[2S], int32: width, height"),
	},
	Outputs: []Operand{required("boxes", "[N, S, 4, H*W]: x1, y1, x2, y2"), required("scores", "[N, S, C, H*W]")},
	DTypes:  floats(),
	Staged:  true,
	Params:  "yolo_box_param",
	Fields: map[string]string{
		"Classes": "class_num", "Stride": "downsample_ratio", "MinConfidence": "conf_thresh", "IoUShare": "iou_aware_factor",
		"imageSizes": "img_size", "dst.Boxes": "output boxes", "dst.Scores": "output scores",
	},
	FLOPs:    perInput(0, 4),
	Generate: generateYOLO,
	Bind:     bindYOLO,
}}

func bindProposals(c *Call) (Kernel, error) {
	p := c.Node.GetGenerateProposalsV2Param()
	if !(p.GetEta() >= 1) {
		return nil, fmt.Errorf("eta is %v, expected at least 1: there is no adaptive suppression", p.GetEta())
	}
	dst := boxes.Proposals{Boxes: c.Out[0], Scores: c.Out[1], Counts: c.Out[2]}
	in := boxes.ProposalInputs{Scores: c.In[0], Deltas: c.In[1], Anchors: c.In[2], Variances: c.In[3], ImageSizes: c.In[4]}
	params := boxes.ProposalParams{
		Candidates: int(p.GetPreNmsTopN()), MaxOutput: int(p.GetPostNmsTopN()), IoUThreshold: float64(p.GetNmsThresh()),
		MinSize: float64(p.GetMinSize()), PixelOffset: p.GetPixelOffset(),
	}
	return counting(c.Out[3], func(cx *compute.Context) (*tensor.Tensor, int, error) {
		proposals, total, err := boxes.GenerateProposals(cx, dst, in, params)
		return proposals.Boxes, total, err
	})
}

func bindPriors(c *Call) (Kernel, error) {
	p, dst := c.Node.GetPriorBoxParam(), boxes.Priors{Boxes: c.Out[0], Variances: c.Out[1]}
	shapes := boxes.PriorShapes{MinSizes: c.In[0], AspectRatios: c.In[1], Variances: c.In[2], MaxSizes: at(c.In, 3)}
	params := boxes.PriorParams{
		Height: int(p.GetHeight()), Width: int(p.GetWidth()), ImageHeight: int(p.GetImHeight()), ImageWidth: int(p.GetImWidth()),
		StepY: float64(p.GetStepH()), StepX: float64(p.GetStepW()), Offset: float64(p.GetOffset()),
		Clip: p.GetClip(), SquaresFirst: p.GetMinMaxAspectRatiosOrder(),
	}
	return func(cx *compute.Context) error { return errOf(boxes.PriorBoxes(cx, dst, shapes, params)) }, nil
}

func bindYOLO(c *Call) (Kernel, error) {
	p, dst := c.Node.GetYoloBoxParam(), boxes.Detections{Boxes: c.Out[0], Scores: c.Out[1]}
	params := boxes.YOLOParams{
		Classes: int(p.GetClassNum()), Stride: int(p.GetDownsampleRatio()), MinConfidence: float64(p.GetConfThresh()), Clip: p.GetClipBbox(),
		ScaleXY: new(float64(p.GetScaleXY())), IoUAware: p.GetIouAware(), IoUShare: float64(p.GetIouAwareFactor()),
	}
	return func(cx *compute.Context) error {
		return errOf(boxes.DecodeYOLO(cx, dst, c.In[0], c.In[1], c.In[2], params))
	}, nil
}
