package draw

import (
	"fmt"
	"math"
	"slices"

	"github.com/opkiln/opkiln/verify/cases/schema"
)

// integersOf returns the first integer of [lo, hi), and how many there are.
func integersOf(lo, hi float64) (first, count int64, err error) {
	if valid := math.Abs(lo) <= 0x1p53 && math.Abs(hi) <= 0x1p53 && math.Ceil(lo) < hi; !valid {
		return 0, 0, fmt.Errorf("the bounds are [%v, %v), expected a range with integers, within ±2^53", lo, hi)
	}
	first = int64(math.Ceil(lo))
	return first, int64(math.Ceil(hi)) - first, nil
}

func (s stream) discreteUniform(lo, hi float64) error {
	if lo == hi {
		return s.constant(lo)
	}
	first, count, err := integersOf(lo, hi)
	if err != nil {
		return err
	}
	return s.independent(2, func(e engine, values []float64) {
		for i := range values {
			values[i] = float64(first + e.pick(count))
		}
	})
}

func (s stream) binomial(trials, p float64) error {
	const maxTrials, maxDraws = 1 << 20, 1 << 32 // a chunk, and a tensor, must end within a minute
	if valid := trials >= 0 && trials <= maxTrials && trials == math.Floor(trials) && p >= 0 && p <= 1; !valid {
		return fmt.Errorf("BINOMIAL has bounds %v and %v, expected a whole number of trials up to %d and a probability", trials, p, maxTrials)
	}
	if trials*float64(s.n) > maxDraws {
		return fmt.Errorf("BINOMIAL needs %v trials for each of %d values, expected at most 2^32 in all", trials, s.n)
	}
	return s.independent(2*int(trials), func(e engine, values []float64) {
		for i := range values {
			values[i] = 0
			for range int(trials) {
				if e.float64() < p {
					values[i]++
				}
			}
		}
	})
}

func (s stream) certain(ones int) error {
	if ones < 0 || ones > s.n {
		return fmt.Errorf("true_number is %d, expected 0 to %d", ones, s.n)
	}
	places := make([]int64, ones)
	s.start.distinct(places, int64(s.n))
	slices.Sort(places)
	return s.chunks(true, func(first int, values []float64) {
		clear(values)
		for ; len(places) > 0 && places[0] < int64(first+len(values)); places = places[1:] {
			values[places[0]-int64(first)] = 1
		}
	})
}

func (s stream) sample(lo, hi float64) error {
	first, count, err := integersOf(lo, hi)
	if err != nil {
		return err
	}
	return s.distinctRuns(s.n, first, count, func(*engine, []int64) {})
}

func (s stream) uniqueIndex(recipe *schema.RandomData) error {
	const ascending, descending = 1, 2
	begin, end, order := int64(recipe.GetBeginIndex()), int64(recipe.GetEndIndex()), recipe.GetSortedStatus()
	if order < 0 || order > descending {
		return fmt.Errorf("sorted_status is %d, expected 0, 1 or 2", order)
	}
	length := s.n
	if recipe.GetDimShape() > 1 {
		length = min(length, int(recipe.GetDimShape()))
	}
	return s.distinctRuns(length, begin, end-begin, func(e *engine, run []int64) {
		if order >= ascending {
			slices.Sort(run)
		}
		if order == descending {
			slices.Reverse(run)
		}
		for i := range run {
			if e.float64() < float64(recipe.GetNegativeRatio()) {
				run[i] -= end
			}
		}
	})
}

// distinctRuns emits runs of the given length. Each holds different integers among the count from
// first on, and then passes through finish.
func (s stream) distinctRuns(length int, first, count int64, finish func(e *engine, run []int64)) error {
	if int64(length) > count {
		return fmt.Errorf("cannot draw %d distinct integers from [%d, %d)", length, first, first+count)
	}
	e, buffer := s.start, make([]int64, length)
	var run []int64
	return s.chunks(true, func(at int, values []float64) {
		for i := range values {
			if len(run) == 0 {
				run = buffer[:min(length, s.n-at-i)]
				e.distinct(run, count)
				for j := range run {
					run[j] += first
				}
				finish(&e, run)
			}
			values[i], run = float64(run[0]), run[1:]
		}
	})
}
