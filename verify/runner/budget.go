package runner

import (
	"cmp"
	"context"
	"math"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/opkiln/opkiln/internal/machine"
)

// A budget admits cases, first come first served, while their memory fits.
type budget struct {
	size, available int64
	free            *semaphore.Weighted
}

func newBudget(size int64) *budget {
	available := cmp.Or(machine.AvailableMemory(), math.MaxInt)
	size = min(cmp.Or(size, available/2+1), available)
	return &budget{size, available, semaphore.NewWeighted(size)}
}

// reserve waits until the bytes are free, or all are if it asks for more than the budget.
func (b *budget) reserve(ctx context.Context, bytes int64) (release func(), err error) {
	if bytes > b.available {
		return nil, machine.Shortage("the case", bytes, b.available)
	}
	share := min(bytes, b.size)
	if err := b.free.Acquire(ctx, share); err != nil {
		return nil, err
	}
	return func() {
		if bytes > b.available/32 { // the next case may allocate before the collector would have run
			runtime.GC()
		}
		b.free.Release(share)
	}, nil
}
