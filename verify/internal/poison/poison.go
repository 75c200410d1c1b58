// Package poison has the bytes that surround each tensor of a case, and fill an output before its kernel runs.
package poison

import (
	"bytes"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/strided"
)

// Guard lies on either side of a tensor, and keeps it on a cache line.
// It is a NaN in every float type, and no likely index or count in any integer type.
var Guard = bytes.Repeat([]byte{0xfa, 0x7f}, 4*memory.CacheLine)

// Fill repeats a pattern all over data.
func Fill(data, pattern []byte) { strided.Cycle(data, copy(data, pattern)) }
