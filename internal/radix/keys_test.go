package radix_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/tensortest"
)

func TestGroupIsStable(t *testing.T) {
	tensortest.Seeds(t, 30, func(t *testing.T, r tensortest.Rand) {
		frame, bound := scratch.Open(nil), r.IntN(20)
		defer frame.Close()
		keys, want := make([]int32, r.IntN(200)), map[int32][]int32{}
		for i := range keys {
			keys[i] = int32(r.IntN(bound+3) - 3)
			want[max(keys[i], -1)] = append(want[max(keys[i], -1)], int32(i))
		}
		starts, order := radix.Group(&frame, keys, bound)
		starts = append([]int32{0}, starts...)
		for i := range bound + 1 {
			if got := order[starts[i]:starts[i+1]]; !slices.Equal(got, want[int32(i-1)]) {
				t.Fatalf("key %d is at %v, want %v", i-1, got, want[int32(i-1)])
			}
		}
	})
}

func TestSortRowsIsLexicographic(t *testing.T) {
	tensortest.Seeds(t, 60, func(t *testing.T, r tensortest.Rand) {
		frame, rows := scratch.Open(nil), make([][3]int32, tensortest.Pick(r, 0, 5, 40, 900, 900, 50001))
		defer frame.Close()
		for column := range 3 {
			greatest := tensortest.Pick[int32](r, 0, 3, 1000, 1<<16-1, 1<<31-1, -1)
			for i := range rows {
				rows[i][column] = greatest & tensortest.Pick(r, -1, 1, r.Int32())
			}
		}
		var want []int
		for i := range rows {
			if slices.Min(rows[i][:]) >= 0 {
				want = append(want, i)
			}
		}
		slices.SortStableFunc(want, func(a, b int) int { return slices.Compare(rows[a][:], rows[b][:]) })
		got, whole := radix.SortRows(1+r.IntN(3), &frame, rows)
		if !slices.EqualFunc(got, want, func(it radix.Item, i int) bool { return it.Value() == i }) {
			t.Fatalf("%d rows are out of order", len(rows))
		}
		for i := 1; i < len(got) && whole; i++ {
			if (got[i].Key() == got[i-1].Key()) != (rows[want[i]] == rows[want[i-1]]) {
				t.Fatalf("the keys of %v and %v do not tell them apart", rows[want[i-1]], rows[want[i]])
			}
		}
	})
}

func TestSortNumbers(t *testing.T) {
	tensortest.Seeds(t, 63, func(t *testing.T, r tensortest.Rand) {
		frame, bits, numbers := scratch.Open(nil), r.IntN(63), make([]int64, tensortest.Pick(r, 0, 5, 900))
		defer frame.Close()
		for i := range numbers {
			numbers[i] = r.Int64N(1<<bits) >> r.IntN(bits+1)
		}
		want := slices.SortedFunc(slices.Values(numbers), cmp.Compare)
		if !slices.Equal(radix.SortNumbers(&frame, numbers, bits), want) {
			t.Errorf("%d numbers of %d bits are out of order", len(numbers), bits)
		}
	})
}
