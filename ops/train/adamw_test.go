package train_test

import (
	"math"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/train"
	"github.com/opkiln/opkiln/tensor"
)

var adam = train.AdamWParams{LearningRate: 0.125, WeightDecay: 0.25, Beta1: 0.75, Beta2: 0.9375, Epsilon: 0x1p-10}

func TestAdamWIsItsDefinition(t *testing.T) {
	tensortest.Seeds(t, 16, func(t *testing.T, r tensortest.Rand) {
		dtype, shape := tensortest.Pick(r, tensor.Float32, tensor.Float64), []int{tensortest.Pick(r, 1, 7, 500), 1 + r.IntN(50)}
		s := train.AdamState{
			Param: r.Uniform(dtype, -1, 1, shape...), Momentum: r.Uniform(dtype, -1, 1, shape...), Velocity: r.Uniform(dtype, 0.1, 1, shape...),
			Copy: r.Blank(tensor.BFloat16, shape...),
		}
		grad, p, stepped := r.Uniform(tensortest.Pick(r, tensortest.Floats...), -8, 8, shape...), adam, r.Coin()
		p.Scale = new(3.0)
		bias1, bias2 := 1-0.75*0.75, 1-0.9375*0.9375
		if stepped {
			s.Step = r.Holding(dtype, []float64{2}, 1)
		} else {
			p.Bias1, p.Bias2 = &bias1, &bias2
		}
		param, m, v := values(s.Param), values(s.Momentum), values(s.Velocity)
		for i, g := range values(grad) {
			m[i], v[i] = 0.75*m[i]+0.25*g/3, 0.9375*v[i]+0.0625*g*g/9
			param[i] = param[i]*(1-0.125*0.25) - 0.125*(m[i]/bias1)/(math.Sqrt(v[i]/bias2)+0x1p-10)
		}
		must(t, train.AdamW(r.Context(), s, grad, p))
		near(t, s.Param, param)
		near(t, s.Copy, param)
		near(t, s.Momentum, m)
		near(t, s.Velocity, v)
		if stepped {
			near(t, s.Step, []float64{3})
		}
	})
}

func TestAdamWSkipsOnlyWhatIsWhollySpoilt(t *testing.T) {
	tensortest.Seeds(t, 4, func(t *testing.T, r tensortest.Rand) {
		nan, inf, p := float32(math.NaN()), float32(math.Inf(1)), adam
		p.SkipNonFinite = true
		s := train.AdamState{Param: of([]float32{1, 2, 3}, 3), Momentum: of([]float32{4, 5, 8}, 3), Velocity: of([]float32{6, 7, -16}, 3), Step: of([]float32{inf}, 1)}
		must(t, train.AdamW(r.Context(), s, of([]float32{nan, -inf, 0}, 3), p))
		near(t, s.Param, []float64{1, 2, math.NaN()})
		near(t, s.Momentum, []float64{4, 5, 6})
		near(t, s.Velocity, []float64{6, 7, -15})
		near(t, s.Step, []float64{math.MaxFloat32})
	})
}

func TestAdamWRefuses(t *testing.T) {
	floats := func(n int) *tensor.Tensor { return zeros(tensor.Float32, n) }
	for words, spoil := range map[string]func(*train.AdamState, *train.AdamWParams){
		"Beta1":             func(_ *train.AdamState, p *train.AdamWParams) { p.Beta1 = math.NaN() },
		"Beta2":             func(_ *train.AdamState, p *train.AdamWParams) { p.Beta2 = 1.5 },
		"Epsilon":           func(_ *train.AdamState, p *train.AdamWParams) { p.Epsilon = 0 },
		"Velocity":          func(s *train.AdamState, _ *train.AdamWParams) { s.Velocity = nil },
		"4 elements":        func(s *train.AdamState, _ *train.AdamWParams) { s.Copy = floats(3) },
		"one element":       func(s *train.AdamState, _ *train.AdamWParams) { s.Step = floats(2) },
		"at least one":      func(s *train.AdamState, _ *train.AdamWParams) { s.Param = floats(0) },
		"memory of its own": func(s *train.AdamState, _ *train.AdamWParams) { s.Velocity = s.Momentum },
	} {
		s, p := train.AdamState{Param: floats(4), Momentum: floats(4), Velocity: floats(4)}, adam
		spoil(&s, &p)
		tensortest.Refused(t, train.AdamW(nil, s, floats(4), p), words)
	}
}
