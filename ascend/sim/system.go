package sim

import (
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

func simulateSystem() {
	simulate(giving(func(c *core) int { return c.machine.blockIdx(c.id) }), ir.GetBlockIdx)
	simulate(giving(func(c *core) int { return c.machine.Blocks }), ir.GetBlockNum)
	simulate(giving(func(c *core) int { _, sub, _ := c.machine.place(c.id); return sub }), ir.GetSubBlockIdx)
	simulate(giving(func(c *core) int { _, _, subs := c.machine.place(c.id); return subs }), ir.GetSubBlockNum, ir.GetTaskRatio)
	simulate(asking(func(c *core) bool { return c.is(ir.CubeCore) }), ir.IsCubeCore)
	simulate(asking(func(c *core) bool { return c.is(ir.VectorCore) }), ir.IsVectorCore)
	simulate(giving(func(c *core) int { return c.int(0) }), ir.NumberOf...)

	for call, code := range map[*ir.Call]ir.Code{ir.SetAtomicAdd: ir.Plus, ir.SetAtomicMax: ir.Greatest, ir.SetAtomicMin: ir.Least} {
		simulate(func(c *core) { c.setAtomic(code, c.op.Elem(ir.T)) }, call)
	}
	simulate(func(c *core) { atomicModes.of(c).elem = c.op.Elem(ir.T) }, ir.SetAtomicType)
	simulate(func(c *core) { c.setAtomic(notAtomic, tensor.Invalid) }, ir.SetAtomicNone)
	simulate((*core).initSocState, ir.InitSocState)
}

// initSocState resets the registers that one kernel may leave to the next.
func (c *core) initSocState() {
	c.setAtomic(notAtomic, tensor.Invalid)
	if c.machine.Chip.Family != table.Atlas310P {
		*vectorMasks.of(c) = maskRegister{}
	}
}

// An atomicMode says how copies combine with what GM holds.
type atomicMode struct {
	code   ir.Code
	elem   tensor.DType
	setter *instruction
}

const notAtomic ir.Code = 0

var atomicModes = newState[atomicMode]()

// setAtomic takes ir.Plus, ir.Greatest, ir.Least or notAtomic.
func (c *core) setAtomic(code ir.Code, elem tensor.DType) {
	*atomicModes.of(c) = atomicMode{code, elem, c.op}
}

func (c *core) reportAtomicMode() {
	if mode := atomicModes.of(c); mode.code != notAtomic {
		c.op = mode.setter
		c.warn(ModeLeftOn, nil, "is still in force when the kernel ends, and the next kernel would inherit it; call SetAtomicNone")
	}
}

// atomicFor returns the mode in which the present instruction writes v, or nil if it overwrites.
func (c *core) atomicFor(v view) *atomicMode {
	if v.buffer == nil || v.kind != ir.GM || c.pipe == ir.PipeS || atomicModes.of(c).code == notAtomic {
		return nil
	}
	return atomicModes.of(c)
}

// put stores the bytes of from in to, a part of dst whose write has been declared, in the core's atomic mode.
func (c *core) put(dst view, to, from []byte) {
	mode := c.atomicFor(dst)
	if mode == nil {
		copy(to, from)
		return
	}
	t, size := mode.elem, mode.elem.Size()
	if t != dst.elem {
		c.warn(BadArgument, nil, "writes %v to %v, but the atomic mode is for %v", dst.elem, dst, t)
	}
	for i := 0; i+size <= len(from); i += size {
		// float64 holds each of these types, and their sums well enough to round once more.
		x, y := ir.Float(t, scalarAt(t, to[i:])), ir.Float(t, scalarAt(t, from[i:]))
		result := [...]float64{ir.Plus: x + y, ir.Least: min(x, y), ir.Greatest: max(x, y)}[mode.code]
		bits := uint64(int64(result))
		if ir.IsFloat(t) {
			bits = ir.FloatBits(t, result)
		}
		fill(to[i:i+size], t, bits)
	}
}
