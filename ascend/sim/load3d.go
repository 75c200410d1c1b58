package sim

import (
	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

const load3DStartCycles = 50

// An fmatrix is the shape of an image in L1.
type fmatrix struct {
	h, w int
	pads [4]int // left, right, top, bottom
	set  bool
}

// loadRegisters are what 3D loads share.
type loadRegisters struct {
	images  [2]fmatrix // by FmatrixMode
	padding []byte     // a block of it; nil until it is set
	repeat  *plain.LoadDataRepeatParam
}

var loadSettings = newState[loadRegisters]()

func simulateLoads3D() {
	simulate(func(c *core) {
		image := fmatrix{h: c.int(0), w: c.int(1), set: true}
		for i, pad := range c.words(2) {
			image.pads[i] = c.within("pad", int(pad), 0, 255)
		}
		loadSettings.of(c).images[c.int(3)] = image
	}, ir.SetFmatrix)
	simulate(func(c *core) { c.setLoadPadding(c.op.Args[0].Type.Elem, c.bits(0)) }, ir.SetLoadDataPaddingValue)
	simulate(func(c *core) {
		p := plain.DecodeLoadDataRepeatParam(c.words(0))
		c.within("repeatMode", p.RepeatMode, 0, 1)
		loadSettings.of(c).repeat = &p
	}, ir.SetLoadDataRepeat)

	simulate(loadPatches, ir.Load3DV1, ir.Load3DV1Reset)
	simulate(func(c *core) {
		p := plain.DecodeLoadData3DParamsV2(c.words(2))
		c.resetLoad(fmatrix{p.L1H, p.L1W, p.PadList, true}, p.PadValue)
		c.loadWindow(p)
	}, ir.Load3DV2, ir.Load3DV2Reset)
	simulate(func(c *core) {
		p := plain.DecodeLoadData3DParamsV2Pro(c.words(2))
		ext := func(i int) int { return int(uint16(p.ExtConfig >> (16 * i))) }
		filter := func(i int) int { return int(uint8(p.FilterConfig >> (8 * i))) }
		c.loadWindow(plain.LoadData3DParamsV2{
			ChannelSize: p.ChannelSize, KExtension: ext(0), MExtension: ext(1), KStartPt: ext(2), MStartPt: ext(3),
			StrideW: filter(0), StrideH: filter(1), FilterW: filter(2), FilterH: filter(3), DilationFilterW: filter(4), DilationFilterH: filter(5),
			EnTranspose: p.EnTranspose, EnSmallK: p.EnSmallK, FilterSizeW: p.FilterSizeW, FilterSizeH: p.FilterSizeH, FMatrixCtrl: p.FMatrixCtrl,
		})
	}, ir.Load3DV2Pro)
}

func (c *core) setLoadPadding(elem tensor.DType, bits uint64) {
	if elem.IsPacked() {
		bits = bits & 15 * 0x11
	}
	block := make([]byte, blockBytes)
	fill(block, elem, bits)
	loadSettings.of(c).padding = block
}

// resetLoad sets the registers from a load's own parameters, unless its IsResetLoad3dConfig says not to.
func (c *core) resetLoad(image fmatrix, padding uint64) {
	config := plain.IsResetLoad3dConfig{IsSetFMatrix: true, IsSetPadding: true}
	if len(c.op.args) > 3 {
		config = plain.DecodeIsResetLoad3dConfig(c.words(3))
	}
	if config.IsSetFMatrix {
		loadSettings.of(c).images[api.FmatrixLeft] = image
	}
	if config.IsSetPadding {
		c.setLoadPadding(c.tensor(0).elem, padding)
	}
}

// loadWindow is a 3D load of the second version.
func (c *core) loadWindow(p plain.LoadData3DParamsV2) {
	dst := c.tensor(0)
	c0, repeat := perBlock(dst.elem), plain.LoadDataRepeatParam{RepeatTime: 1}
	if set := loadSettings.of(c).repeat; set != nil {
		repeat = *set
	}
	p.FilterW += 256 * int(ir.Truth(p.FilterSizeW))
	p.FilterH += 256 * int(ir.Truth(p.FilterSizeH))
	if p.ChannelSize == 0 || p.KExtension == 0 || p.MExtension == 0 || p.FilterW == 0 || p.FilterH == 0 || repeat.RepeatTime == 0 {
		return
	}
	u := c.unfolding(p)
	if u == nil {
		return
	}
	c.checkWindow(p, u)
	rows, cols := progression{p.MStartPt, p.MExtension, fractalRows, 1, 0}, progression{p.KStartPt, p.KExtension, c0, 1, 0}
	along := [...]*progression{&rows, &cols}[repeat.RepeatMode]
	along.times, along.stride = repeat.RepeatTime, repeat.RepeatStride
	if bytes := rows.length() * bytesOf(dst.elem, cols.length()); bytes > c.machine.Chip.Bytes[dst.kind] {
		c.fail(OutOfBounds, dst.origin, "writes %d bytes to %v, which is more than all of %v", bytes, dst, dst.kind)
	}

	t := u.unfold(c, rows, cols)
	toB := dst.kind == ir.L0B
	if toB || p.EnTranspose {
		if dst.elem.Size() < 2 {
			c.fail(BadArgument, nil, "cannot transpose %v", dst.elem)
		}
		t = t.transposed()
		t = t.part(0, 0, arith.AlignUp(t.rows, fractalRows), t.cols)
	}
	where := inFractals(dst.elem, t.rows, t.cols, t.cols/c0, 1)
	if toB {
		where = inFractals(dst.elem, t.rows, t.cols, 1, t.rows/fractalRows)
	}
	c.writeTile(dst, where, t)
	c.spendOnLoad(load3DStartCycles, len(t.data)/fractalSize*min(p.StrideW, 8))
}

func (c *core) checkWindow(p plain.LoadData3DParamsV2, u *unfolding) {
	elem := c.tensor(0).elem
	c0, rest := perBlock(elem), p.ChannelSize%perBlock(elem)
	switch rows, cols := u.outH*u.outW, p.ChannelSize*p.FilterH*p.FilterW; {
	case p.EnSmallK || p.FMatrixCtrl:
		c.fail(BadArgument, nil, "supports neither enSmallK nor fMatrixCtrl")
	case rest&(rest-1) != 0 || rest != 0 && bytesOf(elem, rest) < 4 || rest == 1 || rest == 2:
		c.fail(BadArgument, nil, "takes whole blocks of %d channels, and then 4, 8, 16 or 32 more, not %d channels", c0, p.ChannelSize)
	case p.KStartPt%c0 != 0:
		c.fail(Misaligned, nil, "needs a kStartPt that is a multiple of %d, not %d", c0, p.KStartPt)
	case p.MStartPt+p.MExtension > arith.AlignUp(rows, fractalRows)+p.MStartPt%fractalRows || p.KStartPt+p.KExtension > arith.AlignUp(cols, c0):
		c.fail(OutOfBounds, nil, "takes rows %d to %d and columns %d to %d of an image that unfolds to %d by %d",
			p.MStartPt, p.MStartPt+p.MExtension, p.KStartPt, p.KStartPt+p.KExtension, rows, cols)
	case p.KExtension%c0 != 0 && p.KStartPt+p.KExtension <= arith.AlignUp(cols, c0)-c0:
		c.fail(BadArgument, nil, "needs a kExtension that is a multiple of %d or reaches the last fractal, not %d", c0, p.KExtension)
	case p.MExtension%fractalRows != 0 && elem.Size() < 4 && p.MStartPt+arith.AlignUp(p.MExtension, fractalRows) < rows:
		c.fail(BadArgument, nil, "needs an mExtension that is a multiple of 16 or reaches the last fractal, not %d", p.MExtension)
	}
}

// loadPatches is a 3D load of the first version: each repeat is one fractal of the unfolded image.
func loadPatches(c *core) {
	dst, p := c.tensor(0), plain.DecodeLoadData3DParamsV1(c.words(2))
	if p.CSize != 0 {
		c.fail(BadArgument, nil, "cannot be simulated with cSize, whose packing the vendor does not describe")
	}
	c.resetLoad(fmatrix{p.L1H, p.L1W, p.PadList, true}, p.PadValue)
	c0 := perBlock(dst.elem)
	u := c.unfolding(plain.LoadData3DParamsV2{
		ChannelSize: 1 << 20, FilterW: c.within("filterW", p.FilterW, 1, 255), FilterH: c.within("filterH", p.FilterH, 1, 255),
		StrideW: p.StrideW, StrideH: p.StrideH, DilationFilterW: p.DilationFilterW, DilationFilterH: p.DilationFilterH,
	})
	if u == nil {
		return
	}
	y, x := p.LeftTopH+u.pads[2], p.LeftTopW+u.pads[0]
	if y < 0 || x < 0 || y%p.StrideH != 0 || x%p.StrideW != 0 || x/p.StrideW >= u.outW {
		c.fail(BadArgument, nil, "starts at row %d and column %d of the image, where no window does", p.LeftTopH, p.LeftTopW)
	}
	row := y/p.StrideH*u.outW + x/p.StrideW
	tap := c.within("fetchFilterH", p.FetchFilterH, 0, p.FilterH-1)*p.FilterW + c.within("fetchFilterW", p.FetchFilterW, 0, p.FilterW-1)
	col := (p.C1Index*p.FilterH*p.FilterW + tap) * c0
	jump := c.within("jumpStride", p.JumpStride, 1, 127)
	for i := range c.within("repeatTime", p.RepeatTime, 1, 255) {
		t := u.unfold(c, progression{row, fractalRows, fractalRows, 1, 0}, progression{col, c0, c0, 1, 0})
		c.writeTile(dst, inFractals(dst.elem, fractalRows, c0, 1, 1).at(i*jump*fractalSize), t)
		if c.within("repeatMode", p.RepeatMode, 0, 1) == 0 {
			col += c0
		} else {
			row += fractalRows
		}
	}
	c.spendOnLoad(load3DStartCycles, p.RepeatTime)
}
