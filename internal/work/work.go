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
func For(cx *compute.Context, n int, chunk func(i int)) error {
	if n > 1 {
		if threads := min(n, Threads(cx)); threads > 1 {
			share(cx, n, threads, chunk)
			return cx.Err()
		}
	}
	for i := 0; i < n && cx.Err() == nil; i++ {
		chunk(i)
	}
	return cx.Err()
}

// Ranges is For over [0, n) cut into ranges of the given size.
func Ranges(cx *compute.Context, n, size int, chunk func(lo, hi int)) error {
	if n > 0 && n <= size && cx.Err() == nil { // this spares a tiny call the closure below
		chunk(0, n)
		return cx.Err()
	}
	return For(cx, Chunks(n, size), func(i int) { chunk(i*size, min(n, (i+1)*size)) })
}

// Chunks returns how many pieces of the given size cover n.
func Chunks(n, size int) int { return (n + size - 1) / size }

// Threads returns how many goroutines may work on a call under cx.
func Threads(cx *compute.Context) int {
	threads := runtime.GOMAXPROCS(0)
	if cx != nil && cx.Threads > 0 {
		return min(threads, cx.Threads)
	}
	return threads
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
	if !serial {
		return cx
	}
	var single compute.Context
	if cx != nil {
		single = *cx
	}
	single.Threads = 1
	return &single
}
