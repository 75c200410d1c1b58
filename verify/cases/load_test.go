package cases_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases"
)

// constant draws v every time.
func constant(v string) string {
	return "random_data { lower_bound_double: " + v + " upper_bound_double: " + v + " }"
}

func TestLoadTwoElements(t *testing.T) {
	for _, c := range []struct{ dtype, data, want, warning string }{
		{"HALF", "value_h: ['3c00', '0XBC00']", "003c 00bc", ""},
		{"HALF", "value_f: [1, 65520]", "003c 007c", ""},
		{"HALF", "value_f: [1, 1e5]", "003c 007c", "IEEE"},
		{"HALF", "value_f: [1, 1e-9]", "003c 0000", "IEEE"},
		{"HALF", "value_f: [1, 1.4901161e-07]", "003c 0200", "IEEE"},
		{"HALF", "value_i: [15360, -17408]", "003c 00bc", ""},
		{"BFLOAT16", "value_ui: [16256, 49024]", "803f 80bf", ""},
		{"FLOAT", "value_i: [1065353216, -1082130432]", "0000803f 000080bf", ""},
		{"FLOAT", "value_f: -nan value_f: -inf", "0000c07f 000080ff", ""},
		{"FLOAT", "value_f: [5, 6] value_h: ['0', '1'] random_data {}", "00000000 01000000", ""},
		{"DOUBLE", "value_f: [1, -0.0]", "000000000000f03f 0000000000000080", ""},
		{"DOUBLE", "value_l: [4607182418800017408, 1]", "000000000000f03f 0100000000000000", ""},
		{"COMPLEX_HALF", "value_f: [1, -1, 0, 2]", "003c00bc 00000040", ""},
		{"COMPLEX64", "value_h: ['1', '2', '3', '4']", "0100000002000000 0300000004000000", ""},
		{"INT8", "value_i: [-1, 257]", "ff 01", ""},
		{"BOOL", "value_l: [0, 2]", "00 02", ""},
		{"INT64", "value_i: [-1, 0x10]", "ffffffffffffffff 1000000000000000", ""},
		{"UINT16", "value_ul: [65535, 010]", "ffff 0800", ""},
		{"UINT64", "value_ul: [18446744073709551615, 1]", "ffffffffffffffff 0100000000000000", ""},
		{"INT31", "value_i: [1, 2, 3, -4]", "0300fcff 01000200", ""},
		{"FLOAT8_E5M2", "value_ui: [60, 255]", "3c ff", ""},
		{"INT8", "value_i: 1", "01 00", "has 1 values, expected 2"},
		{"INT8", "value_i: [1, 2, 3, 4]", "01 02", "has 4 values, expected 2"},
		{"INT8", "", "00 00", "no data"},

		{"FLOAT", "random_data {}", "68e87fbf d10273bf", ""},
		{"HALF", "random_data {}", "ffbb 98bb", ""},
		{"COMPLEX_FLOAT", "random_data {}", "68e87fbfd10273bf 88f777be0083c83d", ""},
		{"BFLOAT16", constant("1.00390625"), "803f 803f", ""},
		{"INT32", constant("-1.5"), "feffffff feffffff", ""},
		{"UINT8", constant("-1.5"), "fe fe", ""},
		{"UINT64", constant("-1.5"), "0100000000000000 0100000000000000", ""},
		{"UINT64", constant("1.3835058055282164e19"), "00000000000000c0 00000000000000c0", ""},
		{"INT8", constant("2.5"), "03 03", ""},
		{"INT8", constant("2.5") + "} handle_param { round_mode: ROUND_TO_EVEN", "02 02", ""},
		{"INT8", "random_data { lower_bound: 2.9 upper_bound: 2.9 convert_dtype: true }", "02 02", ""},
		{"INT16", constant("-1e6"), "0080 0080", ""},
		{"INT31", constant("-32769"), "00c000c0 00c000c0", ""},
		{"BOOL", constant("-1.5"), "ff ff", ""},
		{"BOOL", "random_data { lower_bound: 0 }", "00 00", "all false"},
	} {
		t.Run(c.dtype+" "+c.data, func(t *testing.T) {
			text := parse(t, tensorText("input", c.dtype, "dims: 2", c.data))
			for _, read := range []*cases.Case{text, reencode(t, text, cases.Binary)} {
				if got := hex.EncodeToString(load(t, read.Inputs[0])); got != strings.ReplaceAll(c.want, " ", "") {
					t.Errorf("got %s, want %s", got, c.want)
				}
				wantWarning(t, read, c.warning)
			}
		})
	}
}

