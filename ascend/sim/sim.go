// Package sim runs Ascend C kernels on the CPU, and checks them as it does.
//
// Each core runs its instructions in program order. Hazards and races are judged
// by what the kernel's synchronisation guarantees, not by that order, so they
// are found however the hardware would have scheduled the work. The cores take
// turns in a fixed order: results and findings are the same on every run.
package sim

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/compute"
)

// A Config says how a kernel is launched. The zero value is one block on Atlas A2.
type Config struct {
	Chip   *ir.Chip
	Blocks int
	// ManualSync is --cce-auto-sync=off: the author must also order the vector pipe after
	// itself, and everything to and from the scalar pipe.
	ManualSync bool
	// MaxTurns is how many turns all loops on all cores may take together. Zero means DefaultMaxTurns.
	MaxTurns int64
	// Timeline asks for Report.Timeline.
	Timeline bool
	// Output takes what the kernel prints. Nil discards it.
	Output io.Writer
	// Observe, if set, sees each run of bytes that an instruction touches.
	Observe func(Access)
}

const (
	// DefaultMaxTurns is the default of Config.MaxTurns.
	DefaultMaxTurns = 1 << 26
	// MaxBlocks is the most blocks in a launch.
	MaxBlocks = 65535
)

// A Report is the outcome of a run.
type Report struct {
	Findings []*Finding // in the order found; one for each kind and pair of lines
	Finished bool       // false if a finding stopped the kernel
	Overrun  string     // the parameter in GM past whose end an access went, if that stopped it
	Cycles   int64      // by the cost model, which ranks variants and does not predict a device's time
	Cores    []Load     // in the order in which they finished
	Timeline []Activity // by start
}

// Run launches a kernel with an argument for each parameter: a [Buffer] or a contiguous
// *tensor.Tensor for GM, a Go number for a scalar, and for a tiling a Go struct of
// numbers with the same field names.
//
// If the kernel starts, there is a report. The error then joins its findings, or is that of a cancelled cx.
func Run(cx *compute.Context, kernel *ir.Kernel, config Config, args ...any) (*Report, error) {
	config.Chip = cmp.Or(config.Chip, ir.A2)
	config.Blocks = cmp.Or(config.Blocks, 1)
	config.MaxTurns = cmp.Or(config.MaxTurns, DefaultMaxTurns)
	config.Output = cmp.Or(config.Output, io.Discard)
	m, err := newMachine(cx, kernel, config, args)
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", kernel.Name, err)
	}
	m.run()
	faults := []error{m.cancelled}
	for _, f := range m.report.Findings {
		faults = append(faults, f)
	}
	return &m.report, errors.Join(faults...)
}
