package xla

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/opkiln/opkiln/ops/dense"
)

const (
	shapes     = "(f16[2,4,9,9]{1,3,2,0}, u8[64]{0}) custom-call(f16[2,6,5,5]{1,3,2,0}, f16[3,3,2,6]{1,0,2,3})"
	attributes = `, window={size=3x3 stride=2x2 pad=1_1x1_2}, dim_labels=bf01_01io->bf01, feature_group_count=2, custom_call_target="__cudnn$convBackwardInput"`
	config     = `, backend_config={"cudnn_conv_backend_config":{"conv_result_scale":0.5,"algorithm":{"algo_id":"4","tuning_knobs":{"11":"2"}}}}`
	sample     = shapes + attributes + config
)

var sampleConv = Conv{
	Kind:     BackwardInput,
	Operands: []Shape{{"f16", []int{2, 6, 5, 5}, []int{1, 3, 2, 0}}, {"f16", []int{3, 3, 2, 6}, []int{1, 0, 2, 3}}},
	Result:   Shape{"f16", []int{2, 4, 9, 9}, []int{1, 3, 2, 0}},
	Window:   []WindowAxis{{3, 2, 1, 1, 1, 1}, {3, 2, 1, 2, 1, 1}},
	Labels:   [3]string{"bf01", "01io", "bf01"}, FeatureGroups: 2, BatchGroups: 1,
	ResultScale: 0.5, Activation: "knone",
	Config: &dense.ConvConfig{Algorithm: 4, Knobs: map[int64]int64{11: 2}, Workspace: dense.UnknownWorkspace},
}

const module = `HloModule m
other {
  dy = f32[7] parameter(0)
  c = f32[2] constant({
    1, 2})
  ROOT gemm = (f32[7], s8[4]) custom-call(dy, dy), custom_call_target="__cublas$gemm", metadata={op_name="__cudnn$conv"}
}
ENTRY %e (p: f16[2,6,5,5]) -> f16[] {
  %dy = f16[2,6,5,5]{1,3,2,0:T(8,128)S(1)} parameter(0)
  w.1 = f16[3,3,2,6]{1,0,2,3} parameter(1), metadata={op_name="a convolution(x), \"y"}
  // %no = f32[1] convolution(a, b)
  ROOT %dx = (f16[2,4,9,9]{1,3,2,0}, /*index=1*/u8[64]{0}) custom-call(%dy,
      /*index=1*/w.1)` + attributes + `,
    metadata={op_name="}, window={size=5}"}` + config + "\n}\n"

var spellings = map[string]string{
	"canonical":  sample,
	"module":     module,
	"windows":    strings.ReplaceAll(module, "\n", "\r\n\r\n"),
	"lone CR":    strings.ReplaceAll(module, "\n", "\r"),
	"upper case": strings.ToUpper(module),
	"log":        `E0101 alarm.cc:65] it's "Trying algorithm eng0{} for conv ` + sample + " is taking a while...\nThe operation took 2s",
	"quoted":     shapes + attributes + `, backend_config="{\"convResultScale\":\"0.5\",\"activation_mode\":\"0\",\"algorithm\":{\"algoId\":4,\"tuningKnobs\":{\"11\":2}}}"`,
}

func parseOne(t *testing.T, text string) Conv {
	t.Helper()
	convs := ParseHLO(text)
	if len(convs) != 1 {
		t.Fatalf("got %d convolutions in %s", len(convs), text)
	}
	return convs[0]
}

func TestSpellingsOfOneInstruction(t *testing.T) {
	for name, text := range spellings {
		got := parseOne(t, text)
		if name == "module" && got.Place != 12 {
			t.Errorf("got line %d, want 12", got.Place)
		}
		got.Place = 0
		if diff := cmp.Diff(sampleConv, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestBackendConfigs(t *testing.T) {
	for config, holds := range map[string]func(Conv) bool{
		`{}`:                          func(c Conv) bool { return c.ResultScale == 0 && c.Config == nil },
		`{"activation_mode":2}`:       func(c Conv) bool { return c.Activation == "krelu" },
		`{"activation_mode":"kTanh"}`: func(c Conv) bool { return c.Activation == "ktanh" },
		`{"algorithm":{}}`:            func(c Conv) bool { return c.Config.String() == "eng0{}" },
		`{"algorithm":"6"}`:           func(c Conv) bool { return c.Config == nil && strings.Contains(c.Note, "legacy algorithm 6") },
	} {
		if c := parseOne(t, shapes+attributes+", backend_config="+config); c.Err != nil || !holds(c) {
			t.Errorf("%s: got %+v", config, c)
		}
	}
}

func TestBadInstructions(t *testing.T) {
	for _, test := range []struct{ from, to, want string }{
		{"f16[2,6,5,5]{1,3,2,0}", "%dy", `operand 0: "dy" has no shape`},
		{"f16[2,6,5,5]{1,3,2,0}, ", "", "cannot have 1 operands"},
		{"{1,0,2,3}", "{1,0,2,2}", "operand 1: the layout [1 0 2 2] is not a permutation"},
		{"{1,0,2,3})", "{1,0,2,3}", "operands does not end"},
		{"[2,4,9,9]", "[2,?,9,9]", `result: found "?"`},
		{"[2,4,9,9]", "[2,4,9]", "not a permutation of 3 axes"},
		{"stride=2x2", "stride=2", "window: stride has 1 numbers, expected 2"},
		{"stride=2x2", "stride=0x2", `window: stride: found "0"`},
		{"stride", "strides", "unknown field"},
		{"size=3x3", "size=3x5", "the window has size 5 on axis 1, but the filter 3"},
		{"bf01_01io", "bf00_01io", "the labels bf00 do not fit"},
		{"->bf01", "", "dim_labels is"},
		{"count=2", "count=0", "feature_group_count is"},
		{`"2"}}}}`, `"2"}}}`, "backend_config: a bracket or a string does not end"},
		{"0.5", `"half"`, "backend_config: json"},
		{`"4"`, `"x"`, "algo_id"},
		{"BackwardInput", "ForwardGraph", "unsupported"},
		{"bf01_01io", "bf01?_01io", "unsupported"},
		{"feature_group", "batch_group", "in a custom call"},
		{"0.5", "0", "conv_result_scale is 0"},
		{"f16[2,4", "s8[2,4", "unsupported"},
	} {
		c := parseOne(t, strings.Replace(sample, test.from, test.to, 1))
		if _, err := c.Node(); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.to, err, test.want)
		}
	}
}

func FuzzParseHLO(f *testing.F) {
	for _, text := range spellings {
		f.Add(text)
	}
	f.Add("y = f32[1,6,2] convolution(f32[1,3,2] x, f32[2,2,2] w), window={size=2 pad=1_-1 lhs_dilate=3}, dim_labels=b0f_0io->b0f")
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range ParseHLO(text) {
			if node, err := c.Node(); (node == nil) == (err == nil) {
				t.Errorf("got %v and %v", node, err)
			}
		}
	})
}

func TestTheNumberOfConvolutionsIsLimited(t *testing.T) {
	convs := ParseHLO(strings.Repeat("] convolution(\n", 2*maxConvs))
	if len(convs) != maxConvs+1 || !errors.Is(convs[maxConvs].Err, errTooMany) {
		t.Errorf("got %d, the last with %v", len(convs), convs[len(convs)-1].Err)
	}
}
