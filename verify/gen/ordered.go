package gen

import (
	"context"
	"iter"
	"runtime"
	"sync"
)

// InOrder calls work for each index below n on so many goroutines, 0 meaning one per core, and yields the
// results by index. It works only a little ahead of the reader, and stops early once ctx is cancelled.
func InOrder[T any](ctx context.Context, n, threads int, work func(index int) (T, error)) iter.Seq2[T, error] {
	type result struct {
		value T
		err   error
	}
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	return func(yield func(T, error) bool) {
		const lookahead = 16 // for each thread, as one call may take many times as long as the next
		var workers sync.WaitGroup
		defer workers.Wait()
		var pending []chan result
		slots := make(chan struct{}, threads)
		for next := 0; (next < n || len(pending) > 0) && ctx.Err() == nil; pending = pending[1:] {
			for ; next < n && len(pending) < lookahead*threads; next++ {
				index, done := next, make(chan result, 1)
				pending = append(pending, done)
				slots <- struct{}{}
				workers.Go(func() {
					value, err := work(index)
					done <- result{value, err}
					<-slots
				})
			}
			if r := <-pending[0]; ctx.Err() != nil || !yield(r.value, r.err) {
				return
			}
		}
	}
}
