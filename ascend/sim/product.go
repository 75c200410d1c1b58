package sim

import (
	"math"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// An hf32Mode says how the cube treats float32 operands.
type hf32Mode struct{ enabled, towardZero bool }

// A factor is an operand of a product.
type factor struct {
	tile
	transposed bool
}

// multiplyInto adds a·b to sum, which is of float32 or int32.
func (c *core) multiplyInto(sum tile, a, b factor, mode hf32Mode) {
	k := a.cols
	if a.transposed {
		k = a.rows
	}
	if sum.rows == 0 || sum.cols == 0 || k == 0 {
		return
	}
	left, right, result := c.gemmOperand(a, mode), c.gemmOperand(b, mode), c.gemmOperand(factor{tile: sum}, hf32Mode{})
	var err error
	if sum.elem == tensor.Float32 {
		err = gemm.Run(c.machine.cx, &gemm.Product[float32]{M: sum.rows, N: sum.cols, K: k, A: left, B: right, C: result, D: result, Alpha: 1, Beta: 1})
	} else { // float64 holds these sums exactly
		exact := c.gemmOperand(factor{tile: newTile(tensor.Float64, sum.rows, sum.cols)}, hf32Mode{})
		err = gemm.Run(c.machine.cx, &gemm.Product[float64]{M: sum.rows, N: sum.cols, K: k, A: left, B: right, C: result, D: exact, Alpha: 1, Beta: 1})
		c.mustConvert(numfmt.Cast(sum.data, numfmt.S32, exact.Bytes, numfmt.F64, numfmt.Rounding{}))
	}
	if err != nil {
		c.cancel(err)
	}
	if sum.elem == tensor.Float32 && c.cubeSaturates() {
		sums := memory.Cast[float32](sum.data)
		for i, x := range sums {
			sums[i] = either(math.IsNaN(float64(x)), 0, min(max(x, -math.MaxFloat32), math.MaxFloat32))
		}
	}
}

// cubeSaturates goes by the flag of the cube core, whose work c may be doing.
func (c *core) cubeSaturates() bool {
	return either(c.kind == ir.VectorCore, c.block.cores[0], c).saturates(api.SaturationFloat)
}

func (c *core) gemmOperand(f factor, mode hf32Mode) gemm.Matrix {
	m := gemm.Matrix{Bytes: f.data, DType: f.elem, RowStride: f.elem.Format().Count(f.pitch()), ColStride: 1}
	if f.elem.IsPacked() {
		m.Bytes, m.DType = make([]byte, 2*len(f.data)), tensor.Int8
		c.mustConvert(numfmt.Cast(m.Bytes, numfmt.S8, f.data, numfmt.S4, numfmt.Rounding{}))
	}
	if f.elem == tensor.Float32 && mode.enabled {
		fraction := 11
		if c.machine.Chip.Family == table.Ascend950 {
			fraction = 10
		}
		mode.round(memory.Cast[uint32](m.Bytes), 23-fraction)
	}
	if f.transposed {
		m.RowStride, m.ColStride = m.ColStride, m.RowStride
	}
	return m
}

// round drops the low bits of each float, to nearest.
func (mode hf32Mode) round(floats []uint32, dropped int) {
	for i, x := range floats {
		if math.IsNaN(float64(math.Float32frombits(x))) {
			continue
		}
		half := uint32(1)<<(dropped-1) - 1
		if !mode.towardZero {
			half += x >> dropped & 1
		}
		floats[i] = (x + half) >> dropped << dropped
	}
}

// cycles is the time of a product: a fractal of each operand in a cycle, but half that speed for float32.
func (mode hf32Mode) cycles(elem tensor.DType, m, n, k int) int {
	cycles := arith.CeilDiv(m, fractalRows) * arith.CeilDiv(n, fractalRows) * arith.CeilDiv(k, perBlock(elem))
	if elem == tensor.Float32 && !mode.enabled {
		return 2 * cycles
	}
	return cycles
}

// startingSum returns a tile whose rows all equal bias, which may be narrower.
func (c *core) startingSum(elem tensor.DType, rows int, bias tile) tile {
	sum := newTile(elem, rows, bias.cols)
	c.mustConvert(numfmt.Cast(sum.data, elem.Format(), bias.data, bias.elem.Format(), numfmt.Rounding{}))
	for r := 1; r < rows; r++ {
		copy(sum.data[r*sum.pitch():], sum.data[:sum.pitch()])
	}
	return sum
}
