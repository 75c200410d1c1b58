package boxes

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A suppression is a call of NMS in progress. A task is one class of one image.
type suppression[T simd.Float] struct {
	nmsSize
	NMSParams
	cx             *compute.Context
	coords, scores []T

	room   int // for each task in kept
	kept   []scored[T]
	counts []int
}

// A scored is a box's index with its current score.
type scored[T simd.Float] struct {
	score T
	box   int32
}

func suppressAll[T simd.Float](c *call.Call, dst, boxes, scores *tensor.Tensor, size nmsSize, p *NMSParams) (total int) {
	s := suppression[T]{nmsSize: size, NMSParams: *p, cx: c.Context, room: min(size.limit, size.boxes)}
	if s.room > 0 {
		s.coords, s.scores = call.Values[T](c, boxes), call.Values[T](c, scores)
		s.counts = scratch.Zeros[int](&c.Frame, size.images*size.classes)
		s.kept = scratch.Take[scored[T]](&c.Frame, len(s.counts)*s.room)
		const chunkScores = 4096
		c.Note(work.RunRanges(s.cx, len(s.counts), work.Chunks(chunkScores, size.boxes), s))
	}
	for _, count := range s.counts {
		total += count
	}
	switch length := job.Result(p.Result).Length(total, size.limit); p.Result {
	case Rows:
		deliver(c, dst, length, func(values []T) { s.writeBoxes(values, total, 5, 1) }, boxes)
	case Planes:
		deliver(c, dst, length, func(values []T) { s.writeBoxes(values, total, 1, size.limit) }, boxes)
	default:
		deliver(c, dst, length, s.writeIndices)
	}
	return total
}

// Range does some tasks.
func (s suppression[T]) Range(lo, hi int) {
	for task := lo; task < hi; task++ {
		s.run(task)
	}
}

func (s *suppression[T]) list(image int) list[T] {
	return newList(s.coords[image*4*s.boxes:], s.boxes, 4, s.AttributesFirst)
}

// run tries a small limit on the highest scores alone. No box affects one that is
// kept before it, so if those fill the limit, the others do not matter.
func (s *suppression[T]) run(task int) {
	const spare, growth = 16, 8 // boxes for each one kept; from one try to the next
	scores, least := s.scores[task*s.boxes:][:s.boxes], T(s.ScoreThreshold)
	for want := spare * s.room; want < s.boxes/4 && !s.cx.IsReference(); want *= growth {
		cut := scoreAtRank(scores, want, least)
		if cut <= least {
			break
		}
		if s.runAbove(task, scores, cut); s.counts[task] == s.room {
			return
		}
	}
	s.runAbove(task, scores, least)
}

func (s *suppression[T]) runAbove(task int, all []T, least T) {
	frame := work.Frame(s.cx)
	defer frame.Close()
	// From here on, a box goes by its place among those whose score is high enough.
	scores, indices := scoresAbove(&frame, all, least)
	boxes := s.corners(&frame, task/s.classes, indices)
	offset, threshold := T(s.Offset), T(s.IoUThreshold)
	f := newField(s.cx, &frame, boxes, scores, threshold)

	kept := s.kept[task*s.room:][:0:s.room]
	if s.Method == Hard {
		f.greedy(s.cx, s.room, func(box int) {
			kept = append(kept, scored[T]{scores[box], int32(box)})
			f.tree.RemoveOverlapping(boxes[box], offset, threshold)
		})
	} else {
		kept = s.soften(&frame, &f, boxes, scores, least, kept)
	}
	for i := range kept {
		kept[i].box = indices[kept[i].box]
	}
	s.counts[task] = len(kept)
}

// corners returns some boxes of an image, with their corners in order.
func (s *suppression[T]) corners(frame *scratch.Frame, image int, indices []int32) []geom.Box[T] {
	boxes, coords := scratch.Take[geom.Box[T]](frame, len(indices)), s.list(image)
	values, stride, offset := coords.values, coords.attributeStride, T(s.Offset)
	for i, index := range indices {
		at := int(index) * coords.boxStride
		boxes[i] = geom.OrderedBox(values[at], values[at+stride], values[at+2*stride], values[at+3*stride], offset, s.Centered)
	}
	return boxes
}

func (s *suppression[T]) writeIndices(values []int32) {
	values = values[:0]
	for task, count := range s.counts {
		for _, k := range s.kept[task*s.room:][:count] {
			if s.Result == Triples {
				values = append(values, int32(task/s.classes), int32(task%s.classes))
			}
			values = append(values, k.box)
		}
	}
}

func (s *suppression[T]) writeBoxes(values []T, count, boxStride, attributeStride int) {
	coords := s.list(0)
	for i, k := range s.kept[:count] {
		values[i*boxStride] = k.score
		for attribute := range 4 {
			values[i*boxStride+(1+attribute)*attributeStride] = coords.at(int(k.box), attribute)
		}
	}
}
