package train

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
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
	if c.Failed() {
		return LatticeGrads{}, c.Err()
	}
	return dst, nil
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
		row := scratch.Take[float64](&frame, stride)
		for b := first; b < end; b++ {
			w := all.at(b)
			if w.rows <= 0 || w.columns <= 0 {
				continue
			}
			row := row[:w.columns]
			clear(row)
			row[w.columns-1] = flows[b]
			for s := w.rows - 1; s >= 0; s-- {
				here := p[w.p+s*stride:]
				if s < w.rows-1 {
					down := gx[w.px+s*stride:][:w.columns]
					transition(down, here, px[w.px+s*stride:], here[stride:], logLimit)
					flowUp(row, down, limit)
				}
				across := gy[w.py+s*all.frames:][:w.columns-1]
				transition(across, here, py[w.py+s*all.frames:], here[1:], logLimit)
				flowBack(row, across, limit)
			}
			flows[b] = row[0]
		}
	})
	call.Flush(c, dst.PX, gx)
	call.Flush(c, dst.PY, gy)
	call.Flush(c, dst.Start, flows)
}

// flowUp moves the gradients of a row's cells to the row above, and turns the shares into the steps' gradients.
// Cells are float64 on every backend: far from the likely paths, float32 would be subnormal, and slow.
func flowUp[T simd.Float](row []float64, shares []T, limit float64) {
	for t, share := range shares {
		row[t] = overflow(row[t]*float64(share), limit)
		shares[t] = T(row[t])
	}
}

// flowBack is flowUp along the row, where the gradients add up.
func flowBack[T simd.Float](row []float64, shares []T, limit float64) {
	cell := row[len(shares)]
	for t := len(shares) - 1; t >= 0; t-- {
		step := overflow(cell*float64(shares[t]), limit)
		cell = overflow(row[t]+step, limit)
		row[t], shares[t] = cell, T(step)
	}
}

func overflow(v, limit float64) float64 {
	if v > limit || v < -limit {
		return v * math.Inf(1)
	}
	return v
}
