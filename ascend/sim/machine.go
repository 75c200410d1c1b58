package sim

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/compute"
)

// A machine is one launch of a kernel.
type machine struct {
	Config
	cx      *compute.Context
	kernel  *ir.Kernel
	program *program

	crew     []ir.Core // the kinds of a block's cores
	resident int       // the blocks that run at once
	globals  []*storage
	spare    [ir.Memories][][]byte // from cores that have finished
	board    board

	turns     int64
	stopped   bool
	cancelled error
	found     map[findingKey]bool
	report    Report
}

// A block is the cores that share one block index. Its cube core, if any, is the first.
type block struct {
	index int
	cores []*core
}

func newMachine(cx *compute.Context, kernel *ir.Kernel, config Config, args []any) (*machine, error) {
	if config.Blocks < 1 || config.Blocks > MaxBlocks {
		return nil, fmt.Errorf("a launch has 1 to %d blocks, not %d", MaxBlocks, config.Blocks)
	}
	if err := kernel.Check(config.Chip); err != nil {
		return nil, err
	}
	m := &machine{Config: config, cx: cx, kernel: kernel, resident: config.Blocks, found: map[findingKey]bool{}}
	m.hire(ir.CubeCore, kernel.Kind.Cubes, config.Chip.Cubes)
	m.hire(ir.VectorCore, kernel.Kind.Vectors, config.Chip.Vectors)
	if config.Chip.Coupled {
		m.crew, m.resident = []ir.Core{ir.AnyCore}, min(config.Blocks, config.Chip.Cubes)
	}
	if m.resident < 1 {
		return nil, fmt.Errorf("%s has too few cores for one block", config.Chip.Name)
	}
	var err error
	if m.program, err = compile(kernel); err != nil {
		return nil, err
	}
	return m, m.bind(args)
}

// hire adds cores of one kind to each block.
func (m *machine) hire(kind ir.Core, perBlock, onChip int) {
	if perBlock > 0 {
		m.crew = append(m.crew, slices.Repeat([]ir.Core{kind}, perBlock)...)
		m.resident = min(m.resident, onChip/perBlock)
	}
}

// run gives the cores their turns. When a block ends, the next takes its cores.
func (m *machine) run() {
	running := make([]*block, m.resident)
	for i := range running {
		running[i] = m.launch(i, 0)
	}
	defer func() {
		for c := range coresOf(running) {
			c.abandon()
		}
	}()
	for next := m.resident; len(running) > 0 && !m.stopped; {
		progress := false
		for i, b := range running {
			progress = m.advance(b) || progress
			if end, ended := b.end(); ended {
				running[i], m.report.Cycles = nil, max(m.report.Cycles, end)
				if next < m.Blocks {
					running[i] = m.launch(next, end)
					next++
				}
			}
		}
		running = slices.DeleteFunc(running, func(b *block) bool { return b == nil })
		if !progress && !m.stopped {
			m.reportDeadlock(running)
		}
	}
	if m.report.Finished = !m.stopped; m.report.Finished {
		m.board.reportUnpaired()
	}
	slices.SortStableFunc(m.report.Timeline, func(a, b Activity) int { return cmp.Compare(a.Start, b.Start) })
}

func coresOf(blocks []*block) iter.Seq[*core] {
	return func(yield func(*core) bool) {
		for _, b := range blocks {
			if b != nil && slices.ContainsFunc(b.cores, func(c *core) bool { return !yield(c) }) {
				return
			}
		}
	}
}

func (m *machine) launch(index int, start int64) *block {
	b := &block{index: index}
	for i := range m.crew {
		b.cores = append(b.cores, newCore(m, b, index*len(m.crew)+i, start))
	}
	return b
}

// advance gives a turn to each core of b that can go on, and reports whether there was one.
func (m *machine) advance(b *block) (progress bool) {
	for _, c := range b.cores {
		if err := m.cx.Err(); err != nil {
			m.cancelled, m.stopped = err, true
		}
		if !m.stopped && !c.done && (c.ready == nil || c.ready()) {
			_, more := c.resume()
			c.done, progress = !more, true
		}
	}
	return progress
}

// end returns the cycle at which b's last core finished, if all have.
func (b *block) end() (cycle int64, ended bool) {
	for _, c := range b.cores {
		if !c.done {
			return 0, false
		}
		cycle = max(cycle, c.free[ir.PipeS])
	}
	return cycle, true
}

func (m *machine) reportDeadlock(running []*block) {
	hint := ""
	if m.Blocks > m.resident {
		hint = fmt.Sprintf("; only %d of the %d blocks fit on %s at once", m.resident, m.Blocks, m.Chip.Name)
	}
	for c := range coresOf(running) {
		if !c.done {
			c.warn(Deadlock, nil, "waits for %s, and every other core has ended or waits too%s", c.awaited(), hint)
		}
	}
	m.stopped = true
}

// place returns a core's kind, its number among its block's cores of that kind, and how many those are.
func (m *machine) place(id int) (kind ir.Core, sub, subs int) {
	kind = m.crew[id%len(m.crew)]
	if kind != ir.VectorCore {
		return kind, 0, 1
	}
	return kind, id%len(m.crew) - m.kernel.Kind.Cubes, m.kernel.Kind.Vectors
}

// blockIdx returns what GetBlockIdx gives on a core.
func (m *machine) blockIdx(id int) int {
	_, sub, subs := m.place(id)
	return id/len(m.crew)*subs + sub
}

func (m *machine) coreName(id int) string {
	kind, _, _ := m.place(id)
	return fmt.Sprintf("%s %d", [...]string{ir.AnyCore: "core", ir.CubeCore: "AIC", ir.VectorCore: "AIV"}[kind], m.blockIdx(id))
}
