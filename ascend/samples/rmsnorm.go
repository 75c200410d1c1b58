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
	register(Sample{Name: "rmsnorm", Summary: "RMSNorm of batches of rows, through RmsNorm", DTypes: halfAndFloat, trial: rmsNormTrial(false)})
	register(Sample{Name: "rmsnorm_long", Summary: "RMSNorm of rows longer than UB", DTypes: halfAndFloat, trial: rmsNormTrial(true)})
}

const rmsEpsilon = 1.0 / (1 << 14) // exact in a half

// rmsNorm takes rows that fit a buffer. A tiling fixes the number of rows, so the last batch has its own.
func rmsNorm[T ascend.Element](k *ascend.Builder, x, gamma, y ascend.GlobalTensor[T], b batching, whole, last ascend.RmsNormTiling) {
	pipe := ascend.NewTPipe(k)
	scratch := buffer[uint8](k, pipe, "scratch", scratchBytes)
	gammas := ascend.NewTQue[T](k, "gammas", ascend.VecIn, 1)
	pipe.InitQueue(gammas, 1, batchBytes)
	copyIn(gammas, gamma, b.Width)
	weights := gammas.DeQue().Named("weights")
	mapBatches(k, pipe, y, x, b, func(dst, src ascend.LocalTensor[T], rows ascend.Int) {
		k.IfElse(rows.Eq(b.Batch),
			func() { ascend.RmsNorm(dst, src, weights, scratch, rmsEpsilon, whole) },
			func() { ascend.RmsNorm(dst, src, weights, scratch, rmsEpsilon, last) })
	})
	gammas.FreeTensor(weights)
}

// rmsNormLong goes along each row twice: for its sum of squares, and for the results.
func rmsNormLong[T ascend.Element](k *ascend.Builder, x, gamma, y ascend.GlobalTensor[T], rows, width ascend.Int) {
	s := newFloatStream[T](k)
	tile, weights := s.tile("tile"), s.tile("weights")
	for row := range k.For(k.GetBlockIdx(), rows, k.GetBlockNum()) {
		offset := row.Named("row").Mul(width).Named("offset")
		in, out := x.From(offset), y.From(offset)
		squares := ascend.NewVar[float32](k, "squares", 0)
		for start, count := range s.along(width) {
			s.load(tile, in.From(start), count)
			ascend.Mul(tile, tile, tile, count)
			squares.Set(squares.Add(s.scalarOf(ascend.ReduceSum, tile, count)))
		}
		ascend.Duplicate(tile, squares.Div(ascend.As[float32](width)).Add(rmsEpsilon), 1)
		ascend.Sqrt(tile, tile, 1) // Rsqrt is only an estimate
		scale := ascend.Const[float32](k, 1).Div(tile.GetValue(0)).Named("scale")
		for start, count := range s.along(width) {
			s.load(tile, in.From(start), count)
			s.load(weights, gamma.From(start), count)
			ascend.Muls(tile, tile, scale, count)
			ascend.Mul(tile, tile, weights, count)
			s.store(out.From(start), tile, count)
		}
	}
}

func launchRmsNorm(y, x, gamma *tensor.Tensor) simbackend.Launch {
	rows, width := x.Shape()[0], x.Shape()[1]
	batch, batches := batchesOf(x)
	if batch.Count == 0 {
		kernel := byType(x.DType(), rmsNormLong[float32], rmsNormLong[ascend.Half])
		return simbackend.Launch{
			Kernel: must(ascend.Trace(ascend.Vector, "rmsnorm_long(x, gamma, y, rows, width)", kernel)),
			Config: sim.Config{Blocks: vectorBlocks(rows)},
			Args:   []any{x, gamma, sim.Fresh(y), rows, width},
		}
	}
	last := batch
	last.Count = (rows-1)%batch.Count + 1
	kernel := byType(x.DType(), rmsNorm[float32], rmsNorm[ascend.Half])
	return simbackend.Launch{
		Kernel: must(ascend.Trace(ascend.Vector, "rmsnorm(x, gamma, y, batches, whole, last)", kernel)),
		Config: sim.Config{Blocks: vectorBlocks(rows / batch.Count)},
		Args:   []any{x, gamma, sim.Fresh(y), batches, must(tiling.RmsNorm(batch, scratchBytes)), must(tiling.RmsNorm(last, scratchBytes))},
	}
}

func rmsNormTrial(long bool) func(d *draw) Trial {
	return func(d *draw) Trial {
		x := d.matrix(long)
		gamma, y := d.uniform(d.dtype, -2, 2, x.Shape()[1]), zeros(d.dtype, x.Shape()...)
		weights := valuesOf(gamma)
		return Trial{launchRmsNorm(y, x, gamma), rowResult(y, x, func(row []float64) {
			squares := 0.0
			for _, x := range row {
				squares += x * x
			}
			for i := range row {
				row[i] *= weights[i] / math.Sqrt(squares/float64(len(row))+rmsEpsilon)
			}
		})}
	}
}
