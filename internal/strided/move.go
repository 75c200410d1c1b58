package strided

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/work"
)

const (
	// TileBytes is the usual size of one thread's unit of a copy.
	TileBytes = 64 << 10

	leastTiles = 16 // into which a copy is cut before its tiles grow
)

// Move is Copy for a shape of any size, on all threads. Inlined in another package, it would make the shape escape.
//
//go:noinline
func Move(cx *compute.Context, shape []int, dst, src View) error {
	return EachTile(cx, shape, dst, src, copier{})
}

type copier struct{}

// Tile copies one tile.
func (copier) Tile(shape Dims, rank int, dst, src View) { Copy(shape[:rank], dst, src) }

// A Mover sets one tile of a view from that of another. The shape is a copy, so that it can stay on the stack.
type Mover interface {
	Tile(shape Dims, rank int, dst, src View)
}

// EachTile cuts two views that share no memory into tiles, and has the threads move them.
// If dst may hold an element twice, the tiles go in order.
func EachTile[M Mover](cx *compute.Context, shape []int, dst, src View, mover M) error {
	count, width := Count(shape), max(dst.Width, src.Width)
	if err := cx.Err(); err != nil || count == 0 {
		return err
	}
	if count*width <= TileBytes {
		var whole Dims
		rank := copy(whole[:], shape)
		mover.Tile(whole, rank, dst, src)
		return nil
	}
	views := [2]View{dst, src}
	space := Join(shape, views[:])
	budget := TileBytes / width
	last := space.Rank - 1
	if longRuns := views[0].Strides[last] == 1 && views[1].Strides[last] <= 1 && space.Shape[last]*width > shortRun; longRuns {
		budget = min(max(budget, count/leastTiles), 4*budget) // they move so fast that starting a tile shows
	}
	tiles := space.Cut(budget, views[:])
	return RunChunks(cx, &space, tiles, tiling[M]{mover, space, views})
}

// RunChunks runs a task whose chunks are consecutive tiles of a space: in order, if that requires it.
func RunChunks[T work.Task](cx *compute.Context, s *Space, chunks int, task T) error {
	if s.Ordered {
		return work.Run(work.SerialIf(cx, true), chunks, task)
	}
	return work.Stream(cx, chunks, task)
}

type tiling[M Mover] struct {
	mover M
	space Space
	views [2]View
}

// Chunk moves one tile.
func (t tiling[M]) Chunk(i int) {
	origin, shape := t.space.Tile(i)
	rank := t.space.Rank
	t.mover.Tile(shape, rank, t.views[0].At(origin[:rank]), t.views[1].At(origin[:rank]))
}
