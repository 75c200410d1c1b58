package layout

import (
	"slices"

	"github.com/opkiln/opkiln/internal/strided"
)

// A box is a range along each axis of some space.
type box struct{ origin, shape strided.Dims }

func boxOf(origin, shape []int) (b box) {
	copy(b.origin[:], origin)
	copy(b.shape[:], shape)
	return b
}

func (b *box) end(axis int) int { return b.origin[axis] + b.shape[axis] }

// canvas returns the box of the whole canvas.
func (l *Layout) canvas() (b box) {
	for i, a := range l.axes {
		b.shape[i] = a.size
	}
	return b
}

// digitBox returns the digits of a box of whole blocks.
func (l *Layout) digitBox(b box) (digits box) {
	for i, d := range l.digits {
		if block := l.axes[d.axis].block; d.inner {
			digits.shape[i] = block
		} else {
			digits.origin[i], digits.shape[i] = b.origin[d.axis]/block, b.shape[d.axis]/block
		}
	}
	return digits
}

// A part is a box of the canvas that holds plain elements, and says where these lie in plain memory.
type part struct {
	box
	offset  int
	strides strided.Dims
}

// narrow limits p to the range from lo to hi along an axis, and reports whether anything is left.
func (p *part) narrow(axis, lo, hi int) bool {
	lo, hi = max(lo, p.origin[axis]), min(hi, p.end(axis))
	p.offset += (lo - p.origin[axis]) * p.strides[axis]
	p.origin[axis], p.shape[axis] = lo, hi-lo
	return lo < hi
}

// clip returns what lies of p within b, and reports whether that is anything.
func (l *Layout) clip(p part, b *box) (part, bool) {
	for axis := range l.axes {
		if !p.narrow(axis, b.origin[axis], b.end(axis)) {
			return p, false
		}
	}
	return p, true
}

// parts returns the parts that hold a box of the plain tensor, which is not empty and lies row-major in memory.
func (l *Layout) parts(plain box) []part {
	var strides strided.Dims
	strided.RowMajor(strides[:], plain.shape[:len(l.shape)])
	var first part
	for axis := range l.axes {
		first.shape[axis] = 1
	}
	parts := []part{first}
	for i, axis := range l.source {
		if slices.Contains(l.source[:i], axis) {
			parts = join(parts[0], axis, plain.origin[i], plain.shape[i], l.shape[i], strides[i])
			continue
		}
		for j := range parts {
			parts[j].origin[axis], parts[j].shape[axis], parts[j].strides[axis] = plain.origin[i], plain.shape[i], strides[i]
		}
	}
	if l.diagonal.perPack > 0 {
		return l.spread(parts[0])
	}
	return parts
}

// join merges a range of a second plain axis, of the given size and stride, into an axis of the canvas.
func join(p part, axis, origin, length, size, stride int) []part {
	rows, rowStride := p.shape[axis], p.strides[axis]
	p.origin[axis], p.shape[axis], p.strides[axis] = p.origin[axis]*size+origin, length, stride
	if length == size && rowStride == size*stride {
		p.shape[axis] *= rows
		return []part{p}
	}
	parts := make([]part, rows)
	for i := range parts {
		parts[i] = p
		p.origin[axis], p.offset = p.origin[axis]+size, p.offset+rowStride
	}
	return parts
}

// spread moves the groups of p to their places on the diagonal.
func (l *Layout) spread(p part) (parts []part) {
	d := &l.diagonal
	axis, pack := l.source[d.axis], d.length*d.perPack
	for _, s := range segments(p.origin[axis], p.end(axis), pack) {
		for group := s.lo / d.length; group*d.length < s.hi; group++ {
			q, start := p, s.block*pack+group*d.length
			q.narrow(axis, max(start, s.block*pack+s.lo), start+d.length)
			q.origin[axis] -= start
			q.origin[d.packs], q.shape[d.packs], q.strides[d.packs] = s.block, s.blocks, pack*p.strides[axis]
			for i := range l.axes {
				q.origin[i] += group * d.step[i]
			}
			parts = append(parts, q)
		}
	}
	return parts
}

// A segment is the same places, from lo to hi, in some neighbouring blocks.
type segment struct{ block, blocks, lo, hi int }

// segments cuts a range into a ragged head, whole blocks, and a ragged tail, as far as it has them.
func segments(lo, hi, block int) []segment {
	all := make([]segment, 0, 3)
	for lo < hi {
		s := segment{lo / block, 1, lo % block, min(block, lo%block+hi-lo)}
		if s.hi-s.lo == block {
			s.blocks = (hi - lo) / block
		}
		all, lo = append(all, s), lo+s.blocks*(s.hi-s.lo)
	}
	return all
}
