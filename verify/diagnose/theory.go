package diagnose

import (
	"cmp"
	"slices"
	"sync/atomic"
)

// A theory says what a kernel with some fault would give.
type theory struct {
	kind  string
	words func() string // they complete "the result" or "each wrong element"
	// predict has no answer for an element that would come from outside the baseline.
	predict func(i int) (v complex128, known bool)

	gain, slack float64 // it multiplies the baseline's errors by gain, and adds up to slack
	rounds      bool    // it computes values, and does not only move them
	fitted      bool    // one element went into choosing its constant
	partial     bool    // it may hold for the wrong elements alone
}

// A fit is a theory that all probes bear out.
type fit struct {
	theory
	explained int
}

// maxChecks bounds the theories that are checked on every element.
const maxChecks = 4

// explain looks for one rule that gives every wrong element its value. whole tells that the right ones obey it too.
func (f *Failure) explain() (found *Pattern, whole bool) {
	if f.wrongs == 0 {
		return nil, false
	}
	var fits []fit
	for _, family := range [][]theory{f.unwritten(), f.plainFactors(), f.fittedConstants(), f.transpositions(), f.shifts(), f.blockings()} {
		for _, th := range family {
			if explained, chance := f.screen(&th); chance*float64(len(family)) <= significant {
				fits = append(fits, fit{th, explained})
			}
		}
	}
	slices.SortStableFunc(fits, func(a, b fit) int { return cmp.Compare(b.explained, a.explained) })
	for _, th := range fits[:min(len(fits), maxChecks)] {
		switch holds, whole := f.check(&th.theory); {
		case whole:
			return patternf(th.kind, "the result %s", th.words()), true
		case holds && found == nil:
			found = patternf(th.kind, "each wrong element (%d of %d) %s", f.wrongs, f.n, th.words())
		}
	}
	return found, false
}

// allowance returns how far from a prediction the result may be.
func (f *Failure) allowance(th *theory, v complex128) float64 {
	size := magnitude(v)
	if !th.rounds || !finite(v) {
		return f.tolerance.at(size)
	}
	allowed := th.gain*f.tolerance.at(size/th.gain) + th.slack
	if f.format.isFloat {
		allowed += f.format.epsilon() * larger(size, powerOfTwo(f.format.minExponent))
	}
	return allowed
}

// screen tries a theory on the probes. It returns how many it explains, and the chance that noise would fit as well.
func (f *Failure) screen(th *theory) (explained int, chance float64) {
	var witnesses []witness
	strays, closeness := 0, 0.0 // the largest share of its allowance that a probe takes
	for _, i := range f.probes {
		v, known := th.predict(i)
		b, r := f.expected(i), f.got(i)
		if !known {
			if r != 0 { // what padding usually holds
				strays++
			}
			continue
		}
		allowed, miss := f.allowance(th, v), distance(v, r)
		if miss > allowed {
			return 0, 1
		}
		if explained++; miss > 0 {
			closeness = max(closeness, miss/allowed)
		}
		if r != 0 && finite(r) && finite(b) && !slices.ContainsFunc(witnesses, func(w witness) bool { return w.value == r }) {
			witnesses = append(witnesses, witness{r, distance(b, r), allowed})
		}
	}
	moves := !th.rounds && th.kind != Unwritten
	if strays > explained || len(witnesses) < 2 && (moves || th.fitted) { // some shift takes one value anywhere
		return 0, 1
	}
	chance, least := 1.0, 1.0
	for _, w := range witnesses {
		luck := f.luck(w, closeness)
		if th.fitted && luck < least { // the best one is left out
			luck, least = least, luck
		}
		chance *= luck
	}
	return explained, chance
}

// A witness is a wrong value that a theory predicts. Zeros and repeats prove nothing, and are none.
type witness struct {
	value          complex128
	error, allowed float64
}

// luck returns the chance that an error of the witness's size would land as near to a given value.
func (f *Failure) luck(w witness, closeness float64) float64 {
	window := 2 * w.allowed * closeness
	if f.format.isFloat {
		return min((window+f.format.epsilon()*magnitude(w.value))/w.error, 1)
	}
	return min((window+1)/(2*w.error+2), 1)
}

// check tries a theory on every element, or on the sample. It holds if it explains each wrong one, and is whole if none contradicts it.
func (f *Failure) check(th *theory) (holds, whole bool) {
	var unexplained, contradicted atomic.Bool
	unexplained.Store(!th.partial)
	f.inChunks(cmp.Or(len(f.sample), f.n), func(lo, hi int) {
		holds, whole := !unexplained.Load(), !contradicted.Load()
		for k := lo; k < hi && (holds || whole); k++ {
			i, wrong := k, f.wrong.has(k)
			if !whole && !wrong {
				continue
			}
			if f.sample != nil {
				i = f.sample[k]
			}
			if v, known := th.predict(i); !known {
				holds = holds && !wrong
			} else if r := f.got(i); r != v && distance(v, r) > f.allowance(th, v) {
				holds, whole = holds && !wrong, false
			}
		}
		unexplained.CompareAndSwap(false, !holds)
		contradicted.CompareAndSwap(false, !whole)
	})
	return !unexplained.Load(), !contradicted.Load()
}

// unwritten proposes that the kernel left the memory as it was.
func (f *Failure) unwritten() []theory {
	if f.Before == nil {
		return nil
	}
	before, n := valuesOf(f.Before), f.Before.Len()
	return []theory{{
		kind: Unwritten, partial: true,
		predict: func(i int) (complex128, bool) { return before(i % n), true },
		words:   func() string { return "was never written" },
	}}
}
