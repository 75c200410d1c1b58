package gemm

import (
	"math/bits"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
)

// A result with sides of up to smallSide gives threads little to share, and each would read most of both
// operands. Its depth is cut instead, into up to mostPieces of leastPiece or more.
const smallSide, leastPiece, mostPieces = 128, 4096, 32

// depthPieces is a power of two, which threads share evenly.
func (r *run[T]) depthPieces() int {
	if r.Rank > 0 || max(r.M, r.N) > smallSide {
		return 1
	}
	return 1 << bits.Len(uint(min(mostPieces, r.K/leastPiece)/2))
}

// byDepth gives each piece of the depth a result of its own, and adds those in order.
func (r *run[T]) byDepth(pieces int) error {
	frame, size := work.Frame(r.cx), r.M*r.N
	defer frame.Close()
	parts, threads := scratch.Take[T](&frame, pieces*size), work.Chunks(work.Threads(r.cx), pieces)
	part := func(i int) Matrix {
		return Matrix{Bytes: memory.Cast[byte](parts[i*size:][:size]), DType: tensor.DTypeOf[T](), RowStride: r.N, ColStride: 1}
	}
	err := work.For(r.cx, pieces, func(i int) {
		p := r.Product
		first, depth := Share(r.K, packedDepth, pieces, i)
		if p.K, p.A.Bytes, p.B.Bytes, p.D, p.Finish = depth, r.A.from(0, first), r.B.from(first, 0), part(i), nil; i > 0 {
			p.Beta = 0
		}
		_ = runOn(r.cx, &p, threads, false)
	})
	if err != nil {
		return err
	}
	total, ones := parts[:size], &[3]T{1, 1}
	for i := 1; i < pieces; i++ {
		r.kernels.Map[simd.Add](total, total, parts[i*size:], nil, ones)
	}
	return runOn(r.cx, &Product[T]{M: r.M, N: r.N, C: part(0), Beta: 1, D: r.D, Finish: r.Finish}, 1, false)
}
