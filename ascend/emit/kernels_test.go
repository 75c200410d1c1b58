package emit_test

import (
	"github.com/opkiln/opkiln/ascend"
)

// The golden MLIR has the lines of this file.

func double(k *ascend.Builder, x, y ascend.GlobalTensor[ascend.Half], n ascend.Int) {
	pipe, queue := ascend.NewTPipe(k), ascend.NewTQueBind[ascend.Half](k, "queue", ascend.VecIn, ascend.VecOut, 1)
	pipe.InitQueue(queue, 2, 256)
	k.GetBlockNum().Mul(2) // unused
	for start := range k.For(k.GetBlockIdx().Mul(128), n, 1024) {
		count := n.Sub(start.Named("start")).Min(128).Named("count")
		tile := queue.AllocTensor().Named("tile")
		ascend.DataCopyPad(tile, x.From(start), ascend.DataCopyExtParams{BlockLen: count.Mul(2)}, ascend.DataCopyPadExtParams{PaddingValue: 1.5})
		ascend.Add(tile, tile, tile, count)
		ascend.DataCopy(y.From(start), tile, ascend.DataCopyParams{BlockLen: 8})
		queue.FreeTensor(tile)
	}
}

type (
	// Range and Search are tilings.
	Range  struct{ Low, High ascend.Scalar[uint8] }
	Search struct {
		Ranges [2]Range
		Scale  ascend.Float
	}
)

// search sums the elements in a range until it meets a zero. Its names are no good in C++.
func search(k *ascend.Builder, data, total ascend.GlobalTensor[int32], n ascend.Int, tiling Search) {
	sum, unread := ascend.NewVar[int32](k, "class", 0), ascend.NewVar[int32](k, "unread", 0)
	for i := range k.Range(n) {
		x := data.GetValue(i).Named("half")
		k.IfElse(x.Eq(0), k.Break, func() {
			k.If(x.Lt(ascend.As[int32](tiling.Ranges[1].Low)).Or(x.Gt(ascend.As[int32](tiling.Ranges[1].High.Add(1)))), k.Continue)
		})
		before := sum.Get()
		sum.Set(sum.Add(x))
		unread.Set(x)
		data.SetValue(i, before)
	}
	for range k.While(func() ascend.Bool { return sum.Gt(100) }) {
		sum.Set(sum.Sub(1).Shr(1))
	}
	k.If(sum.Eq(0), k.Return)
	total.SetValue(0, ascend.As[int32](ascend.As[float32](sum).Mul(tiling.Scale)))
}

// lacking has what pyasc's dialect lacks.
func lacking(k *ascend.Builder, x ascend.GlobalTensor[ascend.BFloat16], n ascend.Scalar[uint64]) {
	x.SetValue(n.Div(3), ascend.As[ascend.BFloat16](ascend.As[int32](x.GetValue(0))))
	ascend.NewTQue[float32](k, "queue", ascend.TSCM, 1).FreeAllEvent()
}

var (
	doubleKernel  = must(ascend.Trace(ascend.Vector, "double(x, y, n)", double))
	searchKernel  = must(ascend.Trace(ascend.Vector, "search(data, total, int, tiling)", search))
	lackingKernel = must(ascend.Trace(ascend.Mix, "lacking(x, n)", lacking))
)
