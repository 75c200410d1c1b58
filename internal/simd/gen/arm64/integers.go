package arm64

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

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
	v := m.access(format.Size, from, m.limitOf(l), 0)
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
	m.access(format.Size, to, m.limitOf(l), narrow)
}
