package sparse

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// FilterGradient sets each tap's [In, Out] matrix of dw to the sum, over its links, of the outer
// product of their rows of x and of grad. In is not 0.
//
// Each band of blocks has sums of its own. The bands follow from the sizes alone, and are added in order.
func (c Conv[T]) FilterGradient(cx *compute.Context, dw, x, grad []T) error {
	const mostBands, leastLinks = 8, 512 // for each matrix of a band
	frame := work.Frame(cx)
	defer frame.Close()
	b := newBlocks(len(grad)/c.Out, max(c.In, c.Out)*memory.SizeOf[T]())
	links, err := b.order(cx, &frame, c.Links)
	if err != nil {
		return err
	}
	taps, total := len(links.places), 0
	for _, p := range links.places {
		total += p.count
	}
	bands := max(1, min(mostBands, b.count(), total/(leastLinks*taps)))
	others := scratch.Take[T](&frame, (bands-1)*len(dw))
	g := outerSums[T]{links, c.In, c.Out, bands, min(taps, work.Chunks(tasksPerThread*work.Threads(cx), bands)), dw, others, x, grad}
	if err := work.Run(cx, bands*g.shares, g); err != nil || bands == 1 {
		return err
	}
	add, ones := simd.For[T]().Map[simd.Add], &[3]T{1, 1}
	return work.Ranges(cx, len(dw), 1<<13, func(lo, hi int) {
		for band := range bands - 1 {
			add(dw[lo:hi], dw[lo:hi], others[band*len(dw):][lo:hi], nil, ones)
		}
	})
}

// outerSums are the tasks of FilterGradient: each share of the taps, in each band.
type outerSums[T simd.Float] struct {
	links                  ordered
	in, out, bands, shares int
	first, others          []T // the sums of the bands
	x, grad                []T
}

func (g outerSums[T]) Chunk(task int) {
	band, sums, size := task/g.shares, g.first, g.in*g.out
	if band > 0 {
		sums = g.others[(band-1)*len(g.first):]
	}
	firstBlock, blocks := gemm.Share(g.links.count(), 1, g.bands, band)
	firstTap, taps := gemm.Share(len(g.links.Counts), 1, g.shares, task%g.shares)
	clear(sums[firstTap*size:][:taps*size])
	for block := firstBlock; block < firstBlock+blocks && g.links.cx.Err() == nil; block++ {
		for tap := firstTap; tap < firstTap+taps; tap++ {
			if g.links.Counts[tap] > 0 {
				g.addOuter(sums[tap*size:], g.links.within(tap, block))
			}
		}
	}
}

// addOuter takes so few links at a time that their rows stay in the L1 cache.
func (g *outerSums[T]) addOuter(sums []T, t Tap) {
	const mostLinks, mostRows = 64, 80 * simd.TileRows
	k, pieces := simd.For[T](), work.Chunks(len(t.To), mostLinks)
	for piece := range pieces {
		some := t
		if pieces > 1 {
			lo, n := gemm.Share(len(t.To), 1, pieces, piece)
			some = t.span(lo, lo+n)
		}
		for col := 0; col < g.out; col += k.Panel {
			cols := min(k.Panel, g.out-col)
			for row := 0; row < g.in; row += mostRows {
				k.LinkedOuter[(cols-1)/k.Lanes](sums[row*g.out+col:], g.out, g.x[row:], g.in, g.grad[col:], g.out, min(mostRows, g.in-row), cols, some.From, some.To)
			}
		}
	}
}
