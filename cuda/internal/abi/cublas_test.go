package abi

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/opkiln/opkiln/cuda/internal/cublas"
	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/tensor"
)

// A hostMatrix is a batch of small whole numbers, whose products are exact.
type hostMatrix[T float32 | float64] struct {
	cublas.Matrix
	values []T
	memory driver.Pinned
}

func newMatrix[T float32 | float64](t *testing.T, c *driver.Context, r *rand.Rand, batch, rows, columns int, transposed bool) hostMatrix[T] {
	t.Helper()
	if transposed {
		rows, columns = columns, rows
	}
	m := hostMatrix[T]{Matrix: cublas.Matrix{Leading: columns + r.IntN(3), Transposed: transposed}}
	m.Step = rows*m.Leading + r.IntN(3)
	if rows == 1 {
		m.Leading = r.IntN(2) // it is never used, so a tensor may have any
	}
	var err error
	m.memory, err = c.AllocPinned(8 * batch * m.Step)
	must(t, err)
	m.Data, m.values = m.memory.Device, unsafe.Slice((*T)(unsafe.Pointer(&m.memory.Bytes[0])), batch*m.Step)
	for i := range m.values {
		m.values[i] = T(r.IntN(9) - 4)
	}
	return m
}

func (m hostMatrix[T]) index(g, i, j int) int {
	if m.Transposed {
		i, j = j, i
	}
	return g*m.Step + i*m.Leading + j
}

func checkProduct[T float32 | float64](t *testing.T, c *driver.Context, h *cublas.Handle, r *rand.Rand) {
	t.Helper()
	dtype := tensor.DTypeOf[T]()
	p := cublas.Product{M: r.IntN(5), N: r.IntN(5), K: r.IntN(5), Batch: r.IntN(4), In: dtype, Out: dtype, Alpha: 2, Beta: -3}
	a := newMatrix[T](t, c, r, p.Batch, p.M, p.K, r.IntN(2) == 0)
	b := newMatrix[T](t, c, r, p.Batch, p.K, p.N, r.IntN(2) == 0)
	out := newMatrix[T](t, c, r, p.Batch, p.M, p.N, false)
	b.Step *= r.IntN(2)
	p.A, p.B, p.C = a.Matrix, b.Matrix, out.Matrix

	want := slices.Clone(out.values)
	for n := range p.Batch * p.M * p.N {
		g, i, j := n/p.N/p.M, n/p.N%p.M, n%p.N
		want[out.index(g, i, j)] *= -3
		for k := range p.K {
			want[out.index(g, i, j)] += 2 * a.values[a.index(g, i, k)] * b.values[b.index(g, k, j)]
		}
	}
	must(t, h.Gemm(p))
	if !slices.Equal(out.values, want) {
		t.Fatalf("%+v: got %v, want %v", p, out.values, want)
	}
	if n := testing.AllocsPerRun(20, func() { must(t, h.Gemm(p)) }); n != 0 {
		t.Fatalf("a product allocates %v times", n)
	}
	must(t, a.memory.Free(), b.memory.Free(), out.memory.Free())
}

func TestGemm(t *testing.T) {
	substitute(t, cublas.Library, "testdata/cublas.cc")
	onHost(t, func(c *driver.Context) {
		h, err := cublas.New(c)
		must(t, err)
		r := rand.New(rand.NewPCG(1, 2))
		for range 300 {
			checkProduct[float32](t, c, h, r)
			checkProduct[float64](t, c, h, r)
		}
		// The library in testdata lacks TF32, so it accepted none of those as TF32, and refuses this.
		wantError(t, h.Gemm(cublas.Product{M: 1, N: 1, K: 1, Batch: 1, In: tensor.Float32, Out: tensor.Float32, AllowTF32: true}),
			errors.ErrUnsupported, "cublasGemmEx")
		wantError(t, h.Gemm(cublas.Product{In: tensor.Float64, Out: tensor.Float32}), errors.ErrUnsupported, "float64 to float32")
		wantError(t, h.Gemm(cublas.Product{M: 1 << 31, In: tensor.Float16, Out: tensor.Float32}), errors.ErrUnsupported, "sizes")
		must(t, h.Destroy())
	})
}
