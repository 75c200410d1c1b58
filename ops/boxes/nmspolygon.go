package boxes

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// PolygonNMSParams are the parameters of PolygonNMS.
type PolygonNMSParams struct{ IoUThreshold float64 }

// PolygonNMS is RotatedNMS on quads [N, 9] of x1, y1, …, x4, y4 and a score, but it writes the
// kept indices in ascending order. A quad may be concave and have either winding, and must not cross
// itself. Two quads without area have an IoU of 1, and one with a corner that is not finite overlaps
// nothing. Overlaps are computed in float64 for all dtypes.
func PolygonNMS(cx *compute.Context, dst, quads *tensor.Tensor, p PolygonNMSParams) (*tensor.Tensor, int, error) {
	c := call.Begin(cx, "boxes.PolygonNMS")
	defer c.Close()
	call.Require(&c, !math.IsNaN(p.IoUThreshold), "IoUThreshold", "a number", p.IoUThreshold)
	c.Input("boxes", quads, call.Floats...)
	var kept []int32
	switch dst = resultBuffer(&c, dst, indexTypes, checkList(&c, quads, false, quadAttributes)); {
	case c.Failed():
		return nil, 0, c.Err()
	case quads.DType() == tensor.Float64:
		kept = walkQuads(&c, call.Values[float64](&c, quads), p.IoUThreshold)
	default:
		kept = walkQuads(&c, call.Values[float32](&c, quads), float32(p.IoUThreshold))
	}
	slices.Sort(kept)
	if deliverAll(&c, dst, kept); c.Failed() {
		return nil, 0, c.Err()
	}
	return dst, len(kept), nil
}

const quadAttributes = 9

func readQuad[T simd.Float](row []T) (geom.Quad, geom.Box[T]) {
	var x, y [4]float64
	for corner := range x {
		x[corner], y[corner] = float64(row[2*corner]), float64(row[2*corner+1])
	}
	quad := geom.NewQuad(x, y)
	return quad, geom.Box[T]{Area: T(quad.Area), Rect: geom.Rect[T]{
		X1: min(row[0], row[2], row[4], row[6]), Y1: min(row[1], row[3], row[5], row[7]),
		X2: max(row[0], row[2], row[4], row[6]), Y2: max(row[1], row[3], row[5], row[7]),
	}}
}

func walkQuads[T simd.Float](c *call.Call, rows []T, threshold T) []int32 {
	frame, n := &c.Frame, len(rows)/quadAttributes
	quads, bounds, scores := scratch.Take[geom.Quad](frame, n), scratch.Take[geom.Box[T]](frame, n), scratch.Take[T](frame, n)
	flat := scratch.Take[int32](frame, n)[:0] // these meet each other wherever they are
	for i := range quads {
		row := rows[i*quadAttributes:][:quadAttributes]
		quads[i], bounds[i] = readQuad(row)
		if scores[i] = row[8]; quads[i].Area == 0 {
			flat = append(flat, int32(i))
		}
	}
	f := newField(c.Context, frame, bounds, scores, threshold)

	kept, found := scratch.Take[int32](frame, n)[:0], scratch.Take[int32](frame, n)
	suppress := func(box int, others []int32) {
		for _, other := range others {
			if T(quads[box].IoU(&quads[other])) > threshold {
				f.tree.Remove(int(other))
			}
		}
	}
	f.greedy(c.Context, n, func(box int) {
		kept = append(kept, int32(box))
		if suppress(box, f.tree.Rivals(found[:0], bounds[box], threshold)); quads[box].Area == 0 {
			suppress(box, flat)
			flat = nil
		}
	})
	return kept
}
