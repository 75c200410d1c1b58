package strided

import (
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
)

const (
	shortRun   = 512     // the most bytes that are not worth a call of copy
	aheadBytes = 1 << 10 // about so much is moved while a line comes from memory
	fewRows    = 12
)

// hasShortRuns reports whether both views keep a few elements together, which can then move as one.
func (t *transfer) hasShortRuns() bool {
	last := t.Rank - 1
	return last > 0 && !t.Ordered && t.views[0].Strides[last] == 1 && t.views[1].Strides[last] == 1 &&
		t.Shape[last]*t.views[0].Width <= shortRun
}

// copyRuns moves planes of runs. The processor foresees only a few streams, so it is told what comes next.
func (t *transfer) copyRuns() {
	dst, src, last := &t.views[0], &t.views[1], t.Rank-1
	t.chooseRows(last - 1)
	p, outer := t.plane(last - 1)
	if p.cols < fewRows && p.rows > p.cols {
		p = p.turned()
	}
	width := dst.Width
	runs := simd.Runs{Size: t.Shape[last] * width, DstStep: p.dstCol * width, SrcStep: p.srcCol * width}
	rowsAhead := 1 + max(aheadBytes/(p.cols*runs.Size), memory.CacheLine/runs.Size)
	runs.DstAhead, runs.SrcAhead = rowsAhead*p.dstRow*width, rowsAhead*p.srcRow*width
	across := p.cols
	if p.rows < fewRows { // they go strip by strip, and so share their cache lines
		across = max(aheadBytes/runs.Size, shortRow)
		runs.DstAhead, runs.SrcAhead = across*runs.DstStep, across*runs.SrcStep
	}
	var index Dims
	for more := true; more; more = Next(index[:outer], t.Shape[:outer]) {
		to, from := dst.From(index[:outer]), src.offset(index[:outer])
		for col := 0; col < p.cols; col += across {
			runs.Count = min(across, p.cols-col)
			for row := range p.rows {
				runs.Move(to[(row*p.dstRow+col*p.dstCol)*width:], src.Bytes, (from+row*p.srcRow+col*p.srcCol)*width)
			}
		}
	}
}
