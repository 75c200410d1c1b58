// Package arm64 lowers vector kernels to NEON, as every ARMv8.0 processor has it.
//
// A description becomes a list of instructions on virtual registers. That is tidied (improve.go, hoist.go), given
// real registers (allocate.go) and printed. Nothing is ever spilled: a kernel that does not fit is an error.
package arm64

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/gotypes"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

const vectorBytes = 16

// NEON is the instruction set.
type NEON struct{}

// Name returns the suffix of the set's functions.
func (NEON) Name() string { return "NEON" }

// Arch returns the set's GOARCH.
func (NEON) Arch() string { return "arm64" }

// Bytes returns the size of a vector.
func (NEON) Bytes() int { return vectorBytes }

// Registers returns how many vector registers the set has.
func (NEON) Registers() int { return len(available[vectorClass]) }

// Assemble returns the assembly of some functions, with the constants they use.
func (isa NEON) Assemble(functions []vec.Function) ([]byte, error) {
	text, constants := bytes.NewBufferString("\n#include \"textflag.h\"\n"), new(pool)
	for _, f := range functions {
		if err := isa.assemble(text, f, constants); err != nil {
			return nil, fmt.Errorf("%s for %s: %w", f.Name, isa.Name(), err)
		}
	}
	constants.print(text)
	return text.Bytes(), nil
}

// assemble takes the widest unrolling for which the registers suffice.
func (isa NEON) assemble(text *bytes.Buffer, f vec.Function, constants *pool) (err error) {
	signature, err := gotypes.ParseSignature("func(" + f.Params + ")")
	if err != nil {
		return err
	}
	widest := 1
	if f.Unroll > 1 { // these vectors are short, and a sweep prefetches once a turn
		widest = max(f.Unroll, vec.CacheLine/vectorBytes)
	}
	for unroll := widest; unroll >= 1; unroll-- {
		m := newMachine(f.Lane, signature, constants)
		f.Describe(&vec.Kernel{Machine: m, Lane: f.Lane, Unroll: unroll})
		if len(m.lacking) > 0 {
			return errors.New("there is no NEON for " + m.lacking[0] + ": add it to internal/simd/gen/arm64")
		}
		m.improve()
		var physical map[reg]int
		if physical, err = m.allocate(); err == nil {
			fmt.Fprintf(text, "\n// func %s%s(%s)\nTEXT ·%[1]s%[2]s(SB), NOSPLIT, $0-%[4]d\n", f.Name, isa.Name(), f.Params, signature.Bytes())
			m.print(text, physical)
			return nil
		}
	}
	return err
}

// A pool holds a file's constant vectors, each once.
type pool [][vectorBytes]byte

func (p *pool) offset(v [vectorBytes]byte) int {
	if !slices.Contains(*p, v) {
		*p = append(*p, v)
	}
	return slices.Index(*p, v) * vectorBytes
}

func (p *pool) print(text *bytes.Buffer) {
	if len(*p) == 0 {
		return
	}
	text.WriteString("\n")
	for i, v := range *p {
		for half := 0; half < vectorBytes; half += 8 {
			fmt.Fprintf(text, "DATA constants<>+%d(SB)/8, $0x%016x\n", i*vectorBytes+half, binary.LittleEndian.Uint64(v[half:]))
		}
	}
	fmt.Fprintf(text, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", len(*p)*vectorBytes)
}
