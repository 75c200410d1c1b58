// Package gemm multiplies matrices of any real dtype and strides.
//
// A task owns a block of the result. For each slice of the depth, it packs its
// part of b to stay in the L2 cache, and sweeps the rows of a over it, a tile's
// height at a time, straight from where they lie. Shallow and narrow products go
// by columns of tiles instead, and those with a short side stream the other. Tasks
// share nothing, so there are no barriers. Only the cuts along the depth affect
// rounding, and they do not depend on the number of threads.
package gemm

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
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

	// The batch has Rank dimensions.
	Rank  int
	Batch strided.Dims

	// Finish, if not nil, changes a piece of a row of the result, which starts at
	// column col, while it is in the cache.
	Finish func(values []T, col int)
}

// Run computes p, whose result is not empty.
func Run[T simd.Float](cx *compute.Context, p *Product[T]) error {
	return runOn(cx, p, work.Threads(cx), true)
}

var runs scratch.Objects

// runOn computes p on so many threads, which share its depth if that pays and is allowed.
func runOn[T simd.Float](cx *compute.Context, p *Product[T], threads int, mayCutDepth bool) error {
	r := scratch.Borrow[run[T]](&runs)
	defer scratch.Return(&runs, r)
	r.Product, r.cx, r.kernels, r.scaleC[0] = *p, cx, simd.For[T](), p.Beta
	r.FoldBatch()
	if pieces := r.depthPieces(); pieces > 1 && mayCutDepth {
		return r.byDepth(pieces)
	}
	return r.share(threads)
}

// share cuts the result into tasks for so many threads, and runs them.
func (r *run[T]) share(threads int) error {
	if r.isBetterTransposed() {
		r.Transpose()
	}
	r.items = strided.Count(r.Batch[:r.Rank])
	r.plan = r.makePlan(threads)
	return work.Run(r.cx, work.Chunks(r.tasks(), r.tasksPerChunk), r)
}

// Transpose exchanges the rows and the columns of the result, and so the roles of A and B. Finish sees the new ones.
func (p *Product[T]) Transpose() {
	p.M, p.N, p.A, p.B, p.C, p.D = p.N, p.M, p.B.Transposed(), p.A.Transposed(), p.C.Transposed(), p.D.Transposed()
}

