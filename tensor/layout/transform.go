package layout

import (
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensor"
)

// Transform converts src, and returns the result: dst, or a new tensor if dst is nil.
// A dst must be contiguous, and stands in for a missing c.Shape. A packed dtype holds pairs
// along a tensor's last dimension, but c counts single numbers.
func Transform(cx *compute.Context, dst, src *tensor.Tensor, c Conversion) (*tensor.Tensor, error) {
	if src == nil {
		return nil, errors.New("layout: the source is nil")
	}
	if dst != nil && c.Shape == nil {
		_, c.Shape = Numbers(dst.DType(), dst.Shape())
	}
	bits, shape := Numbers(src.DType(), src.Shape())
	plan, err := NewPlan(c, bits, shape)
	if err != nil {
		return nil, err
	}
	if shape, err = Elements(src.DType(), plan.shape); err != nil {
		return nil, err
	}
	if dst == nil {
		if dst, err = tensor.New(src.DType(), shape...); err != nil {
			return nil, err
		}
	}
	if dst.DType() != src.DType() || !slices.Equal(dst.Shape(), shape) || !isDense(dst) {
		return nil, fmt.Errorf("layout: the destination must be %v%v, contiguous in host memory; got %v", src.DType(), shape, dst)
	}
	if !isDense(src) {
		dense, err := tensor.New(src.DType(), src.Shape()...)
		if err != nil {
			return nil, err
		}
		if err := tensor.Copy(cx, dense, src); err != nil {
			return nil, err
		}
		src = dense
	}
	return dst, plan.Run(cx, dst.Bytes(), src.Bytes())
}

func isDense(t *tensor.Tensor) bool { return t.IsContiguous() && (t.Len() == 0 || t.Bytes() != nil) }

// Numbers returns the bits and the shape that a layout sees in a tensor: a packed dtype
// has twice as many numbers along its last dimension as it has elements.
func Numbers(dtype tensor.DType, shape []int) (bits int, numbers []int) {
	if !dtype.IsPacked() {
		return 8 * dtype.Size(), shape
	}
	if len(shape) == 0 {
		return 4, []int{2}
	}
	numbers = slices.Clone(shape)
	numbers[len(shape)-1] *= 2
	return 4, numbers
}

// Elements undoes Numbers.
func Elements(dtype tensor.DType, numbers []int) ([]int, error) {
	shape, last := slices.Clone(numbers), len(numbers)-1
	if !dtype.IsPacked() {
		return shape, nil
	}
	if last < 0 || shape[last]%2 != 0 {
		return nil, fmt.Errorf("layout: %v holds pairs, so shape %v must end in an even number", dtype, numbers)
	}
	shape[last] /= 2
	return shape, nil
}
