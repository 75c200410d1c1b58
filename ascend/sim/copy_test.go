package sim_test

import (
	"math"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// drawNd2Nz returns a conversion of so many matrices, and makes it from one slice to another.
func drawNd2Nz(s *stage, matrices, size int, to, from []byte) ascend.Nd2NzParams {
	c0, n, d, rowStep := 32/size, s.between(1, 9), s.between(1, 40), s.between(1, 2)
	pitch, strip := d+s.IntN(5), n*rowStep+s.IntN(3)
	srcMatrix, dstMatrix := n*pitch+s.IntN(9), (d/c0+1)*strip*c0
	for i := range matrices * n {
		for column := range (d + c0 - 1) / c0 * c0 {
			at := i/n*dstMatrix + (column/c0*strip+i%n*rowStep)*c0 + column%c0
			if clear(to[at*size:][:size]); column < d {
				moveElement(to, at, from, i/n*srcMatrix+i%n*pitch+column, size)
			}
		}
	}
	return ascend.Nd2NzParams{
		NdNum: matrices, NValue: n, DValue: d, SrcNdMatrixStride: srcMatrix, SrcDValue: pitch,
		DstNzC0Stride: strip, DstNzNStride: rowStep, DstNzMatrixStride: dstMatrix,
	}
}

// throughL1 lets a call change the second half of GM by way of L1.
func throughL1[T ascend.Element](k actor, pos ascend.TPosition, call func(l1 ascend.LocalTensor[T])) {
	l1, half := placed[T](k, pos, 0), (stageBytes-stageDst)/ascend.SizeOf[T]()
	ascend.DataCopy(l1, inGM[T](k, stageDst), half)
	k.drain()
	call(l1)
	k.drain()
	ascend.DataCopy(inGM[T](k, stageDst), l1, half)
}

func fractalCopies[T ascend.Element](s *stage) {
	size := ascend.SizeOf[T]()
	p := drawNd2Nz(s, s.between(1, 3), size, s.wantGM[stageDst:], s.gm)
	s.perform(func(k actor) {
		throughL1(k, ascend.A1, func(l1 ascend.LocalTensor[T]) { ascend.DataCopy(l1, inGM[T](k, 0), p) })
	})
	if size == 1 {
		return
	}
	matrices, n, d := s.between(1, 3), s.between(1, 7), 16*s.between(1, 4)
	strip, pitch := n+s.IntN(3), d+s.IntN(9)
	for i := range matrices * n {
		for column := range d {
			moveElement(s.wantGM, i/n*(n*pitch+3)+i%n*pitch+column, s.ub, i/n*3*256+(column/16*strip+i%n)*16+column%16, size)
		}
	}
	s.perform(func(k actor) {
		ascend.DataCopy(inGM[T](k, 0), inUB[T](k, 0), ascend.Nz2NdParamsFull{
			NdNum: matrices, NValue: n, DValue: d, SrcNdMatrixStride: 3, SrcNStride: strip, DstDStride: pitch, DstNdMatrixStride: n*pitch + 3,
		})
	})
}

func TestCopiesBetweenRowsAndFractals(t *testing.T) {
	onStages(t, ir.A2, fractalCopies[int8])
	onStages(t, ir.A2, fractalCopies[ascend.Half])
	onStages(t, ir.A2, fractalCopies[float32])
	onStages(t, ir.Inference, func(s *stage) {
		p := drawNd2Nz(s, 2, 4, s.wantUB, s.gm)
		s.perform(func(k actor) { ascend.DataCopy(inUB[float32](k, 0), inGM[float32](k, 0), p) })
	})
	onStages(t, ir.A2, func(s *stage) { // there, float32 has strips of 16
		for i := range 5 * 32 {
			moveElement(s.wantUB, i%32/16*80+i/32*16+i%16, s.gm, i, 4)
		}
		s.perform(func(k actor) {
			ascend.DataCopy(inUB[float32](k, 0), inGM[float32](k, 0),
				ascend.Nd2NzParams{NdNum: 1, NValue: 5, DValue: 32, SrcDValue: 32, DstNzC0Stride: 10, DstNzNStride: 2})
		})
	})
}

func TestCopiesFromUBToL1(t *testing.T) {
	viaTSCM := func(s *stage, call func(l1, ub ascend.LocalTensor[int16])) {
		s.perform(func(k actor) {
			mm := ascend.NewMatmul[ascend.Half, float32, float32](k.Builder, "mm", ascend.MatmulTypes{}, ascend.CfgNorm)
			ascend.RegistMatmulObj(ascend.NewTPipe(k.Builder), k.workspace, mm, ascend.TCubeTiling{
				UsedCoreNum: 1, M: 16, N: 16, Ka: 16, Kb: 16, SingleCoreM: 16, SingleCoreN: 16, SingleCoreK: 16, BaseM: 16, BaseN: 16, BaseK: 16,
				DepthA1: 1, DepthB1: 1, StepM: 1, StepN: 1, StepKa: 1, StepKb: 1, DbL0A: 1, DbL0B: 1, DbL0C: 1,
			})
			throughL1(k, ascend.TSCM, func(l1 ascend.LocalTensor[int16]) { call(l1, inUB[int16](k, 0)) })
		})
	}
	onStages(t, ir.A2, func(s *stage) {
		p := drawNd2Nz(s, 1, 2, s.wantGM[stageDst:], s.ub)
		viaTSCM(s, func(l1, ub ascend.LocalTensor[int16]) { ascend.DataCopy(l1, ub, p) })

		p = drawNd2Nz(s, 1, 2, s.wantGM[stageDst:], s.ub)
		viaTSCM(s, func(l1, ub ascend.LocalTensor[int16]) {
			ascend.DataCopyPad(l1, ub, ascend.DataCopyExtParams{BlockLen: 1000}, p)
		})

		copy(s.wantGM[stageDst:], s.ub[:96])
		viaTSCM(s, func(l1, ub ascend.LocalTensor[int16]) { ascend.DataCopy(l1, ub, 48) })
	})
}

func TestPaddedCopyIntoL1On950(t *testing.T) {
	var seen []sim.Access
	simtest.Run(t, staged(t, func(k actor) {
		ascend.DataCopyPad(placed[int8](k, ascend.A1, 64), inGM[int8](k, 0), ascend.DataCopyExtParams{BlockLen: 33}, ascend.DataCopyPadExtParams{})
	}), sim.Config{Chip: ir.Ascend950, Observe: func(a sim.Access) {
		if a.Memory == ir.L1 {
			seen = append(seen, a)
		}
	}}, sim.Input(make([]uint8, stageBytes)), sim.Input(make([]uint8, stageBytes)), kfcWorkspace)
	if len(seen) != 1 || seen[0].Lo != 64 || seen[0].Hi != 128 {
		t.Errorf("L1 saw %+v", seen)
	}
}

// A product of zeros shows the bias that it starts from.
func TestBiasWidensOnItsWayToTheTable(t *testing.T) {
	onStages(t, ir.A2, func(s *stage) {
		clear(s.gm[stageAux:stageDst])
		for i := range 64 {
			memory.Cast[ascend.Half](s.gm)[i] = numfmt.ToFloat16(s.NormFloat64())
		}
		s.settle()
		for i := range 64 {
			memory.Cast[float32](s.wantGM[stageDst:])[i] = memory.Cast[ascend.Half](s.gm)[i].Float32()
		}
		s.perform(func(k actor) {
			l1, bias := placed[ascend.Half](k, ascend.C1, 0), ascend.NewLocalTensor[float32](k.Builder, ascend.C2, 0, 64)
			a, b, c := placed[ascend.Half](k, ascend.A2, 0), placed[ascend.Half](k, ascend.B2, 0), placed[float32](k, ascend.CO1, 0)
			ascend.DataCopy(l1, inGM[ascend.Half](k, 0), 64)
			ascend.LoadData(a, inGM[ascend.Half](k, stageAux), ascend.LoadData2DParams{RepeatTimes: 1})
			ascend.LoadData(b, inGM[ascend.Half](k, stageAux), ascend.LoadData2DParams{RepeatTimes: 4})
			k.drain()
			ascend.DataCopy(bias, l1, ascend.DataCopyParams{BlockCount: 2, BlockLen: 1})
			k.drain()
			ascend.MmadWithBias(c, a, b, bias, ascend.MmadParams{M: 16, N: 64, K: 16, CmatrixInitVal: false})
			k.drain()
			ascend.Fixpipe(inGM[float32](k, stageDst), c, ascend.FixpipeParamsV220{NSize: 64, MSize: 1, SrcStride: 16, DstStride: 64}, ascend.CfgRowMajor)
		})
	})
}

func TestSlicedCopies(t *testing.T) {
	onStages(t, ir.A2, func(s *stage) { // the vendor's example: columns 16 to 39 and 47 to 70 of rows 0 and 2
		for i := range 96 {
			moveElement(s.wantUB, i, s.gm, i/48*2*87+16+i%48+i%48/24*7, 4)
		}
		s.perform(func(k actor) {
			ascend.DataCopy(inUB[float32](k, 0), inGM[float32](k, 0),
				[]ascend.SliceInfo{{EndIndex: 47, BurstLen: 3, ShapeValue: 48}, {EndIndex: 1, BurstLen: 1, ShapeValue: 2}},
				[]ascend.SliceInfo{{StartIndex: 16, EndIndex: 70, Stride: 7, BurstLen: 3, ShapeValue: 87}, {EndIndex: 2, Stride: 1, BurstLen: 1, ShapeValue: 3}}, 2)
		})
	})
	onStages(t, ir.A2, func(s *stage) {
		var dense, sparse []ascend.SliceInfo
		places, step := []int{0}, 1
		for axis := range s.between(1, 4) {
			length, runs, start, gap := 1+15*(1-min(axis, 1)), s.between(1, 3), s.IntN(2), s.IntN(2)
			end := start + runs*(length+gap) - gap - 1
			dense = append(dense, ascend.SliceInfo{EndIndex: runs*length - 1, BurstLen: 1, ShapeValue: runs * length})
			sparse = append(sparse, ascend.SliceInfo{StartIndex: start, EndIndex: end, Stride: gap, BurstLen: 1, ShapeValue: end + 2})
			var more []int
			for i := range runs * length {
				for _, place := range places {
					more = append(more, place+(start+i+i/length*gap)*step)
				}
			}
			places, step = more, step*(end+2)
		}
		for i, place := range places {
			moveElement(s.wantGM, place, s.ub, i, 2)
		}
		s.perform(func(k actor) { ascend.DataCopy(inGM[int16](k, 0), inUB[int16](k, 0), sparse, dense, len(dense)) })
	})
}

func TestEnhancedCopyIsPlainOnA2(t *testing.T) {
	onStages(t, ir.A2, func(s *stage) {
		copy(s.wantUB, s.gm[:64])
		s.perform(func(k actor) {
			ascend.DataCopy(inUB[int32](k, 0), inGM[int32](k, 0), ascend.DataCopyParams{BlockLen: 2},
				ascend.DataCopyEnhancedParams{BlockMode: ascend.BlockModeMatrix, IsRelu: true})
		})
	})
}

// leavesL0C checks the enhanced copy of two bursts against a formula. Parameter i scales by 2 to the power of −(i%3),
// and shifts by i%3+1.
func leavesL0C[T ascend.Element](scale ascend.DeqScale, formula func(x float64, i int) T) func(*stage) {
	return func(s *stage) {
		matrix, relu, store, size := s.coin(), s.coin(), s.IntN(3), ascend.SizeOf[T]()
		sums, halves, words := memory.Cast[int32](s.ub[:stageAux]), memory.Cast[ascend.Half](s.ub[stageAux:]), memory.Cast[uint64](s.ub[stageAux+32:])
		for i := range sums {
			sums[i] %= 300
		}
		for i := range 32 {
			halves[i%16] = numfmt.ToFloat16(math.Ldexp(1, -(i % 16 % 3)))
			words[i] = uint64(numfmt.NewScaleWord(float32(math.Ldexp(1, -(i%3))), 0, size == 1)) | uint64(i%3)<<32
		}
		p := ascend.DataCopyEnhancedParams{
			BlockMode: ascend.BlockModeVector, DeqScale: scale, IsRelu: relu, SidStoreMode: store, DeqValue: words[1], DeqTensorAddr: stageAux + 32,
		}
		if scale == ascend.Deq || scale == ascend.VDeq {
			p.DeqValue, p.DeqTensorAddr = uint16(halves[1]), stageAux
		}
		rows, srcPitch, dstPitch, skip := 2, 256, 16, 0
		if matrix {
			p.BlockMode, rows, srcPitch = ascend.BlockModeMatrix, 32, 16
		}
		if size == 1 && store < 2 {
			dstPitch, skip = 32, 16*store
		}
		s.settle()
		for i := range 2 * rows * 16 {
			burst, row, lane := i/16/rows, i/16%rows, i%16
			x := float64(sums[burst*3*256+row*srcPitch+lane])
			if relu {
				x = max(x, 0)
			}
			parameter := map[ascend.DeqScale]int{ascend.Deq: 1, ascend.Deq8: 1, ascend.Deq16: 1, ascend.VDeq: lane, ascend.VDeq8: 16*burst + lane, ascend.VDeq16: 16*burst + lane}[scale]
			memory.Cast[T](s.wantUB[stageDst:])[burst*(rows*dstPitch+32/size)+row*dstPitch+skip+lane] = formula(x, parameter)
		}
		s.perform(func(k actor) {
			pipe := ascend.NewTPipe(k.Builder)
			results := ascend.NewTQue[int32](k.Builder, "results", ascend.CO1, 1)
			pipe.InitQueue(results, 1, 6<<10)
			l0c := results.AllocTensor()
			ascend.DataCopy(l0c, inUB[int32](k, 0), ascend.DataCopyParams{BlockLen: 6}, ascend.DataCopyEnhancedParams{BlockMode: ascend.BlockModeMatrix})
			ascend.DataCopy(placed[T](k, ascend.CO2, stageDst), l0c, ascend.DataCopyParams{BlockCount: 2, BlockLen: 2, SrcStride: 1, DstStride: 1}, p)
			results.FreeTensor(l0c)
		})
	}
}

func TestEnhancedCopyDequantisesOn310P(t *testing.T) {
	toHalf := func(x float64, i int) ascend.Half { return numfmt.ToFloat16(math.Ldexp(x, -(i % 3))) }
	toByte := func(x float64, i int) int8 { return int8(min(max(math.RoundToEven(math.Ldexp(x, -(i%3))), -128), 127)) }
	shifted := func(x float64, i int) int16 { return int16(x) >> (i%3 + 1) }
	for _, test := range []func(*stage){
		leavesL0C(ascend.DeqNone, func(x float64, _ int) int32 { return int32(x) }),
		leavesL0C(ascend.Deq, toHalf), leavesL0C(ascend.VDeq, toHalf), leavesL0C(ascend.Deq16, toHalf), leavesL0C(ascend.VDeq16, toHalf),
		leavesL0C(ascend.Deq16, shifted), leavesL0C(ascend.VDeq16, shifted), leavesL0C(ascend.Deq8, toByte), leavesL0C(ascend.VDeq8, toByte),
	} {
		onStages(t, ir.Inference, test)
	}
}