// IsExtreme reports whether float32 cannot hold a factor, as can happen to the steps of two quantised operands.
func IsExtreme(alpha float64) bool {
	return alpha != 0 && (math.Abs(alpha) < 0x1p-126 || math.Abs(alpha) > math.MaxFloat32)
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

// FoldBatch turns batch dimensions that share one b into more rows, so that b is
// packed once for all of them. Run does so itself.
func (p *Product[T]) FoldBatch() {
	for ; p.Rank > 0; p.Rank-- {
		axis := p.Rank - 1
		if p.M == 1 && p.Batch[axis] > 1 && p.B.Steps[axis] == 0 { // one row has no stride of its own
			p.A.RowStride, p.C.RowStride, p.D.RowStride = p.A.Steps[axis], p.C.Steps[axis], p.D.Steps[axis]
		}
		follows := func(m *Matrix) bool { return m.Steps[axis] == p.M*m.RowStride }
		folds := p.B.Steps[axis] == 0 && follows(&p.A) && follows(&p.C) && follows(&p.D)
		if p.Batch[axis] > 1 && !folds {
			return
		}
		p.M *= p.Batch[axis]
	}
}

func (r *run[T]) tasks() int { return r.items * r.rowBlocks * r.colBlocks }

// Chunk runs some tasks.
func (r *run[T]) Chunk(i int) {
	first, end := i*r.tasksPerChunk, min(r.tasks(), (i+1)*r.tasksPerChunk)
	if r.isPlain() {
		r.plainItems(first, end)
		return
	}
	for n := first; n < end; n++ {
		t := task[T]{run: r, a: r.A, b: r.B, c: r.C, d: r.D}
		t.col, t.cols = Share(r.N, r.kernels.Panel, r.colBlocks, n%r.colBlocks)
		t.row, t.rows = Share(r.M, simd.TileRows, r.rowBlocks, n/r.colBlocks%r.rowBlocks)
		index := r.item(n / r.colBlocks / r.rowBlocks)
		for _, m := range [...]*Matrix{&t.a, &t.b, &t.c, &t.d} {
			if len(m.Bytes) > 0 {
				m.Bytes = m.Bytes[m.offset(index[:r.Rank])*m.DType.Size():]
			}
		}
		t.compute()
	}
}

// item returns the index of item n of the batch.
func (r *run[T]) item(n int) strided.Dims {
	index, _ := strided.Run(r.Batch[:r.Rank], n, 1)
	return index
}

// isPlain reports whether each item is one tiling of the operands as they lie.
func (r *run[T]) isPlain() bool {
	return r.rowBlocks*r.colBlocks == 1 && r.depth == r.K && r.K > 0 && (r.method == rowsOfTiles || r.method == columnsOfTiles) &&
		r.Beta == 0 && r.Finish == nil &&
		holds[T](&r.A) && holds[T](&r.B) && holds[T](&r.D) && (r.A.ColStride == 1 || r.method == columnsOfTiles) && r.D.ColStride == 1
}

// plainItems spares small items the setting up of a task, which can cost more than their product.
func (r *run[T]) plainItems(first, end int) {
	frame := work.Frame(r.cx)
	defer frame.Close()
	t := r.newTiling(&frame, r.N)
	a, b, d := read[T](&frame, &r.A, region{}), read[T](&frame, &r.B, region{}), read[T](&frame, &r.D, region{})
	t.rows, t.depth, t.a, t.c = r.M, r.K, a, d
	t.aim()
	last, size, fetched := max(0, r.Rank-1), memory.SizeOf[T](), 0
	if r.Rank > 0 && !r.inPlace && r.B.Steps[last] >= r.K*r.N && (r.K-1)*b.rowStride+(r.N-1)*b.colStride == r.K*r.N-1 {
		fetched = r.K * r.N * size // the next b is dense, and packing would wait for it
	}
	for n, index := first, r.item(first); n < end; strided.Next(index[:last], r.Batch[:last]) {
		atA, atB, atD := r.A.offset(index[:r.Rank]), r.B.offset(index[:r.Rank]), r.D.offset(index[:r.Rank])
		for stop := min(end, n+max(1, r.Batch[last]-index[last])); n < stop; n++ {
			t.c.values, t.a.values = d.values[atD:], a.values[atA:]
			t.prepare(b.values[atB:], b.rowStride, b.colStride, r.inPlace)
			if fetched > 0 {
				simd.Best.Prefetch(r.B.Bytes[atB*size:][:fetched], r.B.Steps[last]*size)
			}
			t.byRows()
			atA, atB, atD = atA+r.A.Steps[last], atB+r.B.Steps[last], atD+r.D.Steps[last]
		}
		index[last] = 0
	}
}

// newTiling returns a tiling of so many columns, with its scratch memory.
func (r *run[T]) newTiling(frame *scratch.Frame, cols int) tiling[T] {
	panel := r.kernels.Panel
	packed := work.Chunks(cols, panel) * panel * r.depth
	if r.inPlace {
		packed = panel * r.depth
	}
	return tiling[T]{
		kernels: &r.kernels.GEMMKernels, cols: cols, alpha: r.Alpha, columns: r.method == columnsOfTiles,
		packed: scratch.Take[T](frame, packed), ahead: &scratch.Take[simd.Ahead](frame, 1)[0],
	}
}

// Share returns piece i of n values, cut as evenly as whole units allow.
func Share(n, unit, pieces, i int) (start, length int) {
	units := work.Chunks(n, unit)
	start = units * i / pieces * unit
	return start, min(n, units*(i+1)/pieces*unit) - start
}
