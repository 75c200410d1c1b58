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

// AdamState is what AdamW updates. Its tensors, but for Step, have as many elements as
// the gradient, which they match in row-major order.
type AdamState struct {
	Param, Momentum, Velocity *tensor.Tensor // all float32 or all float64

	// Copy, if set, receives Param rounded to its own float dtype.
	Copy *tensor.Tensor
	// Step, if set, is one float32 or float64: the number of this step, from 1. It gives the
	// bias corrections, and is then raised by 1.
	Step *tensor.Tensor
}

// AdamWParams are the parameters of AdamW.
type AdamWParams struct {
	LearningRate, WeightDecay float64
	Beta1, Beta2              float64  // 0 to 1
	Epsilon                   float64  // above 0
	Scale                     *float64 // the gradient is divided by it; 1 if nil
	// Bias1 and Bias2 are 1 − Beta^step, for a state without a Step; 1 if nil.
	Bias1, Bias2 *float64
	// SkipNonFinite leaves an element alone if its parameter and both its moments would all become NaN or infinite.
	SkipNonFinite bool
}

// AdamW makes one step of Adam with decoupled weight decay, in place. With g = grad/Scale:
//
//	Momentum = Beta1·Momentum + (1 − Beta1)·g
//	Velocity = Beta2·Velocity + (1 − Beta2)·g²
//	Param    = (1 − LearningRate·WeightDecay)·Param − LearningRate·(Momentum/Bias1) / (√(Velocity/Bias2) + Epsilon)
//
// grad has any float dtype, and is not empty.
func AdamW(cx *compute.Context, state AdamState, grad *tensor.Tensor, p AdamWParams) error {
	c := call.Begin(cx, "train.AdamW")
	defer c.Close()
	state.check(&c, grad)
	call.Require(&c, p.Beta1 >= 0 && p.Beta1 <= 1, "Beta1", "0 to 1", p.Beta1)
	call.Require(&c, p.Beta2 >= 0 && p.Beta2 <= 1, "Beta2", "0 to 1", p.Beta2)
	if call.Require(&c, p.Epsilon > 0, "Epsilon", "more than 0", p.Epsilon); c.Failed() {
		return c.Err()
	}
	var step []float64
	if state.Step != nil {
		step = call.Values[float64](&c, state.Step)
	}
	if dtype := state.Param.DType(); c.Wide(dtype) {
		adamW[float64](&c, state, grad, p.factors(dtype, step), p.SkipNonFinite)
	} else {
		adamW[float32](&c, state, grad, p.factors(dtype, step), p.SkipNonFinite)
	}
	if step != nil && !c.Failed() {
		if step[0]++; math.IsInf(step[0], 0) {
			step[0] = greatest(state.Step.DType())
		}
		call.Flush(&c, state.Step, step)
	}
	return c.Err()
}

func (s AdamState) check(c *call.Call, grad *tensor.Tensor) {
	c.Input("Param", s.Param, fullFloats...)
	c.Like("Momentum", s.Momentum, s.Param)
	c.Like("Velocity", s.Velocity, s.Param)
	c.Input("grad", grad, call.Floats...)
	if s.Copy != nil {
		c.Input("Copy", s.Copy, call.Floats...)
	}
	if s.Step != nil {
		c.Input("Step", s.Step, fullFloats...)
		call.Require(c, s.Step.Len() == 1, "Step", "one element", s.Step)
	}
	if c.Failed() {
		return
	}
	call.Require(c, s.Param.Len() > 0, "Param", "at least one element", s.Param)
	all := [...]*tensor.Tensor{grad, s.Param, s.Momentum, s.Velocity, s.Copy, s.Step}
	for i, name := range [...]string{"grad", "Param", "Momentum", "Velocity", "Copy"} {
		if all[i] != nil && all[i].Len() != s.Param.Len() {
			c.Reject(name, fmt.Sprint(s.Param.Len(), " elements"), all[i])
		}
		requireApart(c, name, all[i], all[i+1:]...)
	}
}

// factors takes the bias corrections from the one value of step, if there is one.
func (p AdamWParams) factors(dtype tensor.DType, step []float64) [simd.AdamFactors]float64 {
	value := func(v float64) float64 { return call.Scalar(v, dtype) }
	rate, beta1, beta2 := value(p.LearningRate), value(p.Beta1), value(p.Beta2)
	bias1, bias2 := value(call.Or(p.Bias1, 1)), value(call.Or(p.Bias2, 1))
	if step != nil {
		bias1, bias2 = 1-math.Pow(beta1, step[0]), 1-math.Pow(beta2, step[0])
	}
	return [...]float64{
		simd.AdamUnscale: 1 / value(call.Or(p.Scale, 1)),
		simd.AdamBeta1:   beta1, simd.AdamRest1: 1 - beta1,
		simd.AdamBeta2: beta2, simd.AdamRest2: 1 - beta2,
		simd.AdamDecay: 1 - rate*value(p.WeightDecay), simd.AdamRate: rate / bias1,
		simd.AdamUnbias2: 1 / bias2, simd.AdamEpsilon: value(p.Epsilon), simd.AdamLimit: greatest(dtype),
	}
}

func adamW[T simd.Float](c *call.Call, state AdamState, grad *tensor.Tensor, factors [simd.AdamFactors]float64, finite bool) {
	step, kernel := scratch.Take[T](&c.Frame, len(factors)), simd.For[T]().AdamW
	if simd.Convert(step, factors[:]); finite {
		kernel = simd.For[T]().AdamWFinite
	}
	params, momenta, velocities := call.Reading[T](c, state.Param), call.Reading[T](c, state.Momentum), call.Reading[T](c, state.Velocity)
	grads := call.Reading[T](c, grad)
	var copies []byte
	if state.Copy != nil {
		copies = call.StagingBytes(c, state.Copy)
	}
	cx := c.Context
	c.Note(work.Ranges(cx, grad.Len(), chunkLen, func(from, to int) {
		frame := work.Frame(cx)
		defer frame.Close()
		param, momentum, velocity := params.Buffered(&frame, blockLen), momenta.Buffered(&frame, blockLen), velocities.Buffered(&frame, blockLen)
		g := grads.Buffered(&frame, blockLen)
		for lo := from; lo < to; lo += blockLen {
			n := min(blockLen, to-lo)
			p, m, v := param.Read(lo, n), momentum.Read(lo, n), velocity.Read(lo, n)
			kernel(p, m, v, g.Read(lo, n), (*[simd.AdamFactors]T)(step))
			param.Commit(lo, p)
			momentum.Commit(lo, m)
			velocity.Commit(lo, v)
			if state.Copy != nil {
				tensor.Encode(copies[lo*state.Copy.DType().Size():], state.Copy.DType(), p)
			}
		}
	}))
	call.FlushStream(c, state.Param, params)
	call.FlushStream(c, state.Momentum, momenta)
	call.FlushStream(c, state.Velocity, velocities)
	if state.Copy != nil {
		call.FlushBytes(c, state.Copy, copies)
	}
}
