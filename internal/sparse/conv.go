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
// last row. Running a Conv reorders its Taps, but leaves their slices as they are.
type Conv[T simd.Float] struct {
	Taps    []Tap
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
	size := c.In * work.Chunks(c.Out, k.Lanes) * k.Lanes
	packed := scratch.Take[T](&frame, len(c.Taps)*size)
	if err := work.For(cx, len(c.Taps), func(i int) { c.pack(k, packed[i*size:], filter[i*c.In*c.Out:], transposed) }); err != nil {
		return err
	}
	if err := b.order(cx, &frame, c.Taps); err != nil {
		return err
	}
	step := simd.TileRows * work.Chunks(callWork/simd.TileRows, max(c.In, 1)*k.Panel)
	return work.For(cx, b.count(), func(block int) {
		clear(y[block<<b.shift*c.Out : min(len(y), (block+1)<<b.shift*c.Out)])
		for i := 0; i < len(c.Taps) && c.In > 0; i++ {
			t := b.within(c.Taps[i], block)
			for col := 0; col < c.Out; col += k.Panel {
				cols := min(k.Panel, c.Out-col)
				for lo := 0; lo < len(t.To); lo += step {
					some := t.span(lo, min(len(t.To), lo+step))
					k.LinkedProduct[(cols-1)/k.Lanes](y[col:], c.Out, x, c.In, packed[i*size+col*c.In:], c.In, cols, some.From, some.To)
				}
			}
		}
	})
}

// pack lays one matrix out as panels of columns, with their rows padded to whole vectors.
func (c Conv[T]) pack(k *simd.Kernels[T], dst, matrix []T, transposed bool) {
	in, out := c.Out, 1
	if transposed {
		in, out = 1, c.In
	}
	for col := 0; col < c.Out && c.In > 0; col += k.Panel {
		cols := min(k.Panel, c.Out-col)
		gemm.PackPanel(dst[col*c.In:], work.Chunks(cols, k.Lanes)*k.Lanes, matrix[col*out:], in, out, c.In, cols)
	}
}

// FilterGradient sets each tap's [In, Out] matrix of dw to the sum, over its links, of the outer
// product of their rows of x and of grad. In is not 0.
//
// Each band of blocks has sums of its own. The bands follow from the sizes alone, and are added in order.
func (c Conv[T]) FilterGradient(cx *compute.Context, dw, x, grad []T) error {
	const mostBands, leastLinks = 8, 512 // for each matrix of a band
	frame := work.Frame(cx)
	defer frame.Close()
	b := newBlocks(len(grad)/c.Out, max(c.In, c.Out)*memory.SizeOf[T]())
	if err := b.order(cx, &frame, c.Taps); err != nil {
		return err
	}
	links := 0
	for _, t := range c.Taps {
		links += len(t.To)
	}
	bands := max(1, min(mostBands, b.count(), links/(leastLinks*len(c.Taps))))
	shares, size := min(len(c.Taps), work.Chunks(tasksPerThread*work.Threads(cx), bands)), c.In*c.Out
	others := scratch.Take[T](&frame, (bands-1)*len(dw))
	err := work.For(cx, bands*shares, func(task int) {
		band, sums := task/shares, dw
		if band > 0 {
			sums = others[(band-1)*len(dw):]
		}
		firstBlock, count := gemm.Share(b.count(), 1, bands, band)
		firstTap, taps := gemm.Share(len(c.Taps), 1, shares, task%shares)
		clear(sums[firstTap*size:][:taps*size])
		for block := firstBlock; block < firstBlock+count && cx.Err() == nil; block++ {
			for i := firstTap; i < firstTap+taps; i++ {
				c.addOuter(sums[i*size:], x, grad, b.within(c.Taps[i], block))
			}
		}
	})
	if err != nil || bands == 1 {
		return err
	}
	add, ones := simd.For[T]().Map[simd.Add], &[3]T{1, 1}
	return work.Ranges(cx, len(dw), 1<<13, func(lo, hi int) {
		for band := range bands - 1 {
			add(dw[lo:hi], dw[lo:hi], others[band*len(dw):][lo:hi], nil, ones)
		}
	})
}

// addOuter takes so few links at a time that their rows stay in the L1 cache.
func (c Conv[T]) addOuter(sums, x, grad []T, t Tap) {
	const mostLinks, mostRows = 64, 80 * simd.TileRows
	k, pieces := simd.For[T](), work.Chunks(len(t.To), mostLinks)
	for piece := range pieces {
		lo, n := gemm.Share(len(t.To), 1, pieces, piece)
		some := t.span(lo, lo+n)
		for col := 0; col < c.Out; col += k.Panel {
			cols := min(k.Panel, c.Out-col)
			for row := 0; row < c.In; row += mostRows {
				k.LinkedOuter[(cols-1)/k.Lanes](sums[row*c.Out+col:], c.Out, x[row:], c.In, grad[col:], c.Out, min(mostRows, c.In-row), cols, some.From, some.To)
			}
		}
	}
}
