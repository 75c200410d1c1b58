package dense

import (
	"slices"
	"sync/atomic"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/fft"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// FFTParams are the parameters of the Fourier transforms.
type FFTParams struct {
	// Lengths has an entry for each of the last one, two or three dimensions of x, which are transformed. Any before
	// them are a batch. x is first cut, or padded with zeros, at the end of each.
	Lengths []int
	// Inverse makes the exponent of FFT positive. The real transforms have only one direction each, and ignore it.
	Inverse bool
	// Scale multiplies the result, and is 1 if nil. No direction divides by the length.
	Scale *float64
	// Plan, if set, keeps the tables between calls. They take longer to compute than one transform does.
	Plan *FFTPlan
}

// An FFTPlan keeps the tables of the last transform that it served, for any batch. The zero value is ready, and
// safe for concurrent calls.
type FFTPlan struct {
	narrow atomic.Pointer[fft.Plan[float32]]
	wide   atomic.Pointer[fft.Plan[float64]]
}

// FFT transforms a complex x: along each dimension of length n, dst[k] = Σ x[j]·e^(−2πi·jk/n).
// Any length takes O(n log n) steps, and products of 2, 3, 5 and 7 are the fastest.
func FFT(cx *compute.Context, dst, x *tensor.Tensor, p FFTParams) (*tensor.Tensor, error) {
	kind := fft.Forward
	if p.Inverse {
		kind = fft.Inverse
	}
	return fourier(cx, "dense.FFT", kind, dst, x, &p)
}

// FFTRealToComplex is the forward FFT of a float16, float32 or float64 x. Of the last dimension it keeps the first
// n/2+1 bins, whose conjugates the others are.
func FFTRealToComplex(cx *compute.Context, dst, x *tensor.Tensor, p FFTParams) (*tensor.Tensor, error) {
	return fourier(cx, "dense.FFTRealToComplex", fft.RealToComplex, dst, x, &p)
}

// FFTComplexToReal is the inverse FFT of a spectrum given by the first n/2+1 bins of its last dimension. That dimension
// is transformed last, and then the imaginary parts of bin 0, and for an even n of bin n/2, are ignored.
func FFTComplexToReal(cx *compute.Context, dst, x *tensor.Tensor, p FFTParams) (*tensor.Tensor, error) {
	return fourier(cx, "dense.FFTComplexToReal", fft.ComplexToReal, dst, x, &p)
}

var complexOf = map[tensor.DType]tensor.DType{
	tensor.Float16: tensor.Complex32, tensor.Float32: tensor.Complex64, tensor.Float64: tensor.Complex128,
}

func fourier(cx *compute.Context, op string, kind fft.Kind, dst, x *tensor.Tensor, p *FFTParams) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, op)
	defer c.Close()
	problem := p.check(&c, kind, x)
	if c.Failed() {
		return nil, c.Err()
	}
	var buffers [2][tensor.MaxRank]int
	fitted := append(append(buffers[0][:0], x.Shape()[:x.Rank()-problem.Rank]...), p.Lengths...)
	shape, dtype := append(buffers[1][:0], fitted...), x.DType().Part()
	fitted[x.Rank()-1], shape[x.Rank()-1] = problem.RowLengths()
	if kind != fft.ComplexToReal {
		dtype = complexOf[dtype]
	}
	dst = c.Output("dst", dst, dtype, shape...)
	plan := p.Plan
	if plan == nil {
		plan = new(FFTPlan)
	}
	switch {
	case c.Failed() || dst.Len() == 0:
	case c.OnDevice():
		c.Offload(&job.FFT{Dst: dst, Src: x, Lengths: slices.Clone(p.Lengths), Inverse: kind.IsInverse(), Scale: problem.Scale})
	case c.Wide(dtype):
		fourierOnHost(&c, &plan.wide, problem, dst, x, fitted)
	default:
		fourierOnHost(&c, &plan.narrow, problem, dst, x, fitted)
	}
	return c.Result(dst)
}

func (p *FFTParams) check(c *call.Call, kind fft.Kind, x *tensor.Tensor) fft.Problem {
	if kind == fft.RealToComplex {
		c.Input("x", x, tensor.Float16, tensor.Float32, tensor.Float64)
	} else {
		c.Input("x", x, tensor.Complex32, tensor.Complex64, tensor.Complex128)
	}
	problem := fft.Problem{Kind: kind, Rank: len(p.Lengths)}
	if problem.Rank < 1 || problem.Rank > fft.MaxRank || slices.Min(p.Lengths) < 1 {
		c.Reject("Lengths", "one to three lengths of 1 or more", slices.Clone(p.Lengths))
	}
	if !c.Failed() {
		call.Require(c, x.Rank() >= problem.Rank, "x", "a dimension for each of the lengths", x)
		copy(problem.Lengths[:], p.Lengths)
		problem.Scale = call.Scalar(call.Or(p.Scale, 1), x.DType())
	}
	return problem
}

// fourierOnHost transforms x, once it has the fitted shape.
func fourierOnHost[T simd.Float](c *call.Call, kept *atomic.Pointer[fft.Plan[T]], problem fft.Problem, dst, x *tensor.Tensor, fitted []int) {
	plan := kept.Load()
	if plan == nil || plan.Problem != problem {
		var err error
		plan, err = fft.NewPlan[T](problem)
		if c.Note(err); err != nil {
			return
		}
		kept.Store(plan)
	}
	if holdsDense[T](x) && holdsDense[T](dst) && slices.Equal(x.Shape(), fitted) && !call.Overlaps(dst, x) {
		c.Note(plan.Run(c.Context, memory.Cast[T](dst.Bytes()), memory.Cast[T](x.Bytes())))
		return
	}
	s := fourierStaging[T]{plan: plan}
	copy(s.lengths[:], fitted[x.Rank()-problem.Rank:])
	switch {
	case !fitsMemory[T](x, fitted) || !fitsMemory[T](dst, dst.Shape()):
		c.Reject("Lengths", "a transform that memory can hold", slices.Clone(fitted))
	case call.Overlaps(dst, x) || strided.MayOverlap(dst.Shape(), dst.Strides()):
		c.Note(s.whole(c.Context, dst, x))
	default:
		c.Note(s.inSlabs(c.Context, dst, x, 0))
	}
}
