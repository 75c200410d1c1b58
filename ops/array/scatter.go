package array

import (
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A ScatterMode says how an update u changes its target y.
type ScatterMode int

// The modes of ScatterND.
const (
	ScatterAdd      ScatterMode = iota // y += u
	ScatterSubtract                    // y −= u
	ScatterMultiply                    // y ·= u
	ScatterReplace                     // y = u, bit for bit
)

// ScatterParams are the parameters of ScatterND.
type ScatterParams struct {
	Mode  ScatterMode
	Shape []int          // of the result
	Start *tensor.Tensor // what the result is before the updates; nil means zeros. It may be dst.
}

var scatterTypes = call.FloatsAnd(tensor.Int32, tensor.Int64)

// ScatterND applies updates[b] to dst[indices[b]], for each b in row-major order. indices has
// shape B + [K] and 32 or 64 bits; updates has shape B + Shape[K:], and is float, int32 or int64.
// A tuple with an index that is negative or too large is skipped. Halves are rounded once, and integers wrap.
func ScatterND(cx *compute.Context, dst, indices, updates *tensor.Tensor, p ScatterParams) (*tensor.Tensor, error) {
	c := call.Begin(cx, "array.ScatterND")
	defer c.Close()
	call.Require(&c, p.Mode >= ScatterAdd && p.Mode <= ScatterReplace, "Mode", "a known mode", p.Mode)
	call.Require(&c, !slices.Contains(p.Shape, call.Any), "Shape", "no negative dimension", p.Shape)
	c.Input("indices", indices, tensor.Int32, tensor.Int64, tensor.Uint32, tensor.Uint64)
	if c.Input("updates", updates, scatterTypes...); c.Failed() {
		return c.Result(nil)
	}
	batch, k := splitTuples(&c, indices.Shape(), len(p.Shape))
	c.Shape("updates", updates, slices.Concat(batch, p.Shape[k:])...)
	if p.Start != nil {
		c.Like("Start", p.Start, updates)
		c.Shape("Start", p.Start, p.Shape...)
	}
	if dst = output(&c, "dst", dst, updates.DType(), p.Shape...); c.Failed() || dst.Len() == 0 {
		return c.Result(dst)
	}
	var strides strided.Dims
	strided.RowMajor(strides[:], p.Shape)
	offsets, _ := locateTuples(&c, indices, p.Shape[:k], strides[:], false)
	s := scattering{&c, dst, updates, p.Start, p.Mode, offsets, strides[k-1]}
	switch dtype := dst.DType(); {
	case p.Mode == ScatterReplace:
		s.replace()
	case dtype == tensor.Int32:
		accumulate(&s, integerCombiner[int32](p.Mode))
	case dtype == tensor.Int64:
		accumulate(&s, integerCombiner[int64](p.Mode))
	case c.Wide(dtype):
		accumulate(&s, floatCombiner[float64](p.Mode))
	default:
		accumulate(&s, floatCombiner[float32](p.Mode))
	}
	return c.Result(dst)
}

// scattering is a call of ScatterND in progress.
type scattering struct {
	*call.Call
	dst, updates, start *tensor.Tensor

	mode    ScatterMode
	offsets []int // of each update in row-major dst
	run     int   // elements in an update
}

// begin gives y, which is row-major and stands for dst, its starting values.
func (s *scattering) begin(y *tensor.Tensor) {
	switch start := s.start; {
	case start == nil:
		var zero [2]uint64
		move(s.Call, y.Shape(), viewOf(y), strided.View{Bytes: memory.Cast[byte](zero[:]), Width: y.DType().Size()})
	case start.DType() != y.DType() || !start.IsContiguous() || memory.Address(start.Bytes()) != memory.Address(y.Bytes()):
		s.Note(tensor.Convert(s.Context, y, start))
	}
}

// each visits the updates in order. A thread owns a range of dst, and takes what falls in it, so
// the number of ranges cannot change the result. The visitor's arguments count elements.
func (s *scattering) each(visit func(to, from, n int)) {
	const worthAThread = 1 << 15
	parts, offsets, run := work.Threads(s.Context), s.offsets, s.run
	if run < vectorRun || s.updates.Len() < worthAThread {
		parts = 1 // finding its own short updates would cost a thread as much as applying all
	}
	s.Note(work.Ranges(s.Context, s.dst.Len(), work.Chunks(s.dst.Len(), parts), func(lo, hi int) {
		for i, offset := range offsets {
			if first, end := max(offset, lo), min(offset+run, hi); offset != nowhere && first < end {
				visit(first, i*run+first-offset, end-first)
			}
		}
	}))
}

func (s *scattering) replace() {
	updates, width := call.Bytes(s.Call, s.updates, s.dst), s.dst.DType().Size()
	call.WriteBytes(s.Call, s.dst, func(y []byte) {
		s.begin(tensor.Must(tensor.FromBytes(s.dst.DType(), y, s.dst.Shape(), nil)))
		s.each(func(to, from, n int) { copy(y[to*width:][:n*width], updates[from*width:]) })
	})
}

func accumulate[T tensor.Working](s *scattering, apply func(y, u []T)) {
	y, updates := call.Staging[T](s.Call, s.dst, s.updates), call.Values[T](s.Call, s.updates)
	s.begin(tensor.Must(tensor.Of(y, s.dst.Shape()...)))
	if s.run < vectorRun {
		s.Note(work.Ranges(work.SerialIf(s.Context, true), len(s.offsets), unitLen, func(lo, hi int) {
			combine(s.mode, y, updates[lo*s.run:], s.offsets[lo:hi], s.run)
		}))
	} else {
		s.each(func(to, from, n int) { apply(y[to:][:n], updates[from:][:n]) })
	}
	call.Flush(s.Call, s.dst, y)
}

// combine applies updates of run elements each, one element at a time.
func combine[T tensor.Working](mode ScatterMode, y, updates []T, offsets []int, run int) {
	for i, offset := range offsets {
		for j := 0; j < run && offset != nowhere; j++ {
			switch u := updates[i*run+j]; mode {
			case ScatterAdd:
				y[offset+j] += u
			case ScatterSubtract:
				y[offset+j] -= u
			default:
				y[offset+j] *= u
			}
		}
	}
}

func integerCombiner[T int32 | int64](mode ScatterMode) func(y, u []T) {
	return func(y, u []T) { combine(mode, y, u, []int{0}, len(u)) }
}

// vectorRun is the length from which an update is worth a vector kernel.
const vectorRun = 16

// floatCombiner returns the vector kernel that applies one update.
func floatCombiner[T float32 | float64](mode ScatterMode) func(y, u []T) {
	formula, factors := simd.Add, [3]T{1, 1}
	switch mode {
	case ScatterSubtract:
		factors[1] = -1
	case ScatterMultiply:
		formula = simd.Mul
	}
	kernel := simd.For[T]().Map[formula]
	return func(y, u []T) { kernel(y, y, u, nil, &factors) }
}
