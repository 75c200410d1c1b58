package sim

import (
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// A claim is the first bytes of a tensor, which a call of the library uses.
type claim struct {
	view
	bytes int
}

func (c *core) claim(name string, elements int) claim {
	v := c.tensor(c.place(name))
	return claim{v, elements * v.elem.Size()}
}

func (c *core) checkApart(a claim, others ...claim) {
	for _, b := range others {
		if max(a.addr, b.addr) < min(a.addr+a.bytes, b.addr+b.bytes) {
			c.warn(Overlap, nil, "needs %v and %v to lie apart", a.view, b.view)
		}
	}
}

// useScratch is for a call of the library, which needs so many bytes apart from its operands, and resets the mask.
func (c *core) useScratch(bytes int, operands ...claim) {
	var scratch view
	if i := c.place("sharedTmpBuffer"); i >= 0 {
		if scratch = c.tensor(i); scratch.length < bytes {
			c.fail(Capacity, nil, "needs %d bytes of %v, which has %d", bytes, scratch, scratch.length)
		}
	} else {
		scratch = c.allocate(ir.UB, c.livePipe().next[ir.UB], bytes, "").view(tensor.Uint8)
		scratch.role = "its scratch memory"
	}
	c.checkApart(claim{scratch, bytes}, operands...)
	c.write(scratch, run(0, bytes))
	c.spoil(scratch, run(0, bytes))
	*vectorMasks.of(c) = maskRegister{}
}

// spendPasses charges a call that takes so many cycles for each repeat of floats, in so many instructions.
func (c *core) spendPasses(elements, cycles, instructions int) {
	c.spend(instructions*vectorStartCycles + cycles*arith.CeilDiv(elements, widthOf(tensor.Float32)))
}

// reservedBytes at the end of UB are scratch for some calls. The profile of Ascend 950 leaves them out.
const reservedBytes = 8 << 10

// useReservedUB is for a call that overwrites them.
func (c *core) useReservedUB() {
	chip := c.machine.Chip
	if chip.Family == table.Ascend950 {
		return
	}
	start := chip.Bytes[ir.UB] - reservedBytes
	for _, b := range tpipes.of(c).buffers {
		if b.kind == ir.UB && b.hi > start {
			c.warn(Capacity, b.origin, "overwrites UB from byte %d on, but %v has handed out bytes up to %d", start, b.origin, b.hi)
		}
	}
	c.spoil(c.allocate(ir.UB, start, reservedBytes, "").view(tensor.Uint8), run(0, reservedBytes))
}
