package sim

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/tiling"
	"github.com/opkiln/opkiln/tensor"
)

func simulateNormalising() {
	simulate(softMax, ir.SoftMax...)
	simulate(rmsNorm, ir.RmsNorm...)
}

// A paddedMatrix is the shape of a call's dst and src: its first rows and columns matter, and the rest is padding.
type paddedMatrix struct{ rows, columns, paddedRows, pitch int }

// mapRows sets each row of dst to what f leaves in that of src, as floats. It returns the two tensors' claims.
func (c *core) mapRows(m paddedMatrix, f func(row []float32)) (dst, src claim) {
	size := c.tensor(0).elem.Size()
	c.within("row's length", m.columns, 1, m.pitch)
	c.within("number of rows", m.rows, 0, c.within("number of padded rows", m.paddedRows, 0, math.MaxInt32/m.pitch))
	if m.pitch*size%blockBytes != 0 {
		c.fail(Misaligned, nil, "needs rows of whole blocks of 32 bytes, but they have %d", m.pitch*size)
	}
	dst, src = c.claim("dst", m.paddedRows*m.pitch), c.claim("src", m.paddedRows*m.pitch)
	if dst.addr != src.addr {
		c.checkApart(dst, src)
	}
	live := run(0, m.columns*size).times(m.rows, m.pitch*size)
	c.read(src.view, live)
	x, z := c.glance(src.view, run(0, src.bytes)), c.write(dst.view, run(0, dst.bytes))
	c.spoil(dst.view, run(0, dst.bytes))
	c.write(dst.view, live)
	row, a := make([]float32, m.columns), c.alu(dst.elem)
	for i := range m.rows {
		tensor.Decode(row, src.elem, x[i*m.pitch*size:])
		f(row)
		a.store(z[i*m.pitch*size:], row)
	}
	return dst, src
}

func softMax(c *core) {
	t, shape := plain.DecodeSoftMaxTiling(c.words(c.place("tiling"))), plain.DecodeSoftMaxShapeInfo(c.words(c.place("shape")))
	if shape.SrcM == 0 || shape.SrcK == 0 {
		shape = c.attachedShape(c.tensor(c.place("src")))
	}
	m, config := paddedMatrix{shape.OriSrcM, shape.OriSrcK, shape.SrcM, shape.SrcK}, plain.SoftmaxConfig{IsCheckTiling: true}
	if i := c.place("config"); i >= 0 {
		config = plain.DecodeSoftmaxConfig(c.words(i))
	}
	if config.OriSrcM != 0 && config.OriSrcK != 0 {
		m.rows, m.columns = config.OriSrcM, config.OriSrcK
	}
	batch := t.SplitM
	switch agrees := t.SrcM == m.paddedRows && t.SrcK == m.pitch; {
	case !agrees && config.IsCheckTiling:
		batch = 1 // it tiles again, for the scratch memory that it has
	case !agrees || t.SplitK != t.SrcK || t.SplitM == 0 || t.RangeM*t.SplitM+t.TailM != t.SrcM:
		c.fail(BadArgument, nil, "has %d rows of %d, but its tiling has %d batches of %d rows of %d, and %d rows more",
			m.paddedRows, m.pitch, t.RangeM, t.SplitM, t.SplitK, t.TailM)
	}
	var sums, maxima []float32
	floats := c.alu(tensor.Float32)
	dst, src := c.mapRows(m, func(row []float32) {
		most := slices.Max(row)
		for j := range row {
			row[j] -= most
		}
		laneExp.float(row, row, nil)
		sum := reducer{floats, api.ReduceModeSum}.rounds(row)
		for j := range row {
			row[j] /= sum
		}
		sums, maxima = append(sums, sum), append(maxima, most)
	})
	claims := []claim{dst, src}
	if c.place("sum") >= 0 {
		claims = append(claims, c.spread("sum", sums, m.paddedRows), c.spread("max", maxima, m.paddedRows))
		c.checkApart(claims[2], dst, src, claims[3])
		c.checkApart(claims[3], dst, src)
	}
	c.useScratch(tiling.SoftMaxScratch(tiling.Rows{DType: dst.elem, Count: batch, Width: m.pitch}), claims...)
	c.spendPasses(m.paddedRows*m.pitch, 8, 10*arith.CeilDiv(m.paddedRows, batch))
}

