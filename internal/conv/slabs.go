package conv

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
)

// Large images that have to be converted are convolved in slabs: a few rows of one image, on one
// thread. Their converted values then never leave the cache. The direct sums keep their bits.
const (
	// slabBytes is the most that a slab converts.
	slabBytes = 640 << 10
	// leastSlabs is the number of slabs' worth of converted values from which they pay.
	leastSlabs = 4
	// slabPixels is the least that repay a pass over the packed filter.
	slabPixels = 96
)

// reach returns how many rows of X lie between an output's first and last taps, with both.
func (p *Problem) reach() int { return (p.W.Shape()[1]-1)*p.Dilation[0] + 1 }

// slabRows returns the most rows of Y in a slab, or 0 if the problem is better solved whole.
func (m *machine) slabRows(p *Problem, how method) int {
	if p.Kind != Forward || p.IsTrivial() || (how.algorithm != indirectGEMM && how.algorithm != depthwise) {
		return 0
	}
	room, reach, stride := slabBytes/m.dtype.Size(), p.reach(), p.Stride[0]
	x, y := m.stagedImages(p, how)
	if x+y < leastSlabs*room || max(p.Before[0], p.After[0]) >= reach || p.aliases() || strided.MayOverlap(p.Y.Shape(), p.Y.Strides()) {
		return 0
	}
	batch, height := p.Y.Shape()[0], p.Y.Shape()[1]
	x, y = x/batch/p.X.Shape()[1], y/batch/height
	shared := (reach - stride) * x // with the next slab, which converts them again
	rows := min(height, (room-shared)/(stride*x+y))
	if rows*(stride*x+y) < shared || rows*p.Y.Len()/(batch*height*p.W.Shape()[0]) < slabPixels {
		return 0
	}
	return rows
}

// slab returns the problem of some rows of one image of Y.
func (p *Problem) slab(image, first, rows int) *Problem {
	part := func(t *tensor.Tensor, lo, hi int) *tensor.Tensor {
		return tensor.Must(tensor.Must(t.Slice(0, image, image+1)).Slice(1, lo, hi))
	}
	slab, height := *p, p.X.Shape()[1]
	lo := first*p.Stride[0] - p.Before[0]
	hi := lo + (rows-1)*p.Stride[0] + p.reach()
	slab.X, slab.Y = part(p.X, max(0, lo), min(hi, height)), part(p.Y, first, first+rows)
	if slab.Before[0], slab.After[0] = max(0, -lo), max(0, hi-height); p.Side != nil {
		slab.Side = part(p.Side, first, first+rows)
	}
	return &slab
}

func (m machine) solveInSlabs(cx *compute.Context, p Problem, how method, rows int) {
	if m.threads = 1; p.Plan == nil {
		p.Plan = new(Plan)
	}
	height, serial := p.Y.Shape()[1], work.SerialIf(cx, true)
	perImage := work.Chunks(height, rows)
	_ = work.For(cx, p.Y.Shape()[0]*perImage, func(i int) {
		first, rows := gemm.Share(height, 1, perImage, i%perImage)
		m.solve(serial, p.slab(i/perImage, first, rows), how)
	})
}
