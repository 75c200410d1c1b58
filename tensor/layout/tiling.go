package layout

import (
	"cmp"
	"slices"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// A tiling cuts a box into tiles of one shape, apart from those at its far edges.
type tiling struct {
	whole box
	rank  int
	tile  strided.Dims
	lead  int // the axis along which the next tile lies; the others follow in row-major order
}

// An order lists axes as they lie in some memory, the fastest first.
type order struct {
	axes []int
	unit strided.Dims // how many indices of each axis make one step
	cell int          // how many elements lie together before the first step
}

// cut tiles a box, starting from tiles of the least shape. Up to budget elements, it
// doubles them in the direction of the order in which their runs are the shortest.
func cut(whole box, rank int, least strided.Dims, budget int, orders ...order) tiling {
	t := tiling{whole, rank, least, rank - 1}
	for axis := range rank {
		t.tile[axis] = min(t.tile[axis], whole.shape[axis])
	}
	for 2*strided.Count(t.tile[:rank]) <= budget {
		next, shortest := -1, 0
		for i := range orders {
			if axis, run := t.run(&orders[i]); axis >= 0 && (next < 0 || run < shortest) {
				next, shortest = axis, run
			}
		}
		if next < 0 {
			break
		}
		t.tile[next] = min(2*t.tile[next], whole.shape[next])
	}
	return t
}

// run returns how many elements of a tile lie together in an order, and the axis that ends the run, if any does.
func (t *tiling) run(o *order) (axis, length int) {
	length = o.cell
	for _, axis := range o.axes {
		length *= work.Chunks(t.tile[axis], max(o.unit[axis], 1))
		if t.tile[axis] < t.whole.shape[axis] {
			return axis, length
		}
	}
	return -1, length
}

// follow makes each tile continue the runs that the last one has in an order. What the
// processor fetched beyond their ends is then of use.
func (t *tiling) follow(o *order) {
	if axis, _ := t.run(o); axis >= 0 {
		t.lead = axis
	}
}

func (t *tiling) count() int {
	n := 1
	for axis := range t.rank {
		n *= work.Chunks(t.whole.shape[axis], t.tile[axis])
	}
	return n
}

func (t *tiling) at(i int) (b box) {
	place := func(axis int) {
		along := work.Chunks(t.whole.shape[axis], t.tile[axis])
		start := i % along * t.tile[axis]
		b.origin[axis], b.shape[axis] = t.whole.origin[axis]+start, min(t.tile[axis], t.whole.shape[axis]-start)
		i /= along
	}
	if t.rank > 0 {
		place(t.lead)
	}
	for axis := t.rank - 1; axis >= 0; axis-- {
		if axis != t.lead {
			place(axis)
		}
	}
	return b
}

// storedOrder returns the order of the canvas's axes in stored memory. Its units are the blocks.
func (l *Layout) storedOrder() order {
	o := order{cell: 1}
	for _, d := range slices.Backward(l.digits) {
		if block := l.axes[d.axis].block; d.inner {
			o.cell *= block
		} else {
			o.axes, o.unit[d.axis] = append(o.axes, d.axis), block
		}
	}
	return o
}

// plainOrder returns the order in plain memory of the axes along which p runs.
func (l *Layout) plainOrder(p *part) order {
	o := order{cell: 1}
	for axis := range l.axes {
		if p.shape[axis] > 1 {
			o.axes = append(o.axes, axis)
		}
	}
	slices.SortFunc(o.axes, func(a, b int) int { return cmp.Compare(p.strides[a], p.strides[b]) })
	return o
}
