package sim_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
)

func TestMatmulTakesAFromTSCM(t *testing.T) {
	types := ascend.MatmulTypes{A: ascend.MatmulType{Position: ascend.TSCM, Format: ascend.CubeNZ}}
	c := runPlainProduct(t, ascend.MixPair, types, ascend.CfgNorm, func(k halfMatmul) {
		ascend.RegistMatmulObj(k.pipe, k.workspace, k.Matmul, k.tiling)
		q := ascend.NewTQueBind[ascend.Half](k.Builder, "scm", ascend.GM, ascend.TSCM, 1)
		k.pipe.InitQueue(q, 1, 32*32*2)
		a := q.AllocTensor()
		ascend.DataCopy(a, k.a, ascend.Nd2NzParams{NdNum: 1, NValue: 20, DValue: 24, SrcDValue: 24, DstNzC0Stride: 32, DstNzNStride: 1})
		q.EnQue(a)
		a = q.DeQue()
		k.SetTensorA(a, false)
		k.SetTensorB(k.b, false)
		k.SetTail(20, -1, -1)
		k.IterateAll(k.c, ascend.MatmulOverwrite)
		q.FreeTensor(a)
	})
	expectGrid(t, c, rowMajor(50), productAB[:20])
}

func TestMatmulLeavesItsSumInCO1(t *testing.T) {
	types := ascend.MatmulTypes{C: ascend.MatmulType{Position: ascend.CO1, Format: ascend.CubeNZ}}
	c := runPlainProduct(t, ascend.Cube, types, ascend.CfgNorm, func(k halfMatmul) {
		k.start()
		sum := cubeLocal[float32](k.Builder, ascend.CO1, 0)
		k.SetSingleShape(10, 24, 16)
		k.IterateInto(false, sum)
		k.SetTensorA(k.a.From(16), false)
		k.SetTensorB(k.b.From(16*50), false)
		k.SetTail(-1, -1, 8)
		k.IterateInto(true, sum)
		k.SetFlag(ascend.MToFix, 0)
		k.WaitFlag(ascend.MToFix, 0)
		ascend.Fixpipe(k.c, sum, ascend.FixpipeParamsV220{NSize: 24, MSize: 10, SrcStride: 16, DstStride: 24}, ascend.CfgRowMajor)
	})
	expectGrid(t, c, rowMajor(24), productAB.part(0, 10, 0, 24))

	simtest.Catches(t, sim.Hazard, matmulKernel(t, ascend.Cube, types, ascend.CfgNorm, func(k halfMatmul) {
		k.start()
		sum := cubeLocal[float32](k.Builder, ascend.CO1, 0)
		k.IterateInto(false, sum)
		ascend.Fixpipe(k.c, sum, ascend.FixpipeParamsV220{NSize: 16, MSize: 16, DstStride: 16}, ascend.CfgRowMajor) // bug
	}), sim.Config{}, newBytes[ascend.Half](), newBytes[ascend.Half](), newBytes[float32](), kfcWorkspace, smallTiles)
}

func TestPartialOutputGivesEachStepAlongK(t *testing.T) {
	config, tiling, c := ascend.CfgMDL, smallTiles, newBytes[float32]()
	config.IsPartialOutput, tiling.BaseK = true, 16
	simtest.Run(t, matmulKernel(t, ascend.Cube, ascend.MatmulTypes{}, config, func(k halfMatmul) {
		k.start()
		at := ascend.NewVar[int32](k.Builder, "at", 0)
		for range k.While(k.Iterate) {
			k.GetTensorC(k.c.From(at), ascend.MatmulOverwrite, true)
			at.Set(at.Add(16 * 32))
		}
	}), sim.Config{}, laidOut[ascend.Half](factorA, rowMajor(24)), laidOut[ascend.Half](factorB, rowMajor(50)), c, kfcWorkspace, tiling)
	step := func(row, k, depth int) grid {
		return gridOf(16, depth, func(r, c int) float64 { return factorA[row+r][k+c] }).
			times(gridOf(depth, 32, func(r, c int) float64 { return factorB[k+r][c] }))
	}
	expectGrid(t, c, rowMajor(32), slices.Concat(step(0, 0, 16), step(0, 16, 8), step(16, 0, 16), step(16, 16, 8)))
}

