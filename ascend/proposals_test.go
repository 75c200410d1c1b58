package ascend_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

func checkProposalSort[T ascend.Element](t *testing.T) {
	const n = 64
	f, r, before, order := formatOf[T](), rand.New(rand.NewPCG(3, 4)), newImage(), make([]int, n)
	for i := range order {
		order[i] = i
		before.put(f, 0, i, float64(r.IntN(20)-10)).put(f, 0, n+i, float64(i))
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(before.get(f, 0, j), before.get(f, 0, i)) })
	want := newImage()
	for i, label := range order {
		want.put(f, 3, i, before.get(f, 0, label)).put(f, 3, n+i, float64(label))
	}
	before.after(t, ir.Inference, func(_ *ascend.Builder, ub ubBytes) {
		in, runs, merged, out := slot[T](ub, 0), slot[T](ub, 1), slot[T](ub, 2), slot[T](ub, 3)
		ascend.ProposalConcat(runs, in, n/16, ascend.ProposalScore)
		ascend.ProposalConcat(runs, in.From(n), n/16, ascend.ProposalLabel)
		ascend.RpSort16(runs, runs, n/16)
		ascend.MrgSort4(merged, ascend.MrgSortSrcList{Src1: runs, Src2: runs.From(128), Src3: runs.From(256), Src4: runs.From(384)},
			ascend.MrgSort4Info{ElementLengths: [4]ascend.Value{16, 16, 16, 16}, ValidBit: 15})
		ascend.ProposalExtract(out, merged, n/16, ascend.ProposalScore)
		ascend.ProposalExtract(out.From(n), merged, n/16, ascend.ProposalLabel)
	}).expect(t, want, f, 3, "scores and labels")
}

func TestProposalsSortStably(t *testing.T) {
	checkProposalSort[ascend.Half](t)
	checkProposalSort[float32](t)
}

func TestResultsInRegisters(t *testing.T) {
	before := newImage()
	for i := range 128 {
		before.put(numfmt.F32, 1, i, float64(i))
	}
	for _, chip := range []*ir.Chip{ir.A2, ir.Ascend950} {
		want := newImage().put(numfmt.F32, 0, 0, 45, 685, 4950, 99, 1)
		if chip == ir.Ascend950 {
			want.put(numfmt.F32, 0, 5, 128, 0)
		}
		before.after(t, chip, func(k *ascend.Builder, ub ubBytes) {
			z, x, tmp := slot[float32](ub, 0), slot[float32](ub, 1), slot[float32](ub, 2)
			ascend.RepeatReduceSum(z, x, 2, 10, 0, 1, 1, 8)
			ascend.Reduce(ascend.ReduceModeSum, slot[float32](ub, 3), x, tmp, 100)
			z.SetValue(2, ascend.GetAccVal[float32](k))
			ascend.Reduce(ascend.ReduceModeMax, slot[float32](ub, 3), x, tmp, 100)
			z.SetValue(3, slot[float32](ub, 3).GetValue(0))
			z.SetValue(4, ascend.As[float32](ascend.NumberOf(k, ascend.PcieRD)))
			if chip == ir.Ascend950 {
				ascend.GatherMask(tmp, x, ascend.EvenLanes, false, 0, ascend.GatherMaskParams{RepeatTimes: 1})
				z.SetValue(5, ascend.As[float32](ascend.GetSpr(k, ascend.RegAR)))
				ascend.ClearSpr(k, ascend.RegAR)
				z.SetValue(6, ascend.As[float32](ascend.GetSpr(k, ascend.RegAR)))
			}
		}).expect(t, want, numfmt.F32, 0, chip.Name)
	}
}
