package tiling_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/tiling"
	"github.com/opkiln/opkiln/tensor"
)

func TestMatmulTilesAnyProblemLegally(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	length, coin := func() int { return 1 + random.IntN(1<<random.IntN(31)) }, func() bool { return random.IntN(2) == 0 }
	for range 5000 {
		chip, elem := ir.Chips[random.IntN(len(ir.Chips))], []tensor.DType{tensor.Int4x2, tensor.Int8, tensor.Float16, tensor.Float32}[random.IntN(4)]
		p := tiling.Product{
			Operands: tiling.Operands{Elem: elem, TransA: coin(), TransB: coin(), MDL: coin()},
			M:        length(), N: length(), K: length(), Bias: coin(), Cores: 1 + random.IntN(70),
		}
		if got, err := tiling.Matmul(chip, p); err != nil || got.UsedCoreNum > p.Cores {
			t.Fatalf("%+v on %s: %v, with %d cores", p, chip.Name, err, got.UsedCoreNum)
		}
	}
}

func TestAHandWrittenTilingMayLeaveOutWhatOnlyMDLReads(t *testing.T) {
	short := plain.TCubeTiling{
		UsedCoreNum: 1, M: 32, N: 32, Ka: 96, Kb: 96, SingleCoreM: 32, SingleCoreN: 32, SingleCoreK: 96,
		BaseM: 32, BaseN: 32, BaseK: 32, DepthA1: 3, DepthB1: 1, StepM: 1, StepN: 1,
	}
	if err := tiling.CheckMatmul(ir.A2, short, tiling.Operands{Elem: tensor.Float16}); err != nil {
		t.Error(err)
	}
}

func TestCheckNamesTheBrokenRule(t *testing.T) {
	operands := tiling.Operands{Elem: tensor.Float16, MDL: true}
	good, err := tiling.Matmul(ir.A2, tiling.Product{Operands: operands, M: 4096, N: 4096, K: 4096, Bias: true})
	if err != nil || good.UsedCoreNum != 24 || good.BaseM != 128 || good.BaseN != 256 || good.BaseK != 64 {
		t.Fatalf("a large product gets %+v, %v", good, err)
	}
	for rule, change := range map[string]func(*plain.TCubeTiling){
		"dbL0A is 3":         func(t *plain.TCubeTiling) { t.DbL0A = 3 },
		"stepKa is 0":        func(t *plain.TCubeTiling) { t.StepKa, t.StepKb = 0, 0 },
		"bytes of L0A":       func(t *plain.TCubeTiling) { t.DbL0A, t.DbL0B, t.BaseK = 0, 0, 144 },
		"into 24 pieces":     func(t *plain.TCubeTiling) { t.UsedCoreNum = 23 },
		"multiples of 16":    func(t *plain.TCubeTiling) { t.BaseM = 100 },
		"bytes of L0B":       func(t *plain.TCubeTiling) { t.BaseK = 80 },
		"bytes of L0C":       func(t *plain.TCubeTiling) { t.DbL0C = 2 },
		"bytes of L1":        func(t *plain.TCubeTiling) { t.StepKb, t.DepthB1 = 3*t.StepKb, 3*t.DepthB1 },
		"depthA1 is 7":       func(t *plain.TCubeTiling) { t.DepthA1 = 7 },
		"stepN must be 1":    func(t *plain.TCubeTiling) { t.StepM = 2 },
		"must divide the ot": func(t *plain.TCubeTiling) { t.StepKa, t.DepthA1 = 3, 3 },
	} {
		bad := good
		change(&bad)
		if err := tiling.CheckMatmul(ir.A2, bad, operands); err == nil || !strings.Contains(err.Error(), rule) {
			t.Errorf("expected %q, got %v", rule, err)
		}
	}
}
