package main

import "github.com/opkiln/opkiln/ascend"

// scale sets y to alpha·x + beta.
func scale(k *ascend.Builder, x, y ascend.GlobalTensor[float32], alpha, beta ascend.Scalar[float32], n ascend.Int) {
	pipe := ascend.NewTPipe(k)
	in := ascend.NewTQue[float32](k, "in", ascend.VecIn, 1)
	out := ascend.NewTQue[float32](k, "out", ascend.VecOut, 1)
	pipe.InitQueue(in, 2, tile*4)
	pipe.InitQueue(out, 2, tile*4)

	for start := range k.For(k.GetBlockIdx().Mul(tile), n, k.GetBlockNum().Mul(tile)) {
		count := n.Sub(start.Named("start")).Min(tile).Named("count")
		bytes := ascend.DataCopyExtParams{BlockLen: count.Mul(4)}

		xLocal := in.AllocTensor()
		ascend.DataCopyPad(xLocal, x.From(start), bytes, ascend.DataCopyPadExtParams{})
		in.EnQue(xLocal)

		xLocal, yLocal := in.DeQue(), out.AllocTensor()
		ascend.Muls(yLocal, xLocal, alpha, count)
		ascend.Adds(yLocal, yLocal, beta, count)
		in.FreeTensor(xLocal)
		out.EnQue(yLocal)

		yLocal = out.DeQue()
		ascend.DataCopyPad(y.From(start), yLocal, bytes)
		out.FreeTensor(yLocal)
	}
}
