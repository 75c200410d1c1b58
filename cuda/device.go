// Package cuda runs the library's operators on an NVIDIA GPU, without cgo.
//
// A Device holds tensors, and an operator runs where its tensors are:
//
//	gpu, err := cuda.Open(0)
//	x, err = x.To(gpu)
//	y, err := pointwise.Log(nil, nil, x, pointwise.LogParams{})
//	y, err = y.To(nil)
//
// Calls are queued, and return before they have run. A copy to the host waits, as does Wait;
// either reports what went wrong meanwhile. An operator that has no GPU version gives an error
// that matches errors.ErrUnsupported. See docs/cuda.md.
package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/cuda/internal/kernels"
	"github.com/opkiln/opkiln/internal/job"
)

var (
	// ErrOutOfMemory marks a call that found no room on the device, which stays usable.
	ErrOutOfMemory = driver.ErrOutOfMemory
	// ErrFault marks a fault in a kernel. The driver then refuses all work until the process ends.
	ErrFault = driver.ErrFault
)

// A Device is a GPU and one queue of work on it. It is a tensor.Device, and safe for concurrent use.
type Device struct {
	name    string
	machine machine
	heap    heap
	closed  atomic.Bool
	audits  int // how many calls of Audit are under way
}

// A machine is what holds memory and runs kernels. All but do must be called inside do.
// Its slices are addresses on the device.
type machine interface {
	do(f func() error) error // one at a time
	alloc(size int) ([]byte, error)
	free(memory []byte) error
	upload(dst, src []byte) error
	download(dst, src []byte) error
	set(dst []byte, value byte) error
	launch(k gpu.Kernel, blocks, size int) error
	wait() error
	// report is the word in which kernels leave a fault, as they see it and as the host does.
	report() (device, host []int64)
	// mark notes the time at which the work queued so far ends. The function waits for that, once.
	mark() (func() (time.Duration, error), error)
	describe() string
	release() error // all that it holds
	close() error   // after release, and outside do
}

// Open returns the GPU with the given number, from 0. If the driver is missing, the error says so.
// The other libraries are loaded when first needed.
func Open(ordinal int) (*Device, error) {
	c, err := openCard(ordinal)
	if err != nil {
		return nil, fmt.Errorf("cuda: %w", err)
	}
	return &Device{name: fmt.Sprint("cuda:", ordinal), machine: c}, nil
}

// Emulate returns a device that runs the Go source of the kernels on the CPU, slowly and with every
// access checked. It needs no GPU, and lacks the operators that call cuBLAS, cuDNN or cuFFT.
func Emulate() *Device { return &Device{name: "cuda:emulated", machine: newEmulator()} }

// String returns the device's name, such as cuda:0.
func (d *Device) String() string { return d.name }

// Describe names the hardware and the libraries, on which times and choices of algorithm depend.
func (d *Device) Describe() string { return d.machine.describe() }

// Close waits, and releases the device and all tensors on it.
func (d *Device) Close() error {
	errWork := d.Wait()
	if d.closed.Swap(true) {
		return nil
	}
	err := d.machine.do(func() error {
		return cmp.Or(d.heap.release(d.machine, func(held) bool { return true }), d.machine.release())
	})
	return cmp.Or(errWork, err, d.machine.close())
}

// Wait returns once all queued work is done, with any error in it.
func (d *Device) Wait() error { return d.enter((*run).wait) }

// Time returns how long the device takes over the work that queue queues, by the device's own clock.
func (d *Device) Time(queue func() error) (elapsed time.Duration, err error) {
	var since func() (time.Duration, error)
	if err := d.enter(func(*run) { since = must(d.machine.mark()) }); err != nil {
		return 0, err
	}
	errQueue := queue()
	err = d.enter(func(r *run) {
		elapsed = must(since())
		r.wait()
	})
	if errors.Is(err, ErrFault) { // a vendor library hides a fault behind its own status
		return 0, err
	}
	return elapsed, errors.Join(errQueue, err)
}

// Run is for the library's operators, which call it when their tensors are on d.
func (d *Device) Run(work any) error {
	defer runtime.KeepAlive(work)
	return d.enter(func(r *run) {
		switch j := work.(type) {
		case *job.Map:
			r.formula(j)
		case *job.ComplexMap:
			r.complexFormula(j)
		case *job.Logspace:
			r.logspace(j)
		case *job.Product:
			r.product(j)
		case *job.Conv:
			r.convolve(j)
		case *job.FFT:
			r.transform(j)
		case *job.RoIAlign:
			byWidth(roiAlign[float32], roiAlign[float64], j.Map)(r, j)
		case *job.Attention:
			byWidth(attend[float32], attend[float64], j.Value)(r, j)
		case *job.CARAFE:
			byWidth(reassemble[float32], reassemble[float64], j.X)(r, j)
		case *job.Overlaps:
			byWidth(overlaps[float32], overlaps[float64], j.A)(r, j)
		case *job.Suppression:
			byWidth(suppress[float32], suppress[float64], j.Boxes, j.Scores)(r, j)
		case *job.BallQuery:
			byWidth(queryBalls[float32], queryBalls[float64], j.Points)(r, j)
		case *job.ThreeNN:
			byWidth(findNearest[float32], findNearest[float64], j.Known)(r, j)
		default:
			check(unsupported("%v has no kernel for this call", d))
		}
	})
}

// wait also reports bad data, which a kernel can only note as it runs.
func (r *run) wait() {
	check(r.machine.wait())
	_, word := r.machine.report()
	fault, item := kernels.Fault(word[0]>>32), uint32(word[0])
	switch word[0] = 0; fault {
	case kernels.BadImage:
		check(fmt.Errorf("%v: box %d of an earlier call has an image number out of range", r.Device, item))
	case kernels.BadBox:
		check(fmt.Errorf("%v: box %d of an earlier call is not finite, has a negative size, or needs too many samples", r.Device, item))
	case kernels.BadLevel:
		check(fmt.Errorf("%v: level %d of an earlier call does not follow the one before it within the values", r.Device, item))
	}
}

func (r *run) report() kernels.Report {
	word, _ := r.machine.report()
	return kernels.Report{Word: word}
}
