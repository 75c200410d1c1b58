package layout

import (
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

const (
	windowBytes = 1 << 20 // the most that a thread reads before it unpacks
	gapBytes    = 4 << 10 // up to here, reading across a gap costs less than another read
)

// ReadBox fills dst with a box of the plain tensor, row-major, from the stored tensor that
// starts at offset 0 of r. It borrows about 1 MiB for each thread, and reads on all of them.
// Boxes says which boxes take the fewest reads.
func (l *Layout) ReadBox(cx *compute.Context, dst []byte, r io.ReaderAt, origin, shape []int) error {
	inside := len(origin) == len(l.shape) && len(shape) == len(l.shape)
	for i := 0; inside && i < len(shape); i++ {
		inside = origin[i] >= 0 && shape[i] >= 0 && shape[i] <= l.shape[i]-origin[i]
	}
	switch {
	case !inside:
		return fmt.Errorf("layout: a box of %v at %v is outside %v", shape, origin, l.shape)
	case len(dst) != bytesOf(shape, l.bits):
		return fmt.Errorf("layout: a box of %v takes %d bytes, got %d", shape, bytesOf(shape, l.bits), len(dst))
	case len(dst) == 0:
		return nil
	}
	plain := dst
	if l.bits == 4 {
		frame := work.Frame(cx)
		defer frame.Close()
		plain = scratch.Take[byte](&frame, strided.Count(shape))
		defer joinNibbles(dst, plain)
	}
	parts, stored := l.parts(boxOf(origin, shape)), l.storedOrder()
	windows := cut(l.cover(parts, &stored), len(l.axes), stored.unit, windowBytes/width(l.bits), stored)
	failures := make([]error, windows.count())
	err := work.For(cx, len(failures), func(i int) {
		m := mover{Layout: l, window: windows.at(i), parts: parts, plain: plain}
		failures[i] = m.load(cx, r)
	})
	if at := slices.IndexFunc(failures, func(err error) bool { return err != nil }); at >= 0 {
		return failures[at]
	}
	return err
}

// cover returns the whole blocks around some parts, widened over short gaps in stored memory.
func (l *Layout) cover(parts []part, stored *order) (b box) {
	step, joined := stored.cell*width(l.bits), true
	for _, i := range stored.axes {
		a := l.axes[i]
		lo, hi := a.size, 0
		for j := range parts {
			lo, hi = min(lo, parts[j].origin[i]), max(hi, parts[j].end(i))
		}
		lo, hi = lo/a.block, work.Chunks(hi, a.block)
		blocks := a.size / a.block
		if joined = joined && (blocks-(hi-lo))*step <= gapBytes; joined {
			lo, hi = 0, blocks
		}
		b.origin[i], b.shape[i], step = lo*a.block, (hi-lo)*a.block, step*blocks
	}
	return b
}

// load reads m's window, and unpacks it.
func (m *mover) load(cx *compute.Context, r io.ReaderAt) error {
	if !slices.ContainsFunc(m.parts, func(p part) bool { _, ok := m.clip(p, &m.window); return ok }) {
		return nil
	}
	frame := work.Frame(cx)
	defer frame.Close()
	all, held, rank := m.digitBox(m.canvas()), m.digitBox(m.window), len(m.digits)
	m.stored = scratch.Take[byte](&frame, strided.Count(held.shape[:rank])*width(m.bits))
	outer := rank // the digits from here on make one run
	for outer > 0 && (outer == rank || held.shape[outer] == all.shape[outer]) {
		outer--
	}
	run := strided.Count(held.shape[outer:rank])
	var packed []byte
	if m.bits == 4 {
		packed = scratch.Take[byte](&frame, run/2+1)
	}
	var index strided.Dims
	for rest := m.stored; len(rest) > 0; rest = rest[run*width(m.bits):] {
		position := 0
		for i := range rank {
			position = position*all.shape[i] + held.origin[i] + index[i]
		}
		if err := m.readRun(rest[:run*width(m.bits)], packed, r, position); err != nil {
			return err
		}
		strided.Next(index[:outer], held.shape[:outer])
	}
	return m.run(work.SerialIf(cx, true))
}

// readRun reads the elements from a position on. Those of 4 bits pass through packed.
func (l *Layout) readRun(dst, packed []byte, r io.ReaderAt, position int) error {
	raw, odd := dst, position%2
	if l.bits == 4 {
		raw = packed[:(odd+len(dst)+1)/2]
	}
	offset := position * l.bits / 8
	if n, err := r.ReadAt(raw, int64(offset)); n < len(raw) {
		return fmt.Errorf("layout: reading byte %d of the %d of %v %v: %w", offset+n, l.StoredBytes(), l.format, l.stored, err)
	}
	if l.bits == 4 {
		dst[0] = raw[0] >> 4
		splitNibbles(dst[odd:], raw[odd:])
	}
	return nil
}

// Boxes covers a plain shape with boxes of about limit elements at most, and yields the origin and
// shape of each. They lie in long runs in the stored tensors of all the layouts, which have that
// shape, and in the plain one. Where all of those agree, they are slabs in row-major order.
func Boxes(shape []int, limit int, layouts ...*Layout) iter.Seq2[[]int, []int] {
	return func(yield func(origin, shape []int) bool) {
		rank := len(shape)
		if rank > strided.MaxRank || strided.Count(shape) <= 0 {
			return
		}
		orders := []order{{cell: 1}}
		var least strided.Dims
		for i := range shape {
			orders[0].axes, least[i] = append(orders[0].axes, rank-1-i), 1
		}
		for _, l := range layouts {
			if l == nil || !slices.Equal(l.shape, shape) {
				continue
			}
			o := l.plainAxesAsStored()
			for i := range shape {
				least[i] = max(least[i], o.unit[i])
			}
			orders = append(orders, o)
		}
		tiles := cut(boxOf(nil, shape), rank, least, limit, orders...)
		for i := range tiles.count() {
			if b := tiles.at(i); !yield(b.origin[:rank], b.shape[:rank]) {
				return
			}
		}
	}
}

// plainAxesAsStored is storedOrder for the axes of the plain tensor.
func (l *Layout) plainAxesAsStored() order {
	stored := l.storedOrder()
	o := order{cell: stored.cell}
	for _, axis := range stored.axes {
		for i, source := range slices.Backward(l.source) {
			if source == axis {
				o.axes, o.unit[i] = append(o.axes, i), stored.unit[axis]
			}
		}
	}
	return o
}
