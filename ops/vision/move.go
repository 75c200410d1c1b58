package vision

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// This file serves the operators that only move elements, and so keep their bits in any dtype.

// movedBytes is about how much one thread moves at a time.
const movedBytes = 1 << 17

// moveInto is call.WriteBytes, unless dst is empty or the call has failed.
func moveInto(c *call.Call, dst *tensor.Tensor, fill func(cx *compute.Context, out []byte) error, inputs ...*tensor.Tensor) {
	if !c.Failed() && dst.Len() > 0 {
		call.WriteBytes(c, dst, func(out []byte) { c.Note(fill(c.Context, out)) }, inputs...)
	}
}

// A mover moves the elements of a float dtype by a table of places.
type mover struct {
	// pick sets element i of dst to that of src at places[i], or to 0 if that is negative.
	pick func(dst, src []byte, places []int)
	// put sets the element of dst at places[i] to element i of src.
	put func(dst, src []byte, places []int)
}

var moversBySize = [...]mover{
	2: {pickWords[uint16], putWords[uint16]}, 4: {pickWords[uint32], putWords[uint32]}, 8: {pickWords[uint64], putWords[uint64]},
}

func pickWords[E uint16 | uint32 | uint64](dst, src []byte, places []int) {
	to, from := memory.Cast[E](dst)[:len(places)], memory.Cast[E](src)
	for i, place := range places {
		if uint(place) < uint(len(from)) {
			to[i] = from[place]
		} else {
			to[i] = 0
		}
	}
}

func putWords[E uint16 | uint32 | uint64](dst, src []byte, places []int) {
	to, from := memory.Cast[E](dst), memory.Cast[E](src)[:len(places)]
	for i, place := range places {
		to[place] = from[i]
	}
}
