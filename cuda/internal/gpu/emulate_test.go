package gpu

import (
	"strings"
	"testing"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
)

type function func(t *Thread)

func (f function) Run(t *Thread) { f(t) }

func TestEveryThreadRunsOnceAndBarriersHold(t *testing.T) {
	const blocks, size = 3, 96
	got := make([]int32, blocks*size)
	err := Emulate(function(func(t *Thread) {
		row := Shared[[size]int32](t)
		for round := range int32(3) {
			row[t.Index] = int32(t.Global()) + round
			t.Sync()
			got[t.Global()] += Shuffle(t, row[size-1-t.Index], t.Lane()^1)
			t.Sync()
		}
	}), blocks, size)
	for i, sum := range got {
		if want := 3*int32(i/size*size+size-1-(i%size^1)) + 3; err != nil || sum != want {
			t.Fatalf("thread %d has %d, want %d (%v)", i, sum, want, err)
		}
	}
}

func TestAMissingBarrierShows(t *testing.T) {
	for _, writer := range []int{0, 63} {
		stale := false
		err := Emulate(function(func(t *Thread) {
			if t.Index == writer {
				*Shared[int32](t) = 0
			}
			stale = stale || *Shared[int32](t) != 0
		}), 2, 64)
		if err != nil || !stale {
			t.Errorf("every thread saw the write of thread %d (%v)", writer, err)
		}
	}
}

func TestFaults(t *testing.T) {
	a := Array{memory.Alloc(128)[:64], tensor.Float32}
	for want, kernel := range map[string]function{
		"out of range": func(t *Thread) { t.Sync(); Store(a, t.Index, float32(1)) },
		"misaligned":   func(*Thread) { LoadLanes[float32](a, 2, 4) },
		"never reach": func(t *Thread) {
			if t.Index != 40 {
				t.Sync()
			}
		},
	} {
		if err := Emulate(kernel, 1, 64); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
