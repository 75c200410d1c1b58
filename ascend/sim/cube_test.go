package sim_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// A grid is a matrix of small whole numbers, whose products every type holds exactly.
type grid [][]float64

func gridOf(rows, cols int, f func(r, c int) float64) grid {
	g := make(grid, rows)
	for r := range g {
		for c := range cols {
			g[r] = append(g[r], f(r, c))
		}
	}
	return g
}

func randomGrid(seed uint64, rows, cols int) grid {
	random := rand.New(rand.NewPCG(seed, 7))
	return gridOf(rows, cols, func(int, int) float64 { return float64(random.IntN(15) - 7) })
}

func (g grid) transposed() grid {
	return gridOf(len(g[0]), len(g), func(r, c int) float64 { return g[c][r] })
}

func (g grid) times(h grid) grid {
	return gridOf(len(g), len(h[0]), func(r, c int) (sum float64) {
		for k, x := range g[r] {
			sum += x * h[k][c]
		}
		return sum
	})
}

// An order gives the element at which a matrix has an entry.
type order func(r, c int) int

func up(x, unit int) int { return (x + unit - 1) / unit * unit }

func rowMajor(pitch int) order { return func(r, c int) int { return r*pitch + c } }

func nz(rows, c0 int) order {
	return func(r, c int) int { return (c/c0*up(rows, 16)+r)*c0 + c%c0 }
}

func zz(cols, c0 int) order {
	return func(r, c int) int { return (r/16*up(cols, c0)/c0+c/c0)*16*c0 + r%16*c0 + c%c0 }
}

const cubeTestBytes = 32 << 10

func newBytes[T ascend.Element]() sim.Buffer {
	return sim.Buffer{DType: ir.DTypeOf[T](), Bytes: make([]byte, cubeTestBytes)}
}

func laidOut[T ascend.Element](g grid, at order) sim.Buffer {
	b := newBytes[T]()
	format := b.DType.Format()
	for r := range g {
		for c, x := range g[r] {
			format.Store(b.Bytes, at(r, c), format.Code(x, numfmt.Rounding{}))
		}
	}
	return b
}

func expectGrid(t *testing.T, got sim.Buffer, at order, want grid) {
	t.Helper()
	format := got.DType.Format()
	for r := range want {
		for c, x := range want[r] {
			if y := format.Value(format.Load(got.Bytes, at(r, c))); y != x {
				t.Fatalf("row %d, column %d is %v, expected %v", r, c, y, x)
			}
		}
	}
}

// A cubeBench has a tensor in each of the cube's memories, with the two arguments already in L1.
type cubeBench[T, S ascend.Element] struct {
	*ascend.Builder
	a              ascend.GlobalTensor[T]
	a1, b1, a2, b2 ascend.LocalTensor[T]
	sum            ascend.LocalTensor[S]
}

func cubeLocal[T ascend.Element](k *ascend.Builder, pos ascend.TPosition, addr int) ascend.LocalTensor[T] {
	return ascend.NewLocalTensor[T](k, pos, addr, ir.DTypeOf[T]().Format().Count(cubeTestBytes))
}

func cubeKernel[T, S, D ascend.Element](t *testing.T, body func(k cubeBench[T, S], out ascend.GlobalTensor[D])) *ir.Kernel {
	t.Helper()
	return simtest.Trace(t, ascend.Cube, "cube(a, b, out)", func(k *ascend.Builder, a, b ascend.GlobalTensor[T], out ascend.GlobalTensor[D]) {
		bench := cubeBench[T, S]{
			k, a, cubeLocal[T](k, ascend.A1, 0), cubeLocal[T](k, ascend.B1, cubeTestBytes),
			cubeLocal[T](k, ascend.A2, 0), cubeLocal[T](k, ascend.B2, 0), cubeLocal[S](k, ascend.CO1, 0),
		}
		ascend.DataCopy(bench.a1, a, ascend.DataCopyParams{BlockLen: cubeTestBytes / 32})
		ascend.DataCopy(bench.b1, b, ascend.DataCopyParams{BlockLen: cubeTestBytes / 32})
		bench.drain()
		body(bench, out)
	})
}

func (k cubeBench[T, S]) drain() { k.PipeBarrier(ascend.PipeAll) }

