package array_test

import (
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/array"
	"github.com/opkiln/opkiln/tensor"
)

func TestTinyCallsAllocateNothing(t *testing.T) {
	cx := &compute.Context{Scratch: new(compute.Scratch)}
	x := tensor.Must(tensor.Must(tensor.New(tensor.Float32, 4, 2)).Permute(1, 0))
	like, sums, rows := tensor.Must(tensor.New(tensor.Float32, 2, 4)), tensor.Must(tensor.New(tensor.Float32, 2)), tensor.Must(tensor.Of([]int32{1, 0}))
	byRows, shift := array.ReduceParams{Axes: []int{1}}, array.PadParams{Margins: []array.Margin{{}, {Before: 1, After: -1}}}
	for name, run := range map[string]func() (*tensor.Tensor, error){
		"Copy":     func() (*tensor.Tensor, error) { return array.Copy(cx, like, x) },
		"Pad":      func() (*tensor.Tensor, error) { return array.Pad(cx, like, x, shift) },
		"GatherND": func() (*tensor.Tensor, error) { return array.GatherND(cx, like, x, rows) },
		"Reduce":   func() (*tensor.Tensor, error) { return array.Reduce(cx, sums, x, byRows) },
	} {
		if n := testing.AllocsPerRun(10, func() { tensor.Must(run()) }); n != 0 {
			t.Errorf("%s makes %v allocations", name, n)
		}
	}
}
