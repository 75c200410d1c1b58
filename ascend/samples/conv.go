package samples

import "github.com/opkiln/opkiln/ascend"

// patchPixels is how many pixels of an image a buffer in L1 holds, each a block of channels.
const patchPixels = 4096

// A convAxis is the height or the width of a convolution. A tile has up to Tile outputs along it.
type convAxis[N any] struct{ In, Out, Filter, Stride, Dilation, Pad, Tile N }

// A convShape has Ci and Co channels in each group.
type convShape[N any] struct {
	Batch, Groups, Ci, Co N
	H, W                  convAxis[N]
}

// A convRange is a tile's outputs along an axis, and the inputs that they meet, which may be padding.
type convRange struct{ out, outs, in, ins ascend.Int }

// cut takes the lowest digit off a tile's number, and returns that tile's range and the other digits.
func cut(a convAxis[ascend.Int], tile ascend.Int, name string) (convRange, ascend.Int) {
	tiles := a.Out.CeilDiv(a.Tile)
	out := tile.Rem(tiles).Mul(a.Tile).Named("out" + name)
	outs := a.Out.Sub(out).Min(a.Tile).Named("outs" + name)
	ins := outs.Sub(1).Mul(a.Stride).Add(a.Filter.Sub(1).Mul(a.Dilation)).Add(1).Named("ins" + name)
	return convRange{out, outs, out.Mul(a.Stride).Sub(a.Pad).Named("in" + name), ins}, tile.Div(tiles)
}

// conv returns the kernel for y = conv(x, w) + bias, all with their channels last. It is a product
// whose left operand LoadData unfolds from a patch of the image, a block of channels at a time.
func conv[T, R ascend.Element](relu bool) any {
	return func(k *ascend.Builder, x, w ascend.GlobalTensor[T], bias ascend.GlobalTensor[float32], y ascend.GlobalTensor[R], s convShape[ascend.Int]) {
		const tapsAtOnce = baseKSize / 32
		p, block := newCubePath[T, float32](k, patchPixels*32), c0[T]()
		taps, across := s.H.Filter.Mul(s.W.Filter).Named("taps"), s.Co.CeilDiv(baseN).Named("across")
		inPitch, outPitch := s.Groups.Mul(s.Ci).Named("inPitch"), s.Groups.Mul(s.Co).Named("outPitch")
		count := s.Batch.Mul(s.Groups).Mul(across).Mul(s.H.Out.CeilDiv(s.H.Tile)).Mul(s.W.Out.CeilDiv(s.W.Tile))

		for tile := range k.For(k.GetBlockIdx(), count, k.GetBlockNum()) {
			horizontal, rest := cut(s.W, tile.Named("tile"), "W")
			vertical, rest := cut(s.H, rest, "H")
			col, group, item := rest.Rem(across).Mul(baseN), rest.Div(across).Rem(s.Groups).Named("group"), rest.Div(across).Div(s.Groups).Named("item")
			filter := group.Mul(s.Co).Add(col).Named("filter")
			rows, cols := vertical.outs.Mul(horizontal.outs).Named("rows"), s.Co.Sub(col).Min(baseN).Named("cols")
			image := x.From(item.Mul(s.H.In).Mul(s.W.In).Mul(inPitch).Add(group.Mul(s.Ci))).Named("image")

			sum, biasRow := p.co1.AllocTensor().Named("sum"), p.loadBias(bias.From(filter), cols)
			for channel := range k.For(0, s.Ci, block) {
				channels := s.Ci.Sub(channel.Named("channel")).Min(block).Named("channels")
				patch := p.loadPatch(image.From(channel), s, vertical, horizontal, channels, inPitch)
				for tap := range k.For(0, taps, tapsAtOnce) {
					some := taps.Sub(tap.Named("tap")).Min(tapsAtOnce).Named("some")
					left := p.a2.AllocTensor()
					ascend.LoadData(left, patch, ascend.LoadData3DParamsV2{
						L1H: vertical.ins, L1W: horizontal.ins, ChannelSize: block, MExtension: rows, KStartPt: tap.Mul(block), KExtension: some.Mul(block),
						FilterH: s.H.Filter, FilterW: s.W.Filter, StrideH: s.H.Stride, StrideW: s.W.Stride,
						DilationFilterH: s.H.Dilation, DilationFilterW: s.W.Dilation,
					})
					p.a2.EnQue(left)
					right := p.loadTaps(w.From(filter.Mul(taps).Add(tap).Mul(s.Ci).Add(channel)), some, cols, channels, s.Ci, taps)
					p.multiply(sum, biasRow, p.a2.DeQue(), right, channel.Add(tap).Eq(0), rows, cols, ascend.MmadParams{K: some.Mul(block)})
				}
				p.a1.FreeTensor(patch)
			}

			p.finish(sum, biasRow, func(sum ascend.LocalTensor[float32]) {
				for line := range k.Range(vertical.outs) {
					pixel := item.Mul(s.H.Out).Add(vertical.out).Add(line.Named("line")).Mul(s.W.Out).Add(horizontal.out)
					ascend.Fixpipe(y.From(pixel.Mul(outPitch).Add(filter)), sum.From(line.Mul(horizontal.outs).Mul(fractal)), ascend.FixpipeParamsV220{
						NSize: cols, MSize: horizontal.outs, SrcStride: rows.AlignUp(fractal), DstStride: outPitch, QuantPre: fromFloat[R](), ReluEn: relu,
					}, ascend.CfgRowMajor)
				}
			})
		}
	}
}

