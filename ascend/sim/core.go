package sim

import (
	"iter"
	"slices"

	"github.com/opkiln/opkiln/ascend/ir"
)

// A core runs the whole kernel, as a coroutine.
type core struct {
	machine *machine
	block   *block
	id      int
	kind    ir.Core // AnyCore has both units

	op        *instruction // the present one
	registers []register
	memories  [ir.Memories]*storage
	states    []any
	observers []func(Access)
	exits     []func()
	changes   int // counts what could steer a loop another way: new values of variables, and the results of calls
	pipes

	resume  func() (struct{}, bool)
	abandon func()
	yield   func(struct{}) bool
	ready   func() bool   // nil unless the core waits
	awaited func() string // what for
	done    bool

	returning bool // set by a call after which the kernel ends on this core, as on a server
}

func newCore(m *machine, b *block, id int, start int64) *core {
	c := &core{machine: m, block: b, id: id, states: make([]any, stateCount)}
	c.kind, _, _ = m.place(id)
	c.registers = slices.Clone(m.program.initial)
	c.issued[ir.PipeS], c.free[ir.PipeS] = 1, start
	if m.Observe != nil {
		c.observers = append(c.observers, m.Observe)
	}
	c.resume, c.abandon = iter.Pull(c.run)
	return c
}

func (c *core) name() string { return c.machine.coreName(c.id) }

// is reports whether c runs what is meant for that kind of core.
func (c *core) is(kind ir.Core) bool {
	return kind == ir.AnyCore || c.kind == ir.AnyCore || c.kind == kind
}

func (c *core) run(yield func(struct{}) bool) {
	defer func() {
		if p := recover(); p != nil && p != (halt{}) {
			panic(p)
		}
	}()
	c.yield = yield
	c.machine.program.body(c)
	for _, exit := range slices.Backward(c.exits) {
		exit()
	}
	c.barrier(ir.PipeAll)
	c.reportRaisedFlags()
	c.reportAtomicMode()
	c.machine.report.Cores = append(c.machine.report.Cores, Load{c.name(), c.free[ir.PipeS], c.busy})
	for kind, mem := range c.memories {
		if mem != nil {
			c.machine.spare[kind] = append(c.machine.spare[kind], mem.bytes)
		}
	}
}

// atExit has f run when the kernel ends on this core, before those that were added earlier.
func (c *core) atExit(f func()) { c.exits = append(c.exits, f) }

// pause lets the other cores take their turns.
func (c *core) pause() {
	if !c.yield(struct{}{}) {
		panic(halt{})
	}
}

// await pauses until another core makes ready true. If none can, the deadlock's message has what awaited returns.
func (c *core) await(ready func() bool, awaited func() string) {
	c.ready, c.awaited = ready, awaited
	for !ready() {
		c.pause()
	}
	c.ready = nil
}

// turnsPerSlice is how long a core loops before the others, and cancellation, get their turn.
const turnsPerSlice = 1 << 12

// turn counts one turn of a loop.
func (c *core) turn(loop *instruction) {
	c.op = loop
	m := c.machine
	if m.turns++; m.turns > m.MaxTurns {
		c.fail(EndlessLoop, nil, "still runs after %d turns of all loops; if it does end, raise MaxTurns", m.MaxTurns)
	}
	if m.turns%turnsPerSlice == 0 {
		c.pause()
	}
}

// A state is something that each core has one of, such as a register that calls set.
// Declare it as a package variable with newState. It starts as the zero S.
type state[S any] int

var stateCount int

func newState[S any]() state[S] {
	stateCount++
	return state[S](stateCount - 1)
}

func (s state[S]) of(c *core) *S {
	if c.states[s] == nil {
		c.states[s] = new(S)
	}
	return c.states[s].(*S)
}