// attachedShape returns the shape from SetShapeInfo, as rows along its last axis.
func (c *core) attachedShape(v view) plain.SoftMaxShapeInfo {
	if v.shape == nil {
		c.fail(Uninitialised, nil, "is given no shape, and SetShapeInfo has not set that of %v", v)
	}
	asRows := func(shape [8]int, axes int) (rows, columns int) {
		last := c.within("number of axes", axes, 1, len(shape)) - 1
		rows = 1
		for _, extent := range shape[:last] {
			rows = c.within("number of rows", rows*extent, 0, math.MaxInt32)
		}
		return rows, shape[last]
	}
	info := plain.DecodeShapeInfo(v.shape)
	if info.OriginalShapeDim == 0 {
		info.OriginalShape, info.OriginalShapeDim = info.Shape, info.ShapeDim
	}
	var s plain.SoftMaxShapeInfo
	s.SrcM, s.SrcK = asRows(info.Shape, info.ShapeDim)
	s.OriSrcM, s.OriSrcK = asRows(info.OriginalShape, info.OriginalShapeDim)
	return s
}

// spread fills a block of the operand with each value, and leaves the remaining blocks arbitrary.
func (c *core) spread(name string, values []float32, blocks int) claim {
	v := c.tensor(c.place(name))
	raw, a := c.write(v, run(0, blocks*blockBytes)), c.alu(v.elem)
	c.spoil(v, run(len(values)*blockBytes, (blocks-len(values))*blockBytes))
	for i, x := range values {
		a.store(raw[i*blockBytes:], slices.Repeat([]float32{x}, blockBytes/v.elem.Size()))
	}
	return claim{v, blocks * blockBytes}
}

func rmsNorm(c *core) {
	t := plain.DecodeRmsNormTiling(c.words(c.place("tiling")))
	rows := t.BLength * t.SLength
	if t.MainBsLength == 0 || t.LoopRound*t.MainBsLength+t.TailBsLength != rows || t.TailBsLength > t.MainBsLength ||
		t.MainBshLength != t.MainBsLength*t.HLength || t.TailBshLength != t.TailBsLength*t.HLength || t.InputTailPos != t.LoopRound*t.MainBshLength {
		c.fail(BadArgument, nil, "has a tiling whose batches do not add up to its %d rows of %d: %+v", rows, t.HLength, t)
	}
	gamma, epsilon := c.factors("gamma", t.OriginalHLength), c.factors("epsilon", 1)[0]
	squares, summer := make([]float32, len(gamma)), reducer{c.alu(tensor.Float32), api.ReduceModeSum}
	dst, src := c.mapRows(paddedMatrix{rows, t.OriginalHLength, rows, t.HLength}, func(row []float32) {
		laneProduct.float(squares, row, row)
		scale := []float32{float32(summer.rounds(squares)*t.ReciprocalOfHLength) + epsilon}
		laneLn.float(scale, scale, nil)
		scale[0] *= -0.5
		laneExp.float(scale, scale, nil)
		for j := range row {
			row[j] = row[j] * scale[0] * gamma[j]
		}
	})
	weights := c.claim("gamma", t.HLength)
	c.checkApart(dst, weights)
	c.useScratch(tiling.RmsNormScratch(tiling.Rows{DType: dst.elem, Count: t.MainBsLength, Width: t.HLength}), dst, src, weights)
	c.spendPasses(rows*t.HLength, treeCycles+3, 3*rows+6*arith.CeilDiv(rows, t.MainBsLength))
}
