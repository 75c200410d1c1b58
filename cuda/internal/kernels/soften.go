package kernels

import (
	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/geom"
)

// Soften is soft suppression, with a block for each list. It keeps one box at a time, and lowers the other scores.
type Soften[T Float] struct {
	Candidates              Candidates[T]
	Initial                 gpu.Array
	Current                 []T
	Kept                    Kept[T]
	Overlap, Scores, Spread T // the two thresholds, and sigma
}

func (k *Soften[T]) Run(t *gpu.Thread) {
	c, list := &k.Candidates, t.Block
	scores := k.Current[list*c.Count:]
	var last Scored[T]
	var lastShape Shape[T]
	for count := 0; count < k.Kept.Room; count++ {
		best := Scored[T]{k.Scores, 0} // nothing comes before it that is not above the threshold
		for box := t.Index; box < c.Count; box += t.Size {
			switch {
			case count == 0:
				scores[box] = gpu.Load[T](k.Initial, list*c.Count+box)
			case box == last.box():
				scores[box] = 0
			case scores[box] > k.Scores:
				scores[box] *= geom.Decay(lastShape.Upright.IoU(c.shape(list, box).Upright, c.Measure.Offset), k.Overlap, k.Spread)
			}
			if s := (Scored[T]{scores[box], uint32(box)}); s.before(best) {
				best = s
			}
		}
		if last = blockBest(t, best); last.Score == k.Scores {
			return
		}
		if lastShape = c.shape(list, last.box()); t.Index == 0 {
			k.Kept.Boxes[list*k.Kept.Room+count], k.Kept.Counts[list] = last, int32(count+1)
		}
	}
}

// blockBest returns the first in order of the values of a block's threads.
func blockBest[T Float](t *gpu.Thread, s Scored[T]) Scored[T] {
	ofWarps := gpu.Shared[[gpu.WarpSize]Scored[T]](t)
	s = warpBest(t, s)
	if t.Sync(); t.Lane() == 0 {
		ofWarps[t.Index/gpu.WarpSize] = s
	}
	t.Sync()
	return warpBest(t, ofWarps[t.Lane()%(t.Size/gpu.WarpSize)])
}

func warpBest[T Float](t *gpu.Thread, s Scored[T]) Scored[T] {
	for step := 1; step < gpu.WarpSize; step *= 2 {
		if other := (Scored[T]{gpu.Shuffle(t, s.Score, t.Lane()^step), gpu.Shuffle(t, s.Key, t.Lane()^step)}); other.before(s) {
			s = other
		}
	}
	return s
}
