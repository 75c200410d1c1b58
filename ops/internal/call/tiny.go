package call

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/tensor"
)

// SerialIfTiny keeps the rest of the call on one thread if the tensors, which may be nil, are so small
// that handing over a part would take longer than the whole. It is for steps that are not cut by size.
func (c *Call) SerialIfTiny(tensors ...*tensor.Tensor) {
	const tiny = 1 << 10
	elements := 0
	for _, t := range tensors {
		if t != nil {
			elements += min(t.Len(), tiny)
		}
	}
	if elements < tiny && c.serial == nil {
		c.serial = scratch.Borrow[compute.Context](&serialContexts)
		if c.Context != nil {
			*c.serial = *c.Context
		}
		c.serial.Threads = 1
		c.Context = c.serial
	}
}

// serialContexts spare a tiny call an allocation.
var serialContexts scratch.Objects
