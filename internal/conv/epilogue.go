package conv

import (
	"math"

	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// An epilogue is what turns sums into results. The kernels scale, add the bias and clamp
// while the sums are in registers. Anything else is left to finish.
type epilogue[T simd.Float] struct {
	scale    T
	bias     []T // for each channel of the result
	bounds   [2]T
	channels int

	side       []T // like the result, or nil
	add        simd.Map[T, T]
	addition   [3]T
	activate   simd.Map[T, T] // nil if the bounds do its work
	activation [3]T
}

// Formula returns the activation, as a pointwise primitive and its parameters.
func (p *Problem) Formula() (simd.Formula, [3]float64) {
	infinity, x := math.Inf(1), p.Coef
	f := [...]struct {
		formula simd.Formula
		params  [3]float64
	}{
		None: {simd.Clamp, [3]float64{-infinity, infinity}}, Sigmoid: {formula: simd.Sigmoid}, Tanh: {formula: simd.Tanh},
		Relu: {simd.Clamp, [3]float64{0, infinity}}, Relu6: {simd.Clamp, [3]float64{0, 6}}, ReluX: {simd.Clamp, [3]float64{0, x}},
		BandPass: {simd.Clamp, [3]float64{-x, x}}, Elu: {simd.ELU, [3]float64{1, 1, 1}}, LeakyRelu: {simd.Leaky, [3]float64{x, infinity}},
	}[p.Activation]
	return f.formula, f.params
}

func (r *run[T]) newEpilogue() epilogue[T] {
	infinity := T(math.Inf(1))
	e := epilogue[T]{
		scale: T(r.Alpha()), bounds: [2]T{-infinity, infinity}, channels: r.resultChannels(),
		add: r.kernels.Map[simd.Add], addition: [3]T{1, T(r.SideScale)},
	}
	if r.Bias != nil {
		e.bias = r.values(r.Bias, nil)
	} else {
		e.bias = scratch.Zeros[T](&r.frame, e.channels)
	}
	formula, wide := r.Formula()
	params := [3]T{T(wide[0]), T(wide[1]), T(wide[2])}
	switch {
	case r.Activation == None:
	case formula == simd.Clamp && r.Side == nil && r.algorithm != pointwiseGEMM && !r.IsTrivial():
		e.bounds = [2]T(params[:])
	default:
		e.activate, e.activation = r.kernels.Map[formula], params
	}
	return e
}

// finish completes cols channels of some adjacent pixels of y, from an offset on.
func (e *epilogue[T]) finish(y []T, offset, pixels, cols int) {
	if e.side == nil && e.activate == nil {
		return
	}
	if cols == e.channels {
		pixels, cols = 1, pixels*cols
	}
	for ; pixels > 0; pixels, offset = pixels-1, offset+e.channels {
		values := y[offset:][:cols]
		if e.side != nil {
			e.add(values, values, e.side[offset:], nil, &e.addition)
		}
		if e.activate != nil {
			e.activate(values, values, nil, nil, &e.activation)
		}
	}
}

// withoutProducts sets y to the results of empty sums.
func (r *run[T]) withoutProducts(y []T) {
	_ = work.Ranges(r.cx, len(y)/r.channels, work.Chunks(stretch, r.channels), func(lo, hi int) {
		for pixel := lo; pixel < hi; pixel++ {
			copy(y[pixel*r.channels:], r.bias)
		}
		r.finish(y, lo*r.channels, hi-lo, r.channels)
	})
}
