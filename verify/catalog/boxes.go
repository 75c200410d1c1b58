package catalog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/boxes"
	"github.com/opkiln/opkiln/ops/pointwise"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

var boxOps = []*Op{{
	Name:    "bbox_overlaps",
	Summary: "Overlap of upright boxes",
	Contract: `The intersection of a[i] and b[j] over their union (mode 0) or over a[i]'s area
(mode 1). offset, 0 or 1, is added to every side and is the least denominator.
aligned pairs a[i] with b[i] only. Inverted boxes are taken as they are; 0/0 is NaN.`,
	Inputs:   []Operand{required("a", "[M, 4]: x1, y1, x2, y2"), required("b", "[N, 4]")},
	Outputs:  []Operand{required("overlaps", "[M, N], or [M] if aligned")},
	Generate: generateOverlaps,
	DTypes:   floats(),
	Staged:   true,
	Params:   "bbox_overlaps_param",
	FLOPs:    perOutput(13),
	Bind: func(c *Call) (Kernel, error) {
		p := c.Node.GetBboxOverlapsParam()
		ratio, err := choose("mode", p.GetMode(), boxes.IoU, boxes.IoF)
		return binaryWith(c, boxes.Overlaps, boxes.OverlapParams{Ratio: ratio, Aligned: p.GetAligned(), Offset: int(p.GetOffset())}), err
	},
}, {
	Name:    "box_iou_rotated",
	Summary: "Overlap of rotated boxes",
	Contract: `The intersection of a[i] and b[j] over their union (mode 0) or over a[i]'s area
(mode 1); 0 if either area is below 1e-14. aligned pairs a[i] with b[i] only.
Shared and nearly parallel edges must come out right.`,
	Inputs:    []Operand{required("a", "[M, 5]: cx, cy, w, h, angle in radians"), required("b", "[N, 5]")},
	Outputs:   []Operand{required("overlaps", "[M, N], or [M] if aligned")},
	Generate:  generateRotatedOverlaps,
	Tolerance: 1e-4, // clipping nearly parallel edges loses digits
	DTypes:    floats(),
	Staged:    true,
	Params:    "box_iou_rotated_param",
	FLOPs:     uncounted,
	Bind: func(c *Call) (Kernel, error) {
		p := c.Node.GetBoxIouRotatedParam()
		ratio, err := choose("mode", p.GetMode(), boxes.IoU, boxes.IoF)
		return binaryWith(c, boxes.RotatedOverlaps, boxes.RotatedOverlapParams{Ratio: ratio, Aligned: p.GetAligned()}), err
	},
}, {
	Name:    "nms",
	Summary: "Non-maximum suppression: hard, soft or 3D",
	Contract: `For each image and class, at most K = max_output_boxes times: keep the box with the
highest score above confidence_threshold, the first among equals, and multiply each
other score by a factor of its IoU u with that box:

  NMS_HARD_NMS           0 if u > iou_threshold
  NMS_SOFT_NMS_LINEAR    1 - u if u > iou_threshold
  NMS_SOFT_NMS_GAUSSIAN  exp(-u*u/(2*soft_nms_sigma)); hard if the sigma is 0

offset is added to the sides with NMS_ALGO_INCLUDE_BOUNDARY, or if boxes has rank 3.
The result is filled from the front, and the rest with 0:

  NMS_INDICES               [K] integers
  NMS_CONFIDENCE_AND_POS_1  [K, 5]: the score, then the box as it came
  NMS_CONFIDENCE_AND_POS_2  [5, K]: the same, transposed
  NMS_BATCH_AND_CLASS       [B*C*K, 3] integers: image, class, box. Rows after the
                            count are not judged unless pad_to_max_output_size

Boxes of rank 2 with 7 attributes (x, y, z, dx, dy, dz, heading) are already sorted,
and suppress each other as rotated boxes seen from above. Only iou_threshold and
input_layout then count, scores is never read, and the result is [N] indices.`,
	Inputs:   []Operand{required("boxes", "[N, 4], [B, N, 4] or [N, 7]; input_layout may swap the last two"), required("scores", "[N] or [B, C, N]")},
	Outputs:  []Operand{required("result", "by mode"), required("count", "[1], integer")},
	Generate: generateNMS,
	DTypes:   floats(),
	Staged:   true,
	Params:   "nms_param",
	Fields: map[string]string{
		"IoUThreshold": "iou_threshold", "ScoreThreshold": "confidence_threshold", "MaxOutput": "max_output_boxes", "Sigma": "soft_nms_sigma",
	},
	Traits: func(n *schema.Node) (t Traits) {
		if isNMS3D(n) {
			t.Unread = []int{1}
		}
		return t
	},
	Mask:  maskUnused,
	Tied:  tiedScores,
	FLOPs: uncounted,
	Bind:  bindNMS,
}, {
	Name:    "nms_rotated",
	Summary: "Non-maximum suppression of rotated boxes",
	Contract: `Walk the boxes by descending score, the first among equals, and keep each unless its
IoU with a kept box exceeds iou_threshold. A sixth column, a label, is ignored.
indices is filled from the front, and the rest with 0.`,
	Inputs:   []Operand{required("boxes", "[N, 5] or [N, 6]: cx, cy, w, h, angle in radians"), required("scores", "[N]")},
	Outputs:  []Operand{required("indices", "[N], integer"), required("count", "[1], integer")},
	Generate: generateRotatedNMS,
	DTypes:   floats(),
	Staged:   true,
	Params:   "nms_rotated_param",
	Fields:   map[string]string{"IoUThreshold": "iou_threshold"},
	Exact:    true,
	Tied:     tiedScores,
	FLOPs:    uncounted,
	Bind: func(c *Call) (Kernel, error) {
		params := boxes.RotatedNMSParams{IoUThreshold: float64(c.Node.GetNmsRotatedParam().GetIouThreshold())}
		return counting(c.Out[1], func(cx *compute.Context) (*tensor.Tensor, int, error) {
			return boxes.RotatedNMS(cx, c.Out[0], c.In[0], c.In[1], params)
		})
	},
}}

