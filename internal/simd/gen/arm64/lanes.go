package arm64

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

func (m *machine) Lanes() int         { return vectorBytes / m.lane.Size() }
func (m *machine) Registers() int     { return NEON{}.Registers() }
func (m *machine) NewVector() vec.Reg { return m.newReg(vectorClass) }
func (m *machine) NewMask() vec.Reg   { return m.newReg(vectorClass) }

// fresh emits an instruction whose result is a new vector.
func (m *machine) fresh(o opcode, args ...reg) reg { return m.marked(pure, o, args...) }

// marked is fresh for an instruction that later passes look for.
func (m *machine) marked(k kind, o opcode, args ...reg) reg {
	i := o.on(m.lane, m.newReg(vectorClass), args...)
	i.kind = k
	return m.emit(i)
}

func regs(rs []vec.Reg) []reg {
	out := make([]reg, len(rs))
	for i, r := range rs {
		out[i] = as[reg](r)
	}
	return out
}

func (m *machine) Do(o vec.Op, dst vec.Reg, operands ...vec.Reg) {
	d, args := as[reg](dst), regs(operands)
	switch o {
	case vec.Move:
		m.move(d, args[0])
	case vec.Mul:
		i := fmul.on(m.lane, d, args...)
		i.byElement = &fmulElement
		m.emit(i)
	case vec.MulAdd:
		m.accumulate(fmla, &fmlaElement, d, args[2], args[:2])
	case vec.SubMul:
		m.accumulate(fmls, &fmlsElement, d, args[2], args[:2])
	case vec.MulSub:
		m.accumulate(fmla, &fmlaElement, d, m.fresh(fneg, args[2]), args[:2])
	case vec.MulSubAdd:
		evenSigns := as[reg](m.SplatPair(1<<(8*m.lane.Size()-1), 0))
		m.accumulate(fmla, &fmlaElement, d, m.fresh(eor, args[2], evenSigns), args[:2])
	case vec.Select:
		m.emit(instruction{kind: selecting, dst: d, args: args})
	case vec.Less:
		m.emit(fcmgt.on(m.lane, d, args[1], args[0]))
	case vec.LessEqual:
		m.emit(fcmge.on(m.lane, d, args[1], args[0]))
	case vec.NotEqual:
		i := mvn.on(m.lane, d, m.fresh(fcmeq, args...))
		i.kind = inverting
		m.emit(i)
	default:
		if _, known := direct[o]; !known {
			m.lacks("vec.Op %d", o)
		}
		m.emit(direct[o].on(m.lane, d, args...))
	}
}

// accumulate sets dst to what an instruction that overwrites an operand makes of start. The allocator
// removes the copies unless the old values are needed.
func (m *machine) accumulate(o opcode, byElement *opcode, dst, start reg, args []reg) {
	i := o.on(m.lane, dst, args...)
	i.updates, i.byElement = true, byElement
	if dst == start {
		m.emit(i)
		return
	}
	i.dst = m.move(m.newReg(vectorClass), start)
	m.move(dst, m.emit(i))
}

func (m *machine) Shift(v vec.Reg, left int) vec.Reg {
	width := 8 * m.lane.Size()
	name, word := "shl", 0x4f005400|(width+left)<<16
	if left < 0 {
		name, word, left = "ushr", 0x6f000400|(2*width+left)<<16, -left
	}
	return m.fresh(opcode{fmt.Sprintf("%s v{0}.T, v{1}.T, #%d", name, left), uint32(word)}, as[reg](v))
}

func (m *machine) MaskBits(mask vec.Reg) vec.Reg {
	weighted := m.fresh(and, as[reg](mask), m.constant(func(lane int) uint64 { return 1 << lane }))
	return m.emit(toScalar.on(m.lane, m.newReg(scalarClass), m.fresh(addLanes[m.lane], weighted)))
}
