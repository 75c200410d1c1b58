package runner

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases"
)

// guardSize is the bytes watched on either side of a tensor. It keeps the data on a cache line.
const guardSize = 8 * memory.CacheLine

// poison is a NaN in every float type, and no likely index or count in any integer type.
var poison = bytes.Repeat([]byte{0xfa, 0x7f}, guardSize/2)

func fillWithPoison(data []byte) {
	const stretch = 16 << 10 // copied from the first-level cache
	for n := copy(data, poison); n < len(data); {
		n += copy(data[n:], data[:min(n, stretch)])
	}
}

// countPoison counts the aligned scalars of the given size that are poison in data, but not in except.
func countPoison(data, except []byte, size int) (count int) {
	for at := 0; ; {
		i := bytes.Index(data[at:], poison[:size])
		if i < 0 {
			return count
		}
		if at += i; at%size == 0 && (except == nil || !bytes.HasPrefix(except[at:], poison[:size])) {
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
	end := guardSize + source.SpanBytes()
	all := memory.Alloc(end + guardSize)
	b := &buffer{source: source, before: all[:guardSize], after: all[end:]}
	copy(b.before, poison)
	copy(b.after, poison)
	var err error
	b.Tensor, err = tensor.FromBytes(source.DType, all[guardSize:end], source.Shape, source.Strides)
	return b, err
}

// breach describes a write to the guards, or returns "".
func (b *buffer) breach() string {
	if at := firstDifference(b.after, poison); at >= 0 {
		return fmt.Sprintf("%v: a write went past the end, from %d bytes after it", b.source, at)
	}
	if at := firstDifference(b.before, poison); at >= 0 {
		return fmt.Sprintf("%v: a write landed %d bytes before the start", b.source, guardSize-at)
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
