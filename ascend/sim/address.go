package sim

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

func simulateAddresses() {
	simulate(setLocalAddr, ir.LocalSetAddr)
	simulate(func(c *core) { c.arg(0).view.addr = c.advance(c.tensor(0), c.int(1)).addr }, ir.GlobalSetAddr)
	simulate(func(c *core) { c.arg(0).view.length = c.int(1) }, ir.SetBufferLen)
	simulate(func(c *core) {
		t, src := &c.op.Args[0].Type, c.tensor(1)
		if from := c.op.Args[1].Type.Memory(); from != t.Memory() {
			c.fail(BadArgument, nil, "cannot move a tensor in %v to %v", t.Memory(), from)
		}
		v := c.advance(src, c.int(2)).as(t.Elem)
		v.length = src.length // unlike From
		c.arg(0).view = v
	}, ir.SetAddrWithOffset)
	simulate(func(c *core) {
		b := queueOf(c).slotOf(c, c.tensor(1)).buffer
		handle := slices.Index(tpipes.of(c).buffers, b) + 1
		c.result().words = []uint64{uint64(b.hi - b.lo), uint64(b.lo), uint64(handle), uint64(c.op.Args[0].Type.Position)}
	}, ir.GetBufferAddr)
}

// setLocalAddr takes a handle as the number of one of the TPipe's buffers, from 1.
func setLocalAddr(c *core) {
	t, addr, buffers := &c.op.Args[0].Type, plain.DecodeTBuffAddr(c.words(1)), tpipes.of(c).buffers
	if pos := api.TPosition(c.within("logicPos", addr.LogicPos, 0, int(api.C2PIPE2LOCAL))); ir.MemoryAt(pos) != t.Memory() {
		c.fail(BadArgument, nil, "cannot move a tensor in %v to %v", t.Memory(), pos)
	}
	b := c.allocate(t.Memory(), addr.BufferAddr, addr.DataLen, c.op.Args[0].Name)
	if addr.BufferHandle != 0 {
		b = buffers[c.within("bufferHandle", int(addr.BufferHandle), 1, len(buffers))-1]
	}
	v := b.view(t.Elem)
	v.addr, v.length = addr.BufferAddr, addr.DataLen
	c.arg(0).view = v
}

// unifiedAt returns the tensor that starts at an address of UB. It ends with the TPipe's buffer there, or else with UB.
func (c *core) unifiedAt(addr uint64, elem tensor.DType, role string) view {
	size := c.machine.Chip.Bytes[ir.UB]
	at, b := c.within("address for "+role, int(addr), 0, size-1), c.allocate(ir.UB, 0, size, "")
	for _, other := range tpipes.of(c).buffers {
		if other.kind == ir.UB && other.lo <= at && at < other.hi {
			b = other
		}
	}
	v := b.view(elem)
	v.addr, v.role = at, role
	c.checkAligned(v, blockBytes)
	return v
}
