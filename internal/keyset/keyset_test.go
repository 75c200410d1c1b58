package keyset_test

import (
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/keyset"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/tensortest"
)

func TestKeysAreNumberedAsTheyAppear(t *testing.T) {
	tensortest.Seeds(t, 100, func(t *testing.T, r tensortest.Rand) {
		frame, limit, kinds, spacing := scratch.Open(nil), tensortest.Pick(r, 0, 1, 7, 300), 1+r.Int64N(400), tensortest.Pick[int64](r, 1, 1, 832040, 1<<40)
		defer frame.Close()
		set, known := keyset.New(&frame, limit, kinds*spacing), []int64{}
		for range 3 {
			keys, want := make([]int64, 200), make([]int64, 200)
			for i := range keys {
				if keys[i] = max(-1, (r.Int64N(kinds+3)-3)*spacing); keys[i] >= 0 && len(known) < limit && !slices.Contains(known, keys[i]) {
					known = append(known, keys[i])
				}
				want[i] = int64(slices.Index(known, keys[i]))
			}
			if set.Number(keys); !slices.Equal(keys, want) || !slices.Equal(set.Keys(), known) {
				t.Fatalf("got the numbers %v of %v, want %v of %v", keys, set.Keys(), want, known)
			}
		}
		sieve := set.Sieve(&frame)
		for i := range kinds {
			if want := slices.Index(known, i*spacing); int(set.Find(i*spacing)) != want || want >= 0 && sieve.Passes(i*spacing) != 1 {
				t.Fatalf("key %d is found as %d, want %d, or is sieved out", i*spacing, set.Find(i*spacing), want)
			}
		}
	})
}
