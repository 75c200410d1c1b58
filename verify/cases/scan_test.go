package cases

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/opkiln/opkiln/verify/cases/schema"
)

// scanned returns the node that the scanner and the decoders make of data, seen through a window of
// the given size. It skips the checks of meaning, which the protobuf library does not make either.
func scanned(data []byte, format Format, window int) (*schema.Node, error) {
	file := bytes.NewReader(data)
	s, c := scanner{in: bufio.NewReaderSize(file, window)}, &Case{Node: new(schema.Node)}
	var err error
	if format == Text {
		err = scanText(&s, c.Node)
	} else {
		err = scanBinary(&s, int64(len(data)), c.Node)
	}
	if err != nil {
		return nil, err
	}
	for r, messages := range [][]*schema.Tensor{c.Node.Input, c.Node.Output} {
		if len(messages) != len(s.values[r]) {
			return nil, fmt.Errorf("found %d of %d tensors", len(s.values[r]), len(messages))
		}
		for i, m := range messages {
			s.values[r][i].adopt(m)
			c.Inputs = append(c.Inputs, &Tensor{role: role(r), Message: m, values: s.values[r][i]})
		}
	}
	var out bytes.Buffer
	w := bufio.NewWriter(&out)
	if err := c.encodeBinary(w, io.NewSectionReader(file, 0, file.Size())); err != nil {
		return nil, err
	}
	if err := w.Flush(); err != nil {
		return nil, err
	}
	node := new(schema.Node)
	return node, proto.UnmarshalOptions{AllowPartial: true}.Unmarshal(out.Bytes(), node)
}

func compareWithLibrary(data []byte, format Format, window int) error {
	unmarshal := proto.UnmarshalOptions{AllowPartial: true}.Unmarshal
	if format == Text {
		unmarshal = prototext.UnmarshalOptions{AllowPartial: true}.Unmarshal
	}
	want := new(schema.Node)
	wantErr := unmarshal(data, want)
	got, err := scanned(data, format, window)
	if (err == nil) != (wantErr == nil) || err == nil && !proto.Equal(got, want) {
		return fmt.Errorf("%q\ngives %v, %w\nwant %v, %w", data, got, err, want, wantErr)
	}
	return nil
}

var sampleTexts = []string{
	"op_name: 'a' input {\n  value_f: 1.5\n  value_f: -2e-3\n  value_f: inf\n  value_f: .5f value_f: 1e99 value_f: 0\n}output: <value_i: [1, -2, 0x7f, 017]>",
	`input: [{value_h: "3c00" value_h: '\x41' "b", value_h: ["0", ""]}, {id: "}#" value_ul: 18446744073709551615; value_ul: 1}]`,
	"output { value_l: [1, # c\n 2] value_l: [3, - 4, 5] shape { dims: 2 } value_l: 6 value_ui: [] value_ui: 4294967295 value_ui: 0 }",
	"quantized_input { data { value_f: 1 value_f: 2 } } input { value_i: -2147483648 value_f: 1 value_i: 2147483647 value_i: 0 }",
}

