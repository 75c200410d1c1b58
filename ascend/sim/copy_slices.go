package sim

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/ir"
)

func simulateSliceCopy() { simulate(copySlices, ir.DataCopySlices) }

const (
	maxAxes      = 8
	maxSliceRows = 1536 // the vendor's library lists them in an array
)

// A selection is what slices pick from a tensor: in each of some rows, the same bursts.
type selection struct {
	rows                 []int // the first element of each
	bursts, bytes, pitch int
}

func copySlices(c *core) {
	dst, src := c.tensor(0), c.tensor(1)
	to, from := c.selected(dst, 2), c.selected(src, 3)
	if len(to.rows) != len(from.rows) || to.bursts != from.bursts || to.bytes != from.bytes {
		c.fail(BadArgument, nil, "takes %d rows of %d bursts of %d bytes from %v, but has places for %d of %d of %d in %v",
			len(from.rows), from.bursts, from.bytes, src, len(to.rows), to.bursts, to.bytes, dst)
	}
	for i := range from.rows {
		c.copyBursts(c.advance(dst, to.rows[i]), c.advance(src, from.rows[i]), bursts{from.bursts, from.bytes, to.pitch, from.pitch})
	}
}

// selected returns the part of v that argument i selects.
func (c *core) selected(v view, i int) selection {
	axes, size := c.sliceAxes(v, i), v.elem.Size()
	first := axes[0]
	s := selection{rows: []int{first.StartIndex}, bytes: c.within("burstLen", first.BurstLen, 1, 65535) * blockBytes}
	s.pitch = s.bytes + first.Stride*size
	s.bursts = c.within("number of bursts", c.stepsOf(first, s.bytes/size), 1, maxBursts)
	step := first.ShapeValue
	for _, axis := range axes[1:] {
		inner, steps := len(s.rows), c.stepsOf(axis, c.within("burstLen beyond the first axis", axis.BurstLen, 1, 1))
		c.within("number of rows", inner*steps, 1, maxSliceRows)
		s.rows = slices.Repeat(s.rows, steps)
		for row := range s.rows {
			s.rows[row] += (axis.StartIndex + row/inner*(axis.Stride+1)) * step
		}
		step *= c.within("shapeValue", axis.ShapeValue, 1, 1<<32/step)
	}
	if v.kind == ir.UB {
		for _, row := range s.rows {
			c.checkAligned(c.advance(v, row), blockBytes)
		}
		if s.bursts > 1 && s.pitch%blockBytes != 0 {
			c.fail(Misaligned, nil, "needs the gaps in %v to be whole blocks, not %d elements", v, first.Stride)
		}
	}
	return s
}

// sliceAxes decodes argument i. Where it gives no lengths, they are those of v's ShapeInfo.
func (c *core) sliceAxes(v view, i int) (axes []plain.SliceInfo) {
	given := len(c.op.Args[i].Type.Fields)
	for words := range slices.Chunk(c.words(i), len(c.words(i))/given) {
		axes = append(axes, plain.DecodeSliceInfo(words))
	}
	axes = axes[:c.within("dimValue", c.int(4), 1, min(given, maxAxes))]
	if axes[0].ShapeValue == 0 {
		if v.shape == nil {
			c.fail(BadArgument, nil, "knows no shape for %v: give shapeValue, or call SetShapeInfo", v)
		}
		for axis := range axes {
			axes[axis].ShapeValue = plain.DecodeShapeInfo(v.shape).Shape[axis]
		}
	}
	return axes
}

// stepsOf returns how many runs of a length an axis selects.
func (c *core) stepsOf(axis plain.SliceInfo, length int) int {
	extent := c.within("endIndex", axis.EndIndex, axis.StartIndex, axis.ShapeValue-1) - axis.StartIndex + 1
	if (extent+axis.Stride)%(length+axis.Stride) != 0 {
		c.fail(BadArgument, nil, "cannot fill indices %d to %d exactly with runs of %d that are %d apart",
			axis.StartIndex, axis.EndIndex, length, axis.Stride)
	}
	return (extent + axis.Stride) / (length + axis.Stride)
}
