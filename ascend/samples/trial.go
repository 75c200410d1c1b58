package samples

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/judge"
)

// MaxSize is the greatest size of a trial.
const MaxSize = 4096

// A Trial is a launch on random inputs, with the results that it should give.
type Trial struct {
	simbackend.Launch
	Results []Result
}

// A Result is one output of a trial.
type Result struct {
	Got, Want *tensor.Tensor
	Tolerance float64 // of DIFF1 and DIFF2
}

// Trial draws a problem of the sample, whose extents are each near size. dtype may be tensor.Invalid, for the default.
func (s *Sample) Trial(dtype tensor.DType, size int, seed uint64) (Trial, error) {
	if dtype == tensor.Invalid {
		dtype = s.DTypes[0]
	}
	if !slices.Contains(s.DTypes, dtype) {
		return Trial{}, fmt.Errorf("%s takes %v, not %v", s.Name, s.DTypes, dtype)
	}
	if size < 1 || size > MaxSize {
		return Trial{}, fmt.Errorf("the size must be from 1 to %d, not %d", MaxSize, size)
	}
	return s.trial(&draw{rand.New(rand.NewPCG(seed, 0)), dtype, size}), nil
}

// Judge compares the results with what they should be, after a run.
func (t Trial) Judge() error {
	for i, r := range t.Results {
		verdict, err := judge.Compare(nil, r.Want, r.Got, judge.Within(r.Tolerance, judge.Diff1, judge.Diff2), judge.Options{})
		if err != nil {
			return err
		}
		if !verdict.Passed() {
			why := []string{string(verdict.Reason)}
			for _, m := range verdict.Measures {
				why = append(why, fmt.Sprintf("%v is %.2g, and may be %.2g", m.Formula, m.Error, m.Threshold))
			}
			return fmt.Errorf("result %d, %v, is wrong: %s", i+1, r.Got, strings.Join(why, "; "))
		}
	}
	return nil
}

// A draw is the source of a trial's sizes and data. Those are valid by construction, so trials use must.
type draw struct {
	*rand.Rand
	dtype tensor.DType
	size  int
}

// extent returns a length from three quarters of the size up to the size.
func (d *draw) extent() int { return d.size - d.IntN(d.size/4+1) }

// uniform returns a tensor of values from lo to hi.
func (d *draw) uniform(dtype tensor.DType, lo, hi float64, shape ...int) *tensor.Tensor {
	t := zeros(dtype, shape...)
	values := make([]float64, t.Len())
	for i := range values {
		values[i] = lo + (hi-lo)*d.Float64()
	}
	tensor.Encode(t.Bytes(), dtype, values)
	return t
}

func zeros(dtype tensor.DType, shape ...int) *tensor.Tensor { return must(tensor.New(dtype, shape...)) }

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}
