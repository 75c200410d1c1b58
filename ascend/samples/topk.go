package samples

import (
	"cmp"
	"math"
	"slices"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/tensor"
)

func init() {
	register(Sample{
		Name:    "topk",
		Summary: "The greatest scores of each row with their indices, by sorting and merging",
		DTypes:  []tensor.DType{tensor.Float32},
		trial:   topKTrial,
	})
}

// sortTile is how many scores Sort32 and three rounds of MrgSort put in order. It is also the most that topK keeps.
const sortTile = 32 * 4 * 4 * 4

// topK sorts a row tile by tile, and merges each with the best so far. Of equal scores the first wins.
// A record is two floats wide: a score, and its index.
func topK(k *ascend.Builder, x, values ascend.GlobalTensor[float32], indices ascend.GlobalTensor[int32], rows, width, top ascend.Int) {
	pipe := ascend.NewTPipe(k)
	in := doubleBuffered[float32](k, pipe, "in", ascend.VecIn, 4*sortTile)
	outValues := doubleBuffered[float32](k, pipe, "outValues", ascend.VecOut, 4*sortTile)
	outIndices := doubleBuffered[int32](k, pipe, "outIndices", ascend.VecOut, 4*sortTile)
	counting, places := buffer[int32](k, pipe, "counting", sortTile), buffer[int32](k, pipe, "places", sortTile)
	best, sorted := buffer[float32](k, pipe, "best", 2*sortTile), buffer[float32](k, pipe, "sorted", 2*sortTile)
	merged := buffer[float32](k, pipe, "merged", 4*sortTile)

	for i := range k.Range(sortTile) {
		counting.SetValue(i, i)
	}
	kept := top.AlignUp(4).Named("kept") // whole blocks of records
	for row := range k.For(k.GetBlockIdx(), rows, k.GetBlockNum()) {
		first := ascend.As[int64](row.Named("row")).Mul(ascend.As[int64](width))
		for start := range k.For(0, width, sortTile) {
			scores := loadScores(in, x.From(first.Add(ascend.As[int64](start.Named("start")))), width.Sub(start).Min(sortTile))
			ascend.Adds(places, counting, start, sortTile)
			ascend.Sort32(merged, scores, ascend.ReinterpretCast[uint32](places), sortTile/32)
			in.FreeTensor(scores)
			mergeFours(sorted, merged, 32)
			mergeFours(merged, sorted, 128)
			mergeFours(sorted, merged, 512)

			ascend.MrgSort(merged, ascend.MrgSortSrcList{Src1: best, Src2: sorted, Src3: sorted, Src4: sorted},
				ascend.MrgSort4Info{ElementLengths: [4]ascend.Value{start.Min(kept), kept}, ValidBit: 0b0011})
			ascend.DataCopy(best, merged, kept.Mul(2))
		}
		storeLanes(values.From(row.Mul(top)), outValues, best, ascend.EvenLanes, top)
		storeLanes(indices.From(row.Mul(top)), outIndices, ascend.ReinterpretCast[int32](best), ascend.OddLanes, top)
	}
}

// loadScores returns a whole tile, in which those after the first count lose to every other.
func loadScores(in ascend.TQue[float32], from ascend.GlobalTensor[float32], count ascend.Int) floats {
	padded := count.Named("count").AlignUp(8).Named("padded")
	scores := in.AllocTensor()
	ascend.DataCopyPad(scores, from, elements[float32](count),
		ascend.DataCopyPadExtParams{IsPad: true, RightPadding: padded.Sub(count), PaddingValue: math.Inf(-1)})
	in.EnQue(scores)
	scores = in.DeQue().Named("scores")
	ascend.Duplicate(scores.From(padded), math.Inf(-1), padded.Neg().Add(sortTile))
	return scores
}

// mergeFours makes one run of each four, which have so many records.
func mergeFours(dst, src floats, n int) {
	ascend.MrgSort(dst, ascend.MrgSortSrcList{Src1: src, Src2: src.From(2 * n), Src3: src.From(4 * n), Src4: src.From(6 * n)},
		ascend.MrgSort4Info{ElementLengths: [4]ascend.Value{n, n, n, n}, ValidBit: 0b1111, RepeatTimes: sortTile / (4 * n)})
}

// storeLanes writes one half of each of n records to GM.
func storeLanes[T ascend.Element](to ascend.GlobalTensor[T], out ascend.TQue[T], records ascend.LocalTensor[T], pattern int, n ascend.Int) {
	packed := out.AllocTensor().Named("packed")
	ascend.GatherMask(packed, records, pattern, true, n.Mul(2), ascend.GatherMaskParams{RepeatTimes: 1})
	out.EnQue(packed)
	copyOut(to, out, n)
}

func topKTrial(d *draw) Trial {
	rows, width := 1+d.IntN(4), d.extent()*d.extent()
	top := 1 + d.IntN(min(width, sortTile))
	x := d.uniform(tensor.Float32, -1, 1, rows, width)
	scores := valuesOf(x)
	for i, score := range scores {
		scores[i] = math.Log(math.Abs(math.Round(score * 100))) // with many ties, and some that equal the padding
	}
	tensor.Encode(x.Bytes(), x.DType(), scores)

	var best, places []float64
	for row := range slices.Chunk(scores, width) {
		order := make([]int, width)
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(row[b], row[a]) })
		for _, i := range order[:top] {
			best, places = append(best, row[i]), append(places, float64(i))
		}
	}
	values, indices := exactly(tensor.Float32, best, rows, top), exactly(tensor.Int32, places, rows, top)
	return Trial{simbackend.Launch{
		Kernel: must(ascend.Trace(ascend.Vector, "topk(x, values, indices, rows, width, top)", topK)),
		Config: sim.Config{Blocks: vectorBlocks(rows)},
		Args:   []any{x, sim.Fresh(values.Got), sim.Fresh(indices.Got), rows, width, top},
	}, []Result{values, indices}}
}

// exactly returns a result that must have these values.
func exactly(dtype tensor.DType, values []float64, shape ...int) Result {
	r := Result{Got: zeros(dtype, shape...), Want: zeros(dtype, shape...)}
	tensor.Encode(r.Want.Bytes(), dtype, values)
	return r
}
