package catalog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
)

// This file holds the shorthands with which records read a case's parameters.

// choose maps a parameter that counts from 0 to the library's constant.
func choose[T any, N ~int32](name string, value N, choices ...T) (T, error) {
	if value < 0 || int(value) >= len(choices) {
		return choices[0], fmt.Errorf("%s is %v, expected 0 to %d", name, value, len(choices)-1)
	}
	return choices[value], nil
}

// fixedAt requires the only value that a parameter may have.
func fixedAt[N int32 | int64](name string, value, only N) error {
	if value != only {
		return fmt.Errorf("%s is %d, expected %d", name, value, only)
	}
	return nil
}

// restates checks sizes that a parameter message repeats from a tensor's shape. A nil one is not stated.
func restates(names string, t *tensor.Tensor, sizes ...*int32) error {
	stated := slices.Clone(t.Shape())
	for axis, size := range sizes[:min(len(sizes), len(stated))] {
		if size != nil {
			stated[axis] = int(*size)
		}
	}
	if !slices.Equal(stated, t.Shape()) {
		return fmt.Errorf("%s give the shape %v, but the tensor has %v", names, stated, t.Shape())
	}
	return nil
}

// widened keeps a parameter absent if it is, so that the library's default applies.
func widened(value *float32) *float64 {
	if value == nil {
		return nil
	}
	return new(float64(*value))
}

func intsAs[To, From int | int32](values []From) []To {
	converted := make([]To, len(values))
	for i, v := range values {
		converted[i] = To(v)
	}
	return converted
}

// fromHex returns one element, made of the low bits of a hexadecimal number.
func fromHex(text string, dtype tensor.DType) (*tensor.Tensor, error) {
	bits, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(text), "0x"), 16, 64)
	if err != nil {
		return nil, fmt.Errorf("value_hex is %.40q, expected a hexadecimal number of at most 64 bits", text)
	}
	return tensor.FromBytes(dtype, memory.Cast[byte]([]uint64{bits, 0}), nil, nil)
}
