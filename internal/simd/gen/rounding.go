package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// roundingKernels describes simd.RoundingKernels, whose plain versions explain the steps.
func roundingKernels() []kernel {
	single := floats(vec.F32)
	kernels := []kernel{stream("Shorten", "shorten", vec.F64, single, floats(vec.F64), "", shorten)}
	for _, lane := range lanes {
		name := "Whole" + lane.String()
		kernels = append(kernels, stream(name, "round"+name, lane, floats(lane), floats(lane), ", bounds *[4]"+lane.Go(), whole))
	}
	for _, t := range []vec.Integer{{Size: 1}, {Size: 2}, {Size: 1, Signed: true}, {Size: 2, Signed: true}, {Size: 4, Signed: true}} {
		integer := integers(t)
		name := strings.ToUpper(integer.name[:1]) + integer.name[1:]
		kernels = append(kernels,
			stream(name+".Float", "float"+name, vec.F32, single, integer, "", func(*vec.Kernel) func(vec.Vec) vec.Vec { return vec.Vec.ToFloat }),
			stream(name+".Truncate", "truncate"+name, vec.F32, integer, single, "", truncate(t)))
		if !t.Signed {
			name = fmt.Sprint("Encode", 8*t.Size)
			kernels = append(kernels, stream(name, "round"+name, vec.F32, integer, single, fmt.Sprintf(", grid *[%d]float32", gridKeepNaN+1), encode(8*t.Size)))
		}
	}
	return kernels
}

func shorten(k *vec.Kernel) func(vec.Vec) vec.Vec {
	const lost = 1<<40 - 1
	return func(x vec.Vec) vec.Vec {
		a := x.Abs()
		a = a.Or(a.And(k.Bits(lost)).AddInt(k.Bits(lost))).And(k.Bits(^uint64(lost)))
		inside := a.Greater(0).And(a.Less(math.Inf(1)))
		return inside.Select(a.Clamp(0x1p-136, math.MaxFloat32), a).Or(x.Sign())
	}
}

// fields returns a source of field i of the structure that an argument points to, in every lane.
func fields(k *vec.Kernel, name string) func(i int) vec.Vec {
	base := k.Arg(name)
	return func(i int) vec.Vec { return k.Broadcast(base.At(i * k.Lane.Size())) }
}

// stepUp is simd.stepUp, for bounds in the first four fields.
func stepUp(field func(int) vec.Vec, down, exact vec.Vec, negative, odd vec.Mask) vec.Vec {
	bound := negative.Select(odd.Select(field(3), field(2)), odd.Select(field(1), field(0)))
	return exact.Sub(down).AtLeast(bound).Select(down.Add(1), down)
}

func whole(k *vec.Kernel) func(vec.Vec) vec.Vec {
	field := fields(k, "bounds")
	return func(x vec.Vec) vec.Vec {
		a := x.Abs()
		near := a.Round()
		down := near.Greater(a).Select(near.Sub(1), near)
		half := down.Mul(0.5)
		return stepUp(field, down, a, x.Less(0), half.NotEqual(half.Round())).Or(x.Sign())
	}
}

func truncate(t vec.Integer) func(*vec.Kernel) func(vec.Vec) vec.Vec {
	least, most := 0, 1<<(8*t.Size)-1
	if t.Signed {
		least, most = -most/2-1, most/2
	}
	return func(k *vec.Kernel) func(vec.Vec) vec.Vec {
		return func(x vec.Vec) vec.Vec {
			inside := x.Equal(x).Select(x.Max(least), 0).ToInteger() //nolint:gocritic // only a NaN differs from itself
			return x.AtLeast(most).Select(k.Bits(uint64(most)), inside)
		}
	}
}

// The fields of simd.Grid, after its bounds.
const (
	gridLimit = 4 + iota
	gridNegativeLimit
	gridLeastNormal
	gridPerNormal
	gridSteps
	gridPerExponent
	gridOrigin
	gridInfinity
	gridNaN
	gridKeepNaN
)

func encode(width int) func(*vec.Kernel) func(vec.Vec) vec.Vec {
	const fraction, exponent = 1<<23 - 1, 0xff << 23
	return func(k *vec.Kernel) func(vec.Vec) vec.Vec {
		field := fields(k, "grid")
		return func(x vec.Vec) vec.Vec {
			a, negative := x.Abs(), x.Less(0)
			normal := func() vec.Vec { return x.And(k.Bits(fraction)).Or(field(gridSteps)) }
			sign := func() vec.Vec { return x.Sign().Shift(width - 32) }
			exact := a.Mul(field(gridPerNormal)).Mul(field(gridSteps)).Min(normal())
			down := exact.ToInteger()
			steps := stepUp(field, down.ToFloat(), exact, negative, down.And(k.Bits(1)).NotEqual(0))
			binade := a.Max(field(gridLeastNormal)).And(k.Bits(exponent)).ToFloat().MulAdd(field(gridPerExponent), field(gridOrigin))
			code := binade.Add(steps).Min(negative.Select(field(gridNegativeLimit), field(gridLimit))).ToInteger().Or(sign())
			special := a.Sub(a).NotEqual(0)
			k.If(special.Any(), func() {
				integer := func(i int) vec.Vec { return field(i).ToInteger() }
				payload := normal().Sub(field(gridSteps)).ToInteger()
				nan := payload.Or(integer(gridNaN)).Or(sign()).And(integer(gridKeepNaN))
				code.Set(special.Select(x.Equal(x).Select(integer(gridInfinity).Or(sign()), nan), code)) //nolint:gocritic // as above
			})
			return code
		}
	}
}
