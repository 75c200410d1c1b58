package conv

import (
	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

var patchKnobs = []knob{{"pixels", []int{512, 128, 2048}}}

// mostPatchValues bounds the gathered patches, unless a single one is larger.
const mostPatchValues = 1 << 23

func onlyFilterGradient(p *Problem, _ knobs) string {
	if p.Kind != BackwardFilter {
		return "computes only the filter's gradient"
	}
	return ""
}

// gathered returns how many pixels' patches are held at a time. A pointwise pass reads them in place.
func gathered(s *pass, k knobs) int {
	if s.isPointwise() {
		return 0
	}
	return max(1, min(k[0], s.pixels(), mostPatchValues/(s.groups*s.taps()*s.ci)))
}

func patchNeeds(m machine, _ *Problem, s pass, k knobs) (shared, perThread int) {
	return gathered(&s, k) * s.groups * s.taps() * s.ci, m.ints(s.taps()) + gemm.Scratch(s.co, s.taps()*s.ci, s.pixels(), m.lanes)
}

// patches computes the filter's gradient as dyᵀ times a matrix with a row for each pixel,
// which holds the inputs that the pixel meets. Only some rows exist at a time.
func (r *run[T]) patches(dw []T) {
	s, x, dy := r.forward(), r.operand(0), r.operand(1)
	patch, step, rows := s.taps()*s.ci, s.pixels(), x
	if held := gathered(&s, r.knobs); held > 0 {
		step, rows = held, scratch.Take[T](&r.frame, held*s.groups*patch)
	}
	matrix := func(values []T, rowStride, colStride, groupStride int) gemm.Matrix {
		return gemm.Matrix{Bytes: memory.Cast[byte](values), DType: r.dtype, RowStride: rowStride, ColStride: colStride, Steps: strided.Dims{groupStride}}
	}
	g := gemm.Product[T]{M: s.co, N: patch, Alpha: r.scale, Rank: 1, Batch: strided.Dims{s.groups}}
	g.B, g.D = matrix(rows, s.groups*patch, 1, patch), matrix(dw, patch, 1, s.co*patch)
	for first := 0; first < s.pixels() && r.cx.Err() == nil; first += step {
		g.K, g.A = min(step, s.pixels()-first), matrix(dy[first*s.groups*s.co:], 1, s.groups*s.co, s.co)
		if !s.isPointwise() {
			_ = work.Ranges(r.cx, g.K, work.Chunks(stretch, s.groups*patch), func(lo, hi int) {
				r.gather(&s, rows[lo*s.groups*patch:hi*s.groups*patch], x, s.pixel(first+lo))
			})
		}
		_ = gemm.Run(r.cx, &g)
		g.C, g.Beta = g.D, 1
	}
}

// gather fills rows with the patches of the pixels from p on, group by group.
func (r *run[T]) gather(s *pass, rows, x []T, p pixel) {
	frame := work.Frame(r.cx)
	defer frame.Close()
	offsets := scratch.Take[int](&frame, s.taps())
	for lo, hi := s.axes[2].interior(); len(rows) > 0; s.advance(&p, 1) {
		joined := 1
		if p.w >= lo && p.w < hi {
			joined = s.joined()
		}
		pieces, run := s.locateEvery(joined, offsets, p), joined*s.ci
		for group := range s.groups {
			for _, offset := range pieces {
				if offset == simd.Outside {
					clear(rows[:run])
				} else {
					copy(rows[:run], x[offset+group*s.ci:])
				}
				rows = rows[run:]
			}
		}
	}
}
