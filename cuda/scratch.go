package cuda

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
)

// ErrRedzone marks a write outside scratch memory, which Audit has caught.
var ErrRedzone = errors.New("a write went outside scratch memory")

const (
	redzone = 64 << 10
	poison  = 0xff // a NaN in every float type
)

// Audit checks the calls that queue makes, at the cost of waiting for each. Their scratch memory,
// such as cuDNN's workspace, starts out as NaN and lies between redzones.
func (d *Device) Audit(queue func() error) error {
	if err := d.enter(func(*run) { d.audits++ }); err != nil {
		return err
	}
	err := queue()
	return errors.Join(err, d.enter(func(*run) { d.audits-- }))
}

// scratch returns memory that holds anything, and lasts until the end of the run.
func (r *run) scratch(size int) []byte {
	margin := 0
	if r.audits > 0 {
		margin = redzone
	}
	all := r.alloc(size + 2*margin)
	r.temporaries = append(r.temporaries, all)
	if margin > 0 {
		check(r.machine.set(all, poison))
	}
	return all[margin : margin+size : margin+size]
}

func (r *run) checkRedzones() {
	found := make([]byte, redzone)
	for _, all := range r.temporaries {
		for _, zone := range [][]byte{all[:redzone], all[len(all)-redzone:]} {
			if check(r.machine.download(found, zone)); bytes.Count(found, []byte{poison}) < redzone {
				check(fmt.Errorf("%w of %d bytes", ErrRedzone, len(all)-2*redzone))
			}
		}
	}
}

// take returns scratch memory for n values.
func take[V any](r *run, n int) []V { return memory.Cast[V](r.scratch(n * memory.SizeOf[V]())) }

// zeros is take, with every value 0.
func zeros[V any](r *run, n int) []V {
	values := take[V](r, n)
	r.clear(memory.Cast[byte](values))
	return values
}

func (r *run) clear(addresses []byte) {
	if len(addresses) > 0 {
		check(r.machine.set(addresses, 0))
	}
}

// temporary returns a tensor in scratch memory. Nil strides are row-major.
func (r *run) temporary(dtype tensor.DType, shape, strides []int) *tensor.Tensor {
	_, span, err := tensor.Extent(dtype, shape, strides)
	check(err)
	return r.view(r.scratch(span*dtype.Size()), dtype, shape, strides)
}

func (r *run) view(addresses []byte, dtype tensor.DType, shape, strides []int) *tensor.Tensor {
	return must((&tensor.Allocation{Device: r.Device, Addresses: addresses}).View(0, dtype, shape, strides))
}
