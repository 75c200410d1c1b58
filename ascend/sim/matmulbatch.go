package sim

import (
	"cmp"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
)

func simulateBatches() {
	simulate(func(c *core) {
		c.iterateBatches(c.matmulAt(0), batchCall{1, [2]int{c.int(2), c.int(3)}, [2]int{c.int(5), c.int(6)}, c.tensor(1), c.int(9), c.bits(8) != 0}, c.bits(10) != 0)
	}, ir.IterateBatch)
	simulate(func(c *core) {
		m := c.matmulAt(0)
		c.iterateBatches(m, batchCall{1, m.batches, [2]int{c.int(5), c.int(6)}, c.tensor(1), c.int(3), c.bits(2) != 0}, false)
	}, ir.IterateBatchOnCube)
	simulate(func(c *core) {
		m := c.matmulAt(0)
		if m.workspace == nil {
			c.fail(QueueMisuse, nil, "needs SetWorkspace first")
		}
		c.iterateBatches(m, batchCall{c.int(1), [2]int{c.int(2), c.int(3)}, [2]int{c.int(5), c.int(6)}, *m.workspace, 0, false}, c.bits(8) != 0)
	}, ir.IterateNBatch)
}

// A batchCall is so many rounds of products.
type batchCall struct {
	rounds          int
	counts, strides [2]int // of A and B; a stride of 0 follows from the layout
	result          view
	atomic          int
	partialSum      bool
}

// A batchLayout is the axes B, S, N, G and D of a tiling's LayoutInfo.
type batchLayout struct{ b, s, n, g, d int }

// locate returns the element at which matrix i starts, and its pitch. dense and size are the pitch and the elements of a matrix on its own.
func (l batchLayout) locate(mode api.LayoutMode, i, dense, size int) (start, pitch int) {
	heads := max(l.n*l.g, 1)
	switch mode {
	case api.LayoutBSNGD:
		return (i/heads*l.s*heads + i%heads) * l.d, heads * l.d
	case api.LayoutSBNGD:
		return i * l.d, l.b * heads * l.d
	}
	return i * size, dense
}

// elements returns how many a matrix takes, with the padding of its format.
func elements(o ir.MatmulOperand, transposed bool, rows, cols int) int {
	if o.Format != api.CubeNZ {
		return rows * cols
	}
	if transposed {
		rows, cols = cols, rows
	}
	return arith.AlignUp(rows, fractalRows) * arith.AlignUp(cols, perBlock(o.Elem))
}

func (c *core) iterateBatches(m *matmul, call batchCall, wait bool) {
	t, s := &m.tiling, m.share
	count := c.checkBatch(m, call.counts)
	layoutA := batchLayout{t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD}
	layoutB := batchLayout{t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD}
	layoutC := batchLayout{t.CLayoutInfoB, t.CLayoutInfoS1, t.CLayoutInfoN, t.CLayoutInfoG, m.aligned(t.CLayoutInfoS2)}
	sizeC := s.m * m.aligned(s.n)
	if m.C.Format == api.CubeNZ {
		sizeC = s.m * arith.AlignUp(s.n, fractalRows)
	}
	if call.partialSum && t.DbL0C > 1 {
		c.fail(BadArgument, nil, "takes enPartialSum only with a dbL0C of 1, as two buffers would each keep their own sum")
	}
	group := 1
	if m.A.Layout != api.LayoutNormal && t.CLayoutInfoG == 1 && max(t.ALayoutInfoG, t.BLayoutInfoG) > 1 {
		group, call.atomic = max(t.ALayoutInfoG, t.BLayoutInfoG), 1 // the library sums over G by atomic additions
	}
	c.callCube(m, wait, func() {
		for i := range call.rounds * count {
			one := *m
			startA, pitchA := layoutA.locate(m.A.Layout, i/(count/call.counts[0]), pitchOf(m.A, m.a.transposed, s.m, s.k),
				cmp.Or(call.strides[0], elements(m.A, m.a.transposed, s.m, s.k)))
			startB, pitchB := layoutB.locate(m.B.Layout, i/(count/call.counts[1]), pitchOf(m.B, m.b.transposed, s.k, s.n),
				cmp.Or(call.strides[1], elements(m.B, m.b.transposed, s.k, s.n)))
			startC, pitchC := layoutC.locate(m.C.Layout, i/group, m.aligned(pitchOf(m.C, m.C.Format == api.CubeColumnMajor, s.m, s.n)), sizeC)
			one.a.view, one.b.view = c.advance(m.a.view, startA), c.advance(m.b.view, startB)
			if m.bias != nil && m.Config.IsBiasBatch {
				one.bias = new(c.advance(*m.bias, i*s.n))
			}
			one.operands, one.next = c.readOperands(&one, [2]int{pitchA, pitchB}), 0
			c.iterateAll(&one, destination{c.advance(call.result, startC), pitchC, call.atomic, false}, call.partialSum)
			m.sum = one.sum
		}
	})
}

// checkBatch returns the number of products in a round.
func (c *core) checkBatch(m *matmul, counts [2]int) int {
	t, s := &m.tiling, m.share
	a, b := c.within("batchA", counts[0], 1, t.BatchNum), c.within("batchB", counts[1], 1, t.BatchNum)
	depth := arith.AlignUp(s.k, max(fractalRows, perBlock(m.A.Elem)))
	bytesA, bytesB := bytesOf(m.A.Elem, arith.AlignUp(s.m, fractalRows)*depth), bytesOf(m.A.Elem, arith.AlignUp(s.n, fractalRows)*depth)
	resident := a*bytesA + b*bytesB
	switch mode := m.Config.BatchMode; {
	case m.A.Layout != api.LayoutNormal:
	case mode == api.BatchLargeThanL1:
		resident = bytesA + bytesB
	case mode == api.SingleLargeThanL1:
		resident = 0
	}
	switch room := c.machine.Chip.Bytes[ir.L1]; {
	case max(a, b)%min(a, b) != 0:
		c.fail(BadArgument, nil, "needs one of batchA and batchB to divide the other, and they are %d and %d", a, b)
	case m.word != nil || m.words != nil:
		c.fail(BadArgument, nil, "takes no SetQuantScalar or SetQuantVector")
	case m.C.Layout != api.LayoutNormal && t.CLayoutInfoG != 1 && t.CLayoutInfoG < max(t.ALayoutInfoG, t.BLayoutInfoG):
		c.fail(BadArgument, nil, "needs a CLayoutInfoG of 1, or as great as those of A and B, not %d", t.CLayoutInfoG)
	case resident > room:
		c.fail(Capacity, nil, "keeps %d bytes of A and B in L1 with %v, and %s has %d", resident, m.Config.BatchMode, c.machine.Chip.Name, room)
	}
	return max(a, b)
}
