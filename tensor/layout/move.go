package layout

import (
	"fmt"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

const (
	tileBytes   = 256 << 10 // the most of the plain tensor that a thread moves at a time
	mostPadding = 2         // so many times as much of the stored one still fits the cache
)

// Pack writes the stored form of a row-major plain tensor, with zeros for padding.
func (l *Layout) Pack(cx *compute.Context, stored, plain []byte) error {
	return l.move(cx, stored, plain, true)
}

// Unpack writes the plain tensor that a stored one holds, whatever is in its padding.
func (l *Layout) Unpack(cx *compute.Context, plain, stored []byte) error {
	return l.move(cx, stored, plain, false)
}

func (l *Layout) checkPlain(plain []byte) error {
	if len(plain) != l.PlainBytes() {
		return fmt.Errorf("layout: %v of shape %v takes %d bytes, got %d", l.plain, l.shape, l.PlainBytes(), len(plain))
	}
	return nil
}

func (l *Layout) move(cx *compute.Context, stored, plain []byte, packing bool) error {
	switch err := l.checkPlain(plain); {
	case err != nil:
		return err
	case len(stored) != l.StoredBytes():
		return fmt.Errorf("layout: %v of shape %v takes %d bytes, got %d", l.format, l.stored, l.StoredBytes(), len(stored))
	case len(plain) == 0:
		if packing { // a C04 format pads even no channels
			clear(stored)
		}
		return nil
	}
	frame := work.Frame(cx)
	defer frame.Close()
	m := mover{Layout: l, window: l.canvas(), parts: l.parts(boxOf(nil, l.shape)), packing: packing}
	dst, src := plain, stored
	dstLen, srcLen := strided.Count(l.shape), strided.Count(l.stored)
	if packing {
		dst, src, dstLen, srcLen = src, dst, srcLen, dstLen
	}
	to, from := dst, src
	if l.bits == 4 {
		to, from = scratch.Take[byte](&frame, dstLen), scratch.Take[byte](&frame, srcLen)
		splitNibbles(from, src)
	} else if memory.Overlap(dst, src) {
		from = scratch.Take[byte](&frame, len(src))
		copy(from, src)
	}
	if m.plain, m.stored = to, from; packing {
		m.plain, m.stored = from, to
	}
	err := m.run(cx)
	if l.bits == 4 {
		joinNibbles(dst, to)
	}
	return err
}

// A mover copies parts between plain memory and a window: whole blocks of the canvas, dense in stored order.
type mover struct {
	*Layout
	window        box
	parts         []part
	plain, stored []byte
	packing       bool

	held box // the digits of the window
	view strided.View
}

func (m *mover) run(cx *compute.Context) error {
	m.held = m.digitBox(m.window)
	m.view = strided.Dense(m.stored, width(m.bits), m.held.shape[:len(m.digits)])
	stored, plain := m.storedOrder(), m.plainOrder(&m.parts[0])
	budget := tileBytes / width(m.bits) * min(strided.Count(m.Layout.stored)/strided.Count(m.shape), mostPadding)
	tiles := cut(m.window, len(m.axes), stored.unit, budget, stored, plain)
	tiles.follow(&plain)
	return work.For(cx, tiles.count(), func(i int) { m.tile(tiles.at(i)) })
}

func (m *mover) tile(tile box) {
	// The blocks along a diagonal are mostly padding, and shared between parts.
	crowded := len(m.parts) > 1
	if m.packing {
		if p, ok := m.clip(m.parts[0], &tile); crowded || !ok {
			m.zero(tile)
		} else {
			m.pad(tile, &p)
		}
	}
	for _, p := range m.parts {
		if p, ok := m.clip(p, &tile); ok {
			m.split(p, 0)
		}
	}
}

// pad zeroes the blocks of a tile that p does not fill.
func (m *mover) pad(tile box, p *part) {
	for i, a := range m.axes {
		if full := p.shape[i] / a.block * a.block; full < tile.shape[i] {
			edge := tile
			edge.origin[i], edge.shape[i], tile.shape[i] = tile.origin[i]+full, tile.shape[i]-full, full
			m.zero(edge)
		}
	}
}

func (m *mover) zero(blocks box) {
	digits := m.digitBox(blocks)
	if shape := digits.shape[:len(m.digits)]; strided.Count(shape) > 0 {
		strided.Zero(shape, m.at(&digits))
	}
}

// at returns the view of stored memory from the start of a box of digits.
func (m *mover) at(digits *box) strided.View {
	index := digits.origin
	for i := range m.digits {
		index[i] -= m.held.origin[i]
	}
	return m.view.At(index[:len(m.digits)])
}

// split copies p, cut along the axes from the given one on into pieces that are boxes of digits too.
func (m *mover) split(p part, axis int) {
	for axis < len(m.axes) && m.axes[axis].block == 1 {
		axis++
	}
	if axis == len(m.axes) {
		m.copy(&p)
		return
	}
	block := m.axes[axis].block
	for _, s := range segments(p.origin[axis], p.end(axis), block) {
		piece := p
		piece.narrow(axis, s.block*block+s.lo, (s.block+s.blocks-1)*block+s.hi)
		m.split(piece, axis+1)
	}
}

func (m *mover) copy(p *part) {
	var digits box
	plain := strided.View{Bytes: m.plain[p.offset*m.view.Width:], Width: m.view.Width}
	for i, d := range m.digits {
		block, origin, length, stride := m.axes[d.axis].block, p.origin[d.axis], p.shape[d.axis], p.strides[d.axis]
		if d.inner {
			digits.origin[i], digits.shape[i], plain.Strides[i] = origin%block, min(length, block), stride
		} else {
			digits.origin[i], digits.shape[i], plain.Strides[i] = origin/block, work.Chunks(length, block), stride*block
		}
	}
	if shape := digits.shape[:len(m.digits)]; m.packing {
		strided.Copy(shape, m.at(&digits), plain)
	} else {
		strided.Copy(shape, plain, m.at(&digits))
	}
}
