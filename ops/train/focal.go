package train

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A Reduction says how the losses of the elements combine.
type Reduction int

// The reductions.
const (
	None Reduction = iota // a loss for each element
	Sum                   // their total
	Mean                  // their total, divided by the number of rows
)

// FocalParams are the parameters of FocalLoss and its backward pass.
type FocalParams struct {
	Alpha     float64 // the weight of the target class; the others have 1 − Alpha
	Gamma     float64 // finite, and 0 or more
	Reduction Reduction
	// Weight, if set, is [C] and of x's dtype. A whole row is multiplied by the weight of its
	// target, unless that is the background.
	Weight *tensor.Tensor
	// Float32Floor floors the argument of each logarithm at the least normal float32, not float64.
	Float32Floor bool
}

// FocalLoss returns the sigmoid focal loss of the float logits x [N, C], as [N, C] or, if
// reduced, as [1]. target is int32 [N], from 0 to C, where C is the background. With p = σ(x),
// the loss is −Alpha·(1 − p)^Gamma·ln p in the target's column, and −(1 − Alpha)·p^Gamma·ln(1 − p) elsewhere.
func FocalLoss(cx *compute.Context, dst, x, target *tensor.Tensor, p FocalParams) (*tensor.Tensor, error) {
	return focalLoss(cx, "train.FocalLoss", dst, x, target, p, false)
}

// FocalLossBackward returns the derivative [N, C] of FocalLoss in x. It takes no incoming gradient.
func FocalLossBackward(cx *compute.Context, dst, x, target *tensor.Tensor, p FocalParams) (*tensor.Tensor, error) {
	return focalLoss(cx, "train.FocalLossBackward", dst, x, target, p, true)
}

func focalLoss(cx *compute.Context, op string, dst, x, target *tensor.Tensor, p FocalParams, backward bool) (*tensor.Tensor, error) {
	c := call.Begin(cx, op)
	defer c.Close()
	targets, reduce := p.check(&c, x, target), !backward && p.Reduction != None
	switch {
	case c.Failed():
	case reduce:
		dst = c.Output("dst", dst, x.DType(), 1)
	default:
		dst = c.Output("dst", dst, x.DType(), x.Shape()...)
	}
	switch {
	case c.Failed():
	case c.Wide(x.DType()):
		newFocal[float64](&c, x, targets, p, backward).run(&c, dst, x, target, p.Weight, reduce)
	default:
		newFocal[float32](&c, x, targets, p, backward).run(&c, dst, x, target, p.Weight, reduce)
	}
	return c.Result(dst)
}

// check returns the targets.
func (p FocalParams) check(c *call.Call, x, target *tensor.Tensor) []int32 {
	call.Require(c, p.Gamma >= 0 && p.Gamma <= math.MaxFloat32, "Gamma", "a finite number, 0 or more", p.Gamma)
	call.Require(c, p.Reduction >= None && p.Reduction <= Mean, "Reduction", "None, Sum or Mean", p.Reduction)
	c.Input("x", x, call.Floats...)
	if c.Shape("x", x, call.Any, call.Any); c.Failed() {
		return nil
	}
	classes := x.Shape()[1]
	if p.Weight != nil {
		c.Like("Weight", p.Weight, x)
		c.Shape("Weight", p.Weight, classes)
	}
	c.Input("target", target, tensor.Int32)
	if c.Shape("target", target, x.Shape()[0]); c.Failed() {
		return nil
	}
	targets := call.Values[int32](c, target)
	for n, t := range targets {
		if uint(t) > uint(classes) {
			c.Reject("target", fmt.Sprint("classes from 0 to ", classes), fmt.Sprint(t, " in row ", n))
			break
		}
	}
	return targets
}

// A focal first treats every class as absent. The loss of a target is that of its
// negated logit, so a second, short run of the same kernel then mends one element in each row.
type focal[T simd.Float] struct {
	kernel                          func(dst, x []T, scale, gamma, ceiling T)
	absent, present, gamma, ceiling T
	classes                         int
	targets                         []int32
	weights                         []T
	divisor                         float64 // of the total
}

