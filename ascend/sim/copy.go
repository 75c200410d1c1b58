package sim

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
)

const maxBursts = 4095

func simulateCopies() {
	simulate(copyCount, ir.DataCopy)
	simulate(func(c *core) { c.copyBlocks(plain.DecodeDataCopyParams(c.words(2))) }, ir.DataCopyBursts)

	simulate(func(c *core) { c.padIn(plain.DecodeDataCopyPadExtParams(c.words(3))) }, ir.DataCopyPadIn)
	simulate(func(c *core) {
		c.padIn(plain.DataCopyPadExtParams(plain.DecodeDataCopyPadParams(c.words(3))))
	}, ir.DataCopyPadInShort)
	simulate(func(c *core) { c.copyBursts(c.tensor(0), c.tensor(1), c.burstsOut()) }, ir.DataCopyPadOut, ir.DataCopyPadOutShort)
	simulate(func(c *core) { *padValues.of(c) = padValue{c.bits(0), true} }, ir.SetPadValue)
}

// bursts are runs of bytes, each a pitch after the start of the last.
type bursts struct{ count, bytes, dstPitch, srcPitch int }

// copyBursts is one instruction that moves bytes unchanged.
func (c *core) copyBursts(dst, src view, b bursts) {
	if b.count == 0 || b.bytes == 0 {
		return
	}
	from := c.read(src, run(0, b.bytes).times(b.count, b.srcPitch))
	to := c.write(dst, run(0, b.bytes).times(b.count, b.dstPitch))
	for i := range b.count {
		c.put(dst, to[i*b.dstPitch:], from[i*b.srcPitch:][:b.bytes])
	}
	c.spend(c.copyCycles(dst, src, b.count, b.bytes))
}

func (c *core) copyCycles(dst, src view, bursts, bytes int) int {
	const tableStartCycles = 20
	switch {
	case c.pipe == ir.PipeV:
		return vectorCycles(bursts*bytes, repeatBytes)
	case src.kind == ir.L1 && dst.kind != ir.GM:
		return tableStartCycles + arith.CeilDiv(bursts*bytes, blockBytes)
	}
	return c.gmCycles(bursts, bytes)
}

// burstUnit returns the bytes in which a copy into a memory counts its length, and its gaps there.
func (c *core) burstUnit(dst ir.Memory) int {
	unit := blockBytes
	if dst == ir.BiasTable || dst == ir.FixpipeBuffer {
		if unit = ir.Alignment(dst); c.machine.Chip.Family == table.Ascend950 {
			unit /= 2
		}
	}
	return unit
}

func copyCount(c *core) {
	dst := c.tensor(0)
	bytes, unit := c.int(2)*dst.elem.Size(), c.burstUnit(dst.kind)
	if rest := bytes % unit; rest != 0 {
		c.warn(RoundedDown, nil, "moves only %d of %d elements, as it rounds down to blocks of %d bytes; DataCopyPad moves any number",
			(bytes-rest)/dst.elem.Size(), c.int(2), unit)
	}
	c.copyBlocks(plain.DataCopyParams{BlockCount: 1, BlockLen: c.within("number of blocks", bytes/unit, 0, 65535)})
}

// copyBlocks copies argument 1 to argument 0.
func (c *core) copyBlocks(p plain.DataCopyParams) {
	dst, src := c.tensor(0), c.tensor(1)
	unit := c.burstUnit(dst.kind)
	b := bursts{
		count: c.within("blockCount", p.BlockCount, 0, maxBursts), bytes: p.BlockLen * unit,
		dstPitch: (p.BlockLen + p.DstStride) * unit, srcPitch: p.BlockLen*unit + p.SrcStride*blockBytes,
	}
	if dst.kind == ir.BiasTable && b.bytes%ir.Alignment(ir.BiasTable) != 0 {
		c.fail(BadArgument, nil, "takes an even blockLen for the bias table, not %d", p.BlockLen)
	}
	c.awaitVectorFor(dst, src)
	if dst.elem == src.elem {
		c.copyBursts(dst, src, b)
	} else {
		c.widenBursts(dst, src, b)
	}
}

