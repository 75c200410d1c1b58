package cuda

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/tensor"
)

// A run is one call's turn on the device. A step that fails ends it, through check.
type run struct {
	*Device
	temporaries [][]byte
	staged      [][2]*tensor.Tensor // a destination, and the temporary that stands in for it
}

// A failure is the panic with which check ends a run.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[V any](value V, err error) V {
	check(err)
	return value
}

type refusal string

func (r refusal) Error() string { return string(r) }
func (refusal) Unwrap() error   { return errors.ErrUnsupported }

func unsupported(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// enter runs steps, writes back what they staged, and frees their temporaries.
func (d *Device) enter(steps func(r *run)) error {
	return d.machine.do(func() (err error) {
		if d.closed.Load() {
			return fmt.Errorf("%v is closed", d)
		}
		r := &run{Device: d}
		defer func() {
			switch p := recover().(type) {
			case nil:
			case failure:
				err = p.error
			default:
				panic(p)
			}
			for _, memory := range r.temporaries {
				if errFree := d.machine.free(memory); err == nil {
					err = errFree
				}
			}
		}()
		steps(r)
		for i := 0; i < len(r.staged); i++ {
			r.convert(r.staged[i][0], r.staged[i][1])
		}
		if d.audits > 0 {
			r.checkRedzones()
		}
		return nil
	})
}

// blockSize is the threads in a block, unless a kernel has a size of its own.
const blockSize = 256

// spread launches at least so many threads.
func (r *run) spread(k gpu.Kernel, threads int) { r.launch(k, chunks(threads, blockSize), blockSize) }

func (r *run) launch(k gpu.Kernel, blocks, size int) {
	if blocks > math.MaxInt32 {
		check(unsupported("the call needs %d blocks of threads, and a GPU has 2^31−1", blocks))
	}
	if blocks > 0 {
		check(r.machine.launch(k, blocks, size))
	}
}

func chunks(n, size int) int { return (n + size - 1) / size }

// byWidth picks the float64 instance of a function if any of the tensors, which may be nil, is of that precision.
func byWidth[F any](narrow, wide F, tensors ...*tensor.Tensor) F {
	if slices.ContainsFunc(tensors, func(t *tensor.Tensor) bool { return t != nil && t.DType().Part() == tensor.Float64 }) {
		return wide
	}
	return narrow
}

// teamFor returns how many threads share so many items: a power of two up to most.
func teamFor(items, most int) int {
	team := 1
	for team < min(items, most) {
		team *= 2
	}
	return team
}
