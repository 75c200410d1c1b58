package x86

import (
	inst "github.com/mmcloughlin/avo/x86"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// quads returns the even or the odd 128-bit parts of a, followed by those of b.
func (m *machine) quads(a, b vec.Reg, odd int) vec.Reg {
	if m.evex {
		return m.fresh(inst.VSHUFF32X4, [2]int{0x88, 0xdd}[odd], b, a)
	}
	return m.fresh(fixed(inst.VPERM2F128), [2]int{0x20, 0x31}[odd], b, a)
}

// Permute moves 32-bit parts, which both sets can do across a whole vector.
func (m *machine) Permute(v vec.Reg, source func(lane int) int) vec.Reg {
	parts, indices := m.lane.Size()/4, make([]uint64, m.Bytes()/8)
	for i := range 2 * len(indices) {
		indices[i/2] |= uint64(source(i/parts)*parts+i%parts) << (i % 2 * 32)
	}
	return m.fresh(inst.VPERMPS, v, m.fresh(inst.VMOVUPS, m.constants.words(indices...)))
}

func (m *machine) Fold(o vec.Op, v vec.Reg) vec.Reg {
	combine := func(a, b vec.Reg) {
		v = m.NewVector()
		m.Do(o, v, a, b)
	}
	for size := m.Bytes(); size > 16; size /= 2 {
		combine(m.quads(v, v, 0), m.quads(v, v, 1))
	}
	combine(v, m.fresh(inst.VUNPCKHPD, v, v))
	if m.lane == vec.F32 {
		combine(v, m.fresh(inst.VMOVSHDUP, v))
	}
	return v
}

// Transpose takes F32 lanes. It turns each 4×4 block, then moves the blocks.
func (m *machine) Transpose(rows []vec.Reg) []vec.Reg {
	r := append([]vec.Reg(nil), rows...)
	for i := 0; i < len(r); i += 4 {
		low01, high01 := m.fresh(inst.VUNPCKLPS, r[i+1], r[i]), m.fresh(inst.VUNPCKHPS, r[i+1], r[i])
		low23, high23 := m.fresh(inst.VUNPCKLPS, r[i+3], r[i+2]), m.fresh(inst.VUNPCKHPS, r[i+3], r[i+2])
		r[i], r[i+1] = m.fresh(inst.VUNPCKLPD, low23, low01), m.fresh(inst.VUNPCKHPD, low23, low01)
		r[i+2], r[i+3] = m.fresh(inst.VUNPCKLPD, high23, high01), m.fresh(inst.VUNPCKHPD, high23, high01)
	}
	return m.transposeQuads(r, 4)
}

// transposeQuads finishes a transposition whose 128-bit blocks, of so many rows, have each been turned.
func (m *machine) transposeQuads(r []vec.Reg, rows int) []vec.Reg {
	for distance := rows; distance < len(r); distance *= 2 {
		for i := range r {
			if j := i + distance; i&distance == 0 {
				r[i], r[j] = m.quads(r[i], r[j], 0), m.quads(r[i], r[j], 1)
			}
		}
	}
	return r
}
