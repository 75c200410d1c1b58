package sim

import (
	"math"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// saturations has, for each api.SaturationMode, whether it differs from the default.
var saturations = newState[[4]bool]()

func (c *core) saturates(mode api.SaturationMode) bool {
	return saturations.of(c)[mode] != (mode == api.SaturationCast)
}

func init() {
	simulate(func(c *core) {
		mode := api.SaturationMode(c.bits(0))
		saturations.of(c)[mode] = (c.bits(1) != 0) != (mode == api.SaturationCast)
	}, ir.SetSaturationFlag)
	simulate(asking(func(c *core) bool { return c.saturates(api.SaturationMode(c.bits(0))) }), ir.GetSaturationFlag)

	// Only the register-level calls, which the language lacks, give AR another value.
	simulate(giving(func(*core) int { return 0 }), ir.GetSpr)
	simulate(func(*core) {}, ir.ClearSpr)
}

// A workspace holds a chunk of lanes between the steps of an instruction.
type workspace struct {
	wide  [3][chunkLanes]float32
	spare [3][chunkLanes]uint64
}

var workspaces = newState[workspace]()

// An alu computes on lanes of one type, at most chunkLanes at once.
type alu struct {
	*workspace
	elem      tensor.DType
	saturates bool
}

func (c *core) alu(t tensor.DType) alu {
	saturates := t.IsInteger() && c.saturates(api.SaturationInt) || t.IsFloat() && t.Size() == 2 && c.saturates(api.SaturationFloat)
	return alu{workspaces.of(c), t, saturates}
}

// temporary returns one of three scratch areas, with room for n lanes.
func (a alu) temporary(i, n int) []byte { return memory.Cast[byte](a.spare[i][:])[:n*a.elem.Size()] }

// lanesIn counts the elements of raw.
func (a alu) lanesIn(raw []byte) int { return len(raw) / a.elem.Size() }

// floats returns raw's values, which a narrow type keeps in the workspace's slot i.
func (a alu) floats(i int, raw []byte) []float32 {
	if a.elem == tensor.Float32 {
		return memory.Cast[float32](raw)
	}
	wide := a.wide[i][:len(raw)/2]
	a.halves().Widen(wide, memory.Cast[uint16](raw))
	return wide
}

func (a alu) halves() *simd.HalfKernels {
	if a.elem == tensor.BFloat16 {
		return &simd.Best.BF16
	}
	return &simd.Best.F16
}

// do sets z to op of x and y; y is nil for an operation with one operand. float32 has over twice the
// digits of the narrow floats, so their arithmetic is exact although it rounds twice.
func (a alu) do(op *laneOp, z, x, y []byte) {
	switch {
	case op.bitwise != nil:
		op.bitwise(z, x, y)
	case a.elem == tensor.Float32:
		op.float(memory.Cast[float32](z), a.floats(0, x), a.floats(1, y))
	case a.elem.IsFloat():
		wide := a.wide[2][:len(z)/2]
		op.float(wide, a.floats(0, x), a.floats(1, y))
		a.narrow(z, wide)
	default:
		a.doIntegers(op, z, x, y)
	}
}

// store rounds floats to the lanes' type.
func (a alu) store(z []byte, wide []float32) {
	if a.elem == tensor.Float32 {
		copy(memory.Cast[float32](z), wide)
	} else {
		a.narrow(z[:2*len(wide)], wide)
	}
}

// round leaves in wide what store would keep of it.
func (a alu) round(wide []float32) {
	if a.elem != tensor.Float32 {
		codes := a.temporary(1, len(wide))
		a.narrow(codes, wide)
		a.halves().Widen(wide, memory.Cast[uint16](codes))
	}
}

// narrow rounds floats to a type of 16 bits.
func (a alu) narrow(z []byte, wide []float32) {
	codes := memory.Cast[uint16](z)
	if a.halves().Narrow(codes, wide); !a.saturates {
		return
	}
	infinity := uint16(ir.FloatBits(a.elem, math.Inf(1)))
	for i, code := range codes {
		if magnitude := code &^ 0x8000; magnitude == infinity {
			codes[i]--
		} else if magnitude > infinity {
			codes[i] = 0
		}
	}
}

func (a alu) doIntegers(op *laneOp, z, x, y []byte) {
	if y == nil {
		y = x
	}
	switch a.elem {
	case tensor.Int8:
		integerLanes[int8](a, op, z, x, y)
	case tensor.Uint8:
		integerLanes[uint8](a, op, z, x, y)
	case tensor.Int16:
		integerLanes[int16](a, op, z, x, y)
	case tensor.Uint16:
		integerLanes[uint16](a, op, z, x, y)
	case tensor.Int32:
		integerLanes[int32](a, op, z, x, y)
	case tensor.Uint32:
		integerLanes[uint32](a, op, z, x, y)
	case tensor.Int64:
		integerLanes[int64](a, op, z, x, y)
	default:
		integerLanes[uint64](a, op, z, x, y)
	}
}

func integerLanes[N int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64](a alu, op *laneOp, z, x, y []byte) {
	results, xs, ys := memory.Cast[N](z), memory.Cast[N](x), memory.Cast[N](y)
	clamps, format := a.saturates && op.overflows && a.elem.Size() < 8, a.elem.Format()
	for i := range results {
		exact := op.integer(int64(xs[i]), int64(ys[i]), a.elem)
		if results[i] = N(exact); clamps && int64(results[i]) != exact {
			results[i] = N(format.Code(float64(exact), numfmt.Rounding{}))
		}
	}
}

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
