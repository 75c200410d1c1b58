// Package scratch lends temporary memory, so that repeated calls do not allocate.
package scratch

import (
	"math/bits"
	"sync"

	"github.com/opkiln/opkiln/internal/memory"
)

// A block's class is the exponent of the next power of two. Small blocks have that
// size, so that they serve any request of their class; large ones are no larger than asked.
const minClass, largeClass = 16, 26

type block struct {
	bytes []byte
	class int
	next  *block
}

// A Store holds the blocks that no frame is using. A nil *Store stands for the
// shared one, which the garbage collector may drain.
type Store struct {
	mu   sync.Mutex
	free [bits.UintSize]*block
}

var shared [bits.UintSize]sync.Pool

func (s *Store) get(size int) *block {
	class := max(minClass, bits.Len(uint(size-1)))
	if class < largeClass {
		size = 1 << class
	}
	var b *block
	if s == nil {
		b, _ = shared[class].Get().(*block)
	} else {
		s.mu.Lock()
		if b = s.free[class]; b != nil {
			s.free[class] = b.next
		}
		s.mu.Unlock()
	}
	if b == nil || len(b.bytes) < size {
		b = &block{bytes: memory.Alloc(size), class: class}
	}
	return b
}

func (s *Store) put(b *block) {
	if s == nil {
		b.next = nil
		shared[b.class].Put(b)
		return
	}
	s.mu.Lock()
	b.next, s.free[b.class] = s.free[b.class], b
	s.mu.Unlock()
}

// A Frame is the memory that one goroutine has borrowed for one piece of work.
type Frame struct {
	store *Store
	held  *block
	rest  []byte // the largest unused end of a held block
}

// Open starts a frame that borrows from store.
func Open(store *Store) Frame { return Frame{store: store} }

// Close gives back everything taken from f, which can then be used again.
func (f *Frame) Close() {
	for f.held != nil {
		b := f.held
		f.held = b.next
		f.store.put(b)
	}
	f.rest = nil
}

// Take borrows n elements until f is closed. They start on a cache line and hold
// arbitrary values. T must not hold pointers.
func Take[T any](f *Frame, n int) []T {
	size := (n*memory.SizeOf[T]() + memory.CacheLine - 1) &^ (memory.CacheLine - 1)
	source := f.rest
	if size <= len(source) {
		f.rest = source[size:]
	} else {
		b := f.store.get(size)
		b.next, f.held = f.held, b
		if source = b.bytes; len(source)-size > len(f.rest) {
			f.rest = source[size:]
		}
	}
	return memory.Cast[T](source[:size])[:n:n]
}

// Zeros is Take with the elements cleared.
func Zeros[T any](f *Frame, n int) []T {
	s := Take[T](f, n)
	clear(s)
	return s
}
