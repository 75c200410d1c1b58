package strided

import (
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
)

// Stage returns row-major memory for a tile that starts where v does: v's own if
// the tile is dense in it, else borrowed from frame.
func (v *View) Stage(frame *scratch.Frame, shape []int) []byte {
	size := Count(shape) * v.Width
	if IsRowMajor(shape, v.Strides[:]) {
		return v.Bytes[:size]
	}
	return scratch.Take[byte](frame, size)
}

// Gather is Stage, holding the tile's elements.
func (v *View) Gather(frame *scratch.Frame, shape []int) []byte {
	staged := v.Stage(frame, shape)
	if !v.owns(staged) {
		Copy(shape, Dense(staged, v.Width, shape), *v)
	}
	return staged
}

// Scatter makes sure that v holds the row-major tile, which may come from Stage.
func (v *View) Scatter(shape []int, tile []byte) {
	if !v.owns(tile) {
		Copy(shape, *v, Dense(tile, v.Width, shape))
	}
}

func (v *View) owns(tile []byte) bool { return memory.Address(tile) == memory.Address(v.Bytes) }
