package work_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/work"
)

func TestNestedAndConcurrentCallsRunEachChunkOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var callers sync.WaitGroup
	for caller := range 6 {
		callers.Go(func() {
			for round := range 50 {
				outer, inner := caller+round%7, 1+round%11
				runs := make([]int, outer*inner)
				err := work.For(nil, outer, func(i int) { _ = work.For(nil, inner, func(j int) { runs[i*inner+j]++ }) })
				if err != nil || slices.ContainsFunc(runs, func(n int) bool { return n != 1 }) {
					t.Errorf("runs are %v, error %v", runs, err)
				}
			}
		})
	}
	callers.Wait()
}

func TestParkedWorkersJoinUpToTheLimit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for range 3 {
		time.Sleep(2 * time.Millisecond) // long enough to park
		var active, started atomic.Int32
		var together sync.WaitGroup
		together.Add(3)
		_ = work.For(&compute.Context{Threads: 3}, 100, func(int) {
			if active.Add(1) > 3 {
				t.Error("more than 3 threads")
			}
			if started.Add(1) <= 3 { // returns only if three threads are at work
				together.Done()
				together.Wait()
			}
			active.Add(-1)
		})
	}
}

func TestCancellationStopsTheRest(t *testing.T) {
	for _, threads := range []int{1, 2} {
		ctx, cancel := context.WithCancel(t.Context())
		var runs atomic.Int32
		err := work.For(&compute.Context{Cancel: ctx, Threads: threads}, 1000, func(int) {
			runs.Add(1)
			cancel()
		})
		if !errors.Is(err, context.Canceled) || int(runs.Load()) > threads {
			t.Errorf("%d chunks ran, error %v", runs.Load(), err)
		}
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "planted") {
			t.Errorf("recovered %s", got)
		}
	}()
	_ = work.For(nil, 64, func(i int) {
		if i == 40 {
			panic("planted")
		}
	})
}

func BenchmarkFor(b *testing.B) {
	for _, n := range []int{1, 2, 64} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			for b.Loop() {
				_ = work.For(nil, n, func(int) {})
			}
		})
	}
}

// counting is a task that is too large for a closure to capture by value.
type counting struct {
	runs  []int
	steps [32]int
}

func (c counting) Range(lo, hi int) {
	for i := lo; i < hi; i++ {
		c.runs[i] += c.steps[0]
	}
}

func TestATaskCoversEachIndexOnceAndAllocatesNothingOnOneThread(t *testing.T) {
	task := counting{runs: make([]int, 100), steps: [32]int{1}}
	for _, size := range []int{1, 7, 100, 101} {
		clear(task.runs)
		if err := work.RunRanges(nil, 100, size, task); err != nil || slices.Min(task.runs) != 1 || slices.Max(task.runs) != 1 {
			t.Errorf("ranges of %d: runs are %v, error %v", size, task.runs, err)
		}
		serial := &compute.Context{Threads: 1}
		if n := testing.AllocsPerRun(10, func() { _ = work.RunRanges(serial, 100, size, task) }); n != 0 {
			t.Errorf("ranges of %d: %v allocations", size, n)
		}
	}
}

type recording struct{ order *[]int }

func (r recording) Chunk(i int) { *r.order = append(*r.order, i) }

func TestStreamTurnsRoundOnEveryOtherCall(t *testing.T) {
	var order []int
	for range 2 {
		_ = work.Stream(&compute.Context{Threads: 1}, 3, recording{&order})
	}
	if !slices.Equal(order, []int{0, 1, 2, 2, 1, 0}) && !slices.Equal(order, []int{2, 1, 0, 0, 1, 2}) {
		t.Errorf("the order is %v", order)
	}
}

func (c counting) Chunk(i int) { c.Range(i, i+1) }

func TestStreamRunsEachChunkOnceInEitherDirection(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	for n := 1; n < 30; n++ {
		for trial := range 10 {
			task := counting{runs: make([]int, n), steps: [32]int{1}}
			if err := work.Stream(&compute.Context{Threads: 1 + trial/2}, n, task); err != nil || slices.Min(task.runs) != 1 || slices.Max(task.runs) != 1 {
				t.Fatalf("%d threads: runs are %v, error %v", 1+trial/2, task.runs, err)
			}
		}
	}
}
