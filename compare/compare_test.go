package compare

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/layout"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/tensorfile"
	"github.com/opkiln/opkiln/verify/runner"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func noise(dtype tensor.DType, scale float32, shape ...int) *tensor.Tensor {
	x, random := must(tensor.New(tensor.Float32, shape...)), rand.New(rand.NewPCG(1, 1))
	for i := range x.Len() {
		tensor.Data[float32](x)[i] = scale * float32(random.NormFloat64())
	}
	y := must(tensor.New(dtype, must(tensor.CastShape(dtype, x, numfmt.Rounding{}))...))
	return must(y, tensor.Cast(nil, y, x, numfmt.Rounding{}))
}

func save(path string, x *tensor.Tensor) string {
	return must(path, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), tensorfile.Write(path, tensorfile.From("x", x))))
}

func stored(x *tensor.Tensor, c layout.Conversion) *tensor.Tensor {
	return must(layout.Transform(nil, nil, x, c))
}

// dump writes a float16 matrix, with sides below 128, as an operator's output in FRACTAL_NZ.
func dump(path string, x *tensor.Tensor) string {
	field := func(number byte, body ...byte) []byte { return append([]byte{number<<3 | 2, byte(len(body))}, body...) }
	shape := func(number byte, t *tensor.Tensor) []byte {
		var dims []byte
		for _, n := range t.Shape() {
			dims = append(dims, byte(n))
		}
		return field(number, field(1, dims...)...)
	}
	nz := stored(x, layout.Conversion{From: layout.ND, To: layout.FractalNZ})
	output := slices.Concat([]byte{1 << 3, 2, 2 << 3, 29}, shape(3, nz), shape(7, x), binary.AppendUvarint([]byte{6 << 3}, uint64(len(nz.Bytes()))))
	header := append(field(1, '2', '.', '0'), field(3, output...)...)
	content := slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, nz.Bytes())
	return must(path, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666)))
}

func results(t *testing.T, expected, actual string, options Options) []*runner.Result {
	return slices.Collect(must(Open(expected, actual, options)).Results(t.Context()))
}

func TestLayoutsAndDTypes(t *testing.T) {
	t.Chdir(t.TempDir())
	toNZ := layout.Conversion{From: layout.ND, To: layout.FractalNZ}
	matrix, image := save("matrix.npy", noise(tensor.Float32, 1, 30, 20)), save("image.npy", noise(tensor.Float32, 1, 4, 3, 5, 6))
	half, filter := noise(tensor.Float16, 1, 30, 20), noise(tensor.Float16, 1, 4, 3, 5, 6)
	spike := noise(tensor.Float16, 1, 1500, 1500)
	tensor.Data[numfmt.Float16](spike)[1499*1500+7] = numfmt.ToFloat16(0)
	tensor.Data[numfmt.Float16](spike)[1499*1500+8] = numfmt.ToFloat16(4)
	for i, c := range []struct {
		expected, actual string
		storage          Storage
		want             string
	}{
		{matrix, dump("A.a.1.1.1700000000000000", half), Storage{}, "pass"},
		{matrix, save("nz.bin", stored(half, toNZ)), Storage{DType: tensor.Float16, Format: layout.FractalNZ}, "pass"},
		{matrix, save("nz.npy", stored(half, toNZ)), Storage{}, "taken to be in FRACTAL_NZ"},
		{matrix, save("flat.bin", noise(tensor.Float32, 1, 600)), Storage{}, "pass"},
		{matrix, save("fp8.npy", noise(tensor.Float8E4M3FN, 1, 30, 20)), Storage{}, "pass"},
		{matrix, save("bf.npy", noise(tensor.BFloat16, 2, 30, 20)), Storage{}, "the baseline times 2"},
		{save("s4.npy", noise(tensor.Int4x2, 1, 30, 20)), save("s8.npy", noise(tensor.Int8, 1, 30, 20)), Storage{}, "pass"},
		{image, save("nhwc.npy", must(filter.Permute(0, 2, 3, 1))), Storage{Format: layout.NHWC}, "pass"},
		{image, save("z.bin", stored(filter, layout.Conversion{From: layout.NCHW, To: layout.FractalZ, Groups: 2})), Storage{DType: tensor.Float16, Format: layout.FractalZ, Groups: 2}, "pass"},
		{image, "nhwc.npy", Storage{}, "shapes do not match"},
		{matrix, "nz.bin", Storage{}, "dtype must be given"},
		{save("short.npy", noise(tensor.Float32, 1, 29, 20)), "A.a.1.1.1700000000000000", Storage{}, "shapes do not match"},
		{save("huge.npy", noise(tensor.Float32, 1e5, 9)), save("inf.npy", noise(tensor.Float16, 1e5, 9)), Storage{}, "equal once rounded"},
		{save("large.npy", noise(tensor.Float16, 1, 1500, 1500)), save("spike.bin", stored(spike, toNZ)), Storage{Format: layout.FractalNZ}, "fail [1499 8]"},
	} {
		r := results(t, c.expected, c.actual, Options{Actual: c.storage})[0]
		got := string(r.Status)
		if len(r.Outputs) > 0 {
			got += fmt.Sprint(" ", r.Outputs[0].Worst.Index)
		}
		if got += fmt.Sprint(r.Err, r.Warnings, r.Diagnosis); !strings.Contains(got, c.want) {
			t.Errorf("%d: got %s, want %s", i, got, c.want)
		}
	}
}

