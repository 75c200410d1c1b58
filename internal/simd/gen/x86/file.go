// Package x86 lowers vector kernels to AVX2 and AVX-512, through avo.
package x86

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
	inst "github.com/mmcloughlin/avo/x86"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// An ISA is one of the two instruction sets.
type ISA struct{ evex bool }

// The instruction sets: AVX2 with FMA and F16C; AVX-512 F, DQ, BW and VL with BMI2.
var (
	AVX2   = ISA{}
	AVX512 = ISA{evex: true}
)

// Name returns the suffix of the set's functions.
func (isa ISA) Name() string {
	if isa.evex {
		return "AVX512"
	}
	return "AVX2"
}

// Arch returns the set's GOARCH.
func (ISA) Arch() string { return "amd64" }

// Bytes returns the size of a vector.
func (isa ISA) Bytes() int {
	if isa.evex {
		return 64
	}
	return 32
}

// Registers returns how many vector registers the set has.
func (isa ISA) Registers() int {
	if isa.evex {
		return 32
	}
	return 16
}

// Assemble returns the assembly of some functions, with the constants they use.
func (isa ISA) Assemble(functions []vec.Function) ([]byte, error) {
	file, constants := ir.NewFile(), newPool()
	for _, f := range functions {
		// Take the widest unrolling for which the registers suffice.
		compiled, err := isa.compile(f, max(f.Unroll, 1), constants)
		for unroll := f.Unroll - 1; err != nil && unroll >= 1; unroll-- {
			compiled, err = isa.compile(f, unroll, constants)
		}
		if err != nil {
			return nil, fmt.Errorf("%s for %s: %w", f.Name, isa.Name(), err)
		}
		file.AddSection(compiled)
	}
	if len(constants.global.Data) > 0 {
		file.AddSection(constants.global)
	}
	file.Includes = []string{"textflag.h"}
	text, err := printer.NewGoAsm(printer.Config{}).Print(file)
	_, body, _ := strings.Cut(string(text), "\n") // the caller writes the header
	return []byte(body), err
}

func (isa ISA) compile(f vec.Function, unroll int, constants *pool) (*ir.Function, error) {
	m := &machine{ISA: isa, ctx: build.NewContext(), lane: f.Lane, constants: constants}
	m.ctx.Function(f.Name + isa.Name())
	m.ctx.Attributes(attr.NOSPLIT)
	m.ctx.SignatureExpr("func(" + f.Params + ")")
	kernel := &vec.Kernel{Machine: m, Lane: f.Lane, Unroll: unroll}
	if isa.evex {
		kernel.Machine = evexMachine{m}
	}
	f.Describe(kernel)
	m.emit(inst.VZEROUPPER())
	m.emit(inst.RET())
	file, err := m.ctx.Result()
	if err == nil {
		err = pass.Compile.Execute(file)
	}
	if err != nil {
		return nil, err
	}
	compiled := file.Functions()[0]
	for _, physical := range compiled.Allocation { // avo hands out all 32 under any set
		if physical.Kind() == reg.KindVector && int(physical.Index()) >= isa.Registers() {
			return nil, errors.New("out of vector registers")
		}
	}
	compiled.Nodes = slices.DeleteFunc(compiled.Nodes, isIdleMove)
	return compiled, nil
}

// isIdleMove reports whether a vector is moved to the register that it is in. Unlike other moves, that takes an arithmetic unit.
func isIdleMove(node ir.Node) bool {
	i, ok := node.(*ir.Instruction)
	return ok && strings.HasPrefix(i.Opcode, "VMOVAP") && len(i.Operands) == 2 && i.Operands[0].Asm() == i.Operands[1].Asm()
}

// A pool holds a file's constants, each once.
type pool struct {
	global  *ir.Global
	offsets map[string]int
}

func newPool() *pool {
	global := ir.NewStaticGlobal("constants")
	global.Attributes = attr.RODATA | attr.NOPTR
	return &pool{global, map[string]int{}}
}

// words returns where the given 64-bit words lie.
func (p *pool) words(values ...uint64) operand.Mem {
	key := fmt.Sprint(values)
	if _, ok := p.offsets[key]; !ok {
		p.offsets[key] = p.global.Size
		for _, v := range values {
			p.global.Append(operand.U64(v))
		}
	}
	return p.global.Base().Offset(p.offsets[key])
}
