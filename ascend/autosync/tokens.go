package autosync

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/ir"
)

// A token is a flag that is set before a loop and awaited after it. Within the loop, one region awaits
// it before one statement, and sets it again after a later one. So it is paired on every path.
type token struct {
	event     ir.Event
	loop      place
	region    *ir.Region
	depth     int // of region, in a call's path
	wait, set int
	selector  *ir.Value // chooses the id, if set
	firstID   int
	ids       int
	unknown   []bool // the calls that may not have finished when it is set
}

// fenceID is the first id of an event that is free. A TPipe keeps three of M_MTE1 for Matmul.
func (p *pass) fenceID(event ir.Event) int {
	if event == api.MToMTE1 && p.hasPipe {
		return 3
	}
	return 0
}

// eventFor returns the event between two pipes, if there is one whose ids are free.
func (p *pass) eventFor(from, to ir.Pipe) (ir.Event, bool) {
	event, ok := ir.EventBetween(from, to)
	return event, ok && from != to && !p.taken[event]
}

// planTokens gives a token to the conflicts in which a call follows one that stands later in a loop.
func (p *pass) planTokens() {
	var wanted []*token
	for _, later := range p.order {
		for _, c := range later.after {
			t := p.tokenFor(later, c)
			if t == nil {
				continue
			}
			i := slices.IndexFunc(wanted, func(u *token) bool { return u.event == t.event && u.region == t.region && u.selector == t.selector })
			if i < 0 {
				wanted = append(wanted, t)
			} else {
				wanted[i].wait, wanted[i].set = min(wanted[i].wait, t.wait), max(wanted[i].set, t.set)
			}
		}
	}
	slices.SortStableFunc(wanted, func(a, b *token) int { return b.depth - a.depth }) // inner loops gain most
	type pool struct {
		event     ir.Event
		outermost *ir.Op
	}
	used := map[pool]int{}
	for _, t := range wanted {
		outermost := t.region
		for outermost.Parent != p.body {
			outermost = outermost.Parent
		}
		key := pool{t.event, outermost.Owner}
		if t.firstID = p.fenceID(t.event) + 1 + used[key]; t.firstID+t.ids <= ir.UsableEventIDs && !jumps(t.loop.op()) {
			used[key], t.unknown = used[key]+t.ids, make([]bool, len(p.order))
			p.tokens = append(p.tokens, t)
		}
	}
}

func (at place) op() *ir.Op { return at.region.Ops[at.index] }

func jumps(loop *ir.Op) bool {
	for _, r := range loop.Regions {
		for op := range r.All() {
			if op.Code.IsJump() {
				return true
			}
		}
	}
	return false
}

func (p *pass) tokenFor(later *call, c conflict) *token {
	event, ok := p.eventFor(c.earlier.pipe, later.pipe)
	depth := 0
	for depth < min(len(later.path), len(c.earlier.path))-1 && later.path[depth] == c.earlier.path[depth] {
		depth++
	}
	wait, set := later.path[depth], c.earlier.path[depth]
	// The vendor's library takes ids of the scalar pipe's events for itself.
	if !ok || later.pipe == ir.PipeS || c.earlier.pipe == ir.PipeS || wait.region != set.region || wait.index >= set.index {
		return nil
	}
	for _, at := range slices.Backward(later.path[:depth]) {
		if at.op().Code == ir.If {
			continue
		}
		t := &token{event: event, loop: at, region: wait.region, depth: depth, wait: wait.index, set: set.index, ids: 1}
		if c.selector != nil { // both calls see it, so it is made before the first of them
			t.selector, t.ids = c.selector, p.slots(c.selector)
		}
		return t
	}
	return nil
}

// statement returns that of the token's region which holds a call, or -1.
func (t *token) statement(c *call) int {
	if t.depth >= len(c.path) || c.path[t.depth].region != t.region {
		return -1
	}
	return c.path[t.depth].index
}

// covers reports whether the token makes later follow every earlier run of the other call.
func (t *token) covers(later *call, c conflict) bool {
	from, to := ir.EventPipes(t.event)
	first, second := t.statement(later), t.statement(c.earlier)
	inEarlierTurn := first < second || later == c.earlier && len(later.path) == t.depth+1
	return to == later.pipe && t.wait <= first && inEarlierTurn && second <= t.set &&
		(t.selector == nil || t.selector == c.selector) && (from == c.earlier.pipe || !t.unknown[c.earlier.index])
}
