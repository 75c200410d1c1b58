package arm64

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// machine is a vec.Machine. A mistake in a description is a panic.
type machine struct {
	program
	lane      vec.Type
	signature *gotypes.Signature // avo lays it out for amd64, which is the same
	constants *pool
	poolStart reg
	lacking   []string // what the description asked for in vain

	// What is known since the last label.
	values    map[reg]int
	addresses map[vec.Addr]reg
}

func newMachine(lane vec.Type, signature *gotypes.Signature, constants *pool) *machine {
	m := &machine{lane: lane, signature: signature, constants: constants, values: map[reg]int{}, addresses: map[vec.Addr]reg{}}
	m.poolStart = m.compute("MOVD $constants<>(SB), R{0}")
	return m
}

func (m *machine) lacks(format string, args ...any) {
	m.lacking = append(m.lacking, fmt.Sprintf(format, args...))
}

func as[T any](r vec.Reg) T {
	v, ok := r.(T)
	if !ok {
		panic(fmt.Sprintf("arm64: %v is the wrong kind of register", r))
	}
	return v
}

// compute emits a pure instruction whose result is a new scalar.
func (m *machine) compute(text string, args ...reg) reg {
	return m.emit(instruction{kind: pure, text: text, dst: m.newReg(scalarClass), args: args})
}

func (m *machine) NewScalar() vec.Reg { return m.newReg(scalarClass) }

func (m *machine) param(name string) gotypes.Component {
	name, field, isField := strings.Cut(name, ".")
	if isField {
		return m.signature.Params().Lookup(name).Field(field)
	}
	return m.signature.Params().Lookup(name)
}

// place returns where an argument lies, which must be of the given size.
func (m *machine) place(param gotypes.Component, size int) string {
	basic, err := param.Resolve()
	if err != nil {
		panic(err)
	}
	if gotypes.Sizes.Sizeof(basic.Type) != int64(size) {
		m.lacks("an argument of type %v", basic.Type)
	}
	return basic.Addr.Asm()
}

func (m *machine) Arg(name string) vec.Reg {
	param := m.param(name)
	if _, err := param.Resolve(); err != nil {
		param = param.Base()
	}
	return m.compute("MOVD " + m.place(param, 8) + ", R{0}")
}

func (m *machine) Len(name string) vec.Reg {
	return m.compute("MOVD " + m.place(m.param(name).Len(), 8) + ", R{0}")
}

func (m *machine) FloatArg(name string) vec.Reg {
	text := moves[m.lane.Size()] + " " + m.place(m.param(name), m.lane.Size()) + ", F{0}"
	return m.spread(m.emit(instruction{kind: pure, text: text, dst: m.newReg(vectorClass)}), 0)
}

// inRegister returns a scalar operand as a register.
func (m *machine) inRegister(v any) reg {
	if n, ok := v.(int); ok {
		return m.compute(fmt.Sprintf("MOVD $%d, R{0}", n))
	}
	return as[reg](v)
}

func (m *machine) Scalar(o vec.IntOp, dst vec.Reg, src any) {
	d := as[reg](dst)
	n, constant := src.(int)
	withConstant := func(name string, n int) {
		m.emit(instruction{kind: pure, text: fmt.Sprintf("%s $%d, R{1}, R{0}", name, n), dst: d, args: []reg{d}})
	}
	name, known := map[vec.IntOp]string{vec.IntAdd: "ADD", vec.IntSub: "SUB", vec.IntMul: "MUL", vec.IntOr: "ORR"}[o]
	switch {
	case o == vec.IntSet:
		m.move(d, m.inRegister(src))
	case o == vec.IntShift && n < 0:
		withConstant("LSR", -n)
	case o == vec.IntShift:
		withConstant("LSL", n)
	case o == vec.IntMul && n > 0 && n&(n-1) == 0:
		withConstant("LSL", bits.TrailingZeros(uint(n)))
	case constant && (o == vec.IntAdd || o == vec.IntSub):
		withConstant(name, n)
	case known:
		m.emit(instruction{kind: pure, text: name + " R{2}, R{1}, R{0}", dst: d, args: []reg{d, m.inRegister(src)}})
	default:
		m.lacks("vec.IntOp %d", o)
	}
	delete(m.values, d)
	if o == vec.IntSet && constant {
		m.values[d] = n
	}
	for a := range m.addresses {
		if a.Base == dst || a.Index == dst {
			delete(m.addresses, a)
		}
	}
}

func (m *machine) loadScalar(name string, from vec.Addr) vec.Reg {
	return m.emit(instruction{text: fmt.Sprintf("%s %d(R{1}), R{0}", name, from.Offset), dst: m.newReg(scalarClass), args: []reg{m.base(from)}})
}

func (m *machine) LoadInt(from vec.Addr) vec.Reg { return m.loadScalar("MOVD", from) }

func (m *machine) LoadInt32(from vec.Addr) vec.Reg { return m.loadScalar("MOVW", from) }

func (m *machine) StoreUint16(to vec.Addr, src vec.Reg) {
	m.emit(instruction{text: fmt.Sprintf("MOVH R{2}, %d(R{1})", to.Offset), args: []reg{m.base(to), as[reg](src)}})
}

func (m *machine) Label(name string) {
	m.emit(instruction{kind: label, text: name + ":", target: name})
	clear(m.values)
	clear(m.addresses)
}

func (m *machine) Jump(target string) {
	m.emit(instruction{kind: jump, text: "B " + target, target: target})
}

func (m *machine) JumpIf(a vec.Reg, cond vec.Cond, b any, target string) {
	i := instruction{kind: branch, args: []reg{as[reg](a)}, target: target}
	then := [...]string{vec.Below: "BLT", vec.AtLeast: "BGE", vec.Same: "BEQ", vec.Different: "BNE"}[cond] + " " + target
	switch n, constant := b.(int); {
	case b == 0 && cond == vec.Same:
		i.text = "CBZ R{1}, " + target
	case b == 0 && cond == vec.Different:
		i.text = "CBNZ R{1}, " + target
	case constant && n < 0:
		i.text = fmt.Sprintf("CMN $%d, R{1}\n%s", -n, then)
	case constant:
		i.text = fmt.Sprintf("CMP $%d, R{1}\n%s", n, then)
	default:
		i.text, i.args = "CMP R{2}, R{1}\n"+then, append(i.args, as[reg](b))
	}
	m.emit(i)
}
