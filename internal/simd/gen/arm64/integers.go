package arm64

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

var (
	fcvtzs, scvtf = unary("fcvtzs", 0x4ea1b800), unary("scvtf", 0x4e21d800)

	// extensions double the width of bytes and of 16-bit values, and narrowings halve it again.
	extensions = map[vec.Integer]opcode{
		{Size: 1, Signed: true}: {"sxtl v{0}.8h, v{1}.8b", 0x0f08a400},
		{Size: 1}:               {"uxtl v{0}.8h, v{1}.8b", 0x2f08a400},
		{Size: 2, Signed: true}: {"sxtl v{0}.4s, v{1}.4h", 0x0f10a400},
		{Size: 2}:               {"uxtl v{0}.4s, v{1}.4h", 0x2f10a400},
	}
	narrowings = map[int]opcode{1: {"xtn v{0}.8b, v{1}.8h", 0x0e212800}, 2: {"xtn v{0}.4h, v{1}.4s", 0x0e612800}}
)

func (m *machine) ToInteger(v vec.Reg) vec.Reg { return m.fresh(fcvtzs, as[reg](v)) }
func (m *machine) ToFloat(v vec.Reg) vec.Reg   { return m.fresh(scvtf, as[reg](v)) }

func (m *machine) LoadIntegers(format vec.Integer, from vec.Addr, l vec.Reg) vec.Reg {
	v := m.accessIntegers(format.Size, from, l, 0)
	for ; format.Size < 4; format.Size *= 2 {
		v = m.fresh(extensions[format], v)
	}
	return v
}

func (m *machine) StoreIntegers(format vec.Integer, to vec.Addr, v, l vec.Reg) {
	narrow := as[reg](v)
	for size := 2; size >= format.Size; size /= 2 {
		narrow = m.fresh(narrowings[size], narrow)
	}
	m.accessIntegers(format.Size, to, l, narrow)
}

// accessIntegers is access for values of the given size. No float is one byte wide.
func (m *machine) accessIntegers(size int, a vec.Addr, l vec.Reg, v reg) reg {
	if size > 1 {
		return m.access(map[int]vec.Type{2: vec.F16, 4: vec.F32}[size], a, m.limitOf(l), v)
	}
	i := instruction{args: []reg{m.base(a)}, at: a.Offset}
	all, start, one := "FMOVS F{2}, %d(R{1})", "", "VST1.P V{2}.B[%d], 1(%s)\n"
	if v == 0 {
		all, start, one = "FMOVS %d(R{1}), F{0}", "VMOVI $0, V{0}.B16\n", "VLD1.P 1(%[2]s), V{0}.B[%[1]d]\n"
		i.dst = m.newReg(vectorClass)
	} else {
		i.args = append(i.args, v)
	}
	if l == nil {
		i.text = fmt.Sprintf(all, a.Offset)
		return m.emit(i)
	}
	i.args = append(i.args, m.limitOf(l).count)
	done := fmt.Sprint("done", len(m.code))
	i.text = fmt.Sprintf("%sADD $%d, R{1}, %s\n", start, a.Offset, spare)
	for lane := range m.Lanes() {
		if lane > 0 {
			i.text += fmt.Sprintf("CMP $%d, R{%d}\nBEQ %s\n", lane, len(i.args), done)
		}
		i.text += fmt.Sprintf(one, lane, spare)
	}
	i.text += done + ":"
	return m.emit(i)
}
