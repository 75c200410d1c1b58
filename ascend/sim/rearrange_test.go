package sim_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

func blockMoves[T ascend.Element](s *stage) {
	size, repeats, block := ascend.SizeOf[T](), s.IntN(5), s.between(1, 3)
	stride, offsets := 8*block+s.IntN(3), memory.Cast[uint32](s.ub[stageAux:stageDst])
	for i := range offsets {
		offsets[i] = offsets[i] % 100 * 32
	}
	s.settle()
	for i := range 8 * repeats * 32 / size {
		n := i * size / 32
		moveElement(s.wantUB[stageDst+(n/8*stride+n%8*block)*32:], i%(32/size), s.ub, n, size)
	}
	s.perform(func(k actor) {
		ascend.Brcb(inUB[T](k, stageDst), inUB[T](k, 0), repeats, ascend.BrcbRepeatParams{DstBlkStride: block, DstRepStride: stride})
	})

	for n := range 8 * repeats {
		moveElement(s.wantUB[stageDst:], n/8*stride+n%8*block, s.ub, int(offsets[n]/32), 32)
	}
	s.perform(func(k actor) {
		ascend.Gatherb(inUB[T](k, stageDst), inUB[T](k, 0), inUB[uint32](k, stageAux), repeats, ascend.GatherRepeatParams{DstBlkStride: block, DstRepStride: stride})
	})
}

func laneMoves[T ascend.Element](s *stage) {
	size := ascend.SizeOf[T]()
	c0, width, repeats, base := 32/size, 256/size, s.between(1, 4), s.IntN(9)
	mask, offsets := [2]uint64{s.Uint64(), s.Uint64() * uint64(width/128)}, memory.Cast[uint32](s.ub[stageAux:stageDst])
	order := s.Perm(len(offsets) / 2)
	for i, place := range order {
		offsets[i] = uint32(place * size)
	}
	eachLane := func(do func(repeat, lane int)) {
		for i := range repeats * width {
			if lane := i % width; mask[lane/64]>>(lane%64)&1 != 0 {
				do(i/width, lane)
			}
		}
	}
	s.settle()
	eachLane(func(r, e int) { moveElement(s.wantUB[stageDst:], r*9*c0+e, s.ub, base+order[r*width+e], size) })
	s.perform(func(k actor) {
		ascend.Gather(inUB[T](k, stageDst), inUB[T](k, 0), inUB[uint32](k, stageAux), base*size, mask, repeats, 9)
	})

	count := s.IntN(700)
	for i, place := range order[:count] {
		moveElement(s.wantUB[stageDst:], i, s.ub, base+place, size)
	}
	s.perform(func(k actor) {
		ascend.Gather(inUB[T](k, stageDst), inUB[T](k, 0), inUB[uint32](k, stageAux), base*size, count)
	})

	strides := ascend.CopyRepeatParams{DstStride: 2, SrcStride: 1, DstRepeatSize: 200, SrcRepeatSize: 3}
	copied := func(r, e int) { moveElement(s.wantUB[stageDst:], (r*200+e/c0*2)*c0+e%c0, s.ub, r*3*c0+e, size) }
	eachLane(copied)
	s.perform(func(k actor) { ascend.Copy(inUB[T](k, stageDst), inUB[T](k, 0), mask, repeats, strides) })
	for i := range repeats * count {
		copied(i/count, i%count)
	}
	s.perform(func(k actor) {
		ascend.SetMaskCount(k.Builder)
		ascend.SetVectorMask[T](k.Builder, ascend.MaskCounter, count)
		ascend.Copy(inUB[T](k, stageDst), inUB[T](k, 0), ascend.MaskPlaceholder, repeats, strides)
	})

	s.chip = ir.Inference
	for i, place := range order[:count] {
		moveElement(s.wantUB[stageDst:], base+place, s.ub, i, size)
	}
	s.perform(func(k actor) {
		ascend.Scatter(inUB[T](k, stageDst), inUB[T](k, 0), inUB[uint32](k, stageAux), base*size, count)
	})
}

