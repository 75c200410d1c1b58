package train

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A Lattice holds, for B sequences of S symbols and T frames, the logarithms of the weights of the
// steps between cells (s, t). −∞ forbids a step.
type Lattice struct {
	PX *tensor.Tensor // float32 or float64 [B, S, T+1]: from (s, t) to (s+1, t)
	PY *tensor.Tensor // [B, S+1, T]: from (s, t) to (s, t+1)
	// Boundary, if set, is int64 [B, 4]: the first and the last cell of each sequence's window, (s0, t0, s1, t1).
	// A window that ends before it starts is empty.
	Boundary *tensor.Tensor
}

// MutualInformation returns, as [B], the logarithm of the total weight of all paths through each
// window, or 0 if that is empty. It sets each cell of p [B, S+1, T+1] that is in a window to the same
// for the paths that end there. The other cells keep their values.
func MutualInformation(cx *compute.Context, dst, p *tensor.Tensor, l Lattice) (*tensor.Tensor, error) {
	c := call.Begin(cx, "train.MutualInformation")
	defer c.Close()
	w := l.check(&c, p)
	if !c.Failed() {
		dst = c.Output("dst", dst, p.DType(), w.batch)
	}
	switch requireApart(&c, "p", p, dst, l.PX, l.PY, l.Boundary); {
	case c.Failed():
	case c.Wide(p.DType()):
		sumPaths[float64](&c, dst, p, l, w)
	default:
		sumPaths[float32](&c, dst, p, l, w)
	}
	return c.Result(dst)
}

// windows are the sizes and the boundary of a lattice.
type windows struct {
	batch, symbols, frames int
	boundary               []int64
}

// A window has rows·columns cells, or none if either is not positive. The other fields are where it starts in p, PX and PY.
type window struct{ rows, columns, p, px, py int }

func (w windows) at(b int) window {
	s0, t0, s1, t1 := 0, 0, w.symbols, w.frames
	if w.boundary != nil {
		s0, t0, s1, t1 = int(w.boundary[4*b]), int(w.boundary[4*b+1]), int(w.boundary[4*b+2]), int(w.boundary[4*b+3])
	}
	row := b*(w.symbols+1) + s0
	return window{rows: s1 - s0 + 1, columns: t1 - t0 + 1, p: row*(w.frames+1) + t0, px: (row-b)*(w.frames+1) + t0, py: row*w.frames + t0}
}

// each shares out the sequences.
func (w windows) each(c *call.Call, visit func(cx *compute.Context, lo, hi int)) {
	const cellsPerChunk = 4 << 10
	cx := c.Context
	c.Note(work.Ranges(cx, w.batch, max(cellsPerChunk/(w.symbols+1)/(w.frames+1), 1), func(lo, hi int) { visit(cx, lo, hi) }))
}

func (l Lattice) check(c *call.Call, p *tensor.Tensor) (w windows) {
	c.Input("PX", l.PX, fullFloats...)
	if c.Shape("PX", l.PX, call.Any, call.Any, call.Any); c.Failed() {
		return w
	}
	w = windows{batch: l.PX.Shape()[0], symbols: l.PX.Shape()[1], frames: l.PX.Shape()[2] - 1}
	call.Require(c, w.frames >= 0, "PX", "shape [B, S, T+1]", l.PX)
	checkLike(c, "PY", l.PY, l.PX, w.batch, w.symbols+1, w.frames)
	checkLike(c, "p", p, l.PX, w.batch, w.symbols+1, w.frames+1)
	if l.Boundary == nil {
		return w
	}
	c.Input("Boundary", l.Boundary, tensor.Int64)
	if c.Shape("Boundary", l.Boundary, w.batch, 4); c.Failed() {
		return w
	}
	w.boundary = memory.Cast[int64](call.Bytes(c, l.Boundary))
	for i, v := range w.boundary {
		if last := [2]int{w.symbols, w.frames}[i%2]; uint64(v) > uint64(last) {
			c.Reject("Boundary", fmt.Sprint("0 to ", last, " in column ", i%4), fmt.Sprint(v, " in row ", i/4))
			break
		}
	}
	return w
}

// sumPaths goes by anti-diagonals, as the cells of one do not depend on each other.
func sumPaths[T simd.Float](c *call.Call, dst, cells *tensor.Tensor, l Lattice, all windows) {
	px, py, p := call.Values[T](c, l.PX), call.Values[T](c, l.PY), call.Values[T](c, cells)
	totals, logAdd, never := scratch.Zeros[T](&c.Frame, all.batch), simd.For[T]().LogAdd, T(math.Inf(-1))
	all.each(c, func(cx *compute.Context, first, end int) {
		frame := work.Frame(cx)
		defer frame.Close()
		// front[s] is the latest cell of row s; down[s] and across[s] are the two ways into its next.
		front, down, across := scratch.Take[T](&frame, all.symbols+1), scratch.Take[T](&frame, all.symbols+1), scratch.Take[T](&frame, all.symbols+2)
		for b := first; b < end; b++ {
			w, frames := all.at(b), all.frames
			if w.rows <= 0 || w.columns <= 0 {
				continue
			}
			front[0], down[0] = 0, never
			for d := 0; d < w.rows+w.columns-1; d++ {
				lo, hi := max(d-w.columns+1, 0), min(d+1, w.rows)
				if d > 0 {
					logAdd(front[lo:hi], down[lo:], across[lo:])
				}
				// Along a diagonal, p and px move by a row less one, as does py, whose rows are shorter.
				place(p, w.p+lo*frames+d, frames, front[lo:hi])
				advance(down[lo+1:], front[lo:min(hi, w.rows-1)], px, w.px+lo*frames+d, frames)
				lo = max(d-w.columns+2, 0)
				advance(across[lo:], front[lo:hi], py, w.py+lo*(frames-1)+d, frames-1)
				across[hi] = never
			}
			totals[b] = front[w.rows-1]
		}
	})
	call.Flush(c, cells, p)
	call.Flush(c, dst, totals)
}

// place spreads cells over p.
//
//go:noinline
func place[T simd.Float](p []T, at, stride int, cells []T) {
	for _, cell := range cells {
		p[at] = cell
		at += stride
	}
}

// advance adds a step to each of the cells. Like place, it would run out of registers inside its caller.
//
//go:noinline
func advance[T simd.Float](dst, cells, steps []T, at, stride int) {
	dst = dst[:len(cells)]
	for i, cell := range cells {
		dst[i] = cell + steps[at]
		at += stride
	}
}
