package cases_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

func Example() {
	c, err := cases.Parse("abs.prototxt", []byte(`
		op_name: "abs"
		input { id: "x" shape { dims: 3 } layout: LAYOUT_ARRAY dtype: DTYPE_FLOAT value_f: [-1.5, 0, 2] }`),
		cases.Options{})
	if err != nil {
		panic(err)
	}
	in := c.Inputs[0]
	x := tensor.Must(tensor.New(in.DType, in.Shape...))
	_, err = in.Load(nil, x.Bytes(), numfmt.FitNone)
	fmt.Println(c.OpName(), tensor.Data[float32](x), err)
	// Output: abs [-1.5 0 2] <nil>
}

func TestDescriptors(t *testing.T) {
	c := parse(t, tensorText("input", "HALF", "dims: [2, 3] dim_stride: [8, 2]", "onchip_dtype: DTYPE_INT8 random_data {}")+
		"input { id: 'biasNULL' }"+
		tensorText("input", "FLOAT", "", "onchip_dtype: DTYPE_FLOAT pointer_mode: POINTER_MODE_HOST value_f: 1")+
		tensorText("input", "FLOAT", "dims: [4, 0]", "pointer_mode: POINTER_MODE_HOST")+
		tensorText("output", "FLOAT", "dims: 1", "path: 'y'")+
		tensorText("output", "FLOAT", "dims: 1", "threshold_use: 0"))
	strided, null, scalar, empty := c.Inputs[0], c.Inputs[1], c.Inputs[2], c.Inputs[3]
	for what, ok := range map[string]bool{
		"shape":   slices.Equal(strided.Shape, []int{2, 3}) && slices.Equal(strided.Strides, []int{8, 2}),
		"extent":  strided.Len == 6 && strided.Span == 13 && strided.SpanBytes() == 26,
		"types":   strided.DType == tensor.Float16 && strided.OnChip == tensor.Int8 && scalar.OnChip == tensor.Invalid,
		"origins": strided.Origin == cases.FromRandom && !strided.Stored() && scalar.Stored() && c.Outputs[0].Origin == cases.FromFile,
		"null":    null.Null && len(load(t, null)) == 0,
		"scalar":  scalar.HostScalar && scalar.Len == 1 && scalar.Strides == nil,
		"empty":   !empty.HostScalar && len(load(t, empty)) == 0,
		"judged":  c.Outputs[0].Judged && !c.Outputs[1].Judged,
	} {
		if !ok {
			t.Errorf("wrong: %s", what)
		}
	}
	wantWarning(t, c, "")
}

func TestDataTypeReversesDType(t *testing.T) {
	for d := tensor.Invalid; d <= tensor.Int8Q16; d++ {
		if got := cases.DType(cases.DataType(d)); got != d {
			t.Errorf("%s comes back as %s", d, got)
		}
	}
	if got := cases.DataType(tensor.Complex64); got != schema.DataType_DTYPE_COMPLEX_FLOAT {
		t.Errorf("complex64 is written as %s", got)
	}
}

func TestStoredBaseline(t *testing.T) {
	for body, want := range map[string]bool{
		"": false, "device: GPU": true, "test_param { baseline_device: CMODEL }": true,
		"device: CPU test_param { baseline_device: GPU }": false, "device: GENERATOR_CPU test_param {}": true,
	} {
		if got := parse(t, body).StoredBaseline(); got != want {
			t.Errorf("%q: got %v", body, got)
		}
	}
}

