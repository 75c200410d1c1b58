package kernels

import (
	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/tensor"
)

const (
	// TileSide is the rows and columns that one block of Transpose moves.
	TileSide = 64
	// TransposeThreads is the size of its blocks.
	TransposeThreads = 256
)

// Transpose copies matrices [Rows, Cols] to [Cols, Rows] through shared memory, so that both
// reads and writes are of neighbours. It is how NCHW becomes NHWC.
type Transpose[T tensor.Working] struct {
	Dst, Src             gpu.Array
	Rows, Cols           int
	DstStride, SrcStride int // between rows
	DstStep, SrcStep     int // between matrices
}

func (k *Transpose[T]) Run(t *gpu.Thread) {
	const pass = TransposeThreads / TileSide
	tile := gpu.Shared[[TileSide][TileSide + 1]T](t) // one more, for a column to span all banks
	across, down := (k.Cols+TileSide-1)/TileSide, (k.Rows+TileSide-1)/TileSide
	matrix, top, left := t.Block/across/down, t.Block/across%down*TileSide, t.Block%across*TileSide
	slow, fast := t.Index/TileSide, t.Index%TileSide
	for i := range TileSide / pass {
		if row := slow + i*pass; top+row < k.Rows && left+fast < k.Cols {
			tile[row][fast] = gpu.Load[T](k.Src, matrix*k.SrcStep+(top+row)*k.SrcStride+left+fast)
		}
	}
	t.Sync()
	for i := range TileSide / pass {
		if col := slow + i*pass; left+col < k.Cols && top+fast < k.Rows {
			gpu.Store(k.Dst, matrix*k.DstStep+(left+col)*k.DstStride+top+fast, tile[fast][col])
		}
	}
}
