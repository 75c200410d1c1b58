package cudabackend

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/cuda"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
)

// guardSize is the bytes watched on either side of a tensor.
const guardSize = 16 << 10

// guard is a NaN in every float type, so that a stray read shows too.
var guard = tensor.Must(tensor.Of(bytes.Repeat([]byte{0xff}, guardSize)))

// A mirror holds the device's copies of a call's tensors.
type mirror struct {
	device  *cuda.Device
	buffers []*buffer
}

// A buffer is the span of a tensor, as bytes. Tensors that share their storage share one.
type buffer struct {
	name                       string
	output                     bool
	host, before, inner, after *tensor.Tensor
}

// place returns the call with its tensors on the device, between guards, but does not fill them.
func (m *mirror) place(call *catalog.Call) (_ *catalog.Call, err error) {
	placed := *call
	placed.In, placed.Out = slices.Clone(call.In), slices.Clone(call.Out)
	each := func(role string, tensors []*tensor.Tensor) {
		for i, t := range tensors {
			if t == nil || err != nil {
				continue
			}
			var b *buffer
			if b, err = m.bufferOf(t, fmt.Sprintf("%s[%d]", role, i), role == "output"); err == nil {
				tensors[i], err = b.inner.Allocation().View(guardSize, t.DType(), t.Shape(), t.Strides())
			}
		}
	}
	each("output", placed.Out)
	each("input", placed.In)
	return &placed, err
}

func (m *mirror) bufferOf(t *tensor.Tensor, name string, output bool) (*buffer, error) {
	data := t.Bytes()
	for _, b := range m.buffers {
		if memory.Address(b.host.Bytes()) == memory.Address(data) && b.host.Len() == len(data) {
			return b, nil
		}
	}
	whole, err := tensor.NewOn(m.device, tensor.Uint8, len(data)+2*guardSize)
	if err != nil {
		return nil, err
	}
	part := func(from, size int) *tensor.Tensor { return tensor.Must(whole.Slice(0, from, from+size)) }
	b := &buffer{name, output, tensor.Must(tensor.Of(data)), part(0, guardSize), part(guardSize, len(data)), part(guardSize+len(data), guardSize)}
	m.buffers = append(m.buffers, b)
	return b, cmp.Or(tensor.Copy(nil, b.before, guard), tensor.Copy(nil, b.after, guard))
}

// upload copies the outputs, with the runner's poison in them, or the inputs.
func (m *mirror) upload(outputs bool) error {
	for _, b := range m.buffers {
		if b.output == outputs {
			if err := tensor.Copy(nil, b.inner, b.host); err != nil {
				return err
			}
		}
	}
	return nil
}

// download copies the outputs back, and then checks the guards and, if asked, the inputs.
func (m *mirror) download(checkInputs bool) (fault error) {
	for _, b := range m.buffers {
		if b.output {
			if err := tensor.Copy(nil, b.host, b.inner); err != nil {
				return err
			}
		}
	}
	for _, b := range m.buffers {
		fault = cmp.Or(fault,
			expect(b.before, guard, backend.OutOfBounds, b.name+": a write landed before the start"),
			expect(b.after, guard, backend.OutOfBounds, b.name+": a write went past the end"))
		if checkInputs && !b.output {
			fault = cmp.Or(fault, expect(b.inner, b.host, backend.InputChanged, b.name+": the kernel changed this input"))
		}
	}
	return fault
}

func expect(t, want *tensor.Tensor, kind, message string) error {
	found, err := t.To(nil)
	if err == nil && !bytes.Equal(found.Bytes(), want.Bytes()) {
		return &backend.Fault{Kind: kind, Message: message}
	}
	return err
}

func (m *mirror) free() {
	for _, b := range m.buffers {
		_ = m.device.Free(b.inner) // it fails only on a device that every other call fails on too
	}
}
