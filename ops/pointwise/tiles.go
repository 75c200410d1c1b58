package pointwise

import (
	"encoding/binary"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// A walk takes one thread through consecutive tiles of a sweep.
type walk[S, T any] struct {
	*sweep[S, T]
	frame        scratch.Frame
	origin, size strided.Dims // of the current tile
	count        int          // its elements
	room         int          // those of a whole tile
	stages       [4]stage[S]
	column       []T
}

// A stage is where an operand's tile goes if the kernel cannot take it in place. What it
// holds serves again for as long as a broadcast repeats it.
type stage[S any] struct {
	raw      []byte
	values   []S
	patterns []uint64 // for a tile whose rows each repeat one element
	held     []S
	source   *byte
}

// Chunk does one batch of tiles.
func (s *sweep[S, T]) Chunk(i int) {
	rank := s.space.Rank
	_, whole := s.space.Tile(0)
	w := walk[S, T]{sweep: s, frame: work.Frame(s.cx), room: strided.Count(whole[:rank])}
	defer w.frame.Close()
	w.origin, w.size = s.space.Tile(i * s.batch)
	w.count = strided.Count(w.shape())
	for range min(s.batch, s.tiles-i*s.batch) {
		w.tile()
		w.advance(&whole)
	}
}

func (w *walk[S, T]) index() []int { return w.origin[:w.space.Rank] }
func (w *walk[S, T]) shape() []int { return w.size[:w.space.Rank] }

// advance steps to the next tile, without the divisions that finding it by its number takes.
func (w *walk[S, T]) advance(whole *strided.Dims) {
	for axis := w.space.Rank - 1; axis >= 0; axis-- {
		if w.origin[axis] += whole[axis]; w.origin[axis] >= w.space.Shape[axis] {
			w.origin[axis] = 0
		}
		if size := min(whole[axis], w.space.Shape[axis]-w.origin[axis]); size != w.size[axis] {
			w.size[axis] = size
			w.count = strided.Count(w.shape())
			for i := range w.stages {
				w.stages[i].source = nil
			}
		}
		if w.origin[axis] > 0 {
			return
		}
	}
}

func (w *walk[S, T]) tile() {
	dst, out := &w.views[0], &w.stages[0]
	raw, inPlace := w.locate(dst)
	if !inPlace {
		raw = w.rawRoom(out, dst)
	}
	result := w.valuesFor(out, 0, raw)

	if last := w.space.Rank - 1; w.byRows != nil && w.views[2].Strides[last] == 0 && leastRow <= w.size[last] && w.size[last] < w.count {
		w.byRows(result, w.load(&w.stages[1], 1), w.loadColumn(&w.views[2]), w.size[last])
	} else {
		w.compute(result)
	}

	if w.first.Part() != w.dtype {
		w.encode(raw, w.first, result)
	}
	if !inPlace {
		strided.Copy(w.shape(), dst.At(w.index()), strided.Dense(raw, dst.Width, w.shape()))
	}
}

func (w *walk[S, T]) compute(result []S) {
	var in [3][]S
	together := len(w.views) - 1
	if w.fold {
		together = 2
	}
	for i := range together {
		in[i] = w.load(&w.stages[i+1], i+1)
	}
	w.kernel(result, in[0], in[1], in[2], &w.params)
	for i := together + 1; i < len(w.views); i++ {
		w.stages[3].source = nil // another view may start at the same place
		w.kernel(result, result, w.load(&w.stages[3], i), nil, &w.params)
	}
}

// loadColumn returns the first value in each row of a view's tile.
func (w *walk[S, T]) loadColumn(v *strided.View) []T {
	if w.column == nil {
		w.column = scratch.Take[T](&w.frame, w.room/leastRow)
	}
	outer := w.shape()[:w.space.Rank-1]
	column, raw := w.column[:strided.Count(outer)], v.From(w.index())
	if !strided.IsRowMajor(outer, v.Strides[:]) {
		raw = w.rawRoom(&w.stages[2], v)
		strided.Copy(outer, strided.Dense(raw, v.Width, outer), v.At(w.index()))
		w.stages[2].source = nil
	}
	w.decodeColumn(column, w.others, raw)
	return column
}

// locate returns the bytes from the start of a view's tile, and whether they are just the tile, in row-major order.
func (w *walk[S, T]) locate(v *strided.View) (raw []byte, dense bool) {
	if raw = v.From(w.index()); strided.IsRowMajor(w.shape(), v.Strides[:]) {
		return raw[:w.count*v.Width], true
	}
	return raw, false
}

func (w *walk[S, T]) load(in *stage[S], operand int) []S {
	v, converts := &w.views[operand], w.others.Part() != w.dtype
	raw, dense := w.locate(v)
	switch {
	case dense && !converts:
		return memory.Cast[S](raw)
	case in.source == &raw[0]:
		return in.held
	}
	in.source = &raw[0]
	if !dense {
		raw = w.gather(in, v)
	}
	if in.held = w.valuesFor(in, operand, raw); converts {
		w.decode(in.held, w.others, raw)
	}
	return in.held
}

// gather copies a view's tile to a stage.
func (w *walk[S, T]) gather(in *stage[S], v *strided.View) []byte {
	raw, shape := w.rawRoom(in, v), w.shape()
	last := len(shape) - 1
	rows, outer := w.count/shape[last], max(last-1, 0)
	if v.Strides[last] != 0 || v.Width > 8 || rows > 1 && rows != shape[outer] {
		strided.Copy(shape, strided.Dense(raw, v.Width, shape), v.At(w.index()))
		return raw
	}
	if in.patterns == nil {
		in.patterns = scratch.Take[uint64](&w.frame, w.room)
	}
	repeatEach(in.patterns[:rows], v.From(w.index()), v.Strides[outer], v.Width)
	simd.Best.Spread(in.raw, in.patterns[:rows], shape[last]*v.Width)
	return raw
}

// repeatEach fills each word with copies of one element of src.
func repeatEach(words []uint64, src []byte, stride, width int) {
	ones := simd.Repeat(1, width)
	for i := range words {
		switch element := src[i*stride*width:]; width {
		case 1:
			words[i] = ones * uint64(element[0])
		case 2:
			words[i] = ones * uint64(binary.LittleEndian.Uint16(element))
		case 4:
			words[i] = ones * uint64(binary.LittleEndian.Uint32(element))
		default:
			words[i] = binary.LittleEndian.Uint64(element)
		}
	}
}

func (w *walk[S, T]) rawRoom(at *stage[S], v *strided.View) []byte {
	if at.raw == nil {
		at.raw = scratch.Take[byte](&w.frame, w.room*v.Width+simd.SpreadSlack)
	}
	return at.raw[:w.count*v.Width]
}

// valuesFor returns an operand's raw elements if they are values already, and
// otherwise room for as many values.
func (w *walk[S, T]) valuesFor(at *stage[S], operand int, raw []byte) []S {
	dtype := w.dtypeOf(operand)
	if dtype.Part() == w.dtype {
		return memory.Cast[S](raw)
	}
	parts := dtype.Size() / dtype.Part().Size()
	if at.values == nil {
		at.values = scratch.Take[S](&w.frame, w.room*parts)
	}
	return at.values[:w.count*parts]
}
