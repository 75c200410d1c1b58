package sim

import (
	"iter"
	"slices"

	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
)

// A vector is a tensor as the lanes of an instruction address it.
type vector struct {
	view
	bits     int // of a lane
	perBlock int // lanes
	skip     int // bytes before a block's first lane
	block    int // bytes from one block of a repeat to the next
	repeat   int // bytes from one repeat to the next
}

func laneBits(t tensor.DType) int { return t.Format().Bits() }

// widthOf returns the lanes in a repeat of such elements.
func widthOf(t tensor.DType) int { return 8 * repeatBytes / laneBits(t) }

// strided takes strides in blocks.
func strided(v view, block, repeat int) vector {
	bits := laneBits(v.elem)
	return vector{v, bits, 8 * blockBytes / bits, 0, block * blockBytes, repeat * blockBytes}
}

func dense(v view, width int) vector { return strided(v, 1, width*laneBits(v.elem)/8/blockBytes) }

// vectors gives the present call's destination and sources their strides, and returns the lanes in a repeat.
func (c *core) vectors(dst view, sources ...view) (all []vector, width int) {
	views, width := append([]view{dst}, sources...), repeatBytes
	for _, v := range views {
		width = min(width, widthOf(v.elem))
	}
	var strides [3][2]int
	switch params := c.place("repeatParams"); {
	case params >= 0 && c.op.Args[params].Type.Name == "UnaryRepeatParams":
		p := plain.DecodeUnaryRepeatParams(c.words(params))
		strides = [3][2]int{{p.DstBlkStride, p.DstRepStride}, {p.SrcBlkStride, p.SrcRepStride}}
	case params >= 0:
		p := plain.DecodeBinaryRepeatParams(c.words(params))
		strides = [3][2]int{{p.DstBlkStride, p.DstRepStride}, {p.Src0BlkStride, p.Src0RepStride}, {p.Src1BlkStride, p.Src1RepStride}}
	default:
		for i, v := range views {
			strides[i] = [2]int{1, dense(v, width).repeat / blockBytes}
		}
		strides[0] = [2]int{c.option("dstBlkStride", 1), c.option("dstRepStride", strides[0][1])}
	}
	for i, v := range views {
		all = append(all, strided(v, strides[i][0], strides[i][1]))
	}
	return all, width
}

func (v *vector) hasDenseBlocks() bool { return 8*v.block == v.perBlock*v.bits }

// A piece is active lanes that lie side by side: so many bytes, at an offset from their repeat's start,
// and at another among the repeat's lanes.
type piece struct{ offset, packed, bytes int }

func (v *vector) pieces(mask []stretch) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		for _, s := range mask {
			for lo, hi := s.lo, s.hi; lo < s.hi; lo, hi = hi, s.hi {
				if !v.hasDenseBlocks() {
					hi = min(hi, arith.AlignUp(lo+1, v.perBlock))
				}
				if !yield(piece{lo/v.perBlock*v.block + v.skip + lo%v.perBlock*v.bits/8, lo * v.bits / 8, (hi - lo) * v.bits / 8}) {
					return
				}
			}
		}
	}
}

// declare passes the bytes of the active lanes to c.read, c.write or the like.
func (v *vector) declare(l *lanes, access func(view, span) []byte) {
	for p := range v.pieces(l.mask) {
		access(v.view, run(p.offset, p.bytes).times(l.repeats, v.repeat))
	}
	for p := range v.pieces(l.in(l.repeats)) {
		access(v.view, run(l.repeats*v.repeat+p.offset, p.bytes))
	}
}

// gather puts the active lanes of a repeat side by side, and leaves the others' places as they are.
func (v *vector) gather(packed []byte, l *lanes, repeat int) {
	for p := range v.pieces(l.in(repeat)) {
		copy(packed[p.packed:][:p.bytes], v.bytes[v.addr+repeat*v.repeat+p.offset:])
	}
}

func (v *vector) scatter(packed []byte, l *lanes, repeat int) {
	for p := range v.pieces(l.in(repeat)) {
		copy(v.bytes[v.addr+repeat*v.repeat+p.offset:], packed[p.packed:][:p.bytes])
	}
}

// A laneFunc computes lanes that lie side by side, of which the first has that number among all of
// the instruction's. dst may be a source. If dst is read, it holds the old values.
type laneFunc func(dst []byte, sources [2][]byte, first int)

// chunkLanes is the most that a laneFunc gets at once.
const chunkLanes = 1024

var stagings = newState[[3][repeatBytes / 8]uint64]()

// sweep runs a vector instruction, with all its checks, that takes so many cycles for a repeat.
// The first operand is the destination.
func (c *core) sweep(l lanes, operands []vector, cycles int, f laneFunc) {
	if l.allRepeats() == 0 {
		return
	}
	dst, sources := &operands[0], operands[1:]
	c.checkLanes(&l, operands)
	for i := range sources {
		sources[i].declare(&l, c.read)
	}
	if c.op.Call.Operands[0].Access&ir.Reads != 0 {
		dst.declare(&l, c.read)
	}
	dst.declare(&l, c.write)
	count, direct := l.count()
	for i := range operands {
		v := &operands[i]
		apart := i == 0 || c.checkOverlap(dst, &l, v, &l)
		direct = direct && apart && v.hasDenseBlocks() && (l.allRepeats() == 1 || 8*v.repeat == l.width*v.bits)
	}
	if direct {
		inChunks(count, operands, f)
	} else {
		c.byRepeats(&l, operands, f)
	}
	c.spend(vectorStartCycles + l.allRepeats()*max(cycles, bankCycles(&l, dst, sources...)))
}

func inChunks(count int, operands []vector, f laneFunc) {
	for first := 0; first < count; first += chunkLanes {
		var parts [3][]byte
		for i := range operands {
			v := &operands[i]
			parts[i] = v.bytes[v.addr+first*v.bits/8:][:min(chunkLanes, count-first)*v.bits/8]
		}
		f(parts[0], [2][]byte(parts[1:]), first)
	}
}

func (c *core) byRepeats(l *lanes, operands []vector, f laneFunc) {
	for repeat := range l.allRepeats() {
		var parts [3][]byte
		for i := range operands {
			parts[i] = memory.Cast[byte](stagings.of(c)[i][:])[:l.end(repeat)*operands[i].bits/8]
			operands[i].gather(parts[i], l, repeat)
		}
		f(parts[0], [2][]byte(parts[1:]), repeat*l.width)
		operands[0].scatter(parts[0], l, repeat)
	}
}

func (c *core) checkLanes(l *lanes, operands []vector) {
	splitsByte := func(s stretch) bool { return s.lo%2 != 0 || s.hi%2 != 0 }
	for i := range operands {
		if operands[i].bits == 4 && (l.tail%2 != 0 || slices.ContainsFunc(l.mask, splitsByte)) {
			c.fail(BadArgument, nil, "takes the lanes of %v in pairs, since two share a byte", operands[i].view)
		}
	}
	if dst := &operands[0]; dst.block == 0 && l.in(0)[0].lo/dst.perBlock != (l.end(0)-1)/dst.perBlock {
		c.warn(BadArgument, nil, "writes all blocks of a repeat to one place, in no known order: the block stride of %v is 0", dst.view)
	}
}
