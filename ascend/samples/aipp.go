package samples

import (
	"math"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/tensor"
)

func init() {
	register(Sample{
		Name:    "aipp",
		Summary: "A YUV 4:2:0 image to normalised RGB in NC1HWC0, with AIPP",
		DTypes:  []tensor.DType{tensor.Uint8},
		trial:   func(d *draw) Trial { return aippTrial(d, 2*(1+d.extent()/8), 2*d.extent()) },
	})
}

// A tile of preprocess is so many pixels of one row, and each has a block of channels.
const aippTile, aippChannels = 2048, 16

// ImageNet's means, and its standard deviations.
var rgbMeans, rgbDeviations = [3]int{124, 116, 104}, [3]float64{58.4, 57.1, 57.4}

// preprocess turns an NV12 image, whose sides are even, into a network's input. It loads single
// rows, since the load of a whole crop takes only images up to 4095 pixels wide.
func preprocess(k *ascend.Builder, y, uv ascend.GlobalTensor[uint8], rgb ascend.GlobalTensor[ascend.Half], height, width ascend.Scalar[int64]) {
	tile := ascend.NewLocalTensor[ascend.Half](k, ascend.A1, 0, aippTile*aippChannels).Named("tile")
	config := ascend.AippParams{
		SingleLineParams: ascend.AippSingleLineParams{IsSingleLineCopy: true},
		CscParams: ascend.AippColorSpaceConvParams{ // BT.601 in video range, in 256ths
			IsEnableCsc: true, CscBiasIn0: 16, CscBiasIn1: 128, CscBiasIn2: 128,
			CscMatrixR0C0: 298, CscMatrixR0C1: 0, CscMatrixR0C2: 409,
			CscMatrixR1C0: 298, CscMatrixR1C1: -100, CscMatrixR1C2: -208,
			CscMatrixR2C0: 298, CscMatrixR2C1: 516, CscMatrixR2C2: 0,
		},
		DtcParams: ascend.AippDataTypeConvParams{
			DtcMeanCh0: rgbMeans[0], DtcMeanCh1: rgbMeans[1], DtcMeanCh2: rgbMeans[2],
			DtcVarCh0: 1 / rgbDeviations[0], DtcVarCh1: 1 / rgbDeviations[1], DtcVarCh2: 1 / rgbDeviations[2],
		},
		CPaddingParams: ascend.AippChannelPaddingParams{CPaddingMode: 0, CPaddingValue: 0},
	}

	for row := range ascend.For[int64](k, ascend.As[int64](k.GetBlockIdx()), height, ascend.As[int64](k.GetBlockNum())) {
		for left := range ascend.For[int64](k, 0, width, aippTile) {
			first, count := row.Named("row").Mul(width).Add(left.Named("left")).Named("first"), width.Sub(left).Min(aippTile).Named("count")
			ascend.SetAippFunctionsYUV[ascend.Half](y.From(first), uv.From(row.Div(2).Mul(width).Add(left)), config)
			ascend.LoadImageToLocal(tile, ascend.LoadImageToLocalParams{HorizSize: count, SrcHorizSize: count})
			handOver(k, ascend.MTE2ToMTE3)
			ascend.DataCopy(rgb.From(first.Mul(aippChannels)), tile, count.Mul(aippChannels))
			handOver(k, ascend.MTE3ToMTE2)
		}
	}
}

// aippTrial works BT.601 out in real numbers. The tolerance is for the hardware's whole levels.
func aippTrial(d *draw, height, width int) Trial {
	y, uv := d.uniform(tensor.Uint8, 0, 255, height, width), d.uniform(tensor.Uint8, 0, 255, height/2, width)
	want := make([]float64, y.Len()*aippChannels)
	for i, luma := range y.Bytes() {
		chroma := uv.Bytes()[i/width/2*width+i%width&^1:]
		grey, u, v := (float64(luma)-16)*255/219, (float64(chroma[0])-128)*255/224, (float64(chroma[1])-128)*255/224
		for c, level := range [3]float64{grey + 1.402*v, grey - 0.344136*u - 0.714136*v, grey + 1.772*u} {
			want[i*aippChannels+c] = (math.Round(min(max(level, 0), 255)) - float64(rgbMeans[c])) / rgbDeviations[c]
		}
	}
	rgb := exactly(tensor.Float16, want, 1, 1, height, width, aippChannels)
	rgb.Tolerance = 0.01
	return Trial{simbackend.Launch{
		Kernel: must(ascend.Trace(ascend.Cube, "aipp(y, uv, rgb, height, width)", preprocess)),
		Config: sim.Config{Blocks: min(height, ir.A2.Cubes)},
		Args:   []any{y, uv, sim.Fresh(rgb.Got), height, width},
	}, []Result{rgb}}
}
