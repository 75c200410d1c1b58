package cublas

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/tensor"
)

// A Matrix is stored row by row. Its steps count elements.
type Matrix struct {
	Data       driver.Ptr
	Leading    int  // from one stored row to the next
	Step       int  // from one matrix of a batch to the next; 0 repeats an operand
	Transposed bool // what is stored is the transpose. Not for the result
}

// A Product is C = Alpha·A·B + Beta·C, for Batch matrices: A is M×K, B is K×N. C is not read if Beta is 0.
// Sums are float32, or float64 for Float64.
type Product struct {
	M, N, K, Batch int
	A, B, C        Matrix
	In, Out        tensor.DType // of A and B, and of C: the same, or Float32 from a 16-bit type
	Alpha, Beta    float64
	AllowTF32      bool
}

// leading returns the distance between rows. cuBLAS wants at least a row's length, even where it never steps.
func (m Matrix) leading(rows, columns int) int {
	if m.Transposed {
		rows, columns = columns, rows
	}
	if rows <= 1 || columns == 0 {
		return max(m.Leading, columns, 1)
	}
	return m.Leading
}

func (p *Product) computeType() (int32, error) {
	switch {
	case !p.In.IsFloat() || p.Out != p.In && (p.Out != tensor.Float32 || p.In == tensor.Float64):
		return 0, fmt.Errorf("cuBLAS has no product from %v to %v: %w", p.In, p.Out, errors.ErrUnsupported)
	case p.In == tensor.Float64:
		return computeFloat64, nil
	case p.In == tensor.Float32 && p.AllowTF32:
		return computeTF32, nil
	}
	return computeFloat32, nil
}

// Gemm queues a product. It does not allocate. Types and sizes that cuBLAS lacks are errors.ErrUnsupported.
func (h *Handle) Gemm(p Product) error {
	compute, err := p.computeType()
	if err != nil {
		return err
	}
	lda, ldb, ldc := p.A.leading(p.M, p.K), p.B.leading(p.K, p.N), p.C.leading(p.M, p.N)
	switch {
	case p.C.Transposed:
		return errors.New("the result of a product cannot be transposed")
	case uint(p.M|p.N|p.K|p.Batch|lda|ldb|ldc) > math.MaxInt32:
		return fmt.Errorf("cuBLAS takes sizes from 0 to 2³¹−1, unlike those of %+v: %w", p, errors.ErrUnsupported)
	case p.M == 0 || p.N == 0 || p.Batch == 0:
		return nil
	}

	h.single, h.double = [2]float32{float32(p.Alpha), float32(p.Beta)}, [2]float64{p.Alpha, p.Beta}
	alpha, beta := unsafe.Pointer(&h.single[0]), unsafe.Pointer(&h.single[1])
	if compute == computeFloat64 {
		alpha, beta = unsafe.Pointer(&h.double[0]), unsafe.Pointer(&h.double[1])
	}
	batched := p.Batch > 1
	matrix := func(args []uintptr, m Matrix, dtype tensor.DType, leading int) []uintptr {
		if args = append(args, uintptr(m.Data), uintptr(dataTypes[dtype]), uintptr(leading)); batched {
			args = append(args, uintptr(m.Step))
		}
		return args
	}

	// cuBLAS reads by columns, so it sees every matrix transposed, and Cᵀ = Bᵀ·Aᵀ.
	args := append(h.args[:0], h.handle, uintptr(transposition[p.B.Transposed]), uintptr(transposition[p.A.Transposed]),
		uintptr(p.N), uintptr(p.M), uintptr(p.K), uintptr(alpha))
	args = matrix(args, p.B, p.In, ldb)
	args = matrix(args, p.A, p.In, lda)
	args = matrix(append(args, uintptr(beta)), p.C, p.Out, ldc)
	gemm := cublasGemmEx
	if batched {
		gemm, args = cublasGemmStridedBatchedEx, append(args, uintptr(p.Batch))
	}
	if err := check(gemm.Call(append(args, uintptr(compute), uintptr(defaultAlgorithm))...)); err != nil {
		return fmt.Errorf("the product %+v: %w", p, err)
	}
	return nil
}
