package sim_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// These tests multiply 40×24 by 24×50, in tiles of 16 by 32.
var (
	factorA, factorB = randomGrid(1, 40, 24), randomGrid(2, 24, 50)
	productAB        = factorA.times(factorB)
	smallTiles       = plain.TCubeTiling{
		UsedCoreNum: 1, M: 40, N: 50, Ka: 24, Kb: 24, SingleCoreM: 40, SingleCoreN: 50, SingleCoreK: 24, BaseM: 16, BaseN: 32, BaseK: 32,
		DepthA1: 1, DepthB1: 1, StepM: 1, StepN: 1, StepKa: 1, StepKb: 1, DbL0A: 2, DbL0B: 2, DbL0C: 1,
	}
	kfcWorkspace = sim.Output(make([]uint8, ascend.MatmulWorkspace))
)

type matmulBench[T, C ascend.Element] struct {
	*ascend.Builder
	ascend.Matmul[T, C, C]
	pipe      ascend.TPipe
	a, b      ascend.GlobalTensor[T]
	c         ascend.GlobalTensor[C]
	workspace ascend.Pointer[uint8]
	tiling    ascend.TCubeTiling
}

type halfMatmul = matmulBench[ascend.Half, float32]

func matmulKernel[T, C ascend.Element](t *testing.T, kind ir.KernelKind, types ascend.MatmulTypes, config api.Params, body func(k matmulBench[T, C])) *ir.Kernel {
	t.Helper()
	return simtest.Trace(t, kind, "product(a, b, c, workspace, tiling)",
		func(k *ascend.Builder, a, b ascend.GlobalTensor[T], c ascend.GlobalTensor[C], workspace ascend.Pointer[uint8], tiling ascend.TCubeTiling) {
			pipe := ascend.NewTPipe(k)
			body(matmulBench[T, C]{k, ascend.NewMatmul[T, C, C](k, "mm", types, config), pipe, a, b, c, workspace, tiling})
		})
}

func (k matmulBench[T, C]) start() {
	ascend.RegistMatmulObj(k.pipe, k.workspace, k.Matmul, k.tiling)
	k.SetTensorA(k.a, false)
	k.SetTensorB(k.b, false)
}

func (k matmulBench[T, C]) all() {
	k.start()
	k.IterateAll(k.c, ascend.MatmulOverwrite)
	k.End()
}

func runPlainProduct[T, C ascend.Element](t *testing.T, kind ir.KernelKind, types ascend.MatmulTypes, config api.Params, body func(k matmulBench[T, C])) sim.Buffer {
	t.Helper()
	c := newBytes[C]()
	simtest.Run(t, matmulKernel(t, kind, types, config, body), sim.Config{}, laidOut[T](factorA, rowMajor(24)), laidOut[T](factorB, rowMajor(50)), c, kfcWorkspace, smallTiles)
	return c
}

func mapped(g grid, f func(x float64, col int) float64) grid {
	return gridOf(len(g), len(g[0]), func(r, c int) float64 { return f(g[r][c], c) })
}

func TestMatmulTakesEveryFormat(t *testing.T) {
	for _, kind := range []ir.KernelKind{ascend.Cube, ascend.MixPair} {
		for _, transposed := range []bool{false, true} {
			for format, at := range map[ascend.CubeFormat]func(g grid) order{
				ascend.CubeND: func(g grid) order { return rowMajor(len(g[0])) }, ascend.CubeNZ: func(g grid) order { return nz(len(g), 16) },
			} {
				a, b, c, in := factorA, factorB, newBytes[float32](), ascend.MatmulType{Format: format, IsTrans: true}
				if transposed {
					a, b = a.transposed(), b.transposed()
				}
				simtest.Run(t, matmulKernel(t, kind, ascend.MatmulTypes{A: in, B: in}, ascend.CfgMDL, func(k halfMatmul) {
					ascend.RegistMatmulObj(k.pipe, k.workspace, k.Matmul, k.tiling)
					k.SetTensorA(k.a, transposed)
					k.SetTensorB(k.b, transposed)
					k.IterateAll(k.c, ascend.MatmulOverwrite)
				}), sim.Config{}, laidOut[ascend.Half](a, at(a)), laidOut[ascend.Half](b, at(b)), c, kfcWorkspace, smallTiles)
				expectGrid(t, c, rowMajor(50), productAB)
			}
		}
	}
	for format, at := range map[ascend.CubeFormat]order{ascend.CubeNDAlign: rowMajor(56), ascend.CubeNZ: func(r, c int) int { return (c/16*40+r)*16 + c%16 }} {
		expectGrid(t, runPlainProduct(t, ascend.Cube, ascend.MatmulTypes{C: ascend.MatmulType{Format: format}}, ascend.CfgNorm, halfMatmul.all), at, productAB)
	}
	expectGrid(t, runPlainProduct(t, ascend.Cube, ascend.MatmulTypes{}, ascend.CfgNorm, matmulBench[ascend.Int4, int32].all), rowMajor(50), productAB)
}

