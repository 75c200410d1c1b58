package sim_test

import (
	"slices"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// paddedAxis lists which of n places an axis shows; -1 is the constant.
func paddedAxis(mode, before, n, after int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	head, tail := slices.Clone(all[:before]), slices.Clone(all[n-after:])
	switch mode {
	case 0:
		head, tail = slices.Repeat([]int{-1}, before), slices.Repeat([]int{-1}, after)
	case 1:
		head, tail = slices.Repeat(all[:1], before), slices.Repeat(all[n-1:], after)
	case 3:
		slices.Reverse(head)
		slices.Reverse(tail)
	}
	return slices.Concat(head, all, tail)
}

// pixelOf returns the channels of a pixel of an image 20 wide, with or without every swap.
func pixelOf(image []byte, format ascend.AippInputFormat, y, x int, swaps bool) []byte {
	at, chroma := y*20+x, image[stageAux+y/2*20+x/2*2:]
	switch {
	case format == ascend.AippYUV400U8:
		return image[at:][:1]
	case format == ascend.AippYUV420SPU8 && swaps:
		return []byte{image[at], chroma[1], chroma[0]}
	case format == ascend.AippYUV420SPU8:
		return []byte{image[at], chroma[0], chroma[1]}
	case format == ascend.AippRGB888U8 && swaps:
		return []byte{image[3*at+2], image[3*at+1], image[3*at]}
	case format == ascend.AippRGB888U8:
		return image[3*at:][:3]
	case swaps:
		return []byte{image[4*at+3], image[4*at+2], image[4*at+1]}
	}
	return image[4*at:][:3]
}

func imaging[T ascend.Element](format ascend.AippInputFormat, element func(x float64) T, normalise func(centred float64) float64) func(*stage) {
	return func(s *stage) {
		mode, narrow, swaps, recolours := s.IntN(4), s.IntN(2), s.coin(), s.coin() && format == ascend.AippRGB888U8
		height, width, top, left := s.between(3, 9), s.between(3, 9), 2*s.IntN(3), 2*s.IntN(3)
		pads := [4]int{s.IntN(4) * min(mode, 1), s.IntN(4) * min(mode, 1), s.IntN(4), s.IntN(4)}
		want, channels := memory.Cast[T](s.wantGM[stageDst:])[:0], []int{32 / ascend.SizeOf[T](), 4}[narrow]
		for _, y := range paddedAxis(mode, pads[0], height, pads[1]) {
			for _, x := range paddedAxis(mode, pads[2], width, pads[3]) {
				values := []float64{1, 2, 3, 4}
				if x >= 0 {
					pixel := pixelOf(s.gm, format, top+y, left+x, swaps)
					if values = nil; recolours { // the mean of two channels with a bias, a doubled one, and a constant
						pixel = []byte{byte(min((int(pixel[0])+int(pixel[1])+1)/2+9, 255)), byte(min(2*int(pixel[2]), 255)), 77}
					}
					for c, level := range pixel {
						values = append(values, normalise(float64(level)-100-10*float64(c)))
					}
				}
				for _, value := range append(values, slices.Repeat([]float64{7}, channels-len(values))...) {
					want = append(want, element(value))
				}
			}
		}
		config := ascend.AippParams{
			PaddingParams:  ascend.AippPaddingParams{PaddingMode: mode, PaddingValueCh0: 1, PaddingValueCh1: 2, PaddingValueCh2: 3, PaddingValueCh3: 4},
			SwapParams:     ascend.AippSwapParams{IsSwapRB: swaps, IsSwapUV: swaps, IsSwapAX: swaps},
			CPaddingParams: ascend.AippChannelPaddingParams{CPaddingMode: narrow, CPaddingValue: 7},
			CscParams: ascend.AippColorSpaceConvParams{
				IsEnableCsc: recolours, CscMatrixR0C0: 128, CscMatrixR0C1: 128, CscMatrixR1C2: 512, CscBiasOut0: 9, CscBiasOut2: 77,
			},
			DtcParams: ascend.AippDataTypeConvParams{
				DtcMeanCh0: 100, DtcMeanCh1: 110, DtcMeanCh2: 120, DtcMinCh0: 0.5, DtcMinCh1: 0.5, DtcMinCh2: 0.5, DtcVarCh0: 0.25, DtcVarCh1: 0.25, DtcVarCh2: 0.25,
			},
		}
		s.perform(func(k actor) {
			if format == ascend.AippYUV420SPU8 {
				ascend.SetAippFunctionsYUV[T](inGM[uint8](k, 0), inGM[uint8](k, stageAux), config)
			} else {
				ascend.SetAippFunctions[T](inGM[uint8](k, 0), format, config)
			}
			throughL1(k, ascend.A1, func(l1 ascend.LocalTensor[T]) {
				ascend.LoadImageToLocal(l1, ascend.LoadImageToLocalParams{
					HorizSize: width, VertSize: height, HorizStartPos: left, VertStartPos: top, SrcHorizSize: 20,
					TopPadSize: pads[0], BotPadSize: pads[1], LeftPadSize: pads[2], RightPadSize: pads[3],
				})
			})
		})
	}
}

func TestImagePreprocessing(t *testing.T) {
	for _, format := range []ascend.AippInputFormat{ascend.AippYUV420SPU8, ascend.AippXRGB8888U8, ascend.AippRGB888U8, ascend.AippYUV400U8} {
		onStages(t, ir.A2, imaging(format, func(x float64) int8 { return int8(x) }, func(x float64) float64 { return min(max(x, -128), 127) }))
		onStages(t, ir.A2, imaging(format, numfmt.ToFloat16, func(x float64) float64 { return (x - 0.5) / 4 }))
	}
}
