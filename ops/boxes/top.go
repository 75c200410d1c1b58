package boxes

import (
	"math"

	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
)

// scoreAtRank estimates, from a sample, the score that so many others exceed. It is least at least.
func scoreAtRank[T simd.Float](scores []T, rank int, least T) T {
	const above = 16     // in the sample
	var top [above + 1]T // the highest so far, lowest first
	for i := range top {
		top[i] = least
	}
	for i := 0; i < len(scores); i += max(1, rank/above) {
		if v := scores[i]; v > top[0] {
			at := 0
			for ; at < above && top[at+1] < v; at++ {
				top[at] = top[at+1]
			}
			top[at] = v
		}
	}
	return top[0]
}

// scoresAbove returns the scores that exceed least, and their indices.
func scoresAbove[T simd.Float](frame *scratch.Frame, all []T, least T) (scores []T, indices []int32) {
	scores, indices = scratch.Take[T](frame, len(all)), scratch.Take[int32](frame, len(all))
	n := 0
	for i, score := range all {
		if scores[n], indices[n] = score, int32(i); score > least {
			n++
		}
	}
	return scores[:n], indices[:n]
}

// topScores returns the first n items of rank, without sorting all others.
func topScores[T simd.Float](frame *scratch.Frame, all []T, n int) []radix.Item {
	for want := n + n/2 + 16; want < len(all)/2; want *= 4 {
		if scores, indices := scoresAbove(frame, all, scoreAtRank(all, want, T(math.Inf(-1)))); len(scores) >= n {
			top := rank(frame, len(scores), scores)[:n]
			for i, item := range top {
				top[i] = radix.NewItem(0, int(indices[item.Value()]))
			}
			return top
		}
	}
	return rank(frame, len(all), all)[:n]
}