func packing[T ascend.Element](s *stage) {
	size := ascend.SizeOf[T]()
	for pattern := range 8 {
		c0, counted, lanes, repeats, block := 32/size, s.coin(), 256/size, s.between(1, 3), s.between(1, 2)
		if counted {
			lanes = s.between(1, 300)
		}
		kept := 0
		for i := range repeats * lanes {
			r, e := i/lanes, i%lanes
			if [...]bool{s.ub[stageAux+r*32+e/8]>>(e%8)&1 != 0, e%2 == 0, e%2 == 1, e%4 == 0, e%4 == 1, e%4 == 2, e%4 == 3, true}[pattern] {
				moveElement(s.wantUB[stageDst:], kept, s.ub, (r*5+e/c0*block)*c0+e%c0, size)
				kept++
			}
		}
		s.perform(func(k actor) {
			var selector ascend.Value = pattern
			if pattern == 0 {
				selector = inUB[T](k, stageAux)
			}
			n := ascend.GatherMask(inUB[T](k, stageDst), inUB[T](k, 0), selector, counted, lanes,
				ascend.GatherMaskParams{Src0BlockStride: block, RepeatTimes: repeats, Src0RepeatStride: 5, Src1RepeatStride: 1})
			k.Assert(k.IsAIC().Or(n.Eq(kept)), "kept %u", n)
		})
	}
}

func TestGathersAndCopies(t *testing.T) {
	for _, test := range []func(*stage){blockMoves[uint16], blockMoves[uint32], laneMoves[uint16], laneMoves[float32], packing[uint16], packing[uint32]} {
		onStages(t, ir.A2, test)
	}
}

func sorting[T ascend.Element](encode func(float64) T) func(*stage) {
	return func(s *stage) {
		size, scores := ascend.SizeOf[T](), make([]float64, 256)
		for i := range scores {
			scores[i] = float64(s.IntN(40)-20) / 4
			memory.Cast[T](s.ub)[i] = encode(scores[i])
		}
		// sorted writes the records of some scores in order, and returns that order.
		sorted := func(to []byte, order []int) []int {
			order = slices.Clone(order)
			slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
			for i, j := range order {
				clear(to[8*i:][:4])
				moveElement(to[8*i:], 0, s.ub, j, size)
				moveElement(to[8*i:], 1, s.ub[stageAux:], j, 4)
			}
			return order
		}
		s.settle()
		var runs [8][]int
		for i := range scores {
			runs[i/32] = append(runs[i/32], i)
		}
		for i := range runs {
			runs[i] = sorted(s.wantUB[stageDst+256*i:], runs[i])
		}
		sorted(s.wantUB[stageDst+4096:], slices.Concat(runs[:4]...))
		sorted(s.wantUB[stageDst+4096+1024:], slices.Concat(runs[4:]...))

		lists, lengths, taken := s.between(2, 4), [4]ascend.Value{}, [4]int{}
		var parts []int
		for i := range lists {
			lengths[i] = s.between(1, 32)
			parts = append(parts, runs[i][:lengths[i].(int)]...)
		}
		order := sorted(s.wantUB[stageDst+8192:], parts)
		for i, j := range order {
			if taken[j/32]++; taken[j/32] == lengths[j/32] {
				sorted(s.wantUB[stageDst+12288:], order[:i+1])
				break
			}
		}
		s.perform(func(k actor) {
			at := func(offset int) ascend.LocalTensor[T] { return inUB[T](k, stageDst+offset) }
			four := ascend.MrgSortSrcList{Src1: at(0), Src2: at(256), Src3: at(512), Src4: at(768)}
			ascend.Sort32(at(0), inUB[T](k, 0), inUB[uint32](k, stageAux), 8)
			ascend.MrgSort(at(4096), four,
				ascend.MrgSort4Info{ElementLengths: [4]ascend.Value{32, 32, 32, 32}, ValidBit: 15, RepeatTimes: 2})
			ascend.MrgSort(at(8192), four, ascend.MrgSort4Info{ElementLengths: lengths, ValidBit: 1<<lists - 1})
			ascend.MrgSort(at(12288), four, ascend.MrgSort4Info{ElementLengths: lengths, ValidBit: 1<<lists - 1, IfExhaustedSuspension: true})
			for i, n := range ascend.GetMrgSortResult(k.Builder) {
				k.Assert(k.IsAIC().Or(n.Eq(taken[i])), "took %u of run %d", n, i)
			}
		})
	}
}

