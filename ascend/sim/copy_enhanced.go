package sim

import (
	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

func simulateEnhancedCopy() { simulate(copyEnhanced, ir.DataCopyEnhanced) }

// rowRuns says where the rows of 16 elements lie that an enhanced copy moves.
type rowRuns struct{ offset, bytes, pitch, burstPitch int }

func (r rowRuns) span(rows, bursts int) span {
	return run(r.offset, r.bytes).times(rows, r.pitch).times(bursts, r.burstPitch)
}

func (r rowRuns) at(raw []byte, burst, row int) []byte {
	return raw[r.offset+burst*r.burstPitch+row*r.pitch:][:r.bytes]
}

// copyEnhanced heeds its last argument only between L0C and UB.
func copyEnhanced(c *core) {
	dst, src := c.tensor(0), c.tensor(1)
	p, enhanced := plain.DecodeDataCopyParams(c.words(2)), plain.DecodeDataCopyEnhancedParams(c.words(3))
	if src.kind != ir.L0C && dst.kind != ir.L0C {
		c.copyBlocks(p)
		return
	}
	if enhanced.BlockMode != api.BlockModeMatrix && enhanced.BlockMode != api.BlockModeVector {
		c.fail(BadArgument, nil, "takes %v or %v between %v and %v, not %v", api.BlockModeMatrix, api.BlockModeVector, src.kind, dst.kind, enhanced.BlockMode)
	}
	if c.within("blockCount", p.BlockCount, 0, maxBursts) == 0 || p.BlockLen == 0 {
		return
	}
	rows := p.BlockLen * either(enhanced.BlockMode == api.BlockModeMatrix, numfmt.Lanes, 1)
	dstRows, srcRows := c.rowRunsOf(dst, rows, p.BlockLen, p.DstStride, &enhanced), c.rowRunsOf(src, rows, p.BlockLen, p.SrcStride, &enhanced)
	from := c.read(src, srcRows.span(rows, p.BlockCount))
	to := c.write(dst, dstRows.span(rows, p.BlockCount))
	converts := src.kind == ir.L0C && (dst.elem != src.elem || enhanced.IsRelu || enhanced.DeqScale != api.DeqNone)
	for burst := range p.BlockCount {
		convert := func(z, x []byte) error { copy(z, x); return nil }
		if converts {
			convert = c.dequantiser(dst.elem, src.elem, &enhanced, burst).Apply
		}
		for row := range rows {
			c.mustConvert(convert(dstRows.at(to, burst, row), srcRows.at(from, burst, row)))
		}
	}
	c.spend(vectorCycles(p.BlockCount*rows*srcRows.bytes, repeatBytes))
}

// rowRunsOf lays out a burst's rows. In L0C it spans so many tiles, and of each the vector mode takes the first row.
func (c *core) rowRunsOf(v view, rows, tiles, gap int, enhanced *plain.DataCopyEnhancedParams) rowRuns {
	const packed = 2 // the sidStoreMode that fills whole blocks
	r := rowRuns{bytes: numfmt.Lanes * v.elem.Size()}
	r.pitch = r.bytes
	if v.kind == ir.L0C {
		tile := numfmt.Lanes * r.bytes
		r.pitch, r.burstPitch = tile*tiles/rows, (tiles+gap)*tile
		return r
	}
	if r.bytes < blockBytes && c.within("sidStoreMode", enhanced.SidStoreMode, 0, packed) != packed {
		r.offset, r.pitch = enhanced.SidStoreMode*r.bytes, blockBytes
	}
	r.burstPitch = arith.AlignUp(rows*r.pitch, blockBytes) + gap*blockBytes
	return r
}

// dequantiser returns the conversion of one burst.
func (c *core) dequantiser(to, from tensor.DType, enhanced *plain.DataCopyEnhancedParams, burst int) *numfmt.Requant {
	const signedBit, reluBit = 1 << 46, 1 << 47
	var words []numfmt.ScaleWord
	switch enhanced.DeqScale {
	case api.Deq:
		words = append(words, numfmt.ScaleWord(enhanced.DeqValue))
	case api.Deq8, api.Deq16:
		if enhanced.DeqValue&reluBit != 0 && !enhanced.IsRelu {
			c.warn(BadArgument, nil, "has the ReLU bit set in deqValue, and so needs isRelu")
		}
		words = append(words, numfmt.ScaleWord(enhanced.DeqValue|either[uint64](to == tensor.Int8, signedBit, 0)))
	case api.VDeq, api.VDeq8, api.VDeq16:
		halves := enhanced.DeqScale == api.VDeq
		v := c.unifiedAt(enhanced.DeqTensorAddr, either(halves, tensor.Float16, tensor.Uint64), "deqTensorAddr")
		size := v.elem.Size()
		start := either(halves, 0, burst*numfmt.Lanes*size)
		raw := c.read(v, run(start, numfmt.Lanes*size))
		for lane := range numfmt.Lanes {
			words = append(words, numfmt.ScaleWord(scalarAt(v.elem, raw[start+lane*size:])&^reluBit))
		}
	}
	q, err := numfmt.DeqScale(enhanced.DeqScale).Requant(to.Format(), from.Format(), words...)
	c.mustConvert(err)
	if enhanced.IsRelu {
		q.Relu = numfmt.NormalRelu
	}
	return &q
}
