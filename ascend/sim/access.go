package sim

import (
	"fmt"

	"github.com/opkiln/opkiln/ascend/ir"
)

// An Access is a run of bytes that an instruction reads or writes.
type Access struct {
	Op     *ir.Op
	Core   int // the cores of a launch count from 0, block by block
	Pipe   ir.Pipe
	Memory ir.Memory
	Buffer string // in GM, the parameter from whose start the bytes count
	Lo, Hi int
	Write  bool
}

// read declares that the present instruction reads a span of v, and makes every check of that.
// It returns the memory from v's start to its end.
func (c *core) read(v view, s span) []byte { return c.access(v, s, reading, true) }

// glance is read for bytes that reach no result, and so need no values.
func (c *core) glance(v view, s span) []byte { return c.access(v, s, reading, false) }

// write is read's counterpart. An instruction declares its reads first. Into GM, move the bytes with put.
func (c *core) write(v view, s span) []byte {
	if c.atomicFor(v) != nil {
		return c.access(v, s, combining, true)
	}
	return c.access(v, s, writing, false)
}

// spoil marks a span that has been written as holding arbitrary bytes.
func (c *core) spoil(v view, s span) {
	if s.isEmpty() {
		return
	}
	for lo, hi := range s.merged().runs() {
		v.update(v.addr+lo, v.addr+hi, func(seg *segment, _ int) { seg.defined = false })
	}
}

func (c *core) access(v view, s span, mode mode, needsValues bool) []byte {
	if s.isEmpty() {
		return nil
	}
	c.checkLive(v)
	s.offset += v.addr
	if lo, hi := s.extent(); min(lo, v.addr) < v.lo || hi > v.limit {
		if v.kind == ir.GM && hi > v.limit {
			c.machine.report.Overrun = v.name
		}
		c.fail(OutOfBounds, v.origin, "%s bytes %d to %d of %v, which ends at %d", mode, lo-v.lo, hi-v.lo, v, v.limit-v.lo)
	}
	s = s.merged()
	a := c.stamp(mode)
	if len(c.observers) > 0 || len(v.lines) > 0 {
		c.publish(v, s, mode)
	}
	if !v.postpone(s, a) {
		for lo, hi := range s.runs() {
			v.update(lo, hi, func(seg *segment, addr int) {
				if needsValues && !seg.defined {
					c.warn(Uninitialised, nil, "%s byte %d of %v, which has not been given a value", mode, addr-v.lo, v)
				}
				c.checkOrder(&v, seg, addr, &a)
				seg.record(a)
			})
		}
	}
	return v.bytes[v.addr:v.limit]
}

func (c *core) stamp(mode mode) access {
	c.issue()
	a := access{core: int32(c.id), op: c.op.index, number: c.issued[c.pipe], pipe: c.pipe, mode: mode}
	if mode == combining {
		a.atomic = atomicModes.of(c).code
	}
	return a
}

func (c *core) publish(v view, s span, mode mode) {
	for lo, hi := range s.runs() {
		for _, observe := range c.observers {
			observe(Access{c.op.Op, c.id, c.pipe, v.kind, v.name, lo, hi, mode != reading})
		}
		if len(v.lines) > 0 {
			c.checkCaches(v, lo, hi, mode)
		}
	}
}

func (s *segment) record(a access) {
	if a.mode == writing {
		s.write, s.since, s.defined = a, nil, true
	} else {
		s.since = s.since.with(a)
	}
}

type earlyRead struct {
	span
	access
}

// postpone keeps a read out of the shadow while no write could conflict with it, and reports whether it did.
func (m *storage) postpone(s span, a access) bool {
	const most = 1 << 18
	if !m.tracked && m.preset && a.mode == reading && len(m.early) < most {
		m.early = append(m.early, earlyRead{s, a})
		return true
	}
	for _, read := range m.early {
		for lo, hi := range read.runs() {
			m.update(lo, hi, func(seg *segment, _ int) { seg.record(read.access) })
		}
	}
	m.early, m.tracked = nil, true
	return false
}

// conflicts says which pairs of modes need an order. So do atomic writes that combine differently.
var conflicts = [4][4]bool{
	reading:     {writing: true, combining: true},
	writing:     {reading: true, writing: true, combining: true, writingBack: true},
	combining:   {reading: true, writing: true, writingBack: true},
	writingBack: {writing: true, combining: true, writingBack: true},
}

func (c *core) checkOrder(v *view, seg *segment, addr int, a *access) {
	mode := a.mode
	if seg.write.number != 0 && !c.follows(&seg.write) {
		c.reportUnordered(v, addr, mode, &seg.write)
	}
	for u := seg.since; u != nil && (!u.onlyReads || conflicts[mode][reading]); u = u.rest {
		if (conflicts[mode][u.mode] || u.atomic != a.atomic) && !c.follows(&u.access) {
			c.reportUnordered(v, addr, mode, &u.access)
		}
	}
}

func (m mode) String() string {
	return [...]string{"reads", "writes", "atomically updates", "writes back"}[m]
}

func (c *core) reportUnordered(v *view, addr int, mode mode, earlier *access) {
	other := c.machine.program.instructions[earlier.op]
	if int(earlier.core) != c.id {
		hint := ""
		if c.pipe == ir.PipeS && mode != reading || earlier.pipe == ir.PipeS && earlier.mode != reading {
			hint = "; SetValue reaches GM as a whole line of 64 bytes, at DataCacheCleanAndInvalid or when its core ends"
		}
		c.warn(Race, other, "%s byte %d of %v, which %v %s on %s, and nothing orders the two cores%s",
			mode, addr-v.lo, *v, other, earlier.mode, c.machine.coreName(int(earlier.core)), hint)
		return
	}
	if mode == writingBack || earlier.mode == writingBack {
		return // checkCaches knows better
	}
	cure := "PipeBarrier of PIPE_ALL"
	if event, ok := ir.EventBetween(earlier.pipe, c.pipe); earlier.pipe == c.pipe {
		cure = fmt.Sprintf("PipeBarrier of %v", c.pipe)
	} else if ok {
		cure = fmt.Sprintf("a queue or a pair of flags with the event %v", event)
	}
	c.warn(Hazard, other, "%s byte %d of %v on %v, maybe before %v %s it on %v; order them with %s",
		mode, addr-v.lo, *v, c.pipe, other, earlier.mode, earlier.pipe, cure)
}
