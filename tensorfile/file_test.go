package tensorfile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(name string, content []byte) (*File, error) {
	return read(name, bytes.NewReader(content), int64(len(content)), Options{})
}

// firstError reads all of a file.
func firstError(name string, content []byte) error {
	f, err := parse(name, content)
	for i := 0; err == nil && i < len(f.Entries); i++ {
		_, err = f.Entries[i].Load()
	}
	for i := 0; err == nil && i < len(f.Records); i++ {
		_, err = f.Records[i].Text()
	}
	return err
}

func TestFilesThatNumPyAndSafetensorsWrote(t *testing.T) {
	ramp, small := func(i int) int { return i }, func(i int) int { return i % 8 }
	for name, want := range map[string]struct {
		given tensor.DType
		dtype string // if empty, that of the entry's name
		value func(int) int
	}{
		"version1.npy": {0, "float32", ramp}, "version2.npy": {0, "float32", ramp}, "version3.npy": {0, "float32", ramp},
		"fortran.npy": {0, "int16", ramp}, "big_endian.npy": {0, "complex128", ramp},
		"bfloat16.npy": {0, "", small}, "float8_e5m2.npy": {0, "", small}, "float8_e4m3fn.npy": {tensor.Float8E4M3FN, "", small},
		"int4.npy":   {tensor.Int4x2, "int8", func(i int) int { return i%16 - 8 }},
		"stored.npz": {0, "", ramp}, "deflated.npz": {0, "", ramp}, "all.safetensors": {0, "", ramp},
	} {
		f := must(Open("testdata/"+name, Options{DType: want.given}))
		for _, e := range f.Entries {
			x := must(e.Load())
			values, parts := make([]float64, 48), e.DType.Size()/e.DType.Part().Size()
			if tensor.Decode(values, e.DType, x.Bytes()); !e.DType.IsNumeric() {
				_ = numfmt.Decode(values, e.DType.Format(), x.Bytes())
			}
			for i := range 24 {
				v := want.value(i)
				if e.DType == tensor.Bool {
					v = min(v, 1)
				}
				if values[i*parts] != float64(v) || e.String() != want.dtype+"[2 3 4]" && e.String() != e.Name+"[2 3 4]" {
					t.Fatalf("%s: %s is %v %v", name, e.Name, e, values)
				}
			}
			if err := iotest.TestReader(io.NewSectionReader(must(e.Open()), 0, e.Size()), x.Bytes()); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		if err := f.Close(); err != nil || len(f.Entries) < 13 && f.Format != NPY {
			t.Errorf("%s: %d entries, %v", name, len(f.Entries), err)
		}
	}
	for name, want := range map[string]string{"scalar.npy": "float64[]", "empty.npy": "int32[0 3]"} {
		if got := must(must(parse(name, fixture(name))).Entries[0].Load()); got.String() != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func fixture(name string) []byte { return must(os.ReadFile("testdata/" + name)) }

func TestBoxesOfEitherOrder(t *testing.T) {
	random, shape := rand.New(rand.NewPCG(1, 1)), []int{5, 40, 700}
	x := must(tensor.New(tensor.Float32, shape...))
	_, _ = rand.NewChaCha8([32]byte{}).Read(x.Bytes())
	fortran := bytes.Replace(npy(t, must(x.Permute(2, 1, 0))), []byte("False, 'shape': (700,40,5,"), []byte("True,  'shape': (5,40,700,"), 1)
	for _, content := range [][]byte{npy(t, x), fortran} {
		r := must(must(parse("x.npy", content)).Entries[0].Open())
		for range 50 {
			box, origin := x, make([]int, 3)
			for axis, n := range shape {
				origin[axis] = random.IntN(n) * random.IntN(2)
				box = must(box.Slice(axis, origin[axis], n-random.IntN(n-origin[axis])*random.IntN(2)))
			}
			got := make([]byte, 4*box.Len())
			if err := r.ReadBox(got, origin, box.Shape()); err != nil || !bytes.Equal(got, must(box.To(nil)).Bytes()) {
				t.Fatalf("%v at %v: %v", box, origin, err)
			}
		}
		if !bytes.Equal(must(io.ReadAll(r.Stream())), x.Bytes()) {
			t.Error("the stream differs")
		}
	}
}

func TestEveryDTypeSurvivesWriting(t *testing.T) {
	for dtype := tensor.Bool; dtype.Size() > 0; dtype++ {
		x := must(tensor.New(dtype, 3, 2))
		copy(x.Bytes(), "\x01\x00\x01")
		for _, name := range []string{"x.npy", "x.NPZ", "x.safetensors"} {
			var file bytes.Buffer
			if err := Encode(&file, FormatOf(name), From("x", x)); err != nil && FormatOf(name) == Safetensors {
				continue // it lacks some
			}
			if got := must(must(must(parse(name, file.Bytes())).Entry("x")).Load()); got.String() != x.String() || !bytes.Equal(got.Bytes(), x.Bytes()) {
				t.Errorf("%s: %v came back as %v", name, x, got)
			}
		}
	}
}

func TestAShortStreamLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.bin")
	good := Write(path, From("", must(tensor.Of([]uint8{7}))))
	bad := Write(path, Output{DType: tensor.Int8, Shape: []int{2}, Fill: func(io.Writer) error { return nil }})
	if good != nil || bad == nil || string(must(os.ReadFile(path))) != "\x07" {
		t.Error(good, bad)
	}
}

// archive has one member, which claims to inflate to size bytes.
func archive(packed []byte, size uint64) []byte {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	must(must(w.CreateRaw(&zip.FileHeader{Name: "x.npy", Method: zip.Deflate, CompressedSize64: uint64(len(packed)), UncompressedSize64: size})).Write(packed))
	must(0, w.Close())
	return file.Bytes()
}

func prefixed(header string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
}

func TestBadFiles(t *testing.T) {
	for _, name := range []string{"objects.npy", "mixed.npz", "pickled.bin", "torch.pt"} {
		if err := firstError(name, fixture(name)); !errors.Is(err, ErrPickle) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	edited := func(name, old, with string) []byte { return bytes.Replace(fixture(name), []byte(old), []byte(with), 1) }
	for _, c := range []struct {
		name    string
		content []byte
		want    string
	}{
		{"x.npy", fixture("structured.npy"), "structured"},
		{"x.npy", fixture("float8_e4m3fn.npy"), "dtype must be given"},
		{"x.npy", edited("version1.npy", "(2, 3, 4), }       ", "(9999999999, 4), } "), "takes 159999999984 bytes, but there are 96"},
		{"x.npy", edited("version1.npy", "(2, 3, 4)", "(2,-3, 4)"), "negative"},
		{"x.npy", edited("version1.npy", "'<f4',", "'<f16'"), "expected a comma"},
		{"x.npy", []byte(npyMagic + "\x02\x00\xff\xff\xff\xff{"), "truncated"},
		{"x.npz", archive(make([]byte, 100), 1<<40), "cannot hold"},
		{"x.npz", archive(make([]byte, 5<<20), 5<<30), "zip bomb"},
		{"x.npz", edited("stored.npz", "\x14\x15\x16\x17", "\x14\x15\x16\x18"), "checksum"},
		{"x.safetensors", []byte("\xff\xff\xff\xff\xff\xff\xff\xff{}"), "truncated"},
		{"x.safetensors", prefixed(`{"a":{"dtype":"F32","shape":[1000000000],"data_offsets":[0,0]}}`), "takes 4000000000 bytes"},
		{"x.safetensors", prefixed(`{"a":{"dtype":"U8","shape":[0],"data_offsets":[1,1]}}`), "gap"},
		{"dump", prefixed("\x0a\x032.0\x1a\x7f"), "no DumpData"},
		{"x.bin", []byte("1234"), "dtype must be given"},
	} {
		if err := firstError(c.name, c.content); err == nil || !strings.HasPrefix(err.Error(), c.name) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	for name, whole := range map[string][]byte{"x.npy": fixture("version2.npy"), "x.npz": fixture("deflated.npz"), "x.safetensors": fixture("all.safetensors"), "dump": sampleDump()} {
		for n := range whole {
			if firstError(name, whole[:n]) == nil {
				t.Fatalf("%s passes with %d of its %d bytes", name, n, len(whole))
			}
		}
	}
}

// encoded takes field numbers, each followed by an int or by bytes.
func encoded(fields ...any) (wire []byte) {
	for field := range slices.Chunk(fields, 2) {
		number := protowire.Number(field[0].(int))
		if value, isNumber := field[1].(int); isNumber {
			wire = protowire.AppendVarint(protowire.AppendTag(wire, number, protowire.VarintType), uint64(value))
		} else {
			wire = protowire.AppendBytes(protowire.AppendTag(wire, number, protowire.BytesType), field[1].([]byte))
		}
	}
	return wire
}

func sampleDump() []byte {
	workspace := must(binary.Append(nil, binary.LittleEndian, []uint32{68, 3, 1, 0, 0x5AA5BCCD, 0, 0, 0, 2, 28, 0, 3, 5, 0, 1, 0, 42}))
	header := encoded(1, []byte("2.0"),
		3, encoded(1, 2, 2, 4, 3, encoded(1, []byte{1, 1, 16, 16}), 4, encoded(4, 16), 6, 544, 7, encoded(1, 1, 1, 1, 1, 2, 1, 4), 8, 2),
		4, encoded(1, 28, 2, 2, 3, encoded(1, []byte{4}), 5, 2), 4, encoded(), 5, encoded(3, 1), 8, encoded(3, len(workspace)))
	return slices.Concat(prefixed(string(header)), []byte("in"), bytes.Repeat([]byte("o"), 544), []byte("b"), workspace)
}

func TestOperatorDump(t *testing.T) {
	f := must(parse("Conv2D.a.b.7.2.1700000000000000", sampleDump()))
	var got []string
	for _, e := range f.Entries {
		got = append(got, e.Name+" "+e.String()+" "+e.Layout+" "+string(must(e.Load()).Bytes()[:1]))
	}
	want := []string{"input.0 int4x2[2] ND i", "output.0 float16[1 1 16 16] FRACTAL_Z o", "buffer.0 uint8[1]  b", "core_3_index_5_loop_0 int32[1]  *"}
	if out := f.Entries[1]; !slices.Equal(got, want) || out.Groups != 2 || out.PlainLayout != "HWCN" || !slices.Equal(out.PlainShape, []int{1, 1, 2, 4}) {
		t.Errorf("got %q, %+v", got, out)
	}
	if launch, _ := ParseLaunch(f.Path); launch != (Launch{"Conv2D.a.b", 7, 2, 1700000000000000}) {
		t.Errorf("got %+v", launch)
	}
}

func TestACasesTensors(t *testing.T) {
	f := must(Open("../examples/div_strided.prototxt", Options{}))
	if x := must(f.Entries[0].Load()); f.Entries[0].Place != "input.0" || !x.IsContiguous() || !slices.ContainsFunc(x.Bytes(), func(b byte) bool { return b != 0 }) {
		t.Errorf("got %v", x)
	}
}

func fuzzReader(f *testing.F, name string, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := firstError(name, content); err != nil && !strings.HasPrefix(err.Error(), name) && !strings.HasPrefix(err.Error(), "the record") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

func FuzzNPY(f *testing.F) {
	fuzzReader(f, "x.npy", fixture("big_endian.npy"), fixture("version3.npy"), fixture("structured.npy"))
}
func FuzzNPZ(f *testing.F)         { fuzzReader(f, "x.npz", fixture("mixed.npz"), fixture("deflated.npz")) }
func FuzzSafetensors(f *testing.F) { fuzzReader(f, "x.safetensors", fixture("all.safetensors")) }
func FuzzDump(f *testing.F)        { fuzzReader(f, "A.a.1.1.1700000000000000", sampleDump()) }
