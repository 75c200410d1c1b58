package sim

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/ir"
)

// A board holds the flags between cores.
type board struct {
	meetings map[meetingKey]*meeting
	counters map[counterKey][]*news // delivered, and not yet waited for
	posted   []*news                // all that may still be unpaired, oldest first
}

// A meeting is a flag that some cores set together. Each core's nth report goes to its nth round.
type meeting struct {
	rounds  map[int]*news
	reports map[int]int // by core
}

type meetingKey struct{ flag, first, senders, receiver int }

type counterKey struct{ core, flag int }

// news is what the senders of one round know.
type news struct {
	clocks           map[int]*clock
	cycle            int64
	missing, unheard int
	core             *core // the first to report
	setter           *instruction
}

const (
	maxCounter   = 15
	syncAllFlag  = 16 // these two stand apart from the kernel's own ids
	softSyncFlag = 17
)

func simulateCoreOrder() {
	simulate(func(c *core) {
		senders, receivers := c.parties(c.int(0))
		c.post(c.int(2)%16, c.signalFrom(ir.Pipe(c.bits(1))), senders, receivers)
	}, ir.CrossCoreSetFlag)
	simulate(func(c *core) { c.hear(c.int(2)%16, ir.PipeS) }, ir.CrossCoreWaitFlag)
	simulate(func(c *core) {
		if c.bits(0) != 0 {
			c.meet(syncAllFlag, c.machine.cores(ir.VectorCore))
			return
		}
		if kind := c.machine.kernel.Kind; kind.Cubes == 0 || kind.Vectors == 0 {
			c.fail(Deadlock, nil, "waits for both kinds of core, but a %v kernel has only one", kind)
		}
		c.meet(syncAllFlag, c.machine.cores(ir.AnyCore))
	}, ir.SyncAll)
	simulate(func(c *core) {
		cores, config := c.machine.cores(ir.VectorCore), plain.DecodeSyncAllConfig(c.words(0))
		c.barrier(config.TriggerPipe)
		c.post(syncAllFlag, c.signalFrom(either(config.TriggerPipe == ir.PipeAll, ir.PipeS, config.TriggerPipe)), cores, cores)
		c.hear(syncAllFlag, either(config.WaitPipe == ir.PipeAll, ir.PipeS, config.WaitPipe))
	}, ir.SyncAllPipes)
	simulate(func(*core) {}, ir.DataSyncBarrier) // the scalar pipe is simulated in order anyway
	simulate(syncAllSoft, ir.SyncAllSoft)
}

// cores returns the ids of all cores of a kind in the launch.
func (m *machine) cores(kind ir.Core) (ids []int) {
	for id := range m.Blocks * len(m.crew) {
		if own, _, _ := m.place(id); kind == ir.AnyCore || own == ir.AnyCore || own == kind {
			ids = append(ids, id)
		}
	}
	return ids
}

// parties returns who reports and who is released in a mode of CrossCoreSetFlag.
func (c *core) parties(mode int) (senders, receivers []int) {
	if mode == 0 {
		all := c.machine.cores(c.kind)
		return all, all
	}
	for _, mate := range c.block.cores {
		if mate.kind == c.kind {
			senders = append(senders, mate.id)
		}
		if (mate.kind == c.kind) == (mode == 1) {
			receivers = append(receivers, mate.id)
		}
	}
	if receivers == nil || mode == 1 && c.kind != ir.VectorCore {
		c.fail(BadArgument, nil, "has no core to release in mode %d of a %v kernel", mode, c.machine.kernel.Kind)
	}
	return senders, receivers
}

