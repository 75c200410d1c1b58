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

func nearest(f numfmt.Format, x float64) float64 { return f.Value(f.Code(x, numfmt.Rounding{})) }

// codeOf rounds a float, and wraps an integer.
func codeOf(f numfmt.Format, x float64) uint64 {
	if f.IsInteger() {
		return uint64(int64(x))
	}
	return f.Code(x, numfmt.Rounding{})
}

type (
	twoSources[T ascend.Element] = func(dst, x, y ascend.LocalTensor[T], how ...ascend.Value)
	oneSource[T ascend.Element]  = func(dst, x ascend.LocalTensor[T], how ...ascend.Value)
	withScalar[T ascend.Element] = func(dst, x ascend.LocalTensor[T], scalar ascend.Value, how ...ascend.Value)
)

func checkBinary[T ascend.Element](t *testing.T, chip *ir.Chip, call twoSources[T], f func(old, x, y float64) float64) {
	t.Helper()
	checkLanes(t, chip, 2, call, func(old, x, y float64) uint64 { return codeOf(formatOf[T](), f(old, x, y)) })
}

func checkUnary[T ascend.Element](t *testing.T, call oneSource[T], f func(x float64) float64) {
	t.Helper()
	checkLanes(t, ir.A2, 1, func(dst, x, _ ascend.LocalTensor[T], how ...ascend.Value) { call(dst, x, how...) },
		func(_, x, _ float64) uint64 { return codeOf(formatOf[T](), f(x)) })
}

func checkScalar[T ascend.Element](t *testing.T, call withScalar[T], scalar float64, f func(x float64) float64) {
	t.Helper()
	checkUnary(t, func(dst, x ascend.LocalTensor[T], how ...ascend.Value) { call(dst, x, scalar, how...) }, f)
}

func checkSignedOrFloat[T ascend.Element](t *testing.T, chip *ir.Chip) {
	checkBinary(t, chip, ascend.Add[T], func(_, x, y float64) float64 { return x + y })
	checkBinary(t, chip, ascend.Sub[T], func(_, x, y float64) float64 { return x - y })
	checkBinary(t, chip, ascend.Max[T], func(_, x, y float64) float64 { return max(x, y) })
	checkBinary(t, chip, ascend.Min[T], func(_, x, y float64) float64 { return min(x, y) })
	checkLanes(t, chip, 2, ascend.Mul[T], func(_, x, y float64) uint64 {
		if formatOf[T]().IsInteger() {
			return uint64(int64(x) * int64(y))
		}
		return codeOf(formatOf[T](), x*y)
	})
	checkLanes(t, chip, 0, func(dst, _, _ ascend.LocalTensor[T], how ...ascend.Value) { ascend.Duplicate(dst, 7, how...) },
		func(_, _, _ float64) uint64 { return codeOf(formatOf[T](), 7) })
	if chip == ir.A2 {
		checkScalar(t, ascend.Adds[T], 3, func(x float64) float64 { return x + 3 })
		checkScalar(t, ascend.Muls[T], -3, func(x float64) float64 { return x * -3 })
		checkScalar(t, ascend.Maxs[T], 0, func(x float64) float64 { return max(x, 0) })
		checkScalar(t, ascend.Mins[T], 1, func(x float64) float64 { return min(x, 1) })
	}
}

func checkFloat[T ascend.Element](t *testing.T) {
	checkSignedOrFloat[T](t, ir.A2)
	round := func(x float64) float64 { return nearest(formatOf[T](), x) }
	checkBinary(t, ir.A2, ascend.Div[T], func(_, x, y float64) float64 { return x / y })
	checkBinary(t, ir.A2, ascend.AddRelu[T], func(_, x, y float64) float64 { return max(x+y, 0) })
	checkBinary(t, ir.A2, ascend.SubRelu[T], func(_, x, y float64) float64 { return max(x-y, 0) })
	checkBinary(t, ir.A2, ascend.MulAddDst[T, T], func(old, x, y float64) float64 { return round(x*y) + old })
	checkBinary(t, ir.A2, ascend.FusedMulAdd[T], func(old, x, y float64) float64 { return round(x*old) + y })
	checkBinary(t, ir.A2, ascend.FusedMulAddRelu[T], func(old, x, y float64) float64 { return max(round(x*old)+y, 0) })
	checkUnary(t, ascend.Abs[T], math.Abs)
	checkUnary(t, ascend.Sqrt[T], math.Sqrt)
	checkUnary(t, ascend.Relu[T], func(x float64) float64 { return max(x, 0) })
	checkUnary(t, ascend.Reciprocal[T], func(x float64) float64 { return 1 / x })
	checkUnary(t, ascend.Exp[T], func(x float64) float64 { return nearest(numfmt.F32, math.Exp(x)) })
	checkUnary(t, ascend.Ln[T], func(x float64) float64 { return nearest(numfmt.F32, math.Log(x)) })
	checkUnary(t, ascend.Rsqrt[T], func(x float64) float64 { return nearest(numfmt.F32, 1/math.Sqrt(x)) })
	checkScalar(t, ascend.LeakyRelu[T], -0.25, func(x float64) float64 {
		if math.Signbit(x) {
			return x * -0.25
		}
		return x
	})
}

