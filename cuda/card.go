package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"time"
	"unsafe"

	"github.com/opkiln/opkiln/cuda/internal/cublas"
	"github.com/opkiln/opkiln/cuda/internal/cudnn"
	"github.com/opkiln/opkiln/cuda/internal/cufft"
	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/cuda/internal/kernels"
	"github.com/opkiln/opkiln/internal/memory"
)

// A card is a machine that is a real GPU. What it compiles and plans, it keeps.
type card struct {
	*driver.Context
	word      driver.Pinned
	functions map[gpu.Version]*driver.Function
	modules   []*driver.Module

	blas         *cublas.Handle
	dnn          *cudnn.Handle
	convolutions plans[convKey, *convPlan]
	transforms   plans[fftKey, *cufft.Plan]
}

func openCard(ordinal int) (*card, error) {
	context, err := driver.Open(ordinal)
	if err != nil {
		return nil, err
	}
	c := &card{Context: context, functions: map[gpu.Version]*driver.Function{}}
	if err := c.Do(func() (err error) { c.word, err = c.AllocPinned(8); return err }); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	clear(c.word.Bytes)
	return c, nil
}

// slice stands for device memory. The driver reserves its addresses in the process too, so
// they never lie in Go's heap, and the garbage collector passes over them.
func slice(p driver.Ptr, size int) []byte { return unsafe.Slice(*(**byte)(unsafe.Pointer(&p)), size) }

func pointer(addresses []byte) driver.Ptr { return driver.Ptr(memory.Address(addresses)) }

func (c *card) alloc(size int) ([]byte, error) {
	p, err := c.Alloc(size)
	if errors.Is(err, ErrOutOfMemory) && c.Trim() == nil { // the pool may hold enough, but in pieces
		p, err = c.Alloc(size)
	}
	if err != nil {
		return nil, err
	}
	return slice(p, size), nil
}

func (c *card) do(f func() error) error          { return c.Do(f) }
func (c *card) free(addresses []byte) error      { return c.Free(pointer(addresses)) }
func (c *card) upload(dst, src []byte) error     { return c.Upload(pointer(dst), src) }
func (c *card) download(dst, src []byte) error   { return c.Download(dst, pointer(src)) }
func (c *card) set(dst []byte, value byte) error { return c.Set(pointer(dst), value, len(dst)) }
func (c *card) close() error                     { return c.Close() }
func (c *card) wait() error                      { return c.Synchronize() }

func (c *card) report() (device, host []int64) {
	return memory.Cast[int64](slice(c.word.Device, 8)), memory.Cast[int64](c.word.Bytes)
}

func (c *card) launch(k gpu.Kernel, blocks, size int) error {
	version, arguments := gpu.VersionOf(k, size)
	f := c.functions[version]
	if f == nil {
		var err error
		if f, err = c.load(version); err != nil {
			return fmt.Errorf("the kernel %s: %w", version.Name(), err)
		}
		c.functions[version] = f
	}
	return c.Launch(f, blocks, size, arguments)
}

func (c *card) load(version gpu.Version) (*driver.Function, error) {
	cubin, err := compile(version, 10*c.Major+c.Minor)
	if err != nil {
		return nil, err
	}
	module, err := c.LoadModule(cubin)
	if err != nil {
		return nil, err
	}
	c.modules = append(c.modules, module)
	return module.Function(kernels.EntryName(0, version))
}

func (c *card) mark() (func() (time.Duration, error), error) {
	start, err := c.NewEvent()
	if err != nil {
		return nil, err
	}
	end, err := c.NewEvent()
	if err != nil {
		return nil, errors.Join(err, start.Destroy())
	}
	return func() (elapsed time.Duration, err error) {
		if err = c.Record(end); err == nil {
			elapsed, err = end.Since(start)
		}
		return elapsed, cmp.Or(err, start.Destroy(), end.Destroy())
	}, c.Record(start)
}

func (c *card) describe() string {
	text := fmt.Sprintf("%s, sm_%d%d, %d multiprocessors, driver for CUDA %d.%d",
		c.Name, c.Major, c.Minor, c.Multiprocessors, c.DriverVersion/1000, c.DriverVersion%1000/10)
	if v, err := cudnn.Version(); err == nil { // without it there are no choices to key
		text += fmt.Sprintf(", cuDNN %d.%d.%d", v/10000, v%10000/100, v%100)
	}
	return text
}

// release frees all that the card holds, short of the context, which cannot be closed from inside do.
func (c *card) release() error {
	errs := []error{c.Synchronize(), c.convolutions.drop(), c.transforms.drop(), c.word.Free()}
	if c.blas != nil {
		errs = append(errs, c.blas.Destroy())
	}
	if c.dnn != nil {
		errs = append(errs, c.dnn.Destroy())
	}
	for _, module := range c.modules {
		errs = append(errs, module.Unload())
	}
	return cmp.Or(errs...)
}
