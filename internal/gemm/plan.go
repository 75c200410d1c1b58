package gemm

import (
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

const (
	// packedDepth is the deepest slice that is packed. Each slice reads and writes the
	// result once more, and a tile's rows of a should stay in L1.
	packedDepth = 512
	// packedPerLane sizes the packed block, in values, by the vector width: processors
	// with wider vectors have larger L2 caches.
	packedPerLane = 12 << 10
	// residentBytes is the size of a b that stays in L1 without packing.
	residentBytes = 16 << 10

	// Up to streamedRows rows of a, packing b costs more than it saves. It is then read streamedDepth rows side
	// by side, as many as hardware prefetchers follow, and streamedCols at a time, which keeps the result in the cache.
	streamedRows, streamedDepth, streamedCols = 8 * simd.TileRows, 32, 2048
	// A transposed a that meets up to thinCols columns is read as a streamed b.
	thinCols = 4 * simd.TileRows

	// A side of up to dotRows would leave a tile nearly empty, or not repay a transposition.
	// From a depth of leastDot on, it takes dot products instead, of dotDepth at most.
	// They beat the transposition of b from dotPerRow for each row of a on.
	dotRows, leastDot, dotDepth, dotPerRow = 2 * simd.TileRows, 256, 4096, 64

	// Up to shallowDepth, a call for each tile costs too much, and one call takes a column of them.
	shallowDepth = 128
	// Up to fewTerms, that holds even if a is transposed, and its columns compete for the cache.
	fewTerms = 16

	// blockRows bounds a task's scratch, and keeps tasks small enough to be shared out.
	blockRows = 2400
	// chunkWork is the least number of multiply-adds worth giving to another thread.
	chunkWork = 1 << 18
)

// A method is the order in which a task meets its operands.
type method int

const (
	rowsOfTiles    method = iota // a tile's rows of a stay in L1 while all of b passes
	columnsOfTiles               // a call takes a column of tiles, and a with any strides
	streamedTiles                // b is large and read where it lies, so each piece serves all rows before the next is read
	dotProducts                  // of rows of a and columns of b
)

// A plan is how a product is cut up.
type plan struct {
	method               method
	inPlace              bool // b is read where it lies
	depth                int  // of a slice
	rowBlocks, colBlocks int
	tasksPerChunk        int
}

// isBetterTransposed reports whether a large a is stored transposed, and meets too few columns to repay turning it.
func (r *run[T]) isBetterTransposed() bool {
	return r.Finish == nil && r.A.RowStride == 1 && r.A.ColStride > 1 && r.N <= thinCols && r.M >= 4*r.kernels.Panel && r.K >= 4*r.N
}

// evenDepth returns that of equal slices, of most terms or fewer.
func (r *run[T]) evenDepth(most int) int { return work.Chunks(r.K, max(1, work.Chunks(r.K, most))) }

// choose returns a plan without its blocks, and the most columns that one of those should have.
func (r *run[T]) choose() (p plan, cols int) {
	fewRows := r.M <= dotRows && r.B.RowStride == 1 && r.K >= min(leastDot, r.M*dotPerRow)
	if fewRows || (r.N <= min(dotRows, r.kernels.Lanes/2) && r.A.ColStride == 1 && r.K >= leastDot) {
		deepest := dotDepth
		if long := r.longSide(); !holds[T](&long) && halfDots(r.kernels, &long) == nil { // converted rows have to stay in the cache
			deepest /= 4
		}
		return plan{method: dotProducts, depth: r.evenDepth(deepest)}, chunkWork / min(r.K, deepest)
	}

	size, panel := memory.SizeOf[T](), r.kernels.Panel
	resident, byRows := r.K*r.N*size <= residentBytes, r.B.ColStride == 1 && r.B.RowStride > 0
	if byRows && !resident && r.N > panel && (r.M <= simd.TileRows || (r.M <= streamedRows && r.N >= 4*panel)) {
		p, cols = plan{method: streamedTiles, inPlace: true, depth: streamedDepth}, streamedCols
		if r.M > dotRows { // adding up the slices then costs more than fetching b
			p.depth *= 3
		}
		if !holds[T](&r.B) { // the converted slice takes room too
			cols = cols / 2 * streamedDepth / p.depth
		}
		return p, cols
	}

	if deepest := r.columnDepth(resident); deepest > 0 {
		p = plan{method: columnsOfTiles, depth: r.evenDepth(deepest)}
	} else {
		p = plan{method: rowsOfTiles, depth: r.evenDepth(packedDepth)}
	}
	p.inPlace = byRows && (resident || r.N <= panel && (r.M <= simd.TileRows || p.method == columnsOfTiles && r.B.RowStride <= panel))
	return p, r.kernels.Lanes * packedPerLane / max(p.depth, packedDepth/4)
}

// columnDepth returns the deepest slice for columns of tiles, or 0 if those do not suit. They do if
// tiles are shallow, or if a has only one pass to make: over a resident b, or one panel of it.
func (r *run[T]) columnDepth(resident bool) int {
	narrow, apart := r.N <= r.kernels.Panel, r.A.ColStride*memory.SizeOf[T]()
	switch {
	case r.A.ColStride <= 1:
		if r.K <= shallowDepth || (narrow && r.K <= packedDepth) {
			return packedDepth
		}
	case holds[T](&r.A) && apart <= crowdedStride: // the columns of a transposed a stay in the cache
		if resident || narrow || r.K <= fewTerms {
			return packedDepth
		}
	case r.K <= fewTerms, resident && r.K <= 2*streamedDepth, narrow && holds[T](&r.A) && apart%crowdedStride != 0 && r.A.RowStride == 1:
		return 2 * streamedDepth // each column is a stream of its own
	}
	return 0
}

func (r *run[T]) makePlan(threads int) plan {
	p, cols := r.choose()
	panel := r.kernels.Panel
	rowUnits, colUnits := work.Chunks(r.M, simd.TileRows), work.Chunks(r.N, panel)
	p.rowBlocks, p.colBlocks = work.Chunks(r.M, blockRows), work.Chunks(colUnits, max(1, cols/panel))

	// Reading an operand costs about as much as 8 multiply-adds with it.
	itemWork := float64(r.M+8) * float64(r.N+8) * float64(r.K+8)
	threads = int(min(float64(threads), max(1, float64(r.items)*itemWork/float64(chunkWork))))
	// Cut further until the threads get equal shares. More row blocks mean packing b
	// again; more column blocks mean uneven shares, unless the panels divide exactly.
	for {
		tasks := r.items * p.rowBlocks * p.colBlocks
		p.tasksPerChunk = max(1, int(float64(chunkWork)*float64(p.rowBlocks*p.colBlocks)/itemWork))
		tall := r.N%(threads*panel) != 0 && r.M/(p.rowBlocks+1) >= min(r.N/(p.colBlocks+1), 256)
		switch {
		case tasks >= 16*threads || r.items*p.rowBlocks%threads == 0 || (!tall && tasks%threads == 0):
			return p
		case p.rowBlocks < rowUnits && (tall || p.colBlocks == colUnits):
			p.rowBlocks++
		case p.colBlocks < colUnits:
			p.colBlocks++
		default:
			return p
		}
	}
}

// Scratch returns about the most values that one thread borrows for a product, with vectors of so many lanes.
func Scratch(m, n, k, lanes int) int {
	depth := min(k, packedDepth)
	cols := min(work.Chunks(n, lanes)*lanes, lanes*packedPerLane/max(depth, packedDepth/4))
	// Both operands may be converted and then packed or transposed, and the sums may be staged.
	return 2*depth*(cols+stagedRows) + min(m, blockRows)*cols
}
