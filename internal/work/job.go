package work

import (
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
)

// A job is one call of For. Each participant starts on a lane of consecutive
// chunks, which keeps its prefetchers streaming and its cache warm from one call
// to the next, and then helps with the other lanes.
type job struct {
	cx    *compute.Context
	chunk func(int)
	lanes []lane

	seated  int          // participants so far; guarded by the pool's mutex
	helping atomic.Int32 // workers that have not left yet
	left    sync.WaitGroup
	failure atomic.Pointer[chunkPanic]
}

type lane struct {
	next atomic.Int64
	end  int64
	_    [memory.CacheLine - 16]byte
}

// laneStart returns the first of n chunks that belongs to a lane.
func laneStart(lane, lanes, n int) int { return int(int64(n) * int64(lane) / int64(lanes)) }

// chunkPanic carries a panic to the caller, with the stack where it happened.
type chunkPanic struct {
	value any
	stack []byte
}

func (p *chunkPanic) Error() string { return fmt.Sprintf("%v\n\n%s", p.value, p.stack) }

var jobs = sync.Pool{New: func() any { return new(job) }}

// share runs n chunks on the caller and at most threads-1 workers.
func share(cx *compute.Context, n, threads int, chunk func(int)) {
	j, _ := jobs.Get().(*job)
	j.cx, j.chunk, j.seated = cx, chunk, 1
	j.lanes = slices.Grow(j.lanes[:0], threads)[:threads]
	for i := range j.lanes {
		j.lanes[i].next.Store(int64(laneStart(i, threads, n)))
		j.lanes[i].end = int64(laneStart(i+1, threads, n))
	}

	workers.offer(j)
	j.run(0)
	workers.withdraw(j)
	spinUntil(func() bool { return j.helping.Load() == 0 })
	j.left.Wait()

	failure := j.failure.Swap(nil)
	j.cx, j.chunk = nil, nil
	jobs.Put(j)
	if failure != nil {
		panic(failure)
	}
}

// run takes chunks, from lane seat first, until none is left.
func (j *job) run(seat int) {
	defer func() {
		if value := recover(); value != nil {
			j.failure.CompareAndSwap(nil, &chunkPanic{value, debug.Stack()})
		}
	}()
	for k := range j.lanes {
		l := &j.lanes[(seat+k)%len(j.lanes)]
		for j.failure.Load() == nil && j.cx.Err() == nil {
			i := l.next.Add(1) - 1
			if i >= l.end {
				break
			}
			j.chunk(int(i))
		}
	}
}