func TestLoadErrors(t *testing.T) {
	for _, c := range [][3]string{
		{"HALF", "value_h: 'xyz'", `value_h[0] is "xyz", expected a hexadecimal number of at most 16 bits`},
		{"HALF", "value_h: '10000'", "at most 16 bits"},
		{"DOUBLE", "value_h: '10000000000000000'", "at most 64 bits"},
		{"HALF", "value_h: ''", "value_h[0]"},
		{"BOOL", "random_data { distribution: GAUSSIAN }", "cannot be drawn"},
		{"INT4X2", "random_data {}", "cannot be drawn"},
		{"DOUBLE", "value_f: 1 onchip_dtype: DTYPE_INT8", "needs half, bfloat16 or float data"},
		{"INT8", "value_i: 1 scale: 0", "scale is 0"},
	} {
		_, _, err := tryLoad(parse(t, tensorText("input", c[0], "", c[1])).Inputs[0], numfmt.FitPosition)
		wantError(t, err, c[2])
	}
	for data, want := range map[string]string{"random_data {}": "no stored values", "value_f: [1, 2, 3]": "has 3 values, expected 2"} {
		_, err := parse(t, tensorText("output", "FLOAT", "dims: 2 dim_stride: 2", data)).Outputs[0].LoadBaseline(nil)
		wantError(t, err, want)
	}
}

func TestFormats(t *testing.T) {
	const stated = "position: -2 scale: 1.5 offset: 3 "
	for _, c := range []struct {
		dtype, data string
		mode        numfmt.FixedMode
		want        numfmt.Fixed
	}{
		{"INT8", stated + "value_i: 4", numfmt.FitPosition, numfmt.Fixed{Bits: 8, Position: -2, Scale: 1.5, Offset: 3}},
		{"INT8", stated + "value_i: 4", numfmt.FitNone, numfmt.Fixed{Bits: 8, Scale: 1}},
		{"INT16", "value_i: 4", numfmt.FitPositionScale, numfmt.Fixed{Bits: 16, Scale: 1}},
		{"INT8", stated + constant("4"), numfmt.FitPosition, numfmt.Fixed{Bits: 8, Position: -4, Scale: 1}},
		{"FLOAT", stated + "value_f: 4", numfmt.FitPosition, numfmt.Fixed{}},
		{"FLOAT", stated + "value_f: 4 onchip_dtype: DTYPE_INT8", numfmt.FitNone, numfmt.Fixed{}},
		{"FLOAT", stated + "value_f: 4 onchip_dtype: DTYPE_INT8", numfmt.FitPosition, numfmt.Fixed{Bits: 8, Position: -2, Scale: 1.5, Offset: 3}},
		{"HALF", "value_f: -4 onchip_dtype: DTYPE_INT16", numfmt.FitPosition, numfmt.Fixed{Bits: 16, Position: -12, Scale: 1}},
		{"FLOAT", stated + constant("4") + "onchip_dtype: DTYPE_INT8", numfmt.FitPositionScale, numfmt.Fixed{Bits: 8, Position: -4, Scale: 127.0 / 64}},
		{"INT31", constant("4"), numfmt.FitNone, numfmt.Fixed{Bits: 31, Position: -27, Scale: 1}},
	} {
		_, got, err := tryLoad(parse(t, tensorText("input", c.dtype, "", c.data)).Inputs[0], c.mode)
		if err != nil || got != c.want {
			t.Errorf("%s %s, mode %d: got %+v, %v; want %+v", c.dtype, c.data, c.mode, got, err, c.want)
		}
	}
}

