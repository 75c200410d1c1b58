package gpu

import (
	"errors"
	"fmt"
	"iter"
	"reflect"
)

// Emulate runs a kernel on the CPU, one thread at a time. It fails where a GPU might not:
// on an index out of range, a misaligned access, or a barrier that some thread misses.
func Emulate(k Kernel, blocks, size int) (err error) {
	b := &block{kernel: k, size: size, shared: map[reflect.Type]any{}, warps: make([]warp, size/WarpSize)}
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%T, block %d: %v", k, b.number, p)
		}
		for _, w := range b.workers {
			w.stop()
		}
	}()
	for b.number = range blocks {
		b.run()
	}
	return nil
}

// A block is the state of the block that is running.
type block struct {
	kernel       Kernel
	number, size int
	started      int // threads
	steps        int // arrivals at barriers and ends of threads, to tell a deadlock
	shared       map[reflect.Type]any
	all          barrier
	warps        []warp
	workers      []*worker
}

// A worker is a coroutine that runs threads one after another, and pauses with any that waits.
// A kernel without barriers thus needs only one.
type worker struct {
	resume func() (busy, ok bool)
	stop   func()
	busy   bool
}

func (b *block) run() {
	clear(b.shared)
	used := 0
	for b.started = 0; b.started < b.size; used++ {
		if used == len(b.workers) {
			w := &worker{}
			w.resume, w.stop = iter.Pull(b.work)
			b.workers = append(b.workers, w)
		}
		b.workers[used].busy, _ = b.workers[used].resume()
	}
	for waiting := true; waiting; {
		before := b.steps
		waiting = false
		for _, w := range b.workers[:used] {
			if w.busy {
				w.busy, _ = w.resume()
				waiting = waiting || w.busy
			}
		}
		if waiting && b.steps == before {
			panic("some threads never reach the barrier at which the others wait")
		}
	}
}

var errAbandoned = errors.New("the launch has failed")

func (b *block) work(yield func(busy bool) bool) {
	defer func() {
		if p := recover(); p != nil && p != any(errAbandoned) {
			panic(p)
		}
	}()
	t := &Thread{Size: b.size, block: b, pause: func() {
		if !yield(true) {
			panic(errAbandoned)
		}
	}}
	for ok := true; ok; ok = yield(false) {
		for b.started < b.size {
			t.Index, t.Block = b.started, b.number
			if b.number%2 == 1 { // so that a missing barrier shows, whichever thread writes
				t.Index = b.size - 1 - b.started
			}
			b.started++
			b.kernel.Run(t)
			b.steps++
		}
	}
}

type barrier struct{ arrived, round int }

func (b *barrier) wait(t *Thread, parties int) {
	round := b.round
	t.block.steps++
	if b.arrived++; b.arrived == parties {
		b.arrived, b.round = 0, round+1
	}
	for b.round == round {
		t.pause()
	}
}

type warp struct {
	barrier
	words [2][WarpSize]uint64 // by round, as a fast lane writes the next while a slow one reads the last
}

// exchange returns the word of each lane of t's warp.
func (t *Thread) exchange(word uint64) *[WarpSize]uint64 {
	w := &t.block.warps[t.Index/WarpSize]
	words := &w.words[w.round%2]
	words[t.Lane()] = word
	w.wait(t, WarpSize)
	return words
}
