package judge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/tensor"
)

type vector struct {
	Name, DType      string
	Criteria         []string
	Thresholds       []float64
	ThresholdsImag   []float64 `json:"thresholds_imag"`
	Loose            bool      `json:"loose_nan_inf"`
	Tile             int
	Baseline, Result []any
	Upstream         expectation
	Default          expectation
}

type expectation struct {
	Errors         map[string]any
	ErrorsImag     map[string]any `json:"errors_imag"`
	Passed         bool
	Reason         Reason
	Warning, Error string
}

func number(t *testing.T, v any) float64 {
	t.Helper()
	x, err := strconv.ParseFloat(fmt.Sprint(v), 64)
	check(t, err)
	return x
}

func (v *vector) tensor(t *testing.T, values []any) *tensor.Tensor {
	t.Helper()
	values = slices.Repeat(values, max(v.Tile, 1))
	if v.DType == "DTYPE_INT64" {
		exact := make([]int64, len(values))
		for i, x := range values {
			var err error
			exact[i], err = x.(json.Number).Int64()
			check(t, err)
		}
		return wrap(t, exact)
	}
	wide := make([]float64, len(values))
	for i, x := range values {
		wide[i] = number(t, x)
	}
	return as(t, map[string]tensor.DType{
		"FLOAT": tensor.Float32, "HALF": tensor.Float16, "BFLOAT16": tensor.BFloat16, "DOUBLE": tensor.Float64,
		"INT8": tensor.Int8, "UINT8": tensor.Uint8, "INT32": tensor.Int32, "BOOL": tensor.Bool,
		"COMPLEX_FLOAT": tensor.Complex64, "COMPLEX_HALF": tensor.Complex32,
	}[strings.TrimPrefix(v.DType, "DTYPE_")], wide)
}

func (v *vector) criteria(t *testing.T) (list []Criterion) {
	t.Helper()
	imaginary := v.ThresholdsImag
	if imaginary == nil {
		imaginary = v.Thresholds
	}
	for i, name := range v.Criteria {
		f, err := ParseFormula(name)
		check(t, err)
		list = append(list, Criterion{Formula: f, Threshold: v.Thresholds[i], ThresholdImag: imaginary[i]})
	}
	return list
}

func TestGoldenVectors(t *testing.T) {
	raw, err := os.ReadFile("../../testdata/golden/judge.json")
	check(t, err)
	var file struct{ Vectors []vector }
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	check(t, decoder.Decode(&file))
	if len(file.Vectors) == 0 {
		t.Fatal("no vectors")
	}
	for _, v := range file.Vectors {
		for mode, want := range map[Mode]expectation{Default: v.Default, Upstream: v.Upstream} {
			t.Run(v.Name+"/"+mode.String(), func(t *testing.T) {
				got, err := Compare(nil, v.tensor(t, v.Baseline), v.tensor(t, v.Result), v.criteria(t), Options{Mode: mode, LooseNaNInf: v.Loose})
				if want.Error != "" {
					if err == nil || !strings.Contains(err.Error(), want.Error) {
						t.Fatalf("error %v, want %q", err, want.Error)
					}
					return
				}
				check(t, err)
				want.compare(t, got, mode)
			})
		}
	}
}

func (want *expectation) compare(t *testing.T, got *Verdict, mode Mode) {
	t.Helper()
	if got.Passed() != want.Passed || mode == Default && got.Reason != want.Reason {
		t.Errorf("reason %q; want passed = %v, reason %q", got.Reason, want.Passed, want.Reason)
	}
	if want.Warning != "" && !slices.ContainsFunc(got.Warnings, func(w Warning) bool { return w.Kind == want.Warning }) {
		t.Errorf("warnings %v, want %s", got.Warnings, want.Warning)
	}
	if n := len(want.Errors) + len(want.ErrorsImag); len(got.Measures) != n {
		t.Fatalf("got %v, want %d errors", got.Measures, n)
	}
	for _, m := range got.Measures {
		errors := want.Errors
		if m.Imaginary {
			errors = want.ErrorsImag
		}
		if e := number(t, errors[m.Formula.String()]); !near(m.Error, e) {
			t.Errorf("%+v, want error %v", m, e)
		}
	}
}

// near uses the tolerance that the vectors' file states.
func near(got, want float64) bool {
	return math.IsNaN(got) && math.IsNaN(want) || math.Abs(got-want) <= max(1e-9*math.Abs(want), 1e-15)
}
