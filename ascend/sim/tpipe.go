package sim

import (
	"math/bits"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
)

// A tpipe is the state of a core's TPipe.
type tpipe struct {
	declared *instruction     // nil unless one is alive
	next     [ir.Memories]int // the first byte that it has not handed out
	ids      [ir.Events]uint8 // a bit for each that is taken
	offered  [ir.Events]uint8 // a bit for each that the kernel has been told
	buffers  []*buffer
	queues   []*queue
}

const maxBuffers = 64

var tpipes = newState[tpipe]()

func simulateTPipe() {
	simulate(func(c *core) {
		if p := tpipes.of(c); p.declared != nil {
			c.fail(QueueMisuse, p.declared, "is declared while the %v is alive", p.declared)
		}
		c.startPipe()
		c.atExit(c.destroyPipe)
	}, ir.NewPipe)
	simulate((*core).destroyPipe, ir.DestroyPipe)
	simulate(func(c *core) { // unlike Destroy, it has no barrier
		if declared := tpipes.of(c).declared; declared != nil {
			c.takeBuffersBack()
			c.clearPipe(declared)
		} else {
			c.startPipe()
		}
	}, ir.ResetPipe)

	simulate(giving(func(c *core) int { return c.offerID(c.takeID) }), ir.AllocEventID)
	simulate(giving(func(c *core) int { return c.offerID(c.freeID) }), ir.FetchEventID)
	simulate(func(c *core) {
		event, id := ir.Event(c.bits(1)), c.within("flag id", c.int(2), 0, ir.EventIDs-1)
		if c.livePipe().ids[event]>>id&1 == 0 {
			c.warn(UnpairedFlag, nil, "gives back id %d of %v, which is not taken", id, event)
		}
		c.releaseID(event, id)
	}, ir.ReleaseEventID)

	simulate(func(c *core) { c.result().view = view{} }, ir.NewBuf)
	simulate(func(c *core) { c.arg(1).view = c.handOut(c.op.Args[1], c.int(2)).view(0) }, ir.InitBuffer)
	simulate(func(c *core) { c.result().view = wholeBuf(c) }, ir.BufGet)
	simulate(func(c *core) { c.result().view = partOfBuf(c, 0) }, ir.BufGetFirst)
	simulate(func(c *core) { c.result().view = partOfBuf(c, c.int(2)) }, ir.BufGetWithOffset)

	simulate(giving(func(*core) int { return 0 }), ir.NewAllocator)
	simulate(giving(func(c *core) int { return c.int(0) }), ir.GetCurAddr)
	simulate(func(c *core) {
		t := &c.op.Result.Type
		b := c.allocate(t.Memory(), c.int(0), c.bytesOf(t.Elem, c.int(2)), c.op.Result.Name)
		c.arg(0).bits, c.result().view = uint64(b.hi), b.view(t.Elem)
	}, ir.Alloc)
}

func (c *core) livePipe() *tpipe {
	p := tpipes.of(c)
	if p.declared == nil {
		c.fail(QueueMisuse, nil, "needs a TPipe, and none is alive")
	}
	return p
}

func (c *core) startPipe() {
	c.clearPipe(c.op)
	for id := range c.reservedIDs() {
		c.setFlag(api.MToMTE1, id)
	}
}

// reservedIDs is the number of those of M_MTE1 that a cube core's TPipe keeps raised for Matmul.
func (c *core) reservedIDs() int { return either(c.kind == ir.CubeCore, 3, 0) }

func (c *core) clearPipe(declared *instruction) {
	c.initSocState()
	p := tpipes.of(c)
	*p = tpipe{declared: declared}
	p.ids[api.MToMTE1] = 1<<c.reservedIDs() - 1
}

// takeBuffersBack waits for the users of the buffers that queues have freed, and for no others.
func (c *core) takeBuffersBack() {
	p, taker := tpipes.of(c), c.op
	for _, q := range p.queues {
		q.close(c)
	}
	for _, b := range p.buffers {
		b.lease, b.freer = b.lease+1, taker
	}
	c.op = taker
}

func (c *core) destroyPipe() {
	p := tpipes.of(c)
	if p.declared == nil {
		return
	}
	c.takeBuffersBack()
	c.op, p.declared = p.declared, nil
	for id := range c.reservedIDs() {
		c.waitFlag(api.MToMTE1, id)
	}
	c.barrier(ir.PipeAll)
}

// handOut allocates a buffer for a queue or a TBuf.
func (c *core) handOut(owner *ir.Value, bytes int) *buffer {
	p, kind := c.livePipe(), owner.Type.Memory()
	if len(p.buffers) == maxBuffers {
		c.fail(Capacity, nil, "needs more than the %d buffers that a TPipe has", maxBuffers)
	}
	b := c.allocate(kind, p.next[kind], arith.AlignUp(bytes, blockBytes), owner.Name)
	p.next[kind], p.buffers = b.hi, append(p.buffers, b)
	c.spoil(b.view(0), run(0, b.hi-b.lo))
	return b
}

// offerID returns the id that choose gives for the present call's event.
func (c *core) offerID(choose func(ir.Event) int) int {
	event := ir.Event(c.bits(1))
	id := choose(event)
	tpipes.of(c).offered[event] |= 1 << id
	return id
}

func (c *core) freeID(event ir.Event) int {
	id := bits.TrailingZeros8(^c.livePipe().ids[event])
	if id == ir.EventIDs {
		c.fail(Capacity, nil, "needs an id of %v, but all %d are taken; each buffer that is queued or has been freed holds one", event, ir.EventIDs)
	}
	return id
}

func (c *core) takeID(event ir.Event) int {
	id := c.freeID(event)
	tpipes.of(c).ids[event] |= 1 << id
	return id
}

func (c *core) releaseID(event ir.Event, id int) { tpipes.of(c).ids[event] &^= 1 << id }

func wholeBuf(c *core) view {
	v := c.tensor(0)
	if v.buffer == nil {
		c.fail(QueueMisuse, nil, "uses a TBuf before InitBuffer")
	}
	return v.as(c.op.Result.Type.Elem)
}

func partOfBuf(c *core, offset int) view {
	v := wholeBuf(c)
	v.addr, v.length = v.lo+offset, c.bytesOf(v.elem, c.int(1))
	if v.addr+v.length > v.hi {
		c.fail(OutOfBounds, v.origin, "takes bytes %d to %d of %v, which ends at %d", offset, offset+v.length, v, v.hi-v.lo)
	}
	c.checkAligned(v, blockBytes)
	v.limit = min(arith.AlignUp(v.addr+v.length, blockBytes), v.hi)
	return v
}
