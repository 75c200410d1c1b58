package tensor_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/tensor"
)

func randomShape(r tensortest.Rand) []int {
	shape := make([]int, r.IntN(6))
	for i := range shape {
		shape[i] = tensortest.Pick(r, 1, 2, 3, 5)
	}
	for range min(len(shape), 2) {
		shape[r.IntN(len(shape))] = tensortest.Pick(r, 0, 4, 16, 17, 33, 48, 70, 130)
	}
	return shape
}

func TestCopyMovesEveryElementAndNoGap(t *testing.T) {
	tensortest.Seeds(t, 300, func(t *testing.T, r tensortest.Rand) {
		dtype := tensortest.Pick(r, tensor.Int8, tensor.Float16, tensor.Float32, tensor.Int32, tensor.Complex64, tensor.Complex128)
		shape := randomShape(r)
		narrower := slices.Clone(shape[r.IntN(len(shape)+1)/3:])
		if len(narrower) > 0 && r.IntN(3) == 0 {
			narrower[r.IntN(len(narrower))] = 1
		}
		src, dst := r.Uniform(dtype, 1, 100, narrower...), r.Blank(dtype, shape...)
		want := tensor.Must(tensor.FromBytes(dtype, memory.Alloc(len(dst.Bytes())), shape, dst.Strides()))
		for i := range dst.Len() {
			copy(tensortest.Element(want, shape, i), tensortest.Element(src, shape, i))
		}
		if err := tensor.Copy(nil, dst, src); err != nil || !bytes.Equal(dst.Bytes(), want.Bytes()) {
			t.Fatalf("%v %v to %v %v: wrong bytes, error %v", src, src.Strides(), dst, dst.Strides(), err)
		}
	})
}

func TestConvertAndReadAgreeWithElements(t *testing.T) {
	tensortest.Seeds(t, 200, func(t *testing.T, r tensortest.Rand) {
		dtypes := slices.Concat(tensortest.Floats, []tensor.DType{tensor.Int8, tensor.Uint16, tensor.Int32, tensor.Int64})
		shape := randomShape(r)
		src, dst := r.Blank(tensortest.Pick(r, dtypes...), shape...), r.Blank(tensortest.Pick(r, dtypes...), shape...)
		if err := errors.Join(tensor.Convert(nil, src, r.Uniform(tensor.Uint8, 0, 100, shape...)), tensor.Convert(nil, dst, src)); err != nil {
			t.Fatal(err)
		}
		want := tensortest.Values(src)
		tensortest.Close(t, dst, want, 0)

		start, got := r.IntN(len(want)+1), make([]float64, r.IntN(len(want)+5))
		if n := tensor.Read(got, dst, start); !slices.Equal(got[:n], want[start:min(len(want), start+len(got))]) {
			t.Errorf("Read from %d of %v %v is wrong", start, dst, dst.Strides())
		}
	})
}

func TestCopyWithSharedMemory(t *testing.T) {
	data := []int32{1, 2, 3, 4}
	square := tensor.Must(tensor.Of(data, 2, 2))
	if err := tensor.Copy(nil, square, tensor.Must(square.Permute(1, 0))); err != nil || !slices.Equal(data, []int32{1, 3, 2, 4}) {
		t.Errorf("transposing in place gave %v, %v", data, err)
	}
	twice := tensor.Must(tensor.Strided(data, []int{3, 2}, []int{1, 1}))
	if err := tensor.Copy(nil, twice, tensor.Must(tensor.Of([]int32{1, 2, 3, 4, 5, 6}, 3, 2))); err != nil || !slices.Equal(data, []int32{1, 3, 5, 6}) {
		t.Errorf("the later index should win, got %v, %v", data, err)
	}
}

func TestFloatsSaturateIntoIntegers(t *testing.T) {
	src := tensor.Must(tensor.Of([]float64{math.NaN(), math.Inf(-1), -7.9, 7.9, 1e30}))
	for dtype, want := range map[tensor.DType][]float64{
		tensor.Int8: {0, -128, -7, 7, 127}, tensor.Uint16: {0, 0, 0, 7, 65535}, tensor.Bool: {1, 1, 1, 1, 1},
		tensor.Int64: {0, math.MinInt64, -7, 7, math.MaxInt64}, tensor.Uint64: {0, 0, 0, 7, math.MaxUint64},
	} {
		dst := tensor.Must(tensor.New(dtype, 5))
		if err := tensor.Convert(nil, dst, src); err != nil {
			t.Fatal(err)
		}
		tensortest.Close(t, dst, want, 0)
	}
}

func BenchmarkTranspose(b *testing.B) {
	for _, dtype := range []tensor.DType{tensor.Float16, tensor.Float32} {
		b.Run(dtype.String(), func(b *testing.B) {
			src, dst := tensor.Must(tensor.New(dtype, 8, 200, 56, 56)), tensor.Must(tensor.New(dtype, 8, 56, 56, 200))
			clear(src.Bytes())
			src = tensor.Must(src.Permute(0, 2, 3, 1))
			b.SetBytes(2 * int64(len(dst.Bytes())))
			for b.Loop() {
				_ = tensor.Copy(nil, dst, src)
			}
		})
	}
}
