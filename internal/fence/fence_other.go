//go:build !unix

package fence

// Alloc returns zeroed memory. This platform has no fences.
func Alloc(size int, _ bool) (memory []byte, free func()) { return make([]byte, size), func() {} }
