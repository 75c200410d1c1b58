package samples

import (
	"fmt"
	"math"
	"slices"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/ops/array"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/catalog"
)

var reduceKernels = map[tensor.DType]func(array.ReduceParams, bool) any{
	tensor.Float32: reduce[float32], tensor.Float16: reduce[ascend.Half], tensor.BFloat16: reduce[ascend.BFloat16],
}

func init() {
	register(Sample{
		Name:    "reduce",
		Summary: "Sums, products, extremes, norms and tests along any axes",
		DTypes:  []tensor.DType{tensor.Float32, tensor.Float16, tensor.BFloat16},
		Binders: simbackend.Kernels{"reduce": bindReduce},
		trial: func(d *draw) Trial {
			x, p := d.uniform(d.dtype, -1, 2, d.extent(), d.extent()), array.ReduceParams{Mode: array.Mean, Axes: []int{d.IntN(2)}}
			want := must(array.Reduce(nil, nil, x, p))
			y := zeros(d.dtype, want.Shape()...)
			return Trial{must(launchReduce(y, x, p)), []Result{{Got: y, Want: want, Tolerance: roundingOf(d.dtype)}}}
		},
	})
}

func bindReduce(call *catalog.Call) (simbackend.Launch, error) {
	param := call.Node.GetReduceParam()
	p, err := catalog.ReduceParams(param)
	switch {
	case err != nil:
		return simbackend.Launch{}, err
	case len(call.Out) > 1 || p.LastIndex || param.GetIsIndices() != schema.ReduceTensorIndices_REDUCE_TENSOR_NO_INDICES:
		return simbackend.Launch{}, backend.Decline("the kernel gives no indices")
	}
	return launchReduce(call.Out[0], call.In[0], p)
}

func launchReduce(y, x *tensor.Tensor, p array.ReduceParams) (simbackend.Launch, error) {
	kernel := reduceKernels[x.DType()]
	if kernel == nil || y.DType() != x.DType() || max(x.Len(), y.Len()) > math.MaxInt32-floatTile {
		return simbackend.Launch{}, backend.Decline("the kernel takes fewer than 2^31 of float32, float16 or bfloat16, and gives the same type")
	}
	if len(x.Shape()) > 2*maxAxes+1 {
		return simbackend.Launch{}, backend.Decline("the kernel takes at most %d axes", 2*maxAxes+1)
	}
	t, reducesRuns := tileReduction(x.Shape(), p.Axes)
	results, terms := t.Kept.Count*t.Run, t.Reduced.Count
	if reducesRuns {
		results, terms = t.Kept.Count, terms*t.Run
	}
	if y.Len() != results || slices.ContainsFunc(p.Axes, func(axis int) bool { return axis >= len(x.Shape()) }) {
		return simbackend.Launch{}, fmt.Errorf("y is %v, which reducing %v along %v does not give", y, x, p.Axes)
	}
	if t.Alpha, t.Beta = 1, p.Beta; p.Alpha != nil {
		t.Alpha = *p.Alpha
	}
	if p.Mode == array.Mean {
		t.Alpha /= float64(terms)
	}
	traced, err := ascend.Trace(ascend.Vector, "reduce(x, y, tiling)", kernel(p, reducesRuns))
	return simbackend.Launch{Kernel: traced, Config: sim.Config{Blocks: vectorBlocks(t.Kept.Count)}, Args: []any{x, sim.Fresh(y), t}}, err
}

// tileReduction merges neighbouring axes of one kind. The innermost becomes the run, which may be a reduced one.
func tileReduction(shape, reduced []int) (t reduceTiling[int, float64], reducesRuns bool) {
	none := axes[int]{Count: 1, Sizes: [maxAxes]int{1, 1, 1, 1}}
	t = reduceTiling[int, float64]{Kept: none, Reduced: none, Run: 1}
	stride, changes, previous := 1, -1, false // changes of kind since the run
	for axis, size := range slices.Backward(shape) {
		if size == 1 {
			continue
		}
		isReduced, kind := len(reduced) == 0 || slices.Contains(reduced, axis), &t.Kept
		if isReduced {
			kind = &t.Reduced
		}
		starts := changes < 0 || isReduced != previous
		if starts {
			changes++
		}
		if changes == 0 {
			t.Run, reducesRuns = t.Run*size, isReduced
		} else {
			i := (changes - 1) / 2
			if kind.Count, kind.Sizes[i] = kind.Count*size, kind.Sizes[i]*size; starts {
				kind.Strides[i] = stride
			}
		}
		stride, previous = stride*size, isReduced
	}
	return t, reducesRuns
}
