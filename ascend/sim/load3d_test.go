package sim_test

import (
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
)

// The image of these tests is 7 by 9, with two blocks of channels. A filter of 2 by 3 moves 2 across and is dilated 2 down,
// over padding of 5. That makes 8 by 5 places.
const imageH, imageW, imagePlaces, imagePad = 7, 9, 40, 5

var imagePads = [4]ascend.Value{1, 2, 2, 1}

func unfoldedImage[T ascend.Element]() (image sim.Buffer, unfolded grid) {
	c0 := c0Of[T]()
	pixels := randomGrid(5, imageH*imageW, 2*c0)
	return laidOut[T](pixels, func(r, c int) int { return (c/c0*imageH*imageW+r)*c0 + c%c0 }), gridOf(imagePlaces, 12*c0, func(m, k int) float64 {
		tap := k / c0 % 6
		if y, x := m/5-2+tap/3*2, m%5*2-1+tap%3; y >= 0 && y < imageH && x >= 0 && x < imageW {
			return pixels[y*imageW+x][k/c0/6*c0+k%c0]
		}
		return imagePad
	})
}

func imageWindow(c0, row, rows, col, cols int) ascend.LoadData3DParamsV2 {
	return ascend.LoadData3DParamsV2{
		PadList: imagePads, L1H: imageH, L1W: imageW, ChannelSize: 2 * c0, MStartPt: row, MExtension: rows, KStartPt: col, KExtension: cols,
		StrideW: 2, FilterW: 3, FilterH: 2, DilationFilterH: 2, PadValue: imagePad,
	}
}

func (g grid) part(row, rows, col, cols int) grid {
	return gridOf(rows, cols, func(r, c int) float64 { return g[row+r][col+c] })
}

// checkWindow expects load to leave in L0A what pick makes of the unfolded image.
func checkWindow[T, S ascend.Element](t *testing.T, pick func(g grid, c0 int) grid, load func(k cubeBench[T, S], c0 int)) {
	t.Helper()
	c0 := c0Of[T]()
	image, unfolded := unfoldedImage[T]()
	a := pick(unfolded, c0)
	b := randomGrid(6, len(a[0]), 16)
	checkProduct(t, ir.A2, a, b, image, laidOut[T](b.transposed(), nz(16, c0)), func(k cubeBench[T, S]) {
		load(k, c0)
		ascend.LoadData(k.b2, k.b1, allFractals)
	})
}

func lowerRight(g grid, c0 int) grid { return g.part(16, 24, 4*c0, 8*c0) }

func loadLowerRight[T, S ascend.Element](k cubeBench[T, S], c0 int) {
	ascend.LoadData(k.a2, k.a1, imageWindow(c0, 16, 24, 4*c0, 8*c0))
}

type halfBench = cubeBench[ascend.Half, float32]

func TestLoad3DUnfoldsAnImage(t *testing.T) {
	checkWindow(t, lowerRight, loadLowerRight[ascend.Half, float32])
	checkWindow(t, lowerRight, loadLowerRight[float32, float32])
	checkWindow(t, lowerRight, loadLowerRight[int8, int32])
	checkWindow(t, lowerRight, loadLowerRight[ascend.Int4, int32])
	checkWindow(t, func(g grid, _ int) grid { return g.part(0, 32, 16, 48).transposed() }, func(k halfBench, c0 int) {
		p := imageWindow(c0, 0, 32, 16, 48)
		p.EnTranspose = true
		ascend.LoadData(k.a2, k.a1, p)
	})
}

func TestLoad3DTakesItsRegisters(t *testing.T) {
	setRegisters := func(k halfBench) {
		ascend.SetFmatrix(k.Builder, imageH, imageW, imagePads, ascend.FmatrixLeft)
		ascend.SetLoadDataPaddingValue[ascend.Half](k.Builder, imagePad)
	}
	checkWindow(t, lowerRight, func(k halfBench, _ int) {
		setRegisters(k)
		ascend.LoadData(k.a2, k.a1, ascend.LoadData3DParamsV2Pro{ChannelSize: 32, ExtConfig: uint64(16<<48 | 64<<32 | 24<<16 | 128), FilterConfig: uint64(0x020102030102)})
	})
	checkWindow(t, lowerRight, func(k halfBench, c0 int) {
		setRegisters(k)
		p := imageWindow(c0, 16, 24, 64, 128)
		p.L1H, p.PadValue = 1, 0
		ascend.LoadData(k.a2, k.a1, p, ascend.IsResetLoad3dConfig{IsSetFMatrix: false, IsSetPadding: false})
	})
	checkWindow(t, func(g grid, _ int) grid {
		return gridOf(32, 48, func(r, c int) float64 { return g[r][c/16*48+c%16] })
	}, func(k halfBench, c0 int) {
		ascend.SetLoadDataRepeat(k.Builder, ascend.LoadDataRepeatParam{RepeatStride: 3, RepeatTime: 3, RepeatMode: 1})
		ascend.LoadData(k.a2, k.a1, imageWindow(c0, 0, 32, 0, 16))
	})
}

func TestLoad3DV1RunsOnAtlas310P(t *testing.T) {
	image, unfolded := unfoldedImage[ascend.Half]()
	a, b, out := unfolded.part(5, 32, 64, 48), randomGrid(6, 48, 16), newBytes[float32]()
	simtest.Run(t, cubeKernel(t, func(k halfBench, out ascend.GlobalTensor[float32]) {
		p := ascend.LoadData3DParamsV1{
			PadList: imagePads, L1H: imageH, L1W: imageW, FetchFilterH: 1, FetchFilterW: 1, LeftTopW: -1, LeftTopH: -1,
			StrideW: 2, StrideH: 1, FilterW: 3, FilterH: 2, DilationFilterW: 1, DilationFilterH: 2, PadValue: imagePad, JumpStride: 1, RepeatTime: 3,
		}
		ascend.LoadData(k.a2, k.a1, p)
		p.LeftTopH, p.LeftTopW = 2, 1 // 16 places on
		ascend.LoadData(k.a2.From(3*256), k.a1, p)
		ascend.LoadData(k.b2, k.b1, allFractals)
		k.multiply(32, 16, 48)
		staged := cubeLocal[float32](k.Builder, ascend.VecOut, 0)
		ascend.DataCopy(staged, k.sum, ascend.DataCopyParams{BlockLen: 2}, ascend.DataCopyEnhancedParams{BlockMode: ascend.BlockModeMatrix})
		k.drain()
		ascend.DataCopy(out, staged, 32*16)
	}), sim.Config{Chip: ir.Inference}, image, laidOut[ascend.Half](b.transposed(), nz(16, 16)), out)
	expectGrid(t, out, rowMajor(16), a.times(b))
}
