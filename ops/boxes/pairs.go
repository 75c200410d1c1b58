package boxes

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// pairs says which overlaps to compute.
type pairs struct {
	OverlapParams
	rotated bool
}

func (p pairs) width() int {
	if p.rotated {
		return 5
	}
	return 4
}

// A comparison is the overlaps of two lists of boxes, in progress.
type comparison[T simd.Float] struct {
	pairs
	cx      *compute.Context
	a, b    []T
	dst     simd.Stream[T]
	m, n    int
	kernels *[3]simd.Overlap[T]
	params  [4]T
}

const (
	// narrow is the length of b below which it is better to vectorise over a.
	narrow = 24
	// taskPairs is about how many overlaps one thread computes at a time.
	taskPairs = 1 << 17
)

func comparePairs[T simd.Float](c *call.Call, dst, a, b *tensor.Tensor, p pairs) {
	k := &comparison[T]{
		pairs: p, cx: c.Context, a: call.Values[T](c, a), b: call.Values[T](c, b), dst: call.Writing[T](c, dst, a, b),
		m: a.Shape()[0], n: b.Shape()[0], kernels: &simd.For[T]().Upright,
		params: simd.BoxParams[T]{Offset: T(p.Offset), Floor: T(p.Offset), ByFirst: T(p.Ratio)}.Array(),
	}
	if p.rotated {
		k.kernels = &simd.For[T]().Rotated
	}
	switch {
	case p.Aligned:
		c.Note(work.Ranges(k.cx, k.m, simd.PanelLen, k.aligned))
	case k.n < narrow && k.m > k.n:
		c.Note(work.Ranges(k.cx, k.m, simd.PanelLen, k.byColumns))
	default:
		cols := work.Chunks(k.n, simd.PanelLen)
		rows := min(simd.PanelLen, taskPairs/min(k.n, simd.PanelLen))
		rows = work.Chunks(k.m, work.Chunks(k.m, rows))
		c.Note(work.For(k.cx, cols*work.Chunks(k.m, rows), func(i int) {
			row, col := i/cols*rows, i%cols*simd.PanelLen
			k.byRows(row, min(k.m, row+rows), col, min(k.n, col+simd.PanelLen))
		}))
	}
	call.FlushStream(c, dst, k.dst)
}

// panel returns boxes lo to hi of a list, as the kernels take them.
func (k *comparison[T]) panel(frame *scratch.Frame, list []T, lo, hi int) []T {
	columns := scratch.Take[T](frame, simd.RotatedFields*simd.PanelStride)
	if k.rotated {
		for i := lo; i < hi; i++ {
			v := list[5*i:][:5]
			simd.PutRotated(columns[i-lo:], geom.NewRotated(v[0], v[1], v[2], v[3], v[4]))
		}
		return columns
	}
	for i := lo; i < hi; i++ {
		v := list[4*i:][:4]
		simd.PutBox(columns[i-lo:], simd.PanelStride, geom.NewBox(v[0], v[1], v[2], v[3], T(k.Offset)))
	}
	return columns
}

func (k *comparison[T]) aligned(lo, hi int) {
	frame := work.Frame(k.cx)
	defer frame.Close()
	dst := k.dst.Buffered(&frame, hi-lo)
	ratios := dst.Room(lo, hi-lo)
	k.kernels[simd.Pairwise](ratios, k.panel(&frame, k.a, lo, hi), k.panel(&frame, k.b, lo, hi), &k.params)
	dst.Commit(lo, ratios)
}

func (k *comparison[T]) byRows(top, bottom, left, right int) {
	frame := work.Frame(k.cx)
	defer frame.Close()
	a, b, dst := k.panel(&frame, k.a, top, bottom), k.panel(&frame, k.b, left, right), k.dst.Buffered(&frame, right-left)
	for row := top; row < bottom; row++ {
		ratios := dst.Room(row*k.n+left, right-left)
		k.kernels[simd.OneToMany](ratios, a[row-top:], b, &k.params)
		dst.Commit(row*k.n+left, ratios)
	}
}

func (k *comparison[T]) byColumns(top, bottom int) {
	frame := work.Frame(k.cx)
	defer frame.Close()
	a, b, column := k.panel(&frame, k.a, top, bottom), k.panel(&frame, k.b, 0, k.n), scratch.Take[T](&frame, bottom-top)
	dst := k.dst.Buffered(&frame, len(column)*k.n)
	ratios := dst.Room(top*k.n, len(column)*k.n)
	for col := range k.n {
		k.kernels[simd.ManyToOne](column, a, b[col:], &k.params)
		for i, v := range column {
			ratios[i*k.n+col] = v
		}
	}
	dst.Commit(top*k.n, ratios)
}
