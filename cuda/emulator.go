package cuda

import (
	"sync"
	"time"

	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/memory"
)

// An emulator is a machine in host memory, whose work is done as it is queued.
type emulator struct {
	turn sync.Mutex
	word []int64
}

func newEmulator() *emulator { return &emulator{word: make([]int64, 1)} }

func (e *emulator) do(f func() error) error {
	e.turn.Lock()
	defer e.turn.Unlock()
	return f()
}

func (e *emulator) alloc(size int) ([]byte, error) {
	if !memory.Fits(size) {
		return nil, ErrOutOfMemory
	}
	addresses := memory.Alloc(size)
	return addresses, e.set(addresses, poison) // a GPU's memory does not start as zeros either
}

func (*emulator) set(dst []byte, value byte) error {
	for i := range dst {
		dst[i] = value
	}
	return nil
}

func (*emulator) upload(dst, src []byte) error {
	copy(dst, src)
	return nil
}

func (*emulator) mark() (func() (time.Duration, error), error) {
	start := time.Now()
	return func() (time.Duration, error) { return time.Since(start), nil }, nil
}

func (e *emulator) download(dst, src []byte) error            { return e.upload(dst, src) }
func (*emulator) launch(k gpu.Kernel, blocks, size int) error { return gpu.Emulate(k, blocks, size) }
func (e *emulator) report() (device, host []int64)            { return e.word, e.word }
func (*emulator) describe() string                            { return "an emulated GPU" }
func (*emulator) free([]byte) error                           { return nil }
func (*emulator) wait() error                                 { return nil }
func (*emulator) release() error                              { return nil }
func (*emulator) close() error                                { return nil }
