package config

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

const manual = `{
	"op_name": "op_tensor", "device": "gpu", "supported_mlu_platform": ["370"], "write_data": true,
	"evaluation_criterion": ["diff1", "DIFF3_2"], "evaluation_threshold": [3e-3, 1, "0.5", 2],
	"data_type": {"input_dtype": ["float16", "half"], "output_dtype": ["float16"]},
	"random_distribution": {"uniform": [2, 3]}, "op_params": {"alpha1": 2, "alpha2": 5},
	"manual_data": [{
		"inputs": [{"shape": [40], "contain_nan": [true]}, {"shape": [2], "strides": [2], "file_name": "b.txt"},
			{"shape": [9], "dtype": "float32", "require_value": false, "layout": "NHWC"}],
		"outputs": [{"name": "y", "shape": [40]}],
		"op_params": {"alpha2": [3], "op": "op_tensor_mul", "input_same_addr": 0, "colour": 1}
	}]
}`

const random = `{
	"op_name": "add_n",
	"inputs": [
		{"part_random": {"part_shape": [0, 3, 0], "random_values": [{"mode": 0, "params": [1, 4]}, {"mode": 1, "params": [16, 25, 8]}]},
			"dtype": ["float32", "int32"], "repeat": [2, 2]},
		{"total_random": {"dim_range": [1, 3], "value_range": [1, 1], "size": 3}, "dtype": "float32"}
	],
	"outputs": [{"dtype": ["float32"]}],
	"op_params": [{"num": {"shape": [3], "param_dtype": "int"}}]
}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// firstCase writes a config and b.txt, and makes the first case.
func firstCase(t *testing.T, text, numbers string) (*Entry, *cases.Case, error) {
	folder := t.TempDir()
	for name, content := range map[string]string{"a.json": text, "b.txt": numbers} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	c, err := Read(filepath.Join(folder, "a.json"), 1)
	if err != nil {
		return nil, nil, err
	}
	e, err := c.Entry(0)
	if err != nil {
		return nil, nil, err
	}
	file, err := e.Case(c.Place(0))
	return e, file, err
}

func valuesOf(t *cases.Tensor) []float64 {
	buffer, values := must(tensor.New(t.DType, t.Span)), make([]float64, t.Span)
	must(t.Load(nil, buffer.Bytes(), numfmt.FitNone))
	tensor.Read(values, buffer, 0)
	return values
}

func TestManual(t *testing.T) {
	e, c, err := firstCase(t, "\ufeff"+strings.ReplaceAll(manual, "\n", "\r\n"), "\ufeff1.5\r\n\r\n-inf 7")
	if err != nil {
		t.Fatal(err)
	}
	n, p := c.Node, c.Node.GetOpTensorParam()
	got := fmt.Sprint(e.Stored, e.Ignored, n.SupportedMluPlatform, n.EvaluationCriterion, n.EvaluationThreshold, n.EvaluationThresholdImag,
		p.GetAlpha1(), p.GetAlpha2(), p.GetOp(), valuesOf(c.Inputs[1]), c.Outputs[0], c.Outputs[0].DType)
	if want := `true [colour] [MLU370] [DIFF1 DIFF3_2] [0.003 0.5] [1 2] 2 3 OP_TENSOR_MUL [1.5 -Inf 7] output[0] "y" float16`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	numbers := slices.DeleteFunc(valuesOf(c.Inputs[0]), math.IsNaN)
	if len(numbers) != 40-11 || slices.Min(numbers) < 2 || slices.Max(numbers) > 3 {
		t.Errorf("besides NaN, the first input has %v", numbers)
	}
	if last := c.Inputs[2]; last.Origin != cases.FromRandom || last.Layout != schema.TensorLayout_LAYOUT_NHWC {
		t.Errorf("the last input is %v", last.Message)
	}
}

func TestRandom(t *testing.T) {
	c, seen := must(Parse("a.json", []byte(random), 1)), map[string]int{}
	for i := range c.Len {
		n := must(c.Entry(i)).Node
		if len(n.Input) != 3 || n.GetAddnParam().GetNum() != 3 {
			t.Fatalf("got %v", n)
		}
		seen[fmt.Sprint(n.Input[1].GetDtype(), n.Output[0].GetShape().GetDims())]++
	}
	if len(seen) != 8 || seen["DTYPE_INT32 [4 3 24]"] != 3 || seen["DTYPE_FLOAT [1 3 16]"] != 3 {
		t.Errorf("got %v", seen)
	}
}

func TestErrorsNameThePlaceAndTheCause(t *testing.T) {
	for _, test := range []struct{ text, old, replacement, want string }{
		{manual, `"gpu",`, `"gpu"`, "a.json:2: invalid character"},
		{manual, `"op_tensor",`, `"sum",`, `unknown operator "sum"`},
		{manual, `"shape": [40], "c`, `"shape": "big", "c`, `manual_data[0]: inputs[0]: shape is "big", expected a list of integers`},
		{manual, `[9]`, `[9, null]`, "inputs[2]: shape is [9, null]"},
		{manual, `[9]`, `[-9]`, "inputs[2]: tensor: shape [-9] has a negative"},
		{manual, `[40], "c`, `[1000000, 1000000, 1000000], "c`, "above the limit"},
		{manual, `"half"`, `"float7"`, `inputs[1]: dtype is "float7"`},
		{manual, `"uniform"`, `"poisson"`, "expected one of uniform"},
		{manual, `, 2],`, `],`, "evaluation_threshold has 3 values"},
		{manual, `[3]`, `"three"`, `op_params: alpha2 is "three"`},
		{manual, `b.txt`, `../b.txt`, "escapes"},
		{manual, `"strides": [2]`, `"strides": [3]`, "got 3 numbers, expected 4"},
		{random, `[16, 25, 8]`, `[16, 25, 0]`, "inputs[0]: part_random: random_values[1]: params is"},
		{random, `"size": 3`, `"size": 999999`, "more than 1048576 cases"},
		{random, `[2, 2]`, `[2, 99999999]`, "repeat is"},
		{random, `add_n`, `matmul`, "outputs[0]: shape is missing"},
	} {
		if _, _, err := firstCase(t, strings.Replace(test.text, test.old, test.replacement, 1), "1 2 3"); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("with %s: got %v, want %q", test.replacement, err, test.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(manual))
	f.Add([]byte(random))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Parse("a.json", data, 1)
		if err != nil {
			return
		}
		for _, index := range []int{0, c.Len - 1} {
			e, err := c.Entry(index)
			if err == nil {
				_, err = cases.New("a.json", e.Node, cases.Options{})
			}
			if err != nil && !strings.HasPrefix(err.Error(), "a.json: ") {
				t.Errorf("the error does not name the file: %v", err)
			}
		}
	})
}
