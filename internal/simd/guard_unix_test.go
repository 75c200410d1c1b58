//go:build unix

package simd

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/opkiln/opkiln/internal/memory"
)

// guarded copies values to memory that starts (or with atEnd, ends) at a
// page that faults when touched.
func guarded[T any](t *testing.T, atEnd bool, values []T) []T {
	page, size := os.Getpagesize(), len(values)*memory.SizeOf[T]()
	room := (size + page - 1) / page * page
	mapped, err := unix.Mmap(-1, 0, room+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(mapped) })
	if size == 0 {
		return memory.Cast[T](mapped)[:0]
	}
	usable := mapped[page : page+room]
	if err := unix.Mprotect(usable, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	if atEnd {
		usable = usable[room-size:]
	}
	s := memory.Cast[T](usable[:size])
	copy(s, values)
	return s
}
