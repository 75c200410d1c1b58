package sim

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// A scaling says how many words a QuantMode_t takes.
type scaling uint8

const (
	unscaled scaling = iota
	scaledByTensor
	scaledByColumn
)

var (
	toHalf = []tensor.DType{tensor.Float16}
	toByte = []tensor.DType{tensor.Int8, tensor.Uint8}

	quantModes = map[api.QuantModes]struct {
		from    tensor.DType
		to      []tensor.DType
		scaling scaling
	}{
		api.QuantF322F16:     {tensor.Float32, toHalf, unscaled},
		api.QuantF322BF16:    {tensor.Float32, []tensor.DType{tensor.BFloat16}, unscaled},
		api.QuantDEQF16:      {tensor.Int32, toHalf, scaledByTensor},
		api.QuantVDEQF16:     {tensor.Int32, toHalf, scaledByColumn},
		api.QuantREQ8:        {tensor.Int32, toByte, scaledByTensor},
		api.QuantVREQ8:       {tensor.Int32, toByte, scaledByColumn},
		api.QuantQF322B8Pre:  {tensor.Float32, toByte, scaledByTensor},
		api.QuantVQF322B8Pre: {tensor.Float32, toByte, scaledByColumn},
	}
)

// scalingOf fails unless the mode converts these types.
func (c *core) scalingOf(mode api.QuantModes, to, from tensor.DType) scaling {
	m := quantModes[mode]
	if mode == api.NoQuant && to != from || mode != api.NoQuant && (m.from != from || !slices.Contains(m.to, to)) {
		c.fail(BadArgument, nil, "does not convert %v to %v with %v; the mode never follows from the types", from, to, mode)
	}
	return m.scaling
}

// readWords returns the words of so many columns.
func (c *core) readWords(v view, cols int) []numfmt.ScaleWord {
	words := make([]numfmt.ScaleWord, cols)
	for i, word := range memory.Cast[uint64](c.readTile(v, inRows(v.elem, 1, cols, 0)).data) {
		words[i] = numfmt.ScaleWord(word)
	}
	return words
}

// quantise converts a result as it leaves L0C. q has the words and the ReLU.
func (c *core) quantise(t tile, to tensor.DType, q numfmt.Requant) tile {
	for _, word := range q.Words {
		if scale := math.Abs(float64(word.Scale())); scale != 0 && !(scale >= 0x1p-126 && scale <= math.MaxFloat32) {
			c.warn(BadArgument, nil, "takes no infinite, NaN or subnormal scale, and the word %#x has %v", uint64(word), word.Scale())
		}
		if to.Size() == 1 && word.Signed() != (to == tensor.Int8) {
			c.warn(BadArgument, nil, "writes %v, but bit 46 of the word %#x asks for the other sign", to, uint64(word))
		}
	}
	out := newTile(to, t.rows, t.cols)
	q.To, q.From = to.Format(), t.elem.Format()
	if c.cubeSaturates() && to != t.elem {
		q.Overflow = numfmt.Saturate
	}
	c.mustConvert(q.Apply(out.data, t.data))
	if t.holes != nil {
		out.holes = make([]byte, len(out.data))
		for i := range out.holes {
			out.holes[i] = t.holes[i/to.Size()*t.elem.Size()]
		}
	}
	return out
}

// writeStrips writes a result in the layout Nz, with strips that start so many bytes apart.
// Pairs of strips of bytes merge into one, and split ones are half as wide.
func (c *core) writeStrips(v view, t tile, strip int, split bool) {
	width, merged := fractalRows, t.cols
	switch {
	case split:
		width /= 2
	case t.elem.Size() == 1:
		width, merged = blockBytes, t.cols/blockBytes*blockBytes
		if rest := t.cols - merged; rest > 0 {
			c.writeTile(v, inStrips(t.elem, t.rows, rest, fractalRows, 0).at(merged/width*strip), t.part(0, merged, t.rows, rest))
			t = t.part(0, 0, t.rows, merged)
		}
	}
	c.writeTile(v, inStrips(t.elem, t.rows, merged, width, strip), t)
}
