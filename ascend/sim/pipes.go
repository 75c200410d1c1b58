package sim

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/ir"
)

// A clock has, for each pipe of a core, the number of an instruction up to which all have finished.
type clock [ir.Pipes]uint32

func (a *clock) join(b *clock) {
	for p := range a {
		a[p] = max(a[p], b[p])
	}
}

// A signal is what one pipe tells another.
type signal struct {
	finished clock
	cycle    int64
}

// pipes is what the pipes of a core know of each other.
type pipes struct {
	pipe ir.Pipe // that of the present instruction
	open bool    // whether that has its number yet

	// issued numbers each pipe's instructions. Those of the scalar pipe cannot overlap,
	// so they share a number until a signal needs to tell them apart.
	issued clock
	known  [ir.Pipes]clock  // what has finished before a pipe's next instruction starts
	remote map[int]*clock   // the same for other cores, which all pipes learn at once
	waits  [ir.Pipes][]wait // those of single pipes, oldest first

	flags [ir.Events][ir.EventIDs]*flag
	free  [ir.Pipes]int64 // the cycle from which each pipe is idle
	busy  [ir.Pipes]int64
}

// A flag is a signal that waits to be received.
type flag struct {
	signal
	setter *instruction
}

// on starts a new instruction on a pipe. A call that issues several uses it between them.
func (c *core) on(pipe ir.Pipe) { c.pipe, c.open = pipe, false }

// issue numbers the present instruction, once.
func (c *core) issue() {
	if !c.open && c.pipe != ir.PipeS {
		c.issued[c.pipe]++
		c.known[c.pipe].join(&c.known[ir.PipeS])
	}
	c.open = true
}

// signalFrom returns what holds once all that has been issued on a pipe has finished.
func (c *core) signalFrom(pipe ir.Pipe) signal {
	s := signal{c.known[pipe], max(c.free[pipe], c.free[ir.PipeS])}
	s.finished.join(&c.known[ir.PipeS])
	s.finished[pipe] = c.issued[pipe]
	if pipe == ir.PipeS {
		c.issued[pipe]++
	}
	return s
}

func (c *core) receive(pipe ir.Pipe, s signal) {
	c.known[pipe].join(&s.finished)
	c.free[pipe] = max(c.free[pipe], s.cycle)
}

// order makes later work on one pipe wait for earlier work on another, or on itself, as a
// pair of flags does. It is for order that the hardware or the vendor's library supplies.
func (c *core) order(from, to ir.Pipe) {
	c.receive(to, c.signalFrom(from))
	c.open = false
}

func (c *core) barrier(pipe ir.Pipe) {
	if pipe != ir.PipeAll {
		c.order(pipe, pipe)
		return
	}
	c.receive(ir.PipeS, signal{c.issued, slices.Max(c.free[:])})
	c.issued[ir.PipeS]++
	c.open = false
}

// knows reports whether the synchronisation so far makes the present instruction start after an earlier access has finished.
func (c *core) knows(earlier *access) bool {
	if int(earlier.core) != c.id {
		return c.followsRemote(earlier)
	}
	return c.known[c.pipe][earlier.pipe] >= earlier.number ||
		earlier.pipe == c.pipe && (c.pipe == ir.PipeS || earlier.number == c.issued[c.pipe])
}

// follows is knows, with the order that the vendor's compiler adds where two accesses conflict.
func (c *core) follows(earlier *access) bool {
	switch {
	case c.knows(earlier):
		return true
	case c.machine.ManualSync || int(earlier.core) != c.id:
		return false
	case earlier.pipe == ir.PipeS || c.pipe == ir.PipeS:
		s := c.signalFrom(earlier.pipe)
		s.finished[earlier.pipe] = earlier.number // the compiler may set its flag right after that instruction
		c.receive(c.pipe, s)
		return true
	}
	return earlier.pipe == ir.PipeV && c.pipe == ir.PipeV
}

func (c *core) setFlag(event ir.Event, id int) {
	if raised := c.flags[event][id]; raised != nil {
		c.warn(UnpairedFlag, raised.setter, "raises flag %d of %v, which is still up from %v", id, event, raised.setter)
	}
	from, _ := ir.EventPipes(event)
	c.flags[event][id] = &flag{c.signalFrom(from), c.op}
}

func (c *core) waitFlag(event ir.Event, id int) {
	raised := c.flags[event][id]
	if raised == nil {
		c.fail(Deadlock, nil, "waits for flag %d of %v, which no earlier SetFlag has left up", id, event)
	}
	_, to := ir.EventPipes(event)
	c.receive(to, raised.signal)
	c.flags[event][id] = nil
}

func (c *core) reportRaisedFlags() {
	for event := range c.flags {
		for id, raised := range c.flags[event] {
			if raised != nil {
				c.op = raised.setter
				c.warn(UnpairedFlag, nil, "raises flag %d of %v, for which nothing waits; the next kernel would find it up", id, ir.Event(event))
			}
		}
	}
}

// flagArgs returns the flag that the present call names.
func (c *core) flagArgs() (ir.Event, int) {
	event, id := ir.Event(c.bits(0)), c.within("flag id", c.int(1), 0, ir.EventIDs-1)
	if id >= ir.UsableEventIDs && tpipes.of(c).offered[event]>>id&1 == 0 {
		c.warn(BadArgument, nil, "takes id %d of %v, which is reserved: use 0 to %d, or one from AllocEventID", id, event, ir.UsableEventIDs-1)
	}
	return event, id
}

func simulatePipeOrder() {
	simulate(func(c *core) { c.setFlag(c.flagArgs()) }, ir.SetFlag)
	simulate(func(c *core) { c.waitFlag(c.flagArgs()) }, ir.WaitFlag)
	simulate(func(c *core) { c.barrier(ir.Pipe(c.bits(0))) }, ir.PipeBarrier)
}