func TestIterateWalksInOrder(t *testing.T) {
	alongN, outer := ascend.CfgNorm, ascend.CfgNorm
	alongN.IterateOrder = ascend.IterateOrderN
	outer.IterateOrder, outer.ScheduleType = ascend.IterateOrderN, ascend.OuterProduct
	for config, want := range map[*ascend.MatmulConfig][]float64{
		&ascend.CfgNorm: {0, 800, 1600, 32, 832, 1632}, &alongN: {0, 32, 800, 832, 1600, 1632}, &outer: {0, 32, 1600, 1632},
	} {
		c := runPlainProduct(t, ascend.Cube, ascend.MatmulTypes{}, *config, func(k halfMatmul) {
			k.start()
			i := ascend.NewVar[int32](k.Builder, "i", 4096)
			for range k.While(k.Iterate) {
				k.GetTensorC(k.c, ascend.MatmulOverwrite, false)
				k.c.SetValue(i, ascend.As[float32](k.GetOffsetC().Offset))
				i.Set(i.Add(1))
			}
		})
		expectGrid(t, c, rowMajor(50), productAB)
		expectGrid(t, c, func(_, c int) int { return 4096 + c }, grid{append(want, 0)})
	}
}

func TestPartialSumsReachUB(t *testing.T) {
	c := runPlainProduct(t, ascend.MixPair, ascend.MatmulTypes{C: ascend.MatmulType{Position: ascend.VecIn}}, ascend.CfgNorm, func(k halfMatmul) {
		k.start()
		k.SetSingleShape(10, 24, 16)
		k.Iterate()
		k.SetTensorA(k.a.From(16), false)
		k.SetTensorB(k.b.From(16*50), false)
		k.SetTail(-1, -1, 8)
		k.IteratePartialSum(true)
		tile := cubeLocal[float32](k.Builder, ascend.VecIn, 0)
		k.GetTensorC(tile, ascend.MatmulOverwrite, true)
		ascend.DataCopy(k.c, tile, 240)
	})
	expectGrid(t, c, rowMajor(24), productAB.part(0, 10, 0, 24))
}

func TestMatmulAddsAtomicallyInAnotherShape(t *testing.T) {
	c := runPlainProduct(t, ascend.Mix, ascend.MatmulTypes{}, ascend.CfgNorm, func(k halfMatmul) {
		k.start()
		k.SetOrgShape(40, 50, 24, 24, 60)
		k.SetHF32(false, 0)
		k.DisableBias()
		k.IterateAllAsync(k.c, ascend.MatmulAdd)
		k.WaitIterateAll()
	})
	expectGrid(t, c, rowMajor(60), mapped(productAB, func(x float64, _ int) float64 { return 2 * x }))
}

