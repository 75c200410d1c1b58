package runner

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
)

// A clocked backend computes right, claims a fixed time per run, and tells of each batch.
type clocked struct {
	perRun time.Duration
	batch  func(c *catalog.Call, runs int) error
}

func (clocked) Name() string { return "clocked" }

func (b clocked) Load(ctx context.Context, c *catalog.Call) (backend.Kernel, error) {
	kernel, err := backend.CPU(1).Load(ctx, c)
	return func(runs int) (time.Duration, error) {
		_, err := kernel(1)
		if b.batch != nil {
			err = b.batch(c, runs)
		}
		return time.Duration(runs) * b.perRun, err
	}, err
}

type onDevice struct{ clocked }

func (onDevice) Device(context.Context) (string, error) { return "Accelerator", nil }

func duel(t *testing.T, ours, theirs backend.Backend, text string) *Result {
	t.Helper()
	return slices.Collect((&Runner{Backend: ours}).BenchAgainst(t.Context(), theirs, write(t, text), 0))[0]
}

func TestRivalsTakeTurns(t *testing.T) {
	var order string
	note := func(name string) func(*catalog.Call, int) error {
		return func(*catalog.Call, int) error { order += name; return nil }
	}
	got := duel(t, clocked{time.Millisecond, note("a")}, clocked{4 * time.Millisecond, note("b")}, absCase)
	if got.Speedup() != 4 || !strings.HasPrefix(order, strings.Repeat("ab", 1+minSamples)) {
		t.Errorf("speedup %g, in the order %s", got.Speedup(), order)
	}
}

func TestARivalCostsOnlyTheSpeedup(t *testing.T) {
	batches := 0
	for name, c := range map[string]struct {
		batch func(*catalog.Call, int) error
		want  Status
	}{
		"declines":       {func(*catalog.Call, int) error { return backend.Decline("no") }, Unsupported},
		"is wrong":       {func(c *catalog.Call, _ int) error { *at(c.Out[0], 0) = 7; return nil }, Fail},
		"spoils inputs":  {func(c *catalog.Call, _ int) error { *at(c.In[0], 0) = 7; return nil }, Fail},
		"panics at once": {func(*catalog.Call, int) error { panic("lost") }, Error},
		"errs in the race": {func(*catalog.Call, int) error {
			if batches++; batches > 2 {
				return errors.New("lost")
			}
			return nil
		}, Error},
	} {
		got := duel(t, clocked{perRun: time.Millisecond}, clocked{time.Millisecond, c.batch}, absCase)
		if got.Status != Pass || got.Timing.Runs != minSamples || got.Timing.Rival.Status != c.want || got.Speedup() != 0 {
			t.Errorf("a rival that %s: got %+v, %+v", name, got, got.Timing.Rival)
		}
	}
}

func TestADeviceGetsLongBatchesAndNoRoofline(t *testing.T) {
	for _, perRun := range []time.Duration{5 * time.Microsecond, 500 * time.Microsecond} {
		for _, text := range []string{absCase, inPlaceCase} {
			var batches []int
			record := func(_ *catalog.Call, runs int) error { batches = append(batches, runs); return nil }
			got := duel(t, onDevice{clocked{perRun, record}}, nil, text)
			length := time.Duration(slices.Max(batches)) * perRun
			if timing := got.Timing; got.Status != Pass || math.Abs(timing.Median/perRun.Seconds()-1) > 1e-9 || timing.Roofline != 0 || timing.PeakFLOPs != 0 ||
				length < time.Millisecond || length > 2*time.Millisecond || len(batches) > 10 {
				t.Errorf("%v per run: got %+v, %+v, in batches of %v", perRun, got, timing, batches)
			}
		}
	}
}
