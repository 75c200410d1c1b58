package tensor_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

func valuesOf(t *tensor.Tensor) []float64 {
	values := make([]float64, 2*t.Len())
	return values[:tensor.Read(values, t, 0)]
}

func TestCastPacksStridedTensors(t *testing.T) {
	src := tensor.Must(tensor.Strided([]float32{1.5, -2.5, 9, 0.4, -9, 3}, []int{3, 2}, []int{1, 3}))
	packed := tensor.Must(tensor.CastTo(nil, tensor.Int4x2, src, numfmt.Rounding{Mode: numfmt.CastFloor}))
	if !slices.Equal(packed.Shape(), []int{3, 1}) || !slices.Equal(packed.Bytes(), []byte{0x01, 0x8d, 0x37}) {
		t.Fatalf("got %v holding %x", packed, packed.Bytes())
	}
	spread := make([]int16, 6)
	err := tensor.Cast(nil, tensor.Must(tensor.Strided(spread, []int{3, 2}, []int{1, 3})), packed, numfmt.Rounding{})
	if err != nil || !slices.Equal(spread, []int16{1, -3, 7, 0, -8, 3}) || !slices.Equal(valuesOf(packed), []float64{1, 0, -3, -8, 7, 3}) {
		t.Errorf("got %v and %v, error %v", spread, valuesOf(packed), err)
	}
}

func TestCastTakesComplexNumbersByParts(t *testing.T) {
	src := tensor.Must(tensor.Of([]complex128{2049 + 1e9i}))
	got := tensor.Must(tensor.CastTo(nil, tensor.Complex32, src, numfmt.Rounding{Mode: numfmt.CastCeil, Overflow: numfmt.Saturate}))
	if !slices.Equal(valuesOf(got), []float64{2050, 65504}) {
		t.Errorf("got %v", valuesOf(got))
	}
}

func TestCastInPlaceOnThreads(t *testing.T) {
	data := make([]int32, 200_001)
	for i := range data {
		data[i] = int32(i % 100)
	}
	narrow := memory.Cast[int8](data)[:len(data)]
	if err := tensor.Cast(nil, tensor.Must(tensor.Of(narrow)), tensor.Must(tensor.Of(data)), numfmt.Rounding{}); err != nil {
		t.Fatal(err)
	}
	for i, v := range narrow {
		if int(v) != i%100 {
			t.Fatalf("value %d is %d", i, v)
		}
	}
}

func TestCastRefusals(t *testing.T) {
	src := tensor.Must(tensor.New(tensor.Float32, 3))
	to := func(dtype tensor.DType) error {
		_, err := tensor.CastTo(nil, dtype, src, numfmt.Rounding{})
		return err
	}
	for want, err := range map[string]error{
		"must be even":        to(tensor.Float4E2M1x2),
		"only one is complex": to(tensor.Complex64),
		"number formats":      to(tensor.Int31),
		"nil":                 tensor.Cast(nil, src, nil, numfmt.Rounding{}),
		"has shape [3]":       tensor.Cast(nil, tensor.Must(tensor.New(tensor.Int8, 4)), src, numfmt.Rounding{}),
		"counts differ":       tensor.CastBytes(nil, make([]byte, 2), tensor.Int8, src.Bytes(), tensor.Float32, numfmt.Rounding{}),
		"overlap":             tensor.CastBytes(nil, src.Bytes()[:3], tensor.Int8, src.Bytes(), tensor.Float32, numfmt.Rounding{}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestParseDType(t *testing.T) {
	names := map[string]tensor.DType{
		"DT_FLOAT": tensor.Float32, "Half": tensor.Float16, "bfloat16_t": tensor.BFloat16, "ACL_BF16": tensor.BFloat16,
		"DTYPE_COMPLEX_HALF": tensor.Complex32, "torch.float8_e5m2": tensor.Float8E5M2, "int4b_t": tensor.Int4x2,
		"fp4x2_e1m2_t": tensor.Float4E1M2x2, "": tensor.Invalid, "invalid": tensor.Invalid, "float128": tensor.Invalid,
	}
	for d := tensor.Bool; d.Size() > 0; d++ {
		names[strings.ToUpper(d.String())] = d
		if d.Format() != 0 && !d.IsComplex() {
			names[d.Format().String()] = d
		}
	}
	for name, want := range names {
		if got, err := tensor.ParseDType(name); got != want || (err == nil) != (want != tensor.Invalid) {
			t.Errorf("%q gives %v, %v; want %v", name, got, err, want)
		}
	}
}

func FuzzParseDType(f *testing.F) {
	f.Add("DT_FLOAT8_E4M3FN")
	f.Fuzz(func(t *testing.T, name string) {
		if d, err := tensor.ParseDType(name); (err == nil) != (d.Size() > 0) {
			t.Errorf("%q gives %v, %v", name, d, err)
		}
	})
}

// BenchmarkCast converts 64 Mi values on one thread. Like copy's, its rate counts the source's bytes.
func BenchmarkCast(b *testing.B) {
	const n = 64 << 20
	sample := make([]float32, 1<<16)
	for i := range sample {
		sample[i] = float32(10 * rand.NormFloat64())
	}
	in, out, cx := memory.Alloc(8*n+8), memory.Alloc(8*n+8), &compute.Context{Threads: 1}
	clear(out)
	b.Run("copy", func(b *testing.B) {
		clear(in)
		b.SetBytes(4 * n)
		for b.Loop() {
			copy(out, in[:4*n])
		}
	})
	for _, c := range []string{
		"f32 f16 rint", "f32 bf16 rint", "f32 f16 floor", "f32 bf16 round", "f32 e4m3fn rint", "f32 e5m2 rint", "f32 hif8 round", "f32 e2m1 rint",
		"f32 s8 rint", "f32 s32 trunc", "s32 f32 rint", "f16 f32 none", "f16 e4m3fn rint", "e4m3fn f32 none", "f64 f16 rint", "f16 f64 none",
	} {
		words := strings.Fields(c)
		from, _ := tensor.ParseDType(words[0])
		to, _ := tensor.ParseDType(words[1])
		mode, _ := numfmt.ParseRoundMode(words[2])
		for offset := range 2 {
			b.Run(fmt.Sprintf("%s/offset=%d", c, offset), func(b *testing.B) {
				src, dst := in[offset:][:from.Format().Size(n)], out[offset:][:to.Format().Size(n)]
				for at := 0; at < n; at += len(sample) {
					tensor.Encode(src[from.Format().Size(at):], from, sample)
				}
				b.SetBytes(int64(len(src)))
				for b.Loop() {
					if err := tensor.CastBytes(cx, dst, to, src, from, numfmt.Rounding{Mode: mode}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
