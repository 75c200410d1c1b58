package samples

import (
	"math"

	"github.com/opkiln/opkiln/ascend"
)

// epilogueTerms says which operands a kernel reads. It is settled when the kernel is traced.
type epilogueTerms struct{ side, bias, scale, shift bool }

// epilogueKernel returns the kernel for d = activate((alpha·sums + beta·side + bias)·scale + shift).
// bias, scale and shift have an element for each column.
func epilogueKernel[T ascend.Element](has epilogueTerms, activate activation) any {
	return func(k *ascend.Builder, sums ascend.GlobalTensor[float32], side, bias, scale, shift, d ascend.GlobalTensor[T],
		alpha, beta ascend.Float, rows, cols ascend.Int,
	) {
		s := newFloatStream[T](k)
		inSums := doubleBuffered[float32](k, s.pipe, "inSums", ascend.VecIn, floatTile*4)
		x, term := s.tile("x"), s.tile("term")

		for row := range k.For(k.GetBlockIdx(), rows, k.GetBlockNum()) {
			for col, count := range s.along(cols) {
				at := row.Named("row").Mul(cols).Add(col).Named("at")
				copyIn(inSums, sums.From(at), count)
				local := inSums.DeQue()
				ascend.Muls(x, local, alpha, count)
				inSums.FreeTensor(local)
				if has.side {
					s.load(term, side.From(at), count)
					ascend.Axpy(x, term, beta, count)
				}
				byColumn := func(present bool, vector ascend.GlobalTensor[T], call func(dst, src0, src1 floats, how ...ascend.Value)) {
					if present {
						s.load(term, vector.From(col), count)
						call(x, x, term, count)
					}
				}
				byColumn(has.bias, bias, ascend.Add)
				byColumn(has.scale, scale, ascend.Mul)
				byColumn(has.shift, shift, ascend.Add)
				activate.apply(x, term, count)
				s.store(d.From(at), x, count)
			}
		}
	}
}

// An activation multiplies negative numbers by slope and clamps the result, or else is the sigmoid,
// which if gated is multiplied by x.
type activation struct {
	slope, least, most float64
	sigmoid, gated     bool
}

func leaky(slope, most float64) activation {
	return activation{slope: slope, least: math.Inf(-1), most: most}
}

func clamped(least, most float64) activation { return activation{slope: 1, least: least, most: most} }

var identity, relu = leaky(1, math.Inf(1)), clamped(0, math.Inf(1))

func (a activation) apply(x, spare floats, count ascend.Int) {
	if a.sigmoid {
		ascend.Muls(spare, x, -1, count)
		ascend.Exp(spare, spare, count)
		ascend.Adds(spare, spare, 1, count)
		if !a.gated {
			ascend.Duplicate(x, 1, count)
		}
		ascend.Div(x, x, spare, count)
		return
	}
	if a.slope != 1 {
		ascend.LeakyRelu(x, x, a.slope, count)
	}
	if !math.IsInf(a.least, 0) {
		ascend.Maxs(x, x, a.least, count)
	}
	if !math.IsInf(a.most, 0) {
		ascend.Mins(x, x, a.most, count)
	}
}
