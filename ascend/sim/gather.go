package sim

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

const (
	repeatBlocks = repeatBytes / blockBytes
	offsetBytes  = 4
)

func simulateGathers() {
	simulate(broadcastBlocks, ir.Brcb)
	simulate(copyLanes, ir.Copy...)
	simulate(func(c *core) { c.moveByOffsets(false) }, ir.Gather...)
	simulate(func(c *core) { c.moveByOffsets(true) }, ir.Scatter...)
	simulate(gatherBlocks, ir.Gatherb)
	simulate(gatherMask, ir.GatherMask, ir.GatherMaskBits)
}

// claimAt returns the bytes of v from the least offset to so many after the greatest.
func claimAt(v view, offsets []int, bytes int) claim {
	least := slices.Min(offsets)
	v.addr += least
	return claim{v, slices.Max(offsets) - least + bytes}
}

// writeBlocks declares that eight blocks of argument 0 are written in each repeat, and has set fill each.
func (c *core) writeBlocks(repeats, blockStride, repeatStride int, set func(block []byte, i int)) claim {
	blocks := run(0, blockBytes).times(repeatBlocks, blockStride*blockBytes).times(repeats, repeatStride*blockBytes)
	to := c.write(c.tensor(0), blocks)
	for i := range repeats * repeatBlocks {
		set(to[(i/repeatBlocks*repeatStride+i%repeatBlocks*blockStride)*blockBytes:][:blockBytes], i)
	}
	_, bytes := blocks.extent()
	return claim{c.tensor(0), bytes}
}

func broadcastBlocks(c *core) {
	src, repeats, p := c.tensor(1), c.int(2), plain.DecodeBrcbRepeatParams(c.words(3))
	size := src.elem.Size()
	from := c.read(src, run(0, repeats*repeatBlocks*size))
	written := c.writeBlocks(repeats, c.within("dstBlkStride", p.DstBlkStride, 1, 65535), p.DstRepStride, func(block []byte, i int) {
		fill(block, src.elem, scalarAt(src.elem, from[i*size:]))
	})
	c.checkApart(written, c.claim("src", repeats*repeatBlocks))
	c.spend(vectorStartCycles + repeats)
}

func copyLanes(c *core) {
	p := plain.DecodeCopyRepeatParams(c.words(4))
	operands := []vector{
		strided(c.tensor(0), p.DstStride, c.within("dstRepeatSize", p.DstRepeatSize, 0, maxBursts)),
		strided(c.tensor(1), p.SrcStride, c.within("srcRepeatSize", p.SrcRepeatSize, 0, maxBursts)),
	}
	move := func(dst []byte, sources [2][]byte, _ int) { copy(dst, sources[0]) }
	l := c.activeLanes(widthOf(operands[0].elem))
	if !vectorMasks.of(c).counter {
		c.sweep(l, operands, 1, move)
		return
	}
	// Unlike other calls, this one has the count in each repeat, however many blocks that takes.
	for repeat := range c.int(3) {
		once := slices.Clone(operands)
		for i := range once {
			once[i].addr += repeat * once[i].repeat
			once[i].repeat = repeatBlocks * once[i].block
		}
		c.sweep(l, once, 1, move)
	}
}

// offsets returns n of argument 2's, from the first on, each with a base added and a multiple of unit.
func (c *core) offsets(first, n, base, unit int) []int {
	raw, all := c.read(c.tensor(2), run(first*offsetBytes, n*offsetBytes)), make([]int, n)
	for i := range all {
		if all[i] = base + int(scalarAt(tensor.Uint32, raw[(first+i)*offsetBytes:])); all[i]%unit != 0 {
			c.fail(Misaligned, nil, "takes offsets in bytes that are multiples of %d, but number %d leads to byte %d", unit, first+i, all[i])
		}
	}
	return all
}

// declareAt passes so many bytes at each offset of v to c.read or c.write. It returns v's memory, and how many offsets differ.
func declareAt(v view, offsets []int, bytes int, access func(view, span) []byte) (raw []byte, distinct int) {
	sorted := slices.Compact(slices.Sorted(slices.Values(offsets)))
	for first, i := 0, 0; i < len(sorted); i++ {
		if i+1 == len(sorted) || sorted[i+1] > sorted[i]+bytes {
			raw, first = access(v, run(sorted[first], sorted[i]+bytes-sorted[first])), i+1
		}
	}
	return raw, len(sorted)
}

