package pointwise

import (
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

const (
	// stagedTile is how many elements are converted at a time; a few such buffers fit in L1.
	stagedTile = 2048
	// chunkLen is one thread's unit of work. Shorter calls stay on the caller's thread.
	chunkLen = 16 << 10
	// leastRow is the length from which a row is worth a loop of its own.
	leastRow = 64
)

// A format says how a kernel's values of type S come from tensors and go back.
type format[S any] struct {
	dtype  tensor.DType // of tensors that hold S as it is
	decode func(dst []S, dtype tensor.DType, raw []byte)
	encode func(raw []byte, dtype tensor.DType, src []S)
}

var (
	asFloat32 = format[float32]{tensor.Float32, tensor.Decode[float32], tensor.Encode[float32]}
	asFloat64 = format[float64]{tensor.Float64, tensor.Decode[float64], tensor.Encode[float64]}
)

// A loop is a kernel with all that it needs but the tensors. A complex element is two values.
type loop[S, T any] struct {
	format[S]
	kernel simd.Map[S, T]
	params [3]T
	// fold runs the kernel on two inputs at a time: on the first two, then on the result
	// and the next.
	fold bool
	// byRows, if not nil, stands in for the kernel in tiles of several rows, along which the second input repeats.
	byRows       simd.RowMap[S, T]
	decodeColumn func(dst []T, dtype tensor.DType, raw []byte)
}

// A sweep runs a loop over tensors of any strides, tile by tile. Operand 0 is the
// destination.
type sweep[S, T any] struct {
	loop[S, T]
	cx     *compute.Context
	space  strided.Space
	views  []strided.View
	few    [4]strided.View // room for the views of all but a long sum
	first  tensor.DType    // of the destination
	others tensor.DType    // of the inputs
	tiles  int
	batch  int // tiles per chunk
}

// run applies the loop to inputs of one dtype that broadcast to dst.
func (l loop[S, T]) run(c *call.Call, dst *tensor.Tensor, inputs ...*tensor.Tensor) {
	if c.Failed() || dst.Len() == 0 || l.runAtOnce(c, dst, inputs) {
		return
	}
	s := &sweep[S, T]{loop: l, cx: c.Context, first: dst.DType(), others: inputs[0].DType()}
	s.views = append(s.few[:0], call.View(dst))
	for _, t := range inputs {
		s.views = append(s.views, strided.Broadcast(t.Bytes(), t.DType().Size(), t.Shape(), t.Strides(), dst.Rank()))
	}
	s.space = strided.Join(dst.Shape(), s.views)
	s.protectInputs(c)

	s.tiles = s.space.Cut(s.tileLen(), s.views)
	_, tile := s.space.Tile(0)
	chunks := work.Chunks(s.tiles, chunkLen/strided.Count(tile[:s.space.Rank]))
	s.batch = work.Chunks(s.tiles, chunks)
	c.Note(strided.RunChunks(s.cx, &s.space, chunks, s))
}

// runAtOnce does a call that is one chunk and needs no staging, and reports whether it was one.
func (l *loop[S, T]) runAtOnce(c *call.Call, dst *tensor.Tensor, inputs []*tensor.Tensor) bool {
	isReady := func(t *tensor.Tensor) bool {
		return t.Len() == dst.Len() && t.DType().Part() == l.dtype && t.IsContiguous()
	}
	if l.fold || dst.Len() > chunkLen || !isReady(dst) {
		return false
	}
	var in [3][]S
	for i, t := range inputs {
		if !isReady(t) || call.Overlaps(dst, t) && (t.DType() != dst.DType() || memory.Address(t.Bytes()) != memory.Address(dst.Bytes())) {
			return false
		}
		in[i] = memory.Cast[S](t.Bytes())
	}
	if c.Note(c.Context.Err()); !c.Failed() {
		params := &scratch.Take[[3]T](&c.Frame, 1)[0] // on the stack, they would escape
		*params = l.params
		l.kernel(memory.Cast[S](dst.Bytes()), in[0], in[1], in[2], params)
	}
	return true
}

func (s *sweep[S, T]) dtypeOf(operand int) tensor.DType {
	if operand == 0 {
		return s.first
	}
	return s.others
}

// tileLen keeps a tile within one row if that saves more staging than its start costs.
func (s *sweep[S, T]) tileLen() int {
	last, limit := s.space.Rank-1, chunkLen
	row, longRow := s.space.Shape[last], stagedTile
	for i := range s.views {
		stride := s.views[i].Strides[last]
		if stride > 1 && last > 0 { // a transposition, which wants tiles of many rows
			return 2 * stagedTile
		}
		if stride != 1 || s.fold || s.dtypeOf(i).Part() != s.dtype {
			limit = stagedTile
		}
		if stride == 1 && last > 0 && s.views[i].Strides[last-1] > row { // each tile of several rows would be copied
			longRow = stagedTile / 8
		}
	}
	if row < longRow {
		return 2 * stagedTile
	}
	const line = 32 // elements, so that tiles start on cache lines if rows do
	return min(row, work.Chunks(work.Chunks(row, work.Chunks(row, limit)), line)*line)
}

// protectInputs copies each input that writing dst could change before it is read.
func (s *sweep[S, T]) protectInputs(c *call.Call) {
	dst, rank := &s.views[0], s.space.Rank
	for i := 1; i < len(s.views); i++ {
		v := &s.views[i]
		if !memory.Overlap(dst.Bytes, v.Bytes) {
			continue
		}
		inStep := memory.Address(v.Bytes) == memory.Address(dst.Bytes) && v.Width == dst.Width &&
			slices.Equal(v.Strides[:rank], dst.Strides[:rank])
		if !inStep || s.space.Ordered || (s.fold && i > 2) {
			v.Bytes = append(scratch.Take[byte](&c.Frame, len(v.Bytes))[:0], v.Bytes...)
		}
	}
}