var allFractals = ascend.LoadData2DParams{RepeatTimes: cubeTestBytes / 512, SrcStride: 1}

// loadBoth is for arguments that have the layouts of L0.
func (k cubeBench[T, S]) loadBoth() {
	ascend.LoadData(k.a2, k.a1, allFractals)
	ascend.LoadData(k.b2, k.b1, allFractals)
	k.drain()
}

func (k cubeBench[T, S]) multiply(m, n, depth int) {
	k.drain()
	ascend.Mmad(k.sum, k.a2, k.b2, ascend.MmadParams{M: m, N: n, K: depth})
	k.drain()
}

func (k cubeBench[T, S]) store(out ascend.GlobalTensor[S], m, n int) {
	ascend.Fixpipe(out, k.sum, ascend.FixpipeParamsV220{NSize: n, MSize: m, SrcStride: up(m, 16), DstStride: n}, ascend.CfgRowMajor)
}

func c0Of[T ascend.Element]() int { return ir.DTypeOf[T]().Format().Count(32) }

// checkProduct has load bring a and b, which lie in L1 as given, to L0.
func checkProduct[T, S ascend.Element](t *testing.T, chip *ir.Chip, a, b grid, inA, inB sim.Buffer, load func(k cubeBench[T, S])) {
	t.Helper()
	m, n, out := len(a), len(b[0]), newBytes[S]()
	simtest.Run(t, cubeKernel(t, func(k cubeBench[T, S], out ascend.GlobalTensor[S]) {
		load(k)
		k.multiply(m, n, len(b))
		k.store(out, m, n)
	}), sim.Config{Chip: chip}, inA, inB, out)
	expectGrid(t, out, rowMajor(n), a.times(b))
}

func checkMmad[T, S ascend.Element](t *testing.T) {
	c0, random := c0Of[T](), rand.New(rand.NewPCG(3, 4))
	for seed := range uint64(8) {
		m, n, k := 1+random.IntN(60)*int(min(seed, 1)), 1+random.IntN(60), 1+random.IntN(100)
		a, b, left := randomGrid(seed, m, k), randomGrid(seed+9, k, n), zz(k, c0)
		if m == 1 {
			left = rowMajor(k)
		}
		checkProduct(t, ir.A2, a, b, laidOut[T](a, left), laidOut[T](b.transposed(), nz(n, c0)), cubeBench[T, S].loadBoth)
	}
}

func TestMmadTakesEveryTypeAndTail(t *testing.T) {
	checkMmad[ascend.Half, float32](t)
	checkMmad[ascend.BFloat16, float32](t)
	checkMmad[float32, float32](t)
	checkMmad[int8, int32](t)
	checkMmad[ascend.Int4, int32](t)
}

// checkSquares has B in L1 as two squares, one below the other.
func checkSquares[T, S ascend.Element](t *testing.T, chip *ir.Chip, load func(k cubeBench[T, S], fractals int)) {
	t.Helper()
	c0 := c0Of[T]()
	side := max(16, c0)
	a, b := randomGrid(1, 16, 2*side), randomGrid(2, 2*side, side)
	checkProduct(t, chip, a, b, laidOut[T](a, zz(2*side, c0)), laidOut[T](b, zz(side, c0)), func(k cubeBench[T, S]) {
		ascend.LoadData(k.a2, k.a1, allFractals)
		load(k, side*side/(16*c0))
	})
}

func transposeSquares[T, S ascend.Element](k cubeBench[T, S], fractals int) {
	ascend.LoadDataWithTranspose(k.b2, k.b1, ascend.LoadData2dTransposeParams{RepeatTimes: 2, SrcStride: 1, DstGap: fractals - 1})
}

func TestLoadsTranspose(t *testing.T) {
	checkSquares(t, ir.A2, transposeSquares[ascend.Half, float32])
	checkSquares(t, ir.A2, transposeSquares[float32, float32])
	checkSquares(t, ir.A2, transposeSquares[int8, int32])
	checkSquares(t, ir.A2, transposeSquares[ascend.Int4, int32])
	checkSquares(t, ir.A2, func(k cubeBench[ascend.Half, float32], _ int) {
		ascend.LoadData(k.b2, k.b1, ascend.LoadData2DParams{RepeatTimes: 2, SrcStride: 1, IfTranspose: true})
	})
	checkSquares(t, ir.Ascend950, func(k cubeBench[int8, int32], _ int) {
		ascend.LoadDataWithTranspose(k.b2, k.b1, ascend.LoadData2dTransposeParamsV2{RepeatTimes: 2, SrcStride: 2, DstGap: 1})
	})
}

