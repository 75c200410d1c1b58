package numfmt_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

func TestRequant(t *testing.T) {
	half, unsigned := numfmt.NewScaleWord(0.5, 1, true), numfmt.NewScaleWord(2, 10, false)
	const byFour, preShift = 1 << 32, 1 << 36
	one := []numfmt.ScaleWord{half}
	src := []int32{-9, -1000, 5, 1000000}
	for name, c := range map[string]struct {
		q    numfmt.Requant
		want []float64
	}{
		"plain":      {numfmt.Requant{To: numfmt.S32, Relu: numfmt.NormalRelu}, []float64{0, 0, 5, 1000000}},
		"cast":       {numfmt.Requant{To: numfmt.F16, Overflow: numfmt.Saturate}, []float64{-9, -1000, 5, 65504}},
		"int8":       {numfmt.Requant{To: numfmt.S8, Words: one}, []float64{-3, -128, 3, 127}},
		"per column": {numfmt.Requant{To: numfmt.U8, Words: []numfmt.ScaleWord{unsigned, unsigned, unsigned + 1<<37}}, []float64{0, 0, 21, 255}},
		"half":       {numfmt.Requant{To: numfmt.F16, Words: one}, []float64{-4.5, -500, 2.5, math.Inf(1)}},
		"shift":      {numfmt.Requant{To: numfmt.S16, Words: []numfmt.ScaleWord{byFour}}, []float64{-3, -250, 1, 32767}},
		"pre-shift":  {numfmt.Requant{To: numfmt.F32, Words: []numfmt.ScaleWord{half | byFour | preShift}}, []float64{-1.5, -125, 0.5, 16383.5}},
		"slope":      {numfmt.Requant{To: numfmt.F32, Words: one, Relu: numfmt.ScalarRelu, Slopes: []float32{0.5}}, []float64{-2.25, -250, 2.5, 500000}},
		"slopes":     {numfmt.Requant{To: numfmt.F32, Words: one, Relu: numfmt.VectorRelu, Slopes: []float32{2, 0.25}}, []float64{-9, -125, 2.5, 500000}},
		"clip":       {numfmt.Requant{To: numfmt.F16, Words: one, Relu: numfmt.NormalRelu, Clip: numfmt.ClipRelu, Limit: 6}, []float64{0, 0, 2.5, 6}},
		"clip int8":  {numfmt.Requant{To: numfmt.S8, Words: one, Relu: numfmt.NormalRelu, Clip: numfmt.ClipRelu, Limit: 6}, []float64{1, 1, 3, 6}},
	} {
		c.q.From = numfmt.S32
		dst, got := make([]byte, c.q.To.Size(len(src))), make([]float64, len(src))
		check(c.q.Apply(dst, memory.Cast[byte](src)))
		if check(numfmt.Decode(got, c.q.To, dst)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func randomInt32s(random *rand.Rand, n int) []int32 {
	values := make([]int32, n)
	for i := range values {
		values[i] = int32(random.NormFloat64() * 3000)
	}
	return values
}

func TestEachLaneTakesItsWord(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	var info numfmt.VdeqInfo
	for i := range numfmt.Lanes {
		info.Scale[i], info.Offset[i], info.Signed[i] = float32(random.IntN(100))/1024, int16(random.IntN(512)-256), true
	}
	src, got := randomInt32s(random, 2500), make([]int8, 2500)
	q := must(numfmt.VDeq8.Requant(numfmt.S8, numfmt.S32, info.Words()...))
	check(q.Apply(memory.Cast[byte](got), memory.Cast[byte](src)))
	for i, x := range src {
		y := min(max(math.RoundToEven(float64(x)*float64(info.Scale[i%16])), -256), 255) + float64(info.Offset[i%16])
		if want := int8(min(max(y, -128), 127)); got[i] != want {
			t.Fatalf("value %d, %d, gives %d, want %d", i, x, got[i], want)
		}
	}
	if q := must(numfmt.Deq8.Requant(numfmt.U8, numfmt.S32, 1<<47)); q.Relu != numfmt.NormalRelu {
		t.Error("the word's ReLU bit is ignored")
	}
}

func TestAscendQuantByColumn(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	scale, offset := []float32{0.1, 3.3, -7.77}, []float32{0.9, -20.01, 0}
	src, got := make([]numfmt.Float16, 2100), make([]int8, 2100)
	for i := range src {
		src[i] = numfmt.ToFloat16(30 * random.NormFloat64())
	}
	check(numfmt.AscendQuant(got, memory.Cast[byte](src), numfmt.F16, scale, offset))
	half := func(x float64) float64 { return float64(numfmt.ToFloat16(x).Float32()) }
	for i, x := range src {
		y := half(half(float64(x.Float32())*half(float64(scale[i%3]))) + half(float64(offset[i%3])))
		if want := int8(min(max(math.RoundToEven(y), -128), 127)); got[i] != want {
			t.Fatalf("value %d gives %d, want %d", i, got[i], want)
		}
	}
}

func TestAscendDequant(t *testing.T) {
	src, scale := randomInt32s(rand.New(rand.NewPCG(11, 12)), 32), make([]float32, 16)
	for i := range scale {
		scale[i] = float32(i+1) / 7
	}
	for _, c := range []struct {
		p, rows numfmt.DequantParams
		mode    numfmt.DeQuantMode
		stride  int
	}{
		{numfmt.DequantParams{M: 1, N: 32, CalCount: 16}, numfmt.DequantParams{M: 2, N: 16, CalCount: 16}, numfmt.DequantWithSingleRow, 16},
		{numfmt.DequantParams{M: 1, N: 32, CalCount: 16}, numfmt.DequantParams{M: 1, N: 32, CalCount: 16}, numfmt.DequantWithMultiRow, 32},
		{numfmt.DequantParams{M: 1, N: 32, CalCount: 8}, numfmt.DequantParams{M: 1, N: 32, CalCount: 8}, numfmt.DequantWithSingleRow, 32},
		{numfmt.DequantParams{M: 4, N: 8, CalCount: 5}, numfmt.DequantParams{M: 4, N: 8, CalCount: 5}, numfmt.DequantWithSingleRow, 16},
	} {
		got, want := make([]numfmt.BFloat16, 64), make([]numfmt.BFloat16, 64)
		for row := range c.rows.M {
			for i := range c.rows.CalCount {
				want[row*c.stride+i] = numfmt.ToBFloat16(float64(float32(src[row*c.rows.N+i]) * scale[i]))
			}
		}
		if check(numfmt.AscendDequant(memory.Cast[byte](got), numfmt.BF16, src, scale, c.p, c.mode)); !slices.Equal(got, want) {
			t.Errorf("%+v under %v: got %x, want %x", c.p, c.mode, got, want)
		}
	}
}

func TestQuantisersRefuse(t *testing.T) {
	second := func(_ numfmt.Requant, err error) error { return err }
	dequant := func(dst, src, scales int, p numfmt.DequantParams) error {
		return numfmt.AscendDequant(make([]byte, dst), numfmt.F32, make([]int32, src), make([]float32, scales), p, 0)
	}
	for want, err := range map[string]error{
		"needs a scale word":      (&numfmt.Requant{To: numfmt.S8, From: numfmt.S32}).Apply(nil, nil),
		"VECTOR_RELU needs":       (&numfmt.Requant{To: numfmt.F16, From: numfmt.F32, Relu: numfmt.VectorRelu}).Check(),
		"CLIP_RELU needs":         (&numfmt.Requant{To: numfmt.F16, From: numfmt.F32, Clip: numfmt.ClipRelu, Limit: 1}).Check(),
		"DEQ8 does not convert":   second(numfmt.Deq8.Requant(numfmt.F16, numfmt.S32, 0)),
		"DeqScale(9) does not":    second(numfmt.DeqScale(9).Requant(numfmt.F16, numfmt.S32)),
		"takes 16 parameters":     second(numfmt.VDeq16.Requant(numfmt.F16, numfmt.S32, 0)),
		"too few for 17 results":  numfmt.CastDequant(make([]byte, 32), make([]int16, 17), false, 0),
		"needs a scale and":       numfmt.AscendQuant(nil, nil, numfmt.F16, nil, nil),
		"a multiple of 8":         dequant(64, 16, 1, numfmt.DequantParams{M: 1, N: 7, CalCount: 7}),
		"the source has 8 values": dequant(64, 8, 1, numfmt.DequantParams{M: math.MaxInt, N: 8, CalCount: 8}),
		"1 or 8 scales":           dequant(64, 16, 2, numfmt.DequantParams{M: 2, N: 8, CalCount: 8}),
		"takes 64 bytes":          dequant(63, 16, 1, numfmt.DequantParams{M: 2, N: 8, CalCount: 8}),
	} {
		expectError(t, err, want)
	}
}
