package arm64

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// A vector is two pairs of F32 lanes, or one of F64 lanes.

// element returns Arm's name for one lane of a register.
func (m *machine) element(lane int) string { return fmt.Sprintf(".%c[%d]", "sd"[m.lane], lane) }

// spread copies one lane to all.
func (m *machine) spread(v reg, lane int) reg {
	text := "dup v{0}" + [...]string{".4s", ".2d"}[m.lane] + ", v{1}" + m.element(lane)
	word := uint32(0x4e000400 | (2*lane+1)*m.lane.Size()<<16)
	return m.emit(instruction{kind: spreading, text: text, word: word, dst: m.newReg(vectorClass), args: []reg{v}, at: lane})
}

func (m *machine) Permute(v vec.Reg, source func(lane int) int) vec.Reg {
	const ones, ascending = 0x0101010101010101, 0x0706050403020100
	return m.fresh(tbl, as[reg](v), m.constant(func(lane int) uint64 { return uint64(source(lane)*m.lane.Size())*ones + ascending }))
}

func (m *machine) Fold(o vec.Op, v vec.Reg) vec.Reg {
	total := as[reg](v)
	if neighbours, known := pairwise[o]; known {
		for n := m.Lanes(); n > 1; n /= 2 {
			total = m.fresh(neighbours, total, total)
		}
		return total
	}
	folded := m.NewVector()
	if m.Do(o, folded, v, m.SwapInPairs(v)); m.Lanes() > 2 {
		m.Do(o, folded, folded, m.ReversePairs(folded))
	}
	return folded
}

func (m *machine) Totals(n int, row func(i int) vec.Reg) vec.Reg {
	return vec.MergeRows(m, n, row, func(a, b vec.Reg, _ int) vec.Reg { return m.fresh(pairwise[vec.Add], as[reg](a), as[reg](b)) })
}

// turn transposes the 2×2 blocks of two rows, whose elements have the size of a type.
func (m *machine) turn(size vec.Type, a, b vec.Reg) (upper, lower vec.Reg) {
	half := func(o opcode) reg { return m.emit(o.on(size, m.newReg(vectorClass), as[reg](a), as[reg](b))) }
	return half(trn[0]), half(trn[1])
}

func (m *machine) Transpose(rows []vec.Reg) []vec.Reg {
	r := make([]vec.Reg, len(rows))
	for i := 0; i < len(r); i += 2 {
		r[i], r[i+1] = m.turn(m.lane, rows[i], rows[i+1])
	}
	for i := 0; i+2 < len(r); i++ {
		r[i], r[i+2] = m.turn(vec.F64, r[i], r[i+2])
	}
	return r
}

func (m *machine) TransposePairs(rows []vec.Reg) []vec.Reg {
	if m.lane == vec.F64 {
		return []vec.Reg{m.move(m.newReg(vectorClass), as[reg](rows[0]))}
	}
	upper, lower := m.turn(vec.F64, rows[0], rows[1])
	return []vec.Reg{upper, lower}
}

func (m *machine) SwapInPairs(v vec.Reg) vec.Reg {
	if m.lane == vec.F64 {
		return m.fresh(swapHalves, as[reg](v), as[reg](v))
	}
	return m.fresh(rev64, as[reg](v))
}

func (m *machine) ReversePairs(v vec.Reg) vec.Reg {
	if m.lane == vec.F64 {
		return m.move(m.newReg(vectorClass), as[reg](v))
	}
	return m.fresh(swapHalves, as[reg](v), as[reg](v))
}

func (m *machine) SpreadInPairs(from any, lane int) vec.Reg {
	if at, ok := from.(vec.Addr); ok {
		from = m.Load(m.lane, at, nil)
	}
	if m.lane == vec.F64 {
		return m.spread(as[reg](from), lane)
	}
	return m.fresh(trn[lane], as[reg](from), as[reg](from))
}