func FuzzTextAgreesWithLibrary(f *testing.F) {
	for _, text := range sampleTexts {
		f.Add([]byte(text), uint8(0))
	}
	f.Fuzz(func(t *testing.T, data []byte, window uint8) {
		if bytes.Contains(data, []byte("-nan")) || len(data) > 0 && data[0] >= 0x80 {
			t.Skip("the library accepts neither a signed NaN nor a byte-order mark")
		}
		if _, err := scanned(data, Text, 32+int(window)); errors.Is(err, errLoneCR) {
			t.Skip("the library takes the lines after it for more of the comment")
		}
		if err := compareWithLibrary(data, Text, 32+int(window)); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzBinaryAgreesWithLibrary(f *testing.F) {
	for _, text := range sampleTexts {
		node, err := scanned([]byte(text), Text, windowSize)
		if err != nil {
			f.Fatal(err)
		}
		data, _ := proto.MarshalOptions{AllowPartial: true}.Marshal(node)
		f.Add(data)
	}
	f.Add([]byte("\x32\x0e\x40\x01\x40\x02\x3d\x00\x00\x80\x3f\x42\x01\x03\x40\x04")) // packed and unpacked, mixed
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := compareWithLibrary(data, Binary, len(data)+1); err != nil {
			t.Fatal(err)
		}
	})
}

func TestRunsAgreeWithLibrary(t *testing.T) {
	values := []string{"0", "7", "-1", "-0", "007", "0x1F", "1.", "1.e3", "2.5e-7", "1f", "nan", "-inf", "4294967296", "1_0", "+1", "- 1", `"3c"`, `'\n'`}
	rapid.Check(t, func(t *rapid.T) {
		name := field(rapid.IntRange(0, int(numFields)-1).Draw(t, "field")).String()
		joints := []string{"\n  " + name + ": ", " # c\n" + name + ":", "; " + name + " : ", ", ", ",", "]\n" + name + ": [", "] " + name + ":"}
		joints = rapid.SliceOfN(rapid.SampledFrom(joints), 1, 2).Draw(t, "joints")
		values := rapid.SliceOfN(rapid.SampledFrom(values), 1, 2).Draw(t, "values")
		var text strings.Builder
		for range rapid.IntRange(0, 40).Draw(t, "count") {
			text.WriteString(rapid.SampledFrom(values).Draw(t, "value") + rapid.SampledFrom(joints).Draw(t, "joint"))
		}
		for _, form := range []string{"input { %s: %s%s }", "input { %s: [%s%s] }"} {
			if err := compareWithLibrary(fmt.Appendf(nil, form, name, &text, values[0]), Text, rapid.IntRange(32, 100).Draw(t, "window")); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestLongRunsStayOutOfTheSkeleton(t *testing.T) {
	for _, run := range []string{
		strings.Repeat("  value_f: 1.5\r\n", 1e5),
		strings.Repeat(`value_h: "3c00" # one`+"\n", 1e5),
		"value_i: [" + strings.Join(slices.Repeat([]string{"-12"}, 1e5), ", ") + "]",
		strings.Repeat("value_ul: [1, 2, 3, 4]\n", 1e5),
	} {
		s := scanner{in: bufio.NewReaderSize(strings.NewReader("input {"+run+"}"), windowSize)}
		if err := scanText(&s, new(schema.Node)); err != nil || s.kept > 100 {
			t.Errorf("%.20s: kept %d bytes; error %v", run, s.kept, err)
		}
	}
}

// Decimals at or next to a midpoint between two float32 are where a quick parser goes wrong.
func TestDecimalsRoundAsInLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := rapid.Float32Range(1e-6, 1e12).Draw(t, "x")
		midpoint := (float64(x) + float64(math.Nextafter32(x, 2*x))) / 2
		for decimals := range 24 {
			token := strconv.FormatFloat(-midpoint, 'f', decimals, 64)
			want, _ := strconv.ParseFloat(token, 64)
			if got, ok := plainNumber(valueF, []byte(token)); !ok || got != floatWord(want) {
				t.Fatalf("%s gives %v, want %v", token, wordFloat(got), float32(want))
			}
		}
	})
}

func TestACommentMayNotSwallowLinesThatEndInCR(t *testing.T) {
	for text, refused := range map[string]bool{
		"# note\rop_name: 'abs'\r":                 true,
		"op_name: 'abs'\r# note\rdevice: CPU\r":    true,
		"op_name: 'abs'\rdevice: CPU\r# the end\r": false,
		"# note\r\r\nop_name: 'abs'\r\n":           false,
	} {
		if _, err := Parse("a.prototxt", []byte(text), Options{}); errors.Is(err, errLoneCR) != refused || !refused && err != nil {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
