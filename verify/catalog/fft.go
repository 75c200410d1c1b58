package catalog

import (
	"fmt"
	"math"
	"slices"

	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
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
		params := dense.FFTParams{Lengths: convList(p.GetN()), Scale: new(float64(p.GetScaleFactor())), Plan: new(dense.FFTPlan)}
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

func generateFFT(g *draft.Case) {
	g.Budget(1 << 16)
	rank := draft.Pick(g, "rank", 1, 1, 1, 2, 2, 3)
	lengths := g.Sizes("n", rank, draft.Long)
	p := &schema.FFTParam{Rank: new(int32(rank)), ScaleFactor: new(g.Scalar("scale_factor", 0.1, 2, 1, 1, -0.5))}
	for _, n := range lengths {
		p.N = append(p.N, int32(n))
	}
	g.Node.FftParam = p

	in, out, bins := slices.Clone(lengths), slices.Clone(lengths), lengths[rank-1]/2+1
	from := g.DType()
	to := from
	switch {
	case !from.IsComplex():
		to = map[tensor.DType]tensor.DType{tensor.Float16: tensor.Complex32, tensor.Float32: tensor.Complex64, tensor.Float64: tensor.Complex128}[from]
		out[rank-1] = bins
	case g.Chance("to real", 0.4):
		to, in[rank-1] = from.Part(), bins
	default:
		p.Direction = new(int32(g.Int("direction", 0, 1)))
	}
	for i, size := range in {
		if name := fmt.Sprint("x dim ", i); g.Chance(name+" differs", 0.2) {
			in[i] = g.Int(name, min(size, 2), size+size/2+2)
		}
	}
	var batch []int
	if g.Chance("has a batch", 0.7) {
		batch = []int{g.Count("batch", 1100)}
	}
	g.Input("x", from, slices.Concat(batch, in), draft.Uniform(-1, 1))
	g.Output("y", to, slices.Concat(batch, out))
}
