package call

import (
	"errors"
	"fmt"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensor"
)

// BeginAnywhere is Begin for an operator that also takes tensors on a device. Once its
// checks are done it must ask OnDevice, and if so Offload the work and touch no data.
func BeginAnywhere(cx *compute.Context, op string) Call {
	c := Begin(cx, op)
	c.anywhere = true
	return c
}

// locate requires that all tensors are where the first one is.
func (c *Call) locate(arg string, t *tensor.Tensor) {
	switch device := t.Device(); {
	case device != nil && (!c.anywhere || c.Context.IsReference()):
		c.Note(fmt.Errorf("%s is on %v: %w: this call runs only on the host", arg, device, errors.ErrUnsupported))
	case !c.located:
		c.device, c.located = device, true
	case device != c.device:
		c.Reject(arg, "a tensor "+place(c.device)+", as the others are", "one "+place(device))
	}
}

func place(device tensor.Device) string {
	if device == nil {
		return "in host memory"
	}
	return "on " + device.String()
}

// OnDevice reports whether the tensors checked so far are on a device.
func (c *Call) OnDevice() bool { return c.device != nil }

// Offload hands a value of package job to the device, unless the call has failed.
func (c *Call) Offload(job any) {
	if c.Note(c.Context.Err()); c.err == nil {
		c.Note(c.device.Run(job))
	}
}
