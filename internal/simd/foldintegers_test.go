package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestIntegerFoldersMatchTheDefinition(t *testing.T) {
	compareIntegerFolders(t, &Int8Folders)
	compareIntegerFolders(t, &Uint8Folders)
	compareIntegerFolders(t, &Int32Folders)
	compareIntegerFolders(t, &Int64Folders)
}

func compareIntegerFolders[S integer](t *testing.T, folders *[foldCount]Folder[S, int64]) {
	r, plain := rand.New(rand.NewPCG(1, 2)), plainFolders[S, int64](math.MinInt64, math.MaxInt64)
	for seed := range 30 {
		rows, width := 1+r.IntN(600), 1+r.IntN(40)
		src := make([]S, rows*(width+1))
		for i := range src {
			src[i] = S(r.Int64() * int64(min(r.IntN(1+seed), 1)))
		}
		for f := range foldCount {
			results := func(folder *Folder[S, int64]) []int64 {
				totals := slices.Repeat([]int64{folder.Identity}, width+rows)
				folder.Columns(totals[:width], src, width+1, rows)
				folder.Rows(totals[width:], src, width)
				return totals
			}
			if !slices.Equal(results(&folders[f]), results(&plain[f])) {
				t.Fatalf("fold %d of %d by %d values of %T", f, rows, width, src[0])
			}
		}
	}
}
