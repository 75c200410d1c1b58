package boxes

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// Two rectangles have eight corners and sixteen crossings, of which their intersection has eight at most.
const cornerSlots, vertexSlots, mostVertices = 8, 24, 8

// SortVertices orders the outline of the intersection of two rectangles, for a differentiable rotated
// IoU. vertices [B, N, 24, 2] are the eight corners and then the crossings of the edges, about a point
// inside. mask [B, N, 24] is bool and marks those of the outline; counts [B, N] is int32, and 8 at most.
//
// dst is int32 [B, N, 9]. It lists count slots counter-clockwise from +x, then the first again, and then
// the first unmarked crossing. Below a count of 3 it lists only that crossing. Of vertices within 1e-8
// of each other only the lowest slot appears, and none with y = 0; a place left without one holds 0.
// Identical rectangles give an outline of four.
func SortVertices(cx *compute.Context, dst, vertices, mask, counts *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.Begin(cx, "boxes.SortVertices")
	defer c.Close()
	c.Input("vertices", vertices, call.Floats...)
	c.Input("mask", mask, tensor.Bool)
	c.Input("counts", counts, tensor.Int32)
	if c.Shape("vertices", vertices, call.Any, call.Any, vertexSlots, 2); c.Failed() {
		return nil, c.Err()
	}
	b, n := vertices.Shape()[0], vertices.Shape()[1]
	c.Shape("mask", mask, b, n, vertexSlots)
	c.Shape("counts", counts, b, n)
	switch dst = c.Output("dst", dst, tensor.Int32, b, n, mostVertices+1); {
	case c.Failed() || dst.Len() == 0:
	case vertices.DType() == tensor.Float64:
		sortOutlines[float64](&c, dst, vertices, mask, counts)
	default:
		sortOutlines[float32](&c, dst, vertices, mask, counts)
	}
	return c.Result(dst)
}

func sortOutlines[T simd.Float](c *call.Call, dst, vertices, mask, counts *tensor.Tensor) {
	const chunkOutlines = 256
	lengths := call.Values[int32](c, counts)
	if at := slices.IndexFunc(lengths, func(n int32) bool { return n > mostVertices }); at >= 0 {
		c.Reject("counts", "8 at most", fmt.Sprint(lengths[at], " at position ", at))
		return
	}
	places, marks := memory.Cast[[vertexSlots][2]T](call.Values[T](c, vertices)), call.Values[int32](c, mask)
	out := call.Staging[int32](c, dst, vertices, counts)
	outlines := memory.Cast[[mostVertices + 1]int32](out)
	c.Note(work.Ranges(c.Context, len(outlines), chunkOutlines, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			sortOutline(&outlines[i], &places[i], marks[i*vertexSlots:][:vertexSlots], int(lengths[i]))
		}
	}))
	call.Flush(c, dst, out)
}

func sortOutline[T simd.Float](outline *[mostVertices + 1]int32, places *[vertexSlots][2]T, marks []int32, count int) {
	pad := int32(cornerSlots + slices.Index(marks[cornerSlots:], 0))
	if pad < cornerSlots {
		pad = 0
	}
	for i := range outline {
		outline[i] = pad
	}
	if count < 3 {
		return
	}
	var slots [vertexSlots]int32
	n := 0
	for slot, mark := range marks {
		if slots[n] = int32(slot); mark != 0 {
			n++
		}
	}
	var marked [vertexSlots]geom.Vertex[T]
	for i, slot := range slots[:n] {
		marked[i] = geom.NewVertex(places[slot][0], places[slot][1])
	}
	var previous geom.Vertex[T]
	for place := range count {
		next, slot := geom.LastVertex[T](), int32(0)
		for i, v := range marked[:n] {
			if (place == 0 || previous.Before(v)) && v.Before(next) {
				next, slot = v, slots[i]
			}
		}
		outline[place], previous = slot, geom.NewVertex(places[slot][0], places[slot][1])
	}
	if outline[count] = outline[0]; count == mostVertices && repeats(outline[:4], outline[4:8]) == 4 {
		copy(outline[4:], []int32{outline[0], pad, pad, pad, pad})
	}
}

// repeats counts the pairs of equal values, one from each list.
func repeats(a, b []int32) (pairs int) {
	for _, x := range a {
		for _, y := range b {
			if x == y {
				pairs++
			}
		}
	}
	return pairs
}