func TestArithmeticLaneByLane(t *testing.T) {
	checkFloat[float32](t)
	checkFloat[ascend.Half](t)
	checkSignedOrFloat[int16](t, ir.A2)
	checkSignedOrFloat[int32](t, ir.A2)
	checkSignedOrFloat[ascend.BFloat16](t, ir.Ascend950)
	checkSignedOrFloat[uint32](t, ir.Ascend950)
	checkBinary(t, ir.Ascend950, ascend.Div[int32], func(_, x, y float64) float64 {
		if y == 0 {
			return -1
		}
		return x / y
	})
	checkLanes(t, ir.A2, 2, ascend.MulAddDst[float32, ascend.Half], func(old, x, y float64) uint64 { return codeOf(numfmt.F32, x*y+old) })
	checkLanes(t, ir.A2, 1, func(dst ascend.LocalTensor[float32], x, _ ascend.LocalTensor[ascend.Half], how ...ascend.Value) {
		ascend.Axpy(dst, x, 1.5, how...)
	}, func(old, x, _ float64) uint64 { return codeOf(numfmt.F32, x*1.5+old) })
}

func TestLogicLaneByLane(t *testing.T) {
	checkBinary(t, ir.A2, ascend.And[int16], func(_, x, y float64) float64 { return float64(int(x) & int(y)) })
	checkBinary(t, ir.A2, ascend.Or[uint16], func(_, x, y float64) float64 { return float64(int(x) | int(y)) })
	checkUnary(t, ascend.Not[int16], func(x float64) float64 { return -x - 1 })
	checkScalar(t, ascend.ShiftLeft[uint32], 5, func(x float64) float64 { return x * 32 })
	checkScalar(t, ascend.ShiftRight[int32], 32, func(x float64) float64 { return math.Floor(x / (1 << 32)) })
	checkScalar(t, ascend.ShiftRight[uint16], 3, func(x float64) float64 { return math.Floor(x / 8) })
}

func TestShiftsOfSignedIntegers(t *testing.T) {
	const pattern = 0xaaaa - 1<<16
	got := newImage().put(numfmt.S16, 1, 0, pattern, 17).after(t, ir.A2, func(_ *ascend.Builder, ub ubBytes) {
		ascend.ShiftLeft(slot[int16](ub, 0), slot[int16](ub, 1), 3, 1)
		ascend.ShiftRight(slot[int16](ub, 0), slot[int16](ub, 1), 5, [2]uint64{2}, 1, ascend.UnaryRepeatParams{}, true)
	})
	got.expect(t, newImage().put(numfmt.S16, 0, 0, 0xd550-1<<16, 1), numfmt.S16, 0, "a kept sign, and rounding")
}

func checkCast[T, U ascend.Element](t *testing.T, chip *ir.Chip, mode ascend.RoundMode) {
	t.Helper()
	checkLanes(t, chip, 1, func(dst ascend.LocalTensor[T], x, _ ascend.LocalTensor[U], how ...ascend.Value) {
		ascend.Cast(dst, x, mode, how...)
	}, func(_, x, _ float64) uint64 {
		return formatOf[T]().Code(x, numfmt.Rounding{Mode: numfmt.RoundMode(mode)})
	})
}

