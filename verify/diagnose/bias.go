package diagnose

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/compute"
)

// Bias looks for biased rounding in a result that is within its thresholds, or returns nil. As that alone fails a
// case, it asks for more than Patterns does: longer odds, and errors in far more elements than a slightly
// one-sided approximation would tip over.
func Bias(cx *compute.Context, e Evidence) (*Pattern, error) {
	const odds, leastShare = 1e-6, 1.0 / 8
	f, err := newFailure(cx, e)
	if err != nil {
		return nil, err
	}
	return f.biasedRounding(f.format.epsilon(), odds, leastShare), nil
}

// biasedRounding tells if the errors are no more than roundings to that epsilon, and nearly all go one way.
// At least the given share of the elements that are not 0 must have one.
func (f *Failure) biasedRounding(epsilon, odds, leastShare float64) *Pattern {
	switch t := f.tallyRoundings(epsilon); {
	case t.gross, t.inexact == 0, float64(t.inexact) < leastShare*float64(t.exact+t.inexact):
		return nil
	case t.exact == 0 && !f.format.isFloat: // every index is off by one
		return nil
	}
	n, below, inward := 0, 0, 0
	for p := range f.differingPairs() {
		if p.r != p.b {
			n++
		}
		if p.r < p.b {
			below++
		}
		if math.Abs(p.r) < math.Abs(p.b) {
			inward++
		}
	}
	counts := []int{inward, n - inward, below, n - below}
	most := slices.Max(counts)
	if 10*most < 9*n || float64(len(counts))*math.Exp(logChoose(n, most)-float64(n)*math.Ln2) > odds {
		return nil
	}
	direction := [...]string{"toward zero", "away from zero", "downward", "upward"}[slices.Index(counts, most)]
	return patternf(BiasedRounding, "rounding is biased %s: the errors are in the last bits, and %d of %d distinct ones go that way", direction, most, n)
}

// A tally counts the elements that are exact, but for zeros, and those that are not.
type tally struct {
	exact, inexact int
	gross          bool // an error is too large for a rounding, so the counts were given up
}

func (f *Failure) tallyRoundings(epsilon float64) (all tally) {
	least, share := math.Ldexp(epsilon, f.format.minExponent), lastBits*epsilon*f.growth()
	if !f.format.isFloat {
		least = 1
	}
	least = max(least, share*f.tolerance.typical)
	for _, part := range sweep(f, func(part *tally, k block) {
		t := *part
		for i := 0; i < len(k.sizes) && !t.gross; i++ {
			size, d := k.sizes[i], k.distances[i]
			t.exact, t.inexact = t.exact+int(bit(d == 0)&bit(size != 0)), t.inexact+int(bit(d > 0))
			t.gross = d > math.MaxFloat64 || d > larger(least, share*size)
		}
		*part = t
	}) {
		all = tally{all.exact + part.exact, all.inexact + part.inexact, all.gross || part.gross}
	}
	return all
}

// A pair is a scalar of the baseline, and that of the result.
type pair struct{ b, r float64 }

// differingPairs returns those of the first elements that are not exact.
func (f *Failure) differingPairs() map[pair]bool {
	const enough = 4096 // distinct differences, to see a bias
	pairs := map[pair]bool{}
	for i := 0; i < f.n && len(pairs) < enough; i++ {
		if b, r := f.expected(i), f.got(i); distance(b, r) > 0 {
			pairs[pair{real(b), real(r)}], pairs[pair{imag(b), imag(r)}] = true, true
		}
	}
	return pairs
}
