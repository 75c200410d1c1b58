package samples

import (
	"math"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/ascend/tiling"
	"github.com/opkiln/opkiln/tensor"
)

func init() {
	register(Sample{Name: "softmax", Summary: "Softmax of batches of rows, through SoftMax", DTypes: halfAndFloat, trial: softmaxTrial(false)})
	register(Sample{Name: "softmax_long", Summary: "Softmax of rows longer than UB", DTypes: halfAndFloat, trial: softmaxTrial(true)})
}

// softmax takes rows that fit a buffer. SoftMax tiles the last, shorter batch again by itself.
func softmax[T ascend.Element](k *ascend.Builder, x, y ascend.GlobalTensor[T], b batching, split ascend.SoftMaxTiling) {
	pipe := ascend.NewTPipe(k)
	blocks := maxBatchRows * 32 / ascend.SizeOf[T]()
	sums, maxima := buffer[T](k, pipe, "sums", blocks), buffer[T](k, pipe, "maxima", blocks)
	scratch := buffer[uint8](k, pipe, "scratch", scratchBytes)
	mapBatches(k, pipe, y, x, b, func(dst, src ascend.LocalTensor[T], rows ascend.Int) {
		shape := ascend.SoftMaxShapeInfo{SrcM: rows, SrcK: b.Pitch, OriSrcM: rows, OriSrcK: b.Width}
		ascend.SoftMax(dst, sums, maxima, src, scratch, split, shape)
	})
}

// softmaxLong goes along each row three times: for its maximum, for its sum, and for the results.
func softmaxLong[T ascend.Element](k *ascend.Builder, x, y ascend.GlobalTensor[T], rows, width ascend.Int) {
	s := newFloatStream[T](k)
	tile := s.tile("tile")
	for row := range k.For(k.GetBlockIdx(), rows, k.GetBlockNum()) {
		offset := row.Named("row").Mul(width).Named("offset")
		in, out := x.From(offset), y.From(offset)
		most, sum := ascend.NewVar[float32](k, "most", math.Inf(-1)), ascend.NewVar[float32](k, "sum", 0)
		exponentials := func(start, count ascend.Int) {
			s.load(tile, in.From(start), count)
			ascend.Adds(tile, tile, most.Neg(), count)
			ascend.Exp(tile, tile, count)
		}
		for start, count := range s.along(width) {
			s.load(tile, in.From(start), count)
			most.Set(most.Max(s.scalarOf(ascend.ReduceMax, tile, count)))
		}
		for start, count := range s.along(width) {
			exponentials(start, count)
			sum.Set(sum.Add(s.scalarOf(ascend.ReduceSum, tile, count)))
		}
		scale := ascend.Const[float32](k, 1).Div(sum).Named("scale")
		for start, count := range s.along(width) {
			exponentials(start, count)
			ascend.Muls(tile, tile, scale, count)
			s.store(out.From(start), tile, count)
		}
	}
}

func launchSoftmax(y, x *tensor.Tensor) simbackend.Launch {
	rows, width := x.Shape()[0], x.Shape()[1]
	batch, batches := batchesOf(x)
	if batch.Count == 0 {
		return simbackend.Launch{
			Kernel: must(ascend.Trace(ascend.Vector, "softmax_long(x, y, rows, width)", byType(x.DType(), softmaxLong[float32], softmaxLong[ascend.Half]))),
			Config: sim.Config{Blocks: vectorBlocks(rows)},
			Args:   []any{x, sim.Fresh(y), rows, width},
		}
	}
	return simbackend.Launch{
		Kernel: must(ascend.Trace(ascend.Vector, "softmax(x, y, batches, split)", byType(x.DType(), softmax[float32], softmax[ascend.Half]))),
		Config: sim.Config{Blocks: vectorBlocks(rows / batch.Count)},
		Args:   []any{x, sim.Fresh(y), batches, must(tiling.SoftMax(batch, scratchBytes))},
	}
}

func softmaxTrial(long bool) func(d *draw) Trial {
	return func(d *draw) Trial {
		x := d.matrix(long)
		y := zeros(d.dtype, x.Shape()...)
		return Trial{launchSoftmax(y, x), rowResult(y, x, func(row []float64) {
			sum := 0.0
			for _, x := range row {
				sum += math.Exp(x)
			}
			for i, x := range row {
				row[i] = math.Exp(x) / sum
			}
		})}
	}
}
