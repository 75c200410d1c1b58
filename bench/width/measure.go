package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/opkiln/opkiln/internal/machine"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/runner"
)

// A timing is what became of one case. Times are in seconds per call.
type timing struct {
	series
	size        int
	ours, peer  float64 // peer is 0 if it declined or was not asked
	floor       float64 // what the roofline allows
	growth      float64 // of a large case: how much further from the roofline it is than the usual one
	allocations float64 // of a tiny case
	peerTrails  bool    // the peer is so far behind in the usual case that it was spared the large one
}

// A stopwatch times each call that is loaded on it, on the library and on the peer.
type stopwatch struct {
	backend.Backend
	peer     backend.Backend
	roofline *machine.Roofline
	turn     time.Duration
	result   *timing
}

// measure times one case, or returns nil if the series has none of that size.
func (w stopwatch) measure(s series, size int) (*timing, error) {
	c, err := s.draw(size)
	if c == nil {
		return nil, err
	}
	w.result = &timing{series: s, size: size}
	_, _, err = (&runner.Runner{Backend: &w}).Evaluate(context.Background(), c)
	return w.result, err
}

// Load gives the library a turn on either side of the peer's, as the machine's speed drifts.
// Unless its lead is clear, both get a few more.
func (w *stopwatch) Load(ctx context.Context, call *catalog.Call) (backend.Kernel, error) {
	const (
		ownBatches, peerBatches = 12, 6 // each of the peer's costs a transfer
		clearLead               = 2.5
		mostRounds              = 3
		peerSpins               = 5 * time.Millisecond // its idle threads hold a core for about so long
	)
	kernel, err := w.Backend.Load(ctx, call)
	if err != nil {
		return nil, err
	}
	t := w.result
	if t.size != tiny {
		debug.FreeOSMemory() // now, so that the runtime does not do it in the background
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	if err = w.time(kernel, ownBatches, &t.ours); err != nil {
		return nil, err
	}
	flops, bytes := call.Cost()
	peakFLOPs, peakBandwidth := w.roofline.Peaks(bytes)
	if t.floor = max(flops/peakFLOPs, bytes/peakBandwidth); t.size == tiny {
		t.allocations, err = allocations(kernel)
		return kernel, err
	}
	if w.peer != nil {
		theirs, err := w.peer.Load(ctx, call)
		for round := 0; err == nil && round < mostRounds && t.peer < clearLead*t.ours; round++ {
			err = w.time(theirs, peerBatches, &t.peer)
			time.Sleep(peerSpins)
			err = cmp.Or(err, w.time(kernel, ownBatches, &t.ours))
		}
		if !errors.Is(err, errors.ErrUnsupported) {
			return kernel, err
		}
	}
	return kernel, w.time(kernel, ownBatches, &t.ours)
}

// time lowers best to the seconds per run in the fastest of some batches, which fill about one turn.
func (w *stopwatch) time(kernel backend.Kernel, batches int, best *float64) error {
	const steepest = 100
	each, runs := w.turn/time.Duration(batches), 1
	for spent, calls := time.Duration(0), 0; spent < w.turn || calls < 2; calls++ {
		elapsed, err := kernel(runs)
		if err != nil {
			return err
		}
		elapsed = max(elapsed, 1)
		*best = min(cmp.Or(*best, math.Inf(1)), elapsed.Seconds()/float64(runs))
		spent += elapsed
		runs = min(int(each.Seconds() / *best)+1, runs*steepest)
	}
	return nil
}

func allocations(kernel backend.Kernel) (float64, error) {
	const runs = 100
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := kernel(runs)
	runtime.ReadMemStats(&after)
	return float64(after.Mallocs-before.Mallocs) / runs, err
}

// sweep times a series at the given sizes, in rising order.
func (w stopwatch) sweep(s series, sizes []int) (timings []*timing, err error) {
	const safeLead = 8
	var base *timing
	for _, size := range sizes {
		peerTrails := base != nil && base.peer > safeLead*base.ours
		if peerTrails {
			w.peer = nil
		}
		t, err := w.measure(s, size)
		if t == nil || err != nil {
			return timings, err
		}
		if t.peerTrails = peerTrails; base != nil {
			t.growth = (t.ours / t.floor) / (base.ours / base.floor)
		}
		if size == usual {
			base = t
		}
		timings = append(timings, t)
	}
	return timings, nil
}
