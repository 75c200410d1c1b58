package ascend_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// A folded is the result of some lanes. Its index is -1 if none is active.
type folded struct {
	value float64
	index int
}

func join(mode ascend.ReduceMode, f numfmt.Format, a, b folded) folded {
	switch {
	case a.index < 0:
		return b
	case b.index < 0:
		return a
	case mode == ascend.ReduceModeSum:
		return folded{nearest(f, a.value+b.value), a.index}
	case mode == ascend.ReduceModeMax && b.value > a.value || mode == ascend.ReduceModeMin && b.value < a.value:
		return b
	}
	return a
}

func foldTree(mode ascend.ReduceMode, f numfmt.Format, leaves []folded) folded {
	if len(leaves) == 1 {
		return leaves[0]
	}
	return join(mode, f, foldTree(mode, f, leaves[:len(leaves)/2]), foldTree(mode, f, leaves[len(leaves)/2:]))
}

// groups yields the results of each group of lanes that has an active one, with its place among its repeat's.
func (c choice) groups(m image, mode ascend.ReduceMode, f numfmt.Format, size int, yield func(repeat, group int, result folded)) {
	for repeat := range 4 {
		leaves := slices.Repeat([]folded{{index: -1}}, c.width)
		for lane := range leaves {
			if c.isActive(repeat, lane) {
				leaves[lane] = folded{m.get(f, 1, c.index(1, f, repeat, lane)), lane}
			}
		}
		for group := range c.width / size {
			if result := foldTree(mode, f, leaves[group*size:][:size]); result.index >= 0 {
				yield(repeat, group, result)
			}
		}
	}
}

// tiedImage has many equal elements in slot 1.
func tiedImage(r *rand.Rand, f numfmt.Format) image {
	m := newImage()
	for i := range f.Count(slotBytes) {
		m.put(f, 1, i, float64(r.IntN(40))*1.1-20)
	}
	return m
}

func checkGroupReductions[T ascend.Element](t *testing.T) {
	type grouped = func(dst, src ascend.LocalTensor[T], first, second, dstRepStride, srcBlkStride, srcRepStride ascend.Value)
	f, r := formatOf[T](), rand.New(rand.NewPCG(5, 5))
	before := tiedImage(r, f)
	for _, test := range []struct {
		call grouped
		mode ascend.ReduceMode
		size int
	}{
		{ascend.BlockReduceSum[T], ascend.ReduceModeSum, f.Count(32)}, {ascend.BlockReduceMax[T], ascend.ReduceModeMax, f.Count(32)},
		{ascend.BlockReduceMin[T], ascend.ReduceModeMin, f.Count(32)}, {ascend.PairReduceSum[T], ascend.ReduceModeSum, 2},
		{func(dst, src ascend.LocalTensor[T], repeats, mask, a, b, c ascend.Value) {
			ascend.WholeReduceSum(dst, src, mask, repeats, a, b, c)
		}, ascend.ReduceModeSum, f.Count(256)},
	} {
		for i := range laneForm(12) {
			c, stride, want := drawChoice(r, byInteger+i%4, f, f), 1+r.IntN(3), slices.Clone(before)
			c.groups(before, test.mode, f, test.size, func(repeat, group int, result folded) {
				want.put(f, 0, repeat*stride*c.width/test.size+group, result.value)
			})
			before.after(t, ir.A2, func(k *ascend.Builder, ub ubBytes) {
				test.call(slot[T](ub, 0), slot[T](ub, 1), c.repeats, c.mask(k), stride, c.blocks[1], c.strides[1])
			}).expect(t, want, f, 0, c)
		}
	}
	for i := range laneForm(32) {
		c, order, mode, want := drawChoice(r, byInteger+i%4, f, f), ascend.ReduceOrder(i/4%4), ascend.ReduceMode(i/16), slices.Clone(before)
		c.groups(before, mode, f, c.width, func(repeat, _ int, result folded) {
			switch order {
			case ascend.OrderOnlyValue:
				want.put(f, 0, 2*repeat, result.value)
			case ascend.OrderOnlyIndex:
				numfmt.U32.Store(want, 2*repeat, uint64(result.index))
			default:
				f.Store(want.put(f, 0, 4*repeat+int(order), result.value), 4*repeat+1-int(order), uint64(result.index))
			}
		})
		before.after(t, ir.A2, func(k *ascend.Builder, ub ubBytes) {
			call := []func(_, _ ascend.LocalTensor[T], _, _, _, _, _ ascend.Value, _ ascend.ReduceOrder){ascend.WholeReduceMax[T], ascend.WholeReduceMin[T]}
			call[mode](slot[T](ub, 0), slot[T](ub, 1), c.mask(k), c.repeats, 2, c.blocks[1], c.strides[1], order)
		}).expect(t, want, f, 0, c)
	}
}

