package sim

import (
	"math"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// An imageSetting is what SetAippFunctions latches.
type imageSetting struct {
	plain.AippParams
	setter *instruction
	planes [2]view
	format api.AippInputFormat
	elem   tensor.DType
}

var imageSettings = newState[imageSetting]()

// The values of paddingMode.
const (
	padConstant = iota
	padEdge
	padBlock
	padMirror
)

func simulateImages() {
	simulate(func(c *core) {
		planes := c.place("format")
		s := imageSetting{
			AippParams: plain.DecodeAippParams(c.words(planes + 1)), setter: c.op,
			format: api.AippInputFormat(c.bits(planes)), elem: c.op.Elem(ir.T),
		}
		c.within("paddingMode", s.PaddingParams.PaddingMode, padConstant, padMirror)
		c.within("cPaddingMode", s.CPaddingParams.CPaddingMode, 0, 1)
		for i := range planes {
			s.planes[i] = c.tensor(i)
			c.checkAligned(s.planes[i], pixelFormats[s.format].alignment)
		}
		*imageSettings.of(c) = s
	}, ir.SetAippFunctions, ir.SetAippFunctionsYUV)
	simulate(loadImage, ir.LoadImageToLocal)
}

// pixelFormats has the bytes of a pixel in the first plane.
var pixelFormats = [...]struct{ bytes, alignment int }{
	api.AippYUV420SPU8: {1, 2}, api.AippXRGB8888U8: {4, 4}, api.AippRGB888U8: {3, 1}, api.AippYUV400U8: {1, 1},
}

func loadImage(c *core) {
	dst, s := c.tensor(0), imageSettings.of(c)
	p := c.imageParams(s)
	step := pixelFormats[s.format].bytes
	pitch := p.SrcHorizSize * step
	first := p.VertStartPos*pitch + p.HorizStartPos*step
	main := c.read(s.planes[0], run(first, p.HorizSize*step).times(p.VertSize, pitch))[first:]
	var chroma []byte
	if at := p.VertStartPos/2*pitch + p.HorizStartPos; s.format == api.AippYUV420SPU8 {
		chroma = c.read(s.planes[1], run(at, arith.AlignUp(p.HorizSize, 2)).times(arith.CeilDiv(p.VertSize, 2), pitch))[at:]
	}

	size, mode := dst.elem.Size(), s.PaddingParams.PaddingMode
	pixelBytes := either(s.CPaddingParams.CPaddingMode == 0, blockBytes, 4*size)
	height, width := p.TopPadSize+p.VertSize+p.BotPadSize, p.LeftPadSize+p.HorizSize+p.RightPadSize
	to := c.write(dst, run(0, height*width*pixelBytes))[:height*width*pixelBytes]
	fill(to, dst.elem, s.CPaddingParams.CPaddingValue)
	for i := range height * width {
		y, x := unpadded(i/width, p.TopPadSize, p.VertSize, p.BotPadSize, mode), unpadded(i%width, p.LeftPadSize, p.HorizSize, p.RightPadSize, mode)
		pad := &s.PaddingParams
		values, channels := [...]uint64{pad.PaddingValueCh0, pad.PaddingValueCh1, pad.PaddingValueCh2, pad.PaddingValueCh3}, 4
		if x >= 0 {
			pixel := s.recoloured(s.pixel(main[y*pitch+x*step:], chroma, y/2*pitch+x&^1))
			channels = either(s.format == api.AippYUV400U8 && !s.CscParams.IsEnableCsc, 1, len(pixel))
			for channel, level := range pixel[:channels] {
				values[channel] = s.normalised(channel, level)
			}
		}
		for channel, value := range values[:channels] {
			fill(to[i*pixelBytes+channel*size:][:size], dst.elem, value)
		}
	}
	c.spend(max(c.gmCycles(p.VertSize, p.HorizSize*step), arith.CeilDiv(len(to), coreBytesPerCycle)))
}

// imageParams returns argument 1 of LoadImageToLocal, once it is sure that they suit the setting.
func (c *core) imageParams(s *imageSetting) plain.LoadImageToLocalParams {
	const mostPixels, mostPadding = 4095, 32
	dst, p := c.tensor(0), plain.DecodeLoadImageToLocalParams(c.words(1))
	if s.setter == nil {
		c.fail(Uninitialised, nil, "has no image, as no SetAippFunctions has run")
	}
	if s.elem != dst.elem {
		c.fail(BadArgument, s.setter, "writes %v, but %v converts to %v", dst.elem, s.setter, s.elem)
	}
	if s.SingleLineParams.IsSingleLineCopy {
		p.VertSize = 1
	} else {
		c.within("vertSize", p.VertSize, 2, mostPixels)
	}
	c.within("vertStartPos", p.VertStartPos, 0, mostPixels)
	c.within("horizSize", p.HorizSize, 2, c.within("srcHorizSize", p.SrcHorizSize, 2, mostPixels))
	c.within("horizStartPos", p.HorizStartPos, 0, p.SrcHorizSize-p.HorizSize)
	if p.HorizStartPos%2 != 0 || s.format == api.AippYUV420SPU8 && (p.VertStartPos|p.SrcHorizSize)%2 != 0 {
		c.fail(BadArgument, nil, "needs an even horizStartPos, and for YUV420SP an even vertStartPos and srcHorizSize")
	}
	down, across := mostPadding, mostPadding
	switch s.PaddingParams.PaddingMode {
	case padConstant:
		down = 0
	case padBlock, padMirror:
		down, across = min(down, p.VertSize), min(across, p.HorizSize)
	}
	c.within("topPadSize, in this paddingMode,", p.TopPadSize, 0, down)
	c.within("botPadSize, in this paddingMode,", p.BotPadSize, 0, down)
	c.within("leftPadSize, in this paddingMode,", p.LeftPadSize, 0, across)
	c.within("rightPadSize, in this paddingMode,", p.RightPadSize, 0, across)
	return p
}

// unpadded returns the place, among an axis's n, that shows at place i of the padded axis, or -1 for a constant.
func unpadded(i, before, n, after, mode int) int {
	switch i -= before; {
	case i < 0:
		return [...]int{padConstant: -1, padEdge: 0, padBlock: i + before, padMirror: -1 - i}[mode]
	case i >= n:
		return [...]int{padConstant: -1, padEdge: n - 1, padBlock: i - after, padMirror: 2*n - 1 - i}[mode]
	}
	return i
}

// pixel returns the channels of the pixel with which raw starts, after any swaps.
func (s *imageSetting) pixel(raw, chroma []byte, chromaAt int) [3]int {
	swap := s.SwapParams
	switch {
	case s.format == api.AippYUV400U8:
		return [3]int{int(raw[0])}
	case s.format == api.AippYUV420SPU8:
		u := either(swap.IsSwapUV, 1, 0)
		return [3]int{int(raw[0]), int(chroma[chromaAt+u]), int(chroma[chromaAt+1-u])}
	case s.format == api.AippXRGB8888U8 && swap.IsSwapAX:
		raw = raw[1:]
	}
	red := either(swap.IsSwapRB, 2, 0)
	return [3]int{int(raw[red]), int(raw[1]), int(raw[2-red])}
}

// recoloured applies the matrix, which is in 256ths. YUV has its bias taken off first, and RGB gets one afterwards.
func (s *imageSetting) recoloured(in [3]int) (out [3]int) {
	p := &s.CscParams
	if !p.IsEnableCsc {
		return in
	}
	if s.format == api.AippYUV420SPU8 || s.format == api.AippYUV400U8 {
		in = [3]int{in[0] - p.CscBiasIn0, in[1] - p.CscBiasIn1, in[2] - p.CscBiasIn2}
	} else {
		out = [3]int{p.CscBiasOut0, p.CscBiasOut1, p.CscBiasOut2}
	}
	for i, row := range [3][3]int{
		{p.CscMatrixR0C0, p.CscMatrixR0C1, p.CscMatrixR0C2},
		{p.CscMatrixR1C0, p.CscMatrixR1C1, p.CscMatrixR1C2},
		{p.CscMatrixR2C0, p.CscMatrixR2C1, p.CscMatrixR2C2},
	} {
		out[i] = min(max(out[i]+(row[0]*in[0]+row[1]*in[1]+row[2]*in[2]+128)/256, 0), math.MaxUint8)
	}
	return out
}

// normalised returns the element that a channel's level becomes.
func (s *imageSetting) normalised(channel, level int) uint64 {
	p := &s.DtcParams
	centred := level - [...]int{p.DtcMeanCh0, p.DtcMeanCh1, p.DtcMeanCh2}[channel]
	switch s.elem {
	case tensor.Uint8:
		return uint64(level)
	case tensor.Int8:
		return uint64(min(max(centred, math.MinInt8), math.MaxInt8))
	}
	least := numfmt.Float16([...]uint16{p.DtcMinCh0, p.DtcMinCh1, p.DtcMinCh2}[channel])
	scale := numfmt.Float16([...]uint16{p.DtcVarCh0, p.DtcVarCh1, p.DtcVarCh2}[channel])
	shifted := numfmt.ToFloat16(float64(centred) - float64(least.Float32()))
	return uint64(numfmt.ToFloat16(float64(shifted.Float32() * scale.Float32())))
}
