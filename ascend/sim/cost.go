package sim

import (
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
)

// A Load says how long a core's pipes worked.
type Load struct {
	Core string
	End  int64           // the cycle at which it finished
	Busy [ir.Pipes]int64 // cycles, by ir.Pipe
}

// An Activity is one instruction's time on a pipe other than the scalar one.
type Activity struct {
	Core       string
	Pipe       ir.Pipe
	Op         *ir.Op
	Start, End int64
}

// Busiest returns the pipe that works longest on any one core, and its cycles there.
func (r *Report) Busiest() (pipe ir.Pipe, cycles int64) {
	for _, load := range r.Cores {
		for p, busy := range load.Busy {
			if busy > cycles {
				pipe, cycles = ir.Pipe(p), busy
			}
		}
	}
	return pipe, cycles
}

// spend charges the present instruction's cycles to its pipe. Call it after the accesses, which may stall it.
func (c *core) spend(cycles int) {
	c.issue()
	start := max(c.free[c.pipe], c.free[ir.PipeS])
	c.free[c.pipe] = start + int64(cycles)
	c.busy[c.pipe] += int64(cycles)
	if m := c.machine; m.Timeline && c.pipe != ir.PipeS {
		m.report.Timeline = append(m.report.Timeline, Activity{c.name(), c.pipe, c.op.Op, start, c.free[c.pipe]})
	}
}

const (
	blockBytes  = 32
	repeatBytes = 8 * blockBytes

	chipBytesPerCycle = 900 // 1.6 TB/s at 1.8 GHz
	// The vendor publishes none of these three.
	coreBytesPerCycle = 128
	gmStartCycles     = 100
	vectorStartCycles = 10
)

// gmCycles is the time of a transfer to or from GM, whose bandwidth all running blocks share.
func (c *core) gmCycles(bursts, bytes int) int {
	_, _, subs := c.machine.place(c.id)
	rate := max(1, min(coreBytesPerCycle, chipBytesPerCycle/(c.machine.resident*subs)))
	moved := bursts * arith.AlignUp(bytes, blockBytes)
	if bytes%512 != 0 {
		moved = moved * 10 / 7
	}
	return gmStartCycles + arith.CeilDiv(moved, rate)
}

// vectorCycles is the time of a vector instruction that does so many of its units in a cycle.
func vectorCycles(units, perCycle int) int { return vectorStartCycles + arith.CeilDiv(units, perCycle) }
