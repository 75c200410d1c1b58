package xla

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/opkiln/opkiln/ops/dense"
)

var resultsText = fmt.Sprintf(`# a comment
version: 3
results { device: "gpu" hlo: "f32[2] dot(f32[2], f32[2])" result { other { name: "x" config { [type.googleapis.com/xla.Y] { z: 1 } } } } }
results { device: "gpu" hlo: %q version: 9 result { scratch_bytes: 64 run_time { nanos: 41000 }
  algorithm { algo_id: 28 math_type: TENSOR_OP_MATH tuning_knobs { key: 2 value: 3 } tuning_knobs { key: 3 value: 0 } workspace_size { value: 64 } } } }`, sample)

// The binary file is made from XLA's field numbers, without the package's own schema.
func number(field protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), value)
}

func nested(field protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), slices.Concat(parts...))
}

var resultsBinary = slices.Concat(number(1, 3),
	nested(4, nested(2, []byte("f32[2] dot(f32[2], f32[2])")), nested(3, nested(6, number(1, 5)))),
	nested(4, nested(1, []byte("gpu")), nested(2, []byte(sample)), nested(3, number(8, 64), nested(9, number(2, 41000)),
		nested(16, number(1, 28), number(2, 1), nested(4, number(1, 2), number(2, 3)), nested(4, number(1, 3)), nested(6, number(1, 64))))))

func TestResultsInTextAndBinary(t *testing.T) {
	want := sampleConv
	want.Place, want.Device, want.RunTime = 2, "gpu", 41*time.Microsecond
	want.Config = &dense.ConvConfig{Algorithm: 28, TensorOps: true, Knobs: map[int64]int64{2: 3, 3: 0}, Workspace: 64}
	for _, data := range [][]byte{[]byte(resultsText), resultsBinary} {
		got, err := ParseResults(data)
		if diff := cmp.Diff([]Conv{want}, got); err != nil || diff != "" || !IsResults(data) {
			t.Errorf("%.20q: %v\n%s", data, err, diff)
		}
	}
	if IsResults([]byte(module)) || IsResults([]byte(`op_name: "abs"`)) {
		t.Error("HLO or a case is taken for results")
	}
}

func TestResultsThatAreNoEngine(t *testing.T) {
	for result, want := range map[string]string{
		`conv { algorithm: 7 }`:                       "legacy algorithm 7",
		`cuda_conv_plan { exec_plan_id: "plan" }`:     `legacy plan "plan"`,
		`failure { kind: WRONG_RESULT msg: "apart" }`: "WRONG_RESULT: apart",
	} {
		got, err := ParseResults(fmt.Appendf(nil, "version: 1 convs { hlo: %q result { %s } }", sample, result))
		if err != nil || len(got) != 1 || got[0].Config != nil || !strings.Contains(got[0].Note, want) {
			t.Errorf("%s: got %+v, %v", result, got, err)
		}
	}
}

func TestBadResults(t *testing.T) {
	for _, data := range []string{
		resultsText[:len(resultsText)-1],
		string(resultsBinary[:len(resultsBinary)-1]),
		"results {" + strings.Repeat("a{", 1e5) + strings.Repeat("}", 1e5+1),
	} {
		if _, err := ParseResults([]byte(data)); err == nil {
			t.Errorf("%.30q: no error", data)
		}
	}
}

func FuzzParseResults(f *testing.F) {
	f.Add([]byte(resultsText))
	f.Add(resultsBinary)
	f.Fuzz(func(t *testing.T, data []byte) {
		convs, _ := ParseResults(data)
		for _, c := range convs {
			if c.Config != nil && c.Config.Validate() != nil {
				t.Errorf("invalid config %+v", c.Config)
			}
		}
	})
}
