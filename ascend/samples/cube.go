package samples

import (
	"math"

	"github.com/opkiln/opkiln/ascend"
)

// A tile of the result fills L0C, and two of B fill L0B.
const (
	fractal   = 16
	baseM     = 128
	baseN     = 256
	baseKSize = 128 // in bytes
)

// A cubePath is the queues from GM through L1 and L0 to the cube, for operands of T and sums of S.
type cubePath[T, S ascend.Element] struct {
	k              *ascend.Builder
	pipe           ascend.TPipe
	a1, b1, a2, b2 ascend.TQue[T]
	c1, c2, co1    ascend.TQue[S]
}

func newCubePath[T, S ascend.Element](k *ascend.Builder, a1Bytes int) cubePath[T, S] {
	pipe := ascend.NewTPipe(k)
	single := func(name string, pos ascend.TPosition, n int) ascend.TQue[S] {
		queue := ascend.NewTQue[S](k, name, pos, 1)
		pipe.InitQueue(queue, 1, n*ascend.SizeOf[S]())
		return queue
	}
	return cubePath[T, S]{
		k: k, pipe: pipe,
		a1: doubleBuffered[T](k, pipe, "a1", ascend.A1, a1Bytes),
		b1: doubleBuffered[T](k, pipe, "b1", ascend.B1, baseN*baseKSize),
		a2: doubleBuffered[T](k, pipe, "a2", ascend.A2, baseM*baseKSize),
		b2: doubleBuffered[T](k, pipe, "b2", ascend.B2, baseN*baseKSize),
		c1: single("biasL1", ascend.C1, baseN), c2: single("biasTable", ascend.C2, baseN),
		co1: single("co1", ascend.CO1, baseM*baseN),
	}
}

// c0 is the elements across a fractal.
func c0[T ascend.Element]() int { return 32 / ascend.SizeOf[T]() }

// toFractals copies a row-major matrix to L1, in strips a fractal wide, and pads the last strip with zeros.
func toFractals[T ascend.Element](k *ascend.Builder, dst ascend.LocalTensor[T], src ascend.GlobalTensor[T], rows, cols, pitch ascend.Int) {
	strip := rows.AlignUp(fractal)
	k.IfElse(pitch.Le(math.MaxUint16), func() {
		ascend.DataCopy(dst, src, ascend.Nd2NzParams{NdNum: 1, NValue: rows, DValue: cols, SrcDValue: pitch, DstNzC0Stride: strip, DstNzNStride: 1})
	}, func() { // SrcDValue has only 16 bits
		for row := range k.Range(rows) {
			ascend.DataCopy(dst.From(row.Mul(c0[T]())), src.From(row.Mul(pitch)),
				ascend.Nd2NzParams{NdNum: 1, NValue: 1, DValue: cols, SrcDValue: cols, DstNzC0Stride: strip, DstNzNStride: 1})
		}
	})
}

// forward takes a tile from a queue in L1, has load put it into L0, and returns it there.
func forward[T ascend.Element](l1, l0 ascend.TQue[T], load func(dst, src ascend.LocalTensor[T])) ascend.LocalTensor[T] {
	src, dst := l1.DeQue(), l0.AllocTensor()
	load(dst, src)
	l0.EnQue(dst)
	l1.FreeTensor(src)
	return l0.DeQue()
}

// loadBias brings cols sums to the bias table. It reads whole fractals, for which paddedBias leaves room.
func (p cubePath[T, S]) loadBias(bias ascend.GlobalTensor[S], cols ascend.Int) ascend.LocalTensor[S] {
	staged := p.c1.AllocTensor()
	ascend.DataCopy(staged, bias, cols.AlignUp(fractal))
	p.c1.EnQue(staged)
	return forward(p.c1, p.c2, func(dst, src ascend.LocalTensor[S]) {
		ascend.DataCopy(dst, src, ascend.DataCopyParams{BlockLen: cols.CeilDiv(fractal)})
	}).Named("biasRow")
}

// multiply adds a·b to sum, or if first to the bias, and frees a and b.
func (p cubePath[T, S]) multiply(sum, bias ascend.LocalTensor[S], a, b ascend.LocalTensor[T], first ascend.Bool, rows, cols ascend.Int, params ascend.MmadParams) {
	// With m = 1 the cube would read a as a vector. The spare row reaches no result.
	params.M, params.N, params.CmatrixInitVal = rows.Max(2), cols, false
	p.k.IfElse(first, func() { ascend.MmadWithBias(sum, a, b, bias, params) }, func() { ascend.Mmad(sum, a, b, params) })
	// Only a long Mmad is sure to end before the next one reads its sums.
	p.k.If(rows.Div(fractal).Mul(cols.Div(fractal)).Lt(10), func() { p.k.PipeBarrier(ascend.PipeM) })
	p.a2.FreeTensor(a)
	p.b2.FreeTensor(b)
}

// finish frees the bias, and has store move the sums out.
func (p cubePath[T, S]) finish(sum, bias ascend.LocalTensor[S], store func(sum ascend.LocalTensor[S])) {
	p.c2.FreeTensor(bias)
	p.co1.EnQue(sum)
	sum = p.co1.DeQue()
	store(sum)
	p.co1.FreeTensor(sum)
}

// fromFloat is the mode in which Fixpipe turns float sums into T.
func fromFloat[T ascend.Element]() ascend.QuantModes {
	switch any(*new(T)).(type) {
	case ascend.Half:
		return ascend.QuantF322F16
	case ascend.BFloat16:
		return ascend.QuantF322BF16
	}
	return ascend.NoQuant
}