func checkFullReductions[T ascend.Element](t *testing.T) {
	f, r := formatOf[T](), rand.New(rand.NewPCG(6, 6))
	before := tiedImage(r, f)
	for i := range 45 {
		c, mode, want := drawChoice(r, laneForm(i%3), f, f), ascend.ReduceMode(i/3%3), slices.Clone(before)
		c.blocks[1] = 1
		partial, total := slices.Repeat([]folded{{index: -1}}, 4), folded{index: -1}
		c.groups(before, mode, f, c.width, func(repeat, _ int, result folded) {
			partial[repeat] = folded{result.value, repeat*c.width + result.index}
			total = join(mode, f, total, partial[repeat])
		})
		if c.form != byCount {
			total = foldTree(mode, f, partial)
		}
		if total.index >= 0 {
			if want.put(f, 0, 0, total.value); mode != ascend.ReduceModeSum {
				f.Store(want, 1, uint64(total.index))
			}
		}
		before.after(t, ir.A2, func(k *ascend.Builder, ub ubBytes) {
			how := []ascend.Value{c.n}
			if c.form != byCount {
				how = []ascend.Value{c.mask(k), c.repeats, c.strides[1]}
			}
			if mode != ascend.ReduceModeSum {
				how = append(how, true)
			}
			[]twoSources[T]{ascend.ReduceMax[T], ascend.ReduceMin[T], ascend.ReduceSum[T]}[mode](slot[T](ub, 0), slot[T](ub, 1), slot[T](ub, 2), how...)
		}).expect(t, want, f, 0, c)
	}
}

func TestReductionsFollowTheirTrees(t *testing.T) {
	checkGroupReductions[float32](t)
	checkGroupReductions[ascend.Half](t)
	checkFullReductions[float32](t)
	checkFullReductions[ascend.Half](t)
}

// The results are those that the vendor tabulates.
func TestReductionsOfSaturatingHalves(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	for _, test := range []struct {
		call  twoSources[ascend.Half]
		count int
		first []float64 // the rest are 1
		want  float64
	}{
		{ascend.ReduceSum[ascend.Half], 4, []float64{60000, 60000, -30000, 100}, 35584}, // 65504 - 29900, with both rounded to halves
		{ascend.ReduceSum[ascend.Half], 128, []float64{-inf}, -65376},
		{ascend.ReduceSum[ascend.Half], 128, []float64{nan}, 126},
		{ascend.ReduceSum[ascend.Half], 256, []float64{-inf}, -65248},
		{ascend.ReduceSum[ascend.Half], 256, []float64{inf, -inf, nan}, 252},
		{ascend.ReduceMax[ascend.Half], 128, []float64{nan}, 0},
		{ascend.ReduceMax[ascend.Half], 256, []float64{inf, nan}, 1},
		{ascend.ReduceMax[ascend.Half], 256, []float64{inf, -inf}, 65504},
		{ascend.ReduceMin[ascend.Half], 256, []float64{-inf, nan}, 0},
	} {
		before := newImage().put(numfmt.F16, 1, 0, slices.Repeat([]float64{1}, 256)...).put(numfmt.F16, 1, 0, test.first...)
		got := before.after(t, ir.A2, func(k *ascend.Builder, ub ubBytes) {
			ascend.SetSaturationFlag(k, ascend.SaturationFloat, true)
			test.call(slot[ascend.Half](ub, 0), slot[ascend.Half](ub, 1), slot[ascend.Half](ub, 2), test.count)
		}).get(numfmt.F16, 0, 0)
		if got != test.want {
			t.Errorf("%v and ones, %d in all, give %v; expected %v", test.first, test.count, got, test.want)
		}
	}
}
