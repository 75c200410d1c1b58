package conv

import (
	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// A filter is the weights as a pass sees them.
type filter[T simd.Float] struct {
	values         []T
	taps           []int // the offset of each
	group, in, out int   // strides
}

func (r *run[T]) filter(s *pass) *filter[T] {
	whole := r.forward()
	f := &filter[T]{values: r.stagedFilter(), taps: []int{0}, in: 1, out: whole.taps() * whole.ci}
	if f.group = whole.co * f.out; r.Kind == BackwardInput {
		f.in, f.out = f.out, f.in
	}
	for i, a := range s.axes {
		outer := f.taps
		f.taps = make([]int, 0, len(outer)*a.taps.count)
		for _, offset := range outer {
			for k := range a.taps.count {
				f.taps = append(f.taps, offset*whole.axes[i].taps.count+(a.taps.first+k*a.taps.step)*whole.ci)
			}
		}
	}
	return f
}

// panels cuts each group's output channels into the columns of tiles, of about equal widths.
type panels struct {
	co, padded      int // channels of a group, and as whole vectors
	lanes           int
	width, perGroup int
}

func (m *machine) panels(s *pass) panels {
	p := panels{co: s.co, padded: m.padded(s.co), lanes: m.lanes}
	p.width = m.padded(work.Chunks(s.co, work.Chunks(s.co, m.panel)))
	p.perGroup = work.Chunks(s.co, p.width)
	return p
}

// A panel is some output channels of one group. Packed, it has a row for each term of their sums.
type panel struct {
	group, col     int // col counts within the group
	cols           int
	width, vectors int // of a packed row
	start          int // the widths of all panels before it
}

func (p *panels) at(i int) panel {
	group, col := i/p.perGroup, i%p.perGroup*p.width
	width := min(p.width, p.padded-col)
	return panel{group, col, min(width, p.co-col), width, width / p.lanes, group*p.padded + col}
}

// pack fills a row of dst for each of ci input channels of each of the taps.
func (f *filter[T]) pack(dst []T, p *panel, taps []int, ci int) {
	for i, tap := range taps {
		gemm.PackPanel(dst[i*ci*p.width:], p.width, f.values[p.group*f.group+p.col*f.out+tap:], f.in, f.out, ci, p.cols)
	}
}

func view[T simd.Float](values []T, rowStride, colStride int) strided.View {
	return strided.View{Bytes: memory.Cast[byte](values), Width: memory.SizeOf[T](), Strides: strided.Dims{rowStride, colStride}}
}

// stretchOf returns the start and end of n values from an offset on, for a kernel to prefetch. They need not exist.
func stretchOf[T simd.Float](values []T, offset, n int) (start, end uintptr) {
	start = memory.Address(values) + uintptr(offset*memory.SizeOf[T]())
	return start, start + uintptr(n*memory.SizeOf[T]())
}
