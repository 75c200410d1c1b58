package sim

import (
	"math"

	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/tiling"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

func simulateQuantising() {
	simulate(func(c *core) { c.clamp(laneMin) }, ir.ClampMax...)
	simulate(func(c *core) { c.clamp(laneMax) }, ir.ClampMin...)
	simulate(ascendQuant, ir.AscendQuant...)
	simulate(ascendDequant, ir.AscendDequant...)
}

func (c *core) clamp(op *laneOp) {
	a, count := c.alu(c.tensor(0).elem), c.option("count", 0)
	c.checkApart(c.claim("dst", count), c.claim("src", count))
	bound := c.broadcast(a.elem, c.bits(c.place("scalar")))
	operands, width := c.vectors(c.tensor(0), c.tensor(1))
	c.sweep(c.activeLanes(width), operands, 1, func(z []byte, sources [2][]byte, _ int) { a.do(op, z, sources[0], bound[:len(z)]) })
}

// factors returns a scalar operand, or the first n elements of a tensor. A uint64 has a float in its low half.
func (c *core) factors(name string, n int) []float32 {
	i := c.place(name)
	if t := c.op.Args[i].Type; !t.IsTensor() {
		return []float32{float32(ir.Float(t.Elem, c.bits(i)))}
	}
	v := c.tensor(i)
	raw, values := c.read(v, run(0, n*v.elem.Size())), make([]float32, n)
	for j := range values {
		values[j] = float32(ir.Float(either(v.elem == tensor.Uint64, tensor.Float32, v.elem), scalarAt(v.elem, raw[j*v.elem.Size():])))
	}
	return values
}

func ascendQuant(c *core) {
	count, columns := c.option("count", 0), c.option("scaleCount", 1)
	offsets := c.option("offsetCount", columns)
	if i := c.place("config"); i >= 0 {
		config, perColumn := plain.DecodeAscendQuantConfig(c.words(i)), c.place("scaleCount") >= 0
		if config.CalcCount != 0 && either(perColumn, config.ScaleCount, config.WorkLocalSize) != 0 {
			count, columns = config.CalcCount, either(perColumn, config.ScaleCount, 1)
			offsets = either(c.place("offsetCount") >= 0, config.OffsetCount, columns)
		}
	}
	if count == 0 {
		return
	}
	if c.place("scaleCount") >= 0 && (columns == 0 || columns%32 != 0 || count%columns != 0 || offsets != columns) {
		c.fail(BadArgument, nil, "needs as many offsets as scales, a multiple of 32 that divides the count; it has %d, %d and %d", offsets, columns, count)
	}
	dst, src := c.claim("dst", count), c.claim("src", count)
	x, scales, shifts := c.read(src.view, run(0, src.bytes)), c.factors("scale", columns), c.factors("offset", columns)
	c.checkApart(dst, src)
	c.useScratch(tiling.QuantScratch, dst, src)
	c.mustConvert(numfmt.AscendQuant(memory.Cast[int8](c.write(dst.view, run(0, count))[:count]), x[:src.bytes], src.elem.Format(), scales, shifts))
	c.spendPasses(count, 3, 3)
}

func ascendDequant(c *core) {
	given, mode, to := plain.DecodeDequantParams(c.words(c.place("params"))), numfmt.DeQuantMode(c.option("mode", 0)), c.tensor(0).elem
	if given.M == 0 || given.N == 0 || given.CalCount == 0 {
		return
	}
	if given.N*4%blockBytes != 0 {
		c.fail(BadArgument, nil, "needs rows of whole blocks, but n is %d", given.N)
	}
	c.within("calCount", given.CalCount, 1, c.within("n", given.N, 1, math.MaxInt32/c.within("m", given.M, 1, math.MaxInt32)))
	shape, pitch := mode.Rows(numfmt.DequantParams(given), to.Format())
	dst, src := c.claim("dst", shape.M*pitch), c.claim("src", shape.M*shape.N)
	c.read(src.view, run(0, 4*shape.CalCount).times(shape.M, 4*shape.N))
	x, scales := c.glance(src.view, run(0, src.bytes))[:src.bytes], c.factors("scale", shape.CalCount)
	c.checkApart(dst, src)
	c.useScratch(tiling.DequantScratch(shape.N), dst, src)
	z := c.write(dst.view, run(0, dst.bytes))[:dst.bytes]
	c.spoil(dst.view, run(shape.CalCount*to.Size(), (pitch-shape.CalCount)*to.Size()).times(shape.M, pitch*to.Size()))
	c.mustConvert(numfmt.AscendDequant(z, to.Format(), memory.Cast[int32](x), scales, numfmt.DequantParams(given), mode))
	c.spendPasses(shape.M*shape.N, 3, 3)
}