func TestDrawnCodesStandForTheDrawnValues(t *testing.T) {
	const recipe = "random_data { lower_bound: -1 upper_bound: 9 }"
	c := parse(t, tensorText("input", "INT8", "dims: 10000", recipe)+tensorText("input", "FLOAT", "dims: 10000", recipe))
	data, format, err := tryLoad(c.Inputs[0], numfmt.FitPositionScaleOffset)
	check(t, err)
	codes := memory.Cast[int8](data)
	if slices.Min(codes) != -128 || slices.Max(codes) != 127 {
		t.Errorf("the codes span %d to %d", slices.Min(codes), slices.Max(codes))
	}
	for i, x := range memory.Cast[float32](load(t, c.Inputs[1])) {
		if got := format.Dequantize(float64(codes[i])); math.Abs(got-float64(x)) > format.Step()*0.501 {
			t.Fatalf("element %d stands for %v, want %v", i, got, x)
		}
	}
}

func TestDataFiles(t *testing.T) {
	root, data := t.TempDir(), []byte{1, 2, 3, 4}
	home, allowed := filepath.Join(root, "case"), filepath.Join(root, "allowed")
	encoder, err := zstd.NewWriter(nil)
	check(t, err)
	const skippable = "\x50\x2a\x4d\x18\x04\x00\x00\x00size"
	for name, content := range map[string][]byte{
		"case/sub/plain": data, "allowed/plain": data, "private": data, "case/short": data[:3],
		"case/packed.zst": encoder.EncodeAll(data, nil),
		"case/framed.zst": encoder.EncodeAll(data[2:], append(encoder.EncodeAll(data[:2], []byte(skippable)), skippable...)),
		"case/short.zst":  encoder.EncodeAll(data[:3], nil),
		"case/long.zst":   encoder.EncodeAll(make([]byte, 1<<20), nil),
	} {
		writeFile(t, root, name, content)
	}
	outcomes := map[string]string{
		"sub/plain": "", "sub/plain.zst": "", "packed": "", "packed.zst": "", "framed.zst": "", "../allowed/plain": "",
		"short": "3 bytes of data, expected 4", "short.zst": "3 bytes of data, expected 4", "long.zst": "more than the expected 4",
		"../private": "outside", "sub": "not a regular file", "missing": `path "missing": file does not exist`,
	}
	if errors.Join(os.Symlink("../private", filepath.Join(home, "out")), os.Symlink(allowed, filepath.Join(home, "in"))) == nil {
		outcomes["out"], outcomes["in/plain"] = "outside", ""
	}
	for name, wantErr := range outcomes {
		text := "op_name: 'op' " + tensorText("input", "INT16", "dims: 2", "path: '"+name+"'")
		c, err := cases.Parse(filepath.Join(home, "c.prototxt"), []byte(text), cases.Options{DataFolders: []string{allowed}})
		check(t, err)
		if got, _, err := tryLoad(c.Inputs[0], numfmt.FitNone); wantErr != "" {
			wantError(t, err, wantErr)
		} else if err != nil || !bytes.Equal(got, data) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestBaselineOfAStridedOutputIsDense(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "dense", []byte{1, 2, 3})
	writeFile(t, dir, "dump", []byte{1, 9, 2, 9, 3})
	for _, data := range []string{"value_i: [1, 2, 3]", "path: 'dense'", "path: 'dump'"} {
		text := "op_name: 'op' " + tensorText("output", "INT8", "dims: 3 dim_stride: 2", data)
		c, err := cases.Read(writeFile(t, dir, "c.prototxt", []byte(text)), cases.Options{})
		check(t, err)
		got, err := c.Outputs[0].LoadBaseline(nil)
		check(t, err)
		if !bytes.Equal(got.Bytes(), []byte{1, 2, 3}) {
			t.Errorf("%s: got %v", data, got.Bytes())
		}
	}
}

func TestDumpWithoutGapsGoesByItsName(t *testing.T) {
	dir := t.TempDir()
	for name, want := range map[string][]byte{"dense": {1, 2, 3, 4}, "c_data1_output": {1, 3, 2, 4}} {
		writeFile(t, dir, name, []byte{1, 2, 3, 4})
		text := "op_name: 'op' " + tensorText("output", "INT8", "dims: [2, 2] dim_stride: [1, 2]", "path: '"+name+"'")
		c, err := cases.Read(writeFile(t, dir, "c.prototxt", []byte(text)), cases.Options{})
		check(t, err)
		got, err := c.Outputs[0].LoadBaseline(nil)
		check(t, err)
		if !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%s: got %v, want %v", name, got.Bytes(), want)
		}
	}
}
