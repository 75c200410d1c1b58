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
	return max(min(t.mixed*t.scale(size), t.relative*size, t.absolute), t.noise*t.scale(size))
}

const (
	loosest = 0.05 // under a looser threshold anything would resemble anything
	// Beside errors that are grossErrors times larger, up to roundings units in the last place are noise.
	grossErrors, roundings = 1024, 256
)

func (f *Failure) derivedTolerance() tolerance {
	t := tolerance{typical: f.typical, mixed: loosest, relative: math.MaxFloat64, absolute: math.MaxFloat64}
	for i := 0; i < f.n && f.typical == 0; i++ {
		if b := f.expected(i); finite(b) {
			t.typical += magnitude(b) / float64(f.n)
		}
	}
	if judge.Discrete(f.Baseline.DType()) {
		t.absolute = 0
		return t
	}
	bounded := false
	for _, c := range f.Criteria {
		switch {
		case c.Advisory || c.OfLargest || c.Formula == judge.Diff4 || c.Formula == judge.DiffKL:
			continue
		case c.Formula == judge.Diff3Abs:
			t.absolute = min(t.absolute, c.Threshold)
		case c.Formula == judge.Diff3 || c.Formula == judge.SMAXAPE:
			t.relative = min(t.relative, c.Threshold)
		default:
			t.mixed = min(t.mixed, c.Threshold)
		}
		bounded = true
	}
	if !bounded {
		t.mixed = judge.StaticThreshold
	}
	if f.isFloat() {
		t.noise = min(f.worstError(&t)/grossErrors, roundings*f.format().epsilon(), loosest/5)
	}
	return t
}

// worstError returns the largest error, as a share of its scale.
func (f *Failure) worstError(t *tolerance) (worst float64) {
	for i := range f.n {
		b := f.expected(i)
		switch d := distance(b, f.got(i)); {
		case math.IsInf(d, 1):
			return d
		case d > 0:
			worst = max(worst, d/t.scale(magnitude(b)))
		}
	}
	return worst
}

// maxProbes is how many wrong elements a theory is tried on, before it is checked on all.
const maxProbes = 128

func (f *Failure) classify() {
	f.wrong, f.telling = newBitmap(f.n), newBitmap(f.n)
	exact := judge.Discrete(f.Baseline.DType()) // float64 does not hold every int64
	for i := range f.n {
		b, r := f.expected(i), f.got(i)
		size, d := magnitude(b), distance(b, r)
		allowed := f.tolerance.at(size)
		switch {
		case d > allowed, exact && !bytes.Equal(element(f.Baseline, i), element(f.Result, i)), math.IsNaN(size) && f.untouched(i):
			f.wrong.set(i)
			f.telling.set(i)
			f.wrongs++
		case size > allowed && d*f.tolerance.scale(size) <= allowed*size: // right by its own size too
			f.telling.set(i)
		}
	}
	rank := 0
	for i := range f.wrong.all() {
		if rank*maxProbes >= len(f.probes)*f.wrongs {
			f.probes = append(f.probes, i)
		}
		rank++
	}
}

// untouched reports whether an element has the bits that it had before the run, and should not.
func (f *Failure) untouched(i int) bool {
	got := element(f.Result, i)
	return f.Before != nil && bytes.Equal(got, element(f.Before, i%f.Before.Len())) && !bytes.Equal(got, element(f.Baseline, i))
}
