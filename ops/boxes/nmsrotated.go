package boxes

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/fmath"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/spatial"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// RotatedNMSParams are the parameters of RotatedNMS.
type RotatedNMSParams struct{ IoUThreshold float64 }

// RotatedNMS walks rotated boxes [N, 5] by descending scores [N], the first among
// equals and NaN last, and keeps each unless its IoU with a kept box exceeds the
// threshold. A sixth column, a label, is ignored. It writes the indices of the kept
// boxes as NMS does, to a dst of [N] by default, and returns their number.
func RotatedNMS(cx *compute.Context, dst, boxes, scores *tensor.Tensor, p RotatedNMSParams) (*tensor.Tensor, int, error) {
	c := call.BeginAnywhere(cx, "boxes.RotatedNMS")
	defer c.Close()
	c.Input("boxes", boxes, call.Floats...)
	c.Like("scores", scores, boxes)
	w := rotatedWalk{boxes: boxes, scores: scores, attributes: 5, columns: [5]int{0, 1, 2, 3, 4}, threshold: p.IoUThreshold}
	if !c.Failed() && boxes.Rank() == 2 && boxes.Shape()[1] == 6 {
		w.attributes = 6
	}
	w.count = checkList(&c, boxes, false, w.attributes)
	c.Shape("scores", scores, w.count)
	return w.run(&c, dst)
}

// NMS3DParams are the parameters of NMS3D.
type NMS3DParams struct {
	IoUThreshold    float64
	AttributesFirst bool // boxes is [7, N]
}

// NMS3D is RotatedNMS on boxes [N, 7] of (x, y, z, dx, dy, dz, heading), seen from
// above, which are sorted already. A union counts as at least 1e-8.
func NMS3D(cx *compute.Context, dst, boxes *tensor.Tensor, p NMS3DParams) (*tensor.Tensor, int, error) {
	c := call.BeginAnywhere(cx, "boxes.NMS3D")
	defer c.Close()
	c.Input("boxes", boxes, call.Floats...)
	w := rotatedWalk{
		boxes: boxes, attributes: 7, attributesFirst: p.AttributesFirst, columns: [5]int{0, 1, 3, 4, 6},
		threshold: p.IoUThreshold, leastUnion: 1e-8,
	}
	w.count = checkList(&c, boxes, p.AttributesFirst, w.attributes)
	return w.run(&c, dst)
}

// A rotatedWalk is a greedy suppression of rotated boxes.
type rotatedWalk struct {
	boxes, scores         *tensor.Tensor // without scores, in index order
	count, attributes     int
	attributesFirst       bool
	columns               [5]int // the attributes that are cx, cy, w, h and θ
	threshold, leastUnion float64
}

func (w *rotatedWalk) run(c *call.Call, dst *tensor.Tensor) (*tensor.Tensor, int, error) {
	call.Require(c, !math.IsNaN(w.threshold), "IoUThreshold", "a number", w.threshold)
	var kept []int32
	switch dst = resultBuffer(c, dst, indexTypes, w.count); {
	case c.Failed():
		return nil, 0, c.Err()
	case c.OnDevice():
		count := offload(c, &job.Suppression{
			Dst: dst, Boxes: w.boxes, Scores: w.scores, Images: 1, Classes: 1, Count: w.count, Limit: w.count, Rotated: true,
			Attributes: w.attributes, AttributesFirst: w.attributesFirst, Columns: w.columns, IoUThreshold: w.threshold, LeastUnion: w.leastUnion,
		})
		dst, err := c.Result(dst)
		return dst, count, err
	case w.boxes.DType() == tensor.Float64:
		kept = walkRotated[float64](c, w)
	default:
		kept = walkRotated[float32](c, w)
	}
	if deliverAll(c, dst, kept); c.Failed() {
		return nil, 0, c.Err()
	}
	return dst, len(kept), nil
}

func walkRotated[T simd.Float](c *call.Call, w *rotatedWalk) []int32 {
	frame := &c.Frame
	var scores []T
	if w.scores != nil {
		scores = call.Values[T](c, w.scores)
	}
	coords := newList(call.Values[T](c, w.boxes), w.count, w.attributes, w.attributesFirst)
	boxes, bounds := scratch.Take[geom.Rotated[T]](frame, w.count), scratch.Take[geom.Box[T]](frame, w.count)
	for box := range boxes {
		at := func(column int) T { return coords.at(box, w.columns[column]) }
		boxes[box] = geom.NewRotated(at(0), at(1), at(2), at(3), at(4))
		if bounds[box] = roundedOut(boxes[box].Bounds()); boxes[box].HalfW == 0 { // or all such boxes would meet at the origin
			bounds[box] = spatial.Nowhere[T]()
		}
	}
	threshold := T(w.threshold)
	f := newField(c.Context, frame, bounds, scores, threshold)

	kept, found := scratch.Take[int32](frame, w.count)[:0], scratch.Take[int32](frame, w.count)
	// The kept box sits in the panel's spare slots, behind the boxes that it meets.
	panel, ious := scratch.Take[T](frame, simd.RotatedFields*simd.PanelStride), scratch.Take[T](frame, simd.PanelLen)
	params := &scratch.Take[[4]T](frame, 1)[0]
	*params = simd.BoxParams[T]{Floor: T(w.leastUnion)}.Array()
	overlap := simd.For[T]().Rotated[simd.OneToMany]
	f.greedy(c.Context, w.count, func(box int) {
		kept = append(kept, int32(box))
		simd.PutRotated(panel[simd.PanelLen:], boxes[box])
		for near := range slices.Chunk(f.tree.Rivals(found[:0], bounds[box], threshold), simd.PanelLen) {
			for i, other := range near {
				simd.PutRotated(panel[i:], boxes[other])
			}
			overlap(ious[:len(near)], panel[simd.PanelLen:], panel, params)
			for i, other := range near {
				if ious[i] > threshold {
					f.tree.Remove(int(other))
				}
			}
		}
	})
	return kept
}

// roundedOut allows for the rounding of corners that lie far from the origin for the size of their box.
func roundedOut[T simd.Float](b geom.Box[T]) geom.Box[T] {
	dx, dy := 0x1p-22*fmath.Abs(b.X1), 0x1p-22*fmath.Abs(b.Y1)
	b.Rect = geom.Rect[T]{X1: b.X1 - dx, Y1: b.Y1 - dy, X2: b.X2 + dx, Y2: b.Y2 + dy}
	return b
}
