package sim

import (
	"math"

	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
)

func simulateBilinear() { simulate(interpolate, ir.BilinearInterpolation...) }

// interpolate rounds each product and each sum, as the instructions do of which A2 composes the call.
func interpolate(c *core) {
	dst, src, weights := c.tensor(0), c.tensor(1), c.tensor(3)
	size, a, blockPitch := dst.elem.Size(), c.alu(dst.elem), c.option("dstBlkStride", 0)*blockBytes
	terms, sums := c.within("hRepeat", c.option("hRepeat", 0), 1, math.MaxUint8), c.within("vRepeat", c.option("vRepeat", 0), 1, math.MaxUint8)
	pitch := c.within("vROffset", c.option("vROffset", 0), repeatBytes/size, math.MaxUint16-1) * size
	if pitch%blockBytes != 0 {
		c.fail(Misaligned, nil, "needs a vROffset of whole blocks of 32 bytes, but it has %d", pitch)
	}
	offsets := c.offsets(0, terms*sums*repeatBlocks, 0, blockBytes)
	blocksPerWeight := either(c.option("repeatMode", 0) != 0, 1, repeatBlocks)
	factors := c.read(weights, run(0, len(offsets)/blocksPerWeight*size))
	c.useScratch(c.interpolationScratch(terms*sums, weights.length/size), claimAt(src, offsets, blockBytes), claim{weights, len(offsets) / blocksPerWeight * size})

	results, product := make([]byte, sums*repeatBytes), make([]byte, blockBytes)
	var parts []stretch // of a repeat's active bytes, each within a block
	for _, s := range c.activeLanes(repeatBytes / size).mask {
		for lo := s.lo * size; lo < s.hi*size; lo = arith.AlignUp(lo+1, blockBytes) {
			parts = append(parts, stretch{lo, min(s.hi*size, arith.AlignUp(lo+1, blockBytes))})
		}
	}
	for repeat := range terms * sums {
		for _, p := range parts {
			block, n := repeat*repeatBlocks+p.lo/blockBytes, p.hi-p.lo
			at, sum := offsets[block]+p.lo%blockBytes, results[repeat/terms*repeatBytes:][p.lo:p.hi]
			fill(product, dst.elem, scalarAt(dst.elem, factors[block/blocksPerWeight*size:]))
			a.do(laneProduct, product[:n], product[:n], c.read(src, run(at, n))[at:][:n])
			a.do(laneSum, sum, sum, product[:n])
		}
	}
	for i := range sums {
		for _, p := range parts {
			at := i*pitch + p.lo/blockBytes*blockPitch + p.lo%blockBytes
			copy(c.write(dst, run(at, p.hi-p.lo))[at:], results[i*repeatBytes:][p.lo:p.hi])
		}
	}
	c.spendPasses(terms*sums*repeatBytes/size, 3, 4+sums)
}

// interpolationScratch returns the bytes that the call takes of sharedTmpBuffer.
func (c *core) interpolationScratch(repeats, weights int) int {
	switch c.machine.Chip.Family {
	case table.Ascend950:
		return 0
	case table.Atlas310P:
		return c.tensor(2).length
	}
	return (repeats + weights/repeatBlocks) * repeatBytes // what is gathered, and a block for each weight
}
