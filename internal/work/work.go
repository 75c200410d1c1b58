// Package work spreads the chunks of a call over one shared pool of goroutines.
//
// Callers cut their work by shape alone, never by the number of threads, and
// give each chunk its own part of the destination. Results then have the same
// bits however the chunks are shared out.
package work

import (
	"runtime"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
)

// For calls chunk(i) for each i in [0, n) and returns when all calls have. The
// caller works too, so a single chunk costs no synchronisation, and calls may
// nest. A panic in a chunk resumes in the caller. The error is that of a
// cancelled cx, in which case some chunks have not run.
//
// Other threads may see chunk, so it is allocated, as is each variable that it
// captures and that is large, changes, or has its address taken. Run avoids that.
func For(cx *compute.Context, n int, chunk func(i int)) error {
	if threads := threadsFor(cx, n); threads > 1 {
		share(cx, n, threads, chunk)
		return cx.Err()
	}
	for i := 0; i < n && cx.Err() == nil; i++ {
		chunk(i)
	}
	return cx.Err()
}

// A Task holds all that its chunks need. As a struct whose method has a value receiver, it can stay on the stack.
type Task interface{ Chunk(i int) }

// Run is For with the chunks of a task. It allocates nothing if one thread does them all.
func Run[T Task](cx *compute.Context, n int, task T) error {
	if threads := threadsFor(cx, n); threads > 1 {
		share(cx, n, threads, task.Chunk)
		return cx.Err()
	}
	for i := 0; i < n && cx.Err() == nil; i++ {
		task.Chunk(i)
	}
	return cx.Err()
}

// Ranges is For over [0, n) cut into ranges of the given size.
func Ranges(cx *compute.Context, n, size int, chunk func(lo, hi int)) error {
	return RunRanges(cx, n, size, rangeFunc(chunk))
}

// A RangeTask is a Task whose chunks are ranges.
type RangeTask interface{ Range(lo, hi int) }

// RunRanges is Ranges with the chunks of a task. It allocates as Run does.
func RunRanges[T RangeTask](cx *compute.Context, n, size int, task T) error {
	if n > 0 && n <= size && cx.Err() == nil { // this spares a tiny call a division, and copies of the task
		task.Range(0, n)
		return cx.Err()
	}
	return Run(cx, Chunks(n, size), ranges[T]{task, n, size})
}

type rangeFunc func(lo, hi int)

func (f rangeFunc) Range(lo, hi int) { f(lo, hi) }

type ranges[T RangeTask] struct {
	task    T
	n, size int
}

func (r ranges[T]) Chunk(i int) { r.task.Range(i*r.size, min(r.n, (i+1)*r.size)) }

// threadsFor returns how many goroutines may share so many chunks.
func threadsFor(cx *compute.Context, chunks int) int {
	if chunks <= 1 {
		return 1
	}
	return min(chunks, Threads(cx))
}

// Chunks returns how many pieces of the given size cover n.
func Chunks(n, size int) int { return (n + size - 1) / size }

// Threads returns how many goroutines may work on a call under cx.
func Threads(cx *compute.Context) int {
	switch {
	case cx == nil || cx.Threads <= 0:
		return runtime.GOMAXPROCS(0)
	case cx.Threads == 1: // asking the runtime takes a lock
		return 1
	}
	return min(cx.Threads, runtime.GOMAXPROCS(0))
}

// Frame opens a frame on the scratch memory of cx.
func Frame(cx *compute.Context) scratch.Frame {
	if cx == nil {
		return scratch.Open(nil)
	}
	return scratch.Open(cx.Scratch)
}

// SerialIf returns cx, limited to one thread if serial is set. For then runs the
// chunks in order.
func SerialIf(cx *compute.Context, serial bool) *compute.Context {
	if !serial || cx != nil && cx.Threads == 1 {
		return cx
	}
	var single compute.Context
	if cx != nil {
		single = *cx
	}
	single.Threads = 1
	return &single
}