// post reports a signal. Once every sender has, each receiver's counter goes up.
func (c *core) post(flag int, s signal, senders, receivers []int) {
	b, key := &c.machine.board, meetingKey{flag, senders[0], len(senders), receivers[0]}
	if b.meetings == nil {
		b.meetings, b.counters = map[meetingKey]*meeting{}, map[counterKey][]*news{}
	}
	if b.meetings[key] == nil {
		b.meetings[key] = &meeting{map[int]*news{}, map[int]int{}}
	}
	m := b.meetings[key]
	round := m.reports[c.id]
	m.reports[c.id]++
	n := m.rounds[round]
	if n == nil {
		n = &news{clocks: map[int]*clock{}, missing: len(senders), unheard: len(receivers), core: c, setter: c.op}
		m.rounds[round], b.posted = n, append(b.posted, n)
	}
	s.finished[ir.PipeS] = c.signalFrom(ir.PipeS).finished[ir.PipeS] // the scalar pipe has come this far
	for known := range c.remoteKnowledge(&s.finished) {
		learn(n.clocks, known)
	}
	learn(n.clocks, map[int]*clock{c.id: &s.finished})
	n.cycle = max(n.cycle, s.cycle)
	if n.missing--; n.missing > 0 {
		return
	}
	delete(m.rounds, round)
	for _, id := range receivers {
		counter := counterKey{id, flag}
		if b.counters[counter] = append(b.counters[counter], n); len(b.counters[counter]) > maxCounter {
			c.warn(Capacity, nil, "can raise the counter of flag %d on %s beyond %d, as nothing holds it back", flag, c.machine.coreName(id), maxCounter)
		}
	}
}

// hear stops a pipe until the core's counter of a flag is up, and lowers it. The scalar pipe stops the whole core.
func (c *core) hear(flag int, pipe ir.Pipe) {
	b, counter := &c.machine.board, counterKey{c.id, flag}
	c.await(func() bool { return len(b.counters[counter]) > 0 }, func() string {
		if flag >= syncAllFlag {
			return "cores that never reach it"
		}
		return fmt.Sprintf("flag %d", flag)
	})
	n := b.counters[counter][0]
	b.counters[counter] = b.counters[counter][1:]
	c.noteRemote(pipe, n.clocks)
	own := signal{cycle: n.cycle}
	if known := n.clocks[c.id]; known != nil {
		own.finished = *known
	}
	c.receive(pipe, own)
	if n.unheard--; n.unheard == 0 {
		n.clocks = nil
	}
	for len(b.posted) > 0 && b.posted[0].unheard == 0 {
		b.posted = b.posted[1:]
	}
}

// meet is a barrier over all pipes of some cores.
func (c *core) meet(flag int, cores []int) {
	c.barrier(ir.PipeAll)
	c.post(flag, c.signalFrom(ir.PipeS), cores, cores)
	c.hear(flag, ir.PipeS)
}

func syncAllSoft(c *core) {
	cores := c.machine.cores(ir.VectorCore)
	if used := c.within("usedCores", c.int(2), 0, len(cores)); used > 0 {
		cores = cores[:used]
	}
	if !slices.Contains(cores, c.id) {
		c.fail(BadArgument, nil, "is called by a core beyond the %d that take part", len(cores))
	}
	workspace := run(0, blockBytes*len(cores))
	c.barrier(ir.PipeAll)
	c.on(ir.PipeMTE2)
	if slices.Max(c.read(c.tensor(0), workspace)[:workspace.bytes]) != 0 {
		c.warn(BadArgument, nil, "needs %v to be zero", c.tensor(0))
	}
	c.write(c.tensor(1), workspace)
	c.spoil(c.tensor(1), workspace)
	c.spend(c.gmCycles(1, workspace.bytes))
	c.meet(softSyncFlag, cores)
}

func (b *board) reportUnpaired() {
	for _, n := range b.posted {
		n.core.op = n.setter
		if n.missing > 0 {
			n.core.warn(UnpairedFlag, nil, "reports to a flag to which %d other cores never do", n.missing)
		} else if n.unheard > 0 {
			n.core.warn(UnpairedFlag, nil, "raises a flag for which %d of the cores that it releases never wait", n.unheard)
		}
	}
}