func TestCastLaneByLane(t *testing.T) {
	checkCast[ascend.Half, float32](t, ir.A2, ascend.CastOdd)
	checkCast[float32, ascend.BFloat16](t, ir.A2, ascend.CastNone)
	checkCast[int8, ascend.Half](t, ir.A2, ascend.CastFloor)
	checkCast[int64, float32](t, ir.A2, ascend.CastRound)
	checkCast[int16, int32](t, ir.A2, ascend.CastNone)
	checkCast[ascend.Int4, ascend.Half](t, ir.A2, ascend.CastCeil)
	checkCast[ascend.Half, ascend.Int4](t, ir.A2, ascend.CastNone)
	checkCast[ascend.Float8E5M2, float32](t, ir.Ascend950, ascend.CastRint)
	checkLanes(t, ir.A2, 2, ascend.AddReluCast[int8, int16], func(_, x, y float64) uint64 { return uint64(min(max(x+y, 0), 127)) })
	checkLanes(t, ir.A2, 2, ascend.MulCast[uint8, ascend.Half], func(_, x, y float64) uint64 { return numfmt.U8.Code(nearest(numfmt.F16, x*y), numfmt.Rounding{}) })
	checkLanes(t, ir.A2, 2, ascend.SubReluCast[ascend.Half, float32], func(_, x, y float64) uint64 {
		return codeOf(numfmt.F16, max(nearest(numfmt.F32, x-y), 0))
	})
}

func TestTensorsOfInt4CountNumbers(t *testing.T) {
	got := newImage().put(numfmt.S4, 1, 64, -8, 7).after(t, ir.A2, func(_ *ascend.Builder, ub ubBytes) {
		packed := slot[ascend.Int4](ub, 1).From(64)
		ascend.Cast(slot[ascend.Half](ub, 0), packed, ascend.CastNone, 2)
		slot[uint32](ub, 2).SetValue(0, packed.GetSize())
	})
	got.expect(t, newImage().put(numfmt.F16, 0, 0, -8, 7), numfmt.F16, 0, "numbers")
	got.expect(t, newImage().put(numfmt.U32, 2, 0, 2*(imageBytes-slotBytes)-64), numfmt.U32, 2, "the size")
}

func TestSaturationFlags(t *testing.T) {
	halves := newImage().put(numfmt.F16, 1, 0, 65504, math.Inf(-1), math.NaN(), 257).put(numfmt.S16, 3, 0, 32767, -32768)
	got := halves.after(t, ir.A2, func(k *ascend.Builder, ub ubBytes) {
		for _, mode := range []ascend.SaturationMode{ascend.SaturationFloat, ascend.SaturationInt, ascend.SaturationCast} {
			ascend.SetSaturationFlag(k, mode, ascend.GetSaturationFlag(k, mode).Not())
		}
		x, n := slot[ascend.Half](ub, 1), slot[int16](ub, 3)
		ascend.Add(slot[ascend.Half](ub, 0), x, x, 4)
		ascend.Cast(slot[uint8](ub, 2), x, ascend.CastRint, [2]uint64{8}, 1, ascend.UnaryRepeatParams{})
		ascend.Mul(n, n, n, 2)
	})
	got.expect(t, newImage().put(numfmt.F16, 0, 0, 65504, -65504, 0, 514), numfmt.F16, 0, "halves")
	got.expect(t, newImage().put(numfmt.U8, 2, 3, 1), numfmt.U8, 2, "a cast")
	got.expect(t, newImage().put(numfmt.S16, 3, 0, 32767, 32767), numfmt.S16, 3, "integers")
}

func TestRepeatsMayAccumulateInTheSecondSource(t *testing.T) {
	before := newImage().draw(rand.New(rand.NewPCG(1, 1)), numfmt.F32, 1, 0)
	want := slices.Clone(before)
	for i := range 5 * 64 {
		want.put(numfmt.F32, 0, i%64, want.get(numfmt.F32, 0, i%64)+want.get(numfmt.F32, 1, i))
	}
	before.after(t, ir.A2, func(_ *ascend.Builder, ub ubBytes) {
		sums := slot[float32](ub, 0)
		ascend.Add(sums, slot[float32](ub, 1), sums, 64, 5, ascend.BinaryRepeatParams{DstRepStride: 0, Src1RepStride: 0})
	}).expect(t, want, numfmt.F32, 0, "sums")
}

