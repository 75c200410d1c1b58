package cases_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

// failer is what both testing.TB and rapid.T offer.
type failer interface {
	Helper()
	Fatal(...any)
	Fatalf(string, ...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t failer, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func wantWarning(t failer, c *cases.Case, text string) {
	t.Helper()
	got := c.Warnings()
	if text == "" && len(got) > 0 || text != "" && !slices.ContainsFunc(got, func(w string) bool { return strings.Contains(w, text) }) {
		t.Fatalf("got warnings %q, want %q", got, text)
	}
}

// tensorText returns an input or output named x.
func tensorText(role, dtype, shape, rest string) string {
	return fmt.Sprintf("%s { id: 'x' shape { %s } layout: LAYOUT_ARRAY dtype: DTYPE_%s %s }\n", role, shape, dtype, rest)
}

func tryParse(body string) (*cases.Case, error) {
	return cases.Parse("c.prototxt", []byte("op_name: 'op' "+body), cases.Options{})
}

func parse(t failer, body string) *cases.Case {
	t.Helper()
	c, err := tryParse(body)
	check(t, err)
	return c
}

// tryLoad loads into a dirty buffer, to show any byte that loading skips.
func tryLoad(in *cases.Tensor, mode numfmt.FixedMode) ([]byte, numfmt.Fixed, error) {
	buffer := memory.Alloc(in.SpanBytes())
	for i := range buffer {
		buffer[i] = 0xa5
	}
	format, err := in.Load(nil, buffer, mode)
	return buffer, format, err
}

func load(t failer, in *cases.Tensor) []byte {
	t.Helper()
	data, _, err := tryLoad(in, numfmt.FitNone)
	check(t, err)
	return data
}

func encode(t failer, c *cases.Case, format cases.Format) []byte {
	t.Helper()
	var out bytes.Buffer
	check(t, c.Encode(&out, format))
	return out.Bytes()
}

var names = map[cases.Format]string{cases.Text: "c.prototxt", cases.Binary: "c.pb"}

func reencode(t failer, c *cases.Case, format cases.Format) *cases.Case {
	t.Helper()
	again, err := cases.Parse(names[format], encode(t, c, format), cases.Options{})
	check(t, err)
	return again
}

// unmarshal is how the protobuf library reads a file.
func unmarshal(data []byte, format cases.Format) (*schema.Node, error) {
	node := new(schema.Node)
	if format == cases.Text {
		return node, prototext.UnmarshalOptions{AllowPartial: true}.Unmarshal(data, node)
	}
	return node, proto.UnmarshalOptions{AllowPartial: true}.Unmarshal(data, node)
}

func writeFile(t failer, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(t, os.WriteFile(path, data, 0o666))
	return path
}
