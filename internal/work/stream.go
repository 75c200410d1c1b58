package work

import (
	"sync/atomic"

	"github.com/opkiln/opkiln/compute"
)

// streams counts the calls of Stream that had a direction to choose.
var streams atomic.Uint32

// Stream is Run for chunks that pass once over consecutive memory, and may go in any order.
// Every other call takes each thread through its chunks backwards. It thus starts where the call
// before it ended, on the part of that call's tensors that is still in the thread's cache.
func Stream[T Task](cx *compute.Context, n int, task T) error {
	if lanes := threadsFor(cx, n); n > lanes && streams.Add(1)%2 == 0 {
		return Run(cx, n, backwards[T]{task, n, lanes})
	}
	return Run(cx, n, task)
}

// backwards reverses each lane of a task.
type backwards[T Task] struct {
	task     T
	n, lanes int
}

func (b backwards[T]) Chunk(i int) {
	lane := ((i+1)*b.lanes - 1) / b.n
	b.task.Chunk(laneStart(lane, b.lanes, b.n) + laneStart(lane+1, b.lanes, b.n) - 1 - i)
}
