package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases"
)

// fusedCall is x = [1 2 3] under the taps [1 1], with a bias of -10 and the side input [4 40].
func fusedCall(t *testing.T, edits ...string) *Call {
	text := `op_name: "convolution_forward" convolution_forward_param { dimnb: 4 }
		[opkiln.convolution_param] { result_scale: 2 side_input_scale: 0.5 activation: BAND_PASS activation_x: 7 }`
	call := &Call{Op: Find("convolution_forward"), Formats: make([]numfmt.Fixed, 4), Out: []*tensor.Tensor{tensor.Must(tensor.New(tensor.Float32, 1, 1, 1, 2))}}
	for i, values := range [][]float32{{1, 2, 3}, {1, 1}, {-10}, {4, 40}} {
		text += fmt.Sprintf(`input { id: %q layout: LAYOUT_NCHW dtype: DTYPE_FLOAT shape { dims: [1, 1, 1, %d] } value_f: %s }`,
			call.Op.Inputs[i].Name, len(values), strings.ReplaceAll(fmt.Sprint(values), " ", ","))
		call.In = append(call.In, tensor.Must(tensor.Of(values, 1, 1, 1, len(values))))
	}
	text += `output { id: "y" layout: LAYOUT_NCHW dtype: DTYPE_FLOAT shape { dims: [1, 1, 1, 2] } }`
	c, err := cases.Parse("a.prototxt", []byte(strings.NewReplacer(edits...).Replace(text)), cases.Options{})
	if err != nil {
		t.Fatal(err)
	}
	call.Node = c.Node
	return call
}

func bindAndRun(c *Call) error {
	kernel, err := c.Op.Bind(c)
	if err != nil {
		return err
	}
	return c.Op.Explain(kernel(nil))
}

func TestEveryListedAlgorithmRunsAFusedCase(t *testing.T) {
	c := fusedCall(t, "result_scale", `backend_config: "eng28{k2=3}" result_scale`)
	if err := bindAndRun(c); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("the case's own config gave %v", err)
	}
	algorithms, err := c.Op.Algorithms(c)
	if err != nil || len(algorithms) == 0 {
		t.Fatal(algorithms, err)
	}
	for _, a := range algorithms {
		c.Algorithm = a.ID
		clear(c.Out[0].Bytes())
		if err := bindAndRun(c); a.Declined != "" {
			tensortest.Refused(t, err, a.Declined)
		} else if got := valuesOf(c.Out[0]); err != nil || !slices.Equal(got, []float64{-2, 7}) {
			t.Errorf("%s gave %v, %v", a.ID, got, err)
		}
	}
}

func TestBadConvolutionCases(t *testing.T) {
	for want, edit := range map[string][]string{
		"convolution_forward_param is missing": {"convolution_forward_param { dimnb: 4 }", ""},
		"dimnb is 5, but x has rank 4":         {"dimnb: 4", "dimnb: 5"},
		"group_count is 0":                     {"dimnb: 4", "dimnb: 4 group_count: 0"},
		"group_count: want a divisor":          {"dimnb: 4", "dimnb: 4 group_count: 2"},
		"pad: want 4 values":                   {"dimnb: 4", "dimnb: 4 pad: 1"},
		"cast_mode is":                         {"dimnb: 4", "dimnb: 4 cast_mode: MLUOP_OFFLINE_QUANTIZE_BY_CHANNEL"},
		"activation_x: want a value":           {"activation_x: 7", ""},
		"convolution config":                   {"result_scale", `backend_config: "fastest" result_scale`},
		`"x" is LAYOUT_HWCN`:                   {`"x" layout: LAYOUT_NCHW`, `"x" layout: LAYOUT_HWCN`},
		`"w" is LAYOUT_ARRAY`:                  {`"w" layout: LAYOUT_NCHW`, `"w" layout: LAYOUT_ARRAY`},
		`"z" is LAYOUT_NHWC`:                   {`"z" layout: LAYOUT_NCHW`, `"z" layout: LAYOUT_NHWC`},
		`"y" is LAYOUT_NHWC`:                   {`"y" layout: LAYOUT_NCHW`, `"y" layout: LAYOUT_NHWC`},
	} {
		tensortest.Refused(t, bindAndRun(fusedCall(t, edit...)), want)
	}
}
