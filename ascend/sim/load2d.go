package sim

import (
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/ir"
)

const load2DStartCycles = 28

func simulateLoads2D() {
	simulate(load2D, ir.Load2D, ir.Load2DGlobal)
	simulate(loadRectangle, ir.Load2DV2, ir.Load2DV2Global)
	simulate(func(c *core) {
		p, fractals := plain.DecodeLoadData2dTransposeParams(c.words(2)), squareFractals(c.tensor(0))
		c.loadSquares(plain.LoadData2dTransposeParamsV2{
			StartIndex: p.StartIndex * fractals, RepeatTimes: p.RepeatTimes, SrcStride: p.SrcStride * fractals,
			DstGap: p.DstGap, DstFracGap: p.DstFracGap, AddrMode: p.AddrMode,
		})
	}, ir.LoadTransposed)
	simulate(func(c *core) {
		if c.tensor(0).elem.Size() == 4 {
			c.fail(BadArgument, nil, "cannot be simulated for elements of 32 bits, as the vendor does not say how its four fractals lie")
		}
		c.loadSquares(plain.DecodeLoadData2dTransposeParamsV2(c.words(2)))
	}, ir.LoadTransposedV2)
	simulate(fillCube, ir.Fill)
}

func load2D(c *core) {
	dst, src, p := c.tensor(0), c.tensor(1), plain.DecodeLoadData2DParams(c.words(2))
	if c.machine.Chip.Family == table.Ascend950 {
		p.DstGap = 0
	}
	if c.within("addrMode", p.AddrMode, 0, 1) == 1 {
		if dst.kind != ir.L1 {
			c.fail(BadArgument, nil, "takes addrMode 1 only from GM to L1")
		}
		p.SrcStride = -p.SrcStride
	}
	if p.IfTranspose {
		if c.pipe != ir.PipeMTE1 || dst.elem.Size() != 2 {
			c.fail(BadArgument, nil, "transposes only elements of 16 bits, from L1; LoadDataWithTranspose takes the others")
		}
		c.loadSquares(plain.LoadData2dTransposeParamsV2{StartIndex: p.StartIndex, RepeatTimes: p.RepeatTimes, SrcStride: p.SrcStride, DstGap: p.DstGap})
		return
	}
	column := func(stride int) placement {
		return inFractals(dst.elem, p.RepeatTimes*fractalRows, perBlock(dst.elem), stride, 0)
	}
	c.writeTile(dst, column(1+p.DstGap), c.carryTile(src, column(p.SrcStride).at(p.StartIndex*fractalSize)))
	c.spendOnLoad(load2DStartCycles, p.RepeatTimes)
}

// squareSide is the side of the least square that whole fractals tile.
func squareSide(v view) int { return max(fractalRows, perBlock(v.elem)) }

func squareFractals(v view) int { return bytesOf(v.elem, squareSide(v)*squareSide(v)) / fractalSize }

func (c *core) loadSquares(p plain.LoadData2dTransposeParamsV2) {
	dst, src := c.tensor(0), c.tensor(1)
	if c.within("addrMode", p.AddrMode, 0, 1) == 1 {
		p.SrcStride = -p.SrcStride
	}
	fractals, taken := squareFractals(dst), map[int]bool{}
	square := func(first, gap int) placement {
		return inFractals(dst.elem, squareSide(dst), squareSide(dst), 1+gap, 1+gap).at(first * fractalSize)
	}
	for i := range p.RepeatTimes {
		for j := range fractals {
			at := i*(1+p.DstGap) + j*(1+p.DstFracGap)
			if taken[at] {
				c.warn(Overlap, nil, "writes fractal %d of %v twice, as each repeat has %d fractals", at, dst, fractals)
			}
			taken[at] = true
		}
		t := c.carryTile(src, square(p.StartIndex+i*p.SrcStride, p.SrcFracGap))
		c.writeTile(dst, square(i*(1+p.DstGap), p.DstFracGap), t.transposed())
	}
	c.spendOnLoad(load2DStartCycles, p.RepeatTimes*fractals)
}

func loadRectangle(c *core) {
	dst, src, p := c.tensor(0), c.tensor(1), plain.DecodeLoadData2DParamsV2(c.words(2))
	if c.pipe == ir.PipeMTE1 {
		c.within("mStep", p.MStep, 0, 255)
		c.within("kStep", p.KStep, 0, 255)
	}
	rows, cols := p.MStep*fractalRows, p.KStep*perBlock(dst.elem)
	first := c.within("first fractal", p.KStartPosition*max(p.SrcStride, -p.SrcStride)+p.MStartPosition, 0, 1<<40)
	t := c.carryTile(src, inFractals(dst.elem, rows, cols, 1, p.SrcStride).at(first*fractalSize))
	if p.IfTranspose {
		if side := squareSide(dst); c.pipe != ir.PipeMTE1 || rows%side != 0 || cols%side != 0 {
			c.fail(BadArgument, nil, "transposes only from L1, and only whole squares of %d by %d elements", side, side)
		}
		t = t.transposed()
	}
	c.writeTile(dst, inFractals(dst.elem, t.rows, t.cols, 1, p.DstStride), t)
	c.spendOnLoad(load2DStartCycles, p.MStep*p.KStep)
}

// spendOnLoad charges the fractals that reach argument 0.
func (c *core) spendOnLoad(start, fractals int) {
	switch bytes := fractals * fractalSize; {
	case bytes == 0:
	case c.pipe == ir.PipeMTE2:
		c.spend(c.gmCycles(1, bytes))
	case c.tensor(0).kind == ir.L0A:
		c.spend(start + bytes/256)
	default:
		c.spend(start + bytes/128)
	}
}

func fillCube(c *core) {
	dst, p := c.tensor(0), plain.DecodeInitConstValueParams(c.words(1))
	unit := fractalSize
	if c.machine.Chip.Family == table.Atlas310P {
		p.BlockNum, p.DstGap = 1, 0
	} else if c.op.Args[0].Type.Memory() == ir.L1 {
		unit = blockBytes
	}
	const most = 32767
	s := run(0, c.within("blockNum", p.BlockNum, 0, most)*unit).
		times(c.within("repeatTimes", p.RepeatTimes, 0, most), (p.BlockNum+c.within("dstGap", p.DstGap, 0, most))*unit)
	if s.isEmpty() {
		return
	}
	to := c.write(dst, s)
	for lo, hi := range s.runs() {
		fill(to[lo:hi], dst.elem, p.InitValue)
	}
	c.spend(load2DStartCycles + p.RepeatTimes*s.bytes/256)
}
