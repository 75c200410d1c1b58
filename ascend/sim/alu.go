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

func simulateRegisters() {
	simulate(func(c *core) {
		mode := api.SaturationMode(c.bits(0))
		saturations.of(c)[mode] = (c.bits(1) != 0) != (mode == api.SaturationCast)
	}, ir.SetSaturationFlag)
	simulate(asking(func(c *core) bool { return c.saturates(api.SaturationMode(c.bits(0))) }), ir.GetSaturationFlag)

	simulate(giving(func(c *core) int { return *packedBytes.of(c) }), ir.GetSpr)
	simulate(func(c *core) { *packedBytes.of(c) = 0 }, ir.ClearSpr)
}

// packedBytes is the register AR, in which GatherMask counts on Ascend 950.
var packedBytes = newState[int]()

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
