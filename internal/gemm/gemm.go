// Package gemm multiplies matrices of any real dtype and strides.
//
// A task owns a block of the result. For each slice of the depth, it packs its
// part of b to stay in the L2 cache, and sweeps the rows of a over it, a tile's
// height at a time, straight from where they lie. Tasks share nothing, so there
// are no barriers. Only the depth of a slice affects rounding, and that does not
// depend on the number of threads.
package gemm

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// A Product is d = Finish(Alpha·a·b + Beta·c) for each item of a batch. D shares
// no memory with the inputs, except that it may be exactly C.
type Product[T simd.Float] struct {
	M, N, K     int
	A, B, C, D  Matrix // C is read only if Beta is not 0
	Alpha, Beta T

	// The batch has Rank dimensions. Steps holds the strides along them, in
	// elements, of D, A, B and C.
	Rank  int
	Batch strided.Dims
	Steps [4]strided.Dims

	// Finish, if not nil, changes a piece of a row of the result, which starts at
	// column col, while it is in the cache.
	Finish func(values []T, col int)
}

// Run computes p, whose result is not empty.
func Run[T simd.Float](cx *compute.Context, p *Product[T]) error {
	r := &run[T]{Product: *p, cx: cx, kernels: simd.For[T](), items: strided.Count(p.Batch[:p.Rank]), scaleC: [3]T{p.Beta}}
	r.foldBatch()
	r.plan = r.makePlan(work.Threads(cx))
	return work.For(cx, work.Chunks(r.tasks(), r.tasksPerChunk), r.chunk)
}

// A run is a Product in progress.
type run[T simd.Float] struct {
	Product[T]
	plan
	cx      *compute.Context
	kernels *simd.Kernels[T]
	items   int
	scaleC  [3]T
}

// foldBatch turns batch dimensions that share one b into more rows, so that b is
// packed once for all of them.
func (r *run[T]) foldBatch() {
	for ; r.Rank > 0; r.Rank-- {
		axis := r.Rank - 1
		follows := func(operand int, m *Matrix) bool { return r.Steps[operand][axis] == r.M*m.RowStride }
		folds := r.Steps[2][axis] == 0 && follows(0, &r.D) && follows(1, &r.A) && follows(3, &r.C)
		if r.Batch[axis] > 1 && !folds {
			return
		}
		r.M, r.items = r.M*r.Batch[axis], r.items/r.Batch[axis]
	}
}

func (r *run[T]) tasks() int { return r.items * r.rowBlocks * r.colBlocks }

func (r *run[T]) chunk(i int) {
	for n := i * r.tasksPerChunk; n < min(r.tasks(), (i+1)*r.tasksPerChunk); n++ {
		t := task[T]{run: r, a: r.A, b: r.B, c: r.C, d: r.D}
		t.col, t.cols = share(r.N, r.kernels.Panel, r.colBlocks, n%r.colBlocks)
		t.row, t.rows = share(r.M, simd.TileRows, r.rowBlocks, n/r.colBlocks%r.rowBlocks)
		item := n / r.colBlocks / r.rowBlocks
		for axis := r.Rank - 1; axis >= 0; axis-- {
			for operand, m := range [...]*Matrix{&t.d, &t.a, &t.b, &t.c} {
				if len(m.Bytes) > 0 {
					m.Bytes = m.Bytes[item%r.Batch[axis]*r.Steps[operand][axis]*m.DType.Size():]
				}
			}
			item /= r.Batch[axis]
		}
		t.compute()
	}
}

// share returns piece i of n values, cut as evenly as whole units allow.
func share(n, unit, pieces, i int) (start, length int) {
	units := work.Chunks(n, unit)
	start = units * i / pieces * unit
	return start, min(n, units*(i+1)/pieces*unit) - start
}
