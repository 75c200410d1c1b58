package sim

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
)

func simulateArithmetic() {
	for op, forms := range map[*laneOp][]ir.Forms{
		laneSum: {ir.Add, ir.Adds}, laneDifference: {ir.Sub, ir.Subs}, laneProduct: {ir.Mul, ir.Muls}, laneQuotient: {ir.Div, ir.Divs},
		laneMax: {ir.Max, ir.Maxs}, laneMin: {ir.Min, ir.Mins}, laneAnd: {ir.VectorAnd, ir.Ands}, laneOr: {ir.VectorOr, ir.Ors},
		laneAbs: {ir.Abs}, laneExp: {ir.Exp}, laneLn: {ir.Ln}, laneSqrt: {ir.Sqrt}, laneRsqrt: {ir.Rsqrt},
		laneReciprocal: {ir.Reciprocal}, laneRelu: {ir.Relu}, laneNot: {ir.VectorNot}, laneLeaky: {ir.LeakyRelu},
	} {
		simulate(func(c *core) { c.oneStep(op) }, slices.Concat(forms...)...)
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

// inputs are the one or two that a call computes on.
type inputs struct {
	tensors  []view
	isTensor [2]bool
	scalars  [2][]byte // in every lane of a chunk
}

// inputsAt returns the call's inputs from that operand on.
func (c *core) inputsAt(first int) (in inputs) {
	for at := first; at < min(first+2, len(c.op.Args)); at++ {
		switch operand, i := &c.op.Call.Operands[at], at-first; {
		case c.holdsScalar(i):
			v := c.tensor(at)
			c.checkAligned(v, v.elem.Size())
			in.scalars[i] = c.broadcast(v.elem, scalarAt(v.elem, c.read(v, run(0, v.elem.Size()))))
		case operand.Kind == ir.LocalKind:
			c.checkAligned(c.tensor(at), blockBytes)
			in.tensors, in.isTensor[i] = append(in.tensors, c.tensor(at)), true
		case operand.Name == "scalar":
			in.scalars[i] = c.broadcast(c.op.Args[at].Type.Elem, c.bits(at))
		}
	}
	return in
}

// lanes returns n lanes of each input, given those of the tensors.
func (in *inputs) lanes(sources [2][]byte, n int) (x, y []byte) {
	parts, next := in.scalars, 0
	for i := range parts {
		if in.isTensor[i] {
			parts[i], next = sources[next], next+1
		} else {
			parts[i] = parts[i][:len(parts[i])/chunkLanes*n]
		}
	}
	return parts[0], parts[1]
}

// compute runs a call whose destination is followed by its inputs.
func (c *core) compute(cycles int, f func(z, x, y []byte)) {
	in := c.inputsAt(1)
	operands, width := c.vectors(c.tensor(0), in.tensors...)
	c.sweep(c.activeLanes(width), operands, cycles, func(dst []byte, sources [2][]byte, _ int) {
		x, y := in.lanes(sources, 8*len(dst)/operands[0].bits)
		f(dst, x, y)
	})
}

// holdsScalar reports whether the call's BinaryConfig makes source i a scalar.
func (c *core) holdsScalar(i int) bool {
	config := c.place("config")
	return config >= 0 && plain.DecodeBinaryConfig(c.words(config)).ScalarTensorIndex == i
}

// broadcast returns a chunk of lanes that all hold a scalar.
func (c *core) broadcast(t tensor.DType, x uint64) []byte {
	raw := c.alu(t).temporary(2, chunkLanes)
	fill(raw, t, x)
	return raw
}

func (c *core) oneStep(op *laneOp) {
	a := c.alu(c.tensor(0).elem)
	c.compute(either(op.slow, widthOf(a.elem)/slowLanes, 1), func(z, x, y []byte) { a.do(op, z, x, y) })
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
