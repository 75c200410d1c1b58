package samples

import (
	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/tiling"
	"github.com/opkiln/opkiln/tensor"
)

// The buffers of the kernels that hand batches of rows to the library. A row must fit one.
const (
	batchBytes   = 16 << 10
	scratchBytes = 80 << 10
	maxBatchRows = 64
)

var halfAndFloat = []tensor.DType{tensor.Float32, tensor.Float16}

// A batching divides the rows of a matrix among the buffers, in which they are Pitch elements apart.
type batching struct{ Rows, Width, Pitch, Batch ascend.Int }

// batchesOf returns a whole batch of a matrix, with a Count of 0 if not even a row fits, and the kernel's batching.
func batchesOf(x *tensor.Tensor) (tiling.Rows, any) {
	rows, width := x.Shape()[0], x.Shape()[1]
	batch := tiling.Rows{DType: x.DType(), Width: width}
	batch.Count = min(batchBytes/(batch.Pitch()*x.DType().Size()), maxBatchRows, rows)
	return batch, struct{ Rows, Width, Pitch, Batch int }{rows, width, batch.Pitch(), batch.Count}
}

// mapBatches is a loop over this core's share of the batches, with double buffering. f computes so many rows.
func mapBatches[T ascend.Element](k *ascend.Builder, pipe ascend.TPipe, y, x ascend.GlobalTensor[T], b batching,
	f func(dst, src ascend.LocalTensor[T], rows ascend.Int),
) {
	in, out := doubleBuffered[T](k, pipe, "in", ascend.VecIn, batchBytes), doubleBuffered[T](k, pipe, "out", ascend.VecOut, batchBytes)
	for first := range k.For(k.GetBlockIdx().Mul(b.Batch), b.Rows, k.GetBlockNum().Mul(b.Batch)) {
		rows, start := b.Rows.Sub(first.Named("first")).Min(b.Batch).Named("rows"), first.Mul(b.Width).Named("start")
		bursts := ascend.DataCopyExtParams{BlockCount: rows, BlockLen: b.Width.Mul(ascend.SizeOf[T]())}

		src := in.AllocTensor()
		ascend.DataCopyPad(src, x.From(start), bursts, ascend.DataCopyPadExtParams{})
		in.EnQue(src)

		src, dst := in.DeQue().Named("src"), out.AllocTensor().Named("dst")
		f(dst, src, rows)
		out.EnQue(dst)
		in.FreeTensor(src)

		dst = out.DeQue()
		ascend.DataCopyPad(y.From(start), dst, bursts)
		out.FreeTensor(dst)
	}
}

// byType returns the kernel for floats or that for halves.
func byType(dtype tensor.DType, float, half any) any {
	if dtype == tensor.Float16 {
		return half
	}
	return float
}

// matrix draws values from -4 to 4. Long rows are longer than a batch, and at the greater sizes than UB.
func (d *draw) matrix(long bool) *tensor.Tensor {
	if long {
		return d.uniform(d.dtype, -4, 4, 1+d.IntN(3), batchBytes+d.extent()*min(d.extent(), 300))
	}
	return d.uniform(d.dtype, -4, 4, d.extent(), d.extent())
}

// rowResult expects in y what f leaves of each row of x.
func rowResult(y, x *tensor.Tensor, f func(row []float64)) []Result {
	values, want, width := valuesOf(x), zeros(x.DType(), x.Shape()...), x.Shape()[1]
	for start := 0; start < len(values); start += width {
		f(values[start:][:width])
	}
	tensor.Encode(want.Bytes(), x.DType(), values)
	return []Result{{Got: y, Want: want, Tolerance: roundingOf(x.DType())}}
}

// roundingOf is the tolerance of results that are computed in floats, and stored in that type.
func roundingOf(dtype tensor.DType) float64 {
	return map[tensor.DType]float64{tensor.Float32: 2e-6, tensor.Float16: 1e-3, tensor.BFloat16: 8e-3}[dtype]
}

func valuesOf(t *tensor.Tensor) []float64 {
	values := make([]float64, t.Len())
	tensor.Read(values, t, 0)
	return values
}
