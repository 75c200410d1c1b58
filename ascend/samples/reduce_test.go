package samples

import (
	"math/rand/v2"
	"testing"

	"github.com/opkiln/opkiln/ops/array"
	"github.com/opkiln/opkiln/tensor"
)

func TestReduceTakesLongRunsAndManyAxes(t *testing.T) {
	d := &draw{Rand: rand.New(rand.NewPCG(1, 2))}
	for _, test := range []struct{ shape, axes []int }{
		{[]int{2, 60_001}, []int{1}},
		{[]int{2, 60_001}, []int{0}},
		{[]int{2, 3, 2, 3, 2, 3, 2, 2, 3}, []int{0, 2, 4, 6, 8}},
		{[]int{2, 3, 2, 3, 2, 3, 2, 2, 3}, []int{1, 3, 5, 7}},
		{[]int{3, 0, 5}, []int{2}},
	} {
		for _, mode := range []array.ReduceMode{array.Norm2, array.Min} {
			x, p := d.uniform(tensor.Float32, -1, 2, test.shape...), array.ReduceParams{Mode: mode, Axes: test.axes}
			want := must(array.Reduce(nil, nil, x, p))
			y := zeros(x.DType(), want.Shape()...)
			trial := Trial{must(launchReduce(y, x, p)), []Result{{Got: y, Want: want, Tolerance: roundingOf(x.DType())}}}
			_, err := trial.Run(nil)
			if err == nil {
				err = trial.Judge()
			}
			if err != nil {
				t.Errorf("%v of %v along %v: %v", mode, test.shape, test.axes, err)
			}
		}
	}
}