// The batch is A cut into four matrices of 10 rows, each times the first 32 columns of B.
func TestBatchesAddUp(t *testing.T) {
	tiling := smallTiles
	tiling.M, tiling.SingleCoreM, tiling.N, tiling.SingleCoreN, tiling.BatchNum = 10, 10, 32, 32, 4
	tiling.ALayoutInfoG, tiling.BLayoutInfoG, tiling.CLayoutInfoG = 2, 1, 1
	b := gridOf(24, 32, func(r, c int) float64 { return factorB[r][c] })
	sumOf := func(batches ...int) grid {
		return gridOf(10, 32, func(r, c int) (sum float64) {
			for _, i := range batches {
				sum += productAB[10*i+r][c]
			}
			return sum
		})
	}
	run := func(layout ascend.LayoutMode, body func(k halfMatmul)) sim.Buffer {
		typ, c := ascend.MatmulType{Layout: layout}, newBytes[float32]()
		simtest.Run(t, matmulKernel(t, ascend.Cube, ascend.MatmulTypes{A: typ, B: typ, C: typ}, ascend.CfgNorm, func(k halfMatmul) {
			k.start()
			body(k)
		}), sim.Config{}, laidOut[ascend.Half](factorA, rowMajor(24)), laidOut[ascend.Half](b, rowMajor(32)), c, kfcWorkspace, tiling)
		return c
	}
	overG := run(ascend.LayoutBNGS1S2, func(k halfMatmul) { k.IterateBatch(k.c, 4, 1) })
	expectGrid(t, overG, rowMajor(32), slices.Concat(sumOf(0, 1), sumOf(2, 3)))
	running := run(ascend.LayoutNormal, func(k halfMatmul) {
		k.IterateBatch(k.c, 1, 1)
		k.SetTensorA(k.a.From(240), false)
		k.IterateBatchPartialSum(k.c, 2, 1, true)
	})
	expectGrid(t, running, rowMajor(32), slices.Concat(sumOf(0, 1), sumOf(0, 1, 2)))
}

func TestTheCubeSaturates(t *testing.T) {
	a := gridOf(16, 16, func(r, _ int) float64 { return [...]float64{math.Inf(1), math.Inf(-1), math.NaN(), 60000}[r%4] })
	ones, sums, halves := gridOf(16, 16, func(int, int) float64 { return 1 }), newBytes[float32](), newBytes[ascend.Half]()
	product := func(k halfBench) {
		ascend.SetSaturationFlag(k.Builder, ascend.SaturationFloat, true)
		k.loadBoth()
		k.multiply(16, 16, 16)
	}
	args := []any{laidOut[ascend.Half](a, rowMajor(16)), laidOut[ascend.Half](ones, rowMajor(16))}
	simtest.Run(t, cubeKernel(t, func(k halfBench, out ascend.GlobalTensor[float32]) {
		product(k)
		k.store(out, 16, 16)
	}), sim.Config{}, append(args, sums)...)
	expectGrid(t, sums, rowMajor(16), grid{{math.MaxFloat32}, {-math.MaxFloat32}, {0}, {960000}})
	simtest.Run(t, cubeKernel(t, func(k halfBench, out ascend.GlobalTensor[ascend.Half]) {
		product(k)
		ascend.Fixpipe(out, k.sum, ascend.FixpipeParamsV220{NSize: 16, MSize: 16, DstStride: 16, QuantPre: ascend.QuantF322F16}, ascend.CfgRowMajor)
	}), sim.Config{}, append(args, halves)...)
	expectGrid(t, halves, rowMajor(16), grid{{65504}, {-65504}, {0}, {65504}})
}

func TestAtlas200IClipsAndSubtracts(t *testing.T) {
	a := randomGrid(1, sumRows, 16)
	p := ascend.DataCopyCO12DstParams{
		NSize: sumCols, MSize: sumRows, SrcStride: sumRows, DstStride: 32, QuantPre: ascend.QuantF322F16,
		ReluPre: ascend.NormalRelu, ClipReluPre: ascend.ClipRelu,
	}
	clipped := func(x float64, _ int) float64 { return min(max(x, 0), 20) }
	store := func(k halfBench, out ascend.GlobalTensor[ascend.Half]) {
		ascend.SetFixPipeClipRelu(k.Builder, 0x4d00)
		ascend.SetFixPipeAddr(k.a1, 0) // each strip takes A
		ascend.DataCopy(out, k.sum, p)
	}
	checkFixpipe(t, ir.Atlas200I, nz(sumRows, 16), clipped, store)
	p.EltWiseOp = 2
	entry := -1
	checkFixpipe(t, ir.Atlas200I, nz(sumRows, 16), func(x float64, col int) float64 {
		entry++
		return clipped(x, col) - a[entry/sumCols][col%16]
	}, store)
}

