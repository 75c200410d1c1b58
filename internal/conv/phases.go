package conv

import "github.com/opkiln/opkiln/internal/work"

// usualPasses are those of a stride of 2 along the height and the width.
const usualPasses = 4

// passes appends those that make up the problem. Padding is no part of the input's gradient,
// but passes multiply by it, unless exact is set. What none of them covers is zero.
//
// If unfolded is set, the width is not reversed. Each pixel of Y then has an output for every tap along it.
func (p *Problem) passes(passes []pass, exact, unfolded bool) []pass {
	s := p.forward()
	if p.Kind != BackwardInput {
		return append(passes, s)
	}
	s.ci, s.co = s.co, s.ci
	var room [MaxRank][2]axis
	reversed := func(i int) []axis {
		phases := s.axes[i].phases(room[i][:0])
		if exact {
			return withoutPadding(phases)
		}
		return phases
	}
	depths, heights, widths := reversed(0), reversed(1), reversed(2)
	if w := &s.axes[2]; unfolded {
		widths = append(widths[:0], axis{in: w.out, out: w.out, stride: 1, dilation: 1, taps: series{0, 1, 1}, whole: w.in})
		s.co *= w.taps.count
	}
	for _, s.axes[0] = range depths {
		for _, s.axes[1] = range heights {
			for _, s.axes[2] = range widths {
				passes = append(passes, s)
			}
		}
	}
	return passes
}

// phases appends the reverses of an axis. Inputs that lie a stride apart meet the same taps, at adjacent outputs.
func (a *axis) phases(phases []axis) []axis {
	common := gcd(a.stride, a.dilation)
	period := a.stride / common
	for tap := range min(period, a.taps.count) {
		first := (a.at(0, tap)%a.stride + a.stride) % a.stride
		count := work.Chunks(a.taps.count-tap, period)
		last := tap + (count-1)*period
		if first < a.in {
			phases = append(phases, axis{
				in: a.out, out: work.Chunks(a.in-first, a.stride), stride: 1, dilation: a.dilation / common,
				before: (a.at(0, last) - first) / a.stride, taps: series{last, -period, count}, first: first, step: a.stride, whole: a.in,
			})
		}
	}
	return phases
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// withoutPadding cuts axes into stretches that each keep only the taps that meet the input.
func withoutPadding(axes []axis) (pieces []axis) {
	for _, a := range axes {
		for out := 0; out < a.out; {
			piece := a
			lo, hi := a.inside(out)
			piece.out, piece.first, piece.before = a.alike(out), a.first+out*a.step, -a.at(out, lo)
			piece.taps = series{a.taps.first + lo*a.taps.step, a.taps.step, hi - lo}
			if out += piece.out; lo < hi {
				pieces = append(pieces, piece)
			}
		}
	}
	return pieces
}

// alike returns how many outputs, from this one on, meet padding at the same taps.
func (a *axis) alike(out int) (n int) {
	lo, hi := a.inside(out)
	for ; out+n < a.out; n++ {
		if l, h := a.inside(out + n); l != lo || h != hi {
			break
		}
	}
	return n
}
