package array

import (
	"slices"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
)

// inMemoryOrder permutes the axes of x, if that makes it contiguous and so saves a copy.
// It returns views of the results with their axes in the same order.
func (r *reduction) inMemoryOrder(results Extremes) Extremes {
	x, reduced := r.x, r.reduced
	if x.IsContiguous() {
		return results
	}
	order := make([]int, x.Rank())
	for axis := range order {
		order[axis] = axis
	}
	slices.SortStableFunc(order, func(a, b int) int { return x.Strides()[b] - x.Strides()[a] })
	permuted := tensor.Must(x.Permute(order...))
	if !permuted.IsContiguous() {
		return results
	}
	r.x = permuted
	for at, axis := range order {
		r.reduced[at] = reduced[axis]
	}
	turn := func(t *tensor.Tensor) *tensor.Tensor {
		if t == nil {
			return nil
		}
		var shape, strides strided.Dims
		own := 0 // t's dimensions above 1 are those of x that are kept
		for axis, size := range x.Shape() {
			at := slices.Index(order, axis)
			if shape[at] = 1; size > 1 && !reduced[axis] {
				own += slices.Index(t.Shape()[own:], size) + 1
				shape[at], strides[at] = size, t.Strides()[own-1]
			}
		}
		return tensor.Must(tensor.FromBytes(t.DType(), t.Bytes(), shape[:len(order)], strides[:len(order)]))
	}
	return Extremes{turn(results.Values), turn(results.Indices)}
}
