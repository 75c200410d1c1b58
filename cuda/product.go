package cuda

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/cuda/internal/cublas"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
)

func (r *run) product(j *job.Product) {
	e := epilogue{alpha: 1, beta: j.Beta, addend: j.C, bias: j.Bias, scale: j.Scale, shift: j.Shift, activation: j.Activation}
	if j.Depth == 0 {
		r.finish(j.Dst, e)
		return
	}
	working, dtype := tensor.Float32, j.A.DType()
	if j.Wide {
		working = tensor.Float64
	}
	quantised := j.FormatA.Bits > 0 || j.FormatB.Bits > 0
	if quantised || j.Wide {
		dtype = working
	}
	a, b := swapped(r.factor(j.A, j.FormatA, dtype), j.TransA), swapped(r.factor(j.B, j.FormatB, dtype), j.TransB)
	p := cublas.Product{Alpha: j.Alpha, AllowTF32: j.AllowTF32 && !quantised}
	if j.Alpha == 0 { // cuBLAS would skip a NaN
		p.Alpha, e.alpha = 1, 0
	}

	// cuBLAS adds C only where the result goes. Anything more waits in the working type for our kernel, to be rounded once.
	plain := j.Alpha != 0 && j.Bias == nil && j.Scale == nil && j.Shift == nil && j.Activation == nil && (j.C == nil || isSameView(j.C, j.Dst))
	if plain && j.Dst.DType() == dtype && isWritable(j.Dst) && !overlapsAny(j.Dst, a, b) {
		if j.C != nil {
			p.Beta = j.Beta
		}
		r.multiply(p, j.Dst, a, b)
		return
	}
	e.sums = r.temporary(working, j.Dst.Shape(), nil)
	r.multiply(p, e.sums, a, b)
	r.finish(j.Dst, e)
}

// swapped views t with its last two axes exchanged, if asked.
func swapped(t *tensor.Tensor, swap bool) *tensor.Tensor {
	if !swap {
		return t
	}
	axes := make([]int, t.Rank())
	for i := range axes {
		axes[i] = i
	}
	slices.Reverse(axes[t.Rank()-2:])
	return must(t.Permute(axes...))
}

// matrixOf describes t's last two axes to cuBLAS, which wants one of them dense.
func matrixOf(t *tensor.Tensor) (_ cublas.Matrix, fits bool) {
	shape, strides := t.Shape()[t.Rank()-2:], t.Strides()[t.Rank()-2:]
	for slow, fast := range [2]int{1, 0} {
		leading := strides[slow]
		if shape[slow] == 1 {
			leading = shape[fast]
		}
		if (strides[fast] == 1 || shape[fast] == 1) && leading >= shape[fast] && leading <= math.MaxInt32 {
			return cublas.Matrix{Data: pointer(addresses(t)), Leading: leading, Transposed: fast == 0}, true
		}
	}
	return cublas.Matrix{}, false
}

// batchStep returns t's step from one matrix of dst's batch to the next, if that is always the same.
func batchStep(t, dst *tensor.Tensor) (step int, even bool) {
	strides, passed := strided.Broadcast(nil, 0, t.Shape(), t.Strides(), dst.Rank()).Strides, 1
	for axis, size := range slices.Backward(dst.Shape()[:dst.Rank()-2]) {
		if size > 1 && passed == 1 {
			step = strides[axis]
		}
		if size > 1 && strides[axis] != passed*step {
			return 0, false
		}
		passed *= size
	}
	return step, true
}

// operandOf describes all of t to cuBLAS, if it can.
func operandOf(t, dst *tensor.Tensor) (cublas.Matrix, bool) {
	m, fits := matrixOf(t)
	step, even := batchStep(t, dst)
	m.Step = step
	return m, fits && even
}

func isWritable(dst *tensor.Tensor) bool {
	m, ok := operandOf(dst, dst)
	return ok && !m.Transposed && !repeats(dst)
}

// multiply queues one call of cuBLAS, into a dst that it can write. Operands that it cannot read are copied first.
func (r *run) multiply(p cublas.Product, dst, a, b *tensor.Tensor) {
	batch := dst.Shape()[:dst.Rank()-2]
	readable := func(t *tensor.Tensor) cublas.Matrix {
		m, ok := operandOf(t, dst)
		if !ok {
			shape := t.Shape()
			if t.Len() > strided.Count(shape[t.Rank()-2:]) { // one matrix can serve the whole batch, but several cannot
				shape = slices.Concat(batch, shape[t.Rank()-2:])
			}
			m, _ = operandOf(r.copyOf(t, t.DType(), shape, nil), dst)
		}
		return m
	}
	p.M, p.N, p.K = dst.Shape()[dst.Rank()-2], dst.Shape()[dst.Rank()-1], a.Shape()[a.Rank()-1]
	p.Batch, p.In, p.Out = strided.Count(batch), a.DType(), dst.DType()
	p.A, p.B, p.C = readable(a), readable(b), readable(dst)
	if p.B.Step == 0 && !p.A.Transposed && p.A.Step == p.M*p.A.Leading && p.C.Step == p.M*p.C.Leading && p.M*p.Batch <= math.MaxInt32 {
		p.M, p.Batch = p.M*p.Batch, 1 // the rows of all batches meet one matrix
	}
	r.vendor("cuBLAS").multiply(p)
}
