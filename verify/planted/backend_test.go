// Package planted holds only tests: a backend with bugs planted in it, and a hunt that must find and name them.
package planted

import (
	"context"
	"slices"
	"time"
	"unsafe"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/draft"
)

// A bug is the cpu backend with one fault in one operator.
type bug struct {
	name, op string
	kind     string // the diagnosis that it should get
	// longest is the most elements along any axis of the shrunk case, if the bug needs more than a handful.
	longest int
	when    func(r *run) bool // nil is always
	act     func(r *run)      // follows a right result
}

func (b bug) Name() string { return b.name }

func (b bug) Load(ctx context.Context, call *catalog.Call) (backend.Kernel, error) {
	kernel, err := backend.CPU(1).Load(ctx, call)
	r := &run{Call: call, ctx: ctx, out: call.Out[0]}
	return func(runs int) (time.Duration, error) {
		for range runs {
			r.before = denseCopy(r.out)
			if _, err := kernel(1); err != nil {
				return 0, err
			}
			if r.count++; r.out.Len() > 0 && (b.when == nil || b.when(r)) {
				b.act(r)
			}
		}
		return 0, nil
	}, err
}

// A run is what a bug has to work with. Elements go by their row-major numbers.
type run struct {
	*catalog.Call
	ctx         context.Context
	out, before *tensor.Tensor // the first output, and what it held
	count       int            // of runs so far
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func denseCopy(t *tensor.Tensor) *tensor.Tensor {
	dense := tensor.Must(tensor.New(t.DType(), t.Shape()...))
	must(tensor.Copy(nil, dense, t))
	return dense
}

// size returns that of an axis of the output, counted from the last, or 1 if there is none.
func (r *run) size(fromLast int) int {
	if shape := r.out.Shape(); fromLast < len(shape) {
		return shape[len(shape)-1-fromLast]
	}
	return 1
}

// index returns an element's place along such an axis.
func (r *run) index(i, fromLast int) int {
	for axis := range fromLast {
		i /= r.size(axis)
	}
	return i % r.size(fromLast)
}

// inTail reports whether an element comes after the last whole block along an axis.
func (r *run) inTail(i, fromLast, block int) bool {
	return r.index(i, fromLast) >= r.size(fromLast)/block*block
}

// skip undoes the writes to some elements.
func (r *run) skip(skipped func(i int) bool) {
	dense, size := denseCopy(r.out), r.out.DType().Size()
	for i := range dense.Len() {
		if skipped(i) {
			copy(dense.Bytes()[i*size:][:size], r.before.Bytes()[i*size:])
		}
	}
	must(tensor.Copy(nil, r.out, dense))
}

// rewrite gives each element of a real output a value, made from the right ones.
func (r *run) rewrite(value func(i int, right []float64) float64) {
	right := valuesOf(r.out)
	values := make([]float64, len(right))
	for i := range values {
		values[i] = value(i, right)
	}
	r.store(values)
}

func (r *run) store(values []float64) {
	must(tensor.Copy(nil, r.out, draft.Dense(r.out.DType(), r.out.Shape(), values)))
}

// apply passes each element through a function.
func (r *run) apply(f func(float64) float64) {
	r.rewrite(func(i int, right []float64) float64 { return f(right[i]) })
}

// replace gives the chosen elements those of other values.
func (r *run) replace(other []float64, chosen func(i int) bool) {
	r.rewrite(func(i int, right []float64) float64 {
		if chosen(i) {
			return other[i]
		}
		return right[i]
	})
}

// relayout stores the output, seen in one shape, with the axes in another order.
func (r *run) relayout(shape []int, order ...int) {
	r.store(valuesOf(tensor.Must(tensor.Must(denseCopy(r.out).Reshape(shape...)).Permute(order...))))
}

// with returns the first output for other values of one input.
func (r *run) with(input int, value func(i int, given []float64) float64) []float64 {
	in := r.In[input]
	given := valuesOf(in)
	values := make([]float64, len(given))
	for i := range values {
		values[i] = value(i, given)
	}
	call := *r.Call
	call.In, call.Out = slices.Clone(r.In), slices.Clone(r.Out)
	call.In[input], call.Out[0] = draft.Dense(in.DType(), in.Shape(), values), denseCopy(r.before)
	if k := slices.Index(call.In, r.out); k >= 0 {
		call.In[k] = call.Out[0]
	}
	r.launch(&call)
	return valuesOf(call.Out[0])
}

// launch runs the right kernel on another call.
func (r *run) launch(call *catalog.Call) {
	kernel, err := backend.CPU(1).Load(r.ctx, call)
	must(err)
	_, err = kernel(1)
	must(err)
}

// overrun clears so many elements after the output, where the runner keeps a guard.
func (r *run) overrun(elements int) {
	raw := r.out.Bytes()
	clear(unsafe.Slice(&raw[0], len(raw)+elements*r.out.DType().Size())[len(raw):])
}

func outputIs(dtypes ...tensor.DType) func(*run) bool {
	return func(r *run) bool { return slices.Contains(dtypes, r.out.DType()) }
}

// valuesOf returns the scalars of a tensor in row-major order.
func valuesOf(t *tensor.Tensor) []float64 {
	values := make([]float64, t.Len()*t.DType().Size()/t.DType().Part().Size())
	tensor.Read(values, t, 0)
	return values
}
