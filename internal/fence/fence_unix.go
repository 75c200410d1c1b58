//go:build unix

package fence

import (
	"os"

	"golang.org/x/sys/unix"
)

// Alloc returns zeroed memory that ends, or else starts, at a page that cannot be read or written.
func Alloc(size int, atEnd bool) (memory []byte, free func()) {
	page := os.Getpagesize()
	usable := (size + page - 1) / page * page
	all, err := unix.Mmap(-1, 0, usable+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil && size > 0 {
		err = unix.Mprotect(all[page:][:usable], unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		panic(err)
	}
	start := page
	if atEnd {
		start += usable - size
	}
	return all[start:][:size:size], func() { _ = unix.Munmap(all) }
}
