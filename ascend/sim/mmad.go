package sim

import (
	"bytes"

	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

const (
	maxCubeExtent = 4095
	// After an Mmad with fewer fractals of result than this, the next one on the same tile needs a barrier.
	selfOrderingFractals = 10
)

var hf32Modes = newState[hf32Mode]()

func simulateMmad() {
	simulate(mmad, ir.Mmad, ir.MmadWithBias)
	simulate(func(c *core) { hf32Modes.of(c).enabled = c.bits(0) != 0 }, ir.SetHF32Mode)
	simulate(func(c *core) { hf32Modes.of(c).towardZero = c.bits(0) != 0 }, ir.SetHF32TransMode)
	simulate(func(*core) {}, ir.SetMMLayoutTransform)
}

// inL0C places a result whose strips of 16 columns start so many rows apart.
func inL0C(rows, cols, stripRows int) placement {
	return inStrips(tensor.Float32, rows, cols, fractalRows, stripRows*fractalRows*4)
}

func mmad(c *core) {
	dst, p := c.tensor(0), plain.DecodeMmadParams(c.words(len(c.op.args)-1))
	if c.within("m", p.M, 0, maxCubeExtent)*c.within("n", p.N, 0, maxCubeExtent)*c.within("k", p.K, 0, maxCubeExtent) == 0 {
		return
	}
	rows, cols := arith.AlignUp(p.M, fractalRows), arith.AlignUp(p.N, fractalRows)
	whole := inL0C(rows, cols, rows)
	c.awaitUnits(dst, whole, p.UnitFlag)

	elem := c.tensor(1).elem
	a := c.mmadOperand(c.tensor(1), c.placeLeft(p))
	b := c.mmadOperand(c.tensor(2), inFractals(elem, p.N, p.K, 1, cols/fractalRows))
	var sum tile
	switch hasBias := c.op.Call == ir.MmadWithBias; {
	case p.CmatrixInitVal && !p.IsBias:
		if hasBias {
			c.warn(BadArgument, nil, "ignores its bias, as cmatrixInitVal is true")
		}
		sum = newTile(dst.elem, a.rows, b.rows)
	case hasBias || p.CmatrixSource:
		sum = c.startingSum(dst.elem, a.rows, c.readTile(c.biasRow(), inRows(dst.elem, 1, b.rows, 0)))
	default:
		sum = c.readTile(dst, inL0C(a.rows, b.rows, rows))
	}
	mode := *hf32Modes.of(c)
	c.multiplyInto(sum, factor{tile: a}, factor{b, true}, mode)
	if sum.rows < rows || sum.cols < cols {
		sum = sum.part(0, 0, rows, cols)
	}
	c.writeTile(dst, whole, sum)
	c.spend(mode.cycles(elem, p.M, p.N, p.K))

	c.passUnits(dst, whole, p.UnitFlag)
	if p.M/fractalRows*(p.N/fractalRows) >= selfOrderingFractals {
		c.barrier(ir.PipeM)
	}
}

func (c *core) placeLeft(p plain.MmadParams) placement {
	elem := c.tensor(1).elem
	switch {
	case p.M == 1:
		return inRows(elem, 1, p.K, 0)
	case c.machine.Chip.Family == table.Ascend950:
		return inFractals(elem, p.M, p.K, 1, arith.CeilDiv(p.M, fractalRows))
	case p.KDirectionAlign && elem == tensor.Float32:
		return inFractals(elem, p.M, p.K, 2*arith.CeilDiv(p.K, fractalRows), 1)
	}
	return inFractals(elem, p.M, p.K, arith.CeilDiv(p.K, perBlock(elem)), 1)
}

// mmadOperand reads the rows of A or the columns of B. Kernels often round m and n up, so those
// at the end of the last fractal may lack values. It leaves them out, and so their results have none.
func (c *core) mmadOperand(v view, p placement) tile {
	t := c.carryTile(v, p)
	hole := bytes.IndexByte(t.holes, noValue)
	if t.holes = nil; hole < 0 {
		return t
	}
	row := hole / t.pitch()
	if row > (t.rows-1)/fractalRows*fractalRows {
		return t.part(0, 0, row, t.cols)
	}
	c.warn(Uninitialised, nil, "reads %v, which has not been given a value at %s = %d, k = %d",
		v, map[ir.Memory]string{ir.L0A: "m", ir.L0B: "n"}[v.kind], row, v.elem.Format().Count(hole%t.pitch()))
	return t
}

// biasRow returns the bias. Without a tensor for it, that is the start of the bias table.
func (c *core) biasRow() view {
	if c.op.Call == ir.MmadWithBias {
		return c.tensor(3)
	}
	v := c.allocate(ir.BiasTable, 0, c.machine.Chip.Bytes[ir.BiasTable], "").view(c.tensor(0).elem)
	v.role = "the bias"
	return v
}
