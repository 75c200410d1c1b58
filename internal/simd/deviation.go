package simd

import (
	"math"

	"github.com/opkiln/opkiln/internal/memory"
)

// deviationKernels reduce baselines b and results r, whose length is a multiple of widestF64.
// out receives the fields of what the method of the same name gives.
type deviationKernels struct {
	deviations func(out, b, r, parity []float64, cutoff, delta float64)
	balances   func(out, b, r, parity []float64, floor float64)
	divergence func(out, b, r []float64, floor, scaleB, scaleR float64)
}

// widestF64 is the most float64 lanes of any instruction set.
const widestF64 = 8

// parity tells the even lanes from the odd ones.
var parity = []float64{0, 1, 0, 1, 0, 1, 0, 1}

func plainDeviations() deviationKernels {
	return deviationKernels{
		func(out, b, r, _ []float64, cutoff, delta float64) {
			s := memory.Cast[Deviation](out)
			s[0], s[1] = NoDeviation(), NoDeviation()
			addDeviations(s, b, r, cutoff, delta)
		},
		func(out, b, r, _ []float64, floor float64) {
			clear(out)
			addBalances(memory.Cast[Balance](out), b, r, floor)
		},
		func(out, b, r []float64, floor, scaleB, scaleR float64) {
			out[0] = divergenceGo(b, r, floor, scaleB, scaleR)
		},
	}
}

// Deviation sums up how far results r lie from baselines b. Below, d = |r − b|.
type Deviation struct {
	SumD, SumB   float64 // Σd and Σ|b|
	SumD2, SumB2 float64 // Σd² and Σb²
	MaxD         float64
	MaxRatio     float64 // see Ratio
	MaxB, MinB   float64 // signed
}

// NoDeviation returns the Deviation of no elements.
func NoDeviation() Deviation { return Deviation{MaxB: math.Inf(-1), MinB: math.Inf(1)} }

// Ratio returns d/(|b| + delta), or d where |b| < cutoff.
func Ratio(b, d, cutoff, delta float64) float64 {
	if math.Abs(b) < cutoff {
		return d
	}
	return d / (math.Abs(b) + delta)
}

// Add takes in one baseline and the distance of its result.
func (s *Deviation) Add(b, d, cutoff, delta float64) {
	s.Merge(&Deviation{d, math.Abs(b), d * d, b * b, d, Ratio(b, d, cutoff, delta), b, b})
}

// Merge takes in the elements of t.
func (s *Deviation) Merge(t *Deviation) {
	s.SumD += t.SumD
	s.SumB += t.SumB
	s.SumD2 += t.SumD2
	s.SumB2 += t.SumB2
	s.MaxD = max(s.MaxD, t.MaxD)
	s.MaxRatio = max(s.MaxRatio, t.MaxRatio)
	s.MaxB = max(s.MaxB, t.MaxB)
	s.MinB = min(s.MinB, t.MinB)
}

// Deviations reduces the even and the odd positions of b and r apart, which are the two parts of
// complex numbers. A NaN or an infinity makes SumD non-finite and leaves the other fields unspecified.
func (k *deviationKernels) Deviations(out *[2]Deviation, b, r []float64, cutoff, delta float64) {
	n := len(b) &^ (widestF64 - 1)
	k.deviations(memory.Cast[float64](out[:]), b[:n], r[:n], parity, cutoff, delta)
	addDeviations(out[:], b[n:], r[n:], cutoff, delta)
}

func addDeviations(s []Deviation, b, r []float64, cutoff, delta float64) {
	for i, v := range b {
		s[i&1].Add(v, math.Abs(r[i]-v), cutoff, delta)
	}
}

// Balance holds the sums that treat baselines b and results r alike.
type Balance struct {
	SumShare, MaxShare float64 // of |r − b|/(|b| + |r|), with 0/0 = 0
	MassB, MassR       float64 // Σ max(|b|, floor) and Σ max(|r|, floor)
}

// Merge takes in the elements of t.
func (s *Balance) Merge(t *Balance) {
	s.SumShare += t.SumShare
	s.MaxShare = max(s.MaxShare, t.MaxShare)
	s.MassB += t.MassB
	s.MassR += t.MassR
}

// Balances reduces the even and the odd positions of b and r apart. All values must be finite.
func (k *deviationKernels) Balances(out *[2]Balance, b, r []float64, floor float64) {
	n := len(b) &^ (widestF64 - 1)
	k.balances(memory.Cast[float64](out[:]), b[:n], r[:n], parity, floor)
	addBalances(out[:], b[n:], r[n:], floor)
}

func addBalances(s []Balance, b, r []float64, floor float64) {
	for i, v := range b {
		x, y := math.Abs(v), math.Abs(r[i])
		share := math.Abs(r[i]-v) / max(x+y, math.SmallestNonzeroFloat64)
		s[i&1].Merge(&Balance{share, share, max(x, floor), max(y, floor)})
	}
}

// Divergence sets out to Σ (p − q)·ln(p/q) for p = max(|b|, floor)·scaleB and q = max(|r|, floor)·scaleR.
// All values must be finite.
func (k *deviationKernels) Divergence(out *[1]float64, b, r []float64, floor, scaleB, scaleR float64) {
	n := len(b) &^ (widestF64 - 1)
	k.divergence(out[:], b[:n], r[:n], floor, scaleB, scaleR)
	out[0] += divergenceGo(b[n:], r[n:], floor, scaleB, scaleR)
}

func divergenceGo(b, r []float64, floor, scaleB, scaleR float64) (sum float64) {
	for i, v := range b {
		p, q := float64(max(math.Abs(v), floor)*scaleB), float64(max(math.Abs(r[i]), floor)*scaleR)
		sum += (p - q) * math.Log(p/q)
	}
	return sum
}
