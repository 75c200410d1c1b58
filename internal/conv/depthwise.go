package conv

import (
	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

var depthwiseKnobs = []knob{{"channels", []int{1024, 64, 256}}}

const (
	// mostTaps bounds the length of a sum, which is not sliced, and so its rounding error.
	mostTaps = 4096
	// callWork is about the multiply-adds of one call of the kernel, and of one task.
	callWork = 1 << 18
	// leadBytes is how far the kernel prefetches.
	leadBytes = 8 << 10

	// The filter's gradient is summed over summedPixels at a time, into mostPartials arrays at most.
	summedPixels, mostPartials = 128, 32
)

func declinesDepthwise(p *Problem, _ knobs) string {
	switch s := p.forward(); {
	case s.ci != 1:
		return "needs one input channel in each group"
	case s.co != 1 && p.Kind == BackwardInput:
		return "needs one output channel in each group for the input's gradient"
	case s.taps() > mostTaps:
		return "takes filters of up to 4096 taps"
	}
	return ""
}

// depthwiseNeeds allows for the filter's gradient, whose partial sums take the place of the packed filter.
func depthwiseNeeds(m machine, p *Problem, s pass, _ knobs) (shared, perThread int) {
	if p.Kind == BackwardFilter {
		return partials(&s) * p.W.Len(), m.ints(summedPixels * s.taps())
	}
	return s.taps() * s.groups * s.co, m.ints(s.taps())
}

// copies returns how many times the first operand's channels are repeated as it is staged.
// The depthwise kernel wants an input channel for each output channel.
func (p *Problem) copies(how method) int {
	if how.algorithm != depthwise {
		return 1
	}
	return p.W.Shape()[0] / p.Groups
}

// A channelwise is a pass with its packed filter.
type channelwise[T simd.Float] struct {
	pass
	weights []T
}

// depthwise runs its vectors along the channels. Each pass writes its outputs where they belong in y,
// and a task takes its share of all passes, so that it fills the rows where they interleave while those are in the cache.
func (r *run[T]) depthwise(passes []pass, y, x []T) {
	channels, all, taps, pixels := r.channels, make([]channelwise[T], len(passes)), 0, 0
	for i, s := range passes {
		all[i].weights = r.packed(depthwise, &s, s.taps()*channels, func(dst []T, f *filter[T]) {
			for i, tap := range f.taps {
				strided.Copy([]int{s.groups, s.co}, view(dst[i*channels:], s.co, 1), view(f.values[tap:], f.group, f.out))
			}
		})
		s.ci = s.co // as x is staged
		all[i].pass, taps, pixels = s, taps+s.taps(), max(pixels, s.pixels())
	}
	widest := min(channels, r.knobs[0])
	most := grid{max(1, callWork/(taps*r.padded(widest))), work.Chunks(widest, r.lanes)}
	g := r.cut(grid{pixels, work.Chunks(channels, r.lanes)}, most, false, 4*float64(pixels)*float64(taps*channels))
	r.each(g.tasks(), func(n int) {
		col, cols := gemm.Share(channels, r.lanes, g.cols, n/g.rows)
		for i := range all {
			first, pixels := gemm.Share(all[i].pixels(), 1, g.rows, n%g.rows)
			r.stretches(&all[i], y, x, first, pixels, col, cols)
		}
	})
}

// stretches computes some channels of some pixels. Their rows are cut into stretches that meet padding
// at the same taps, and so share a table.
func (r *run[T]) stretches(c *channelwise[T], y, x []T, first, left, col, cols int) {
	frame := work.Frame(r.cx)
	defer frame.Close()
	s, w, channels := &c.pass, &c.axes[2], r.channels
	offsets, ahead := scratch.Take[int](&frame, s.taps()), standingStill(&frame)
	lo, hi := w.interior()
	for p := s.pixel(first); left > 0; {
		pixels, window, at := 1, 1, s.target(p)*channels+col
		if p.w >= lo && p.w < hi {
			pixels, window = min(left, hi-p.w), w.window()
		}
		if cols == channels {
			r.aim(ahead, s, window, p, x, y[at:])
		}
		r.kernels.Depthwise[window/2](y[at:], w.step*channels, x[col:], s.locateEvery(window, offsets, p), w.stride*channels,
			c.weights[col:], channels, pixels, cols, r.scale, r.bias[col:], &r.bounds, ahead)
		r.finish(y, at, pixels, cols)
		s.advance(&p, pixels)
		left -= pixels
	}
}

// window returns how many taps can share their loads with adjacent outputs.
func (a *axis) window() int {
	if n := a.taps.count; a.stride == a.dilation && n%2 == 1 && n <= simd.WidestWindow {
		return n
	}
	return 1
}

// aim starts the kernel's walks ahead of pixel p, whose results start y. They keep pace with it:
// one through the results, and one through the rows of x that no earlier row of results has met.
func (r *run[T]) aim(ahead *[4]uintptr, s *pass, window int, p pixel, x, y []T) {
	h, w, size := &s.axes[1], &s.axes[2], memory.SizeOf[T]()
	passed := (h.taps.count-1)*h.dilation*w.in + (h.stride-1)*p.w*w.stride
	step := work.Chunks(simd.VectorsPerStep(window)*r.lanes*size, s.taps()/window)
	ahead[0], _ = stretchOf(x, s.origin(p)+passed*r.channels+leadBytes/size, 0)
	ahead[2], _ = stretchOf(y, leadBytes/size, 0)
	ahead[1], ahead[3] = uintptr(step*h.stride*w.stride), uintptr(step*w.step)
}

// standingStill returns walks that prefetch nothing new.
func standingStill(frame *scratch.Frame) *[4]uintptr {
	walks := scratch.Take[[4]uintptr](frame, 1)
	walks[0] = [4]uintptr{0: memory.Address(walks), 2: memory.Address(walks)}
	return &walks[0]
}

func partials(s *pass) int { return min(mostPartials, work.Chunks(s.pixels(), 4*summedPixels)) }

// depthwiseFilter gives the kernel pixels in the place of taps, and the gradient of y in that of the weights.
func (r *run[T]) depthwiseFilter(dw []T) {
	s, x, dy := r.forward(), r.operand(0), r.operand(1)
	s.ci = s.co // as x is staged
	channels, taps, places := s.groups*s.co, s.taps(), newLocator(&r.frame, &s, x, 1)
	g := grid{partials(&s), work.Chunks(channels, r.knobs[0])}
	sums := scratch.Zeros[T](&r.frame, g.rows*len(dw))
	r.each(g.tasks(), func(n int) {
		frame := work.Frame(r.cx)
		defer frame.Close()
		offsets, ahead := scratch.Take[int](&frame, taps*summedPixels), standingStill(&frame)
		first, left := gemm.Share(s.pixels(), 1, g.rows, n%g.rows)
		col, cols := gemm.Share(channels, r.lanes, g.cols, n/g.rows)
		for p := places.s.pixel(first); left > 0 && r.cx.Err() == nil; first, left = first+summedPixels, left-summedPixels {
			pixels := min(left, summedPixels)
			places.locateByPiece(offsets, pixels, &p, nil)
			for tap := range taps {
				sum := sums[n%g.rows*len(dw)+tap*channels+col:]
				r.kernels.Depthwise[0](sum, 0, x[col:], offsets[tap*pixels:][:pixels], 0, dy[first*channels+col:], channels, 1, cols, r.scale, sum, &r.bounds, ahead)
			}
		}
	})
	total, ones := sums[:len(dw)], &[3]T{1, 1}
	for part := 1; part < g.rows; part++ {
		r.kernels.Map[simd.Add](total, total, sums[part*len(dw):], nil, ones)
	}
	strided.Copy([]int{channels, taps}, view(dw, taps, 1), view(total, 1, channels))
}
