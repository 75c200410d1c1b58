package sim

import (
	"fmt"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/ir"
)

// tileBlocks is how many blocks the vector unit transposes at once.
const tileBlocks = 16

func simulateTranspositions() {
	simulate(func(c *core) { c.transposeMatrices(1, tileBlocks, tileBlocks) }, ir.Transpose)
	simulate(transposeAxes, ir.TransposeAxes)
	simulate(transposeBlocks, ir.TransDataTo5HD, ir.TransDataTo5HDAt, ir.TransDataTo5HDListed)
}

// transposeMatrices transposes n dense matrices from argument 1 to argument 0, and returns their bytes.
func (c *core) transposeMatrices(n, rows, columns int) int {
	elem := c.tensor(0).elem
	each := rows * columns * elem.Size()
	from := c.read(c.tensor(1), run(0, n*each))
	to := c.write(c.tensor(0), run(0, n*each))
	for at := 0; at < n*each; at += each {
		copy(to[at:], tile{elem: elem, rows: rows, cols: columns, data: from[at:]}.transposed().data)
	}
	c.spend(vectorCycles(n*each, repeatBytes))
	return n * each
}

func transposeAxes(c *core) {
	dst, p := c.tensor(0), plain.DecodeTransposeParamsExt(c.words(3))
	size, plane := dst.elem.Size(), p.HSize*p.WSize
	rows, columns, scratchTiles := p.CSize, plane, p.CSize+2
	switch p.TransposeType {
	case api.TransposeTypeNone:
		return
	case api.TransposeND2NDB16:
		if size != 2 || p.HSize != tileBlocks || p.WSize != tileBlocks {
			c.fail(BadArgument, nil, "takes 16×16 elements of 16 bits for %v, not %d×%d of %v", p.TransposeType, p.HSize, p.WSize, dst.elem)
		}
		c.transposeMatrices(1, tileBlocks, tileBlocks)
		return
	case api.TransposeNCHW2NHWC:
	case api.TransposeNHWC2NCHW:
		rows, columns, scratchTiles = plane, p.CSize, 2*p.CSize+1
	default:
		c.fail(BadArgument, nil, "does not do %v on any chip", p.TransposeType)
	}
	c.within("cSize", p.CSize, 0, maxBursts)
	if c.within("hSize × wSize", plane, 0, maxBursts)*size%blockBytes != 0 {
		c.fail(BadArgument, nil, "needs planes of whole blocks, not of %d bytes", plane*size)
	}
	bytes := c.transposeMatrices(p.NSize, rows, columns)
	c.checkApart(claim{dst, bytes}, claim{c.tensor(1), bytes})
	if bytes > 0 && c.machine.Chip.Family != table.Atlas310P {
		c.useScratch(scratchTiles*tileBlocks*blockBytes*either(size == 1, 2, 1), claim{dst, bytes}, claim{c.tensor(1), bytes})
	}
}

// blockList returns where the 16 blocks lie that argument i gives as tensors, as addresses, or as a tensor of addresses.
func (c *core) blockList(i int) (blocks [tileBlocks]view) {
	var raw []byte
	list := c.tensor(i)
	if c.op.Call == ir.TransDataTo5HDListed {
		raw = c.read(list, run(0, tileBlocks*list.elem.Size()))
	}
	for n := range blocks {
		switch role := fmt.Sprintf("%s[%d]", list.role, n); c.op.Call {
		case ir.TransDataTo5HD:
			blocks[n] = c.tensorIn(c.words(i)[n], role)
		case ir.TransDataTo5HDAt:
			blocks[n] = c.unifiedAt(c.words(i)[n], c.op.Elem(ir.T), role)
		default:
			blocks[n] = c.unifiedAt(scalarAt(list.elem, raw[n*list.elem.Size():]), c.op.Elem(ir.T), role)
		}
	}
	return blocks
}

func transposeBlocks(c *core) {
	dst, src, p := c.blockList(0), c.blockList(1), plain.DecodeTransDataTo5HDParams(c.words(2))
	size := c.op.Elem(ir.T).Size()
	width, dstAt, srcAt := blockBytes, 0, 0
	if size == 1 {
		width /= 2
		dstAt, srcAt = either(p.DstHighHalf, width, 0), either(p.SrcHighHalf, width, 0)
	}
	dstPitch, srcPitch := p.DstRepStride*blockBytes, p.SrcRepStride*blockBytes
	if p.RepeatTimes == 1 { // the hardware then starts a stride further on
		dstAt, srcAt = dstAt+dstPitch, srcAt+srcPitch
	}
	var to, from [tileBlocks][]byte
	for i := range from {
		from[i] = c.read(src[i], run(srcAt, width).times(p.RepeatTimes, srcPitch))
	}
	for i := range to {
		to[i] = c.write(dst[i], run(dstAt, width).times(p.RepeatTimes, dstPitch))
	}
	rows := newTile(c.op.Elem(ir.T), tileBlocks, width/size)
	for repeat := range p.RepeatTimes {
		for i := range from {
			copy(rows.data[i*width:][:width], from[i][srcAt+repeat*srcPitch:])
		}
		turned := rows.transposed().data
		for i := range to {
			copy(to[i][dstAt+repeat*dstPitch:][:width], turned[i*width:])
		}
	}
	c.spend(vectorCycles(p.RepeatTimes*tileBlocks*blockBytes, repeatBytes))
}
