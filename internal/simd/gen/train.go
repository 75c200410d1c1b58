package main

import (
	"math"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

func trainKernels(vec.ISA) (kernels []kernel) {
	add := func(lane vec.Type, unroll int, field, params string, describe func(*vec.Kernel)) {
		k := generic(lane, field, "train"+field, params, describe)
		k.Unroll = unroll
		kernels = append(kernels, k)
	}
	for _, lane := range lanes {
		const adam = "param, momentum, velocity, grad []T, step *[10]T"
		add(lane, 2, "AdamW", adam, adamW(false))
		add(lane, 2, "AdamWFinite", adam, adamW(true))
		add(lane, 2, "Scale", "dst, x []T, factor T", scaleValues)
		add(lane, 2, "Normalize", "dst, x, mean, scale, bias []T, ahead int", normalize)
		add(lane, 2, "NormalizeBack", "dst, x, dy, mean, scale, shift, slope []T, ahead int", normalizeBack)
		add(lane, 4, "Focal", "dst, x []T, scale, gamma, ceiling T", precisions[lane].focal(false))
		add(lane, 4, "FocalSlope", "dst, x []T, scale, gamma, ceiling T", precisions[lane].focal(true))
		add(lane, 2, "LogAdd", "dst, a, b []T", precisions[lane].logAdd)
		add(lane, 4, "Moments", "sums, products, centre []float64, x []T, ahead int", moments(lane, false))
		add(lane, 4, "CrossMoments", "sums, products, centre []float64, x, dy []T, ahead int", moments(lane, true))
		kernels[len(kernels)-2].Lane, kernels[len(kernels)-1].Lane = vec.F64, vec.F64
	}
	add(vec.F32, 2, "Transition", "dst, from, step, to []T, limit T", transition)
	return kernels
}

// A slot is the place that a sweep has reached, in slices of one format.
type slot struct {
	vec.Span
	format vec.Type
	index  vec.Int
}

func (s slot) at(slice vec.Int) vec.Addr    { return slice.Index(s.index, s.format.Size()) }
func (s slot) get(slice vec.Int) vec.Vec    { return s.LoadAs(s.format, s.at(slice)) }
func (s slot) put(slice vec.Int, v vec.Vec) { s.StoreAs(s.format, s.at(slice), v) }

func (s slot) fetch(offset int, slices ...vec.Int) {
	for _, slice := range slices {
		s.Prefetch(s.format, s.at(slice).Plus(offset), 1)
	}
}

// sweepSlots covers as many values as the named slice has.
func sweepSlots(k *vec.Kernel, first string, body func(slot)) {
	k.Sweep(k.Len(first), func(s vec.Span, i vec.Int) { body(slot{s, k.Lane, i}) })
}

// aheadOf returns the start of the named slice, moved on by the argument ahead.
func aheadOf(k *vec.Kernel, format vec.Type, name string) vec.Int {
	return k.Arg("ahead").Mul(format.Size()).Add(k.Arg(name))
}

func adamW(finite bool) func(*vec.Kernel) {
	const unscale, beta1, rest1, beta2, rest2, decay, rate, unbias2, epsilon, limit = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	return func(k *vec.Kernel) {
		param, momentum, velocity, grad, step := k.Arg("param"), k.Arg("momentum"), k.Arg("velocity"), k.Arg("grad"), k.Arg("step")
		factor := func(field int) vec.Vec { return k.Broadcast(step.At(field * k.Lane.Size())) }
		sweepSlots(k, "param", func(s slot) {
			s.fetch(prefetchDistance, param, momentum, velocity, grad)
			g := s.get(grad).Mul(factor(unscale))
			m := s.get(momentum).MulAdd(factor(beta1), g.Mul(factor(rest1)))
			v := s.get(velocity).MulAdd(factor(beta2), g.Mul(factor(rest2)).Mul(g))
			p := s.get(param).MulSub(factor(decay), m.Mul(factor(rate)).Div(v.Mul(factor(unbias2)).Sqrt().Add(factor(epsilon))))
			if finite {
				fits := func(x vec.Vec) vec.Mask { return x.Abs().LessEqual(factor(limit)) }
				moves := fits(p).Or(fits(m)).Or(fits(v))
				p, m, v = moves.Select(p, s.get(param)), moves.Select(m, s.get(momentum)), moves.Select(v, s.get(velocity))
			}
			s.put(param, p)
			s.put(momentum, m)
			s.put(velocity, v)
		})
	}
}

// A precision holds the functions and limits of one lane type.
type precision struct {
	exp                func(vec.Vec, ...vec.Vec) exponential
	log1pUnit          func(vec.Vec) vec.Vec
	expLimit, greatest float64
	widestGap          float64 // beyond which LogAdd counts the lesser term as 0
}

var precisions = [...]precision{
	// The gap ends before the lesser term's square is subnormal.
	vec.F32: {exp, log1pUnit, expLimit, math.MaxFloat32, 40},
	vec.F64: {wideExp, wideLog1pUnit, wideExpLimit, math.MaxFloat64, wideExpLimit},
}

// focal takes both logarithms from one exponential: ln σ(±x) = min(±x, 0) − ln(1 + e^−|x|).
func (p precision) focal(slope bool) func(*vec.Kernel) {
	return func(k *vec.Kernel) {
		dst, logits := k.Arg("dst"), k.Arg("x")
		scale, gamma, ceiling := k.FloatArg("scale"), k.FloatArg("gamma"), k.FloatArg("ceiling")
		sweepSlots(k, "dst", func(s slot) {
			s.fetch(prefetchDistance, dst, logits)
			x := vec.Cheap(k, func() vec.Vec { return s.get(logits) })
			e := p.exp(x().Abs().Min(p.expLimit).Neg()).value()
			tail := p.log1pUnit(e)
			term := x().Max(0).Add(tail).Min(ceiling)
			if slope {
				term = term.Mul(gamma)
				term = x().Less(0).Select(term.Add(e), term.MulAdd(e, 1)).Div(e.Add(1))
			}
			focus := p.exp(x().Clamp(-p.greatest, 0).Sub(tail).Mul(gamma).Max(-p.expLimit))
			s.put(dst, focus.times(term.Mul(scale)).Ldexp(focus.power))
		})
	}
}

func scaleValues(k *vec.Kernel) {
	dst, x, factor := k.Arg("dst"), k.Arg("x"), k.FloatArg("factor")
	sweepSlots(k, "dst", func(s slot) { s.put(dst, s.get(x).Mul(factor)) })
}

// moments has float64 lanes, whatever the format of its inputs.
func moments(format vec.Type, cross bool) func(*vec.Kernel) {
	return func(k *vec.Kernel) {
		sums, products, centre, x := k.Arg("sums"), k.Arg("products"), k.Arg("centre"), k.Arg("x")
		dy, next := x, []vec.Int{aheadOf(k, format, "x")}
		if cross {
			dy, next = k.Arg("dy"), append(next, aheadOf(k, format, "dy"))
		}
		sweepSlots(k, "sums", func(s slot) {
			input := slot{s.Span, format, s.index}
			input.fetch(0, next...)
			d := input.get(x).Sub(s.get(centre))
			term := d
			if cross {
				term = input.get(dy)
			}
			// The arrays may lie whole pages apart, and a load would then wait for the store before it.
			sum, product := s.get(sums).Add(term), term.MulAdd(d, s.get(products))
			s.put(sums, sum)
			s.put(products, product)
		})
	}
}

func normalize(k *vec.Kernel) {
	dst, x, mean, scale, bias := k.Arg("dst"), k.Arg("x"), k.Arg("mean"), k.Arg("scale"), k.Arg("bias")
	next := []vec.Int{aheadOf(k, k.Lane, "dst"), aheadOf(k, k.Lane, "x")}
	sweepSlots(k, "dst", func(s slot) {
		s.fetch(0, next...)
		s.put(dst, s.get(x).Sub(s.get(mean)).MulAdd(s.get(scale), s.get(bias)))
	})
}

func normalizeBack(k *vec.Kernel) {
	dst, x, dy := k.Arg("dst"), k.Arg("x"), k.Arg("dy")
	mean, scale, shift, slope := k.Arg("mean"), k.Arg("scale"), k.Arg("shift"), k.Arg("slope")
	next := []vec.Int{aheadOf(k, k.Lane, "x"), aheadOf(k, k.Lane, "dy")}
	sweepSlots(k, "dst", func(s slot) {
		s.fetch(0, next...)
		s.put(dst, s.get(dy).Sub(s.get(shift)).SubProduct(s.get(x).Sub(s.get(mean)), s.get(slope)).Mul(s.get(scale)))
	})
}

func (p precision) logAdd(k *vec.Kernel) {
	dst, first, second := k.Arg("dst"), k.Arg("a"), k.Arg("b")
	sweepSlots(k, "dst", func(s slot) {
		a, b := s.get(first), s.get(second)
		gap := a.Equal(b).Select(0, a.Sub(b).Abs())
		tail := p.log1pUnit(p.exp(gap.Min(p.widestGap).Neg()).value())
		s.put(dst, a.Max(b).Add(gap.Greater(p.widestGap).Select(0, tail)))
	})
}

func transition(k *vec.Kernel) {
	const floor = -1e30
	dst, froms, steps, tos, limit := k.Arg("dst"), k.Arg("from"), k.Arg("step"), k.Arg("to"), k.FloatArg("limit")
	sweepSlots(k, "dst", func(s slot) {
		from, step, to := s.get(froms).Max(floor), s.get(steps), s.get(tos).Max(floor)
		// Neighbours are large and close, so they cancel first. But the floor swallows a step, as it does in float64.
		z := from.Equal(floor).Select(from.Add(step).Sub(to), from.Sub(to).Add(step))
		counts := z.LessEqual(limit).And(z.Greater(-expLimit))
		s.put(dst, counts.Select(exp(counts.Select(z, 0)).value(), 0))
	})
}