func TestTheMaskRegisterLasts(t *testing.T) {
	got := newImage().after(t, ir.A2, func(k *ascend.Builder, ub ubBytes) {
		fillRepeat := func(i int) { ascend.Duplicate(slot[int32](ub, 0).From(64*i), i, ascend.MaskPlaceholder, 1, 1, 8) }
		ascend.SetMaskCount(k)
		ascend.SetMaskNorm(k)
		ascend.SetVectorMask[int32](k, ascend.MaskNormal, 3)
		fillRepeat(0)
		ascend.Duplicate(slot[int32](ub, 1), 0, 2, 1, 1, 8)
		fillRepeat(1) // with the last call's mask
		ascend.MulCast(slot[int8](ub, 1), slot[ascend.Half](ub, 2), slot[ascend.Half](ub, 2), 5)
		fillRepeat(2) // a count has reset it
		ascend.SetVectorMask[int32](k, ascend.MaskNormal, 0, 0)
		ascend.ResetMask(k)
		fillRepeat(3)
	})
	want := newImage()
	for i, lanes := range []int{3, 2, 64, 64} {
		want.put(numfmt.S32, 0, 64*i, slices.Repeat([]float64{float64(i)}, lanes)...)
	}
	got.expect(t, want, numfmt.S32, 0, "four repeats")
}

func TestScalarsOnEitherSide(t *testing.T) {
	got := newImage().put(numfmt.F32, 1, 0, 2, 8).put(numfmt.F32, 2, 1, 4).after(t, ir.Ascend950, func(k *ascend.Builder, ub ubBytes) {
		z, x, four := slot[float32](ub, 0), slot[float32](ub, 1), slot[float32](ub, 2).From(1)
		ascend.BinaryScalar(ascend.OpSubs, z, x, 1, 2)
		ascend.BinaryScalar(ascend.OpSubs, z.From(8), 1, x, 2, 1, ascend.UnaryRepeatParams{})
		ascend.BinaryScalar(ascend.OpDivs, z.From(16), x, four, 2)
		ascend.BinaryScalar(ascend.OpDivs, z.From(24), four, x, 2, ascend.BinaryConfig{ScalarTensorIndex: 0})
		ascend.ClearSpr(k, ascend.RegAR)
		z.SetValue(32, ascend.As[float32](ascend.GetSpr(k, ascend.RegAR)))
	})
	const f = numfmt.F32
	got.expect(t, newImage().put(f, 0, 0, 1, 7).put(f, 0, 8, -1, -7).put(f, 0, 16, 0.5, 2).put(f, 0, 24, 2, 0.5).put(f, 0, 32, 0), f, 0, "results")
}

func TestCastDeq(t *testing.T) {
	before := newImage().draw(rand.New(rand.NewPCG(2, 2)), numfmt.S16, 1, 0).put(numfmt.S32, 4, 0, 1000, -3000)
	var info ascend.VdeqInfo
	for i := range 16 {
		info.VdeqScale[i], info.VdeqOffset[i], info.VdeqSignMode[i] = float64(i)/64, i-8, true
	}
	want := slices.Clone(before).put(numfmt.F16, 3, 0, 250, -750).put(numfmt.F16, 3, 16, 500, 0)
	for i := range 200 {
		quantised := func(scale float64, offset int) float64 {
			return min(max(math.RoundToEven(before.get(numfmt.S16, 1, i)*scale), -256), 255) + float64(offset)
		}
		want.put(numfmt.S8, 0, i/16*32+i%16, quantised(0.5, 3)).put(numfmt.S8, 0, i/16*32+16+i%16, quantised(float64(i%16)/64, i%16-8))
	}
	got := before.after(t, ir.A2, func(k *ascend.Builder, ub ubBytes) {
		ascend.SetDeqScale(k, 0.5, 3, true)
		ascend.CastDeq(slot[int8](ub, 0), slot[int16](ub, 1), false, false, 200)
		ascend.SetDeqScale(k, slot[uint64](ub, 2), info)
		ascend.CastDeq(slot[int8](ub, 0), slot[int16](ub, 1), true, true, 100, 1, ascend.UnaryRepeatParams{})
		ascend.CastDeq(slot[int8](ub, 0), slot[int16](ub, 1), true, true, 200)
		ascend.SetDeqScale(k, 0.25)
		ascend.Cast(slot[ascend.Half](ub, 3), slot[int32](ub, 4), ascend.CastNone, 2)
		ascend.AddDeqRelu(slot[ascend.Half](ub, 3).From(16), slot[int32](ub, 4), slot[int32](ub, 4), 2)
	})
	got.expect(t, want, numfmt.S8, 0, "both halves")
	got.expect(t, want, numfmt.F16, 3, "halves")
}
