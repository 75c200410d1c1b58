package samples

import (
	"math"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/layout"
)

func init() {
	register(Sample{
		Name:    "nd2nz",
		Summary: "A row-major matrix to FRACTAL_NZ, by way of L1",
		DTypes:  []tensor.DType{tensor.Float16, tensor.Int8},
		trial:   func(d *draw) Trial { return ndToNzTrial(d.uniform(d.dtype, -100, 100, d.extent(), d.extent())) },
	})
}

// A tile of ndToNz has so many rows, and so many strips that are each a block wide.
const nzRows, nzStrips = 128, 16

// ndToNz cuts a matrix into strips, and stores one after another. Zeros fill the last strip, and the rows up to a multiple of 16.
func ndToNz[T ascend.Element](k *ascend.Builder, x, y ascend.GlobalTensor[T], rows, columns ascend.Scalar[int64]) {
	c0 := 32 / ascend.SizeOf[T]()
	tile := ascend.NewLocalTensor[T](k, ascend.A1, 0, nzRows*nzStrips*c0).Named("tile")
	paddedRows, across := rows.AlignUp(16).Named("paddedRows"), columns.CeilDiv(nzStrips*c0).Named("across")
	// SrcDValue has 16 bits, so longer rows come one by one.
	rowsAtOnce := ascend.Choose[int64](columns.Le(math.MaxUint16), nzRows, 1).Named("rowsAtOnce")

	for i := range ascend.For[int64](k, ascend.As[int64](k.GetBlockIdx()), rows.CeilDiv(nzRows).Mul(across), ascend.As[int64](k.GetBlockNum())) {
		top, left := i.Div(across).Mul(nzRows).Named("top"), i.Rem(across).Mul(nzStrips*c0).Named("left")
		height, width := rows.Sub(top).Min(nzRows).Named("height"), columns.Sub(left).Min(nzStrips*c0).Named("width")
		k.If(height.Rem(16).Ne(0), func() {
			ascend.Fill(ascend.ReinterpretCast[ascend.Half](tile), ascend.InitConstValueParams{RepeatTimes: nzStrips, BlockNum: nzRows, InitValue: 0})
			k.PipeBarrier(ascend.PipeMTE2)
		})
		for row := range ascend.For[int64](k, 0, height, rowsAtOnce) {
			ascend.DataCopy(tile.From(row.Named("row").Mul(c0)), x.From(top.Add(row).Mul(columns).Add(left)), ascend.Nd2NzParams{
				NdNum: 1, NValue: height.Min(rowsAtOnce), DValue: width, SrcDValue: columns.Min(math.MaxUint16),
				DstNzC0Stride: nzRows, DstNzNStride: 1,
			})
		}
		handOver(k, ascend.MTE2ToMTE3)
		for strip := range ascend.For[int64](k, 0, width, c0) {
			ascend.DataCopy(y.From(left.Add(strip.Named("strip")).Mul(paddedRows).Add(top.Mul(c0))), tile.From(strip.Mul(nzRows)), height.AlignUp(16).Mul(c0))
		}
		handOver(k, ascend.MTE3ToMTE2)
	}
}

// handOver makes an event's second pipe wait for its first. No queue leads from L1 back to GM.
func handOver(k *ascend.Builder, event ascend.HardEvent) {
	k.SetFlag(event, 0)
	k.WaitFlag(event, 0)
}

func ndToNzTrial(x *tensor.Tensor) Trial {
	want := must(layout.Transform(nil, nil, x, layout.Conversion{From: layout.ND, To: layout.FractalNZ}))
	y, rows, columns := zeros(x.DType(), want.Shape()...), x.Shape()[0], x.Shape()[1]
	kernel := map[tensor.DType]any{tensor.Float16: ndToNz[ascend.Half], tensor.Int8: ndToNz[int8]}[x.DType()]
	return Trial{simbackend.Launch{
		Kernel: must(ascend.Trace(ascend.Cube, "nd2nz(x, y, rows, columns)", kernel)),
		Config: sim.Config{Blocks: min(1+len(y.Bytes())/(32*nzRows*nzStrips), ir.A2.Cubes)},
		Args:   []any{x, sim.Fresh(y), rows, columns},
	}, []Result{{Got: y, Want: want}}}
}
