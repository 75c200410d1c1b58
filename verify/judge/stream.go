package judge

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// A Source gives a tensor that need not fit in memory.
type Source struct {
	DType tensor.DType
	// Read fills dst with a box of the tensor, in row-major order. Boxes count single numbers, also of a packed dtype.
	Read func(cx *compute.Context, dst []byte, origin, size []int) error
}

// A Stream is a baseline and a result of one shape, which are read piece by piece. Their dtypes may
// differ, and be any that have a numfmt.Format. It is not safe for concurrent use.
type Stream struct {
	Baseline, Result Source
	Shape            []int
	// Boxes covers Shape with boxes of about limit elements at most, the same each time. If it is nil,
	// the boxes are about as long in each dimension, which suits any order in storage.
	Boxes func(limit int) iter.Seq2[[]int, []int]

	raw, wide [2][]byte
	held      *Piece
}

// A Piece is a box of both sides of a stream, with their exact values.
type Piece struct {
	Origin           []int
	Baseline, Result *tensor.Tensor
}

// A piece has at most so many elements, and so many bytes on each side.
const pieceLen, pieceBytes = 2 << 20, 8 << 20

// exact returns the dtype in which a piece holds a source's values.
func exact(stored tensor.DType) tensor.DType {
	if stored.IsNumeric() {
		return stored
	}
	if stored.Format().IsInteger() {
		return tensor.Int8
	}
	return tensor.Float32
}

// Precision returns the coarser of the two dtypes, which limits how well the sides can agree.
// An integer type is coarser than any float.
func (s *Stream) Precision() tensor.DType {
	if fineness(s.Baseline.DType) < fineness(s.Result.DType) {
		return s.Baseline.DType
	}
	return s.Result.DType
}

func fineness(d tensor.DType) float64 {
	f := d.Format()
	if f == 0 || f.IsInteger() {
		return float64(f.Bits() - 64)
	}
	return 1 / (f.Value(f.Code(1, numfmt.Rounding{})+1) - 1)
}

func (s *Stream) check() error {
	for _, d := range []tensor.DType{s.Baseline.DType, s.Result.DType} {
		if _, _, err := tensor.Extent(d, s.Shape, nil); err != nil {
			return err
		}
		if d.Format() == 0 && d != tensor.Bool {
			return fmt.Errorf("%v tensors cannot be judged; convert them to float32", d)
		}
	}
	if s.Baseline.DType.IsComplex() != s.Result.DType.IsComplex() {
		return fmt.Errorf("the baseline is %v, but the result is %v", s.Baseline.DType, s.Result.DType)
	}
	return nil
}

// Around returns the box that holds index, in a grid of boxes of limit elements at most.
// Their sides are powers of two, as even as the shape allows.
func (s *Stream) Around(index []int, limit int) (origin, size []int) {
	origin, size = make([]int, len(s.Shape)), s.grid(limit)
	for axis, n := range size {
		origin[axis] = index[axis] / n * n
		size[axis] = min(n, s.Shape[axis]-origin[axis])
	}
	return origin, size
}

func (s *Stream) grid(limit int) []int {
	size := slices.Clone(s.Shape)
	for side := 1 << 44; strided.Count(size) > limit; side /= 2 {
		for axis := 0; axis < len(size) && strided.Count(size) > limit; axis++ {
			size[axis] = min(size[axis], side)
		}
	}
	return size
}

func (s *Stream) boxes() iter.Seq2[[]int, []int] {
	limit := min(pieceLen, pieceBytes/max(exact(s.Baseline.DType).Size(), exact(s.Result.DType).Size()))
	if s.Boxes != nil && strided.Count(s.Shape) > limit {
		return s.Boxes(limit)
	}
	return func(yield func(origin, size []int) bool) {
		side, cell := s.grid(limit), make([]int, len(s.Shape))
		cells, index := slices.Clone(side), slices.Clone(cell)
		for axis := range cells {
			cells[axis] = work.Chunks(s.Shape[axis], max(side[axis], 1))
		}
		for more := strided.Count(cells) > 0; more; more = strided.Next(cell, cells) {
			for axis := range index {
				index[axis] = cell[axis] * side[axis]
			}
			if !yield(s.Around(index, limit)) {
				return
			}
		}
	}
}

