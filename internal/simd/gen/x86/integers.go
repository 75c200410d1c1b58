package x86

import (
	"fmt"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	inst "github.com/mmcloughlin/avo/x86"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// narrowIntegers lists the instructions that widen a format into lanes, and that pack lanes into it.
var narrowIntegers = map[vec.Integer]struct {
	widen, packWords func(...operand.Op) (*ir.Instruction, error)
}{
	{Size: 1, Signed: true}: {inst.VPMOVSXBD, inst.VPACKSSDW},
	{Size: 1}:               {inst.VPMOVZXBD, inst.VPACKSSDW},
	{Size: 2, Signed: true}: {inst.VPMOVSXWD, inst.VPACKSSDW},
	{Size: 2}:               {inst.VPMOVZXWD, inst.VPACKUSDW},
}

func (m *machine) ToInteger(v vec.Reg) vec.Reg { return m.fresh(inst.VCVTTPS2DQ, v) }
func (m *machine) ToFloat(v vec.Reg) vec.Reg   { return m.fresh(inst.VCVTDQ2PS, v) }

func (m *machine) LoadIntegers(format vec.Integer, from vec.Addr, first vec.Reg) vec.Reg {
	if format.Size == 4 {
		return m.Load(vec.F32, from, first)
	}
	source := mem(from)
	if l, limited := first.(limit); limited {
		source = m.ctx.AllocLocal(m.Bytes())
		m.one(inst.VMOVUPS, m.Splat(0), source)
		m.copyBytes(source, mem(from), l.count, format.Size)
	}
	return m.fresh(narrowIntegers[format].widen, source)
}

func (m *machine) StoreIntegers(format vec.Integer, to vec.Addr, v, first vec.Reg) {
	l, limited := first.(limit)
	switch {
	case format.Size == 4:
		m.Store(vec.F32, to, v, first)
	case limited:
		buffer := m.ctx.AllocLocal(m.Bytes())
		m.pack(format, buffer, v)
		m.copyBytes(mem(to), buffer, l.count, format.Size)
	default:
		m.pack(format, mem(to), v)
	}
}

func (m *machine) pack(format vec.Integer, to operand.Mem, v vec.Reg) {
	if m.evex {
		m.one(pair{inst.VPMOVDB, inst.VPMOVDW}[format.Size-1], v, to)
		return
	}
	packed := m.lowHalf(m.NewVector())
	m.one(fixed(inst.VEXTRACTI128), 1, v, packed)
	m.one(narrowIntegers[format].packWords, packed, m.lowHalf(v), packed)
	if format.Size == 2 {
		m.one(inst.VMOVUPS, packed, to)
		return
	}
	if format.Signed {
		m.one(inst.VPACKSSWB, packed, packed, packed)
	} else {
		m.one(inst.VPACKUSWB, packed, packed, packed)
	}
	m.emit(inst.VMOVQ(packed, to))
}

// copyBytes moves count ≥ 1 values of the given size, from the last byte to the first.
func (m *machine) copyBytes(to, from operand.Mem, count vec.Reg, size int) {
	dst, src, left, value := m.ctx.GP64(), m.ctx.GP64(), m.ctx.GP64(), m.ctx.GP64()
	last := func(base reg.Register) operand.Mem { return operand.Mem{Base: base, Index: left, Scale: 1, Disp: -1} }
	m.emit(inst.LEAQ(to, dst))
	m.emit(inst.LEAQ(from, src))
	m.Scalar(vec.IntSet, left, count)
	m.Scalar(vec.IntMul, left, size)
	m.labels++
	loop := fmt.Sprint("byte", m.labels)
	m.Label(loop)
	m.emit(inst.MOVBLZX(last(src), value.As32()))
	m.emit(inst.MOVB(value.As8L(), last(dst)))
	m.Scalar(vec.IntSub, left, 1)
	m.JumpIf(left, vec.Different, 0, loop)
}
