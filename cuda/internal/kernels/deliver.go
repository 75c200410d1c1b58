package kernels

import (
	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/job"
)

// Deliver writes the kept boxes and then zeros, with a thread for each value.
type Deliver[T Float] struct {
	Candidates           Candidates[T]
	Kept                 Kept[T]
	Result               job.Result `gpu:"fixed"`
	Dst                  gpu.Array
	Starts               []int // of each list among all that are kept, if there are several
	Length, Total, Limit int
}

func (k *Deliver[T]) Run(t *gpu.Thread) {
	at := t.Global()
	if at >= k.Length {
		return
	}
	row, column := at, 0
	switch k.Result {
	case job.Rows:
		row, column = at/5, at%5
	case job.Planes:
		row, column = at%max(k.Limit, 1), at/max(k.Limit, 1)
	case job.Triples:
		row, column = at/3, at%3
	}
	switch {
	case row >= k.Total || column >= 5:
		gpu.Store(k.Dst, at, T(0))
	case k.Result == job.Indices:
		gpu.Store(k.Dst, at, int32(k.Kept.Boxes[row].box()))
	case k.Result == job.Triples:
		gpu.Store(k.Dst, at, int32(k.triple(row, column)))
	case column == 0:
		gpu.Store(k.Dst, at, k.Kept.Boxes[row].Score)
	default:
		gpu.Store(k.Dst, at, k.Candidates.attribute(0, k.Kept.Boxes[row].box(), column-1))
	}
}

func (k *Deliver[T]) triple(row, column int) int {
	list, end := 0, len(k.Starts)
	for end-list > 1 {
		if middle := (list + end) >> 1; k.Starts[middle] <= row {
			list = middle
		} else {
			end = middle
		}
	}
	switch {
	case column == 0:
		return list / k.Candidates.Classes
	case column == 1:
		return list % k.Candidates.Classes
	case list > 0:
		row += list*k.Kept.Room - k.Starts[list]
	}
	return k.Kept.Boxes[row].box()
}
