package boxes

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/spatial"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A suppression is a call of NMS in progress. A job is one class of one image.
type suppression[T simd.Float] struct {
	nmsSize
	NMSParams
	cx             *compute.Context
	coords, scores []T

	room   int // for each job in kept
	kept   []scored[T]
	counts []int
}

// A scored is a box's index with its current score.
type scored[T simd.Float] struct {
	score T
	box   int32
}

func suppressAll[T simd.Float](c *call.Call, dst, boxes, scores *tensor.Tensor, size nmsSize, p *NMSParams) (total int) {
	s := &suppression[T]{nmsSize: size, NMSParams: *p, cx: c.Context, room: min(size.limit, size.boxes)}
	if s.room > 0 {
		s.coords, s.scores = call.Values[T](c, boxes), call.Values[T](c, scores)
		s.counts = scratch.Zeros[int](&c.Frame, size.images*size.classes)
		s.kept = scratch.Take[scored[T]](&c.Frame, len(s.counts)*s.room)
		const chunkScores = 4096
		c.Note(work.Ranges(s.cx, len(s.counts), work.Chunks(chunkScores, size.boxes), func(lo, hi int) {
			for job := lo; job < hi; job++ {
				s.run(job)
			}
		}))
	}
	for _, count := range s.counts {
		total += count
	}
	switch p.Result {
	case Indices:
		deliver(c, dst, total, s.writeIndices)
	case Triples:
		deliver(c, dst, 3*total, s.writeIndices)
	case Rows:
		deliver(c, dst, 5*total, func(values []T) { s.writeBoxes(values, total, 5, 1) }, boxes)
	default:
		deliver(c, dst, 4*size.limit+total, func(values []T) { s.writeBoxes(values, total, 1, size.limit) }, boxes)
	}
	return total
}

func (s *suppression[T]) list(image int) list[T] {
	return newList(s.coords[image*4*s.boxes:], s.boxes, 4, s.AttributesFirst)
}

func (s *suppression[T]) run(job int) {
	frame := work.Frame(s.cx)
	defer frame.Close()
	scores, least := s.scores[job*s.boxes:][:s.boxes], T(s.ScoreThreshold)
	order, n := scratch.Take[radix.Item](&frame, len(scores)), 0
	for i, score := range scores {
		if order[n] = radix.NewItem(0, i); score > least {
			n++
		}
	}
	order = radix.SortDescending(&frame, order[:n], scores)

	// From here on, a box goes by its rank in the order.
	boxes, coords := scratch.Take[geom.Box[T]](&frame, n), s.list(job/s.classes)
	offset, threshold := T(s.Offset), T(s.IoUThreshold)
	for rank, item := range order {
		i := item.Value()
		x1, y1, x2, y2 := coords.at(i, 0), coords.at(i, 1), coords.at(i, 2), coords.at(i, 3)
		if s.Centered {
			x1, y1, x2, y2 = x1-x2/2, y1-y2/2, x1+x2/2, y1+y2/2
		}
		if x1 > x2 {
			x1, x2 = x2, x1
		}
		if y1 > y2 {
			y1, y2 = y2, y1
		}
		boxes[rank] = geom.NewBox(x1, y1, x2, y2, offset)
	}
	tree := spatial.NewTree(&frame, boxes, s.cx.IsReference() || threshold < 0)

	kept := s.kept[job*s.room:][:0:s.room]
	if s.Method == Hard || (s.Method == Gaussian && T(s.Sigma) == 0) {
		greedy(s.cx, &tree, n, s.room,
			func(rank int) {
				kept = append(kept, scored[T]{scores[order[rank].Value()], int32(order[rank].Value())})
			},
			func(rank int) { tree.RemoveOverlapping(boxes[rank], offset, threshold) })
	} else {
		kept = s.soften(&frame, &tree, boxes, order, scores, kept)
	}
	s.counts[job] = len(kept)
}

func (s *suppression[T]) writeIndices(values []int32) {
	values = values[:0]
	for job, count := range s.counts {
		for _, k := range s.kept[job*s.room:][:count] {
			if s.Result == Triples {
				values = append(values, int32(job/s.classes), int32(job%s.classes))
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
