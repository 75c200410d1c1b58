package sim

import (
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/ir"
)

const maxBursts = 4095

func init() {
	simulate(copyCount, ir.DataCopy)
	simulate(func(c *core) { c.copyBlocks(plain.DecodeDataCopyParams(c.words(2))) }, ir.DataCopyBursts)

	short := func(c *core) plain.DataCopyExtParams {
		p := plain.DecodeDataCopyParams(c.words(2))
		return plain.DataCopyExtParams{BlockCount: p.BlockCount, BlockLen: p.BlockLen, SrcStride: p.SrcStride, DstStride: p.DstStride}
	}
	simulate(func(c *core) {
		c.padIn(plain.DecodeDataCopyExtParams(c.words(2)), plain.DecodeDataCopyPadExtParams(c.words(3)))
	}, ir.DataCopyPadIn)
	simulate(func(c *core) {
		c.padIn(short(c), plain.DataCopyPadExtParams(plain.DecodeDataCopyPadParams(c.words(3))))
	}, ir.DataCopyPadInShort)
	simulate(func(c *core) { c.padOut(plain.DecodeDataCopyExtParams(c.words(2))) }, ir.DataCopyPadOut)
	simulate(func(c *core) { c.padOut(short(c)) }, ir.DataCopyPadOutShort)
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
	if c.pipe == ir.PipeV {
		c.spend(vectorCycles(b.count*b.bytes, repeatBytes))
	} else {
		c.spend(c.gmCycles(b.count, b.bytes))
	}
}

func copyCount(c *core) {
	dst := c.tensor(0)
	bytes := c.int(2) * dst.elem.Size()
	if rest := bytes % blockBytes; rest != 0 {
		bytes -= rest
		c.warn(RoundedDown, nil, "moves only %d of %d elements, as it rounds down to blocks of 32 bytes; DataCopyPad moves any number", bytes/dst.elem.Size(), c.int(2))
	}
	c.within("number of blocks", bytes/blockBytes, 0, 65535)
	c.copyBursts(dst, c.tensor(1), bursts{count: 1, bytes: bytes})
}

// copyBlocks copies argument 1 to argument 0.
func (c *core) copyBlocks(p plain.DataCopyParams) {
	c.copyBursts(c.tensor(0), c.tensor(1), bursts{
		count: c.within("blockCount", p.BlockCount, 0, maxBursts), bytes: p.BlockLen * blockBytes,
		dstPitch: (p.BlockLen + p.DstStride) * blockBytes, srcPitch: (p.BlockLen + p.SrcStride) * blockBytes,
	})
}

func (c *core) checkPadCopy(p plain.DataCopyExtParams) {
	c.within("blockCount", p.BlockCount, 0, maxBursts)
	if size := c.op.Args[0].Type.Elem.Size(); c.within("blockLen", p.BlockLen, 0, 1<<21-1)%size != 0 {
		c.fail(BadArgument, nil, "takes blockLen in bytes, and %d is not a multiple of the element's %d", p.BlockLen, size)
	}
}

func (c *core) padOut(p plain.DataCopyExtParams) {
	c.checkPadCopy(p)
	c.copyBursts(c.tensor(0), c.tensor(1), bursts{
		count: p.BlockCount, bytes: p.BlockLen,
		dstPitch: p.BlockLen + p.DstStride, srcPitch: alignUp(p.BlockLen, blockBytes) + p.SrcStride*blockBytes,
	})
}

type padValue struct {
	bits uint64
	set  bool
}

var padValues = newState[padValue]()

func (c *core) padIn(p plain.DataCopyExtParams, pad plain.DataCopyPadExtParams) {
	c.checkPadCopy(p)
	dst := c.tensor(0)
	size := dst.elem.Size()
	left := c.within("leftPadding", pad.LeftPadding, 0, blockBytes/size) * size
	right := c.within("rightPadding", pad.RightPadding, 0, blockBytes/size) * size
	if size == 8 && pad.IsPad && pad.PaddingValue != 0 {
		c.fail(BadArgument, nil, "can pad elements of 64 bits only with 0")
	}
	if p.BlockCount == 0 || p.BlockLen == 0 {
		return
	}
	end, width := left+p.BlockLen, alignUp(left+p.BlockLen+right, blockBytes)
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
