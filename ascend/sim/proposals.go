package sim

import (
	"cmp"
	"slices"

	"github.com/opkiln/opkiln/ascend/ir"
)

const (
	proposalElements   = 8
	proposalScore      = 4
	lastProposalField  = 5
	proposalsPerRepeat = 16
)

func simulateProposals() {
	simulate(func(c *core) { c.moveField(true) }, ir.ProposalConcat)
	simulate(func(c *core) { c.moveField(false) }, ir.ProposalExtract)
	simulate(sortProposals, ir.RpSort16)
	simulate(func(c *core) { c.mergeSort(c.proposalLayout()) }, ir.MrgSort4)
}

func (c *core) proposalLayout() recordLayout {
	size := c.tensor(0).elem.Size()
	return recordLayout{proposalElements * size, proposalScore * size}
}

func (c *core) proposalCount() int {
	return proposalsPerRepeat * c.within("repeatTime", c.int(2), 0, 255)
}

// moveField copies between one field of some proposals and a dense run.
func (c *core) moveField(inwards bool) {
	n, size := c.proposalCount(), c.tensor(0).elem.Size()
	field := run(c.within("modeNumber", c.int(3), 0, lastProposalField)*size, size).times(n, proposalElements*size)
	dense := run(0, size).times(n, size)
	src, dst := either(inwards, dense, field), either(inwards, field, dense)
	from, to := c.read(c.tensor(1), src), c.write(c.tensor(0), dst)
	srcPitch, dstPitch := either(inwards, 1, proposalElements)*size, either(inwards, proposalElements, 1)*size
	c.checkApart(claim{c.tensor(0), n * dstPitch}, claim{c.tensor(1), n * srcPitch})
	for i := range n {
		copy(to[dst.offset+i*dstPitch:][:size], from[src.offset+i*srcPitch:])
	}
	c.spend(vectorCycles(n, recordsPerCycle))
}

func sortProposals(c *core) {
	src, n, l := c.tensor(1), c.proposalCount(), c.proposalLayout()
	if n == 0 {
		return
	}
	records := slices.Collect(slices.Chunk(c.readRecords(src, l, 0, n), l.bytes))
	for group := range slices.Chunk(records, proposalsPerRepeat) {
		slices.SortStableFunc(group, func(a, b []byte) int { return cmp.Compare(rank(src.elem, a[l.score:]), rank(src.elem, b[l.score:])) })
	}
	sorted := slices.Concat(records...)
	copy(c.write(c.tensor(0), run(0, len(sorted))), sorted)
	c.spend(vectorCycles(n, recordsPerCycle))
}
