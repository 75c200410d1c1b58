package ascend_test

import (
	"fmt"
	"log"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/sim"
)

// add sets z to x + y. The cores take tiles in turn. Two buffers in each queue
// let one tile be copied in while another is added and a third is copied out.
func add[T ascend.Element](k *ascend.Builder, x, y, z ascend.GlobalTensor[T], n ascend.Int) {
	const tile = 4096
	size := ascend.SizeOf[T]()

	pipe := ascend.NewTPipe(k)
	inX := ascend.NewTQue[T](k, "inX", ascend.VecIn, 1)
	inY := ascend.NewTQue[T](k, "inY", ascend.VecIn, 1)
	outZ := ascend.NewTQue[T](k, "outZ", ascend.VecOut, 1)
	pipe.InitQueue(inX, 2, tile*size)
	pipe.InitQueue(inY, 2, tile*size)
	pipe.InitQueue(outZ, 2, tile*size)

	for start := range k.For(k.GetBlockIdx().Mul(tile), n, k.GetBlockNum().Mul(tile)) {
		count := n.Sub(start).Min(tile).Named("count")
		bytes := ascend.DataCopyExtParams{BlockLen: count.Mul(size)}

		xLocal, yLocal := inX.AllocTensor(), inY.AllocTensor()
		ascend.DataCopyPad(xLocal, x.From(start), bytes, ascend.DataCopyPadExtParams{})
		ascend.DataCopyPad(yLocal, y.From(start), bytes, ascend.DataCopyPadExtParams{})
		inX.EnQue(xLocal)
		inY.EnQue(yLocal)

		xLocal, yLocal = inX.DeQue(), inY.DeQue()
		zLocal := outZ.AllocTensor()
		ascend.Add(zLocal, xLocal, yLocal, count)
		outZ.EnQue(zLocal)
		inX.FreeTensor(xLocal)
		inY.FreeTensor(yLocal)

		zLocal = outZ.DeQue()
		ascend.DataCopyPad(z.From(start), zLocal, bytes)
		outZ.FreeTensor(zLocal)
	}
}

func Example() {
	kernel, err := ascend.Trace(ascend.Vector, "add(x, y, z, n)", add[float32])
	if err != nil {
		log.Fatal(err)
	}

	const n = 100_003
	x, y, z := make([]float32, n), make([]float32, n), make([]float32, n)
	for i := range x {
		x[i], y[i] = float32(i), 0.5
	}
	report, err := sim.Run(nil, kernel, sim.Config{Blocks: 8}, sim.Input(x), sim.Input(y), sim.Output(z), n)
	if err != nil {
		log.Fatal(err)
	}
	busiest, _ := report.Busiest()
	fmt.Println(z[0], z[n-1], busiest)
	// Output: 0.5 100002.5 PIPE_MTE2
}
