package judge

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/tensor"
)

// TestProbeAgreesWithCompare writes each wrong answer out in full, and judges it plainly.
func TestProbeAgreesWithCompare(t *testing.T) {
	tensortest.Seeds(t, 400, func(t *testing.T, r tensortest.Rand) {
		dtype := tensortest.Pick(r, tensor.Float16, tensor.Float32, tensor.Float64, tensor.Complex64, tensor.Int8, tensor.Int64)
		n, parts := 1+r.IntN(tensortest.Pick(r, 8, 3*blockLen)), dtype.Size()/dtype.Part().Size()
		level, spread, nearness := tensortest.Pick(r, 0.0, 50), tensortest.Pick(r, 0.0, 1, 50), tensortest.Pick(r, 0.0, 0.01, 5)
		b, x := make([]float64, n*parts), make([]float64, n*parts)
		for i := range b {
			b[i] = level + spread*r.Float64()
			x[i] = b[i] + nearness*r.Float64()
		}
		holding := func(values []float64) *tensor.Tensor { return r.Holding(dtype, values, n) }
		baseline, input := holding(b), holding(x)
		list := Within(math.Pow(10, 0.3-3*r.Float64()), Formula(r.IntN(int(NRMSE)+1)), tensortest.Pick(r, Diff1, Diff2, NRMSE))

		_, got, err := Probe(nil, baseline, baseline, []*tensor.Tensor{nil, input}, list, Options{})
		if err != nil {
			t.Fatal(err)
		}
		tail := min((n+3)/4, 64) * parts
		want := ""
		for _, answer := range []struct {
			words  string
			result *tensor.Tensor
		}{
			{"all zeros", holding(make([]float64, len(b)))},
			{"copy of input 1", input},
			{"for the last", holding(slices.Concat(b[:len(b)-tail], make([]float64, tail)))},
			{"shifted", holding(slices.Concat(b[:parts], b[:len(b)-parts]))},
		} {
			v, err := Compare(nil, baseline, answer.result, list, Options{})
			if err != nil {
				t.Fatal(err)
			}
			if v.Passed() && !slices.Equal(tensortest.Values(answer.result), tensortest.Values(baseline)) {
				want = answer.words
				break
			}
		}
		if !strings.Contains(got.Accepted, want) || want == "" && got.Accepted != "" {
			t.Errorf("%v under %v: got %q, want %q", baseline, list, got.Accepted, want)
		}
	})
}
