package sim

import (
	"iter"
	"sort"

	"github.com/opkiln/opkiln/ascend/ir"
)

// A wait is an instruction with which one pipe alone waits for other cores. Only what follows it shares its knowledge.
type wait struct {
	number uint32
	clocks map[int]*clock // with those of the pipe's earlier waits
}

func learn(known, more map[int]*clock) {
	for id, theirs := range more {
		if known[id] == nil {
			known[id] = new(clock)
		}
		known[id].join(theirs)
	}
}

// noteRemote records that a pipe has waited for other cores to come so far.
func (c *core) noteRemote(pipe ir.Pipe, clocks map[int]*clock) {
	if pipe == ir.PipeS {
		if c.remote == nil {
			c.remote = map[int]*clock{}
		}
		learn(c.remote, clocks)
		return
	}
	c.on(pipe)
	c.issue()
	w, earlier := wait{c.issued[pipe], map[int]*clock{}}, c.waits[pipe]
	if learn(w.clocks, clocks); len(earlier) > 0 {
		learn(w.clocks, earlier[len(earlier)-1].clocks)
	}
	c.waits[pipe] = append(earlier, w)
}

// remoteKnowledge yields what is known of other cores once this one's pipes have come so far.
func (c *core) remoteKnowledge(finished *clock) iter.Seq[map[int]*clock] {
	return func(yield func(map[int]*clock) bool) {
		if !yield(c.remote) {
			return
		}
		for pipe, waits := range c.waits {
			if n := sort.Search(len(waits), func(i int) bool { return waits[i].number > finished[pipe] }); n > 0 && !yield(waits[n-1].clocks) {
				return
			}
		}
	}
}

func (c *core) followsRemote(earlier *access) bool {
	finished := c.known[c.pipe]
	finished[c.pipe] = c.issued[c.pipe] // a wait holds up the rest of its own pipe
	for clocks := range c.remoteKnowledge(&finished) {
		if known := clocks[int(earlier.core)]; known != nil && known[earlier.pipe] >= earlier.number {
			return true
		}
	}
	return false
}