func TestActivationExtension(t *testing.T) {
	c := parse(t, "[opkiln.activation_param] { mode: ACTIVATION_ELU coef: 0.5 }")
	c = reencode(t, reencode(t, c, cases.Binary), cases.Text)
	p := proto.GetExtension(c.Node, schema.E_ActivationParam).(*schema.ActivationParam)
	if p.GetMode() != schema.ActivationMode_ACTIVATION_ELU || p.GetCoef() != 0.5 || p.Gamma != nil {
		t.Errorf("got %v", p)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	text := "op_name: 'op' # é {\n" + tensorText("input", "INT8", "dims: 3", "\nvalue_i: 1 # one\nvalue_i: 2\nvalue_i: 3\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	check(t, err)
	for name, content := range map[string]string{
		"upper.PROTOTXT": text, "bom.prototxt": "\ufeff" + text, "utf16.prototxt": utf16,
		"crlf.prototxt": strings.ReplaceAll(text, "\n", "\r\n"),
	} {
		c, err := cases.Read(writeFile(t, t.TempDir(), name, []byte(content)), cases.Options{})
		check(t, err)
		if got := load(t, c.Inputs[0]); !bytes.Equal(got, []byte{1, 2, 3}) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestReadErrors(t *testing.T) {
	const n = 30000 // several windows
	lines := strings.Repeat("\nvalue_f: 1.5", n)
	for _, c := range [][2]string{
		{"\n\nbogus: 1", "c.prototxt:3: unknown field: bogus"},
		{"\ninput {", "c.prototxt:2: the file ends inside"},
		{tensorText("input", "FLOAT", "", lines+"\nbogus: 1"), fmt.Sprintf("c.prototxt:%d: unknown field: bogus", n+2)},
		{tensorText("input", "FLOAT", "", "bogus: 1 "+lines), "c.prototxt:1: unknown field: bogus"},
		{tensorText("input", "FLOAT", "", "value_f: [1, 2,]"), "c.prototxt:1: "},
		{"input { id: 'x' }", "input[0].shape is required"},
		{"addn_param {}", "addn_param.num is required"},
		{tensorText("input", "INVALID", "", ""), `input[0] "x": dtype DTYPE_INVALID is not an element type`},
		{tensorText("output", "FLOAT", "dims: -1", ""), `output[0] "x": `},
		{tensorText("input", "FLOAT", "dims: [4294967296, 4294967296]", ""), `input[0] "x": `},
		{tensorText("input", "FLOAT", "dims: 2 dim_stride: -1", ""), "stride"},
		{tensorText("input", "FLOAT", "dims: 2 dim_stride: [1, 1]", ""), "stride"},
		{tensorText("input", "FLOAT", "dims: 1", "is_cpu_scalar: true"), "is_cpu_scalar needs empty dims"},
		{tensorText("input", "INT32", "", "value_f: 1"), "value_f cannot hold DTYPE_INT32; use one of [value_i value_l]"},
		{tensorText("input", "FLOAT", "dims: 2 dim_stride: 2", "value_f: [1, 2]"), "value_f has 2 values, expected 3"},
		{strings.Repeat("input {}", 1<<16+1), "more than 65536 inputs"},
		{strings.Repeat("input {", 1e5), "unknown field: input"},
	} {
		_, err := tryParse(c[0])
		wantError(t, err, c[1])
	}
	huge := protowire.AppendBytes([]byte{1<<3 | 2}, make([]byte, 17<<20))
	for _, c := range [][3]string{
		{"c.json", "", "must end in .prototxt or .pb"},
		{"c.pb", "", "op_name is missing"},
		{"c.pb", "\x32\x7f\x00", "byte 0: not a binary case"},
		{"c.pb", string(huge), "more than 16 MiB"},
	} {
		_, err := cases.Parse(c[0], []byte(c[1]), cases.Options{})
		wantError(t, err, c[2])
	}
}

func TestBadValueNamesItsLine(t *testing.T) {
	lines := strings.Repeat("\nvalue_i: 12", 20000)
	c := parse(t, tensorText("input", "INT32", "dims: 20000", lines)+tensorText("input", "INT32", "dims: 40001", lines+"\nvalue_i: 1.5"+lines))
	_, _, err := tryLoad(c.Inputs[1], numfmt.FitNone)
	wantError(t, err, `c.prototxt:40003: input[1] "x": value_i: 1.5 is not a valid int32`)
}

func TestMissingRequiredFieldTakesItsDefault(t *testing.T) {
	c := parse(t, "output { id: 'y' shape {} dtype: DTYPE_HALF }")
	wantWarning(t, c, "output[0].layout is missing; using LAYOUT_ARRAY")
	wantWarning(t, reencode(t, c, cases.Binary), "")
}

func TestSchemaOf2022IsRecognised(t *testing.T) {
	c := parse(t, tensorText("input", "FLOAT", "", "random_data {}"))
	c.Inputs[0].Message.RandomData.ProtoReflect().SetUnknown([]byte{8<<3 | 5, 0, 0, 0, 0})
	wantWarning(t, reencode(t, c, cases.Binary), "schema of 2022")
}

func TestLargeFileIsReadAgainOnLoad(t *testing.T) {
	const n = 100000
	text := "op_name: 'op' " + tensorText("input", "INT8", fmt.Sprint("dims: ", n), strings.Repeat("value_i: 7\n", n))
	path := writeFile(t, t.TempDir(), "c.prototxt", []byte(text))
	c, err := cases.Read(path, cases.Options{})
	check(t, err)
	if !bytes.Equal(load(t, c.Inputs[0]), bytes.Repeat([]byte{7}, n)) {
		t.Error("wrong values")
	}
	check(t, os.Truncate(path, 10))
	_, _, err = tryLoad(c.Inputs[0], numfmt.FitNone)
	wantError(t, err, "has changed since it was read")
}
