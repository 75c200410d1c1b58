package sim

import (
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

func simulateFractalCopies() {
	simulate(func(c *core) {
		c.awaitVectorFor(c.tensor(0), c.tensor(1))
		c.rowsToFractals(c.tensor(0), c.tensor(1), plain.DecodeNd2NzParams(c.words(2)))
	}, ir.DataCopyNd2Nz)
	simulate(fractalsToRows, ir.DataCopyNz2Nd)
	simulate(padToFractals, ir.DataCopyPadNd2Nz, ir.DataCopyPadNd2NzShort)
}

// padToFractals goes through a workspace in GM, as the vendor's library does.
func padToFractals(c *core) {
	dst, src, b, p := c.tensor(0), c.tensor(1), c.burstsOut(), plain.DecodeNd2NzParams(c.words(3))
	c.within("ndNum", p.NdNum, 1, 1)
	size := c.within("workspace of a size", max(b.count-1, 0)*b.dstPitch+b.bytes, 0, c.machine.Chip.Bytes[ir.L1])
	workspace := (&buffer{storage: &storage{kind: ir.GM, bytes: make([]byte, size), tracked: true}, hi: size}).view(src.elem)
	workspace.role = "the workspace"
	c.awaitVectorFor(dst, src)
	c.copyBursts(workspace, src, b)
	c.rowsToFractals(dst, workspace, p)
}

// fractalsToRows puts columns of 16 elements side by side.
func fractalsToRows(c *core) {
	const most, columnLanes = 8192, 16
	dst, src, p := c.tensor(0), c.tensor(1), plain.DecodeNz2NdParamsFull(c.words(2))
	c.within("nValue", p.NValue, 1, most)
	c.within("srcNdMatrixStride", p.SrcNdMatrixStride, 1, 512)
	c.within("srcNStride", p.SrcNStride, 0, maxBursts)
	if c.within("dValue", p.DValue, 1, most)%columnLanes != 0 {
		c.fail(BadArgument, nil, "takes a dValue that is a multiple of %d, not %d", columnLanes, p.DValue)
	}
	size := dst.elem.Size()
	width, columns, rowPitch := columnLanes*size, p.DValue/columnLanes, p.DstDStride*size
	for i := range c.within("ndNum", p.NdNum, 0, maxBursts) {
		srcAt, dstAt := i*p.SrcNdMatrixStride*columnLanes*width, i*p.DstNdMatrixStride*size
		from := c.read(src, run(srcAt, p.NValue*width).times(columns, p.SrcNStride*width))
		to := c.write(dst, run(dstAt, columns*width).times(p.NValue, rowPitch))
		for column := range columns {
			for n := range p.NValue {
				c.put(dst, to[dstAt+n*rowPitch+column*width:], from[srcAt+(column*p.SrcNStride+n)*width:][:width])
			}
			c.spend(c.gmCycles(p.NValue, width))
		}
	}
}

// rowsToFractals cuts matrices into columns a block wide, and fills the last with zeros.
func (c *core) rowsToFractals(dst, src view, p plain.Nd2NzParams) {
	const most = 16384
	matrices := maxBursts
	if src.kind == ir.UB {
		matrices = 1
	}
	if c.within("ndNum", p.NdNum, 0, matrices) == 0 || c.within("nValue", p.NValue, 0, most) == 0 || p.DValue == 0 {
		return
	}
	size, width := dst.elem.Size(), blockBytes
	emulated := dst.kind == ir.UB && c.machine.Chip.Family == table.AtlasA2
	if emulated {
		width = c.emulatedFractalWidth(dst.elem, p)
	}
	rowBytes, srcPitch := p.DValue*size, p.SrcDValue*size
	rowPitch := c.within("dstNzNStride", p.DstNzNStride, 0, most) * blockBytes
	columnPitch := c.within("dstNzC0Stride", p.DstNzC0Stride, 0, most) * blockBytes
	columns := arith.CeilDiv(rowBytes, width)
	for i := range p.NdNum {
		srcAt, dstAt := i*p.SrcNdMatrixStride*size, i*p.DstNzMatrixStride*size
		from := c.read(src, run(srcAt, rowBytes).times(p.NValue, srcPitch))
		to := c.write(dst, run(dstAt, width).times(p.NValue, rowPitch).times(columns, columnPitch))
		for n := range p.NValue {
			row := from[srcAt+n*srcPitch:][:rowBytes]
			for column := range columns {
				piece := to[dstAt+n*rowPitch+column*columnPitch:][:width]
				if done := copy(piece, row[column*width:]); done < width {
					clear(piece[done:])
				}
			}
		}
		if tail := rowBytes % width; emulated && tail != 0 {
			c.spoil(dst, run(dstAt+(columns-1)*columnPitch+tail, width-tail).times(p.NValue, rowPitch))
		}
	}
	c.spend(c.gmCycles(p.NdNum*p.NValue, rowBytes))
}

// emulatedFractalWidth returns the bytes of a column on the way into A2's UB. The vendor's library makes
// that copy of others, and it departs from its manual: this refuses the parameters for which it goes astray.
func (c *core) emulatedFractalWidth(elem tensor.DType, p plain.Nd2NzParams) int {
	const rowsAtOnce = 255
	width := blockBytes
	if elem == tensor.Float32 {
		width *= 2
	}
	if p.DstNzNStride*blockBytes != width {
		c.fail(BadArgument, nil, "of %v into UB needs a dstNzNStride of %d, not %d", elem, width/blockBytes, p.DstNzNStride)
	}
	if p.NdNum > 1 || p.SrcNdMatrixStride != 0 || p.DstNzMatrixStride != 0 {
		c.fail(BadArgument, nil, "into UB takes one matrix and matrix strides of 0, as the library adds those once to every matrix")
	}
	if p.NValue > rowsAtOnce && p.SrcDValue != p.DValue {
		c.fail(BadArgument, nil, "into UB takes at most %d rows unless srcDValue equals dValue, not %d", rowsAtOnce, p.NValue)
	}
	return width
}