func newFocal[T simd.Float](c *call.Call, x *tensor.Tensor, targets []int32, p FocalParams, backward bool) *focal[T] {
	alpha := call.Scalar(p.Alpha, x.DType())
	f := &focal[T]{
		kernel: simd.For[T]().Focal, absent: T(1 - alpha), present: T(alpha), gamma: T(call.Scalar(p.Gamma, x.DType())),
		ceiling: 1022 * math.Ln2, classes: x.Shape()[1], targets: targets, divisor: 1,
	}
	if p.Float32Floor {
		f.ceiling = 126 * math.Ln2
	}
	if p.Reduction == Mean {
		f.divisor = float64(len(targets))
	}
	if backward {
		f.kernel, f.absent, f.present = simd.For[T]().FocalSlope, T((1-alpha)/f.divisor), T(-alpha/f.divisor)
	}
	if p.Weight != nil {
		f.weights = call.Values[T](c, p.Weight)
	}
	return f
}

func (f *focal[T]) run(c *call.Call, dst, x, target, weight *tensor.Tensor, reduce bool) {
	logits, losses := call.Reading[T](c, x), call.Writing[T](c, dst, x, target, weight)
	totals := scratch.Zeros[float64](&c.Frame, max(work.Chunks(x.Len(), chunkLen), 1))
	cx := c.Context
	c.Note(work.Ranges(cx, x.Len(), chunkLen, func(from, to int) {
		frame := work.Frame(cx)
		defer frame.Close()
		in, out, spare := logits.Buffered(&frame, blockLen), losses.Buffered(&frame, blockLen), scratch.Take[T](&frame, 2*blockLen)
		for lo := from; lo < to; lo += blockLen {
			n := min(blockLen, to-lo)
			if reduce {
				f.block(spare[:n], in.Read(lo, n), lo, spare[blockLen:])
				totals[from/chunkLen] += total(spare[:n])
			} else {
				f.block(out.Room(lo, n), in.Read(lo, n), lo, spare)
				out.Commit(lo, out.Room(lo, n))
			}
		}
	}))
	if !reduce {
		call.FlushStream(c, dst, losses)
		return
	}
	totals[0] = total(totals) / f.divisor
	call.Flush(c, dst, totals[:1])
}

// block computes the elements from lo on, which may start and end within a row.
func (f *focal[T]) block(dst, x []T, lo int, spare []T) {
	f.kernel(dst, x, f.absent, f.gamma, f.ceiling)
	first, scale := lo/f.classes, simd.For[T]().Scale
	targets, origin := f.targets[first:(lo+len(x)-1)/f.classes+1], first*f.classes-lo
	place := func(row int) (at int, isHere bool) {
		at = origin + row*f.classes + int(targets[row])
		return at, int(targets[row]) < f.classes && uint(at) < uint(len(x))
	}
	mirrored := spare[:len(targets)]
	clear(mirrored)
	for row := range targets {
		if at, isHere := place(row); isHere {
			mirrored[row] = -x[at]
		}
	}
	f.kernel(mirrored, mirrored, f.present, f.gamma, f.ceiling)
	for row, t := range targets {
		if at, isHere := place(row); isHere {
			dst[at] = mirrored[row]
		}
		if int(t) < len(f.weights) {
			start := origin + row*f.classes
			part := dst[max(start, 0):min(start+f.classes, len(dst))]
			scale(part, part, f.weights[t])
		}
	}
}

// total adds in float64, in four independent chains.
func total[T simd.Float](values []T) float64 {
	var a, b, c, d float64
	for ; len(values) >= 4; values = values[4:] {
		a, b, c, d = a+float64(values[0]), b+float64(values[1]), c+float64(values[2]), d+float64(values[3])
	}
	for _, v := range values {
		a += float64(v)
	}
	return a + b + (c + d)
}
