// Package autosync inserts the flags and barriers that order a kernel's pipes.
//
// It works from the bytes that each call may touch. Within a turn of a loop, a flag is set and awaited
// just before the later call. From one turn to the next, a token goes round: a flag that is up whenever
// the buffer is free, with an id for each buffer that a turn may choose, so that the pipes still overlap.
package autosync

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/ir"
)

// MaxCalls is the most calls that touch memory in a kernel that Insert takes.
const MaxCalls = 2048

// Insert changes k so that no two instructions of one core are a hazard, even without the vendor's automatic
// synchronisation. It takes different parameters in GM not to overlap, and each tensor to be used within its buffer.
// A queue's two pipes are left to the queue. It orders nothing between cores. A nil chip is Atlas A2.
func Insert(k *ir.Kernel, chip *ir.Chip) error {
	chip = cmp.Or(chip, ir.A2)
	p := &pass{
		kernel: k, chip: chip, split: k.Kind.Mixed && !chip.Coupled, facts: factsOf(k),
		calls: map[*ir.Op]*call{}, fences: map[*ir.Op][]fence{}, carried: map[*ir.Op]pending{},
	}
	p.survey(k.Body, nil)
	if len(p.order) > MaxCalls {
		return &ir.Error{Pos: k.Pos, Err: fmt.Errorf("synchronisation is inserted for at most %d calls that touch memory, not %d", MaxCalls, len(p.order))}
	}
	p.findConflicts()
	p.planTokens()
	for p.changed = true; p.changed; {
		p.changed = false
		p.flow(k.Body, make(pending, len(p.order)), nil)
	}
	p.rewrite()
	return nil
}

type pass struct {
	kernel *ir.Kernel
	chip   *ir.Chip
	split  bool // each kind of core skips the other's calls
	*facts

	calls map[*ir.Op]*call
	order []*call
	taken [ir.Events]bool // the events whose ids the kernel or a library chooses

	tokens  []*token
	fences  map[*ir.Op][]fence // before each call
	carried map[*ir.Op]pending // into a loop's later turns
	changed bool
}

// A call is one that touches memory.
type call struct {
	*ir.Op
	index int
	pipe  ir.Pipe // PipeAll for a library's call that uses the pipes as it likes
	core  ir.Core
	path  []place // from the kernel's body down to the call
	uses  []use
	after []conflict // the calls that it must follow, whenever they ran before it
}

// A place is a statement of a region.
type place struct {
	region *ir.Region
	index  int
}

type conflict struct {
	earlier *call
	// selector, if set, is a value that must have been the same for both calls.
	selector *ir.Value
}

func (p *pass) survey(r *ir.Region, path []place) {
	for i, op := range r.Ops {
		here := append(slices.Clip(path), place{r, i})
		for _, inner := range op.Regions {
			p.survey(inner, here)
		}
		if op.Call == nil {
			continue
		}
		p.noteEvents(op)
		c := &call{Op: op, index: len(p.order), pipe: op.Pipe(), core: op.Core(), path: here, uses: p.usesOf(op)}
		if isOpaque(op, c.uses != nil) {
			c.pipe = ir.PipeAll
		} else if c.uses == nil {
			continue
		}
		p.calls[op], p.order = c, append(p.order, c)
	}
}

// isOpaque reports whether the table cannot say on which pipe, or when, a call touches memory.
// Reset counts too, as the buffers before it and after it share their bytes.
func isOpaque(op *ir.Op, touches bool) bool {
	scalar := slices.Contains([]*ir.Call{ir.LocalGetValue, ir.LocalSetValue, ir.GlobalGetValue, ir.GlobalSetValue}, op.Call)
	return touches && op.Pipe() == ir.PipeS && !scalar || strings.Contains(op.Call.Name, "Iterate") || op.Call == ir.ResetPipe
}

func (p *pass) noteEvents(op *ir.Op) {
	take := func(b ir.Binding) {
		if event, ok := b.Event(p.chip); ok {
			from, to := ir.EventPipes(event)
			reverse, _ := ir.EventBetween(to, from)
			p.taken[event], p.taken[reverse] = true, true
		}
	}
	switch {
	case op.Call == ir.SetFlag || op.Call == ir.WaitFlag:
		p.taken[op.Args[0].Bits] = true
	case op.Call == ir.NewQue || op.Call == ir.NewQueBind:
		binding, _ := op.Result.Type.Queue()
		take(binding)
	case op.Call == ir.EnQueBetween || op.Call == ir.DeQueBetween:
		take(ir.BindingOf(op.Args[1:3]))
	case op.Call.Name == "Matmul":
		for event := range p.taken {
			p.taken[event] = true
		}
	}
}

func (p *pass) findConflicts() {
	for _, later := range p.order {
		for _, earlier := range p.order {
			apart := p.split && earlier.core != later.core && min(earlier.core, later.core) != ir.AnyCore
			if apart || earlier.pipe == later.pipe && (later.pipe == ir.PipeS || later.pipe == ir.PipeAll) {
				continue
			}
			if selector, found := p.collide(earlier, later); found {
				later.after = append(later.after, conflict{earlier, selector})
			}
		}
	}
}

// collide reports whether two calls may touch one byte, and one of them write it.
func (p *pass) collide(a, b *call) (selector *ir.Value, found bool) {
	if a.pipe == ir.PipeAll || b.pipe == ir.PipeAll {
		return nil, true
	}
	for _, u := range a.uses {
		for _, v := range b.uses {
			if !u.writes && !v.writes || u.memory != v.memory {
				continue
			}
			for _, x := range u.extents {
				for _, y := range v.extents {
					if !p.overlap(x, y) || x.owner == y.owner && p.queueOrders(x.owner, a.pipe, b.pipe) {
						continue
					}
					if u.selector == nil || u.selector != v.selector || x.slot != y.slot || found && selector != u.selector {
						return nil, true
					}
					selector, found = u.selector, true
				}
			}
		}
	}
	return selector, found
}

// queueOrders reports whether owner is a queue that leads from one of the pipes to the other.
func (p *pass) queueOrders(owner *ir.Value, a, b ir.Pipe) bool {
	if owner == nil || owner.Def == nil || owner.Def.Call != ir.NewQue && owner.Def.Call != ir.NewQueBind {
		return false
	}
	binding, _ := owner.Type.Queue()
	event, _ := binding.Event(p.chip)
	from, to := ir.EventPipes(event)
	return a == from && b == to || a == to && b == from
}