func TestMatmulDequantises(t *testing.T) {
	for want, scale := range map[*grid]func(k matmulBench[int8, ascend.Half]){
		new(mapped(productAB, scaledAlike)): func(k matmulBench[int8, ascend.Half]) { k.SetQuantScalar(uint64(numfmt.NewScaleWord(0.5, 0, true))) },
		new(mapped(productAB, scaledByColumn).part(0, 40, 0, sumCols)): func(k matmulBench[int8, ascend.Half]) {
			columnScales(k.Builder, k.c)
			k.SetTail(-1, sumCols, -1)
			k.SetQuantVector(ascend.PointerCast[uint64](k.c.GetPhyAddr()).Add(3000).Tensor())
		},
	} {
		expectGrid(t, runPlainProduct(t, ascend.Cube, ascend.MatmulTypes{}, ascend.CfgNorm, func(k matmulBench[int8, ascend.Half]) {
			k.start()
			scale(k)
			k.IterateAll(k.c, ascend.MatmulOverwrite)
		}), rowMajor(50), *want)
	}
}

func TestAStaticTilingNeedsNoArgument(t *testing.T) {
	static := ascend.MatmulApiStaticTiling{
		UsedCoreNum: 1, M: 40, N: 50, Ka: 24, Kb: 24, SingleCoreM: 40, SingleCoreN: 50, SingleCoreK: 24, BaseM: 48, BaseN: 64, BaseK: 32,
		DepthA1: 1, DepthB1: 1, StepM: 1, StepN: 1, StepKa: 1, StepKb: 1, DbL0A: 2, DbL0B: 2, DbL0C: 1, IsBias: 0, IterateOrder: 0,
	}
	expectGrid(t, runPlainProduct(t, ascend.Cube, ascend.MatmulTypes{}, static, func(k halfMatmul) {
		ascend.RegistMatmulObj(k.pipe, k.workspace, k.Matmul)
		k.SetTensorA(k.a, false)
		k.SetTensorB(k.b, false)
		k.Iterate()
		k.GetTensorC(k.c, ascend.MatmulOverwrite, true)
	}), rowMajor(50), productAB)
}

func TestAServerMayBeSpelledOut(t *testing.T) {
	expectGrid(t, runPlainProduct(t, ascend.MixPair, ascend.MatmulTypes{}, ascend.CfgNorm, func(k halfMatmul) {
		k.IfElse(k.IsAIV(), k.all, func() {
			server := ascend.NewKfcServer(k.Builder)
			server.Init(k.workspace)
			server.InitObj(k.pipe, k.Matmul, k.tiling)
			for range k.While(server.IsRun) {
				server.Run(k.Matmul)
			}
			server.Quit()
		})
	}), rowMajor(50), productAB)
}

// The batch is A cut into four matrices of 10 rows. Each pair shares one of B and its negative.
func TestMatmulBatches(t *testing.T) {
	tiling := smallTiles
	tiling.M, tiling.SingleCoreM, tiling.BatchNum = 10, 10, 4
	tiling.ALayoutInfoB, tiling.ALayoutInfoS, tiling.ALayoutInfoN, tiling.ALayoutInfoG, tiling.ALayoutInfoD = 1, 10, 2, 2, 24
	tiling.BLayoutInfoB, tiling.BLayoutInfoS, tiling.BLayoutInfoN, tiling.BLayoutInfoG, tiling.BLayoutInfoD = 1, 24, 2, 1, 50
	tiling.CLayoutInfoB, tiling.CLayoutInfoS1, tiling.CLayoutInfoN, tiling.CLayoutInfoG, tiling.CLayoutInfoS2 = 1, 10, 2, 2, 50
	negated := func(x float64, _ int) float64 { return -x }
	b, want := slices.Concat(factorB, mapped(factorB, negated)), slices.Concat(productAB[:20], mapped(productAB[20:], negated))
	config := ascend.CfgNorm
	config.IsNBatch = true

	for _, layout := range []ascend.LayoutMode{ascend.LayoutNormal, ascend.LayoutBNGS1S2, ascend.LayoutBSNGD, ascend.LayoutSBNGD} {
		at := func(count, rows, cols int) order {
			if layout == ascend.LayoutBSNGD || layout == ascend.LayoutSBNGD {
				return func(r, c int) int { return (r%rows*count+r/rows)*cols + c }
			}
			return rowMajor(cols)
		}
		typ := ascend.MatmulType{Layout: layout}
		for i, kind := range []ir.KernelKind{ascend.Cube, ascend.MixPair, ascend.MixPair} {
			c := newBytes[float32]()
			simtest.Run(t, matmulKernel(t, kind, ascend.MatmulTypes{A: typ, B: typ, C: typ}, config, func(k halfMatmul) {
				if k.start(); i < 2 || layout == ascend.LayoutNormal {
					k.IterateBatch(k.c, 4, 2)
					return
				}
				k.SetWorkspace(k.c)
				k.IterateNBatch(2, 2, 1)
			}), sim.Config{}, laidOut[ascend.Half](factorA, at(4, 10, 24)), laidOut[ascend.Half](b, at(2, 24, 50)), c, kfcWorkspace, tiling)
			expectGrid(t, c, at(4, 10, 50), want)
		}
	}
}

