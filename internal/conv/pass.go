package conv

import (
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// An axis is one spatial dimension of a pass.
type axis struct {
	in, out                  int
	stride, dilation, before int
	taps                     series // of the filter's, in the order in which they meet the input
	first, step, whole       int    // where the outputs lie in the result, and its length
}

// A series is count indices, step apart.
type series struct{ first, step, count int }

// at returns the input that an output meets at a tap.
func (a *axis) at(out, tap int) int { return out*a.stride + tap*a.dilation - a.before }

func (a *axis) has(in int) bool { return uint(in) < uint(a.in) }

// inside returns the taps [lo, hi) at which an output meets no padding; lo ≥ hi if there are none.
func (a *axis) inside(out int) (lo, hi int) {
	start := a.at(out, 0)
	return work.Chunks(max(0, -start), a.dilation), min(a.taps.count, work.Chunks(max(0, a.in-start), a.dilation))
}

// interior returns the outputs [lo, hi) that meet no padding at all; lo ≥ hi if there are none.
func (a *axis) interior() (lo, hi int) {
	return work.Chunks(max(0, a.before), a.stride), min(a.out, work.Chunks(max(0, a.in-a.at(0, a.taps.count-1)), a.stride))
}

// A pass is a forward convolution of dense values: depth, height and width, then channels.
type pass struct {
	axes          [MaxRank]axis
	batch, groups int
	ci, co        int // per group
}

// forward returns the pass from X to Y.
func (p *Problem) forward() pass {
	rank := p.Rank()
	s := pass{batch: p.X.Shape()[0], groups: p.Groups, ci: p.W.Shape()[rank+1], co: p.W.Shape()[0] / p.Groups}
	s.axes[0] = axis{in: 1, out: 1, stride: 1, dilation: 1, taps: series{0, 1, 1}, step: 1, whole: 1}
	for i := range rank {
		s.axes[MaxRank-rank+i] = axis{
			in: p.X.Shape()[i+1], out: p.Y.Shape()[i+1], stride: p.Stride[i], dilation: p.Dilation[i], before: p.Before[i],
			taps: series{0, 1, p.W.Shape()[i+1]}, step: 1, whole: p.Y.Shape()[i+1],
		}
	}
	return s
}

func (s *pass) taps() int   { return s.axes[0].taps.count * s.axes[1].taps.count * s.axes[2].taps.count }
func (s *pass) pixels() int { return s.batch * s.axes[0].out * s.axes[1].out * s.axes[2].out }

// isPointwise reports whether each output reads only the input in its own place.
func (s *pass) isPointwise() bool {
	for _, a := range s.axes {
		if a.taps.count != 1 || a.stride != 1 || a.before != 0 || a.in != a.out {
			return false
		}
	}
	return true
}

// A pixel is a place in a pass's output.
type pixel struct{ n, d, h, w int }

// pixel returns the one at a row-major position.
func (s *pass) pixel(i int) (p pixel) {
	i, p.w = i/s.axes[2].out, i%s.axes[2].out
	i, p.h = i/s.axes[1].out, i%s.axes[1].out
	p.n, p.d = i/s.axes[0].out, i%s.axes[0].out
	return p
}

// advance moves p on by n pixels that do not pass the end of its row.
func (s *pass) advance(p *pixel, n int) {
	if p.w += n; p.w < s.axes[2].out {
		return
	}
	if p.w, p.h = 0, p.h+1; p.h < s.axes[1].out {
		return
	}
	if p.h, p.d = 0, p.d+1; p.d == s.axes[0].out {
		p.d, p.n = 0, p.n+1
	}
}

// origin returns the offset of the input that p meets at its first tap, as if there were no padding.
func (s *pass) origin(p pixel) int {
	d, h, w := &s.axes[0], &s.axes[1], &s.axes[2]
	return (((p.n*d.in+d.at(p.d, 0))*h.in+h.at(p.h, 0))*w.in + w.at(p.w, 0)) * s.groups * s.ci
}

// target returns the row-major position of p among the pixels of the result.
func (s *pass) target(p pixel) int {
	d, h, w := &s.axes[0], &s.axes[1], &s.axes[2]
	return ((p.n*d.whole+d.first+p.d*d.step)*h.whole+h.first+p.h*h.step)*w.whole + w.first + p.w*w.step
}

// locate sets every step-th of the offsets to that of the input that p meets at the next tap.
func (s *pass) locate(offsets []int, step int, p pixel) {
	d, h, w := &s.axes[0], &s.axes[1], &s.axes[2]
	channels, next := s.groups*s.ci, 0
	for kd := range d.taps.count {
		for kh := range h.taps.count {
			id, ih, width := d.at(p.d, kd), h.at(p.h, kh), uint(w.in)
			if !d.has(id) || !h.has(ih) {
				width = 0
			}
			row := ((p.n*d.in+id)*h.in + ih) * w.in
			for left, iw := w.taps.count, w.at(p.w, 0); left > 0; left, iw = left-1, iw+w.dilation {
				offset := simd.Outside
				if uint(iw) < width {
					offset = (row + iw) * channels
				}
				offsets[next], next = offset, next+step
			}
		}
	}
}

// locateEvery returns the offsets of every n-th tap, in the memory given. n is 1 or all the taps of a row.
func (s *pass) locateEvery(n int, offsets []int, p pixel) []int {
	firsts := *s
	firsts.axes[2].taps.count /= n
	firsts.locate(offsets, 1, p)
	return offsets[:firsts.taps()]
}
