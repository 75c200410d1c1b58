package boxes

import (
	"math"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/spatial"
)

// soften is suppression in which scores decay, so that the order changes as it
// goes. It fills kept up to its capacity.
//
// Scores only fall. The queue therefore keeps a stale score until its entry comes
// to the top, and only then puts it in its place.
func (s *suppression[T]) soften(frame *scratch.Frame, tree *spatial.Tree[T], boxes []geom.Box[T], order []radix.Item,
	scores []T, kept []scored[T],
) []scored[T] {
	current, near := scratch.Take[T](frame, len(order)), scratch.Take[int32](frame, len(order))
	waiting := queue[T](scratch.Take[entry[T]](frame, len(order)))
	for rank, item := range order { // sorted, and so a heap already
		current[rank] = scores[item.Value()]
		waiting[rank] = entry[T]{scored[T]{current[rank], int32(item.Value())}, int32(rank)}
	}
	offset, least := T(s.Offset), T(s.ScoreThreshold)
	for len(waiting) > 0 && len(kept) < cap(kept) && s.cx.Err() == nil {
		top := waiting[0]
		rank := int(top.rank)
		switch {
		case !tree.Has(rank):
			waiting.pop()
		case top.score != current[rank]:
			top.score = current[rank]
			waiting.replaceTop(top)
		default:
			kept = append(kept, top.scored)
			tree.Remove(rank)
			for _, other := range tree.Near(near[:0], boxes[rank].Grown(offset)) {
				if current[other] *= s.decay(boxes[rank].IoU(boxes[other], offset)); !(current[other] > least) {
					tree.Remove(int(other))
				}
			}
		}
	}
	return kept
}

// decay returns the factor on a score. An IoU of NaN changes nothing.
func (s *suppression[T]) decay(iou T) T {
	switch {
	case s.Method == Gaussian && iou > 0:
		return T(math.Exp(float64(-iou * iou / (2 * T(s.Sigma)))))
	case s.Method == Linear && iou > T(s.IoUThreshold):
		return 1 - iou
	default:
		return 1
	}
}

type entry[T simd.Float] struct {
	scored[T]
	rank int32
}

func (e entry[T]) before(other entry[T]) bool {
	return e.score > other.score || (e.score == other.score && e.box < other.box)
}

// A queue is a binary heap.
type queue[T simd.Float] []entry[T]

func (q *queue[T]) pop() {
	last := (*q)[len(*q)-1]
	if *q = (*q)[:len(*q)-1]; len(*q) > 0 {
		q.replaceTop(last)
	}
}

func (q *queue[T]) replaceTop(e entry[T]) {
	heap, at := *q, 0
	for child := 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(e) {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = e
}