func TestMatmulRefusesWhatItsTypeRulesOut(t *testing.T) {
	onlyIterate := ascend.CfgNorm
	onlyIterate.IterateMode = ascend.IterateModeNormal
	for reason, kernel := range map[string]*ir.Kernel{
		"needs a cube core":           matmulKernel(t, ascend.Vector, ascend.MatmulTypes{}, ascend.CfgNorm, halfMatmul.all),
		"by the config's iterateMode": matmulKernel(t, ascend.Cube, ascend.MatmulTypes{}, onlyIterate, halfMatmul.all),
		"as its MatmulType says":      matmulKernel(t, ascend.Mix, ascend.MatmulTypes{A: ascend.MatmulType{Position: ascend.VecOut}}, ascend.CfgNorm, halfMatmul.all),
		"C is of float32":             matmulKernel(t, ascend.Cube, ascend.MatmulTypes{}, ascend.CfgNorm, matmulBench[int8, float32].all),
	} {
		if err := kernel.Check(ir.A2); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("expected %q, got %v", reason, err)
		}
	}
}

func TestPlantedMatmulBugs(t *testing.T) {
	huge := smallTiles
	huge.BaseM, huge.BaseN = 256, 256
	for name, bug := range map[string]struct {
		kind   sim.Kind
		tiling plain.TCubeTiling
		body   func(k halfMatmul)
	}{
		"a tile overflows L0C": {sim.Capacity, huge, func(k halfMatmul) {
			ascend.RegistMatmulObj(k.pipe, k.workspace, k.Matmul, k.tiling) // bug
		}},
		"the cube core never serves": {sim.Deadlock, smallTiles, func(k halfMatmul) {
			k.If(k.IsAIC(), k.Return)
			ascend.RegistMatmulObj(k.pipe, k.workspace, k.Matmul, k.tiling) // bug
		}},
		"both vector cores take one share": {sim.Race, smallTiles, func(k halfMatmul) {
			k.start()
			k.IterateAll(k.c, ascend.MatmulOverwrite) // bug
		}},
		"the last share has no SetTail": {sim.OutOfBounds, smallTiles, func(k halfMatmul) {
			k.start()
			k.SetTensorA(k.a.From(cubeTestBytes/2-30*24), false)
			k.IterateAll(k.c, ascend.MatmulOverwrite) // bug
		}},
		"the result is copied too soon": {sim.Hazard, smallTiles, func(k halfMatmul) {
			k.start()
			k.IterateAllAsync(k.c, ascend.MatmulOverwrite)                          // cause
			ascend.DataCopy(cubeLocal[float32](k.Builder, ascend.VecIn, 0), k.c, 8) // bug
		}},
		"GetTensorC comes before Iterate": {sim.QueueMisuse, smallTiles, func(k halfMatmul) {
			k.start()
			k.GetTensorC(k.c, ascend.MatmulOverwrite, false) // bug
		}},
		"the tiling has no bias": {sim.BadArgument, smallTiles, func(k halfMatmul) {
			k.start()
			k.SetBias(k.c) // bug
		}},
	} {
		t.Run(name, func(t *testing.T) {
			simtest.Catches(t, bug.kind, matmulKernel(t, ascend.Mix, ascend.MatmulTypes{}, ascend.CfgNorm, bug.body), sim.Config{},
				newBytes[ascend.Half](), newBytes[ascend.Half](), newBytes[float32](), kfcWorkspace, bug.tiling)
		})
	}
}
