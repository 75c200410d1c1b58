package samples

import (
	"iter"

	"github.com/opkiln/opkiln/ascend"
)

// floatTile is the number of elements that a floatStream moves at once.
const floatTile = 4096

type floats = ascend.LocalTensor[float32]

// A floatStream moves tiles between GM and UB, where they are floats: sums of narrower types would lose too much.
type floatStream[T ascend.Element] struct {
	k       *ascend.Builder
	pipe    ascend.TPipe
	in, out ascend.TQue[T]
	work    floats // of reductions
}

func newFloatStream[T ascend.Element](k *ascend.Builder) floatStream[T] {
	s := floatStream[T]{k: k, pipe: ascend.NewTPipe(k)}
	s.in = doubleBuffered[T](k, s.pipe, "in", ascend.VecIn, floatTile*ascend.SizeOf[T]())
	s.out = doubleBuffered[T](k, s.pipe, "out", ascend.VecOut, floatTile*ascend.SizeOf[T]())
	s.work = buffer[float32](k, s.pipe, "work", floatTile/8)
	return s
}

// buffer returns n elements of UB that only the vector and scalar pipes use.
func buffer[T ascend.Element](k *ascend.Builder, pipe ascend.TPipe, name string, n int) ascend.LocalTensor[T] {
	buf := ascend.NewTBuf(k, name+"Buf", ascend.VecCalc)
	pipe.InitBuffer(buf, n*ascend.SizeOf[T]())
	return ascend.Get[T](buf).Named(name)
}

func (s floatStream[T]) tile(name string) floats {
	return buffer[float32](s.k, s.pipe, name, floatTile)
}

func (s floatStream[T]) load(to floats, from ascend.GlobalTensor[T], count ascend.Int) {
	copyIn(s.in, from, count)
	local := s.in.DeQue()
	convert(to, local, ascend.CastNone, count)
	s.in.FreeTensor(local)
}

func (s floatStream[T]) store(to ascend.GlobalTensor[T], from floats, count ascend.Int) {
	local := s.out.AllocTensor()
	convert(local, from, ascend.CastRint, count)
	s.out.EnQue(local)
	copyOut(to, s.out, count)
}

// convert is Cast, which from float to float would round to whole numbers.
func convert[T, U ascend.Element](to ascend.LocalTensor[T], from ascend.LocalTensor[U], mode ascend.RoundMode, count ascend.Int) {
	if same, ok := any(from).(ascend.LocalTensor[T]); ok {
		ascend.Muls(to, same, 1, count)
	} else {
		ascend.Cast(to, from, mode, count)
	}
}

// scalarOf returns what a call such as ReduceSum makes of a tile.
func (s floatStream[T]) scalarOf(reduce func(dst, src, tmp floats, how ...ascend.Value), x floats, count ascend.Int) ascend.Float {
	reduce(s.work, x, s.work, count)
	return s.work.GetValue(0)
}

// along is a loop over all n elements, in tiles. It yields each tile's start and length.
func (s floatStream[T]) along(n ascend.Int) iter.Seq2[ascend.Int, ascend.Int] {
	return func(yield func(start, count ascend.Int) bool) {
		for start := range s.k.For(0, n, floatTile) {
			if !yield(start.Named("start"), n.Sub(start).Min(floatTile).Named("count")) {
				return
			}
		}
	}
}
