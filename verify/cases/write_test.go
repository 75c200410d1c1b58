package cases_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

func TestGoldenCasesRoundTrip(t *testing.T) { roundTripAll(t, "../../testdata/golden") }

func TestMLUOPSCasesRoundTrip(t *testing.T) {
	const folder = "../../../shared/upstream/mlu-ops"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("the MLU-OPS cases are not beside the checkout")
	}
	roundTripAll(t, folder)
}

// roundTripAll checks that the protobuf library sees the same in each file and in its conversions.
func roundTripAll(t *testing.T, folder string) {
	found := 0
	check(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if format, notCase := cases.FormatOf(path); notCase == nil {
			found++
			t.Run(path[len(folder)+1:], func(t *testing.T) { roundTrip(t, path, format) })
		}
		return err
	}))
	if found == 0 {
		t.Error("no cases")
	}
}

func roundTrip(t *testing.T, path string, format cases.Format) {
	data, err := os.ReadFile(path)
	check(t, err)
	want, err := unmarshal(data, format)
	check(t, err)
	c, err := cases.Read(path, cases.Options{})
	check(t, err)
	_, err = c.Thresholds(true)
	check(t, err)
	for _, in := range c.Inputs {
		if in.SpanBytes() < 1<<20 {
			load(t, in)
		}
	}
	for _, out := range c.Outputs {
		if c.StoredBaseline() && out.Judged {
			_, err := out.LoadBaseline(nil)
			check(t, err)
		}
	}
	for to := range names {
		written := encode(t, c, to)
		got, err := unmarshal(written, to)
		check(t, err)
		if !proto.Equal(got, want) {
			t.Errorf("%s differs from the original", names[to])
		}
		if !bytes.Equal(encode(t, reencode(t, c, cases.Text), to), written) {
			t.Errorf("%s changes on the way through text", names[to])
		}
	}
}

func TestTextLayout(t *testing.T) {
	c := parse(t, `test_param{error_threshold:3e-03 error_func:6}`+
		`input{value_f:[0.1,-inf,7.03853069e-26] id:"a\"\n\303\251" dtype:2 layout:5 shape{dims:3}}pad_param{padding_value_hex:"\xff"}`)
	const want = `op_name: "op"
input {
  id: "a\"\012é"
  shape {
    dims: 3
  }
  layout: LAYOUT_ARRAY
  dtype: DTYPE_FLOAT
  value_f: 0.1
  value_f: -inf
  value_f: 7.038530691851209e-26
}
pad_param {
  padding_value_hex: "\377"
}
test_param {
  error_func: DIFF1
  error_threshold: 0.003
}
`
	if got := encode(t, c, cases.Text); string(got) != want {
		t.Errorf("got\n%s", got)
	}
}

func TestUnknownFieldsAreNotLost(t *testing.T) {
	unknown := protowire.AppendVarint(protowire.AppendTag(nil, 3500, protowire.VarintType), 7)
	c, err := cases.Parse("c.pb", append(encode(t, parse(t, ""), cases.Binary), unknown...), cases.Options{})
	check(t, err)
	wantWarning(t, c, "field 3500 is not in the schema")
	if !bytes.HasSuffix(encode(t, c, cases.Binary), unknown) || !strings.Contains(string(encode(t, c, cases.Text)), "e0da0107") {
		t.Error("the field is gone")
	}
}

