package samples

import (
	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/ascend/tiling"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
)

// matmulLeakyRelu sets c to LeakyRelu(a·b + bias). Each vector core has its cube core compute
// its shares of c tile by tile, and finishes each tile itself.
func matmulLeakyRelu(k *ascend.Builder, a, b ascend.GlobalTensor[ascend.Half], bias, c ascend.GlobalTensor[float32],
	slope ascend.Float, workspace ascend.Pointer[uint8], t ascend.TCubeTiling,
) {
	pipe := ascend.NewTPipe(k)
	mm := ascend.NewMatmul[ascend.Half, float32, float32](k, "mm", ascend.MatmulTypes{}, ascend.CfgNorm)
	ascend.RegistMatmulObj(pipe, workspace, mm, t)
	in, out := doubleBuffered[float32](k, pipe, "in", ascend.VecIn, bandBytes), doubleBuffered[float32](k, pipe, "out", ascend.VecOut, bandBytes)

	m, n := ascend.As[int32](t.M), ascend.As[int32](t.N)
	shares := m.CeilDiv(t.SingleCoreM).Named("shares")
	for core := range k.For(k.GetBlockIdx(), t.UsedCoreNum, k.GetBlockNum().Mul(k.GetTaskRatio())) {
		top, left := core.Named("core").Rem(shares).Mul(t.SingleCoreM).Named("top"), core.Div(shares).Mul(t.SingleCoreN).Named("left")
		height, width := m.Sub(top).Min(t.SingleCoreM).Named("height"), n.Sub(left).Min(t.SingleCoreN).Named("width")
		share := c.From(top.Mul(n).Add(left)).Named("share")
		mm.SetTensorA(a.From(top.Mul(t.Ka)), false)
		mm.SetTensorB(b.From(left), false)
		mm.SetBias(bias.From(left))
		mm.SetTail(height, width, -1)

		tile, down := ascend.NewVar[int32](k, "tile", 0), height.CeilDiv(t.BaseM).Named("down")
		for range k.While(mm.Iterate) {
			mm.GetTensorC(share, ascend.MatmulOverwrite, false)
			row, col := tile.Rem(down).Mul(t.BaseM).Named("row"), tile.Div(down).Mul(t.BaseN).Named("col")
			end, cols := row.Add(t.BaseM).Min(height).Named("end"), width.Sub(col).Min(t.BaseN).Named("cols")
			for first := range k.For(row, end, bandRows) {
				band, rows := share.From(first.Named("first").Mul(n).Add(col)).Named("band"), end.Sub(first).Min(bandRows).Named("rows")
				bytes, gap := cols.Mul(4).Named("bytes"), n.Sub(cols).Mul(4).Named("gap")

				x := in.AllocTensor()
				ascend.DataCopyPad(x, band, ascend.DataCopyExtParams{BlockCount: rows, BlockLen: bytes, SrcStride: gap}, ascend.DataCopyPadExtParams{})
				in.EnQue(x)

				x, y := in.DeQue(), out.AllocTensor()
				ascend.LeakyRelu(y, x, slope, rows.Mul(cols.AlignUp(c0[float32]())))
				out.EnQue(y)
				in.FreeTensor(x)

				y = out.DeQue()
				ascend.DataCopyPad(band, y, ascend.DataCopyExtParams{BlockCount: rows, BlockLen: bytes, DstStride: gap})
				out.FreeTensor(y)
			}
			tile.Set(tile.Add(1))
		}
		mm.End()
	}
}

// A tile goes through UB in bands of rows, as wide as the widest tile of package tiling.
const (
	bandRows  = 32
	bandBytes = bandRows * 256 * 4
)

func init() {
	register(Sample{
		Name:    "matmul_leakyrelu",
		Summary: "Matrix product with a bias and LeakyReLU, by Matmul in a mixed kernel",
		DTypes:  []tensor.DType{tensor.Float16},
		trial: func(d *draw) Trial {
			const slope = 0.125
			m, n, k := d.extent(), d.extent(), d.extent()
			a, b, bias, c := d.factor(false, m, k), d.factor(false, k, n), d.uniform(tensor.Float32, -1, 1, n), zeros(tensor.Float32, m, n)
			want := must(dense.MatMul(nil, nil, retyped(tensor.Float32, a), retyped(tensor.Float32, b), dense.MatMulParams{Bias: bias}))
			values := tensor.Data[float32](want)
			for i, x := range values {
				values[i] = max(x, slope*x)
			}
			return Trial{launchLeakyRelu(c, a, b, bias, slope), []Result{{Got: c, Want: want, Tolerance: roundingOf(tensor.Float32)}}}
		},
	})
}

func launchLeakyRelu(c, a, b, bias *tensor.Tensor, slope float32) simbackend.Launch {
	t := must(tiling.Matmul(ir.A2, tiling.Product{
		Operands: tiling.Operands{Elem: a.DType()}, M: a.Shape()[0], N: b.Shape()[1], K: a.Shape()[1], Bias: true, Cores: ir.A2.Vectors,
	}))
	return simbackend.Launch{
		Kernel: must(ascend.Trace(ascend.Mix, "matmul_leakyrelu(a, b, bias, c, slope, workspace, tiling)", matmulLeakyRelu)),
		Config: sim.Config{Blocks: arith.CeilDiv(t.UsedCoreNum, ascend.Mix.Vectors)},
		Args:   []any{a, b, bias, sim.Fresh(c), slope, sim.Output(make([]uint8, ascend.MatmulWorkspace)), t},
	}
}
