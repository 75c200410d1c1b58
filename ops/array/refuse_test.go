package array_test

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/array"
	"github.com/opkiln/opkiln/tensor"
)

func failure[T any](_ T, err error) error { return err }

func TestRefusals(t *testing.T) {
	x, empty := filled(tensor.Float32, 0, 1, 2, 3), tensor.Must(tensor.New(tensor.Int32, 0, 3))
	tuples := func(values ...int64) *tensor.Tensor { return tensor.Must(tensor.Of(values, 1, len(values))) }
	pad := func(margins ...array.Margin) error {
		return failure(array.Pad(nil, nil, x, array.PadParams{Margins: margins}))
	}
	reduce := func(x *tensor.Tensor, p array.ReduceParams) error { return failure(array.Reduce(nil, nil, x, p)) }
	indexed := func(p array.ReduceParams) error { return failure(array.ReduceIndexed(nil, array.Extremes{}, x, p)) }
	scatter := func(p array.ScatterParams) error {
		return failure(array.ScatterND(nil, nil, tensor.Must(tensor.New(tensor.Int32, 2, 1)), x, p))
	}
	for _, c := range []struct {
		want string
		err  error
	}{
		{"Copy: x", failure(array.Copy(nil, nil, nil))},
		{"its own place", failure(array.Copy(nil, tensor.Must(tensor.Strided(make([]float32, 5), []int{2, 3}, []int{2, 1})), x))},
		{"each axis of the input once", failure(array.Transpose(nil, nil, x, []int{1, 1}))},
		{"multiples", failure(array.Expand(nil, nil, x, []int{2, 4}))},
		{"multiples", failure(array.Expand(nil, nil, x, []int{3}))},
		{"multiples", failure(array.Expand(nil, x, x, []int{-1, 3}))},
		{"multiples", failure(array.Expand(nil, nil, empty, []int{1, 3}))},
		{"memory", failure(array.Expand(nil, nil, x, []int{1 << 30, 1 << 30, 2, 3}))},
		{"one tensor or more", failure(array.Concat(nil, nil, nil, 0))},
		{"axis", failure(array.Concat(nil, nil, []*tensor.Tensor{x}, 2))},
		{"shape [* 3]", failure(array.Concat(nil, nil, []*tensor.Tensor{x, tensor.Must(x.Reshape(3, 2))}, 0))},
		{"dtype float32", failure(array.Concat(nil, nil, []*tensor.Tensor{x, empty}, 0))},
		{"a pair for each", pad(array.Margin{})},
		{"cropped", pad(array.Margin{-3, 5}, array.Margin{})},
		{"cropped", pad(array.Margin{-2, -1}, array.Margin{})},
		{"memory", pad(array.Margin{math.MaxInt, math.MaxInt}, array.Margin{})},
		{"one element", failure(array.Pad(nil, nil, x, array.PadParams{Value: x}))},
		{"but 0", failure(array.StridedSlice(nil, nil, x, make([]array.Range, 2)))},
		{"one for each", failure(array.StridedSlice(nil, nil, x, nil))},
		{"[1 3] as tuple 0", failure(array.GatherND(nil, nil, x, tuples(1, 3)))},
		{"within [2]", failure(array.GatherND(nil, nil, x, tuples(math.MinInt64)))},
		{"from 1 to 2", failure(array.GatherND(nil, nil, x, tuples(0, 0, 0)))},
		{"from 1 to 0", scatter(array.ScatterParams{})},
		{"shape [2 4]", scatter(array.ScatterParams{Shape: []int{5, 4}})},
		{"negative", scatter(array.ScatterParams{Shape: []int{-1, 3}})},
		{"Start", scatter(array.ScatterParams{Shape: []int{5, 3}, Start: x})},
		{"known mode", scatter(array.ScatterParams{Mode: 4})},
		{"known mode", reduce(x, array.ReduceParams{Mode: -1})},
		{"twice", reduce(x, array.ReduceParams{Axes: []int{1, -1}})},
		{"Axes", reduce(x, array.ReduceParams{Axes: []int{-3}})},
		{"Beta", reduce(x, array.ReduceParams{Mode: array.Max, Beta: 1})},
		{"finite", reduce(x, array.ReduceParams{Mode: array.NormP, P: math.NaN()})},
		{"dtype", reduce(empty, array.ReduceParams{Mode: array.Norm2})},
		{"elements along", reduce(empty, array.ReduceParams{Mode: array.Mean})},
		{"elements along", reduce(empty, array.ReduceParams{Mode: array.Min})},
		{"shape []", failure(array.Reduce(nil, x, x, array.ReduceParams{}))},
		{"a maximum or a minimum", indexed(array.ReduceParams{})},
		{"one axis", indexed(array.ReduceParams{Mode: array.Max, Axes: []int{0, 1}})},
		{"axis", failure(array.LogCumSumExp(nil, nil, x, -3))},
		{"known order", failure(array.Unique(nil, array.Distinct{}, x, array.UniqueParams{Order: 3}))},
		{"dst.Counts", failure(array.Unique(nil, array.Distinct{Counts: x}, x, array.UniqueParams{}))},
	} {
		tensortest.Refused(t, c.err, c.want)
	}
}

func TestCancellation(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	cx, x, rows := &compute.Context{Cancel: cancelled}, filled(tensor.Float32, 0, 1, 300, 300), filled(tensor.Int32, 0, 300, 300, 1)
	for i, err := range []error{
		failure(array.Copy(cx, nil, x)),
		failure(array.GatherND(cx, nil, x, rows)),
		failure(array.ScatterND(cx, nil, rows, x, array.ScatterParams{Shape: x.Shape()})),
		failure(array.ReduceIndexed(cx, array.Extremes{}, x, array.ReduceParams{Mode: array.Max})),
		failure(array.LogCumSumExp(cx, nil, x, 0)),
		failure(array.Unique(cx, array.Distinct{}, x, array.UniqueParams{})),
	} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("call %d: got %v", i, err)
		}
	}
}