func TestSorting(t *testing.T) {
	onStages(t, ir.A2, sorting(numfmt.ToFloat16))
	onStages(t, ir.A2, sorting(func(x float64) float32 { return float32(x) }))
}

func transposing[T ascend.Element](s *stage) {
	size := ascend.SizeOf[T]()
	n, c, h, w, toNHWC := s.between(1, 3), s.between(1, 9), s.between(1, 2), 32, s.coin()
	p := ascend.TransposeParamsExt{NSize: n, CSize: c, HSize: h, WSize: w, TransposeType: ascend.TransposeNHWC2NCHW}
	for i := range n * c * h * w {
		if j := (i/(c*h*w)*h*w+i%(h*w))*c + i/(h*w)%c; toNHWC {
			p.TransposeType = ascend.TransposeNCHW2NHWC
			moveElement(s.wantUB[stageDst:], j, s.ub, i, size)
		} else {
			moveElement(s.wantUB[stageDst:], i, s.ub, j, size)
		}
	}
	s.perform(func(k actor) {
		ascend.Transpose(inUB[T](k, stageDst), inUB[T](k, 0), ascend.NewLocalTensor[uint8](k.Builder, ascend.VecCalc, stageBytes, 19<<10), p)
	})

	repeats, dstHigh, srcHigh, from, to := s.between(1, 3), s.IntN(2), s.IntN(2), s.Perm(16), s.Perm(16)
	for i := range 16 {
		memory.Cast[uint64](s.ub[stageAux:])[i], memory.Cast[uint64](s.ub[stageAux:])[16+i] = uint64(stageDst+to[i]*32), uint64(from[i]*128)
	}
	s.settle()
	for form := range 3 {
		for r := range repeats {
			r += 1 - min(repeats-1, 1) // a single repeat adds its strides
			for i := range 16 {
				for j := range min(16, 32/size) {
					block, lane, column := j, i, j
					switch size {
					case 1:
						lane, column = 16*dstHigh+i, 16*srcHigh+j
					case 4:
						block, lane = 2*j+i/8, i%8
					}
					moveElement(s.wantUB[stageDst+(to[block]+16*r)*32:], lane, s.ub[from[i]*128+r*32:], column, size)
				}
			}
		}
		s.perform(func(k actor) {
			var dst, src [16]ascend.LocalTensor[T]
			var dstAt, srcAt [16]ascend.Scalar[uint64]
			for i := range dst {
				dst[i], src[i] = inUB[T](k, stageDst+to[i]*32), inUB[T](k, from[i]*128)
				dstAt[i], srcAt[i] = dst[i].GetPhyAddr(), src[i].GetPhyAddr()
			}
			p := ascend.TransDataTo5HDParams{DstHighHalf: dstHigh == 1, SrcHighHalf: srcHigh == 1, RepeatTimes: repeats, DstRepStride: 16, SrcRepStride: 1}
			switch form {
			case 0:
				ascend.TransDataTo5HD(dst, src, p)
			case 1:
				ascend.TransDataTo5HDAt[T](k.Builder, dstAt, srcAt, p)
			default:
				ascend.TransDataTo5HDAt[T](k.Builder, inUB[uint64](k, stageAux), inUB[uint64](k, stageAux+128), p)
			}
		})
	}
}

func TestTranspositions(t *testing.T) {
	onStages(t, ir.A2, transposing[int8])
	onStages(t, ir.A2, transposing[ascend.Half])
	onStages(t, ir.A2, transposing[float32])
	onStages(t, ir.A2, func(s *stage) {
		for i := range 256 {
			moveElement(s.wantUB, i, s.ub, i%16*16+i/16, 2)
			moveElement(s.wantUB[stageDst:], i, s.ub, i, 2)
		}
		s.perform(func(k actor) {
			tile := inUB[uint16](k, 0)
			ascend.Transpose(tile, tile)
			ascend.Transpose(inUB[uint16](k, stageDst), tile, inUB[uint8](k, stageAux), ascend.TransposeParamsExt{HSize: 16, WSize: 16})
		})
	})
}
