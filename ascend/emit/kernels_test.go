package emit_test

import (
	"math"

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
	ascend.NewTQueBind[float32](k, "queue", ascend.GM, ascend.TSCM, 1).FreeAllEvent()
}

var (
	doubleKernel  = must(ascend.Trace(ascend.Vector, "double(x, y, n)", double))
	searchKernel  = must(ascend.Trace(ascend.Vector, "search(data, total, int, tiling)", search))
	lackingKernel = must(ascend.Trace(ascend.Mix, "lacking(x, n)", lacking))
	cornersKernel = must(ascend.Trace(ascend.Vector, "corners(raw, x, n, tiling)", corners))
)

// corners has awkward constants, pointers, and a choice of tensors.
func corners(k *ascend.Builder, raw ascend.Pointer[uint8], x ascend.GlobalTensor[ascend.Half], n ascend.Int, tiling ascend.TCubeTiling) {
	wide := ascend.PointerCast[int64](raw.Add(64)).Add(n).Tensor().Named("wide")
	early := wide.From(1)
	wide.SetGlobalBuffer(ascend.PointerCast[int64](raw), 8)
	early.SetValue(tiling.M, math.MinInt64)
	for i, special := range []float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1), 0x1p-24, 65504} {
		x.SetValue(i, special)
	}
	x.SetValue(5, ascend.Bitcast[ascend.Half](ascend.As[uint16](ascend.As[float32](n).Div(3))))
	ping, pong := ascend.NewLocalTensor[float32](k, ascend.VecIn, 0, 8), ascend.NewLocalTensor[float32](k, ascend.VecIn, 32, 8)
	for i := range ascend.For[uint32](k, 0, 4_000_000_000, 1<<30) {
		ascend.ChooseTensor(i.Rem(3).Eq(0), ping.Named("ping"), pong.Named("pong")).SetValue(0, 0.1)
	}
	k.Printf("\"); $n attr-dict {}  \\ é??/ %d%%\n", n)
	k.Printf("done")
	k.Assert(n.Gt(0), "$0 is \"%d\"\n", n)
}
