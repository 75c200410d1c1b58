package sim

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// A cmpRegister is the compare mask.
type cmpRegister struct {
	bytes [16]byte
	isSet bool
}

var cmpRegisters = newState[cmpRegister]()

func simulateSelections() {
	simulate(compareLanes, slices.Concat(ir.Compare, ir.CompareScalar)...)
	simulate(compareToRegister, ir.CompareToRegister...)
	simulate(func(c *core) {
		bytes := c.cmpMask()
		copy(c.write(c.tensor(0), run(0, len(bytes))), bytes)
		c.spend(vectorStartCycles)
	}, ir.GetCmpMask)
	simulate(func(c *core) {
		register := cmpRegisters.of(c)
		c.read(c.tensor(0), run(0, c.tensor(0).elem.Size())) // a scalar or an address is all that some callers store
		copy(register.bytes[:], c.glance(c.tensor(0), run(0, len(register.bytes))))
		register.isSet = true
		c.spend(vectorStartCycles)
	}, ir.SetCmpMask)

	simulate(func(c *core) {
		mode := api.SelMode(c.option("selMode", 0))
		if mode != api.VselCmpMaskSPR {
			c.useReservedUB()
		}
		c.selectLanes(c.inputsAt(2), c.tensor(1), mode == api.VselCmpMaskSPR)
	}, slices.Concat(ir.SelectTensors, ir.SelectScalar)...)
	simulate(func(c *core) {
		in, elem := c.inputsAt(2), c.tensor(0).elem
		in.scalars[1] = c.broadcast(elem, scalarAt(elem, c.cmpMask()))
		c.selectLanes(in, c.tensor(1), false)
	}, ir.SelectRegisterScalar)
	simulate(func(c *core) {
		if api.SelMode(c.option("selMode", 0)) == api.VselCmpMaskSPR {
			c.selectLanes(c.inputsAt(1), view{}, true)
			return
		}
		ub := c.allocate(ir.UB, 0, c.machine.Chip.Bytes[ir.UB], "").view(tensor.Uint8)
		ub.role = "the bits at the register's address"
		c.selectLanes(c.inputsAt(1), c.advance(ub, int(scalarAt(tensor.Uint32, c.cmpMask()))), false)
	}, ir.SelectByRegister)
}

func (c *core) cmpMask() []byte {
	register := cmpRegisters.of(c)
	if !register.isSet {
		c.warn(Uninitialised, nil, "reads the compare mask register, which neither SetCmpMask nor Compare has set")
	}
	return register.bytes[:]
}

var relations = [...]ir.Code{
	api.CmpLT: ir.Less, api.CmpGT: ir.Greater, api.CmpEQ: ir.Equal, api.CmpLE: ir.LessEqual, api.CmpGE: ir.GreaterEqual, api.CmpNE: ir.NotEqual,
}

// comparer returns the function that sets a bit for each pair of lanes in the call's relation.
func (c *core) comparer(t tensor.DType) func(bits, x, y []byte) {
	a, code := c.alu(t), relations[c.option("cmpMode", 0)]
	floatsHold, integersHold := relation[float32](code), comparison(code, t)
	if code == ir.NotEqual {
		floatsHold = func(x, y float32) bool { return x < y || x > y }
	}
	return func(bits, x, y []byte) {
		var results [chunkLanes / 8]byte // bits may lie over x or y
		if t.IsFloat() {
			ys := a.floats(1, y)
			for i, x := range a.floats(0, x) {
				results[i/8] |= byte(ir.Truth(floatsHold(x, ys[i]))) << (i % 8)
			}
		} else {
			for i := range a.lanesIn(x) {
				results[i/8] |= byte(integersHold(c, scalarAt(t, x[i*t.Size():]), scalarAt(t, y[i*t.Size():]))) << (i % 8)
			}
		}
		copy(bits, results[:])
	}
}

func compareLanes(c *core) {
	in := c.inputsAt(1)
	elem := in.tensors[0].elem
	operands, width := c.vectors(c.tensor(0).as(elem), in.tensors...)
	operands[0] = vector{view: c.tensor(0), bits: 1, perBlock: 8 * blockBytes, block: blockBytes, repeat: width / 8}
	active := c.activeLanes(width)
	repeats := c.option("repeatTime", active.repeats)
	if vectorMasks.of(c).counter {
		repeats = active.allRepeats()
	} else if active.tail != 0 {
		c.warn(RoundedDown, nil, "compares only whole repeats of %d elements, and so drops the last %d", width, active.tail)
	}
	compare := c.comparer(elem)
	c.sweep(firstLanes(repeats*width, width), operands, 1, func(bits []byte, sources [2][]byte, _ int) {
		x, y := in.lanes(sources, 8*len(bits))
		compare(bits, x, y)
	})
}

func compareToRegister(c *core) {
	operands, width := c.vectors(c.tensor(0), c.tensor(0), c.tensor(1))
	l := c.activeLanes(width)
	if l.allRepeats() == 0 {
		return
	}
	l = lanes{width: width, repeats: 1, mask: l.in(0)}
	a, register := c.alu(c.tensor(0).elem), cmpRegisters.of(c)
	for i, src := range operands[1:] {
		src.declare(&l, c.read)
		src.gather(a.temporary(i, width), &l, 0)
	}
	var bits [16]byte
	c.comparer(a.elem)(bits[:], a.temporary(0, width), a.temporary(1, width))
	*register = cmpRegister{isSet: true}
	for _, s := range l.mask {
		for lane := s.lo; lane < s.hi; lane++ {
			register.bytes[lane/8] |= bits[lane/8] & (1 << (lane % 8))
		}
	}
	c.spend(vectorStartCycles + bankCycles(&l, nil, operands[1:]...))
}

// selectLanes takes the bits from the register if selMask has no memory. If reused, every repeat starts at the first.
func (c *core) selectLanes(in inputs, selMask view, reused bool) {
	operands, width := c.vectors(c.tensor(0), in.tensors...)
	l := c.activeLanes(width)
	if l.allRepeats() == 0 {
		return
	}
	var bits []byte
	if last := either(reused, 0, l.allRepeats()-1); selMask.role == "" {
		bits = c.cmpMask()
	} else {
		bytes := arith.CeilDiv(last*width+l.end(last), 8)
		bits = slices.Clone(c.read(selMask, run(0, bytes))[:bytes])
	}
	size := c.tensor(0).elem.Size()
	c.sweep(l, operands, 1, func(dst []byte, sources [2][]byte, first int) {
		x, y := in.lanes(sources, len(dst)/size)
		for at, lane := 0, first; at < len(dst); at, lane = at+size, lane+1 {
			bit := either(reused, lane&(width-1), lane)
			copy(dst[at:at+size], either(bits[bit/8]>>(bit%8)&1 != 0, x, y)[at:])
		}
	})
}
