package sim_test

import (
	"math"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

const sumRows, sumCols = 32, 48

// checkFixpipe has store move a product of 32 by 48, and expects f of each entry in that order.
func checkFixpipe[T, S, D ascend.Element](t *testing.T, chip *ir.Chip, at order, f func(x float64, col int) float64,
	store func(k cubeBench[T, S], out ascend.GlobalTensor[D]),
) {
	t.Helper()
	c0 := c0Of[T]()
	a, b, out := randomGrid(1, sumRows, c0), randomGrid(2, c0, sumCols), newBytes[D]()
	simtest.Run(t, cubeKernel(t, func(k cubeBench[T, S], out ascend.GlobalTensor[D]) {
		k.loadBoth()
		k.multiply(sumRows, sumCols, c0)
		store(k, out)
	}), sim.Config{Chip: chip}, laidOut[T](a, zz(c0, c0)), laidOut[T](b.transposed(), nz(sumCols, c0)), out)
	product := a.times(b)
	expectGrid(t, out, at, gridOf(sumRows, sumCols, func(r, c int) float64 { return f(product[r][c], c) }))
}

func unchanged(x float64, _ int) float64 { return x }

func wholeSum(dstStride int) ascend.FixpipeParamsV220 {
	return ascend.FixpipeParamsV220{NSize: sumCols, MSize: sumRows, SrcStride: sumRows, DstStride: dstStride}
}

func TestFixpipeLayouts(t *testing.T) {
	type floats = ascend.GlobalTensor[float32]
	checkFixpipe(t, ir.A2, nz(sumRows, 16), unchanged, func(k halfBench, out floats) { ascend.Fixpipe(out, k.sum, wholeSum(64), ascend.CfgNZ) })
	checkFixpipe(t, ir.A2, nz(sumRows, 8), unchanged, func(k halfBench, out floats) {
		p := wholeSum(32)
		p.IsChannelSplit = true
		ascend.Fixpipe(out, k.sum, p, ascend.CfgNZ)
	})
	checkFixpipe(t, ir.A2, func(r, c int) int { return c/16*1000 + r*20 + c%16 }, unchanged, func(k halfBench, out floats) {
		ascend.Fixpipe(out, k.sum, ascend.FixpipeParamsV220{NSize: 16, MSize: sumRows, DstStride: 20, NdNum: 3, SrcNdStride: 2, DstNdStride: 1000}, ascend.CfgRowMajor)
	})
	checkFixpipe(t, ir.A2, nz(sumRows+16, 16), unchanged, func(k halfBench, out floats) {
		ascend.Fixpipe(out, k.sum, ascend.FixpipeParams{CburstNum: 3, BurstLen: 64, DstStride: 32})
	})
	checkFixpipe(t, ir.A2, rowMajor(50), unchanged, func(k halfBench, out floats) {
		ascend.Fixpipe(out, k.sum, ascend.FixpipeParams{BurstLen: 64, DstStride: 50, Nz2ndParams: ascend.Nz2NdParams{Nz2ndEn: true, OriginalNSize: sumCols}})
	})
	checkFixpipe(t, ir.Ascend950, func(r, c int) int { return c*40 + r }, unchanged, func(k halfBench, out floats) {
		ascend.Fixpipe(out, k.sum, ascend.FixpipeParamsArch3510{
			NSize: sumCols, MSize: sumRows, SrcStride: sumRows, DstStride: 40, Params: ascend.Nz2DnParams{SrcNzC0Stride: 1},
		}, ascend.CfgColumnMajor)
	})
	checkFixpipe(t, ir.A2, nz(sumRows, 16), func(x float64, _ int) float64 { return max(x, 0) }, func(k halfBench, out ascend.GlobalTensor[ascend.Half]) {
		p := wholeSum(32)
		p.QuantPre, p.ReluEn = ascend.QuantF322F16, true
		ascend.Fixpipe(k.a1, k.sum, p, ascend.CfgNZ)
		k.drain()
		ascend.DataCopy(out, k.a1, sumRows*sumCols)
	})
}

// columnScales leaves in L1 the words for the scales 1/8, 1/4, 1/2, 1/8 and so on, with the offset -3.
func columnScales[D ascend.Element](k *ascend.Builder, scratch ascend.GlobalTensor[D]) ascend.LocalTensor[uint64] {
	inGM := ascend.PointerCast[uint64](scratch.GetPhyAddr()).Add(3000).Tensor()
	for col := range k.Range(sumCols) {
		inGM.SetValue(col, ascend.As[uint64](col.Rem(3)).Shl(23).Add(uint64(numfmt.NewScaleWord(0.125, -3, true))))
	}
	ascend.DataCacheCleanAndInvalid(ascend.EntireDataCache, inGM)
	words := cubeLocal[uint64](k, ascend.C1, 2*cubeTestBytes)
	k.PipeBarrier(ascend.PipeAll)
	ascend.DataCopy(words, inGM, sumCols)
	k.PipeBarrier(ascend.PipeAll)
	return words
}

func scaledByColumn(x float64, col int) float64 { return math.Ldexp(x, col%3-3) }
func scaledAlike(x float64, _ int) float64      { return x / 2 }

func checkQuantisation[T, S, D ascend.Element](t *testing.T, alike, byColumn ascend.QuantModes) {
	t.Helper()
	word := uint64(numfmt.NewScaleWord(0.5, -3, true))
	narrowed := func(f func(float64, int) float64) func(float64, int) float64 {
		if ascend.SizeOf[D]() > 1 {
			return f
		}
		return func(x float64, col int) float64 { return min(max(math.RoundToEven(f(x, col))-3, -128), 127) }
	}
	merged := nz(sumRows, 16)
	if ascend.SizeOf[D]() == 1 { // the third strip has no partner
		merged = func(r, c int) int { return c/32*32*sumRows + r*(32>>(c/32)) + c%32 }
	}
	p, viaRegisters := wholeSum(32), ascend.DataCopyCO12DstParams{NSize: sumCols, MSize: sumRows, SrcStride: sumRows, DstStride: 32, QuantPre: alike}
	checkFixpipe(t, ir.A2, merged, narrowed(scaledAlike), func(k cubeBench[T, S], out ascend.GlobalTensor[D]) {
		p.QuantPre, p.DeqScalar = alike, word
		ascend.Fixpipe(out, k.sum, p, ascend.CfgNZ)
	})
	checkFixpipe(t, ir.A2, merged, narrowed(scaledAlike), func(k cubeBench[T, S], out ascend.GlobalTensor[D]) {
		ascend.SetFixpipePreQuantFlag(k.Builder, word)
		ascend.DataCopy(out, k.sum, viaRegisters)
	})
	checkFixpipe(t, ir.A2, rowMajor(sumCols), narrowed(scaledByColumn), func(k cubeBench[T, S], out ascend.GlobalTensor[D]) {
		p.QuantPre, p.DstStride = byColumn, sumCols
		ascend.Fixpipe(out, k.sum, columnScales(k.Builder, out), p, ascend.CfgRowMajor)
	})
	rectified := func(x float64, col int) float64 { return scaledByColumn(max(x, 0), col) }
	checkFixpipe(t, ir.A2, rowMajor(sumCols), narrowed(rectified), func(k cubeBench[T, S], out ascend.GlobalTensor[D]) {
		words := ascend.NewLocalTensor[uint64](k.Builder, ascend.C2PIPE2GM, 0, sumCols)
		ascend.DataCopy(words, columnScales(k.Builder, out), sumCols)
		ascend.SetFixPipeConfig(words, false)
		ascend.SetFixpipeNz2ndFlag(k.Builder, 1, 0, 0)
		k.drain()
		viaRegisters.QuantPre, viaRegisters.DstStride, viaRegisters.Nz2ndEn, viaRegisters.ReluPre = byColumn, sumCols, true, 1
		ascend.DataCopy(out, k.sum, viaRegisters)
	})
}

func TestFixpipeQuantises(t *testing.T) {
	checkQuantisation[int8, int32, ascend.Half](t, ascend.QuantDEQF16, ascend.QuantVDEQF16)
	checkQuantisation[int8, int32, int8](t, ascend.QuantREQ8, ascend.QuantVREQ8)
	checkQuantisation[ascend.Half, float32, int8](t, ascend.QuantQF322B8Pre, ascend.QuantVQF322B8Pre)
}

func TestPlantedCubeBugs(t *testing.T) {
	type floats = ascend.GlobalTensor[float32]
	small, nextSum := ascend.MmadParams{M: 32, N: 48, K: 16}, ascend.MmadParams{M: 32, N: 48, K: 16, CmatrixInitVal: false}
	for name, bug := range map[string]struct {
		kind sim.Kind
		body func(k halfBench, out floats)
	}{
		"Mmad does not wait for its load": {sim.Hazard, func(k halfBench, _ floats) {
			ascend.LoadData(k.a2, k.a1, allFractals) // cause
			ascend.Mmad(k.sum, k.a2, k.b2, small)    // bug
		}},
		"a short Mmad has no barrier": {sim.Hazard, func(k halfBench, _ floats) {
			ascend.Mmad(k.sum, k.a2, k.b2, small)   // cause
			ascend.Mmad(k.sum, k.a2, k.b2, nextSum) // bug
		}},
		"Fixpipe does not wait": {sim.Hazard, func(k halfBench, out floats) {
			ascend.Mmad(k.sum, k.a2, k.b2, small)                        // cause
			ascend.Fixpipe(out, k.sum, wholeSum(48), ascend.CfgRowMajor) // bug
		}},
		"the first Mmad adds": {sim.Uninitialised, func(k halfBench, _ floats) {
			ascend.Mmad(k.sum, k.a2, k.b2, nextSum) // bug
		}},
		"the tail of K was never copied": {sim.Uninitialised, func(k halfBench, _ floats) {
			staged := cubeLocal[ascend.Half](k.Builder, ascend.B1, 2*cubeTestBytes)
			ascend.DataCopy(staged, k.a, ascend.Nd2NzParams{NdNum: 1, NValue: 10, DValue: 48, SrcDValue: 48, DstNzC0Stride: 16, DstNzNStride: 1})
			k.drain()
			ascend.LoadData(k.b2, staged, ascend.LoadData2DParams{RepeatTimes: 3, SrcStride: 1, IfTranspose: true})
			k.drain()
			ascend.Mmad(k.sum, k.a2, k.b2, small) // bug
		}},
		"Fixpipe takes more rows than Mmad made": {sim.Uninitialised, func(k halfBench, out floats) {
			k.multiply(30, 48, 16)
			ascend.Fixpipe(out, k.sum, wholeSum(48), ascend.CfgRowMajor) // bug
		}},
		"a load counts elements for fractals": {sim.OutOfBounds, func(k halfBench, _ floats) {
			ascend.LoadData(k.a2, k.a1, ascend.LoadData2DParams{RepeatTimes: 2, SrcStride: 256}) // bug
		}},
		"a window passes the image's end": {sim.OutOfBounds, func(k halfBench, _ floats) {
			ascend.LoadData(k.a2, k.a1, imageWindow(16, 32, 32, 0, 16)) // bug
		}},
		"a load starts inside a fractal": {sim.Misaligned, func(k halfBench, _ floats) {
			ascend.LoadData(k.a2.From(16), k.a1, allFractals) // bug
		}},
		"SetFmatrix is missing": {sim.Uninitialised, func(k halfBench, _ floats) {
			ascend.LoadData(k.a2, k.a1, ascend.LoadData3DParamsV2Pro{ChannelSize: 16, ExtConfig: 16<<16 | 16}) // bug
		}},
		"squares of bytes overlap": {sim.Overlap, func(k halfBench, _ floats) {
			dst, src := ascend.ReinterpretCast[int8](k.b2), ascend.ReinterpretCast[int8](k.b1)
			ascend.LoadDataWithTranspose(dst, src, ascend.LoadData2dTransposeParams{RepeatTimes: 2, SrcStride: 1}) // bug
		}},
		"the mode is left out": {sim.BadArgument, func(k halfBench, _ floats) {
			k.multiply(32, 48, 16)
			ascend.Fixpipe(k.a, k.sum, wholeSum(48), ascend.CfgRowMajor) // bug
		}},
		"dstStride counts blocks for rows": {sim.Overlap, func(k halfBench, out floats) {
			k.multiply(32, 48, 16)
			ascend.Fixpipe(out, k.sum, wholeSum(6), ascend.CfgRowMajor) // bug
		}},
		"the last Mmad holds its unit flag": {sim.Deadlock, func(k halfBench, out floats) {
			ascend.Mmad(k.sum, k.a2, k.b2, ascend.MmadParams{M: 16, N: 16, K: 16, UnitFlag: 2})
			ascend.Fixpipe(out, k.sum, ascend.FixpipeParamsV220{NSize: 16, MSize: 16, DstStride: 16, UnitFlag: 3}, ascend.CfgRowMajor) // bug
		}},
		"no Fixpipe takes the unit flag": {sim.UnpairedFlag, func(k halfBench, _ floats) {
			ascend.Mmad(k.sum, k.a2, k.b2, ascend.MmadParams{M: 16, N: 16, K: 16, UnitFlag: 3}) // bug
		}},
	} {
		t.Run(name, func(t *testing.T) {
			simtest.Catches(t, bug.kind, cubeKernel(t, func(k halfBench, out floats) {
				k.loadBoth()
				bug.body(k, out)
			}), sim.Config{}, newBytes[ascend.Half](), newBytes[ascend.Half](), newBytes[float32]())
		})
	}
}
