package samples

import (
	"math"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/ops/pointwise"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
)

// A pointwiseSample is the host's side of a kernel that takes its inputs, its output and their length.
type pointwiseSample struct {
	name, summary, signature string
	inputs                   int
	least                    float64 // of a trial's inputs
	kernels                  map[tensor.DType]any
	// stacked says that the kernel takes any number of inputs, as the rows of one, and then that number.
	stacked bool
	want    func(in []*tensor.Tensor) (*tensor.Tensor, error)
}

func init() {
	for _, p := range []pointwiseSample{{
		name: "abs", summary: "Absolute value, with double buffering", signature: "(x, y, n)", inputs: 1, least: -2,
		kernels: map[tensor.DType]any{tensor.Float32: unary(ascend.Abs[float32]), tensor.Float16: unary(ascend.Abs[ascend.Half])},
		want:    func(in []*tensor.Tensor) (*tensor.Tensor, error) { return pointwise.Abs(nil, nil, in[0]) },
	}, {
		name: "sqrt", summary: "Square root", signature: "(x, y, n)", inputs: 1, least: 0.25,
		kernels: map[tensor.DType]any{tensor.Float32: unary(ascend.Sqrt[float32]), tensor.Float16: unary(ascend.Sqrt[ascend.Half])},
		want:    func(in []*tensor.Tensor) (*tensor.Tensor, error) { return pointwise.Sqrt(nil, nil, in[0]) },
	}, {
		name: "div", summary: "Quotient of two tensors", signature: "(x, y, z, n)", inputs: 2, least: 0.25,
		kernels: map[tensor.DType]any{tensor.Float32: binary(ascend.Div[float32]), tensor.Float16: binary(ascend.Div[ascend.Half])},
		want:    func(in []*tensor.Tensor) (*tensor.Tensor, error) { return pointwise.Div(nil, nil, in[0], in[1]) },
	}, {
		name: "add_n", summary: "Sum of any number of tensors, in float32", signature: "(x, y, n, terms)", inputs: 3, least: 0.25, stacked: true,
		kernels: map[tensor.DType]any{tensor.Float32: addN[float32], tensor.Float16: addN[ascend.Half], tensor.BFloat16: addN[ascend.BFloat16]},
		want:    func(in []*tensor.Tensor) (*tensor.Tensor, error) { return pointwise.AddN(nil, nil, in...) },
	}} {
		dtypes := []tensor.DType{tensor.Float32, tensor.Float16, tensor.BFloat16}[:len(p.kernels)]
		register(Sample{Name: p.name, Summary: p.summary, DTypes: dtypes, trial: p.trial, Binders: simbackend.Kernels{
			p.name: func(c *catalog.Call) (simbackend.Launch, error) { return p.launch(c.Out[0], c.In) },
		}})
	}
}

func (p pointwiseSample) trial(d *draw) Trial {
	n := d.extent() * d.extent()
	in, out := make([]*tensor.Tensor, p.inputs), zeros(d.dtype, n)
	for i := range in {
		in[i] = d.uniform(d.dtype, p.least, 2, n)
	}
	return Trial{must(p.launch(out, in)), []Result{{out, must(p.want(in)), 1e-6}}}
}

func (p pointwiseSample) launch(out *tensor.Tensor, in []*tensor.Tensor) (launch simbackend.Launch, err error) {
	n, function := out.Len(), p.kernels[out.DType()]
	if function == nil || in[0].DType() != out.DType() {
		return launch, backend.Decline("the sample %s has no kernel from %v to %v", p.name, in[0].DType(), out.DType())
	}
	if n*len(in) > math.MaxInt32 {
		return launch, backend.Decline("the sample %s counts elements in 32 bits", p.name)
	}
	// The host broadcasts the inputs, into the rows of one tensor.
	rows, err := tensor.New(out.DType(), len(in), n)
	if err != nil {
		return launch, err
	}
	for i, t := range in {
		row := must(must(rows.Slice(0, i, i+1)).Reshape(out.Shape()...))
		if err := tensor.Copy(nil, row, t); err != nil {
			return launch, err
		}
		launch.Args = append(launch.Args, row)
	}
	launch.Args = append(launch.Args, sim.Fresh(out), n)
	if p.stacked {
		launch.Args = []any{rows, sim.Fresh(out), n, len(in)}
	}
	launch.Config.Blocks = vectorBlocks(len(out.Bytes()) / tileBytes)
	launch.Kernel, err = ascend.Trace(ascend.Vector, p.name+p.signature, function)
	return launch, err
}
