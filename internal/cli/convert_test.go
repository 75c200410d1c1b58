package cli

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/layout"
	"github.com/opkiln/opkiln/tensorfile"
)

func runConvert(t *testing.T, want int, args ...string) string {
	t.Helper()
	var out strings.Builder
	root := newRoot()
	root.SetArgs(append([]string{"convert"}, args...))
	root.SetOut(&out)
	root.SetErr(&out)
	if status := execute(t.Context(), root); status != want {
		t.Fatalf("%v: exit status %d, want %d\n%s", args, status, want, &out)
	}
	return out.String()
}

func dumpNumber(field protowire.Number, n int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), uint64(n))
}

func dumpMessage(field protowire.Number, fields ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), slices.Concat(fields...))
}

func dumpShape(field protowire.Number, shape []int) []byte {
	var dims []byte
	for _, n := range shape {
		dims = append(dims, dumpNumber(1, n)...)
	}
	return dumpMessage(field, dims)
}

func TestConvertUndoesTheLayoutsOfADump(t *testing.T) {
	t.Chdir(t.TempDir())
	const uint8Code, nc1hwc0, fractalZ, recurrent = 4, 3, 4, 44
	letters := []byte("abcdefghijklmnopqrstuvwx")
	image := tensor.Must(layout.Transform(nil, nil, tensor.Must(tensor.Of(letters, 1, 2, 4, 3)), layout.Conversion{From: layout.NHWC, To: layout.NC1HWC0}))
	filter := tensor.Must(layout.Transform(nil, nil, tensor.Must(tensor.Of(letters, 6, 2, 2, 1)), layout.Conversion{To: layout.FractalZ, Groups: 3}))
	input := func(format int, stored *tensor.Tensor, groups int, plain ...int) []byte {
		return dumpMessage(4, dumpNumber(1, uint8Code), dumpNumber(2, format), dumpShape(3, stored.Shape()),
			dumpNumber(5, stored.Len()), dumpShape(6, plain), dumpNumber(7, groups))
	}
	header := slices.Concat(dumpMessage(1, []byte("2.0")),
		input(nc1hwc0, image, 0, 1, 2, 4, 3), input(fractalZ, filter, 3, 6, 2, 2, 1), input(recurrent, filter, 0, 4, 6))
	const dump = "Conv2D.conv1.2.5.1700000000000000"
	content := slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, image.Bytes(), filter.Bytes(), filter.Bytes())
	if err := os.WriteFile(dump, content, 0o666); err != nil {
		t.Fatal(err)
	}

	if out := runConvert(t, exitFailed, dump, "out/", "--extension", "bin"); !strings.Contains(out, "[1 2 4 3] NHWC") || !strings.Contains(out, "--keep-layout") {
		t.Error(out)
	}
	runConvert(t, 0, dump, "kept.bin", "--tensor", "input.2", "--keep-layout")
	runConvert(t, 0, dump, "turned.bin", "--tensor", "input.0", "--to", "NCHW")
	runConvert(t, 0, dump, "given.bin", "--tensor", "input.0", "--to-shape", "1,3,2,4")
	for path, want := range map[string][]byte{
		"given.bin":       []byte("adgjmpsvbehknqtwcfilorux"),
		"out/input.0.bin": letters, "out/input.1.bin": letters, "kept.bin": filter.Bytes(), "turned.bin": []byte("adgjmpsvbehknqtwcfilorux"),
	} {
		if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: got %q, %v", path, got, err)
		}
	}
}

func TestConvertPrintsWhatAKernelPrinted(t *testing.T) {
	const size, core, magic, printf = 128, 3, 0x5AA5BCCD, 1
	const text = "x = %d\n\x00"
	block, _ := binary.Append(nil, binary.LittleEndian, []uint32{size, core, 4, size - 32 - 32, magic, 0, 0, 0, printf, 24, 16, 0, 42, 0}) // fixed sizes
	path := filepath.Join(t.TempDir(), "debug.bin")
	if err := os.WriteFile(path, slices.Concat(block, []byte(text), make([]byte, size/2)), 0o666); err != nil {
		t.Fatal(err)
	}
	if out := runConvert(t, 0, path); out != "[core 3] x = 42\n" {
		t.Errorf("got %q", out)
	}
	runConvert(t, 0, path, t.TempDir())
}

func TestConvertReadsTheInt4OfMLDTypes(t *testing.T) {
	const in = "../../tensorfile/testdata/int4.npy" // a byte for each number, from −8 up
	out := filepath.Join(t.TempDir(), "out.bin")
	for cast, want := range map[string]string{"--cast=int8": "\xf8\xf9\xfa", "--keep-layout": "\x98\xba\xdc"} {
		runConvert(t, 0, in, out, "--dtype", "int4", cast)
		if got, err := os.ReadFile(out); err != nil || !bytes.HasPrefix(got, []byte(want)) {
			t.Errorf("%s: got %x, %v", cast, got, err)
		}
	}
}

func TestEachTensorGetsAFileOfItsOwnInTheFolder(t *testing.T) {
	var jobs []*conversion
	for _, name := range []string{"a/b", "A_B", "../up", "", "fc.weight"} {
		jobs = append(jobs, &conversion{entry: &tensorfile.Entry{Name: name}})
	}
	for i, want := range []string{"a_b.npy", "A_B~2.npy", "_up.npy", "_.npy", "fc.weight.npy"} {
		if got := filesIn("out", "npy", jobs)[i].path; got != filepath.Join("out", want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