func TestFoldersArePairedInTheOrderOfExecution(t *testing.T) {
	t.Chdir(t.TempDir())
	right, wrong := noise(tensor.Float16, 1, 5, 20), noise(tensor.Float16, 3, 5, 20)
	for i, op := range []string{"Relu.z", "Mul.m", "Add.a", "Relu.z", "Cast.old"} {
		dump(fmt.Sprintf("old/20240101120000/%s.%d.1.170000000000000%d", op, i+8, i), right)
		dump(fmt.Sprintf("new/20240102120000/%s.%d.4.180000000000000%d", strings.Replace(op, "old", "new", 1), i+98, i), []*tensor.Tensor{right, wrong}[i%2])
	}
	save("golden/m.0.1600000000000000.npy", wrong)
	for _, name := range []string{"10", "9"} {
		save("a/x"+name+".npy", noise(tensor.Float32, float32(len(name)), 4))
		save("b/y"+name+"0.bin", noise(tensor.Float32, float32(len(name)), 4))
	}
	for _, c := range [][3]string{
		{"old", "new", "Relu.z.output.0 pass, Mul.m.output.0 fail, Add.a.output.0 pass, Relu.z.output.0#2 fail, Cast.new.output.0 unjudged, Cast.old.output.0 error, "},
		{"golden", "new", "Relu.z.output.0 unjudged, Mul.m.output.0 pass, "},
		{"a", "b", "y90 pass, y100 pass, "},
	} {
		got := ""
		for _, r := range results(t, c[0], c[1], Options{}) {
			got += fmt.Sprintf("%s %s, ", r.Path, r.Status)
		}
		if !strings.HasPrefix(got, c[2]) {
			t.Errorf("got  %s\nwant %s", got, c[2])
		}
	}
}

func BenchmarkPairs(b *testing.B) {
	for _, size := range []struct{ pairs, side int }{{1000, 16}, {1, 4096}} {
		b.Run(fmt.Sprintf("%d of side %d", size.pairs, size.side), func(b *testing.B) {
			folders := []string{b.TempDir(), b.TempDir()}
			for i, scale := range []float32{1, 1 + 1e-6} {
				x := noise(tensor.Float32, scale, size.side, size.side)
				for k := range size.pairs {
					save(filepath.Join(folders[i], fmt.Sprint(k, ".npy")), x)
				}
			}
			for b.Loop() {
				for r := range must(Open(folders[0], folders[1], Options{})).Results(b.Context()) {
					if r.Status != runner.Pass {
						b.Fatalf("%+v", r)
					}
				}
			}
		})
	}
}
