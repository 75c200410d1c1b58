package kernels

import (
	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/geom"
)

// A Shape is a box of either kind. The compiler drops the half that a kernel does not use.
type Shape[T Float] struct {
	Upright geom.Box[T]
	Rotated geom.Rotated[T]
}

// A Measure says how boxes are compared.
type Measure[T Float] struct {
	Rotated       bool `gpu:"fixed"`
	ByFirst       bool `gpu:"fixed"`
	Offset, Floor T
}

func (m *Measure[T]) overlap(a, b *Shape[T]) T {
	if m.Rotated {
		return ratio(a.Rotated.Intersection(b.Rotated), a.Rotated.Area, b.Rotated.Area, m)
	}
	return ratio(a.Upright.Intersection(b.Upright, m.Offset), a.Upright.Area, b.Upright.Area, m)
}

// ratio spares the division for boxes that are apart, as most are.
func ratio[T Float](common, first, second T, m *Measure[T]) T {
	if common == 0 && first > 0 && second > 0 {
		return 0
	}
	return geom.Overlap(common, first, second, m.Floor, m.ByFirst)
}

func (m *Measure[T]) load(boxes gpu.Array, i int) (s Shape[T]) {
	if m.Rotated {
		i *= 5
		s.Rotated = geom.NewRotated(gpu.Load[T](boxes, i), gpu.Load[T](boxes, i+1), gpu.Load[T](boxes, i+2), gpu.Load[T](boxes, i+3), gpu.Load[T](boxes, i+4))
	} else {
		i *= 4
		s.Upright = geom.NewBox(gpu.Load[T](boxes, i), gpu.Load[T](boxes, i+1), gpu.Load[T](boxes, i+2), gpu.Load[T](boxes, i+3), m.Offset)
	}
	return s
}

// OverlapRows is the boxes of A in a block of Overlaps.
const OverlapRows = 32

// Overlaps compares all pairs. A thread has a box of B, which meets the block's boxes of A.
type Overlaps[T Float] struct {
	Measure    Measure[T]
	Dst, A, B  gpu.Array
	Rows, Cols int
}

func (k *Overlaps[T]) Run(t *gpu.Thread) {
	across := (k.Cols + t.Size - 1) / t.Size
	top, col := t.Block/across*OverlapRows, t.Block%across*t.Size+t.Index
	rows, tile := int32(min(OverlapRows, k.Rows-top)), gpu.Shared[[OverlapRows]Shape[T]](t)
	if t.Index < int(rows) {
		tile[t.Index] = k.Measure.load(k.A, top+t.Index)
	}
	b := k.Measure.load(k.B, min(col, k.Cols-1))
	if t.Sync(); col >= k.Cols {
		return
	}
	at := top*k.Cols + col
	for i := int32(0); i < rows; i++ {
		gpu.Store(k.Dst, at, k.Measure.overlap(&tile[i], &b))
		at += k.Cols
	}
}

// PairOverlaps has a thread for each result: of partners if Cols is 0, or else of all pairs with a short B.
type PairOverlaps[T Float] struct {
	Measure     Measure[T]
	Dst, A, B   gpu.Array
	Count, Cols int
}

func (k *PairOverlaps[T]) Run(t *gpu.Thread) {
	row, col := t.Global(), t.Global()
	if row >= k.Count {
		return
	}
	if k.Cols > 0 {
		row, col = row/k.Cols, col%k.Cols
	}
	a, b := k.Measure.load(k.A, row), k.Measure.load(k.B, col)
	gpu.Store(k.Dst, t.Global(), k.Measure.overlap(&a, &b))
}
