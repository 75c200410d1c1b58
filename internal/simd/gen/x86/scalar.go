package x86

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	inst "github.com/mmcloughlin/avo/x86"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// machine is a vec.Machine. A mistake in a description is a panic.
type machine struct {
	ISA
	ctx       *build.Context
	lane      vec.Type
	constants *pool
	labels    int
}

func (m *machine) emit(i *ir.Instruction, err error) {
	if err != nil {
		panic(err)
	}
	m.ctx.Instruction(i)
}

func as[T any](r vec.Reg) T {
	v, ok := r.(T)
	if !ok {
		panic(fmt.Sprintf("x86: %v is the wrong kind of register", r))
	}
	return v
}

func op(r vec.Reg) operand.Op {
	if n, ok := r.(int); ok {
		return operand.I32(n)
	}
	return as[operand.Op](r)
}

func mem(a vec.Addr) operand.Mem {
	address := operand.Mem{Base: as[reg.Register](a.Base), Disp: a.Offset}
	if a.Index != nil {
		return address.Idx(as[reg.Register](a.Index), uint8(a.Scale))
	}
	return address
}

func (m *machine) NewScalar() vec.Reg { return m.ctx.GP64() }

func (m *machine) Arg(name string) vec.Reg {
	name, field, isField := strings.Cut(name, ".")
	param := m.ctx.Param(name)
	if isField {
		param = param.Field(field)
	}
	if _, err := param.Resolve(); err != nil {
		param = param.Base()
	}
	return m.load(param)
}

func (m *machine) Len(name string) vec.Reg { return m.load(m.ctx.Param(name).Len()) }

func (m *machine) load(c gotypes.Component) vec.Reg { return m.ctx.Load(c, m.ctx.GP64()) }

func (m *machine) FloatArg(name string) vec.Reg {
	param, err := m.ctx.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return m.broadcast(param.Addr)
}

func (m *machine) Scalar(o vec.IntOp, dst vec.Reg, src any) {
	d, s := op(dst), op(src)
	switch o {
	case vec.IntSet:
		m.emit(inst.MOVQ(s, d))
	case vec.IntAdd:
		m.emit(inst.ADDQ(s, d))
	case vec.IntSub:
		m.emit(inst.SUBQ(s, d))
	case vec.IntOr:
		m.emit(inst.ORQ(s, d))
	case vec.IntShift:
		if left := as[int](src); left < 0 {
			m.emit(inst.SHRQ(operand.U8(-left), d))
		} else {
			m.emit(inst.SHLQ(operand.U8(left), d))
		}
	case vec.IntMul:
		if operand.IsIMM32(s) {
			m.emit(inst.IMUL3Q(s, d, d))
		} else {
			m.emit(inst.IMULQ(s, d))
		}
	}
}

func (m *machine) LoadInt(from vec.Addr) vec.Reg {
	r := m.ctx.GP64()
	m.emit(inst.MOVQ(mem(from), r))
	return r
}

func (m *machine) LoadInt32(from vec.Addr) vec.Reg {
	r := m.ctx.GP64()
	m.emit(inst.MOVLQSX(mem(from), r))
	return r
}

func (m *machine) StoreUint16(to vec.Addr, src vec.Reg) {
	m.emit(inst.MOVW(as[reg.GPVirtual](src).As16(), mem(to)))
}

func (m *machine) Label(name string) { m.ctx.Label(name) }

func (m *machine) Jump(label string) { m.emit(inst.JMP(operand.LabelRef(label))) }

func (m *machine) JumpIf(a vec.Reg, cond vec.Cond, b any, label string) {
	jumps := [...]func(operand.Op) (*ir.Instruction, error){
		vec.Below: inst.JLT, vec.AtLeast: inst.JGE, vec.Same: inst.JEQ, vec.Different: inst.JNE,
	}
	m.emit(inst.CMPQ(op(a), op(b)))
	m.emit(jumps[cond](operand.LabelRef(label)))
}
