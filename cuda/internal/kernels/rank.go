package kernels

import (
	"math"

	"github.com/opkiln/opkiln/cuda/internal/gpu"
)

// A Scored is a box's number with its score.
type Scored[T Float] struct {
	Score T
	Key   uint32 // the number, with the top bit set if the score was NaN and is now −∞
}

const wasNaN = 1 << 31

func newScored[T Float](score T, box int) Scored[T] {
	if math.IsNaN(float64(score)) {
		return Scored[T]{T(math.Inf(-1)), uint32(box) | wasNaN}
	}
	return Scored[T]{score, uint32(box)}
}

func (s Scored[T]) box() int { return int(s.Key &^ wasNaN) }

// before is a strict order: by descending score, the first among equals, and NaN last.
func (s Scored[T]) before(other Scored[T]) bool {
	return s.Score > other.Score || (s.Score == other.Score && s.Key < other.Key)
}

// SortRun is the length of the runs that SortRuns makes, and the size of its blocks.
const SortRun = 256

// SortRuns orders runs of lists of Count scores, by counting what comes before each.
type SortRuns[T Float] struct {
	Scores gpu.Array
	Dst    []Scored[T]
	Count  int
}

func (k *SortRuns[T]) Run(t *gpu.Thread) {
	runs := (k.Count + SortRun - 1) / SortRun
	list, start := t.Block/runs*k.Count, t.Block%runs*SortRun
	length, run := int32(min(SortRun, k.Count-start)), gpu.Shared[[SortRun]Scored[T]](t)
	if t.Index < int(length) {
		run[t.Index] = newScored(gpu.Load[T](k.Scores, list+start+t.Index), start+t.Index)
	}
	if t.Sync(); t.Index >= int(length) {
		return
	}
	mine, rank := run[t.Index], int32(0)
	for i := int32(0); i < length; i++ {
		if run[i].before(mine) {
			rank++
		}
	}
	k.Dst[list+start+int(rank)] = mine
}

// MergeWays is how many runs MergeRuns joins.
const MergeWays = 16

// MergeRuns joins ordered runs. Each element has a team, whose members each find its place in one run.
type MergeRuns[T Float] struct {
	Dst, Src      []Scored[T]
	Count, Length int // of a list; of a run
}

func (k *MergeRuns[T]) Run(t *gpu.Thread) {
	at, way := min(t.Global()/MergeWays, len(k.Src)-1), t.Index%MergeWays
	mine, list := k.Src[at], at/k.Count*k.Count
	start := list + (at-list)/(MergeWays*k.Length)*(MergeWays*k.Length)
	first := min(start+way*k.Length, list+k.Count)
	lo, hi := first, min(first+k.Length, list+k.Count)
	for lo < hi {
		if middle := (lo + hi) >> 1; k.Src[middle].before(mine) {
			lo = middle + 1
		} else {
			hi = middle
		}
	}
	if rank := teamSum(t, int32(lo-first), MergeWays); way == 0 && t.Global()/MergeWays < len(k.Src) {
		k.Dst[start+int(rank)] = mine
	}
}
