package samples

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
)

var (
	cubeFloats    = []tensor.DType{tensor.Float16, tensor.BFloat16, tensor.Float32}
	matmulKernels = map[[2]tensor.DType]func(productOptions) any{ // by the types of the operands and the result
		{tensor.Float16, tensor.Float16}: matmul[ascend.Half, ascend.Half], {tensor.BFloat16, tensor.BFloat16}: matmul[ascend.BFloat16, ascend.BFloat16],
		{tensor.Float16, tensor.Float32}: matmul[ascend.Half, float32], {tensor.BFloat16, tensor.Float32}: matmul[ascend.BFloat16, float32],
		{tensor.Float32, tensor.Float32}: matmul[float32, float32],
	}
)

func init() {
	register(Sample{
		Name:    "matmul",
		Summary: "Matrix product with a bias, by LoadData, Mmad and Fixpipe",
		DTypes:  cubeFloats,
		Binders: simbackend.Kernels{"matmul": bindMatmul, "batch_matmul_bcast": bindBatchMatmul},
		trial: func(d *draw) Trial {
			m, n, k := d.extent(), d.extent(), d.extent()
			o := productOptions{transA: d.IntN(2) == 0, transB: d.IntN(2) == 0}
			a, b, bias := d.factor(o.transA, m, k), d.factor(o.transB, k, n), d.uniform(d.dtype, -1, 1, n)
			c, want := zeros(d.dtype, m, n), must(dense.MatMul(nil, nil, a, b, dense.MatMulParams{TransA: o.transA, TransB: o.transB, Bias: bias}))
			return Trial{must(launchMatmul(c, a, b, bias, o)), []Result{{Got: c, Want: want, Tolerance: roundingOf(d.dtype)}}}
		},
	})
}

func (d *draw) factor(transposed bool, rows, cols int) *tensor.Tensor {
	if transposed {
		rows, cols = cols, rows
	}
	return d.uniform(d.dtype, -1, 1, rows, cols)
}

func bindMatmul(call *catalog.Call) (simbackend.Launch, error) {
	if err := checkCubeCall(call); err != nil {
		return simbackend.Launch{}, err
	}
	p, err := catalog.MatMulParams(call)
	if err != nil {
		return simbackend.Launch{}, err
	}
	activation, ok := activations[p.Activation.Mode]
	if !ok {
		return simbackend.Launch{}, backend.Decline("the epilogue lacks %v", p.Activation.Mode)
	}
	return epilogue{*p.Alpha, p.Beta, p.C, p.Bias, p.Scale, p.Shift, activation}.after(call.Out[0], call.In[0].Len() == 0,
		func(dst, bias *tensor.Tensor, relu bool) (simbackend.Launch, error) {
			return launchMatmul(dst, call.In[0], call.In[1], bias, productOptions{p.TransA, p.TransB, relu})
		})
}

func bindBatchMatmul(call *catalog.Call) (simbackend.Launch, error) {
	if err := checkCubeCall(call); err != nil {
		return simbackend.Launch{}, err
	}
	p, d := call.Node.GetBatchMatmulBcastParam(), call.Out[0]
	e := epilogue{alpha: float64(p.GetAlpha()), beta: float64(p.GetBeta()), activation: identity}
	if e.beta != 0 {
		e.side = call.In[2]
	}
	return e.after(d, e.alpha == 0 || call.In[0].Len() == 0, func(dst, _ *tensor.Tensor, _ bool) (simbackend.Launch, error) {
		return launchMatmul(dst, call.In[0], call.In[1], nil,
			productOptions{transA: p.GetIsTransa() && !p.GetUseStride(), transB: p.GetIsTransb() && !p.GetUseStride()})
	})
}

// checkCubeCall declines the operands that neither matmul nor convolution takes, and refuses an invalid call.
func checkCubeCall(call *catalog.Call) error {
	for _, t := range []*tensor.Tensor{call.In[0], call.In[1], call.Out[0]} {
		if !slices.Contains(cubeFloats, t.DType()) || t.DType() != call.In[0].DType() || call.Formats[0].Bits+call.Formats[1].Bits > 0 {
			return backend.Decline("the kernel takes one of float16, bfloat16 and float32 throughout, and quantises nothing")
		}
		if t.Len() > math.MaxInt32/2 {
			return backend.Decline("the kernel takes tensors of fewer than 2^30 elements")
		}
	}
	if call.Out[0].Rank() < 2 {
		return fmt.Errorf("the result is %v, which is no matrix", call.Out[0])
	}
	_, err := call.Op.Bind(call)
	return err
}

func launchMatmul(c, a, b, bias *tensor.Tensor, o productOptions) (simbackend.Launch, error) {
	m, k := sides(a, o.transA)
	depth, n := sides(b, o.transB)
	if rows, cols := sides(c, false); rows != m || cols != n || depth != k || m*n*k == 0 || bias != nil && bias.Len() != n {
		return simbackend.Launch{}, fmt.Errorf("%v by %v, with any bias, does not give %v", a, b, c)
	}
	a, stepA, errA := batchOf(a, c)
	b, stepB, errB := batchOf(b, c)
	if err := cmp.Or(errA, errB); err != nil {
		return simbackend.Launch{}, err
	}
	s := productShape[int]{Batch: c.Len() / (m * n), M: m, N: n, K: k, StepA: stepA, StepB: stepB}
	kernel, err := ascend.Trace(ascend.Cube, "matmul(a, b, bias, c, shape)", matmulKernels[[2]tensor.DType{a.DType(), c.DType()}](o))
	return simbackend.Launch{
		Kernel: kernel, Config: cubeBlocks(productTiles(s)), Args: []any{a, b, paddedBias(tensor.Float32, bias, n), sim.Fresh(c), s},
	}, err
}

// batchOf returns an operand as one matrix for all of c, with a step of 0, or else broadcast to a matrix for each of c's.
func batchOf(operand, c *tensor.Tensor) (_ *tensor.Tensor, step int, err error) {
	rows, cols := sides(operand, false)
	if operand.Len() == rows*cols {
		return operand, 0, nil
	}
	whole, err := tensor.New(operand.DType(), slices.Concat(c.Shape()[:c.Rank()-2], []int{rows, cols})...)
	if err == nil {
		err = tensor.Copy(nil, whole, operand)
	}
	return whole, rows * cols, err
}

// sides returns the last two lengths of t, or zeros if it has fewer.
func sides(t *tensor.Tensor, transposed bool) (rows, cols int) {
	if t.Rank() < 2 {
		return 0, 0
	}
	if rows, cols = t.Shape()[t.Rank()-2], t.Shape()[t.Rank()-1]; transposed {
		return cols, rows
	}
	return rows, cols
}

func productTiles(s productShape[int]) int {
	return s.Batch * arith.CeilDiv(s.M, baseM) * arith.CeilDiv(s.N, baseN)
}

func cubeBlocks(pieces int) sim.Config { return sim.Config{Blocks: min(pieces, ir.A2.Cubes)} }

// paddedBias returns n sums, which are zeros without a bias, and a fractal's more.
func paddedBias(dtype tensor.DType, bias *tensor.Tensor, n int) *tensor.Tensor {
	padded := zeros(dtype, n+fractal)
	if bias != nil {
		tensor.Encode(padded.Bytes(), dtype, valuesOf(bias))
	}
	return padded
}
