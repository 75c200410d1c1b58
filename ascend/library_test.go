package ascend_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/tiling"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// withAndWithoutScratch passes a call's scratch operand, in slot 4, and then none.
func withAndWithoutScratch(t *testing.T, before image, body func(ub ubBytes, tmp ...ascend.Value), check func(got image)) {
	t.Helper()
	check(before.after(t, ir.A2, func(_ *ascend.Builder, ub ubBytes) { body(ub, slot[uint8](ub, 4)) }))
	check(before.after(t, ir.A2, func(_ *ascend.Builder, ub ubBytes) { body(ub) }))
}

func TestClamp(t *testing.T) {
	const f = numfmt.F32
	withAndWithoutScratch(t, newImage().put(f, 1, 0, -3, 2, math.NaN()), func(ub ubBytes, tmp ...ascend.Value) {
		ascend.Clamp(ascend.ClampModeMax, slot[float32](ub, 0), slot[float32](ub, 1), append(tmp, 1, 3)...)
		ascend.Clamp(ascend.ClampModeMin, slot[float32](ub, 0).From(8), slot[float32](ub, 1), append(tmp, 1, 3)...)
	}, func(got image) {
		got.expect(t, newImage().put(f, 0, 0, -3, 1, math.NaN()).put(f, 0, 8, 1, 2, math.NaN()), f, 0, "bounds")
	})
}

func TestAscendQuant(t *testing.T) {
	const f, n = numfmt.F16, 96
	r := rand.New(rand.NewPCG(7, 7))
	before := newImage().draw(r, f, 1, 0.1).draw(r, f, 2, 0).draw(r, f, 3, 0)
	want := slices.Clone(before)
	for i := range n {
		scale, offset := before.get(f, 2, i%32), before.get(f, 3, i%32)
		for form, factors := range [][2]float64{{2.5, 1}, {scale, 1}, {scale, offset}, {scale, offset}} {
			want.put(numfmt.S8, 0, form*n+i, nearest(f, nearest(f, before.get(f, 1, i)*factors[0])+factors[1]))
		}
	}
	withAndWithoutScratch(t, before, func(ub ubBytes, tmp ...ascend.Value) {
		scales, offsets := slot[ascend.Half](ub, 2), slot[ascend.Half](ub, 3)
		config := ascend.AscendQuantConfig{CalcCount: n, ScaleCount: 32, OffsetCount: 32, WorkLocalSize: tiling.QuantScratch}
		for form, how := range [][]ascend.Value{{2.5, 1, n}, {scales, 1, 32, n}, {scales, offsets, 32, 32, n}, {scales, offsets, 0, 0, 0, config}} {
			ascend.AscendQuant(slot[int8](ub, 0).From(form*n), slot[ascend.Half](ub, 1), slices.Concat(tmp, how)...)
		}
	}, func(got image) { got.expect(t, want, numfmt.S8, 0, "four forms") })
}

func TestAscendDequant(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 8))
	before := newImage().draw(r, numfmt.S32, 1, 0).draw(r, numfmt.F32, 2, 0)
	want := slices.Clone(before)
	for i := range 24 {
		x := nearest(numfmt.F32, before.get(numfmt.S32, 1, i))
		want.put(numfmt.F32, 0, i, x*before.get(numfmt.F32, 2, i%8)).put(numfmt.BF16, 3, i/8*16+i%8, nearest(numfmt.F32, x*0.75))
	}
	withAndWithoutScratch(t, before, func(ub ubBytes, tmp ...ascend.Value) {
		oneRow, threeRows := ascend.DequantParams{M: 1, N: 24, CalCount: 8}, ascend.DequantParams{M: 3, N: 8, CalCount: 8}
		ascend.AscendDequant(slot[float32](ub, 0), slot[int32](ub, 1), slot[float32](ub, 2), ascend.DequantWithSingleRow, append(tmp, oneRow)...)
		ascend.AscendDequant(slot[ascend.BFloat16](ub, 3), slot[int32](ub, 1), 0.75, ascend.DequantWithMultiRow, append(tmp, threeRows)...)
	}, func(got image) {
		got.expect(t, want, numfmt.F32, 0, "a row that is folded")
		got.expect(t, want, numfmt.BF16, 3, "padded rows")
	})
}

