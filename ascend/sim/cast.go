package sim

import (
	stdbinary "encoding/binary"
	"math"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// A deqRegister is what SetDeqScale last set.
type deqRegister struct {
	setter *instruction
	word   numfmt.ScaleWord
	table  view
}

var deqRegisters = newState[deqRegister]()

const wordBytes = 8

func simulateCasts() {
	simulate(vectorCast, ir.Cast...)
	simulate(castDeq, ir.CastDeq...)
	simulate(func(c *core) { c.thenCast(laneSum, true) }, ir.AddReluCast...)
	simulate(func(c *core) { c.thenCast(laneDifference, true) }, ir.SubReluCast...)
	simulate(func(c *core) { c.thenCast(laneProduct, false) }, ir.MulCast...)
	simulate(addDeqRelu, ir.AddDeqRelu...)

	simulate(func(c *core) { *deqRegisters.of(c) = deqRegister{setter: c.op, word: numfmt.ScaleWord(c.bits(0))} }, ir.SetDeqScaleHalf)
	simulate(func(c *core) {
		word := numfmt.NewScaleWord(math.Float32frombits(uint32(c.bits(0))), int16(c.within("offset", c.int(1), -256, 255)), c.bits(2) != 0)
		*deqRegisters.of(c) = deqRegister{setter: c.op, word: word}
	}, ir.SetDeqScale)
	simulate(func(c *core) {
		table, info := c.tensor(0), plain.DecodeVdeqInfo(c.words(1))
		raw := c.write(table, run(0, numfmt.Lanes*wordBytes))
		for i := range numfmt.Lanes {
			word := numfmt.NewScaleWord(info.VdeqScale[i], int16(c.within("offset", info.VdeqOffset[i], -256, 255)), info.VdeqSignMode[i])
			stdbinary.LittleEndian.PutUint64(raw[i*wordBytes:], uint64(word))
		}
		c.order(ir.PipeS, ir.PipeV)
		*deqRegisters.of(c) = deqRegister{setter: c.op, table: table}
	}, ir.SetDeqScaleLanes)
}

// overflow returns what the saturation flags make of a conversion's results.
func (c *core) overflow(to tensor.DType) numfmt.Overflow {
	switch format := to.Format(); {
	case format.IsInteger():
		return either(c.saturates(api.SaturationCast), numfmt.Saturate, numfmt.NoSaturate)
	case format.Bits() >= 32 || !c.saturates(api.SaturationFloat):
		return numfmt.DefaultOverflow
	}
	return numfmt.Saturate
}

// mustConvert fails at an error from a conversion's parameters.
func (c *core) mustConvert(err error) {
	if err != nil {
		c.fail(BadArgument, nil, "cannot convert: %v", err)
	}
}

func vectorCast(c *core) {
	to, from := c.tensor(0).elem, c.tensor(1).elem
	if to == tensor.Float16 && from == tensor.Int32 {
		dequantise := c.int32ToHalf()
		c.compute(1, func(z, x, _ []byte) { dequantise(z, x) })
		return
	}
	rounding, err := c.machine.Chip.Rounding(to, from, numfmt.Rounding{Mode: numfmt.RoundMode(c.bits(2)), Overflow: c.overflow(to)})
	c.mustConvert(err)
	c.compute(1, func(z, x, _ []byte) { c.mustConvert(numfmt.Cast(z, to.Format(), x, from.Format(), rounding)) })
}

// deqScale returns the register, which that form of SetDeqScale must have set.
func (c *core) deqScale(form *ir.Call) *deqRegister {
	register := deqRegisters.of(c)
	if register.setter == nil || register.setter.Call != form {
		c.fail(Uninitialised, register.setter, "needs a scale from %s", form.Signature())
	}
	return register
}

func (c *core) int32ToHalf() func(z, x []byte) {
	q, err := numfmt.Deq.Requant(numfmt.F16, numfmt.S32, c.deqScale(ir.SetDeqScaleHalf).word)
	c.mustConvert(err)
	q.Overflow = c.overflow(tensor.Float16)
	return func(z, x []byte) { c.mustConvert(q.Apply(z, x)) }
}

func addDeqRelu(c *core) {
	sums, halves, dequantise := c.alu(tensor.Int32), c.alu(tensor.Float16), c.int32ToHalf()
	c.useReservedUB()
	c.compute(6, func(z, x, y []byte) {
		sum := sums.temporary(0, sums.lanesIn(x))
		sums.do(laneSum, sum, x, y)
		dequantise(z, sum)
		halves.do(laneRelu, z, z, nil)
	})
}

func (c *core) thenCast(op *laneOp, rectify bool) {
	a, to := c.alu(c.tensor(1).elem), c.tensor(0).elem
	a.saturates = a.saturates || a.elem.IsInteger()
	rounding := numfmt.Rounding{Overflow: c.overflow(to)}
	c.compute(1, func(z, x, y []byte) {
		wide := a.temporary(0, a.lanesIn(x))
		if a.do(op, wide, x, y); rectify {
			a.do(laneRelu, wide, wide, nil)
		}
		c.mustConvert(numfmt.Cast(z, to.Format(), wide, a.elem.Format(), rounding))
	})
}

func castDeq(c *core) {
	dst, src := c.tensor(0), c.tensor(1)
	if src.elem == tensor.Int32 {
		vectorCast(c)
		return
	}
	q := numfmt.Requant{To: dst.elem.Format(), From: numfmt.S16}
	if c.option("isVecDeq", 0) != 0 {
		q.Words = memory.Cast[numfmt.ScaleWord](c.read(c.deqScale(ir.SetDeqScaleLanes).table, run(0, numfmt.Lanes*wordBytes)))[:numfmt.Lanes]
	} else {
		q.Words = []numfmt.ScaleWord{c.deqScale(ir.SetDeqScale).word}
	}
	for _, word := range q.Words {
		if word.Signed() != (dst.elem == tensor.Int8) {
			c.warn(BadArgument, deqRegisters.of(c).setter, "writes %v, but the scale's signMode is %t", dst.elem, word.Signed())
		}
	}
	operands, width := c.vectors(dst.as(tensor.Int16), src)
	halves := &operands[0]
	halves.view, halves.bits, halves.skip = dst, 8, c.option("halfBlock", 0)*blockBytes/2
	c.sweep(c.activeLanes(width), operands, 1, func(z []byte, sources [2][]byte, _ int) { c.mustConvert(q.Apply(z, sources[0])) })
}
