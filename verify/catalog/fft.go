package catalog

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/judge"
)

var fftOps = []*Op{{
	Name:    "fft",
	Summary: "Discrete Fourier transform over one to three dims",
	Contract: `Along each of the last rank dims, y[k] = sum of x[j]*exp(s*2*pi*i*j*k/n), times
scale_factor in all. No direction divides by n. x is first cut, or padded with
zeros, at the end of each dim. With L the last of n, and h = L/2 + 1, the dtypes
choose the kind:

  complex to complex: s is -1 for direction 0, and +1 for direction 1.
  real to complex: s is -1, and y keeps the first h bins of the last dim.
  complex to real: s is +1, and x holds h bins of the last dim. That dim goes last,
    and the imaginary parts of its bins 0 and, if L is even, L/2 are then dropped.`,
	Inputs:   []Operand{required("x", "rank dims of any size, after an optional batch")},
	Outputs:  []Operand{required("y", "the batch, then n; from real to complex, the last dim is h")},
	DTypes:   []tensor.DType{tensor.Float16, tensor.Float32, tensor.Float64, tensor.Complex32, tensor.Complex64, tensor.Complex128},
	Params:   "fft_param",
	Fields:   map[string]string{"Lengths": "n"},
	Staged:   true,
	Decisive: []judge.Formula{judge.Diff1, judge.Diff2, judge.Diff3, judge.Diff4},
	Generate: generateFFT,
	FLOPs:    fftFLOPs,
	Bind: func(c *Call) (Kernel, error) {
		p, x := c.Node.GetFftParam(), c.In[0]
		switch rank := int(p.GetRank()); {
		case len(p.GetN()) != rank:
			return nil, fmt.Errorf("n has %d lengths, expected %d by rank", len(p.GetN()), rank)
		case x.Rank() > rank+1:
			return nil, fmt.Errorf("x has %d dims, expected %d, or %d with a batch", x.Rank(), rank, rank+1)
		}
		params := dense.FFTParams{Lengths: intsAs[int](p.GetN()), Scale: new(float64(p.GetScaleFactor())), Plan: new(dense.FFTPlan)}
		var err error
		transform := dense.FFT
		switch {
		case !x.DType().IsComplex():
			transform = dense.FFTRealToComplex
		case !c.Out[0].DType().IsComplex():
			transform = dense.FFTComplexToReal
		default:
			params.Inverse, err = choose("direction", p.GetDirection(), false, true)
		}
		return unaryWith(c, transform, params), err
	},
}}

// fftFLOPs is the customary count: 5·N·log2(N) for N complex numbers, and half of that for real ones.
func fftFLOPs(c *Call) int {
	lengths, shape := c.Node.GetFftParam().GetN(), c.Out[0].Shape()
	points, flops := 1.0, 5.0
	for _, n := range lengths {
		points *= float64(n)
	}
	if len(shape) > len(lengths) {
		flops *= float64(shape[0])
	}
	if c.In[0].DType() != c.Out[0].DType() {
		flops /= 2
	}
	return int(flops * points * math.Log2(points))
}
