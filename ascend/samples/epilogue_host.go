package samples

import (
	"cmp"
	"errors"
	"math"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/ops"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
)

var (
	epilogueKernels = map[tensor.DType]func(epilogueTerms, activation) any{
		tensor.Float16: epilogueKernel[ascend.Half], tensor.BFloat16: epilogueKernel[ascend.BFloat16], tensor.Float32: epilogueKernel[float32],
	}
	// activations has the modes that the kernel knows, with their default coefficients.
	activations = map[ops.Mode]activation{
		ops.Identity: identity, ops.ReLU: relu, ops.ReLU6: clamped(0, 6), ops.ClippedReLU: clamped(0, 6), ops.CaffeReLU6: leaky(0, 6),
		ops.LeakyReLU: leaky(0.01, math.Inf(1)), ops.TFLeakyReLU: leaky(0.2, math.Inf(1)),
		ops.Sigmoid: {sigmoid: true}, ops.SiLU: {sigmoid: true, gated: true}, ops.Swish: {sigmoid: true, gated: true},
	}
)

func init() {
	register(Sample{
		Name:    "epilogue",
		Summary: "Scales, a bias and an activation for the sums of a product or convolution",
		DTypes:  cubeFloats,
		trial: func(d *draw) Trial {
			m, n := d.extent(), d.extent()
			a, b, side := d.factor(false, m, 1), d.factor(false, 1, n), d.factor(false, m, n)
			e := epilogue{2, 0.5, side, d.uniform(d.dtype, -1, 1, n), d.uniform(d.dtype, 1, 2, n), d.uniform(d.dtype, 1, 2, n), activations[ops.SiLU]}
			want := must(dense.MatMul(nil, nil, a, b, dense.MatMulParams{
				Alpha: &e.alpha, Beta: e.beta, C: side, Bias: e.bias, Scale: e.scale, Shift: e.shift, Activation: ops.Activation{Mode: ops.SiLU},
			}))
			sums := must(dense.MatMul(nil, nil, retyped(tensor.Float32, a), retyped(tensor.Float32, b), dense.MatMulParams{}))
			got := zeros(d.dtype, m, n)
			return Trial{must(e.launch(got, sums)), []Result{{Got: got, Want: want, Tolerance: roundingOf(d.dtype)}}}
		},
	})
}

// An epilogue is what follows a product. Any of its tensors may be nil.
type epilogue struct {
	alpha, beta              float64
	side, bias, scale, shift *tensor.Tensor
	activation               activation
}

// after launches a product into d. The cube core can add a bias and apply ReLU. For
// more than that it leaves its sums as floats, and a second launch finishes them. A void product is all zeros.
func (e epilogue) after(d *tensor.Tensor, void bool, product func(dst, bias *tensor.Tensor, relu bool) (simbackend.Launch, error)) (simbackend.Launch, error) {
	if void || d.Len() == 0 {
		return e.launch(d, zeros(tensor.Float32, d.Shape()...))
	}
	if e.alpha == 1 && e.beta == 0 && e.scale == nil && e.shift == nil && (e.activation == identity || e.activation == relu) {
		return product(d, e.bias, e.activation == relu)
	}
	sums := zeros(tensor.Float32, d.Shape()...)
	first, errFirst := product(sums, nil, false)
	second, errSecond := e.launch(d, sums)
	return then(first, func() error {
		_, err := second.Run(nil)
		return err
	}), cmp.Or(errFirst, errSecond)
}

// then returns a launch with more work at its end.
func then(launch simbackend.Launch, work func() error) simbackend.Launch {
	if earlier := launch.Finish; earlier != nil {
		launch.Finish = func() error { return errors.Join(earlier(), work()) }
	} else {
		launch.Finish = work
	}
	return launch
}

func (e epilogue) launch(d, sums *tensor.Tensor) (simbackend.Launch, error) {
	has, none := epilogueTerms{e.beta != 0, e.bias != nil, e.scale != nil, e.shift != nil}, zeros(d.DType(), 1)
	kernel, err := ascend.Trace(ascend.Vector, "epilogue(sums, side, bias, scale, shift, d, alpha, beta, rows, cols)",
		epilogueKernels[d.DType()](has, e.activation))
	cols := max(d.Shape()[d.Rank()-1], 1)
	return simbackend.Launch{Kernel: kernel, Config: sim.Config{Blocks: vectorBlocks(d.Len() / cols)}, Args: []any{
		sums, cmp.Or(e.side, none), cmp.Or(e.bias, none), cmp.Or(e.scale, none), cmp.Or(e.shift, none), sim.Fresh(d), e.alpha, e.beta, d.Len() / cols, cols,
	}}, err
}
