package diagnose

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/judge"
)

// A census is what one pass learns of the wrong elements of a stream, without keeping them.
type census struct {
	wrongs      int
	first, last []int // along each axis, the least and the greatest index of a wrong element
	begin, end  int   // the same in row-major order
	probes      []int // a fair sample of them
	canvas      *canvas

	strides []int
	random  *rand.Rand
}

// censusTolerance is the excerpt's, but wider if it has gross errors. Among billions of elements a few
// roundings exceed any tolerance, and would hide where those errors lie.
func (f *Failure) censusTolerance() tolerance {
	const gross, wider = 64, 4
	t := f.tolerance
	for i := range f.wrong.all() {
		if b := f.expected(i); distance(b, f.got(i)) > gross*t.at(magnitude(b)) {
			t.mixed, t.relative, t.absolute = wider*t.mixed, min(wider*t.relative, math.MaxFloat64), min(wider*t.absolute, math.MaxFloat64)
			break
		}
	}
	return t
}

func (q *inquiry) takeCensus(t tolerance) (*census, error) {
	shape := q.stream.Shape
	c := &census{
		first: slices.Clone(shape), last: make([]int, len(shape)), begin: math.MaxInt, canvas: newCanvas(shape),
		strides: make([]int, len(shape)), random: rand.New(rand.NewPCG(1, 2)),
	}
	strided.RowMajor(c.strides, shape)
	var wrong bitmap
	return c, q.stream.Each(q.cx, func(p *judge.Piece) error {
		n := p.Baseline.Len()
		wrong = append(wrong[:0], newBitmap(n)...)
		err := work.Ranges(q.cx, n, chunkLen, func(lo, hi int) { t.mark(wrong, p, lo, hi) })
		c.add(p.Origin, p.Baseline.Shape(), wrong)
		return err
	})
}

// mark adds to a set the wrong elements of a piece, from a multiple of 64 on.
func (t *tolerance) mark(wrong bitmap, p *judge.Piece, lo, hi int) {
	dtype := p.Baseline.DType()
	parts, width := partsOf(dtype), dtype.Size()
	frame := scratch.Open(nil)
	defer frame.Close()
	b, r := scratch.Take[float64](&frame, blockLen*parts), scratch.Take[float64](&frame, blockLen*parts)
	found := new([2]simd.Deviation)
	for ; lo < hi; lo += blockLen {
		n := min(blockLen, hi-lo)
		if dtype == p.Result.DType() && bytes.Equal(p.Baseline.Bytes()[lo*width:][:n*width], p.Result.Bytes()[lo*width:][:n*width]) {
			continue
		}
		tensor.Read(b, p.Baseline, lo)
		tensor.Read(r, p.Result, lo)
		if simd.Best.Deviations(found, b[:n*parts], r[:n*parts], 0, t.typical); t.allowsAll(found) {
			continue
		}
		measure(b[:n*parts], r, parts)
		for at := 0; at < n; at += 64 {
			wrong[(lo+at)/64], _ = t.sort(b[at:min(at+64, n)], r[at:])
		}
	}
}

// allowsAll reports whether a block is sure to be right, from its deviations with a delta of the typical size.
func (t *tolerance) allowsAll(found *[2]simd.Deviation) bool {
	const nearlyHalf = 0.499 // a Deviation divides by twice the scale, and rounds
	sure := t.noise          // a share of scale that is right
	if t.relative == math.MaxFloat64 && t.absolute == math.MaxFloat64 {
		sure = max(sure, t.mixed)
	}
	return found[0].SumD+found[1].SumD <= math.MaxFloat64 && t.typical > 0 && max(found[0].MaxRatio, found[1].MaxRatio) < sure*nearlyHalf
}

// add takes in a piece row by row. A row runs along the last axis that is longer than 1.
func (c *census) add(origin, size []int, wrong bitmap) {
	along := slices.Index(c.strides, 1)
	index, width := make([]int, len(size)), size[along]
	for row := 0; row < strided.Count(size); row += width {
		start := 0
		for axis, i := range index {
			start += (origin[axis] + i) * c.strides[axis]
		}
		c.canvas.paint(start, width, func(lo, hi int) int { return wrong.count(row+lo, row+hi) })
		if n := wrong.count(row, row+width); n > 0 {
			lo, hi := wrong.nth(row, 0)-row, wrong.nth(row, n-1)-row
			for axis, i := range index {
				first, last := origin[axis]+i, origin[axis]+i
				if axis == along {
					first, last = first+lo, last+hi
				}
				c.first[axis], c.last[axis] = min(c.first[axis], first), max(c.last[axis], last)
			}
			c.begin, c.end = min(c.begin, start+lo), max(c.end, start+hi)
			c.draw(n, func(k int) int { return start + wrong.nth(row, k) - row })
		}
		strided.Next(index[:along], size[:along])
	}
}

// draw lets n more wrong elements take their share of the probes' places.
func (c *census) draw(n int, element func(k int) int) {
	c.wrongs += n
	if c.wrongs <= maxProbes {
		for k := range n {
			c.probes = append(c.probes, element(k))
		}
		return
	}
	share := int(float64(maxProbes*n)/float64(c.wrongs) + c.random.Float64())
	for k := range min(share, n) {
		if i := element((k*n + c.random.IntN(n)) / min(share, n)); len(c.probes) < maxProbes {
			c.probes = append(c.probes, i)
		} else {
			c.probes[c.random.IntN(maxProbes)] = i
		}
	}
}

// place names the axis along which the wrong elements keep to the narrowest stretch, unless that may be luck.
func (c *census) place(axes []axis, n int) (best *Pattern) {
	least := 1.0
	for _, a := range axes {
		first, last := c.begin, c.end
		if a.number != flat {
			first, last = c.first[a.number], c.last[a.number]
		}
		share := float64(last+1-first) / float64(a.size)
		if c.wrongs == 0 || share >= least || share > 0.9 || c.wrongs > 1 && math.Pow(share, float64(c.wrongs-1)) > significant {
			continue
		}
		kind, words := Band, a.band(first, last)
		if last == a.size-1 {
			kind, words = Tail, a.tail(first)
		}
		best, least = patternf(kind, "only %s: %d of %d elements", words, c.wrongs, n), share
	}
	return best
}
