package x86

import (
	inst "github.com/mmcloughlin/avo/x86"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

func (m *machine) Totals(n int, row func(i int) vec.Reg) vec.Reg {
	return vec.MergeRows(m, n, row, func(a, b vec.Reg, rows int) vec.Reg { return m.mergeSums(a, b, rows*m.lane.Size()) })
}

// mergeSums halves the number of partial sums in two vectors, which have them in units of so many bytes, and packs both into one.
func (m *machine) mergeSums(a, b vec.Reg, unit int) vec.Reg {
	var low, high vec.Reg
	switch unit {
	case 4:
		low, high = m.fresh(inst.VUNPCKLPS, b, a), m.fresh(inst.VUNPCKHPS, b, a)
	case 8:
		low, high = m.fresh(inst.VUNPCKLPD, b, a), m.fresh(inst.VUNPCKHPD, b, a)
	default:
		low, high = m.quads(a, b, 0), m.quads(a, b, 1)
	}
	sum := m.NewVector()
	m.Do(vec.Add, sum, low, high)
	return sum
}
