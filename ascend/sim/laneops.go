package sim

import (
	"math"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/tensor"
)

// A laneOp is what one step of a vector instruction does to each lane.
type laneOp struct {
	float     func(z, x, y []float32)
	integer   func(x, y int64, t tensor.DType) int64 // a uint64 passes as its bits
	bitwise   func(z, x, y []byte)                   // for all types
	overflows bool                                   // integers may saturate
	slow      bool                                   // slowLanes in a cycle, and not a repeat
}

const slowLanes = 32

func formula(f simd.Formula, p ...float32) func(z, x, y []float32) {
	var params [3]float32
	copy(params[:], p)
	return func(z, x, y []float32) { simd.Best.F32.Map[f](z, x, y, nil, &params) }
}

// nearest rounds a function's value in float64, which is the same on every processor but for rare ties.
func nearest(f func(float64) float64) func(z, x, _ []float32) {
	return func(z, x, _ []float32) {
		for i := range z {
			z[i] = float32(f(float64(x[i])))
		}
	}
}

func eachPair[E any](f func(x, y E) E) func(z, x, y []E) {
	return func(z, x, y []E) {
		for i := range z {
			z[i] = f(x[i], y[i])
		}
	}
}

func isBelow(x, y int64, t tensor.DType) bool {
	if t == tensor.Uint64 {
		return uint64(x) < uint64(y)
	}
	return x < y
}

func either[E any](condition bool, yes, no E) E {
	if condition {
		return yes
	}
	return no
}

var (
	laneSum        = &laneOp{float: formula(simd.Add, 1, 1), integer: func(x, y int64, _ tensor.DType) int64 { return x + y }, overflows: true}
	laneDifference = &laneOp{float: formula(simd.Add, 1, -1), integer: func(x, y int64, _ tensor.DType) int64 { return x - y }, overflows: true}
	laneProduct    = &laneOp{float: formula(simd.Mul, 1, 1), integer: func(x, y int64, _ tensor.DType) int64 { return x * y }, overflows: true}
	laneQuotient   = &laneOp{float: formula(simd.Div), integer: integerQuotient, slow: true}
	laneMax        = &laneOp{
		float:   eachPair(func(x, y float32) float32 { return max(x, y) }),
		integer: func(x, y int64, t tensor.DType) int64 { return either(isBelow(x, y, t), y, x) },
	}
	laneMin = &laneOp{
		float:   eachPair(func(x, y float32) float32 { return min(x, y) }),
		integer: func(x, y int64, t tensor.DType) int64 { return either(isBelow(x, y, t), x, y) },
	}
	laneAnd = &laneOp{bitwise: eachPair(func(x, y byte) byte { return x & y })}
	laneOr  = &laneOp{bitwise: eachPair(func(x, y byte) byte { return x | y })}
	laneNot = &laneOp{bitwise: func(z, x, _ []byte) { eachPair(func(x, _ byte) byte { return ^x })(z, x, x) }}

	laneAbs  = &laneOp{float: formula(simd.Abs), integer: func(x, _ int64, _ tensor.DType) int64 { return max(x, -x) }}
	laneRelu = &laneOp{
		float:   nearest(func(x float64) float64 { return max(x, 0) }),
		integer: func(x, _ int64, t tensor.DType) int64 { return either(isBelow(x, 0, t), 0, x) },
	}
	laneLeaky      = &laneOp{float: eachPair(func(x, slope float32) float32 { return either(math.Signbit(float64(x)), x*slope, x) })}
	laneExp        = &laneOp{float: nearest(math.Exp), slow: true}
	laneLn         = &laneOp{float: nearest(math.Log), slow: true}
	laneSqrt       = &laneOp{float: formula(simd.Sqrt), slow: true}
	laneRsqrt      = &laneOp{float: nearest(func(x float64) float64 { return 1 / math.Sqrt(x) })}
	laneReciprocal = &laneOp{float: nearest(func(x float64) float64 { return 1 / x })}

	laneShiftLeft = &laneOp{integer: func(x, n int64, t tensor.DType) int64 {
		sign := int64(ir.Truth(ir.IsSigned(t))) << (laneBits(t) - 1)
		return x<<n&^sign | x&sign
	}}
	laneShiftRight   = &laneOp{integer: shiftedRight}
	laneRoundedShift = &laneOp{integer: func(x, n int64, t tensor.DType) int64 { return shiftedRight(x, n, t) + x<<1>>n&1 }}
)

func shiftedRight(x, n int64, t tensor.DType) int64 {
	return either(t == tensor.Uint64, int64(uint64(x)>>n), x>>n)
}

// integerQuotient has all bits set for a divisor of 0.
func integerQuotient(x, y int64, t tensor.DType) int64 {
	switch {
	case y == 0:
		return -1
	case t == tensor.Uint64:
		return int64(uint64(x) / uint64(y))
	}
	return x / y
}