// loadPatch brings the pixels that a tile meets to L1. It pads them there, since
// the PadList of LoadData cannot describe a patch that is all padding.
func (p cubePath[T, S]) loadPatch(image ascend.GlobalTensor[T], s convShape[ascend.Int], vertical, horizontal convRange, channels, pitch ascend.Int) ascend.LocalTensor[T] {
	k, patch := p.k, p.a1.AllocTensor()
	top, bottom := vertical.in.Max(0).Named("top"), vertical.in.Add(vertical.ins).Min(s.H.In).Named("bottom")
	left := horizontal.in.Max(0).Named("left")
	pixels := horizontal.in.Add(horizontal.ins).Min(s.W.In).Sub(left).Named("pixels")
	k.If(bottom.Sub(top).Lt(vertical.ins).Or(pixels.Lt(horizontal.ins)), func() {
		ascend.Fill(patch, ascend.InitConstValueParams{RepeatTimes: 1, BlockNum: vertical.ins.Mul(horizontal.ins)})
		k.PipeBarrier(ascend.PipeMTE2)
	})
	k.If(pixels.Gt(0), func() {
		for line := range k.For(top, bottom, 1) {
			at := line.Named("line").Sub(vertical.in).Mul(horizontal.ins).Add(left).Sub(horizontal.in)
			toFractals(k, patch.From(at.Mul(c0[T]())), image.From(line.Mul(s.W.In).Add(left).Mul(pitch)), pixels, channels, pitch)
		}
	})
	p.a1.EnQue(patch)
	return p.a1.DeQue().Named("patch")
}

// loadTaps brings some taps of cols filters to L0B, with a strip of fractals for each tap.
func (p cubePath[T, S]) loadTaps(weights ascend.GlobalTensor[T], some, cols, channels, ci, taps ascend.Int) ascend.LocalTensor[T] {
	staged := p.b1.AllocTensor()
	for tap := range p.k.Range(some) {
		toFractals(p.k, staged.From(tap.Mul(cols.AlignUp(fractal)).Mul(c0[T]())), weights.From(tap.Mul(ci)), cols, channels, taps.Mul(ci))
	}
	p.b1.EnQue(staged)
	return forward(p.b1, p.b2, func(dst, src ascend.LocalTensor[T]) {
		ascend.LoadData(dst, src, ascend.LoadData2DParams{RepeatTimes: some.Mul(cols.CeilDiv(fractal)), SrcStride: 1})
	})
}