func checkRectangles[T, S ascend.Element](t *testing.T) {
	const m, n, depth = 32, 64, 64
	c0 := c0Of[T]()
	whole, b := randomGrid(1, m+16, depth+c0), randomGrid(2, depth, n)
	a := gridOf(m, depth, func(r, c int) float64 { return whole[r+16][c+c0] })
	checkProduct(t, ir.Ascend950, a, b, laidOut[T](whole, nz(m+16, c0)), laidOut[T](b, nz(depth, c0)), func(k cubeBench[T, S]) {
		staged := cubeLocal[T](k.Builder, ascend.A1, 2*cubeTestBytes)
		ascend.LoadData(staged, k.a, ascend.LoadData2DParamsV2{MStartPosition: 1, MStep: 2, KStep: depth/c0 + 1, SrcStride: 3, DstStride: 2})
		k.drain()
		ascend.LoadData(k.a2, staged, ascend.LoadData2DParamsV2{KStartPosition: 1, MStep: 2, KStep: depth / c0, SrcStride: 2, DstStride: 2})
		ascend.LoadData(k.b2, k.b1, ascend.LoadData2DParamsV2{MStep: depth / 16, KStep: n / c0, SrcStride: depth / 16, DstStride: n / 16, IfTranspose: true})
	})
}

func TestRectanglesLoadOnAscend950(t *testing.T) {
	checkRectangles[ascend.Half, float32](t)
	checkRectangles[float32, float32](t)
	checkRectangles[int8, int32](t)
}

func TestFractalsComeFromGMBackwardsAndAreFilled(t *testing.T) {
	a, b := randomGrid(1, 32, 16), gridOf(16, 16, func(int, int) float64 { return 3 })
	swapped := slices.Concat(a[16:], a[:16])
	checkProduct(t, ir.A2, a, b, laidOut[ascend.Half](swapped, zz(16, 16)), newBytes[ascend.Half](), func(k cubeBench[ascend.Half, float32]) {
		ascend.LoadData(k.b1, k.a, ascend.LoadData2DParams{StartIndex: 1, RepeatTimes: 2, SrcStride: 1, AddrMode: 1})
		k.drain()
		ascend.LoadData(k.a2, k.b1, allFractals)
		ascend.Fill(k.b2, ascend.InitConstValueParams{RepeatTimes: 1, BlockNum: 1, InitValue: 3})
	})
}

func TestHF32RoundsTies(t *testing.T) {
	const x = 1 + 3*0x1p-12 // halfway between 1 + 2^-11 and the even 1 + 2^-10
	for towardZero, want := range map[bool]float64{false: 1 + 0x1p-10, true: 1 + 0x1p-11} {
		out := newBytes[float32]()
		simtest.Run(t, cubeKernel(t, func(k cubeBench[float32, float32], out ascend.GlobalTensor[float32]) {
			ascend.SetHF32Mode(k.Builder, true)
			ascend.SetHF32TransMode(k.Builder, towardZero)
			ascend.SetMMLayoutTransform(k.Builder, true)
			k.loadBoth()
			k.multiply(1, 1, 1)
			k.store(out, 1, 1)
		}), sim.Config{}, laidOut[float32](grid{{x}}, rowMajor(1)), laidOut[float32](grid{{1}}, rowMajor(1)), out)
		expectGrid(t, out, rowMajor(1), grid{{want}})
	}
}

