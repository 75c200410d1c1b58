package dense_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/ops/pointwise"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// plainProduct multiplies row-major matrices.
func plainProduct(a, b []float64, m, n, k int) []float64 {
	d := make([]float64, m*n)
	for i := range m {
		for j := range k {
			for col, v := range b[j*n:][:n] {
				d[i*n+col] += a[i*k+j] * v
			}
		}
	}
	return d
}

// operand returns small integers, whose sums are exact in any order, and the
// tensor that stores them, perhaps transposed.
func operand(r tensortest.Rand, dtype tensor.DType, transposed bool, shape ...int) (logical, stored *tensor.Tensor) {
	logical = r.Blank(dtype, shape...)
	_ = tensor.Convert(nil, logical, r.Uniform(tensor.Int8, -4, 4, shape...))
	axes := []int{0, 1, 2, 3}[:len(shape)]
	if transposed {
		slices.Reverse(axes[len(axes)-2:])
	}
	return logical, tensor.Must(logical.Permute(axes...))
}

func TestMatMulAgainstPlainLoops(t *testing.T) {
	tensortest.Seeds(t, 400, func(t *testing.T, r tensortest.Rand) {
		size := []int{r.IntN(21), r.IntN(70), r.IntN(40)}
		for range r.IntN(3) { // past every block size
			size[r.IntN(3)] = tensortest.Pick(r, 1, 50+r.IntN(50), 256+r.IntN(300))
		}
		if long := r.IntN(12); long < 3 {
			size = []int{1 + r.IntN(20), 1 + r.IntN(20), 1 + r.IntN(30)}
			size[long] = 2100 + r.IntN(900)
		}
		if r.IntN(6) == 0 { // dot products
			size = []int{1 + r.IntN(14), 1 + r.IntN(80), tensortest.Pick(r, 256, 301, 4100)}
			r.Shuffle(2, func(i, j int) { size[i], size[j] = size[j], size[i] })
		}
		if r.IntN(25) == 0 { // a depth that is cut into pieces
			size = []int{1 + r.IntN(14), 1 + r.IntN(9), 8192 + r.IntN(9000)}
		}
		m, n, k, dtype := size[0], size[1], size[2], tensortest.Pick(r, append(tensortest.Floats[:4:4], tensor.Float32, tensor.Float32)...)
		p := dense.MatMulParams{TransA: r.Coin(), TransB: r.Coin(), Alpha: new(0.5), Beta: tensortest.Pick(r, 0, 2.0)}
		a, storedA := operand(r, dtype, p.TransA, m, k)
		b, storedB := operand(r, dtype, p.TransB, k, n)
		dst, _ := operand(r, dtype, false, m, n)
		p.C, _ = operand(r, dtype, false, m, n)
		p.C = tensortest.Pick(r, p.C, dst)
		want := plainProduct(tensortest.Values(a), tensortest.Values(b), m, n, k)
		for i, c := range tensortest.Values(p.C) {
			want[i] = want[i]/2 + p.Beta*c
		}
		for step, vector := range []**tensor.Tensor{&p.Bias, &p.Scale, &p.Shift} {
			if r.IntN(3) == 0 {
				*vector, _ = operand(r, dtype, false, n)
				for i, v := range tensortest.Values(*vector, m, n) {
					want[i] = [...]float64{want[i] + v, want[i] * v, want[i] + v}[step]
				}
			}
		}
		if r.Coin() {
			p.Activation.Mode = ops.ReLU
			for i := range want {
				want[i] = max(want[i], 0)
			}
		}
		tensortest.Close(t, tensor.Must(dense.MatMul(r.Context(), dst, storedA, storedB, p)), want, 0)
	})
}

func TestDeepAndNarrowProductsAreTheSameOnAnyThreads(t *testing.T) {
	r := tensortest.NewRand(1)
	for _, size := range [][3]int{{20, 17, 17000}, {700, 3, 90}, {3000, 19, 20}} {
		a, b := r.Uniform(tensor.Float32, -1, 1, size[2], size[0]), r.Uniform(tensor.Float32, -1, 1, size[2], size[1])
		tensortest.SameOnAnyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) {
			return dense.MatMul(cx, nil, a, b, dense.MatMulParams{TransA: true})
		})
	}
}

