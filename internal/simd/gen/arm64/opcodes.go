package arm64

import (
	"strings"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// An opcode is a vector instruction, with 0 in its register fields. Go's assembler lacks most of these, so all are
// written as words. A test holds each word to what the GNU assembler makes of its text.
type opcode struct {
	text string // .T stands for the arrangement of the lane type
	word uint32 // for F32 lanes
}

// on returns the instruction for a lane type.
func (o opcode) on(lane vec.Type, dst reg, args ...reg) instruction {
	const doubles = 1 << 22
	if lane == vec.F64 && strings.Contains(o.text, ".T") {
		o.word |= doubles
	}
	return instruction{kind: pure, text: strings.ReplaceAll(o.text, ".T", [...]string{".4s", ".2d"}[lane]), word: o.word, dst: dst, args: args}
}

func unary(name string, word uint32) opcode { return opcode{name + " v{0}.T, v{1}.T", word} }

func dyadic(name string, word uint32) opcode { return opcode{name + " v{0}.T, v{1}.T, v{2}.T", word} }

func bitwise(name string, word uint32) opcode {
	return opcode{name + " v{0}.16b, v{1}.16b, v{2}.16b", word}
}

var (
	fmul, fmulElement = dyadic("fmul", 0x6e20dc00), dyadic("fmul", 0x4f809000)
	fmla, fmlaElement = dyadic("fmla", 0x4e20cc00), dyadic("fmla", 0x4f801000)
	fmls, fmlsElement = dyadic("fmls", 0x4ea0cc00), dyadic("fmls", 0x4f805000)
	fneg              = unary("fneg", 0x6ea0f800)

	fcmeq = dyadic("fcmeq", 0x4e20e400)
	fcmge = dyadic("fcmge", 0x6e20e400)
	fcmgt = dyadic("fcmgt", 0x6ea0e400)

	and = bitwise("and", 0x4e201c00)
	bic = bitwise("bic", 0x4e601c00)
	orr = bitwise("orr", 0x4ea01c00)
	eor = bitwise("eor", 0x6e201c00)
	bsl = bitwise("bsl", 0x6e601c00)
	bit = bitwise("bit", 0x6ea01c00)
	bif = bitwise("bif", 0x6ee01c00)
	mvn = opcode{"mvn v{0}.16b, v{1}.16b", 0x6e205800}

	trn        = [2]opcode{dyadic("trn1", 0x4e802800), dyadic("trn2", 0x4e806800)}
	rev64      = unary("rev64", 0x4ea00800)
	swapHalves = opcode{"ext v{0}.16b, v{1}.16b, v{2}.16b, #8", 0x6e004000}
	tbl        = opcode{"tbl v{0}.16b, {v{1}.16b}, v{2}.16b", 0x4e000000}

	zero     = opcode{"movi v{0}.2d, #0", 0x6f00e400}
	addLanes = [...]opcode{vec.F32: {"addv s{0}, v{1}.4s", 0x4eb1b800}, vec.F64: {"addp d{0}, v{1}.2d", 0x5ef1b800}}
	toScalar = opcode{"fmov w{0}, s{1}", 0x1e260000}

	// direct lists the operations that are one instruction, with the operands in order.
	direct = map[vec.Op]opcode{
		vec.Add:    dyadic("fadd", 0x4e20d400),
		vec.Sub:    dyadic("fsub", 0x4ea0d400),
		vec.Div:    dyadic("fdiv", 0x6e20fc00),
		vec.Min:    dyadic("fmin", 0x4ea0f400),
		vec.Max:    dyadic("fmax", 0x4e20f400),
		vec.Sqrt:   unary("fsqrt", 0x6ea1f800),
		vec.Round:  unary("frintn", 0x4e218800),
		vec.AddInt: dyadic("add", 0x4ea08400),
		vec.MulInt: dyadic("mul", 0x4ea09c00),
		vec.Equal:  fcmeq,
		vec.And:    and,
		vec.Or:     orr,
		vec.Xor:    eor,
		vec.Both:   and,
		vec.Either: orr,
	}

	pairwise = map[vec.Op]opcode{
		vec.Add: dyadic("faddp", 0x6e20d400),
		vec.Min: dyadic("fminp", 0x6ea0f400),
		vec.Max: dyadic("fmaxp", 0x6e20f400),
	}

	// conversions lead from a format in the lower half of a vector to lanes, and back.
	conversions = map[[2]vec.Type]struct{ widen, narrow opcode }{
		{vec.F32, vec.F64}:  {opcode{"fcvtl v{0}.2d, v{1}.2s", 0x0e617800}, opcode{"fcvtn v{0}.2s, v{1}.2d", 0x0e616800}},
		{vec.F16, vec.F32}:  {opcode{"fcvtl v{0}.4s, v{1}.4h", 0x0e217800}, opcode{"fcvtn v{0}.4h, v{1}.4s", 0x0e216800}},
		{vec.BF16, vec.F32}: {opcode{"shll v{0}.4s, v{1}.4h, #16", 0x2e613800}, opcode{"xtn v{0}.4h, v{1}.4s", 0x0e612800}},
	}
)