// Each reads the pieces in turn. Each is valid until the next is read.
func (s *Stream) Each(cx *compute.Context, visit func(*Piece) error) error {
	for origin, size := range s.boxes() {
		p, err := s.Load(cx, origin, size)
		if err == nil {
			err = visit(p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Load reads one box, which is valid until the next is read.
func (s *Stream) Load(cx *compute.Context, origin, size []int) (*Piece, error) {
	if p := s.held; p != nil && slices.Equal(p.Origin, origin) && slices.Equal(p.Baseline.Shape(), size) {
		return p, nil
	}
	s.held = nil
	var sides [2]*tensor.Tensor
	var failed [2]error
	err := work.For(work.SerialIf(cx, strided.Count(size) < chunkLen), 2, func(i int) {
		sides[i], failed[i] = []Source{s.Baseline, s.Result}[i].load(cx, &s.raw[i], &s.wide[i], origin, size)
	})
	if err = cmp.Or(err, failed[0], failed[1]); err != nil {
		return nil, err
	}
	s.held = &Piece{slices.Clone(origin), sides[0], sides[1]}
	return s.held, nil
}

// Load returns the exact values of a box, in a dtype that operators compute on.
func (s Source) Load(cx *compute.Context, origin, size []int) (*tensor.Tensor, error) {
	return s.load(cx, new([]byte), new([]byte), origin, size)
}

// load is Load into buffers, which it enlarges if need be.
func (s Source) load(cx *compute.Context, raw, wide *[]byte, origin, size []int) (*tensor.Tensor, error) {
	room := func(buffer *[]byte, size int) []byte {
		if len(*buffer) < size {
			*buffer = memory.Alloc(size)
		}
		return (*buffer)[:size]
	}
	n, dtype := strided.Count(size), exact(s.DType)
	bytes := n * s.DType.Size()
	if s.DType.IsPacked() {
		bytes = s.DType.Format().Size(n)
	}
	data := room(raw, bytes)
	err := s.Read(cx, data, origin, size)
	if stored := data; err == nil && dtype != s.DType {
		data = room(wide, n*dtype.Size())
		err = numfmt.Cast(data, dtype.Format(), stored, s.DType.Format(), numfmt.Rounding{})
	}
	if err != nil {
		return nil, err
	}
	return tensor.FromBytes(dtype, data, size, nil)
}

// CompareStream is Compare in bounded memory. Sides of different dtypes are judged by their exact values,
// under the rules of the coarser. DIFF4 counts a pair once for each piece in which it occurs.
func CompareStream(cx *compute.Context, s *Stream, list []Criterion, opts Options) (*Verdict, error) {
	c := &comparison{Options: opts, cx: cx, stream: s}
	err := s.check()
	if err == nil {
		err = c.prepare(s.Precision(), strided.Count(s.Shape), list)
	}
	if err != nil {
		return nil, fmt.Errorf("judge: %w", err)
	}
	return c.judge()
}

// eachPiece calls visit with the comparison turned to each piece. Tensors in memory are one piece.
func (c *comparison) eachPiece(visit func() error) error {
	if c.stream == nil {
		return visit()
	}
	base := 0
	return c.stream.Each(c.cx, func(p *Piece) error {
		c.turnTo(p, base)
		base += c.scalars
		return visit()
	})
}

// seek turns the comparison to the piece that holds a scalar, and returns its place there.
func (c *comparison) seek(scalar int) (int, error) {
	if c.stream == nil {
		return scalar, nil
	}
	base := 0
	for origin, size := range c.stream.boxes() {
		if n := strided.Count(size) * c.parts; scalar >= base+n {
			base += n
			continue
		}
		p, err := c.stream.Load(c.cx, origin, size)
		if err != nil {
			return 0, err
		}
		c.turnTo(p, base)
		break
	}
	return scalar - base, nil
}

func (c *comparison) turnTo(p *Piece, base int) {
	c.Piece, c.base, c.scalars = *p, base, p.Baseline.Len()*c.parts
}