func TestBatchesBroadcast(t *testing.T) {
	tensortest.Seeds(t, 150, func(t *testing.T, r tensortest.Rand) {
		outer, inner, m, n, k := 1+r.IntN(3), 1+r.IntN(30), 1+r.IntN(9), 1+r.IntN(70), r.IntN(20)
		batch := func(rows, cols int) []int {
			return []int{tensortest.Pick(r, 1, outer), tensortest.Pick(r, 1, inner), rows, cols}[r.IntN(5)/2:]
		}
		p := dense.BatchMatMulParams{TransA: r.Coin(), TransB: r.Coin(), Beta: tensortest.Pick(r, 0, 3.0)}
		dtype := tensortest.Pick(r, tensortest.Floats...)
		a, storedA := operand(r, dtype, p.TransA, batch(m, k)...)
		b, storedB := operand(r, dtype, p.TransB, batch(k, n)...)
		shape, _ := tensor.BroadcastShape(nil, a.Shape()[:a.Rank()-2], b.Shape()[:b.Rank()-2])
		shape = slices.Clip(shape)
		p.C, _ = operand(r, dtype, false, append(shape, m, n)...)
		as, bs, want := tensortest.Values(a, append(shape, m, k)...), tensortest.Values(b, append(shape, k, n)...), tensortest.Values(p.C)
		for item := range len(want) / (m * n) {
			for i, v := range plainProduct(as[item*m*k:], bs[item*k*n:], m, n, k) {
				want[item*m*n+i] = v + p.Beta*want[item*m*n+i]
			}
		}
		tensortest.Close(t, tensor.Must(dense.BatchMatMul(r.Context(), tensortest.Pick(r, nil, p.C), storedA, storedB, p)), want, 0)
	})
}

func TestQuantisedOperands(t *testing.T) {
	tensortest.Seeds(t, 40, func(t *testing.T, r tensortest.Rand) {
		const m, n, k = 7, 35, 50
		q := dense.Quantization{A: numfmt.Fixed{Position: -3, Scale: 1.5, Offset: 5}, B: numfmt.Fixed{Bits: 8, Position: -2, Offset: -1}}
		a, b := r.Uniform(tensortest.Pick(r, tensor.Int8, tensor.Int16), -100, 100, m, k), r.Uniform(tensor.Float32, -40, 40, k, n)
		as, bs := tensortest.Values(a), tensortest.Values(b)
		for i := range as {
			as[i] = (as[i] - 5) / 8 / 1.5
		}
		for i := range bs {
			bs[i] = (math.Round(min(max(bs[i]*4-1, -128), 127)) + 1) / 4
		}
		dst := r.Blank(tensortest.Pick(r, tensor.Float16, tensor.Float32), m, n)
		tensortest.Close(t, tensor.Must(dense.MatMul(r.Context(), dst, a, b, dense.MatMulParams{Quantization: q})), plainProduct(as, bs, m, n, k), 1e-9)
	})
}

func TestNaNSpreadsOnlyWhereItIsRead(t *testing.T) {
	nan := math.NaN()
	matrix := func(values ...float64) *tensor.Tensor { return tensor.Must(tensor.Of(values, 2, 2)) }
	a, b := matrix(nan, 1, 1, 1), matrix(0, 0, 1, 2)
	tensortest.Close(t, tensor.Must(dense.MatMul(nil, nil, a, b, dense.MatMulParams{C: matrix(nan, nan, nan, nan)})), []float64{nan, nan, 1, 2}, 0)
	tensortest.Close(t, tensor.Must(dense.MatMul(nil, nil, a, b, dense.MatMulParams{Alpha: new(0.0)})), []float64{nan, nan, 0, 0}, 0)
	tensortest.Close(t, tensor.Must(dense.BatchMatMul(nil, nil, a, b, dense.BatchMatMulParams{Alpha: new(0.0)})), []float64{0, 0, 0, 0}, 0)
}

func TestResultMayOverwriteAnOperand(t *testing.T) {
	const n = 70
	a, _ := operand(tensortest.NewRand(0), tensor.Float32, false, n, n)
	want := plainProduct(tensortest.Values(a), tensortest.Values(a), n, n, n)
	tensortest.Close(t, tensor.Must(dense.MatMul(nil, a, a, a, dense.MatMulParams{})), want, 0)
}

