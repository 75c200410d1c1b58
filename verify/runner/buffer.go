package runner

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/internal/poison"
)

// countPoison counts the aligned scalars of the given size that are poison in data, but not in except.
func countPoison(data, except []byte, size int) (count int) {
	for at := 0; ; {
		i := bytes.Index(data[at:], poison.Guard[:size])
		if i < 0 {
			return count
		}
		if at += i; at%size == 0 && (except == nil || !bytes.HasPrefix(except[at:], poison.Guard[:size])) {
			count++
		}
		at += size - at%size
	}
}

// A buffer is the memory of one of a case's tensors, between guards of poison.
type buffer struct {
	*tensor.Tensor
	source        *cases.Tensor
	before, after []byte
}

func newBuffer(source *cases.Tensor) (*buffer, error) {
	start := len(poison.Guard)
	end := start + source.SpanBytes()
	all := memory.Alloc(end + len(poison.Guard))
	b := &buffer{source: source, before: all[:start], after: all[end:]}
	copy(b.before, poison.Guard)
	copy(b.after, poison.Guard)
	var err error
	b.Tensor, err = tensor.FromBytes(source.DType, all[start:end], source.Shape, source.Strides)
	return b, err
}

// breach describes a write to the guards, or returns "".
func (b *buffer) breach() string {
	if at := firstDifference(b.after, poison.Guard); at >= 0 {
		return fmt.Sprintf("%v: a write went past the end, from %d bytes after it", b.source, at)
	}
	if at := firstDifference(b.before, poison.Guard); at >= 0 {
		return fmt.Sprintf("%v: a write landed %d bytes before the start", b.source, len(poison.Guard)-at)
	}
	return ""
}

func (b *buffer) checksum() uint32 { return crc32.ChecksumIEEE(b.Bytes()) }

// isLike reports whether two buffers hold the same elements in the same places.
func (b *buffer) isLike(other *buffer) bool {
	return b.DType() == other.DType() && slices.Equal(b.Shape(), other.Shape()) && slices.Equal(b.Strides(), other.Strides())
}

// firstDifference returns where two slices of one length first differ, or -1.
func firstDifference(a, b []byte) int {
	if bytes.Equal(a, b) {
		return -1
	}
	at := 0
	for a[at] == b[at] {
		at++
	}
	return at
}
