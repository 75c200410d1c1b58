package samples

import (
	"github.com/opkiln/opkiln/ascend"
)

// A formula computes the first count elements of a tile. It may overwrite its inputs.
type formula[T ascend.Element] func(out ascend.LocalTensor[T], in []ascend.LocalTensor[T], count ascend.Int)

// tileBytes leaves room in UB for two buffers of each of three tensors.
const tileBytes = 24 << 10

// elementwise applies a formula to n elements. The cores take tiles in turn, and two buffers
// in each queue let one tile come in while another is computed and a third goes out.
func elementwise[T ascend.Element](k *ascend.Builder, out ascend.GlobalTensor[T], in []ascend.GlobalTensor[T], n ascend.Int, f formula[T]) {
	tile := tileBytes / ascend.SizeOf[T]()
	pipe := ascend.NewTPipe(k)
	var inQueues []ascend.TQue[T]
	for _, name := range []string{"inX", "inY"}[:len(in)] {
		inQueues = append(inQueues, doubleBuffered[T](k, pipe, name, ascend.VecIn))
	}
	outQueue := doubleBuffered[T](k, pipe, "out", ascend.VecOut)

	for start, count := range tiles(k, n, tile) {
		for i, queue := range inQueues {
			copyIn(queue, in[i].From(start), count)
		}
		var tiles []ascend.LocalTensor[T]
		for _, queue := range inQueues {
			tiles = append(tiles, queue.DeQue())
		}
		result := outQueue.AllocTensor().Named("result")
		f(result, tiles, count)
		outQueue.EnQue(result)
		for i, queue := range inQueues {
			queue.FreeTensor(tiles[i])
		}
		copyOut(out.From(start), outQueue, count)
	}
}

func doubleBuffered[T ascend.Element](k *ascend.Builder, pipe ascend.TPipe, name string, pos ascend.TPosition) ascend.TQue[T] {
	queue := ascend.NewTQue[T](k, name, pos, 1)
	pipe.InitQueue(queue, 2, tileBytes)
	return queue
}