func TestThreadsDoNotChangeBits(t *testing.T) {
	tensortest.Seeds(t, 20, func(t *testing.T, r tensortest.Rand) {
		a, b := r.Uniform(tensor.Float32, -1, 1, tensortest.Pick(r, 5, 25, 130, 700), 600), r.Uniform(tensor.Float32, -1, 1, 600, tensortest.Pick(r, 3, 333))
		tensortest.SameOnAnyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) {
			return dense.MatMul(cx, nil, a, b, dense.MatMulParams{})
		})
	})
}

func TestBadArguments(t *testing.T) {
	zeros := func(shape ...int) *tensor.Tensor { return tensor.Must(tensor.New(tensor.Float32, shape...)) }
	a, b := zeros(2, 3), zeros(3, 4)
	refused := func(words ...string) func(*tensor.Tensor, error) {
		return func(_ *tensor.Tensor, err error) { tensortest.Refused(t, err, words...) }
	}
	refused("dense.MatMul: b: want a depth of 3")(dense.MatMul(nil, nil, a, a, dense.MatMulParams{}))
	refused("a: want rank 2")(dense.MatMul(nil, nil, zeros(3), b, dense.MatMulParams{}))
	refused("b", "float64")(dense.MatMul(nil, nil, a, tensor.Must(tensor.New(tensor.Float64, 3, 4)), dense.MatMulParams{}))
	refused("dst", "[2 4]")(dense.MatMul(nil, a, a, b, dense.MatMulParams{}))
	refused("C", "nil")(dense.MatMul(nil, nil, a, b, dense.MatMulParams{Beta: 1}))
	refused("Bias", "4 elements")(dense.MatMul(nil, nil, a, b, dense.MatMulParams{Bias: zeros(3)}))
	refused("glu")(dense.MatMul(nil, nil, a, b, dense.MatMulParams{Activation: ops.Activation{Mode: ops.GLU}}))
	refused("bits")(dense.MatMul(nil, nil, a, b, dense.MatMulParams{Quantization: dense.Quantization{A: numfmt.Fixed{Bits: 99}}}))
	refused("broadcast")(dense.BatchMatMul(nil, nil, zeros(2, 2, 3), zeros(3, 3, 4), dense.BatchMatMulParams{}))
}

func ExampleMatMul() {
	x := tensor.Must(tensor.Of([]float32{1, 2, 3, 4}, 2, 2))
	weights := tensor.Must(tensor.Of([]float32{1, 1, 1, -1}, 2, 2)) // a row for each output
	y, err := dense.MatMul(nil, nil, x, weights, dense.MatMulParams{
		TransB: true, Bias: tensor.Must(tensor.Of([]float32{10, 0})), Activation: ops.Activation{Mode: ops.ReLU},
	})
	fmt.Println(tensor.Data[float32](y), err)
	// Output: [13 0 17 0] <nil>
}

func ExampleBatchMatMul() {
	a := tensor.Must(tensor.Of([]int8{1, 2, 3, 4}, 2, 1, 2))
	b := tensor.Must(tensor.Of([]int8{10, 100}, 2, 1)) // shared by the batch
	quarters := dense.Quantization{A: numfmt.Fixed{Position: -2}}
	y, err := dense.BatchMatMul(nil, nil, a, b, dense.BatchMatMulParams{Quantization: quarters})
	fmt.Println(y, tensor.Data[float32](y), err)
	// Output: float32[2 1 1] [52.5 107.5] <nil>
}

func BenchmarkMatMul(b *testing.B) {
	for _, s := range [][3]int{{4, 4, 4}, {64, 64, 64}, {256, 256, 256}, {2048, 2048, 2048}, {1, 4096, 4096}, {8, 4096, 4096}, {4096, 8, 4096}} {
		for _, transB := range []bool{false, true} {
			m, n, k := s[0], s[1], s[2]
			b.Run(fmt.Sprintf("%dx%dx%d/transB=%v", m, n, k, transB), func(b *testing.B) {
				ones := func(shape ...int) *tensor.Tensor {
					return tensor.Must(pointwise.Fill(nil, tensor.Must(tensor.New(tensor.Float32, shape...)), 1))
				}
				x, y, dst := ones(m, k), ones(k, n), ones(m, n)
				if transB {
					y = ones(n, k)
				}
				b.ReportAllocs()
				for b.Loop() {
					_, _ = dense.MatMul(nil, dst, x, y, dense.MatMulParams{TransB: transB})
				}
				b.ReportMetric(2*float64(m*n*k)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}
