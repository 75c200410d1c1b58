// Package gpu is what a kernel written in Go sees of the GPU: its thread, shared memory,
// barriers, warps, atomics and typed arrays. The code here runs kernels on the CPU, over
// an emulated grid; prelude.cuh is the same in CUDA. docs/cuda-kernels.md defines the language.
package gpu

import (
	"reflect"
	"unsafe"
)

// A Kernel is a pointer to a struct of arguments, which Run must not change. Fields tagged
// `gpu:"fixed"` are constants to the compiler, which builds one version for each set of values.
type Kernel interface{ Run(t *Thread) }

// WarpSize is the number of threads that can exchange values without shared memory.
const WarpSize = 32

// A Thread is one of the Size in a block, which is a multiple of WarpSize.
type Thread struct {
	Index, Size, Block int

	block *block
	pause func()
}

// Global returns t's number in the whole grid.
func (t *Thread) Global() int { return t.Block*t.Size + t.Index }

// Lane returns t's number in its warp.
func (t *Thread) Lane() int { return t.Index % WarpSize }

// Sync waits for all threads of the block, and makes their writes visible.
func (t *Thread) Sync() { t.block.all.wait(t, t.Size) }

// Ballot waits for the whole warp, and returns a bit for the vote of each lane.
func (t *Thread) Ballot(vote bool) (votes uint32) {
	var word uint64
	if vote {
		word = 1
	}
	for lane, v := range t.exchange(word) {
		votes |= uint32(v) << lane
	}
	return votes
}

// Shuffle waits for the whole warp, and returns the value that the given lane passed.
func Shuffle[T float32 | float64 | int32 | uint32](t *Thread, value T, lane int) T {
	var word uint64
	*(*T)(unsafe.Pointer(&word)) = value
	return *(*T)(unsafe.Pointer(&t.exchange(word)[lane]))
}

// Shared returns the block's one variable of type T, which at first holds anything.
func Shared[T any](t *Thread) *T {
	key := reflect.TypeFor[T]()
	if v, ok := t.block.shared[key].(*T); ok {
		return v
	}
	v := new(T)
	for i := range key.Size() {
		*(*byte)(unsafe.Add(unsafe.Pointer(v), i)) = 0xff
	}
	t.block.shared[key] = v
	return v
}
