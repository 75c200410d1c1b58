package scratch_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
)

func TestTakenMemoryIsAlignedAndDistinct(t *testing.T) {
	for _, store := range []*scratch.Store{nil, {}} {
		frame := scratch.Open(store)
		var taken [][]byte
		for _, n := range []int{0, 1, 63, 65, 40000, 40000, 3, 1 << 16, 1<<20 + 1, 500} {
			s := scratch.Take[byte](&frame, n)
			if len(s) != n || memory.Address(s)%memory.CacheLine != 0 || slices.ContainsFunc(taken, func(old []byte) bool { return memory.Overlap(old, s) }) {
				t.Errorf("taking %d bytes gave %d at %#x, or bytes in use", n, len(s), memory.Address(s))
			}
			taken = append(taken, s)
		}
		frame.Close()
	}
}

func TestLargeBlocksGrowWithinTheirClass(t *testing.T) {
	frame := scratch.Open(new(scratch.Store))
	for _, n := range []int{33 << 20, 40 << 20, 35 << 20} {
		if s := scratch.Take[byte](&frame, n); len(s) != n {
			t.Errorf("took %d bytes, want %d", len(s), n)
		}
		frame.Close()
	}
}

func TestStoreKeepsItsMemory(t *testing.T) {
	frame := scratch.Open(new(scratch.Store))
	first := scratch.Take[float32](&frame, 1<<20)
	frame.Close()
	runtime.GC()
	runtime.GC()
	if again := scratch.Take[float32](&frame, 1<<20); &again[0] != &first[0] {
		t.Error("the block was not reused")
	}
}
