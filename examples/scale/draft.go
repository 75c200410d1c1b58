package main

import "github.com/opkiln/opkiln/ascend"

const tile = 4096

// draft sets y to alpha·x + beta, and has two bugs.
func draft(k *ascend.Builder, x, y ascend.GlobalTensor[float32], alpha, beta ascend.Scalar[float32], n ascend.Int) {
	pipe := ascend.NewTPipe(k)
	buffer := ascend.NewTBuf(k, "buffer", ascend.VecCalc)
	pipe.InitBuffer(buffer, tile*4)
	local := ascend.Get[float32](buffer)

	for start := range k.For(k.GetBlockIdx().Mul(tile), n, k.GetBlockNum().Mul(tile)) {
		count := n.Sub(start).Min(tile)
		ascend.DataCopy(local, x.From(start), count)
		ascend.Muls(local, local, alpha, count)
		ascend.Adds(local, local, beta, count)
		ascend.DataCopy(y.From(start), local, count)
	}
}
