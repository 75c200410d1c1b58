package samples

import (
	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// matmulInt8 sets c to (a·bᵀ + bias)·scale. b has a row for each column of c, as weights do, and so has scales a word.
func matmulInt8(k *ascend.Builder, a, b ascend.GlobalTensor[int8], bias ascend.GlobalTensor[int32], scales ascend.GlobalTensor[uint64],
	c ascend.GlobalTensor[ascend.Half], s productShape[ascend.Int],
) {
	path := newCubePath[int8, int32](k, baseM*baseKSize)
	buffer := ascend.NewTBuf(k, "scalesL1", ascend.C1)
	path.pipe.InitBuffer(buffer, baseN*ascend.SizeOf[uint64]())
	words := ascend.Get[uint64](buffer).Named("words")
	await := func(event ascend.HardEvent) { // no queue leads from GM to Fixpipe
		k.SetFlag(event, 0)
		k.WaitFlag(event, 0)
	}

	path.product(a, b, bias, s, productOptions{transB: true}, func(sum ascend.LocalTensor[int32], start, col ascend.Int, params ascend.FixpipeParamsV220) {
		ascend.DataCopy(words, scales.From(col), ascend.As[int32](params.NSize).AlignUp(fractal))
		await(ascend.MTE2ToFix)
		params.QuantPre = ascend.QuantVDEQF16
		ascend.Fixpipe(c.From(start), sum, words, params, ascend.CfgRowMajor)
		await(ascend.FixToMTE2)
	})
}

func init() {
	register(Sample{
		Name:    "matmul_int8",
		Summary: "Product of int8 matrices, which Fixpipe dequantises with a scale for each column",
		DTypes:  []tensor.DType{tensor.Int8},
		trial: func(d *draw) Trial {
			s := productShape[int]{Batch: 1, M: d.extent(), N: d.extent(), K: d.extent()}
			a, b := d.uniform(tensor.Int8, -128, 127, s.M, s.K), d.uniform(tensor.Int8, -128, 127, s.N, s.K)
			bias, c := d.uniform(tensor.Int32, -1e4, 1e4, s.N), zeros(tensor.Float16, s.M, s.N)
			words, scales := make([]uint64, s.N+fractal), make([]float64, s.N)
			for i := range scales {
				word := numfmt.NewScaleWord((1+d.Float32())/1024, 0, false)
				words[i], scales[i] = uint64(word), float64(word.Scale())
			}
			exact := must(dense.MatMul(nil, nil, retyped(tensor.Float64, a), retyped(tensor.Float64, b),
				dense.MatMulParams{TransB: true, Bias: retyped(tensor.Float64, bias), Scale: must(tensor.Of(scales, s.N))}))
			return Trial{simbackend.Launch{
				Kernel: must(ascend.Trace(ascend.Cube, "matmul_int8(a, b, bias, scales, c, shape)", matmulInt8)),
				Config: cubeBlocks(productTiles(s)),
				Args:   []any{a, b, paddedBias(tensor.Int32, bias, s.N), sim.Input(words), sim.Fresh(c), s},
			}, []Result{{Got: c, Want: retyped(tensor.Float16, exact), Tolerance: roundingOf(tensor.Float16)}}}
		},
	})
}

func retyped(dtype tensor.DType, t *tensor.Tensor) *tensor.Tensor {
	return must(tensor.CastTo(nil, dtype, t, numfmt.Rounding{}))
}
