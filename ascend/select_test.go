package ascend_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

func holds(mode ascend.CmpMode, x, y float64) bool {
	return !math.IsNaN(x) && !math.IsNaN(y) && []bool{x < y, x > y, x == y, x <= y, x >= y, x != y}[mode]
}

func (m image) setBit(slot, i int, on bool) {
	if m[slot*slotBytes+i/8] &^= 1 << (i % 8); on {
		m[slot*slotBytes+i/8] |= 1 << (i % 8)
	}
}

func checkCompare[T ascend.Element](t *testing.T, chip *ir.Chip) {
	f, r := formatOf[T](), rand.New(rand.NewPCG(3, 3))
	before := newImage().draw(r, f, 1, 0.5).draw(r, f, 2, 0.5)
	for i := range 18 {
		mode, c, want := ascend.CmpMode(i/3), drawChoice(r, laneForm(i%3), f, f, f), slices.Clone(before)
		if c.form == byCount {
			c.n = c.repeats * c.width
		}
		for lane := range c.repeats * c.width { // whatever the mask
			x, y := c.index(1, f, lane/c.width, lane%c.width), c.index(2, f, lane/c.width, lane%c.width)
			want.setBit(0, lane, holds(mode, before.get(f, 1, x), before.get(f, 2, y)))
			want.setBit(3, lane, holds(mode, before.get(f, 1, x), 0))
		}
		got := before.after(t, chip, func(k *ascend.Builder, ub ubBytes) {
			ascend.Compare(slot[uint8](ub, 0), slot[T](ub, 1), slot[T](ub, 2), mode, c.how(k, 2)...)
			ascend.CompareScalar(slot[uint8](ub, 3), slot[T](ub, 1), 0, mode, c.how(k, 1)...)
		})
		got.expect(t, want, numfmt.U8, 0, c)
		got.expect(t, want, numfmt.U8, 3, c)
	}
}

func TestCompareLaneByLane(t *testing.T) {
	checkCompare[float32](t, ir.A2)
	checkCompare[ascend.Half](t, ir.A2)
	checkCompare[int16](t, ir.Ascend950)
}

func checkSelect[T ascend.Element](t *testing.T) {
	f, r := formatOf[T](), rand.New(rand.NewPCG(4, 4))
	before := newImage().draw(r, f, 1, 0.1).draw(r, f, 2, 0.1).draw(r, numfmt.U8, 3, 0).put(f, 4, 0, 7).put(numfmt.U32, 4, 8, 3*slotBytes)
	for i := range 6 * laneForms {
		mode, c, want := ascend.SelMode(i%3), drawChoice(r, i%laneForms, f, f, f), slices.Clone(before)
		for repeat, lane := range c.active {
			bit, x := lane, before.get(f, 2, c.index(2, f, repeat, lane))
			if mode != ascend.VselCmpMaskSPR {
				bit += repeat * c.width
			}
			if before[3*slotBytes+bit/8]>>(bit%8)&1 != 0 {
				x = before.get(f, 1, c.index(1, f, repeat, lane))
			} else if mode == ascend.VselTensorScalarMode {
				x = 7
			}
			want.put(f, 0, c.index(0, f, repeat, lane), x)
		}
		before.after(t, ir.A2, func(k *ascend.Builder, ub ubBytes) {
			second := []ascend.Value{slot[T](ub, 2), 7, slot[T](ub, 2)}[mode]
			ascend.Select(slot[T](ub, 0), slot[uint8](ub, 3), slot[T](ub, 1), second, mode, c.how(k, 2)...)
		}).expect(t, want, f, 0, c)
		if c.form < byRegister {
			continue
		}
		before.after(t, ir.A2, func(k *ascend.Builder, ub ubBytes) {
			ascend.SetCmpMask([]ubBytes{slot[uint8](ub, 3), slot[uint8](ub, 4), slot[uint8](ub, 4).From(32)}[mode])
			if params := c.how(k, 2)[2].(ascend.BinaryRepeatParams); mode == ascend.VselTensorScalarMode {
				ascend.SelectRegisterScalar(slot[T](ub, 0), slot[uint8](ub, 3), slot[T](ub, 1), c.repeats, params)
			} else {
				ascend.SelectByRegister(slot[T](ub, 0), slot[T](ub, 1), slot[T](ub, 2), mode, c.repeats, params)
			}
		}).expect(t, want, f, 0, c)
	}
}

func TestSelectLaneByLane(t *testing.T) {
	checkSelect[float32](t)
	checkSelect[ascend.Half](t)
}

func TestCompareToRegister(t *testing.T) {
	got := newImage().put(numfmt.F32, 1, 0, 1, 5, 1, 1).put(numfmt.F32, 2, 0, 2, 2, 2, 2).after(t, ir.A2, func(_ *ascend.Builder, ub ubBytes) {
		ascend.CompareToRegister(slot[float32](ub, 1), slot[float32](ub, 2), ascend.CmpLT, 3, ascend.BinaryRepeatParams{})
		ascend.GetCmpMask(ub)
	})
	got.expect(t, newImage().put(numfmt.U64, 0, 0, 0b101, 0), numfmt.U8, 0, "bits")
}