func TestOnlyTheWaitPipeWaits(t *testing.T) {
	for _, test := range []struct {
		wait            ascend.PipeT
		passesOn, races bool
	}{{ascend.PipeMTE2, false, false}, {ascend.PipeMTE3, false, true}, {ascend.PipeMTE3, true, false}} {
		report, err := sim.Run(nil, traceRig(t, ascend.MixVector, func(k rig) {
			k.load(k.x)
			ascend.DataCopy(k.z.From(k.GetBlockIdx().Mul(64)), k.scratch, 64)
			k.SyncAllPipes(ascend.SyncAllConfig{WaitPipe: test.wait})
			if test.passesOn {
				k.SetFlag(ascend.MTE3ToMTE2, 0)
				k.WaitFlag(ascend.MTE3ToMTE2, 0)
			}
			ascend.DataCopy(k.scratch, k.z.From(k.GetBlockIdx().Xor(1).Mul(64)), 64)
		}), sim.Config{Chip: ir.Ascend950, Blocks: 2}, sim.Input(counting(256)), sim.Input(counting(256)))
		if report == nil || test.races != (err != nil) || test.races && report.Findings[0].Kind != sim.Race {
			t.Errorf("%+v: %v", test, err)
		}
	}
}

func TestCheckRefusesWhatTheHeadersDo(t *testing.T) {
	partSum, dual, partial := ascend.CfgNorm, ascend.CfgNorm, ascend.CfgMDL
	partSum.IntraBlockPartSum, dual.EnableMixDualMaster, partial.IsPartialOutput = true, true, true
	none, inCO1 := ascend.MatmulTypes{}, ascend.MatmulTypes{C: ascend.MatmulType{Position: ascend.CO1, Format: ascend.CubeNZ}}
	for reason, kernel := range map[string]*ir.Kernel{
		"no chip that has a profile":     matmulKernel(t, ascend.Mix, none, partSum, halfMatmul.all),
		"enableMixDualMaster is not":     matmulKernel(t, ascend.Mix, none, dual, halfMatmul.all),
		"does not go with isPartial":     matmulKernel(t, ascend.Cube, none, partial, halfMatmul.all),
		"does not go with the batchMode": matmulKernel(t, ascend.Mix, ascend.MatmulTypes{A: ascend.MatmulType{Layout: ascend.LayoutNormal}}, ascend.CfgMDL, halfMatmul.start),
		"C is at CO1":                    matmulKernel(t, ascend.Mix, inCO1, ascend.CfgNorm, halfMatmul.start),
		"loads only the format NZ":       matmulKernel(t, ascend.Cube, ascend.MatmulTypes{A: ascend.MatmulType{Position: ascend.A1}}, ascend.CfgNorm, halfMatmul.start),
		"scalarTensorIndex must be 0": staged(t, func(k actor) {
			x := inUB[float32](k, 0)
			ascend.BinaryScalar(ascend.OpAdds, x, x, x, 8, ascend.BinaryConfig{ScalarTensorIndex: 2})
		}),
		"this load takes no int16": staged(t, func(k actor) {
			ascend.LoadData(placed[int16](k, ascend.A2, 0), placed[int16](k, ascend.A1, 0), ascend.LoadData2DParamsV2{})
		}),
		"workLocalSize must be at least": staged(t, func(k actor) {
			x := inUB[float32](k, 0)
			ascend.AscendQuant(inUB[int8](k, 0), x, x, 0, 32, 32, ascend.AscendQuantConfig{CalcCount: 32, ScaleCount: 32})
		}),
	} {
		if err := kernel.Check(ir.Ascend950); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("expected %q, got %v", reason, err)
		}
	}
}
