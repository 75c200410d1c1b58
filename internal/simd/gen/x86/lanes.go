package x86

import (
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	inst "github.com/mmcloughlin/avo/x86"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// A pair is one instruction for F32 lanes and its twin for F64 lanes.
type pair [2]func(...operand.Op) (*ir.Instruction, error)

var (
	move      = pair{inst.VMOVAPS, inst.VMOVAPD}
	compare   = pair{inst.VCMPPS, inst.VCMPPD}
	getExp    = pair{inst.VGETEXPPS, inst.VGETEXPPD}
	shiftUp   = pair{inst.VPSLLD, inst.VPSLLQ}
	shiftDown = pair{inst.VPSRLD, inst.VPSRLQ}

	plain = map[vec.Op]pair{
		vec.Move:   move,
		vec.Add:    {inst.VADDPS, inst.VADDPD},
		vec.Sub:    {inst.VSUBPS, inst.VSUBPD},
		vec.Mul:    {inst.VMULPS, inst.VMULPD},
		vec.Div:    {inst.VDIVPS, inst.VDIVPD},
		vec.Sqrt:   {inst.VSQRTPS, inst.VSQRTPD},
		vec.Min:    {inst.VMINPS, inst.VMINPD},
		vec.Max:    {inst.VMAXPS, inst.VMAXPD},
		vec.And:    {inst.VANDPS, inst.VANDPD},
		vec.Or:     {inst.VORPS, inst.VORPD},
		vec.Xor:    {inst.VXORPS, inst.VXORPD},
		vec.AddInt: {inst.VPADDD, inst.VPADDQ},
		vec.MulInt: {inst.VPMULLD},
	}

	// fused lists the forms that overwrite the first factor, then the addend.
	fused = map[vec.Op][2]pair{
		vec.MulAdd: {{inst.VFMADD213PS, inst.VFMADD213PD}, {inst.VFMADD231PS, inst.VFMADD231PD}},
		vec.MulSub: {{inst.VFMSUB213PS, inst.VFMSUB213PD}, {inst.VFMSUB231PS, inst.VFMSUB231PD}},
		vec.SubMul: {{inst.VFNMADD213PS, inst.VFNMADD213PD}, {inst.VFNMADD231PS, inst.VFNMADD231PD}},

		vec.MulSubAdd: {{inst.VFMADDSUB213PS, inst.VFMADDSUB213PD}, {inst.VFMADDSUB231PS, inst.VFMADDSUB231PD}},
	}

	predicates = map[vec.Op]int{vec.Equal: 0x00, vec.NotEqual: 0x04, vec.Less: 0x11, vec.LessEqual: 0x12}
)

// fixed adapts an instruction that avo declares with a fixed number of operands.
func fixed(f any) func(...operand.Op) (*ir.Instruction, error) {
	return func(o ...operand.Op) (*ir.Instruction, error) {
		switch f := f.(type) {
		case func(a, b operand.Op) (*ir.Instruction, error):
			return f(o[0], o[1])
		case func(a, b, c operand.Op) (*ir.Instruction, error):
			return f(o[0], o[1], o[2])
		default:
			return as[func(a, b, c, d operand.Op) (*ir.Instruction, error)](f)(o[0], o[1], o[2], o[3])
		}
	}
}

// do emits the twin for the lane type. Operands are in Go's order, destination
// last; an int is an immediate byte.
func (m *machine) do(p pair, operands ...vec.Reg) { m.one(p[m.lane], operands...) }

func (m *machine) one(f func(...operand.Op) (*ir.Instruction, error), operands ...vec.Reg) {
	ops := make([]operand.Op, len(operands))
	for i, o := range operands {
		if ops[i] = op(o); operand.IsIMM32(ops[i]) {
			ops[i] = operand.U8(as[int](o))
		}
	}
	m.emit(f(ops...))
}

// fresh is one with a new vector as the destination.
func (m *machine) fresh(f func(...operand.Op) (*ir.Instruction, error), operands ...vec.Reg) vec.Reg {
	dst := m.NewVector()
	m.one(f, append(operands, dst)...)
	return dst
}

func (m *machine) Lanes() int { return m.Bytes() / m.lane.Size() }

func (m *machine) NewVector() vec.Reg {
	if m.evex {
		return m.ctx.ZMM()
	}
	return m.ctx.YMM()
}

func (m *machine) NewMask() vec.Reg {
	if m.evex {
		return m.ctx.K()
	}
	return m.NewVector()
}

// lowHalf returns the lower half of a vector register.
func (m *machine) lowHalf(v vec.Reg) reg.Register {
	if m.evex {
		return as[reg.VecVirtual](v).AsY()
	}
	return as[reg.VecVirtual](v).AsX()
}

func (m *machine) Do(o vec.Op, dst vec.Reg, args ...vec.Reg) {
	switch o {
	case vec.MulAdd, vec.MulSub, vec.SubMul, vec.MulSubAdd:
		if dst == args[0] {
			m.do(fused[o][0], args[2], args[1], dst)
			return
		}
		if dst != args[2] {
			m.do(move, args[2], dst)
		}
		m.do(fused[o][1], args[1], args[0], dst)
	case vec.Min, vec.Max: // with a NaN, the processor returns the operand that Go lists first
		m.do(plain[o], args[0], args[1], dst)
	case vec.Less, vec.LessEqual, vec.Equal, vec.NotEqual:
		m.do(compare, predicates[o], args[1], args[0], dst)
	case vec.Round, vec.Select, vec.Both, vec.Either:
		if m.evex {
			m.doEVEX(o, dst, args)
		} else {
			m.doVEX(o, dst, args)
		}
	default:
		slices.Reverse(args)
		m.do(plain[o], append(args, dst)...)
	}
}

const toNearestQuietly = 8

func (m *machine) doVEX(o vec.Op, dst vec.Reg, args []vec.Reg) {
	switch o {
	case vec.Round:
		m.do(pair{fixed(inst.VROUNDPS), fixed(inst.VROUNDPD)}, toNearestQuietly, args[0], dst)
	case vec.Select:
		m.do(pair{fixed(inst.VBLENDVPS), fixed(inst.VBLENDVPD)}, args[0], args[1], args[2], dst)
	case vec.Both:
		m.Do(vec.And, dst, args...)
	default:
		m.Do(vec.Or, dst, args...)
	}
}

func (m *machine) doEVEX(o vec.Op, dst vec.Reg, args []vec.Reg) {
	switch o {
	case vec.Round:
		m.do(pair{inst.VRNDSCALEPS, inst.VRNDSCALEPD}, toNearestQuietly, args[0], dst)
	case vec.Select:
		blend, err := pair{inst.VBLENDMPS, inst.VBLENDMPD}[m.lane](op(args[1]), op(args[2]), op(args[0]), op(dst))
		if err == nil { // avo takes a masked destination for an input, and would keep it alive from the start
			blend.Inputs = blend.Operands[:3]
		}
		m.emit(blend, err)
	case vec.Both:
		m.one(fixed(inst.KANDW), args[0], args[1], dst)
	default:
		m.one(fixed(inst.KORW), args[0], args[1], dst)
	}
}

func (m *machine) Shift(v vec.Reg, left int) vec.Reg {
	if left < 0 {
		return m.fresh(shiftDown[m.lane], -left, v)
	}
	return m.fresh(shiftUp[m.lane], left, v)
}

func (m *machine) MaskBits(mask vec.Reg) vec.Reg {
	bits := m.ctx.GP64()
	if m.evex {
		m.one(fixed(inst.KMOVW), mask, bits.As32())
	} else {
		m.do(pair{fixed(inst.VMOVMSKPS), fixed(inst.VMOVMSKPD)}, mask, bits.As32())
	}
	return bits
}

// evexMachine adds vec.Exponents and vec.Estimates.
type evexMachine struct{ *machine }

func (m evexMachine) Reciprocal(v vec.Reg) vec.Reg {
	return m.fresh(pair{inst.VRCP14PS, inst.VRCP14PD}[m.lane], v)
}

func (m evexMachine) ReciprocalSqrt(v vec.Reg) vec.Reg {
	return m.fresh(pair{inst.VRSQRT14PS, inst.VRSQRT14PD}[m.lane], v)
}

func (m evexMachine) Ldexp(v, n vec.Reg) vec.Reg {
	return m.fresh(pair{inst.VSCALEFPS, inst.VSCALEFPD}[m.lane], n, v)
}

func (m evexMachine) Frexp(v vec.Reg) (mantissa, exponent vec.Reg) {
	const nanIfNegative, fromThreeQuarters = 0b1100, 0b0011
	getMant := pair{inst.VGETMANTPS, inst.VGETMANTPD}[m.lane]
	exponent = m.fresh(getExp[m.lane], v)
	mantissa = m.fresh(getMant, nanIfNegative|fromThreeQuarters, v)
	m.Do(vec.Sub, exponent, exponent, m.fresh(getExp[m.lane], mantissa))
	return mantissa, exponent
}
