package cuda

import (
	"math"

	"github.com/opkiln/opkiln/cuda/internal/kernels"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/memory"
)

func overlaps[T kernels.Float](r *run, j *job.Overlaps) {
	measure := kernels.Measure[T]{Rotated: j.Rotated, ByFirst: j.ByFirst, Offset: T(j.Offset), Floor: T(j.Offset)}
	dst, a, b := r.output(j.Dst, j.A, j.B), r.input(j.A), r.input(j.B)
	switch rows, cols := j.A.Shape()[0], j.B.Shape()[0]; {
	case j.Aligned:
		r.spread(&kernels.PairOverlaps[T]{Measure: measure, Dst: dst, A: a, B: b, Count: rows}, rows)
	case cols < blockSize/4:
		r.spread(&kernels.PairOverlaps[T]{Measure: measure, Dst: dst, A: a, B: b, Count: rows * cols, Cols: cols}, rows*cols)
	default:
		k := &kernels.Overlaps[T]{Measure: measure, Dst: dst, A: a, B: b, Rows: rows, Cols: cols}
		r.launch(k, chunks(rows, kernels.OverlapRows)*chunks(cols, blockSize), blockSize)
	}
}

func suppress[T kernels.Float](r *run, j *job.Suppression) {
	c := kernels.Candidates[T]{
		Boxes: r.input(j.Boxes), Measure: kernels.Measure[T]{Rotated: j.Rotated, Offset: T(j.Offset), Floor: T(math.Inf(-1))},
		Centered: j.Centered, Columns: j.Columns, Count: j.Count, Classes: j.Classes,
		ImageStride: j.Count * j.Attributes, BoxStride: j.Attributes, AttributeStep: 1,
	}
	if j.Rotated {
		c.Measure.Floor = T(j.LeastUnion)
	}
	if j.AttributesFirst {
		c.BoxStride, c.AttributeStep = 1, j.Count
	}
	lists, kept := j.Images*j.Classes, kernels.Kept[T]{Room: min(j.Limit, j.Count)}
	var starts []int
	if lists*kept.Room > 0 {
		kept.Boxes, kept.Counts = take[kernels.Scored[T]](r, lists*kept.Room), zeros[int32](r, lists)
		if j.Soft {
			r.launch(&kernels.Soften[T]{
				Candidates: c, Initial: r.input(j.Scores), Current: take[T](r, lists*j.Count), Kept: kept,
				Overlap: T(j.IoUThreshold), Scores: T(j.ScoreThreshold), Spread: T(j.Sigma),
			}, lists, listBlock(j.Count))
		} else {
			suppressHard(r, j, c, kept)
		}
		starts, j.Kept = r.tally(kept.Counts)
	}
	if j.Result.Length(j.Kept, j.Limit) <= j.Dst.Len() {
		r.spread(&kernels.Deliver[T]{
			Candidates: c, Kept: kept, Result: j.Result, Dst: r.output(j.Dst, j.Boxes),
			Starts: starts, Length: j.Dst.Len(), Total: j.Kept, Limit: j.Limit,
		}, j.Dst.Len())
	}
}

// listBlock returns the size of the block that has a whole list. There are two, as each is compiled separately.
func listBlock(count int) int {
	if count <= blockSize {
		return blockSize
	}
	return kernels.RoundSize
}

func suppressHard[T kernels.Float](r *run, j *job.Suppression, c kernels.Candidates[T], kept kernels.Kept[T]) {
	const word = 32
	lists, size := len(kept.Counts), listBlock(j.Count)
	round := kernels.Round[T]{
		Candidates: c, Kept: kept, Size: size, Rivals: take[uint32](r, lists*size*size/word),
		Overlap: T(j.IoUThreshold), Scores: T(j.ScoreThreshold),
	}
	if j.Scores != nil {
		round.Ranked = rank[T](r, j)
	}
	if j.Count > size {
		round.Beaten = zeros[uint32](r, lists*size)
	}
	for ; round.First < j.Count; round.First += size {
		groups := size/word + chunks(min(round.First, kept.Room), word)
		r.launch(&kernels.Challenge[T]{Round: round, Groups: groups}, lists*groups*size/kernels.ChallengeThreads, kernels.ChallengeThreads)
		r.launch(&kernels.Settle[T]{Round: round}, lists, size)
	}
}

// rank returns each list of scores in order.
func rank[T kernels.Float](r *run, j *job.Suppression) []kernels.Scored[T] {
	total := j.Scores.Len()
	ranked := take[kernels.Scored[T]](r, total)
	r.launch(&kernels.SortRuns[T]{Scores: r.input(j.Scores), Dst: ranked, Count: j.Count}, total/j.Count*chunks(j.Count, kernels.SortRun), kernels.SortRun)
	for length := kernels.SortRun; length < j.Count; length *= kernels.MergeWays {
		merged := take[kernels.Scored[T]](r, total)
		r.spread(&kernels.MergeRuns[T]{Dst: merged, Src: ranked, Count: j.Count, Length: length}, total*kernels.MergeWays)
		ranked = merged
	}
	return ranked
}

// tally waits for the counts. It returns their sum and, on the device, where each list starts if there are several.
func (r *run) tally(onDevice []int32) (starts []int, total int) {
	counts, sums := make([]int32, len(onDevice)), make([]int, len(onDevice))
	check(r.machine.download(memory.Cast[byte](counts), memory.Cast[byte](onDevice)))
	for i, count := range counts {
		sums[i], total = total, total+int(count)
	}
	if len(sums) > 1 {
		starts = take[int](r, len(sums))
		check(r.machine.upload(memory.Cast[byte](starts), memory.Cast[byte](sums)))
	}
	return starts, total
}
