package autosync

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/ir"
)

// pending has, for each call, a bit for each pipe that may start work before the call has finished.
type pending []uint16

const allPipes = 1<<ir.Pipes - 1

// join reports whether that added anything.
func (s pending) join(other pending) (grew bool) {
	for i, bits := range other {
		grew, s[i] = grew || bits&^s[i] != 0, s[i]|bits
	}
	return grew
}

// A fence makes one pipe wait for all that another has been given: a barrier if they are the same.
type fence struct{ from, to ir.Pipe }

var fullBarrier = fence{ir.PipeAll, ir.PipeAll}

// flow follows a region, and adds the fences that its calls lack. Jumps join their state to the innermost loop's.
// Fences and the loops' states only grow, so repeating it comes to an end.
func (p *pass) flow(r *ir.Region, s, loop pending) {
	for i, op := range r.Ops {
		switch {
		case op.Code == ir.If:
			other := slices.Clone(s)
			p.flow(op.Regions[0], s, loop)
			p.flow(op.Regions[1], other, loop)
			s.join(other)
		case op.Code == ir.For || op.Code == ir.While:
			p.flowLoop(op, s)
		case op.Code == ir.Break || op.Code == ir.Continue || op.Code == ir.Condition:
			p.changed = loop.join(s) || p.changed
		case op.Call == ir.PipeBarrier && ir.Pipe(op.Args[0].Bits) == ir.PipeAll:
			clear(s)
		case p.calls[op] != nil:
			p.flowCall(p.calls[op], s)
		}
		for _, t := range p.tokens {
			if t.region == r && t.set == i {
				p.noteUnknown(t, s)
			}
		}
	}
}

func (p *pass) flowLoop(op *ir.Op, s pending) {
	if p.carried[op] == nil {
		p.carried[op] = make(pending, len(s))
	}
	carried := p.carried[op]
	s.join(carried)
	turn := slices.Clone(s)
	for _, r := range op.Regions {
		p.flow(r, turn, carried)
	}
	p.changed = carried.join(turn) || p.changed
	s.join(carried)
}

func (p *pass) noteUnknown(t *token, s pending) {
	from, to := ir.EventPipes(t.event)
	for i, bits := range s {
		if !t.unknown[i] && (bits>>from&1 != 0 || !p.sees(fence{from, to}, p.order[i])) {
			t.unknown[i], p.changed = true, true
		}
	}
}

func (p *pass) flowCall(c *call, s pending) {
	for _, f := range p.fences[c.Op] {
		p.apply(f, s)
	}
	for _, ownPipe := range []bool{false, true} { // a flag often makes a barrier needless
		for _, conflict := range slices.Backward(c.after) {
			earlier := conflict.earlier
			unfinished := s[earlier.index]>>c.pipe&1 != 0
			if !unfinished || (earlier.pipe == c.pipe) != ownPipe || slices.ContainsFunc(p.tokens, func(t *token) bool { return t.covers(c, conflict) }) {
				continue
			}
			f := fence{earlier.pipe, c.pipe}
			if _, ok := p.eventFor(f.from, f.to); !ownPipe && (!ok || !p.sees(f, earlier) || !p.sees(f, c)) {
				f = fullBarrier
			}
			p.fences[c.Op], p.changed = append(p.fences[c.Op], f), true
			p.apply(f, s)
		}
	}
	s[c.index] = allPipes
}

// sees reports whether every core that runs a call also runs a fence.
func (p *pass) sees(f fence, c *call) bool {
	return !p.split || slices.Contains([]ir.Core{ir.AnyCore, c.core}, f.ops(0, c.Pos)[0].Core())
}

func (p *pass) apply(f fence, s pending) {
	learn := uint16(1) << f.to
	if f.to == ir.PipeS || f == fullBarrier { // the scalar pipe issues the work of all
		learn = allPipes
	}
	for i, c := range p.order {
		if s[i]&learn != 0 && (f == fullBarrier || (c.pipe == f.from || s[i]>>f.from&1 == 0) && p.sees(f, c)) {
			s[i] &^= learn
		}
	}
}
