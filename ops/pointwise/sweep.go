package pointwise

import (
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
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
)

// A loop computes dst from up to three inputs, all dense. A complex element is two values.
type loop[S any] func(dst, a, b, c []S)

// A format says how a loop's values of type S come from tensors and go back.
type format[S any] struct {
	dtype  tensor.DType // of tensors that hold S as it is
	decode func(dst []S, dtype tensor.DType, raw []byte)
	encode func(raw []byte, dtype tensor.DType, src []S)
}

func working[T tensor.Working]() format[T] {
	return format[T]{tensor.DTypeOf[T](), tensor.Decode[T], tensor.Encode[T]}
}

// A sweep runs a loop over tensors of any strides, tile by tile. Operand 0 is the
// destination.
type sweep[S any] struct {
	format[S]
	loop loop[S]
	// fold runs loop on two inputs at a time: on the first two, then on the result
	// and the next.
	fold bool

	cx     *compute.Context
	space  strided.Space
	views  []strided.View
	dtypes []tensor.DType
	tiles  int
	batch  int // tiles per chunk
}

// run applies the sweep to inputs that broadcast to dst.
func (s *sweep[S]) run(c *call.Call, dst *tensor.Tensor, inputs ...*tensor.Tensor) {
	if c.Failed() || dst.Len() == 0 {
		return
	}
	s.cx, s.views, s.dtypes = c.Context, make([]strided.View, 1+len(inputs)), make([]tensor.DType, 1+len(inputs))
	for i := range s.views {
		t := dst
		if i > 0 {
			t = inputs[i-1]
		}
		s.views[i] = strided.Broadcast(t.Bytes(), t.DType().Size(), t.Shape(), t.Strides(), dst.Rank())
		s.dtypes[i] = t.DType()
	}
	s.space = strided.Join(dst.Shape(), s.views)
	s.protectInputs(c)

	tile := s.tileLen()
	s.tiles = s.space.Cut(tile, s.views)
	chunks := work.Chunks(s.tiles, chunkLen/tile)
	s.batch = work.Chunks(s.tiles, chunks)
	c.Note(work.For(work.SerialIf(s.cx, s.space.Ordered), chunks, s.chunk))
}

// tileLen keeps a tile within one row if rows are long enough, as it then needs no
// staging for a broadcast between rows.
func (s *sweep[S]) tileLen() int {
	const longRow = 256
	last, limit := s.space.Rank-1, chunkLen
	for i := range s.views {
		stride := s.views[i].Strides[last]
		if stride > 1 && last > 0 { // a transposition, which wants tiles of many rows
			return 2 * stagedTile
		}
		if stride != 1 || s.fold || s.dtypes[i].Part() != s.dtype {
			limit = stagedTile
		}
	}
	row := s.space.Shape[last]
	if row < longRow {
		return stagedTile
	}
	const line = 32 // elements, so that tiles start on cache lines if rows do
	return min(row, work.Chunks(work.Chunks(row, work.Chunks(row, limit)), line)*line)
}

// protectInputs copies each input that writing dst could change before it is read.
func (s *sweep[S]) protectInputs(c *call.Call) {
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

func (s *sweep[S]) chunk(i int) {
	frame := work.Frame(s.cx)
	for tile := i * s.batch; tile < min(s.tiles, (i+1)*s.batch); tile++ {
		origin, shape := s.space.Tile(tile)
		s.tile(&frame, origin[:s.space.Rank], shape[:s.space.Rank])
		frame.Close()
	}
}

func (s *sweep[S]) tile(frame *scratch.Frame, origin, shape []int) {
	dst := s.views[0].At(origin)
	raw := dst.Stage(frame, shape)
	result := s.valuesFor(frame, 0, raw)

	var in [3][]S
	together := len(s.views) - 1
	if s.fold {
		together = 2
	}
	for i := range together {
		in[i] = s.load(frame, i+1, origin, shape)
	}
	s.loop(result, in[0], in[1], in[2])
	for i := together + 1; i < len(s.views); i++ {
		brief := work.Frame(s.cx)
		s.loop(result, result, s.load(&brief, i, origin, shape), nil)
		brief.Close()
	}

	if s.dtypes[0].Part() != s.dtype {
		s.encode(raw, s.dtypes[0], result)
	}
	dst.Scatter(shape, raw)
}

func (s *sweep[S]) load(frame *scratch.Frame, operand int, origin, shape []int) []S {
	src := s.views[operand].At(origin)
	raw := src.Gather(frame, shape)
	values := s.valuesFor(frame, operand, raw)
	if s.dtypes[operand].Part() != s.dtype {
		s.decode(values, s.dtypes[operand], raw)
	}
	return values
}

// valuesFor returns an operand's raw elements if they are values already, and
// otherwise room for as many values.
func (s *sweep[S]) valuesFor(frame *scratch.Frame, operand int, raw []byte) []S {
	part := s.dtypes[operand].Part()
	if part == s.dtype {
		return memory.Cast[S](raw)
	}
	return scratch.Take[S](frame, len(raw)/part.Size())
}
