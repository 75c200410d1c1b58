package sim

import (
	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// A drain is any of the ways to move a result out of L0C.
type drain struct {
	plain.FixpipeParamsV220
	layout api.CO2Layout
	words  *view // for a mode with one for each column

	// These count rows of 16 elements in L0C.
	rowStride, matrixStride int

	limit  float32 // of the clipped ReLU; 0 for none
	addend *addend
}

func newDrain(p plain.FixpipeParamsV220, layout api.CO2Layout, words *view) drain {
	return drain{FixpipeParamsV220: p, layout: layout, words: words, rowStride: 1, matrixStride: p.SrcNdStride * fractalRows}
}

// fixRegisters are the settings of DataCopy from L0C. Each is nil until it is set.
type fixRegisters struct {
	word     *uint64
	words    *view
	matrices *[3]int // ndNum, srcNdStride, dstNdStride
	limit    *uint64
	addend   *addend
}

var fixSettings = newState[fixRegisters]()

func simulateFixpipe() {
	simulate(func(c *core) {
		last := len(c.op.args) - 1
		c.drain(newDrain(plain.DecodeFixpipeParamsV220(c.words(last-1)), plain.DecodeFixpipeConfig(c.words(last)).Format, c.columnWords()))
	}, ir.Fixpipe...)
	simulate(drainColumns, ir.FixpipeColumns...)
	simulate(drainBursts, ir.FixpipeBursts...)
	simulate(drainByRegisters, ir.DataCopyCO12Dst)

	simulate(func(c *core) { fixSettings.of(c).word = new(c.bits(0)) }, ir.SetFixpipePreQuantFlag)
	simulate(func(c *core) { fixSettings.of(c).matrices = &[3]int{c.int(0), c.int(1), c.int(2)} }, ir.SetFixpipeNz2ndFlag)
	simulate(func(c *core) {
		if c.op.Args[0].Type.Memory() == ir.FixpipeBuffer {
			c.checkAligned(c.tensor(0), ir.Alignment(ir.FixpipeBuffer))
			fixSettings.of(c).words = new(c.tensor(0))
		}
		if c.bits(1) != 0 {
			clear(*cubeUnits.of(c))
		}
	}, ir.SetFixPipeConfig)
}

// columnWords returns the tensor of words that a Fixpipe has, or nil.
func (c *core) columnWords() *view {
	if c.op.Args[2].Type.IsTensor() {
		return new(c.tensor(2))
	}
	return nil
}

// drainBursts is the older Fixpipe, in which a burst is a strip of 16 columns, and strides are gaps.
func drainBursts(c *core) {
	p := plain.DecodeFixpipeParams(c.words(len(c.op.args) - 1))
	nd, rows := p.Nz2ndParams, p.BurstLen/2
	d := newDrain(plain.FixpipeParamsV220{
		NSize: p.CburstNum * fractalRows, MSize: rows, ReluEn: p.ReluEn, UnitFlag: p.UnitFlag,
		SrcStride: p.SrcStride*fractalRows + arith.AlignUp(rows, fractalRows), DstStride: p.DstStride + p.BurstLen*c.tensor(0).elem.Size()/4,
		QuantPre: p.QuantParams.QuantPre, DeqScalar: p.QuantParams.DeqScalar, NdNum: nd.NdNum, SrcNdStride: nd.SrcNdStride, DstNdStride: nd.DstNdStride,
	}, api.CO2NZ, c.columnWords())
	if nd.Nz2ndEn {
		d.layout, d.NSize, d.DstStride = api.CO2RowMajor, c.within("originalNSize", nd.OriginalNSize, 1, maxCubeExtent), p.DstStride
	}
	c.drain(d)
}

func drainColumns(c *core) {
	p := plain.DecodeFixpipeParamsArch3510(c.words(len(c.op.args) - 2))
	if p.PreReluMode != api.NoRelu || p.PreClipReluMode != api.NoClipRelu {
		c.fail(BadArgument, nil, "cannot be simulated with preReluMode or preClipReluMode: the vendor documents neither, "+
			"and its library for %s does not read them; reluEn works", c.machine.Chip.Name)
	}
	d := newDrain(plain.FixpipeParamsV220{
		NSize: p.NSize, MSize: p.MSize, SrcStride: p.SrcStride, DstStride: p.DstStride, QuantPre: p.QuantPre, DeqScalar: p.DeqScalar,
		ReluEn: p.ReluEn, UnitFlag: p.UnitFlag, NdNum: p.Params.DnNum, DstNdStride: p.Params.DstDnMatrixStride,
	}, api.CO2ColumnMajor, c.columnWords())
	d.rowStride, d.matrixStride = c.within("srcNzC0Stride", p.Params.SrcNzC0Stride, 1, 65535), p.Params.SrcNzMatrixStride
	c.drain(d)
}

func drainByRegisters(c *core) {
	p, set := plain.DecodeDataCopyCO12DstParams(c.words(2)), fixSettings.of(c)
	d := newDrain(plain.FixpipeParamsV220{
		NSize: p.NSize, MSize: p.MSize, SrcStride: p.SrcStride, DstStride: p.DstStride, QuantPre: p.QuantPre,
		ReluEn: c.within("reluPre", p.ReluPre, 0, 1) == 1, IsChannelSplit: p.ChannelSplit, UnitFlag: p.UnitFlag,
	}, api.CO2NZ, nil)
	need := func(isSet bool, call *ir.Call) {
		if !isSet {
			c.fail(Uninitialised, nil, "needs an earlier %s", call.Name)
		}
	}
	switch quantModes[p.QuantPre].scaling {
	case scaledByTensor:
		need(set.word != nil, ir.SetFixpipePreQuantFlag)
		d.DeqScalar = *set.word
	case scaledByColumn:
		need(set.words != nil, ir.SetFixPipeConfig)
		d.words = set.words
	}
	if p.Nz2ndEn {
		need(set.matrices != nil, ir.SetFixpipeNz2ndFlag)
		d.layout, d.NdNum, d.matrixStride, d.DstNdStride = api.CO2RowMajor, set.matrices[0], set.matrices[1]*fractalRows, set.matrices[2]
	}
	if c.within("clipReluPre", p.ClipReluPre, 0, 1) == 1 {
		need(set.limit != nil, ir.SetFixPipeClipRelu)
		d.limit = c.clipLimit(d, *set.limit)
	}
	if c.within("eltWiseOp", p.EltWiseOp, 0, subtracts) != 0 {
		need(set.addend != nil, ir.SetFixPipeAddr)
		d.addend = &addend{set.addend.view, set.addend.strip, p.EltWiseOp == subtracts}
	}
	c.drain(d)
}

func (c *core) drain(d drain) {
	dst, src := c.tensor(0), c.tensor(1)
	if d.layout == api.CO2NZ {
		d.NdNum = 1
	}
	if c.within("nSize", d.NSize, 0, maxCubeExtent) == 0 || d.MSize == 0 || d.NdNum == 0 {
		return
	}
	c.checkDrain(d)
	source := func(i int) placement {
		p := inL0C(d.MSize, d.NSize, d.SrcStride)
		p.offset, p.row, p.group = i*d.matrixStride*p.row, d.rowStride*p.row, d.rowStride*p.group
		return p
	}
	for i := range d.NdNum {
		c.awaitUnits(src, source(i), d.UnitFlag)
	}
	q := c.conversion(d)
	for i := range d.NdNum {
		if d.layout == api.CO2NZ {
			c.writeStrips(dst, c.withAddend(d, c.quantise(c.carryTile(src, source(i)), dst.elem, q)), d.DstStride*blockBytes, d.IsChannelSplit)
			continue
		}
		t := c.withAddend(d, c.quantise(c.readTile(src, source(i)), dst.elem, q))
		if d.layout == api.CO2ColumnMajor {
			t = t.transposed()
		}
		c.writeTile(c.advance(dst, i*d.DstNdStride), inRows(dst.elem, t.rows, t.cols, d.DstStride), t)
	}
	cycles := 20 + arith.CeilDiv(d.NdNum*d.MSize*d.NSize, 64)
	if dst.kind == ir.GM {
		cycles = max(cycles, c.gmCycles(d.NdNum*d.MSize, d.NSize*dst.elem.Size()))
	}
	c.spend(cycles)
	for i := range d.NdNum {
		c.passUnits(src, source(i), d.UnitFlag)
	}
}

func (c *core) checkDrain(d drain) {
	dst, multiple := c.tensor(0), fractalRows
	if d.IsChannelSplit {
		if multiple /= 2; d.layout != api.CO2NZ || dst.elem != tensor.Float32 || d.UnitFlag != 0 {
			c.fail(BadArgument, nil, "splits channels only of float32 in the layout NZ, without unitFlag")
		}
	}
	c.within("dstStride", d.DstStride, 1, 1<<32-1)
	lines, length, pitch := d.MSize, d.NSize, d.DstStride
	switch d.layout {
	case api.CO2NZ:
		if d.NSize%multiple != 0 {
			c.fail(BadArgument, nil, "needs an nSize that is a multiple of %d for the layout NZ, not %d", multiple, d.NSize)
		}
		width := max(multiple, blockBytes/dst.elem.Size())
		lines, length, pitch = arith.CeilDiv(d.NSize, width), d.MSize*width, d.DstStride*blockBytes/dst.elem.Size()
	case api.CO2ColumnMajor:
		lines, length = length, lines
	case api.CO2RowMajor:
		if c.machine.Chip.Family == table.AtlasA2 {
			c.within("mSize", d.MSize, 0, 8192)
		}
	}
	if lines > 1 && pitch < length {
		c.warn(Overlap, nil, "writes runs of %d elements only %d apart, by its dstStride of %d", length, pitch, d.DstStride)
	}
}

func (c *core) conversion(d drain) (q numfmt.Requant) {
	if d.ReluEn {
		q.Relu = numfmt.NormalRelu
	}
	if d.limit != 0 {
		q.Clip, q.Limit = numfmt.ClipRelu, d.limit
	}
	scaling := c.scalingOf(d.QuantPre, c.tensor(0).elem, c.tensor(1).elem)
	if (scaling == scaledByColumn) != (d.words != nil) {
		c.fail(BadArgument, nil, "takes a tensor of words exactly when its mode starts with V, and the mode is %v", d.QuantPre)
	}
	switch scaling {
	case scaledByTensor:
		q.Words = []numfmt.ScaleWord{numfmt.ScaleWord(d.DeqScalar)}
	case scaledByColumn:
		q.Words = c.readWords(*d.words, d.NSize)
	}
	return q
}
