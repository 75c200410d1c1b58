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

	// Up to streamedRows rows of a, packing b costs more than it saves. It is then read
	// streamedDepth rows side by side, as many as hardware prefetchers follow, and
	// streamedCols at a time, which keeps the result in the cache.
	streamedRows, streamedDepth, streamedCols = 4 * simd.TileRows, 32, 2048

	// A side of up to dotRows would leave a tile nearly empty, or not repay a transposition.
	// From a depth of leastDot on, it takes dot products instead, of dotDepth at most.
	// They beat the transposition of b from dotPerRow for each row of a on.
	dotRows, leastDot, dotDepth, dotPerRow = 2 * simd.TileRows, 256, 4096, 64

	// Up to shallowDepth, a call for each tile costs too much, and one call takes a column of them.
	shallowDepth = 64

	// blockRows bounds a task's scratch, and keeps tasks small enough to be shared out.
	blockRows = 2400
	// chunkWork is the least number of multiply-adds worth giving to another thread.
	chunkWork = 1 << 18
)

// A plan is how a product is cut up.
type plan struct {
	dots                 bool // the result is dot products of rows of a and columns of b, not tiles
	inPlace              bool // b is read where it lies
	streamed             bool // and it is large, so each piece serves all rows before the next is read
	columns              bool // tiles go by whole columns, and take a with any strides
	depth                int  // of a slice
	rowBlocks, colBlocks int
	tasksPerChunk        int
}

// isBetterTransposed reports whether a large a is stored transposed, and meets too few columns to repay turning it.
func (r *run[T]) isBetterTransposed() bool {
	return r.Finish == nil && r.A.RowStride == 1 && r.A.ColStride > 1 && r.N <= streamedRows && r.M >= 4*r.kernels.Panel && r.K >= 4*r.N
}

func (r *run[T]) makePlan(threads int) plan {
	size, panel := memory.SizeOf[T](), r.kernels.Panel
	p := plan{depth: work.Chunks(r.K, max(1, work.Chunks(r.K, packedDepth))), rowBlocks: work.Chunks(r.M, blockRows)}
	cols := r.kernels.Lanes * packedPerLane / max(p.depth, packedDepth/4)
	fewRows := r.M <= dotRows && r.B.RowStride == 1 && r.K >= min(leastDot, r.M*dotPerRow)
	if fewRows || (r.N <= min(dotRows, r.kernels.Lanes/2) && r.A.ColStride == 1 && r.K >= leastDot) {
		p.dots, p.depth, cols = true, dotDepth, panel
		if !holds[T](&r.A) || !holds[T](&r.B) { // converted rows have to stay in the cache
			p.depth /= 4
		}
		p.depth = work.Chunks(r.K, work.Chunks(r.K, p.depth))
	} else {
		// The columns of a transposed a are read where they lie if they are close enough to stay in the cache.
		resident, turned := r.K*r.N*size <= residentBytes, r.A.ColStride > 1 && r.A.ColStride*size <= crowdedStride && holds[T](&r.A)
		p.columns = (resident && r.K <= shallowDepth) || (turned && (resident || r.N <= panel))
	}
	if !p.dots && r.B.ColStride == 1 && r.B.RowStride > 0 {
		if r.K*r.N*size <= residentBytes || (p.columns && r.B.RowStride <= panel) {
			p.inPlace = true
		} else if r.M <= streamedRows && r.N >= 4*panel {
			p.inPlace, p.streamed, p.depth, cols = true, true, streamedDepth, streamedCols
			if !holds[T](&r.B) {
				cols /= 2 // the converted slice takes room too
			}
		}
	}
	rowUnits, colUnits := work.Chunks(r.M, simd.TileRows), work.Chunks(r.N, panel)
	p.colBlocks = work.Chunks(colUnits, max(1, cols/panel))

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
