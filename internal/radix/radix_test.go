package radix_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/tensortest"
)

func TestSortDescendingIsStable(t *testing.T) {
	tensortest.Seeds(t, 60, testDescending[float32])
	tensortest.Seeds(t, 60, testDescending[float64])
}

func testDescending[T float32 | float64](t *testing.T, r tensortest.Rand) {
	scores := make([]T, tensortest.Pick(r, 0, 1, 32, 33, 300, 5000))
	items, want := make([]radix.Item, len(scores)), make([]int, len(scores))
	spread := r.Coin()
	for i := range scores {
		scores[i] = T(tensortest.Pick(r, r.NormFloat64(), r.Float64(), 1+1e-12*r.Float64(), 1+1e-4*r.Float64(), 0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN()))
		if spread {
			scores[i] = T(r.IntN(1<<16)+1) / 1e3
		}
		items[i], want[i] = radix.NewItem(0, i), i
	}
	slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	frame := scratch.Open(nil)
	defer frame.Close()
	for rank, item := range radix.SortDescending(&frame, items, scores) {
		if item.Value() != want[rank] {
			t.Fatalf("rank %d has score %d, want %d", rank, item.Value(), want[rank])
		}
	}
}
