package dense_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/opkiln/opkiln/ops/dense"
)

const configAttribute = "#lmhlo_gpu.convolution_backend_config<algorithm = 28, tensor_ops_enabled = true, " +
	"knob_ids = [2, 13], knob_values = [3, 0], is_cudnn_frontend = false, workspace_size = -1, " +
	"operand_0_layout = [3, 2, 1, 0], operand_1_layout = [1, 3, 2, 0], result_layout = []>"

var configNotations = map[string]dense.ConvConfig{
	configAttribute: {
		Algorithm: 28, TensorOps: true, Knobs: map[int64]int64{2: 3, 13: 0}, Workspace: -1,
		Operand0Layout: []int{3, 2, 1, 0}, Operand1Layout: []int{1, 3, 2, 0},
	},
	"#lmhlo_gpu.convolution_backend_config <\r\n result_layout=[0],operand_1_layout=[],operand_0_layout=[],workspace_size=8," +
		"is_cudnn_reordered_int8=true,is_cudnn_frontend=true,knob_values=[],knob_ids=[],tensor_ops_enabled=false,algorithm=-1>": {
		Algorithm: -1, Frontend: true, ReorderedInt8: true, Workspace: 8, ResultLayout: []int{0},
	},
	"eng0{}":                         {Frontend: true, Workspace: -1},
	"\uFEFF ENG28{K3=0, k2=-3}\r\n":  {Algorithm: 28, Knobs: map[int64]int64{2: -3, 3: 0}, Frontend: true, Workspace: -1},
	`{"algoId":7,"mathType":1}`:      {Algorithm: 7, TensorOps: true, Workspace: -1},
	`{"algorithm":{}}`:               {Workspace: -1},
	`{"algorithm":null,"other":[1]}`: {Algorithm: -1, Workspace: -1},
	`{"operation_queue_id":"0","cudnn_conv_backend_config":{"activation_mode":"kNone","reordered_int8_nchw_vect":true,
	"algorithm":{"algo_id":"28","math_type":"DEFAULT_MATH","tuning_knobs":{"3":"0","2":"3"},"workspace_size":"0"}}}`: {
		Algorithm: 28, Knobs: map[int64]int64{2: 3, 3: 0}, ReorderedInt8: true,
	},
}

func expectConfig(t rapid.TB, text string, want dense.ConvConfig) {
	t.Helper()
	got, err := dense.ParseConvConfig(text)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
		t.Fatalf("%s: %v\n%s", text, err, diff)
	}
}

func TestConvConfigNotations(t *testing.T) {
	for text, want := range configNotations {
		expectConfig(t, text, want)
	}
	c := configNotations[configAttribute]
	for got, want := range map[string]string{
		c.MLIR():   configAttribute,
		c.String(): "eng28{k2=3,k13=0}",
		c.JSON():   `{"algo_id":"28","math_type":"TENSOR_OP_MATH","tuning_knobs":{"2":"3","13":"0"},"is_cudnn_frontend":false}`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestConvConfigErrors(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(configAttribute, from, to, 1) }
	for text, want := range map[string]string{
		"":                                    "found the end, expected eng28{k2=3}",
		"eng{}":                               `column 4: found "{}", expected a 64-bit integer`,
		"eng1{k2=3":                           `expected "}"`,
		"eng1{k2=3,k2=3}":                     "knob 2 is set twice",
		"eng1{} eng2{}":                       "expected the end",
		"eng-2{}":                             "algorithm is -2",
		edit("algorithm = 28, ", ""):          "algorithm is missing",
		edit("workspace_size", "algorithm"):   "not set yet",
		edit("[3, 0]", "[3]"):                 "2 knob_ids, but 1 knob_values",
		edit("[2, 13]", "[2, 2]"):             "knob 2 is set twice",
		edit("[1, 3, 2, 0]", "[1, 3, 3, 0]"):  "operand_1_layout is not a permutation",
		edit("true", "1"):                     "expected true or false",
		`{"algo_id":"x"}`:                     `algo_id: found "x", expected a 64-bit integer`,
		`{"algorithm":3}`:                     "algorithm: expected an object",
		`{"math_type":"FAST"}`:                "expected DEFAULT_MATH",
		`{"tuning_knobs":{"2":"1","2":"1"}}`:  "knob 2 is set twice",
		`{"workspace_size":"-5"}`:             "workspace_size is -5",
		`{"algo_id":1`:                        "unexpected end",
		"eng1{}" + strings.Repeat(" ", 1<<20): "the limit is",
	} {
		if _, err := dense.ParseConvConfig(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

// expectRoundTrips checks that each notation keeps the fields that it has a place for.
func expectRoundTrips(t rapid.TB, c dense.ConvConfig) {
	expectConfig(t, c.MLIR(), c)
	expectConfig(t, c.JSON(), dense.ConvConfig{Algorithm: c.Algorithm, TensorOps: c.TensorOps, Knobs: c.Knobs, Frontend: c.Frontend, Workspace: c.Workspace})
	expectConfig(t, c.String(), dense.ConvConfig{Algorithm: c.Algorithm, Knobs: c.Knobs, Frontend: true, Workspace: dense.UnknownWorkspace})
}

func TestConvConfigRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		layout := rapid.Permutation([]int{0, 1, 2, 3, 4}[:rapid.IntRange(0, 5).Draw(t, "rank")])
		expectRoundTrips(t, dense.ConvConfig{
			Algorithm: rapid.Int64Min(-1).Draw(t, "algorithm"), Workspace: rapid.Int64Min(-1).Draw(t, "workspace"),
			TensorOps: rapid.Bool().Draw(t, "tensor ops"), Frontend: rapid.Bool().Draw(t, "frontend"), ReorderedInt8: rapid.Bool().Draw(t, "reordered"),
			Knobs:          rapid.MapOf(rapid.Int64(), rapid.Int64()).Draw(t, "knobs"),
			Operand0Layout: layout.Draw(t, "operand 0"), Operand1Layout: layout.Draw(t, "operand 1"), ResultLayout: layout.Draw(t, "result"),
		})
	})
}

func FuzzParseConvConfig(f *testing.F) {
	for text := range configNotations {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := dense.ParseConvConfig(text); err == nil {
			expectRoundTrips(t, c)
		}
	})
}
