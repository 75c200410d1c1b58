package tiling

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
)

// ErrCapacity marks a tiling whose tiles do not fit the chip's memories.
var ErrCapacity = errors.New("the tiles do not fit")

// CheckMatmul returns the first of the vendor's rules that t breaks, or nil.
func CheckMatmul(chip *ir.Chip, t plain.TCubeTiling, o Operands) error {
	const longest = 1 << 16 // far beyond any memory, and no product of such numbers overflows
	t = withDefaults(t, o)
	for _, f := range []struct {
		name               string
		value, least, most int
	}{
		{"usedCoreNum", t.UsedCoreNum, 1, max(chip.Cubes, chip.Vectors)},
		{"singleCoreM", t.SingleCoreM, 1, t.M}, {"singleCoreN", t.SingleCoreN, 1, t.N}, {"singleCoreK", t.SingleCoreK, 1, min(t.Ka, t.Kb)},
		{"baseM", t.BaseM, 1, longest}, {"baseN", t.BaseN, 1, longest}, {"baseK", t.BaseK, 1, longest},
		{"stepM", t.StepM, 1, longest}, {"stepN", t.StepN, 1, longest}, {"stepKa", t.StepKa, 1, longest}, {"stepKb", t.StepKb, 1, longest},
		{"depthA1", t.DepthA1, 1, longest}, {"depthB1", t.DepthB1, 1, longest},
		{"dbL0A", t.DbL0A, 1, 2}, {"dbL0B", t.DbL0B, 1, 2}, {"dbL0C", t.DbL0C, 1, 2},
		{"isBias", t.IsBias, 0, 1}, {"iterateOrder", t.IterateOrder, 0, 1},
	} {
		if f.value < f.least || f.value > f.most {
			return fmt.Errorf("%s is %d, and must be from %d to %d", f.name, f.value, f.least, f.most)
		}
	}
	if err := checkShape(t, o); err != nil {
		return err
	}
	size := o.Elem.Format().Size
	for _, m := range []struct {
		memory  ir.Memory
		formula string
		bytes   int
	}{
		{ir.L0A, "baseM × baseK × dbL0A elements", size(t.BaseM * t.BaseK * t.DbL0A)},
		{ir.L0B, "baseN × baseK × dbL0B elements", size(t.BaseN * t.BaseK * t.DbL0B)},
		{ir.L0C, "baseM × baseN × dbL0C sums", t.BaseM * t.BaseN * t.DbL0C * sumBytes},
		{ir.BiasTable, "baseN elements of bias", t.IsBias * t.BaseN * sumBytes},
		{ir.L1, "(baseM × depthA1 + baseN × depthB1) × baseK elements and any bias", L1Bytes(t, o)},
	} {
		if room := chip.Bytes[m.memory]; m.bytes > room && room > 0 {
			return fmt.Errorf("%w: %s take %d bytes of %v, and %s has %d", ErrCapacity, m.formula, m.bytes, m.memory, chip.Name, room)
		}
	}
	return nil
}

// withDefaults fills in the fields that a tiling written by hand may leave 0, as the library takes them.
func withDefaults(t plain.TCubeTiling, o Operands) plain.TCubeTiling {
	buffers := 2
	if t.DbL0A == 1 || t.DbL0B == 1 {
		buffers = 1
	}
	t.DbL0A, t.DbL0B, t.DbL0C = cmp.Or(t.DbL0A, buffers), cmp.Or(t.DbL0B, buffers), cmp.Or(t.DbL0C, 1)
	if !o.MDL && t.StepKa == 0 && t.StepKb == 0 { // only MDL reads them
		t.StepKa, t.StepKb = max(t.DepthA1/max(t.StepM, 1), 1), max(t.DepthB1/max(t.StepN, 1), 1)
	}
	return t
}

// L1Bytes returns how much of L1 a Matmul takes.
func L1Bytes(t plain.TCubeTiling, o Operands) int {
	return o.Elem.Format().Size((t.BaseM*t.DepthA1+t.BaseN*t.DepthB1)*t.BaseK) + t.IsBias*t.BaseN*sumBytes
}

func checkShape(t plain.TCubeTiling, o Operands) error {
	depthUnit := fractal
	if !o.TransA && o.TransB {
		depthUnit = o.Elem.Format().Count(32)
	}
	pieces, kTiles := arith.CeilDiv(t.M, t.SingleCoreM)*arith.CeilDiv(t.N, t.SingleCoreN), arith.CeilDiv(t.SingleCoreK, t.BaseK)
	tilesA, tilesB := t.StepM*t.StepKa, t.StepN*t.StepKb
	switch {
	case t.BatchNum == 0 && t.UsedCoreNum != pieces && t.UsedCoreNum != pieces*arith.CeilDiv(t.Ka, t.SingleCoreK):
		return fmt.Errorf("usedCoreNum is %d, but singleCoreM and singleCoreN cut the result into %d pieces", t.UsedCoreNum, pieces)
	case t.BaseM%fractal != 0 || t.BaseN%fractal != 0:
		return fmt.Errorf("baseM and baseN are %d and %d, and must be multiples of %d", t.BaseM, t.BaseN, fractal)
	case t.BaseK%depthUnit != 0:
		return fmt.Errorf("baseK is %d, and must be a multiple of %d", t.BaseK, depthUnit)
	case t.DepthA1 != tilesA && t.DepthA1 != 2*tilesA:
		return fmt.Errorf("depthA1 is %d, and must be once or twice stepM × stepKa, which is %d", t.DepthA1, tilesA)
	case t.DepthB1 != tilesB && t.DepthB1 != 2*tilesB:
		return fmt.Errorf("depthB1 is %d, and must be once or twice stepN × stepKb, which is %d", t.DepthB1, tilesB)
	case o.MDL && (t.StepM > 1 && t.StepKa < kTiles || t.StepN > 1 && t.StepKb < kTiles):
		return fmt.Errorf("with MDL, stepM and stepN must be 1 unless stepKa and stepKb hold all %d tiles along K", kTiles)
	case o.MDL && max(t.StepKa, t.StepKb) < kTiles && t.StepKa%t.StepKb != 0 && t.StepKb%t.StepKa != 0:
		return fmt.Errorf("with MDL, one of stepKa and stepKb must divide the other, and they are %d and %d", t.StepKa, t.StepKb)
	}
	return nil
}
