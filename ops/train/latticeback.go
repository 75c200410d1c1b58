package train

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// LatticeGrads are the gradients of a Lattice's PX and PY, and have their shapes.
type LatticeGrads struct {
	PX, PY *tensor.Tensor
	// Start [B] is the gradient that reaches each window's first cell. If p came from MutualInformation,
	// it is the incoming one but for rounding, which makes it a check. It may be that tensor itself.
	Start *tensor.Tensor
}

// MutualInformationBackward returns the gradients of MutualInformation, given that [B] of its result, and
// its p. They are 0 outside the windows. A step whose share of its cell is not finite counts as 0,
// and a gradient that leaves the dtype's range goes on as an infinity. Tensors of dst that are nil are allocated.
func MutualInformationBackward(cx *compute.Context, dst LatticeGrads, grad, p *tensor.Tensor, l Lattice) (LatticeGrads, error) {
	c := call.Begin(cx, "train.MutualInformationBackward")
	defer c.Close()
	w := l.check(&c, p)
	if checkLike(&c, "grad", grad, p, w.batch); !c.Failed() {
		dst.PX = c.Output("dst.PX", dst.PX, p.DType(), l.PX.Shape()...)
		dst.PY = c.Output("dst.PY", dst.PY, p.DType(), l.PY.Shape()...)
		dst.Start = c.Output("dst.Start", dst.Start, p.DType(), w.batch)
	}
	switch {
	case c.Failed():
	case c.Wide(p.DType()):
		sharePaths[float64](&c, dst, grad, p, l, w)
	default:
		sharePaths[float32](&c, dst, grad, p, l, w)
	}
	return call.Results(&c, dst)
}

// sharePaths goes up the rows. The shares of a row's steps are independent, and only their products are serial.
func sharePaths[T simd.Float](c *call.Call, dst LatticeGrads, grad, cells *tensor.Tensor, l Lattice, all windows) {
	px, py, p := call.Values[T](c, l.PX), call.Values[T](c, l.PY), call.Values[T](c, cells)
	gx := call.Staging[T](c, dst.PX, l.PX, l.PY, l.Boundary, cells)
	gy := call.Staging[T](c, dst.PY, l.PX, l.PY, l.Boundary, cells, dst.PX)
	flows, transition := copyOf(c, "grad", grad, all.batch), simd.For[T]().Transition
	limit, stride := greatest(cells.DType()), all.frames+1
	logLimit := T(math.Log(limit))
	all.each(c, func(cx *compute.Context, first, end int) {
		frame := work.Frame(cx)
		defer frame.Close()
		clear(gx[first*all.symbols*stride : end*all.symbols*stride])
		clear(gy[first*(all.symbols+1)*all.frames : end*(all.symbols+1)*all.frames])
		row, whole := scratch.Take[float64](&frame, stride), scratch.Take[T](&frame, stride) // the last row keeps its whole gradient
		for b := first; b < end; b++ {
			w := all.at(b)
			if w.rows <= 0 || w.columns <= 0 {
				continue
			}
			row := row[:w.columns]
			clear(row)
			row[w.columns-1] = flows[b]
			strided.Fill(whole, 1)
			for s := w.rows - 1; s >= 0; s-- {
				here, down, across := p[w.p+s*stride:], whole[:w.columns], gy[w.py+s*all.frames:][:w.columns-1]
				if s < w.rows-1 {
					down = gx[w.px+s*stride:][:w.columns]
					transition(down, here, px[w.px+s*stride:], here[stride:], logLimit)
				}
				transition(across, here, py[w.py+s*all.frames:], here[1:], logLimit)
				flow(row, down, across, limit)
			}
			flows[b] = row[0]
		}
	})
	call.Flush(c, dst.PX, gx)
	call.Flush(c, dst.PY, gy)
	call.Flush(c, dst.Start, flows)
}

// flow turns the gradients of a row's cells into those of the row above, and the shares of that row's steps into their gradients.
// Cells are float64 on every backend: far from the likely paths, float32 would be subnormal, and slow.
func flow[T simd.Float](row []float64, down, across []T, limit float64) {
	last := len(across)
	row, down = row[:last+1], down[:last+1]
	cell := overflow(row[last]*float64(down[last]), limit)
	row[last], down[last] = cell, T(cell)
	for t := last - 1; t >= 0; t-- {
		up, back := overflow(row[t]*float64(down[t]), limit), overflow(cell*float64(across[t]), limit)
		cell = overflow(up+back, limit)
		row[t], down[t], across[t] = cell, T(up), T(back)
	}
}

func overflow(v, limit float64) float64 {
	if v > limit || v < -limit {
		return v * math.Inf(1)
	}
	return v
}
