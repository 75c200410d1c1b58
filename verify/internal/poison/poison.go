// Package poison has the bytes that surround each tensor of a case, and fill an output before its kernel runs.
package poison

import (
	"bytes"

	"github.com/opkiln/opkiln/internal/memory"
)

// Guard lies on either side of a tensor, and keeps it on a cache line.
// It is a NaN in every float type, and no likely index or count in any integer type.
var Guard = bytes.Repeat([]byte{0xfa, 0x7f}, 4*memory.CacheLine)

// Fill repeats a short pattern, whose length is a power of two, all over data.
func Fill(data, pattern []byte) {
	const stretch = 16 << 10 // copied from the first-level cache
	for n := copy(data, pattern); n < len(data); {
		n += copy(data[n:], data[:min(n, stretch)])
	}
}