func TestPathsNeverDangle(t *testing.T) {
	home, away := t.TempDir(), t.TempDir()
	data := writeFile(t, home, "data", []byte{1, 2})
	text := "op_name: 'op' " + tensorText("input", "INT8", "dims: 2", "path: 'data'") + tensorText("output", "INT8", "dims: 2", "path: 'data'")
	c, err := cases.Read(writeFile(t, home, "c.prototxt", []byte(text)), cases.Options{})
	check(t, err)
	for dir, origin := range map[string]cases.Origin{home: cases.FromFile, away: cases.FromValues} {
		path := filepath.Join(dir, "copy.pb")
		check(t, c.Write(path))
		again, err := cases.Read(path, cases.Options{})
		check(t, err)
		if in := again.Inputs[0]; in.Origin != origin || again.Outputs[0].Origin != origin || !bytes.Equal(load(t, in), []byte{1, 2}) {
			t.Errorf("got origin %d, want %d with the same data", in.Origin, origin)
		}
	}
	huge, err := cases.Parse(c.Path, []byte(strings.ReplaceAll(text, "dims: 2", "dims: [32768, 32768]")), cases.Options{})
	check(t, err)
	wantError(t, huge.Write(filepath.Join(away, "huge.pb")), "2 bytes of data, expected 1073741824")
	check(t, os.Remove(data))
	wantError(t, c.Write(filepath.Join(away, "broken.pb")), "does not exist")
}

func TestStoredDataComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dtype := tensor.DType(rapid.IntRange(int(tensor.Bool), int(tensor.Int8Q16)).Draw(t, "dtype"))
		n := rapid.SampledFrom([]int{0, 1, 7, 9000}).Draw(t, "n")
		x := tensor.Must(tensor.New(dtype, n))
		if pattern := rapid.SliceOfN(rapid.Byte(), 1, 40).Draw(t, "pattern"); n > 0 {
			copy(x.Bytes(), bytes.Repeat(pattern, len(x.Bytes())/len(pattern)+1))
		}
		message := []*schema.Tensor{{Id: new("x"), Shape: &schema.Shape{Dims: []int64{int64(n)}}, Dtype: cases.DataType(dtype).Enum()}}
		c, err := cases.New("c.pb", &schema.Node{OpName: new("op"), Input: message, Output: message}, cases.Options{})
		check(t, err)
		c, err = c.WithData([]*tensor.Tensor{x}, nil, []*tensor.Tensor{x})
		check(t, err)
		c = reencode(t, c, rapid.SampledFrom([]cases.Format{cases.Text, cases.Binary}).Draw(t, "format"))
		baseline, err := c.Outputs[0].LoadBaseline(nil)
		check(t, err)
		if !c.StoredBaseline() || !bytes.Equal(load(t, c.Inputs[0]), x.Bytes()) || !bytes.Equal(baseline.Bytes(), x.Bytes()) {
			t.Fatal("the data differs")
		}
	})
}

func TestStoredCaseReplaysItsQuantisation(t *testing.T) {
	const shape = "dims: 5 dim_stride: 2"
	c := parse(t, tensorText("input", "INT8", shape, "random_data {}")+
		tensorText("input", "HALF", shape, "random_data {} onchip_dtype: DTYPE_INT16")+tensorText("output", "INT8", shape, ""))
	var inputs []*tensor.Tensor
	var formats []numfmt.Fixed
	for _, in := range c.Inputs {
		data, format, err := tryLoad(in, numfmt.FitPositionScaleOffset)
		check(t, err)
		inputs, formats = append(inputs, tensor.Must(tensor.FromBytes(in.DType, data, in.Shape, in.Strides))), append(formats, format)
	}
	_, err := c.WithData(inputs, formats, inputs[1:])
	wantError(t, err, `output[0] "x": cannot store`)
	stored, err := c.WithData(inputs, formats, inputs[:1])
	check(t, err)
	stored = reencode(t, stored, cases.Text)
	for i, in := range stored.Inputs {
		data, format, err := tryLoad(in, numfmt.FitPositionScaleOffset)
		if err != nil || format != formats[i] || !bytes.Equal(data, inputs[i].Bytes()) {
			t.Errorf("input %d: got %+v, %v; want %+v with the same data", i, format, err, formats[i])
		}
	}
	baseline, err := stored.Outputs[0].LoadBaseline(nil)
	if x := inputs[0].Bytes(); err != nil || !bytes.Equal(baseline.Bytes(), []byte{x[0], x[2], x[4], x[6], x[8]}) {
		t.Errorf("the strided output was not gathered: %v", err)
	}
}
