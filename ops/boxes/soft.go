package boxes

import (
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
)

// soften is suppression in which scores decay, so that the order changes as it
// goes. It fills kept up to its capacity.
//
// Scores only fall. The queue therefore keeps a stale score until its entry comes
// to the top, and only then puts it in its place.
func (s *suppression[T]) soften(frame *scratch.Frame, f *field[T], boxes []geom.Box[T], scores []T, least T, kept []scored[T]) []scored[T] {
	waiting, near := queue[T](scratch.Take[scored[T]](frame, len(f.order))), scratch.Take[int32](frame, len(f.order))
	for rank, item := range f.order { // sorted, and so a heap already
		waiting[rank] = scored[T]{scores[item.Value()], int32(item.Value())}
	}
	offset, harmless := T(s.Offset), T(0)
	if s.Method == Linear {
		harmless = T(s.IoUThreshold)
	}
	for len(waiting) > 0 && len(kept) < cap(kept) && s.cx.Err() == nil {
		switch box := waiting[0].box; {
		case !f.tree.Has(int(box)):
			waiting.pop()
		case waiting[0].score != scores[box]:
			waiting.replaceTop(scored[T]{scores[box], box})
		default:
			kept = append(kept, waiting[0])
			f.tree.Remove(int(box))
			for _, other := range f.tree.Near(near[:0], boxes[box].Core(offset, harmless)) {
				scores[other] *= geom.Decay(boxes[box].IoU(boxes[other], offset), T(s.IoUThreshold), T(s.Sigma))
				if stays := scores[other] > least; !stays { // a NaN goes too
					f.tree.Remove(int(other))
				}
			}
		}
	}
	return kept
}

func (e scored[T]) before(other scored[T]) bool {
	return e.score > other.score || (e.score == other.score && e.box < other.box)
}

// A queue is a binary heap.
type queue[T simd.Float] []scored[T]

func (q *queue[T]) pop() {
	last := (*q)[len(*q)-1]
	if *q = (*q)[:len(*q)-1]; len(*q) > 0 {
		q.replaceTop(last)
	}
}

func (q *queue[T]) replaceTop(e scored[T]) {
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
