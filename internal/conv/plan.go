package conv

import (
	"slices"
	"sync"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// A Plan keeps what runs derive from one filter. The zero value is ready, and safe for concurrent runs.
type Plan struct {
	mu      sync.Mutex
	filter  *tensor.Tensor // holding it keeps its address from being used again
	derived map[recipe]any
}

// A recipe is all but the filter that decides something derived from it.
type recipe struct {
	form   form
	kind   Kind
	groups int
	taps   [MaxRank]series
	dtype  tensor.DType
	format numfmt.Fixed
}

// A form is a kind of thing that is derived from a filter: the packing for an algorithm, or finiteness.
type form int

const finiteness form = -1

func sameView(a, b *tensor.Tensor) bool {
	return memory.Address(a.Bytes()) == memory.Address(b.Bytes()) && a.DType() == b.DType() &&
		slices.Equal(a.Shape(), b.Shape()) && slices.Equal(a.Strides(), b.Strides())
}

// derive returns what build makes of the filter for a pass, from the plan if there is one.
func derive[V any, T simd.Float](r *run[T], f form, s *pass, build func() V) V {
	plan := r.plan
	if plan == nil {
		return build()
	}
	plan.mu.Lock()
	defer plan.mu.Unlock()
	if plan.filter == nil || !sameView(plan.filter, r.W) {
		plan.filter, plan.derived = r.W, map[recipe]any{}
	}
	key := recipe{f, r.Kind, s.groups, [...]series{s.axes[0].taps, s.axes[1].taps, s.axes[2].taps}, r.dtype, r.Formats[1]}
	v, kept := plan.derived[key].(V)
	if !kept {
		if v = build(); r.cx.Err() == nil {
			plan.derived[key] = v
		}
	}
	return v
}

// packed returns size values that pack fills from the filter.
func (r *run[T]) packed(algorithm int, s *pass, size int, pack func(dst []T, f *filter[T])) []T {
	return derive(r, form(algorithm), s, func() (dst []T) {
		if r.plan != nil {
			dst = memory.Cast[T](memory.Alloc(size * r.dtype.Size()))
		} else {
			dst = scratch.Take[T](&r.passFrame, size)
		}
		pack(dst, r.filter(s))
		return dst
	})
}

func (r *run[T]) filterIsFinite() bool {
	return derive(r, finiteness, &pass{}, func() bool {
		for _, v := range r.stagedFilter() {
			if v*0 != 0 {
				return false
			}
		}
		return true
	})
}

func (r *run[T]) stagedFilter() []T {
	if r.weights == nil {
		r.weights = r.operand(1)
	}
	return r.weights
}
