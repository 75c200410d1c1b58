package conv

import (
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
)

func (r *run[T]) backwardInput(dx []T) {
	// Zero times a weight that is not finite would spoil gradients that do not depend on it.
	exact, unfolded := !r.filterIsFinite(), r.unfolds(r.Problem, r.method)
	if exact {
		r.plan = nil // the passes are many, and would each leave a part of the filter in it
		if r.algorithm != depthwise {
			r.method = withDefaults(indirectGEMM)
		}
	}
	var room [usualPasses]pass
	passes, dy := r.passes(room[:0], exact, unfolded), r.operand(0)
	covered, largest := 0, 0
	for i := range passes {
		s, pixels := &passes[i], passes[i].pixels()
		if largest = max(largest, pixels*s.groups*s.co); unfolded {
			pixels = pixels / s.axes[2].out * s.axes[2].whole
		}
		covered += pixels * r.channels
	}
	if covered < len(dx) {
		r.withoutProducts(dx)
	}
	switch {
	case covered == 0:
	case r.algorithm == depthwise:
		r.depthwise(passes, dx, dy)
	case unfolded:
		part := scratch.Take[T](&r.frame, largest)
		r.channels = passes[0].co
		r.bias = scratch.Zeros[T](&r.frame, r.channels)
		for _, s := range passes {
			r.pass(s, part, dy)
			r.fold(dx, part, s)
		}
	case r.fills(&passes[0]):
		r.pass(passes[0], dx, dy)
	default:
		part := scratch.Take[T](&r.frame, largest)
		for _, s := range passes {
			r.pass(s, part, dy)
			r.interleave(dx, part, &s)
		}
	}
}

// fills reports whether a pass that is not unfolded computes all of the input's gradient.
func (p *Problem) fills(s *pass) bool { return s.pixels()*s.groups*s.co == p.X.Len() }

// interleave moves the outputs of a pass to their places in dx.
func (r *run[T]) interleave(dx, part []T, s *pass) {
	shape, strides := []int{s.batch, 0, 0, 0, r.channels}, []int{r.channels, 0, 0, 0, 1}
	for i := MaxRank - 1; i >= 0; i-- {
		a := &s.axes[i]
		shape[i+1], strides[i+1], strides[0] = a.out, min(a.step, a.whole)*strides[0], strides[0]*a.whole
	}
	r.convert(tensor.Must(tensor.Strided(dx[s.target(pixel{})*r.channels:], shape, strides)), tensor.Must(tensor.Strided(part, shape, nil)))
}

// unfolds reports whether the input's gradient has so few channels that the taps along the width
// fill the vectors twice as well. Its sums must be deep enough to repay the fold.
func (m *machine) unfolds(p *Problem, how method) bool {
	if p.Kind != BackwardInput || how.algorithm != indirectGEMM {
		return false
	}
	s := p.forward()
	taps := s.joined()
	return taps > 1 && 2*m.padded(taps*s.ci) <= taps*m.padded(s.ci) && s.co >= m.lanes
}

// fold sets the rows of dx that an unfolded pass covers. Each of its pixels adds to all the inputs that it meets.
func (r *run[T]) fold(dx, part []T, s pass) {
	whole := r.forward()
	w, ci, run := whole.axes[2], whole.ci, s.co
	_ = work.Ranges(r.cx, s.pixels()/w.out, work.Chunks(stretch, w.out*run), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			row := dx[s.target(s.pixel(i*w.out))*ci:][:w.in*ci]
			clear(row)
			for out := range w.out {
				start, terms := w.at(out, 0)*ci, part[(i*w.out+out)*run:][:run]
				if first, end := max(0, start), min(len(row), start+run); first < end {
					addTo(row[first:end], terms[first-start:])
				}
			}
		}
	})
}

// addTo is scalar, as a vector would wait for the stores before it, which it overlaps.
func addTo[T simd.Float](sums, terms []T) {
	for i, term := range terms[:len(sums)] {
		sums[i] += term
	}
}