func TestIntegerSumsSaturate(t *testing.T) {
	out := laidOut[int32](grid{{math.MaxInt32 - 5, 10}}, rowMajor(2))
	simtest.Run(t, cubeKernel(t, func(k cubeBench[int8, int32], out ascend.GlobalTensor[int32]) {
		staged, bias := cubeLocal[int32](k.Builder, ascend.C1, 2*cubeTestBytes), ascend.NewLocalTensor[int32](k.Builder, ascend.C2, 0, 16)
		ascend.DataCopy(staged, out, 16)
		k.drain()
		ascend.DataCopy(bias, staged, ascend.DataCopyParams{BlockLen: 1})
		k.loadBoth()
		ascend.Mmad(k.sum, k.a2, k.b2, ascend.MmadParams{M: 1, N: 2, K: 1, CmatrixInitVal: false, CmatrixSource: true})
		k.drain()
		k.store(out, 1, 2)
	}), sim.Config{}, laidOut[int8](grid{{7}}, rowMajor(1)), laidOut[int8](grid{{7}, {7}}, nz(2, 32)), out)
	expectGrid(t, out, rowMajor(2), grid{{math.MaxInt32, 59}})
}

func TestUnitFlagsTakeThePlaceOfEvents(t *testing.T) {
	a, b, out := randomGrid(1, 64, 16), randomGrid(2, 16, 48), newBytes[float32]()
	simtest.Run(t, cubeKernel(t, func(k cubeBench[ascend.Half, float32], out ascend.GlobalTensor[float32]) {
		k.loadBoth()
		for i := range k.Range(2) {
			ascend.Mmad(k.sum, k.a2, k.b2, ascend.MmadParams{M: 64, N: 48, K: 16, UnitFlag: 2})
			ascend.Mmad(k.sum, k.a2, k.b2, ascend.MmadParams{M: 64, N: 48, K: 16, UnitFlag: 3, CmatrixInitVal: false})
			ascend.Fixpipe(out.From(i.Mul(48)), k.sum, ascend.FixpipeParamsV220{NSize: 48, MSize: 64, SrcStride: 64, DstStride: 96, UnitFlag: 3}, ascend.CfgRowMajor)
		}
	}), sim.Config{}, laidOut[ascend.Half](a, zz(16, 16)), laidOut[ascend.Half](b.transposed(), nz(48, 16)), out)
	product := a.times(b)
	expectGrid(t, out, rowMajor(96), gridOf(64, 96, func(r, c int) float64 { return 2 * product[r][c%48] }))
}

func TestA2RefusesWhatItsCubeLacks(t *testing.T) {
	type bench = cubeBench[ascend.Half, float32]
	for reason, body := range map[string]func(k bench, out ascend.GlobalTensor[float32]){
		"only Atlas 310P takes LoadData3DParamsV1": func(k bench, _ ascend.GlobalTensor[float32]) {
			ascend.LoadData(k.a2, k.a1, ascend.LoadData3DParamsV1{})
		},
		"only Ascend 950 takes LoadData2DParamsV2": func(k bench, _ ascend.GlobalTensor[float32]) {
			ascend.LoadData(k.a2, k.a1, ascend.LoadData2DParamsV2{})
		},
		"only Ascend 950 takes LoadData2dTransposeParamsV2": func(k bench, _ ascend.GlobalTensor[float32]) {
			ascend.LoadDataWithTranspose(k.b2, k.b1, ascend.LoadData2dTransposeParamsV2{})
		},
		"only Ascend 950 has COLUMN_MAJOR": func(k bench, out ascend.GlobalTensor[float32]) {
			ascend.Fixpipe(out, k.sum, ascend.FixpipeParamsV220{}, ascend.CfgColumnMajor)
		},
		"only Ascend 950 takes FixpipeParamsArch3510": func(k bench, out ascend.GlobalTensor[float32]) {
			ascend.Fixpipe(out, k.sum, ascend.FixpipeParamsArch3510{PreReluMode: ascend.ScalarRelu}, ascend.CfgColumnMajor)
		},
		"only Atlas 200I/500 A2 has DataCopyCO12DstParams.ClipReluPre": func(k bench, out ascend.GlobalTensor[float32]) {
			ascend.DataCopy(out, k.sum, ascend.DataCopyCO12DstParams{ClipReluPre: 1})
		},
	} {
		if err := cubeKernel(t, body).Check(ir.A2); err == nil || !strings.Contains(err.Error(), "not on Atlas A2: "+reason) {
			t.Errorf("expected %q, got %v", reason, err)
		}
	}
}
