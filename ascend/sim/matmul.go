package sim

import (
	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

type (
	shape      struct{ m, n, k int }
	wholeShape struct{ m, n, ka, kb, kc int }
)

// A matmulInput is what SetTensorA or SetTensorB gave.
type matmulInput struct {
	view
	transposed bool
}

// A matmul is the state of a Matmul object.
type matmul struct {
	ir.MatmulClass
	registered bool
	tiling     plain.TCubeTiling
	whole      wholeShape
	share      shape

	a, b      matmulInput
	bias      *view
	word      *numfmt.ScaleWord
	words     *view
	workspace *view
	hf32      hf32Mode
	batches   [2]int

	operands *operands // nil until the first Iterate after a change
	next     int       // the number of the next tile
	sum      tile      // the last one
	at       *corner   // where that lies; nil if none is ready
}

// operands are a core's parts of A, B and the bias.
type operands struct {
	a, b factor
	bias *tile
}

type corner struct{ row, col int }

func simulateMatmul() {
	simulate(func(c *core) { c.result().object = &matmul{MatmulClass: c.op.Result.Type.Matmul()} }, ir.NewMatmul...)
	changes := func(call *ir.Call, change func(c *core, m *matmul)) {
		simulate(func(c *core) {
			m := c.matmulAt(0)
			change(c, m)
			m.operands, m.next = nil, 0
		}, call)
	}
	changes(ir.SetTensorA, func(c *core, m *matmul) { m.a = c.matmulInput(m.A) })
	changes(ir.SetTensorB, func(c *core, m *matmul) { m.b = c.matmulInput(m.B) })
	changes(ir.SetBias, func(c *core, m *matmul) {
		if m.bias = new(c.tensor(1)); m.tiling.IsBias == 0 {
			c.fail(BadArgument, nil, "needs a tiling with isBias 1")
		}
	})
	changes(ir.DisableBias, func(_ *core, m *matmul) { m.bias = nil })
	changes(ir.SetTail, (*core).setShare)
	changes(ir.SetSingleShape, (*core).setShare)
	changes(ir.SetOrgShape, func(c *core, m *matmul) { m.whole = wholeShape{c.int(1), c.int(2), c.int(3), c.int(4), c.int(5)} })
	changes(ir.EndMatmul, func(_ *core, m *matmul) { m.at = nil })

	sets := func(call *ir.Call, set func(c *core, m *matmul)) {
		simulate(func(c *core) { set(c, c.matmulAt(0)) }, call)
	}
	sets(ir.SetQuantScalar, func(c *core, m *matmul) { m.word, m.words = new(numfmt.ScaleWord(c.bits(1))), nil })
	sets(ir.SetQuantVector, func(c *core, m *matmul) { m.word, m.words = nil, new(c.tensor(1)) })
	sets(ir.SetMatmulWorkspace, func(c *core, m *matmul) { m.workspace = new(c.tensor(1)) })
	sets(ir.SetBatchNum, func(c *core, m *matmul) { m.batches = [2]int{c.int(1), c.int(2)} })
	sets(ir.SetMatmulHF32, func(c *core, m *matmul) {
		m.hf32 = hf32Mode{c.bits(1) != 0, c.within("transMode", c.int(2), 0, 1) == 1}
	})

	sets(ir.Iterate, func(c *core, m *matmul) {
		c.callCube(m, true, func() { c.result().bits = ir.Truth(c.iterate(m, c.bits(1) != 0)) })
	})
	sets(ir.IterateInto, (*core).iterateInto)
	sets(ir.GetOffsetC, func(c *core, m *matmul) {
		at := c.readyTile(m)
		offset := m.placeResult(at, m.sum, m.resultPitch()).offset / m.C.Elem.Size()
		c.result().words = []uint64{uint64(offset), uint64(at.row), uint64(at.col), uint64(m.sum.rows), uint64(m.sum.cols)}
	})
	sets(ir.GetTensorC, func(c *core, m *matmul) {
		if m.Config.IsPartialOutput && c.bits(3) == 0 {
			c.fail(BadArgument, nil, "must be sequential with isPartialOutput")
		}
		c.callCube(m, c.bits(4) != 0, func() { c.storeTile(m, destination{c.tensor(1), m.resultPitch(), c.int(2), c.bits(3) != 0}) })
	})
	sets(ir.IterateAll, func(c *core, m *matmul) {
		c.callCube(m, c.bits(3) != 0, func() { c.iterateAll(m, destination{c.tensor(1), m.resultPitch(), c.int(2), false}, false) })
	})
	sets(ir.IterateAllLater, func(c *core, m *matmul) {
		c.callCube(m, c.bits(5) != 0, func() { c.iterateAll(m, destination{c.tensor(1), m.resultPitch(), c.int(2), c.bits(3) != 0}, false) })
	})
	sets(ir.WaitIterateAll, func(c *core, _ *matmul) { c.order(ir.PipeFix, ir.PipeS) })
}

func (c *core) matmulAt(i int) *matmul {
	m := c.arg(i).object.(*matmul)
	if !m.registered {
		c.fail(QueueMisuse, nil, "uses a Matmul before REGIST_MATMUL_OBJ")
	}
	return m
}

func (c *core) matmulInput(o ir.MatmulOperand) matmulInput {
	transposed := c.bits(2) != 0
	if transposed && !o.IsTrans {
		c.fail(BadArgument, nil, "transposes only a matrix whose MatmulType has IsTrans")
	}
	return matmulInput{c.tensor(1), transposed != (o.Format == api.CubeColumnMajor)}
}

func (c *core) setShare(m *matmul) {
	for i, length := range [...]*int{&m.share.m, &m.share.n, &m.share.k} {
		if n := c.int(i + 1); n != -1 || c.op.Call != ir.SetTail {
			*length = c.within(c.op.Call.Operands[i+1].Name, n, 1, 1<<31-1)
		}
	}
}

// callCube runs work on the cube's pipes, with the order that the vendor's library supplies.
func (c *core) callCube(m *matmul, wait bool, work func()) {
	usesUB := false
	for _, o := range [...]ir.MatmulOperand{m.A, m.B, m.C, m.Bias} {
		usesUB = usesUB || ir.MemoryAt(o.Position) == ir.UB
	}
	switch {
	case usesUB || c.machine.Chip.Coupled:
		c.barrier(ir.PipeAll)
	case c.hasServer(): // the message leaves by MTE3, and the server reads it after the last has been answered
		c.order(ir.PipeMTE3, ir.PipeMTE1)
		c.order(ir.PipeMTE3, ir.PipeFix)
	}
	work()
	if usesUB || c.machine.Chip.Coupled || wait && c.hasServer() {
		c.order(ir.PipeM, ir.PipeS)
		c.order(ir.PipeFix, ir.PipeS)
	}
}

// iterate computes the next tile, if there is one.
func (c *core) iterate(m *matmul, partialSum bool) bool {
	if m.operands == nil {
		m.operands = c.readOperands(m, m.pitches())
	}
	step := either(m.Config.IsPartialOutput, m.tiling.BaseK, m.share.k)
	steps := arith.CeilDiv(m.share.k, step)
	first := m.next % steps * step
	depth := min(step, m.share.k-first)
	at, rows, cols, more := m.tileAt(m.next / steps)
	if !more {
		return false
	}
	o, sumType := m.operands, ir.SumType(m.A.Elem)
	switch {
	case partialSum && (m.share.m > rows || m.share.n > cols):
		c.fail(BadArgument, nil, "takes enPartialSum only if the core's share is one tile, and it is %d by %d", m.share.m, m.share.n)
	case partialSum && (m.sum.rows != rows || m.sum.cols != cols):
		c.fail(Uninitialised, nil, "adds to an earlier tile of the same size, and there is none")
	case partialSum:
	case o.bias != nil:
		m.sum = c.startingSum(sumType, rows, o.bias.part(0, at.col, 1, cols))
	default:
		m.sum = newTile(sumType, rows, cols)
	}
	c.on(ir.PipeM)
	c.multiplyInto(m.sum, o.a.window(at.row, first, rows, depth), o.b.window(first, at.col, depth, cols), m.hf32)
	c.spend(m.hf32.cycles(m.A.Elem, rows, cols, depth))
	if ir.MemoryAt(m.C.Position) != ir.L0C {
		c.order(ir.PipeM, ir.PipeFix)
	}
	m.next, m.at = m.next+1, &at
	return true
}

// iterateInto keeps the sum in the kernel's own tensor, whose way out the kernel orders itself.
func (c *core) iterateInto(m *matmul) {
	dst, partialSum := c.tensor(2), c.bits(1) != 0
	if _, rows, cols, _ := m.tileAt(0); partialSum && m.next == 0 {
		c.on(ir.PipeM)
		m.sum = c.readTile(dst, inL0C(rows, cols, arith.AlignUp(rows, fractalRows)))
		c.barrier(ir.PipeM)
	}
	more := c.iterate(m, partialSum)
	if c.result().bits = ir.Truth(more); more {
		rows, cols := arith.AlignUp(m.sum.rows, fractalRows), arith.AlignUp(m.sum.cols, fractalRows)
		c.writeTile(dst, inL0C(rows, cols, rows), m.sum.part(0, 0, rows, cols))
		c.barrier(ir.PipeM)
	}
}

func (c *core) iterateAll(m *matmul, dst destination, partialSum bool) {
	for c.iterate(m, partialSum) {
		c.storeTile(m, dst)
		if dst.sequential {
			dst.view = c.advance(dst.view, m.tiling.BaseM*m.tiling.BaseN)
		}
	}
	m.operands, m.next, m.at = nil, 0, nil
}

// window returns a rectangle of the matrix that f stands for.
func (f factor) window(row, col, rows, cols int) factor {
	if f.transposed {
		row, col, rows, cols = col, row, cols, rows
	}
	return factor{f.part(row, col, rows, cols), f.transposed}
}

// tileAt returns the ith tile of a core's share. In the order M, the tiles go down a band of
// stepN columns of tiles, row by row, and then down the next; the order N is its mirror image.
func (m *matmul) tileAt(i int) (at corner, rows, cols int, exists bool) {
	t := &m.tiling
	long, wide, longTile, wideTile, band := m.share.m, m.share.n, t.BaseM, t.BaseN, t.StepN
	mirrored := m.Config.IterateOrder == api.IterateOrderN || m.Config.IterateOrder == api.IterateUndef && t.IterateOrder == 1
	if mirrored {
		long, wide, longTile, wideTile, band = wide, long, wideTile, longTile, t.StepM
	}
	if m.Config.ScheduleType == api.OuterProduct {
		wideTile, band = 2*wideTile, arith.CeilDiv(band, 2)
	}
	down, across := arith.CeilDiv(long, longTile), arith.CeilDiv(wide, wideTile)
	if i >= down*across {
		return corner{}, 0, 0, false
	}
	first, inBand := i/(down*band)*band, i%(down*band)
	band = min(band, across-first)
	row, col := inBand/band*longTile, (first+inBand%band)*wideTile
	rows, cols = min(longTile, long-row), min(wideTile, wide-col)
	if mirrored {
		return corner{col, row}, cols, rows, true
	}
	return corner{row, col}, rows, cols, true
}
