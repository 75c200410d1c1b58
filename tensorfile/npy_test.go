package tensorfile

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/tensor"
)

func npy(t *testing.T, x *tensor.Tensor) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := WriteNPY(&file, x); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestNPYLayout(t *testing.T) {
	transposed := tensor.Must(tensor.Strided([]uint8{1, 2, 3, 4, 5, 6}, []int{2, 3}, []int{1, 2}))
	dict := "{'descr': '<u1', 'fortran_order': False, 'shape': (2,3,)}"
	want := fmt.Sprintf("\x93NUMPY\x01\x00\x76\x00%-117s\n\x01\x03\x05\x02\x04\x06", dict)
	if got := string(npy(t, transposed)); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// TestNumPyReadsIt runs where $PYTHON, or python3, has NumPy.
func TestNumPyReadsIt(t *testing.T) {
	python := cmp.Or(os.Getenv("PYTHON"), "python3")
	if err := exec.Command(python, "-c", "import numpy").Run(); err != nil {
		t.Skip("no NumPy:", err)
	}
	var files []byte
	var want strings.Builder
	for dtype := tensor.Bool; dtype.IsNumeric(); dtype++ {
		src, values := tensor.Must(tensor.Of([]float64{1, 0}, 2, 1)), "[[(1+0j)], [0j]]"
		if dtype.IsComplex() {
			src, values = tensor.Must(tensor.Of([]complex128{1 - 2i, 3}, 2, 1)), "[[(1-2j)], [(3+0j)]]"
		}
		x := tensor.Must(tensor.New(dtype, 2, 1))
		if err := tensor.Convert(nil, x, src); err != nil {
			t.Fatal(err)
		}
		files = append(files, npy(t, x)...)
		fmt.Fprintln(&want, strings.NewReplacer("bfloat16", "float32", "complex32", "complex64").Replace(dtype.String()), values)
	}
	files = append(files, npy(t, tensor.Must(tensor.New(tensor.Float32)))...)
	files = append(files, npy(t, tensor.Must(tensor.New(tensor.Int32, 0, 3)))...)
	want.WriteString("float32 0j\nint32 []\n")

	read := exec.Command(python, "-c", `
import io, sys, numpy
data = sys.stdin.buffer.read()
stream = io.BytesIO(data)
while stream.tell() < len(data):
    x = numpy.load(stream)
    print(x.dtype, x.astype(complex).tolist())`)
	read.Stdin = bytes.NewReader(files)
	got, err := read.CombinedOutput()
	if err != nil || strings.ReplaceAll(string(got), "\r", "") != want.String() {
		t.Errorf("%v; NumPy read\n%s\nwant\n%s", err, got, &want)
	}
}
