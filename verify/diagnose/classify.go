package diagnose

import (
	"bytes"
	"math"

	"github.com/opkiln/opkiln/verify/judge"
)

// A tolerance turns criteria on a whole tensor into a bound for each element.
type tolerance struct {
	typical  float64 // the baseline's mean magnitude
	mixed    float64 // a share of scale
	relative float64 // a share of the element alone
	absolute float64
	noise    float64 // a share of scale that is allowed whatever the others say
}

// scale is what an element's error is measured against. Terms that cancel leave an error of their own size, not the sum's.
func (t *tolerance) scale(size float64) float64 { return size/2 + t.typical/2 }

// at returns how far off an element of that magnitude may be.
func (t *tolerance) at(size float64) float64 {
	if !(size <= math.MaxFloat64) {
		return 0
	}
	scale := t.scale(size)
	return larger(smaller(smaller(t.mixed*scale, t.relative*size), t.absolute), t.noise*scale)
}

const (
	loosest = 0.05 // under a looser threshold anything would resemble anything
	// Beside errors that are grossErrors times larger, up to roundings units in the last place are noise.
	grossErrors, roundings = 1024, 256
)

// deriveTolerance completes the tolerance from the criteria and the worst error.
func (f *Failure) deriveTolerance() {
	t := &f.tolerance
	t.mixed, t.relative, t.absolute = loosest, math.MaxFloat64, math.MaxFloat64
	if judge.Discrete(f.Baseline.DType()) {
		t.absolute = 0
		return
	}
	bounded := false
	for _, c := range f.Criteria {
		threshold := 0.0 // for one that nothing can meet, as a negative one
		if c.Threshold > 0 {
			threshold = c.Threshold
		}
		switch {
		case c.Advisory || c.OfLargest || c.Formula == judge.Diff4 || c.Formula == judge.DiffKL:
			continue
		case c.Formula == judge.Diff3Abs:
			t.absolute = min(t.absolute, threshold)
		case c.Formula == judge.Diff3 || c.Formula == judge.SMAXAPE:
			t.relative = min(t.relative, threshold)
		default:
			t.mixed = min(t.mixed, threshold)
		}
		bounded = true
	}
	if !bounded {
		t.mixed = judge.StaticThreshold
	}
	if f.format.isFloat {
		t.noise = min(f.worst/grossErrors, roundings*f.format.epsilon(), loosest/5)
	}
}

// meanSize returns the baseline's mean magnitude, with zeros for what is not finite.
func (f *Failure) meanSize() (mean float64) {
	share := 1 / float64(f.n) // a sum could overflow
	for _, part := range sweep(f, func(part *float64, k block) {
		sum := 0.0
		for _, size := range k.sizes {
			if size <= math.MaxFloat64 {
				sum += float64(size * share)
			}
		}
		*part += sum
	}) {
		mean += part
	}
	return mean
}

// worstError returns the largest error, as a share of its scale.
func (f *Failure) worstError() (worst float64) {
	for _, part := range sweep(f, func(part *float64, k block) {
		worst := *part
		for i, d := range k.distances {
			switch scale := f.tolerance.scale(k.sizes[i]); {
			case d > math.MaxFloat64:
				worst = d
			case d > worst*scale || scale == 0 && d > 0:
				worst = d / scale
			}
		}
		*part = worst
	}) {
		worst = max(worst, part)
	}
	return worst
}

// maxProbes is how many wrong elements a theory is tried on, before it is checked on all.
const maxProbes = 128

func (f *Failure) classify() {
	f.wrong, f.telling = newBitmap(f.n), newBitmap(f.n)
	sweep(f, func(_ *struct{}, k block) {
		for lo := 0; lo < len(k.sizes); lo += 64 {
			hi, word := min(lo+64, len(k.sizes)), (k.start+lo)/64
			wrong, right := f.tolerance.sort(k.sizes[lo:hi], k.distances[lo:hi])
			wrong |= f.wrongByBits(k.start+lo, k.sizes[lo:hi])
			f.wrong[word], f.telling[word] = wrong, wrong|right
		}
	})
	f.wrongs = f.wrong.count(0, f.n)
	for k, at, rank := 0, 0, 0; k < min(f.wrongs, maxProbes); k++ {
		next := max((k*f.wrongs+maxProbes-1)/maxProbes, k)
		at, rank = f.wrong.nth(at, next-rank), next
		f.probes = append(f.probes, at)
	}
}

// sort returns a bit for each of up to 64 elements: whether it is wrong, and whether it is right even by its own size.
func (t *tolerance) sort(sizes, distances []float64) (wrong, right uint64) {
	share, distances := max(t.mixed, t.noise), distances[:len(sizes)]
	for i := len(sizes) - 1; i >= 0; i-- {
		size, d := sizes[i], distances[i]
		scale := t.scale(size)
		allowed := share * scale // what at gives, unless another bound is tighter
		if !(allowed <= t.relative*size && allowed <= t.absolute) {
			allowed = t.at(size)
		}
		wrong, right = 2*wrong+bit(d > allowed), 2*right+bit(size > allowed)&bit(d*scale <= allowed*size)
	}
	return wrong, right
}

// bit is 1 for true. It compiles to no branch, which errors would often mispredict.
func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// wrongByBits is the first result of sort for what no distance shows: integers that float64 does not hold,
// and poison where a NaN is expected. The elements are those from start on.
func (f *Failure) wrongByBits(start int, sizes []float64) (wrong uint64) {
	for i, size := range sizes {
		if size < 1<<53 {
			continue
		}
		differs := !bytes.Equal(element(f.Baseline, start+i), element(f.Result, start+i))
		wrong |= bit(differs && (!f.format.isFloat || math.IsNaN(size) && f.untouched(start+i))) << i
	}
	return wrong
}

// untouched reports whether an element has the bits that it had before the run.
func (f *Failure) untouched(i int) bool {
	return f.Before != nil && bytes.Equal(element(f.Result, i), element(f.Before, i%f.Before.Len()))
}
