package sim

import (
	"fmt"

	"github.com/opkiln/opkiln/ascend/ir"
)

// A Kind is a class of fault.
type Kind string

// The kinds that any call may find.
const (
	OutOfBounds   Kind = "out of bounds"      // of a buffer, or of a tensor in GM
	Capacity      Kind = "capacity"           // of a memory, or of the buffers or event ids
	Misaligned    Kind = "misaligned"         // an operand's start
	RoundedDown   Kind = "rounded down"       // a count of which the hardware drops the rest
	Uninitialised Kind = "uninitialised read" // of bytes that nothing has written
	UseAfterFree  Kind = "use after free"
	QueueMisuse   Kind = "queue misuse" // calls in the wrong order, or a tensor that is never freed
	Hazard        Kind = "hazard"       // two instructions of one core that nothing orders
	UnpairedFlag  Kind = "unpaired flag"
	ModeLeftOn    Kind = "mode left on" // an atomic mode, which the next kernel would inherit
	Deadlock      Kind = "deadlock"
	Race          Kind = "race"        // two cores that nothing orders
	StaleCache    Kind = "stale cache" // the scalar cache and GM disagree
	EndlessLoop   Kind = "endless loop"
	Overlap       Kind = "overlap"      // of one instruction's operands
	BadArgument   Kind = "bad argument" // outside its documented range, or too wide for its C type
	Trap          Kind = "trap"         // a failed Assert, a call of Trap, or an access to a watched range
	Arithmetic    Kind = "arithmetic"   // on scalars, where C leaves the result undefined
)

// A Finding is a fault in a kernel.
type Finding struct {
	Kind    Kind
	Pos     ir.Pos // where it showed
	Other   ir.Pos // the earlier line that has a part in it, if any
	Core    string // the first on which it showed, such as "AIV 3"
	Message string
}

func (f *Finding) Error() string {
	return fmt.Sprintf("%v: %s on %s: %s", f.Pos, f.Kind, f.Core, f.Message)
}

type findingKey struct {
	kind       Kind
	pos, other ir.Pos
}

// halt is the panic that stops a core.
type halt struct{}

// warn records a finding at the present operation, and lets the kernel go on. The message
// follows the operation's name. other is the earlier operation that has a part in it, or nil.
func (c *core) warn(kind Kind, other *instruction, format string, args ...any) {
	key := findingKey{kind: kind, pos: c.op.Pos}
	if other != nil {
		key.other = other.Pos
	}
	if c.machine.found[key] {
		return
	}
	c.machine.found[key] = true
	message := c.op.Name() + " " + fmt.Sprintf(format, args...)
	c.machine.report.Findings = append(c.machine.report.Findings, &Finding{kind, key.pos, key.other, c.name(), message})
}

// fail is warn for a fault that leaves nothing to simulate. It stops all cores, and does not return.
func (c *core) fail(kind Kind, other *instruction, format string, args ...any) {
	c.warn(kind, other, format, args...)
	c.machine.stopped = true
	panic(halt{})
}

// cancel stops all cores for a cause that is not the kernel's fault.
func (c *core) cancel(err error) {
	c.machine.cancelled, c.machine.stopped = err, true
	panic(halt{})
}

// within returns x, and fails unless it lies in the documented range.
func (c *core) within(name string, x, least, most int) int {
	if x < least || x > most {
		c.fail(BadArgument, nil, "takes a %s from %d to %d, not %d", name, least, most, x)
	}
	return x
}