func TestSoftMaxInBatches(t *testing.T) {
	const f, rows, width, pitch = numfmt.F16, 19, 21, 32
	before := newImage().draw(rand.New(rand.NewPCG(9, 9)), f, 1, 0)
	split, err := tiling.SoftMax(tiling.Rows{DType: tensor.Float16, Count: rows, Width: width}, slotBytes)
	if err != nil || split.SplitM != 8 || split.RangeM != 2 || split.TailM != 3 {
		t.Fatalf("the tiling is %+v, and the error %v", split, err)
	}
	withAndWithoutScratch(t, before, func(ub ubBytes, tmp ...ascend.Value) {
		x, shape := slot[ascend.Half](ub, 1), ascend.SoftMaxShapeInfo{SrcM: rows, SrcK: pitch, OriSrcM: rows, OriSrcK: width}
		ascend.SoftMax(slot[ascend.Half](ub, 0), slices.Concat([]ascend.Value{slot[float32](ub, 2), slot[float32](ub, 3), x}, tmp, []ascend.Value{split, shape})...)
		ascend.SoftMax(x, slices.Concat([]ascend.Value{x}, tmp, []ascend.Value{split, shape, ascend.SoftmaxConfig{IsCheckTiling: false}})...)
	}, func(got image) {
		for i := range rows {
			most, sum := math.Inf(-1), 0.0
			for j := range width {
				most = max(most, before.get(f, 1, i*pitch+j))
			}
			for j := range width {
				sum += math.Exp(before.get(f, 1, i*pitch+j) - most)
			}
			if got.get(numfmt.F32, 3, 8*i+7) != most || !(math.Abs(got.get(numfmt.F32, 2, 8*i+7)/sum-1) < 1e-6) {
				t.Fatalf("row %d lacks its maximum of %v, or its sum of %v", i, most, sum)
			}
			for j := i * pitch; j < i*pitch+width; j++ {
				want := math.Exp(before.get(f, 1, j)-most) / sum
				if y := got.get(f, 0, j); !(math.Abs(y-want) < want/1024+1e-7) || got.get(f, 1, j) != y {
					t.Fatalf("element %d is %v, and %v in place; expected %v", j, y, got.get(f, 1, j), want)
				}
			}
		}
	})
}

func TestRmsNormInBatches(t *testing.T) {
	const f, rows, width, pitch = numfmt.F32, 10, 70, 72
	r := rand.New(rand.NewPCG(10, 10))
	before, shape := newImage().draw(r, f, 1, 0).draw(r, f, 2, 0), tiling.Rows{DType: tensor.Float32, Count: rows, Width: width}
	if _, err := tiling.RmsNorm(shape, 4*pitch); err == nil {
		t.Error("there is a tiling for less scratch memory than a row needs")
	}
	split, err := tiling.RmsNorm(shape, 1000)
	if err != nil || split.MainBsLength != 3 || split.TailBsLength != 1 {
		t.Fatalf("the tiling is %+v, and the error %v", split, err)
	}
	withAndWithoutScratch(t, before, func(ub ubBytes, tmp ...ascend.Value) {
		ascend.RmsNorm(slot[float32](ub, 0), slot[float32](ub, 1), slot[float32](ub, 2), append(tmp, 0.5, split)...)
	}, func(got image) {
		for start := 0; start < rows*pitch; start += pitch {
			squares := 0.0
			for j := range width {
				squares += math.Pow(before.get(f, 1, start+j), 2)
			}
			for j := range width {
				want := before.get(f, 1, start+j) * before.get(f, 2, j) / math.Sqrt(squares/width+0.5)
				if y := got.get(f, 0, start+j); !(math.Abs(y/want-1) < 1e-6) {
					t.Fatalf("element %d is %v, expected %v", start+j, y, want)
				}
			}
		}
	})
}
