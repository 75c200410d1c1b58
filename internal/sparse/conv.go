package sparse

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// A Conv links rows of In values to rows of Out values. Out is not 0, and no link leads past the
// last row.
type Conv[T simd.Float] struct {
	Links   Links
	In, Out int
}

const (
	// callWork bounds the multiply-adds of one call into assembly.
	callWork = 1 << 21
	// tasksPerThread evens out tasks of unequal length.
	tasksPerThread = 4
)

// Apply sets y to the sum, over the links, of their row of x times their tap's matrix. Each
// matrix of the filter is [In, Out], or [Out, In] if transposed.
func (c Conv[T]) Apply(cx *compute.Context, y, x, filter []T, transposed bool) error {
	frame, k := work.Frame(cx), simd.For[T]()
	defer frame.Close()
	// A row meets its links in the same order whatever the blocks are, so these may suit the threads.
	const leastShift = 6
	b := newBlocks(len(y)/c.Out, max(c.In, c.Out)*memory.SizeOf[T]())
	for b.shift > leastShift && b.count() < tasksPerThread*work.Threads(cx) {
		b.shift--
	}
	p := product[T]{k: k, in: c.In, out: c.Out, y: y, x: x, filter: filter, transposed: transposed, size: c.In * work.Chunks(c.Out, k.Lanes) * k.Lanes}
	p.packed = scratch.Take[T](&frame, len(c.Links.Counts)*p.size)
	var err error
	if p.links, err = b.order(cx, &frame, c.Links); err != nil {
		return err
	}
	const chunkValues = 1 << 12
	if err := work.RunRanges(cx, len(c.Links.Counts), work.Chunks(chunkValues, max(p.size, 1)), p); err != nil {
		return err
	}
	return work.Run(cx, b.count(), p)
}

// A product is a call of Apply in progress.
type product[T simd.Float] struct {
	k                    *simd.Kernels[T]
	links                ordered
	in, out, size        int // size is that of a packed matrix
	y, x, filter, packed []T
	transposed           bool
}

// Range packs the matrices of those among some taps that have links.
func (p product[T]) Range(lo, hi int) {
	for tap := lo; tap < hi && p.in > 0; tap++ {
		if p.links.Counts[tap] > 0 {
			p.pack(p.packed[tap*p.size:], p.filter[tap*p.in*p.out:])
		}
	}
}

// Chunk computes a block.
func (p product[T]) Chunk(block int) {
	k, shift := p.k, p.links.shift
	step := simd.TileRows * work.Chunks(callWork/simd.TileRows, max(p.in, 1)*k.Panel)
	clear(p.y[block<<shift*p.out : min(len(p.y), (block+1)<<shift*p.out)])
	for tap, count := range p.links.Counts {
		if count == 0 || p.in == 0 {
			continue
		}
		t := p.links.within(tap, block)
		for col := 0; col < p.out; col += k.Panel {
			cols := min(k.Panel, p.out-col)
			for lo := 0; lo < len(t.To); lo += step {
				some := t.span(lo, min(len(t.To), lo+step))
				k.LinkedProduct[(cols-1)/k.Lanes](p.y[col:], p.out, p.x, p.in, p.packed[tap*p.size+col*p.in:], p.in, cols, some.From, some.To)
			}
		}
	}
}

// pack lays one matrix out as panels of columns, with their rows padded to whole vectors.
func (p *product[T]) pack(dst, matrix []T) {
	inStep, outStep := p.out, 1
	if p.transposed {
		inStep, outStep = 1, p.in
	}
	for col := 0; col < p.out; col += p.k.Panel {
		cols := min(p.k.Panel, p.out-col)
		gemm.PackPanel(dst[col*p.in:], work.Chunks(cols, p.k.Lanes)*p.k.Lanes, matrix[col*outStep:], inStep, outStep, p.in, cols)
	}
}