// moveByOffsets is Gather or Scatter: one side lies in lanes, and the other at offsets.
func (c *core) moveByOffsets(scatters bool) {
	const lanesPerCycle = 5
	dst, src := c.tensor(0), c.tensor(1)
	size, l := dst.elem.Size(), c.activeLanes(widthOf(dst.elem))
	stride := c.option(either(scatters, "srcRepStride", "dstRepStride"), repeatBlocks) * blockBytes
	var to, from []int
	for repeat := range l.allRepeats() {
		for _, s := range l.in(repeat) {
			from = append(from, c.offsets(repeat*l.width+s.lo, s.hi-s.lo, c.int(3), size)...)
			for lane := s.lo; lane < s.hi; lane++ {
				to = append(to, repeat*stride+lane*size)
			}
		}
	}
	if len(to) == 0 {
		return
	}
	if scatters {
		to, from = from, to
	}
	in, _ := declareAt(src, from, size, c.read)
	out, distinct := declareAt(dst, to, size, c.write)
	if !scatters {
		c.checkApart(claimAt(dst, to, size), claimAt(src, from, size))
	} else if distinct < len(to) {
		c.warn(Overlap, nil, "writes some elements of %v twice, in no known order", dst)
	}
	for i := range to {
		copy(out[to[i]:][:size], in[from[i]:])
	}
	c.spend(vectorCycles(len(to), lanesPerCycle))
}

func gatherBlocks(c *core) {
	const cyclesPerRepeat = 3
	src, repeats, p := c.tensor(1), c.int(3), plain.DecodeGatherRepeatParams(c.words(4))
	if repeats == 0 {
		return
	}
	offsets := c.offsets(0, repeats*repeatBlocks, 0, blockBytes)
	from, _ := declareAt(src, offsets, blockBytes, c.read)
	written := c.writeBlocks(repeats, max(p.DstBlkStride, 1), p.DstRepStride, func(block []byte, i int) { copy(block, from[offsets[i]:]) })
	c.checkApart(written, claimAt(src, offsets, blockBytes))
	c.spend(vectorStartCycles + cyclesPerRepeat*repeats)
}

// lanePatterns has a bit for each of eight lanes.
var lanePatterns = [...]byte{1: 0x55, 0xaa, 0x11, 0x22, 0x44, 0x88, 0xff}

func gatherMask(c *core) {
	const bytesPerCycle = 128
	src, p := c.tensor(1), plain.DecodeGatherMaskParams(c.words(5))
	size, width, counted := src.elem.Size(), widthOf(src.elem), c.bits(3) != 0
	l := lanes{repeats: p.RepeatTimes, mask: []stretch{{0, either(counted, c.int(4), width)}}}
	if counted && c.machine.Chip.Family == table.Atlas310P {
		l = firstLanes(c.int(4), width)
	}
	v := strided(src, p.Src0BlockStride, p.Src0RepeatStride)
	var packed []byte
	seen := 0
	for repeat := range l.allRepeats() {
		n := l.in(repeat)[0].hi
		c.within("number of lanes", n, 0, c.machine.Chip.Bytes[ir.UB])
		selects := c.patternOf(repeat*p.Src1RepeatStride*blockBytes, n)
		for piece := range v.pieces(l.in(repeat)) {
			start := repeat*v.repeat + piece.offset
			from, whole := c.glance(src, run(start, piece.bytes)), true
			src.visitHoles(start, start+piece.bytes, func(int, int) { whole = false })
			for at := 0; at < piece.bytes; at += size {
				if !selects((piece.packed + at) / size) {
					continue
				}
				if !whole {
					c.read(src, run(start+at, size))
				}
				packed = append(packed, from[start+at:][:size]...)
			}
		}
		if seen += n * size; len(packed) > c.machine.Chip.Bytes[ir.UB] {
			break // the write reports it
		}
	}
	copy(c.write(c.tensor(0), run(0, len(packed))), packed)
	c.result().bits, *packedBytes.of(c) = uint64(len(packed)/size), len(packed)
	*vectorMasks.of(c) = maskRegister{inactive: [2]uint64{^c.bits(4), ^uint64(0)}}
	c.spend(vectorCycles(seen, bytesPerCycle))
}

// patternOf says which of n lanes GatherMask selects. A tensor has their bits from that byte on.
func (c *core) patternOf(start, n int) func(lane int) bool {
	if c.op.Call == ir.GatherMaskBits {
		raw := c.read(c.tensor(2), run(start, arith.CeilDiv(n, 8)))
		return func(lane int) bool { return raw[start+lane/8]>>(lane%8)&1 != 0 }
	}
	last := len(lanePatterns) - either(c.machine.Chip.Family == table.Atlas310P, 2, 1)
	bits := lanePatterns[c.within("pattern", c.int(2), 1, last)]
	return func(lane int) bool { return bits>>(lane%8)&1 != 0 }
}
