package train_test

import (
	"math"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/train"
	"github.com/opkiln/opkiln/tensor"
)

func targets(r tensortest.Rand, rows, classes int) *tensor.Tensor {
	return r.Uniform(tensor.Int32, 0, float64(classes)+0.49, rows)
}

func TestFocalLossIsItsDefinition(t *testing.T) {
	tensortest.Seeds(t, 30, func(t *testing.T, r tensortest.Rand) {
		dtype, classes := tensortest.Pick(r, tensortest.Floats...), tensortest.Pick(r, 1, 3, 80, 2500)
		rows := 1 + r.IntN(20000/classes)
		x, target := r.Uniform(dtype, -5, 5, rows, classes), targets(r, rows, classes)
		p := train.FocalParams{Alpha: 0.25, Gamma: tensortest.Pick(r, 0, 1.5, 2), Reduction: tensortest.Pick(r, train.None, train.None, train.Sum, train.Mean)}
		var weights []float64
		if r.Coin() {
			p.Weight = r.Uniform(dtype, 0.5, 2, classes)
			weights = values(p.Weight)
		}
		want, wanted, total := values(x), values(target), 0.0
		for i, logit := range want {
			s, class := 1/(1+math.Exp(-logit)), int(wanted[i/classes])
			if want[i] = -0.75 * math.Pow(s, p.Gamma) * math.Log(1-s); i%classes == class {
				want[i] = -0.25 * math.Pow(1-s, p.Gamma) * math.Log(s)
			}
			if class < len(weights) {
				want[i] *= weights[class]
			}
			total += want[i]
		}
		dst := tensortest.Pick(r, nil, x, r.Blank(dtype, rows, classes))
		if p.Reduction != train.None {
			dst, want = nil, []float64{total / map[train.Reduction]float64{train.Sum: 1, train.Mean: float64(rows)}[p.Reduction]}
		}
		got, err := train.FocalLoss(r.Context(), dst, x, target, p)
		must(t, err)
		near(t, got, want)
	})
}

func TestFocalLossBackwardIsTheDerivative(t *testing.T) {
	tensortest.Seeds(t, 10, func(t *testing.T, r tensortest.Rand) {
		x, target := dense(r, -6, 6, 9, 4), targets(r, 9, 4)
		p := train.FocalParams{Alpha: 0.3, Gamma: tensortest.Pick(r, 0, 0.5, 2), Reduction: tensortest.Pick(r, train.Sum, train.Mean), Weight: dense(r, 1, 2, 4)}
		got, err := train.FocalLossBackward(nil, nil, x, target, p)
		must(t, err)
		tensortest.Close(t, got, slopes(x, func() float64 { return values(tensor.Must(train.FocalLoss(nil, nil, x, target, p)))[0] }), 1e-8)
	})
}

func TestFocalLossAtExtremes(t *testing.T) {
	inf := float32(math.Inf(1))
	x, target := of([]float32{-inf, inf, 200, -200, float32(math.NaN())}, 1, 5), of([]int32{5}, 1)
	for _, cx := range []*compute.Context{nil, {Reference: true}} {
		near(t, tensor.Must(train.FocalLoss(cx, nil, x, target, train.FocalParams{})), []float64{0, 1022 * math.Ln2, 200, 0, math.NaN()})
		near(t, tensor.Must(train.FocalLoss(cx, nil, x, target, train.FocalParams{Gamma: 2, Float32Floor: true})), []float64{0, 126 * math.Ln2, 126 * math.Ln2, 0, math.NaN()})
		near(t, tensor.Must(train.FocalLossBackward(cx, nil, x, target, train.FocalParams{Gamma: 2})), []float64{0, 1, 1, 0, math.NaN()})
	}
	near(t, tensor.Must(train.FocalLoss(nil, nil, zeros(tensor.Float32, 3, 0), zeros(tensor.Int32, 3), train.FocalParams{Reduction: train.Mean})), []float64{0})
}

func TestFocalTotalOnAnyThreads(t *testing.T) {
	r := tensortest.NewRand(1)
	x, target := r.Uniform(tensor.Float64, -4, 4, 1000, 70), targets(r, 1000, 70)
	tensortest.SameOnAnyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) {
		return train.FocalLoss(cx, nil, x, target, train.FocalParams{Alpha: 0.25, Gamma: 2, Reduction: train.Sum})
	})
}

func TestFocalLossRefuses(t *testing.T) {
	x := zeros(tensor.Float32, 2, 3)
	refused := func(target []int32, p train.FocalParams, words ...string) {
		t.Helper()
		tensortest.Refused(t, errOf(train.FocalLoss(nil, nil, x, of(target, len(target)), p)), words...)
	}
	refused([]int32{0, 4}, train.FocalParams{}, "target", "4 in row 1")
	refused([]int32{-1, 0}, train.FocalParams{}, "target", "-1 in row 0")
	refused([]int32{0}, train.FocalParams{}, "target", "shape")
	refused([]int32{0, 0}, train.FocalParams{Gamma: -1}, "Gamma")
	refused([]int32{0, 0}, train.FocalParams{Reduction: 3}, "Reduction")
	refused([]int32{0, 0}, train.FocalParams{Weight: zeros(tensor.Float32, 2)}, "Weight")
}
