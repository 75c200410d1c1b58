package x86

import (
	"slices"

	inst "github.com/mmcloughlin/avo/x86"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// A pair of F32 lanes is 64 bits, and one of F64 lanes is 128.

var permute = pair{inst.VPERMILPS, inst.VPERMILPD}

func (m *machine) SplatPair(even, odd uint64) vec.Reg {
	switch {
	case m.lane == vec.F32:
		return m.fresh(inst.VBROADCASTSD, m.constants.words(odd<<32|even))
	case m.evex:
		return m.fresh(inst.VBROADCASTF64X2, m.constants.words(even, odd))
	default:
		return m.fresh(fixed(inst.VBROADCASTF128), m.constants.words(even, odd))
	}
}

func (m *machine) SwapInPairs(v vec.Reg) vec.Reg {
	return m.fresh(permute[m.lane], [2]int{0b10_11_00_01, 0b01_01_01_01}[m.lane], v)
}

func (m *machine) ReversePairs(v vec.Reg) vec.Reg {
	const backwards = 0b00_01_10_11
	switch {
	case !m.evex:
		return m.fresh(inst.VPERMPD, [2]int{backwards, 0b01_00_11_10}[m.lane], v)
	case m.lane == vec.F32:
		return m.fresh(inst.VPERMPD, v, m.fresh(inst.VMOVUPS, m.constants.words(7, 6, 5, 4, 3, 2, 1, 0)))
	default:
		return m.fresh(inst.VSHUFF64X2, backwards, v, v)
	}
}

// SpreadInPairs mostly needs no shuffle unit if it reads memory.
func (m *machine) SpreadInPairs(from any, lane int) vec.Reg {
	if at, ok := from.(vec.Addr); ok {
		from = mem(at)
	}
	switch {
	case lane == 0:
		return m.fresh(pair{inst.VMOVSLDUP, inst.VMOVDDUP}[m.lane], from)
	case m.lane == vec.F32:
		return m.fresh(inst.VMOVSHDUP, from)
	default:
		return m.fresh(inst.VPERMILPD, 0xff, from)
	}
}

func (m *machine) TransposePairs(rows []vec.Reg) []vec.Reg {
	r := slices.Clone(rows)
	if m.lane == vec.F64 {
		return m.transposeQuads(r, 1)
	}
	for i := 0; i < len(r); i += 2 {
		r[i], r[i+1] = m.fresh(inst.VUNPCKLPD, r[i+1], r[i]), m.fresh(inst.VUNPCKHPD, r[i+1], r[i])
	}
	return m.transposeQuads(r, 2)
}