// awaitVectorFor supplies the flags with which the vendor's library starts a copy from UB to TSCM.
func (c *core) awaitVectorFor(dst, src view) {
	if src.kind == ir.UB && dst.kind == ir.L1 && !c.machine.Chip.Coupled {
		if !slices.ContainsFunc(c.machine.program.instructions, func(in *instruction) bool { return in.Name() == ir.RegistStaticMatmul.Name }) {
			c.warn(BadArgument, nil, "reaches L1 through Matmul's workspace, but the kernel has no RegistMatmulObj")
		}
		c.order(ir.PipeV, ir.PipeMTE3)
	}
}

// widenBursts turns bursts of 16-bit floats into float32, twice as long.
func (c *core) widenBursts(dst, src view, b bursts) {
	if b.count == 0 || b.bytes == 0 {
		return
	}
	dstPitch := b.dstPitch + b.bytes
	from := c.read(src, run(0, b.bytes).times(b.count, b.srcPitch))
	to := c.write(dst, run(0, 2*b.bytes).times(b.count, dstPitch))
	for i := range b.count {
		for at := 0; at < b.bytes; at += 2 {
			x, _ := ir.ConvertScalar(dst.elem, src.elem, scalarAt(src.elem, from[i*b.srcPitch+at:]))
			fill(to[i*dstPitch+2*at:][:4], dst.elem, x)
		}
	}
	c.spend(c.copyCycles(dst, src, b.count, b.bytes))
}

// byteParams returns argument 2 of DataCopyPad, which is either of two structs.
func (c *core) byteParams() plain.DataCopyParams {
	p := plain.DecodeDataCopyParams(c.words(2))
	if c.op.Args[2].Type.Name == "DataCopyExtParams" {
		wide := plain.DecodeDataCopyExtParams(c.words(2))
		p = plain.DataCopyParams{BlockCount: wide.BlockCount, BlockLen: wide.BlockLen, SrcStride: wide.SrcStride, DstStride: wide.DstStride}
	}
	c.within("blockCount", p.BlockCount, 0, maxBursts)
	if size := c.op.Args[0].Type.Elem.Size(); c.within("blockLen", p.BlockLen, 0, 1<<21-1)%size != 0 {
		c.fail(BadArgument, nil, "takes blockLen in bytes, and %d is not a multiple of the element's %d", p.BlockLen, size)
	}
	return p
}

// burstsOut returns the bursts that DataCopyPad takes out of UB.
func (c *core) burstsOut() bursts {
	p := c.byteParams()
	return bursts{
		count: p.BlockCount, bytes: p.BlockLen,
		dstPitch: p.BlockLen + p.DstStride, srcPitch: arith.AlignUp(p.BlockLen, blockBytes) + p.SrcStride*blockBytes,
	}
}

type padValue struct {
	bits uint64
	set  bool
}

var padValues = newState[padValue]()

func (c *core) padIn(pad plain.DataCopyPadExtParams) {
	p, dst := c.byteParams(), c.tensor(0)
	size := dst.elem.Size()
	left := c.within("leftPadding", pad.LeftPadding, 0, blockBytes/size) * size
	right := c.within("rightPadding", pad.RightPadding, 0, blockBytes/size) * size
	if size == 8 && pad.IsPad && pad.PaddingValue != 0 {
		c.fail(BadArgument, nil, "can pad elements of 64 bits only with 0")
	}
	if p.BlockCount == 0 || p.BlockLen == 0 {
		return
	}
	end, width := left+p.BlockLen, arith.AlignUp(left+p.BlockLen+right, blockBytes)
	dstPitch, srcPitch := width+p.DstStride*blockBytes, p.BlockLen+p.SrcStride
	from := c.read(c.tensor(1), run(0, p.BlockLen).times(p.BlockCount, srcPitch))
	to := c.write(dst, run(0, width).times(p.BlockCount, dstPitch))
	value := padValue{pad.PaddingValue, true}
	if !pad.IsPad && left+right > 0 {
		value = *padValues.of(c)
	}
	for i := range p.BlockCount {
		row := to[i*dstPitch:][:width]
		copy(row[left:end], from[i*srcPitch:])
		if left+right == 0 { // the hardware then repeats the first element, whatever isPad says
			value.bits = scalarAt(dst.elem, row)
		}
		fill(row[:left], dst.elem, value.bits)
		fill(row[end:], dst.elem, value.bits)
	}
	if !value.set {
		c.spoil(dst, run(0, left).times(p.BlockCount, dstPitch))
		c.spoil(dst, run(end, width-end).times(p.BlockCount, dstPitch))
	}
	c.spend(c.gmCycles(p.BlockCount, p.BlockLen))
}
