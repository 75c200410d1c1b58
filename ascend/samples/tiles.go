package samples

import (
	"iter"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
)

// tiles is a loop over this core's share of n elements, in tiles. It yields each tile's start and length.
func tiles(k *ascend.Builder, n ascend.Int, tile int) iter.Seq2[ascend.Int, ascend.Int] {
	return func(yield func(start, count ascend.Int) bool) {
		for i := range k.For(k.GetBlockIdx(), n.CeilDiv(tile), k.GetBlockNum()) {
			start := i.Named("tile").Mul(tile).Named("start")
			if !yield(start, n.Sub(start).Min(tile).Named("count")) {
				return
			}
		}
	}
}

// vectorBlocks is how many vector cores to launch for so many pieces of work.
func vectorBlocks(pieces int) int { return max(1, min(pieces, ir.A2.Vectors)) }

// copyIn puts count elements of GM on a queue. Unlike DataCopy, DataCopyPad takes any length.
func copyIn[T ascend.Element](queue ascend.TQue[T], from ascend.GlobalTensor[T], count ascend.Int) {
	local := queue.AllocTensor()
	ascend.DataCopyPad(local, from, elements[T](count), ascend.DataCopyPadExtParams{})
	queue.EnQue(local)
}

// copyOut takes a tile from a queue, and writes its first count elements to GM.
func copyOut[T ascend.Element](to ascend.GlobalTensor[T], queue ascend.TQue[T], count ascend.Int) {
	local := queue.DeQue()
	ascend.DataCopyPad(to, local, elements[T](count))
	queue.FreeTensor(local)
}

func elements[T ascend.Element](count ascend.Int) ascend.DataCopyExtParams {
	return ascend.DataCopyExtParams{BlockLen: count.Mul(ascend.SizeOf[T]())}
}

func doubleBuffered[T ascend.Element](k *ascend.Builder, pipe ascend.TPipe, name string, pos ascend.TPosition, bytes int) ascend.TQue[T] {
	queue := ascend.NewTQue[T](k, name, pos, 1)
	pipe.InitQueue(queue, 2, bytes)
	return queue
}
