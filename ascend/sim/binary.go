package sim

import (
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
)

func init() {
	for op, forms := range map[*laneOp][2]ir.Forms{
		laneSum: {ir.Add, ir.Adds}, laneDifference: {ir.Sub, ir.Subs}, laneProduct: {ir.Mul, ir.Muls}, laneQuotient: {ir.Div, ir.Divs},
		laneMax: {ir.Max, ir.Maxs}, laneMin: {ir.Min, ir.Mins}, laneAnd: {ir.VectorAnd, ir.Ands}, laneOr: {ir.VectorOr, ir.Ors},
		laneAbs: {ir.Abs}, laneExp: {ir.Exp}, laneLn: {ir.Ln}, laneSqrt: {ir.Sqrt}, laneRsqrt: {ir.Rsqrt},
		laneReciprocal: {ir.Reciprocal}, laneRelu: {ir.Relu}, laneNot: {ir.VectorNot}, laneLeaky: {1: ir.LeakyRelu},
	} {
		simulate(func(c *core) { c.oneStep(op) }, append(forms[0], forms[1]...)...)
	}
	simulate(func(c *core) { c.shift(laneShiftLeft) }, ir.ShiftLeft...)
	simulate(func(c *core) {
		c.shift(either(c.option("roundEn", 0) != 0 && ir.IsSigned(c.tensor(0).elem), laneRoundedShift, laneShiftRight))
	}, ir.ShiftRight...)
	simulate(func(c *core) { c.compute(1, func(z, x, _ []byte) { copy(z, x) }) }, ir.Duplicate...)

	simulate(func(c *core) { c.rectified(laneSum) }, ir.AddRelu...)
	simulate(func(c *core) { c.rectified(laneDifference) }, ir.SubRelu...)
	simulate(func(c *core) { c.addProduct(1) }, ir.Axpy...)
	simulate(func(c *core) { c.addProduct(2) }, ir.MulAddDst...)
	simulate(func(c *core) { c.scaleDst(false) }, ir.FusedMulAdd...)
	simulate(func(c *core) { c.scaleDst(true) }, ir.FusedMulAddRelu...)
}

// compute runs a call whose destination is followed by one or two inputs. f gets a scalar in every lane.
func (c *core) compute(cycles int, f func(z, x, y []byte)) {
	views := []view{c.tensor(0)}
	var inputs [2][]byte // of a scalar
	var isTensor [2]bool
	for i := range inputs {
		at := i + 1
		if at == len(c.op.Args) {
			break
		}
		switch operand := &c.op.Call.Operands[at]; {
		case c.holdsScalar(i):
			v := c.tensor(at)
			c.checkAligned(v, v.elem.Size())
			inputs[i] = c.broadcast(v.elem, scalarAt(v.elem, c.read(v, run(0, v.elem.Size()))))
		case operand.Kind == ir.LocalKind:
			c.checkAligned(c.tensor(at), blockBytes)
			views, isTensor[i] = append(views, c.tensor(at)), true
		case operand.Name == "scalar":
			inputs[i] = c.broadcast(c.op.Args[at].Type.Elem, c.bits(at))
		}
	}
	operands, width := c.vectors(views...)
	c.sweep(c.activeLanes(width), operands, cycles, func(dst []byte, sources [2][]byte, _ int) {
		n, next, parts := 8*len(dst)/operands[0].bits, 0, inputs
		for i := range parts {
			if isTensor[i] {
				parts[i], next = sources[next], next+1
			} else {
				parts[i] = parts[i][:len(parts[i])/chunkLanes*n]
			}
		}
		f(dst, parts[0], parts[1])
	})
}

// holdsScalar reports whether the call's BinaryConfig makes source i a scalar.
func (c *core) holdsScalar(i int) bool {
	config := c.place("config")
	return config >= 0 && c.within("scalarTensorIndex", int(c.words(config)[0]), 0, 1) == i
}

// broadcast returns a chunk of lanes that all hold a scalar.
func (c *core) broadcast(t tensor.DType, x uint64) []byte {
	raw := c.alu(t).temporary(2, chunkLanes)
	fill(raw, t, x)
	return raw
}

func (c *core) oneStep(op *laneOp) {
	a := c.alu(c.tensor(0).elem)
	c.compute(max(1, op.cycles(widthOf(a.elem))), func(z, x, y []byte) { a.do(op, z, x, y) })
}

func (c *core) shift(op *laneOp) {
	c.within("shift", c.int(2), 0, laneBits(c.tensor(0).elem))
	c.oneStep(op)
}

func (c *core) rectified(op *laneOp) {
	a := c.alu(c.tensor(0).elem)
	c.compute(1, func(z, x, y []byte) {
		a.do(op, z, x, y)
		a.do(laneRelu, z, z, nil)
	})
}

// addProduct rounds the product to dst's type before it adds: the vendor's tables let it overflow by itself.
func (c *core) addProduct(cycles int) {
	a, from := c.alu(c.tensor(0).elem), c.alu(c.tensor(1).elem)
	c.compute(cycles, func(z, x, y []byte) {
		product := a.temporary(0, a.lanesIn(z))
		if a.elem == from.elem {
			a.do(laneProduct, product, x, y)
		} else {
			laneProduct.float(memory.Cast[float32](product), from.floats(0, x), from.floats(1, y))
		}
		a.do(laneSum, z, product, z)
	})
}

func (c *core) scaleDst(rectify bool) {
	a := c.alu(c.tensor(0).elem)
	c.compute(1, func(z, x, y []byte) {
		product := a.temporary(0, a.lanesIn(z))
		a.do(laneProduct, product, x, z)
		if a.do(laneSum, z, product, y); rectify {
			a.do(laneRelu, z, z, nil)
		}
	})
}
