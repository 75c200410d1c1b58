package tiling

import (
	"cmp"
	"fmt"
	"math"

	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

const (
	fractal  = 16
	sumBytes = 4
)

// Operands is what a tiling must know of a Matmul's types.
type Operands struct {
	Elem           tensor.DType // of A and B
	TransA, TransB bool
	MDL            bool // the config has DoMultiDataLoad
}

// A Product is M×K by K×N.
type Product struct {
	Operands
	M, N, K int
	Bias    bool
	// Cores is the most that may share the work: vector cores in a mixed kernel, and else cube cores.
	// The default is the chip's cube cores.
	Cores int
}

// Matmul returns a legal tiling, which a kernel takes as its TCubeTiling. It shares the result among
// the cores so that the busiest has the least to do, and double-buffers L1, L0A and L0B.
// Core i has piece i%rows along M and i/rows along N, where rows is M/SingleCoreM rounded up.
func Matmul(chip *ir.Chip, p Product) (plain.TCubeTiling, error) {
	if min(p.M, p.N, p.K) < 1 || max(p.M, p.N, p.K) > math.MaxInt32 || p.Cores < 0 || p.Elem.Format() == 0 {
		return plain.TCubeTiling{}, fmt.Errorf("tiling: cannot share a product of %d×%d by %d×%d in %v among %d cores", p.M, p.K, p.K, p.N, p.Elem, p.Cores)
	}
	t := plain.TCubeTiling{M: p.M, N: p.N, Ka: p.K, Kb: p.K, SingleCoreK: p.K, IsBias: int(ir.Truth(p.Bias))}
	t.SingleCoreM, t.SingleCoreN = p.share(min(cmp.Or(p.Cores, chip.Cubes), max(chip.Cubes, chip.Vectors)))
	t.UsedCoreNum = arith.CeilDiv(p.M, t.SingleCoreM) * arith.CeilDiv(p.N, t.SingleCoreN)

	unit, format := p.unit(), p.Elem.Format()
	t.BaseM, t.BaseN = min(arith.AlignUp(t.SingleCoreM, unit), 128), min(arith.AlignUp(t.SingleCoreN, unit), 256)
	deepest := format.Count(min(chip.Bytes[ir.L0A]/t.BaseM, chip.Bytes[ir.L0B]/t.BaseN) / 2)
	t.BaseK = min(arith.AlignUp(p.K, unit), max(deepest/unit, 1)*unit)
	t.DbL0A, t.DbL0B, t.DbL0C = 2, 2, min(2, chip.Bytes[ir.L0C]/(t.BaseM*t.BaseN*sumBytes))

	room := (chip.Bytes[ir.L1] - t.BaseN*sumBytes) / format.Size((t.BaseM+t.BaseN)*t.BaseK)
	steps := max(1, min(arith.CeilDiv(p.K, t.BaseK), room/2))
	t.StepM, t.StepN, t.StepKa, t.StepKb, t.DepthA1, t.DepthB1 = 1, 1, steps, steps, 2*steps, 2*steps
	return t, CheckMatmul(chip, t, p.Operands)
}

// unit is a length that suits any axis of a tile.
func (o Operands) unit() int { return max(fractal, o.Elem.Format().Count(32)) }

// share returns each core's piece of the result. A piece costs its products, and the loads of its two operands.
func (p Product) share(cores int) (m, n int) {
	const productsPerLoad = 64 // that the cube makes while one element comes from GM
	best := math.Inf(1)
	for down := 1; down <= cores; down++ {
		rows, cols := arith.AlignUp(arith.CeilDiv(p.M, down), p.unit()), arith.AlignUp(arith.CeilDiv(p.N, cores/down), p.unit())
		if cost := float64(rows)*float64(cols) + productsPerLoad*float64(rows+cols); cost < best {
			best, m, n = cost, min(rows, p.M), min(cols, p.N)
		}
	}
	return m, n
}
