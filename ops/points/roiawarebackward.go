package points

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// RoIAwareBackwardParams are the parameters of RoIAwarePoolBackward.
type RoIAwareBackwardParams struct {
	Average bool
	Points  int // N
}

// RoIAwarePoolBackward returns the gradient [N, C] of the features, given grad [R, X, Y, Z, C] of the pooled
// values. picks is the forward call's Lists for averages, and else its Argmax. An index or a count out of
// range is an error.
func RoIAwarePoolBackward(cx *compute.Context, dst, grad, picks *tensor.Tensor, p RoIAwareBackwardParams) (*tensor.Tensor, error) {
	c := call.Begin(cx, "points.RoIAwarePoolBackward")
	defer c.Close()
	call.Require(&c, p.Points >= 0 && p.Points <= mostRows, "Points", "0 to 2^30", p.Points)
	c.Input("grad", grad, call.Floats...)
	c.Input("picks", picks, tensor.Int32)
	if c.Shape("grad", grad, call.Any, call.Any, call.Any, call.Any, call.Any); c.Failed() {
		return nil, c.Err()
	}
	shape := grad.Shape()
	if !p.Average {
		c.Shape("picks", picks, shape...)
	} else if c.Shape("picks", picks, shape[0], shape[1], shape[2], shape[3], call.Any); !c.Failed() {
		call.Require(&c, picks.Shape()[4] >= 1, "picks", "lists with room for a count", picks)
	}
	switch dst = c.Output("dst", dst, grad.DType(), p.Points, shape[4]); {
	case c.Failed() || shape[4] == 0:
	case c.Wide(grad.DType()):
		spreadCells[float64](&c, dst, grad, picks, p)
	default:
		spreadCells[float32](&c, dst, grad, picks, p)
	}
	return c.Result(dst)
}

// cellPicks are the points from which cells took their values.
type cellPicks struct {
	RoIAwareBackwardParams
	values []int32
	width  int
	vacant []byte // the argmax of a cell without points
}

// The states of a cell.
const (
	cellVacant uint8 = iota
	cellOccupied
	cellFaulty
)

func (p *cellPicks) of(cell int) []int32 { return p.values[cell*p.width:][:p.width] }

// points returns those of an occupied cell: its list, or one for each channel.
func (p *cellPicks) points(cell int) []int32 {
	picks := p.of(cell)
	if p.Average {
		return picks[1:][:picks[0]]
	}
	return picks
}

func (p *cellPicks) state(cell int) uint8 {
	picks := p.of(cell)
	if p.Average {
		switch count := int(picks[0]); {
		case count == 0:
			return cellVacant
		case count < 0 || count >= len(picks) || firstOutside(picks[1:count+1], p.Points) >= 0:
			return cellFaulty
		}
		return cellOccupied
	}
	if bytes.Equal(memory.Cast[byte](picks), p.vacant) {
		return cellVacant
	}
	for _, point := range picks {
		if point < -1 || int(point) >= p.Points {
			return cellFaulty
		}
	}
	return cellOccupied
}

// spreadCells first finds the cells with points, which are few. Each sum then runs in the order of those cells.
func spreadCells[T simd.Float](c *call.Call, dst, grad, picks *tensor.Tensor, params RoIAwareBackwardParams) {
	const chunkCells = 1 << 12
	c.SerialIfTiny(dst, grad, picks)
	width, channels := picks.Shape()[4], grad.Shape()[4]
	p := &cellPicks{params, call.Values[int32](c, picks), width, scratch.Take[byte](&c.Frame, 4*min(width, picks.Len()))}
	strided.Fill(p.vacant, 0xFF)
	states := scratch.Take[uint8](&c.Frame, grad.Len()/channels)
	c.Note(work.Ranges(c.Context, len(states), chunkCells, func(lo, hi int) {
		for cell := lo; cell < hi; cell++ {
			states[cell] = p.state(cell)
		}
	}))
	if cell := slices.Index(states, cellFaulty); cell >= 0 && !c.Failed() {
		c.Reject("picks", fmt.Sprint("counts that fit their lists, and indices of ", p.Points, " points"), fmt.Sprint("others in cell ", cell))
	}
	if c.Failed() || dst.Len() == 0 {
		return
	}
	s := &cellSpreader[T]{p, c.Context, scratch.Take[int](&c.Frame, bytes.Count(states, []byte{cellOccupied})), call.Reading[T](c, grad), channels}
	for i, next := 0, 0; i < len(s.cells); i++ {
		s.cells[i] = next + bytes.IndexByte(states[next:], cellOccupied)
		next = s.cells[i] + 1
	}
	out := call.Staging[T](c, dst, grad, picks)
	c.Note(taps.Scatter[T]{Spreader: s, Dst: out, Images: 1, Width: channels, Items: len(s.cells)}.Run(c.Context))
	call.Flush(c, dst, out)
}

// A cellSpreader has the occupied cells as its items.
type cellSpreader[T simd.Float] struct {
	*cellPicks
	cx       *compute.Context
	cells    []int
	grads    simd.Stream[T]
	channels int
}

func (s *cellSpreader[T]) Reach(i int) taps.Span { return taps.SpanOf(s.points(s.cells[i])) }

func (s *cellSpreader[T]) Spread(strip taps.Strip[T]) {
	frame, n := work.Frame(s.cx), strip.Hi-strip.Lo
	defer frame.Close()
	grads := s.grads.Buffered(&frame, n)
	for i, cell := range s.cells {
		switch at := cell*s.channels + strip.Lo; {
		case !strip.Takes(i):
		case s.Average:
			spreadMean(&strip, grads.Read(at, n), s.points(cell))
		default:
			strip.AddAt(grads.Read(at, n), s.points(cell)[strip.Lo:])
		}
	}
}

func spreadMean[T simd.Float](s *taps.Strip[T], grad []T, points []int32) {
	share := 1 / T(len(points))
	for _, point := range points {
		if int(point) < s.First || int(point) >= s.End {
			continue
		}
		row := s.Values[(int(point)-s.Origin)*s.Stride:][:len(grad)]
		for i, g := range grad {
			row[i] += g * share
		}
	}
}
