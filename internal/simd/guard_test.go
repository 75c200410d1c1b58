package simd

import (
	"testing"

	"github.com/opkiln/opkiln/internal/fence"
	"github.com/opkiln/opkiln/internal/memory"
)

// guarded copies values to memory that starts (or with atEnd, ends) at a
// page that faults when touched.
func guarded[T any](t *testing.T, atEnd bool, values []T) []T {
	bytes, free := fence.Alloc(len(values)*memory.SizeOf[T](), atEnd)
	t.Cleanup(free)
	s := memory.Cast[T](bytes)
	copy(s, values)
	return s
}
