// Package memory allocates buffers fit for vector kernels, and views them as
// slices of other element types.
package memory

import "unsafe"

const (
	// CacheLine is the alignment of every buffer from Alloc.
	CacheLine = 64

	hugePage = 2 << 20
)

// Alloc returns size zeroed bytes that start on a cache line. Large buffers ask
// for huge pages, which spare strided kernels most of their TLB misses.
func Alloc(size int) []byte {
	raw := make([]byte, size+CacheLine-1)
	if size >= hugePage {
		adviseHugePages(raw)
	}
	skip := int(-Address(raw) % CacheLine)
	return raw[skip : skip+size : skip+size]
}

// Fits reports whether a buffer could fit the machine's memory. The runtime ends
// the process when an allocation fails, so a size from outside is checked first.
func Fits(size int) bool { return size < 1<<28 || uint64(size) < installed() }

// Cast views the memory of s as elements of type To, dropping a partial last
// one. Neither type may hold pointers.
func Cast[To, From any](s []From) []To {
	size := len(s) * SizeOf[From]()
	if size < SizeOf[To]() {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), size/SizeOf[To]())
}

// SizeOf returns the size of T in bytes.
func SizeOf[T any]() int {
	var v T
	return int(unsafe.Sizeof(v))
}

// Address returns where s starts, for questions of alignment and overlap.
func Address[T any](s []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

// Overlap reports whether a and b share a byte.
func Overlap(a, b []byte) bool {
	return len(a) > 0 && len(b) > 0 &&
		Address(a) < Address(b)+uintptr(len(b)) && Address(b) < Address(a)+uintptr(len(a))
}