func attributesFirst(p *schema.NmsParam) bool {
	return p.GetInputLayout() == schema.NmsInputLayout_NMS_INPUT_LAYOUT_ATTR_NUM
}

func nmsOffset(p *schema.NmsParam, batched bool) float64 {
	if batched || p.GetAlgo() == schema.NmsAlgo_NMS_ALGO_INCLUDE_BOUNDARY {
		return float64(p.GetOffset())
	}
	return 0
}

func isNMS3D(n *schema.Node) bool {
	dims, axis := n.Input[0].GetShape().GetDims(), 1
	if attributesFirst(n.GetNmsParam()) {
		axis = 0
	}
	return len(dims) == 2 && dims[axis] == 7
}

func bindNMS(c *Call) (Kernel, error) {
	p := c.Node.GetNmsParam()
	if isNMS3D(c.Node) {
		params := boxes.NMS3DParams{IoUThreshold: float64(p.GetIouThreshold()), AttributesFirst: attributesFirst(p)}
		return counting(c.Out[1], func(cx *compute.Context) (*tensor.Tensor, int, error) {
			return boxes.NMS3D(cx, c.Out[0], c.In[0], params)
		})
	}
	method, errMethod := choose("method_mode", p.GetMethodMode(), boxes.Hard, boxes.Linear, boxes.Gaussian)
	result, errResult := choose("mode", p.GetMode(), boxes.Indices, boxes.Rows, boxes.Planes, boxes.Triples)
	if err := cmp.Or(errMethod, errResult); err != nil {
		return nil, err
	}
	params := boxes.NMSParams{
		IoUThreshold: float64(p.GetIouThreshold()), ScoreThreshold: float64(p.GetConfidenceThreshold()),
		MaxOutput: new(int(p.GetMaxOutputBoxes())), Method: method, Sigma: float64(p.GetSoftNmsSigma()), Result: result,
		Centered: p.GetBoxMode() == schema.NmsBoxMode_NMS_BOX_CENTER, AttributesFirst: attributesFirst(p),
		Offset: nmsOffset(p, c.In[0].Rank() == 3),
	}
	return counting(c.Out[1], func(cx *compute.Context) (*tensor.Tensor, int, error) {
		return boxes.NMS(cx, c.Out[0], c.In[0], c.In[1], params)
	})
}

func isCount(t *tensor.Tensor) bool {
	return t != nil && t.Len() == 1 && t.DType().IsInteger() && t.DType().Size() >= 4
}

// counting makes the kernel of a library call that returns a count, which a case wants as a tensor.
func counting(count *tensor.Tensor, call func(*compute.Context) (*tensor.Tensor, int, error)) (Kernel, error) {
	if !isCount(count) {
		return nil, fmt.Errorf("count is %v, expected one integer of 32 or 64 bits", count)
	}
	return func(cx *compute.Context) error {
		_, n, err := call(cx)
		if err != nil {
			return err
		}
		return errOf(pointwise.Fill(cx, count, float64(n)))
	}, nil
}

// maskUnused zeroes the slots after the count. A stored baseline may hold anything there,
// and so may a device's triples unless it was asked to pad them.
func maskUnused(c *Call, baseline bool) {
	p, result, count := c.Node.GetNmsParam(), c.Out[0], c.Out[1]
	mode := p.GetMode()
	if isNMS3D(c.Node) {
		mode = schema.NmsOutputMode_NMS_INDICES
	}
	open := mode == schema.NmsOutputMode_NMS_BATCH_AND_CLASS && !p.GetPadToMaxOutputSize()
	if (!baseline && !open) || result == nil || !isCount(count) {
		return
	}
	erase := func(from, to int) {
		place := func(i int) int { return min(max(i, 0), result.Len()) * result.DType().Size() }
		clear(result.Bytes()[place(min(from, to)):place(to)])
	}
	kept, limit := int(min(max(valuesOf(count)[0], 0), float64(result.Len()))), int(p.GetMaxOutputBoxes())
	switch mode {
	case schema.NmsOutputMode_NMS_CONFIDENCE_AND_POS_1:
		erase(5*kept, result.Len())
	case schema.NmsOutputMode_NMS_CONFIDENCE_AND_POS_2:
		for plane := range 4 {
			erase(plane*limit+kept, (plane+1)*limit)
		}
		erase(4*limit+kept, result.Len())
	case schema.NmsOutputMode_NMS_BATCH_AND_CLASS:
		erase(3*kept, result.Len())
	default:
		erase(kept, result.Len())
	}
}

// tiedScores reports whether any one list of scores has a value twice.
func tiedScores(c *Call, _ []bool) bool {
	scores := c.In[1]
	if scores == nil || scores.Rank() == 0 || scores.Len() == 0 {
		return false
	}
	for list := range slices.Chunk(valuesOf(scores), scores.Shape()[scores.Rank()-1]) {
		slices.Sort(list)
		if len(slices.Compact(list)) < len(list) {
			return true
		}
	}
	return false
}
