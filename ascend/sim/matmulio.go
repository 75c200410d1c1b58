package sim

import (
	"cmp"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// pitchOf returns the elements from one row of a whole matrix to the next; or in the format NZ, the rows from one strip to the next.
func pitchOf(o ir.MatmulOperand, transposed bool, rows, cols int) int {
	if transposed != (o.Format == api.CubeNZ) {
		return rows
	}
	return cols
}

// pitches returns those of A and B. L1 holds just the core's share.
func (m *matmul) pitches() [2]int {
	of := func(o ir.MatmulOperand) wholeShape {
		return either(ir.MemoryAt(o.Position) == ir.L1, wholeShape{m.share.m, m.share.n, m.share.k, m.share.k, 0}, m.whole)
	}
	a, b := of(m.A), of(m.B)
	return [2]int{pitchOf(m.A, m.a.transposed, a.m, a.ka), pitchOf(m.B, m.b.transposed, b.kb, b.n)}
}

func (m *matmul) resultPitch() int {
	return m.aligned(pitchOf(m.C, m.C.Format == api.CubeColumnMajor, m.whole.m, cmp.Or(m.whole.kc, m.whole.n)))
}

// aligned returns the length of a row of C with its padding.
func (m *matmul) aligned(cols int) int {
	if m.C.Format == api.CubeNDAlign {
		return arith.AlignUp(cols, perBlock(m.C.Elem))
	}
	return cols
}

// readOperands reads all that a core's share needs, as the library may read any part of it first.
func (c *core) readOperands(m *matmul, pitches [2]int) *operands {
	if m.a.buffer == nil || m.b.buffer == nil {
		c.fail(QueueMisuse, nil, "needs SetTensorA and SetTensorB first")
	}
	o := &operands{
		a: c.readFactor(m.a, m.A.Format, m.share.m, m.share.k, pitches[0]),
		b: c.readFactor(m.b, m.B.Format, m.share.k, m.share.n, pitches[1]),
	}
	if m.bias != nil {
		c.startLoad(*m.bias)
		o.bias = new(c.readTile(*m.bias, inRows(m.bias.elem, 1, m.share.n, 0)))
		c.order(c.pipe, ir.PipeM)
	}
	return o
}

func (c *core) startLoad(from view) {
	if c.hasServer() || from.buffer != nil && from.kind == ir.L1 {
		c.on(ir.PipeMTE1)
	} else {
		c.on(ir.PipeMTE2)
	}
}

func (c *core) readFactor(in matmulInput, format api.CubeFormat, rows, cols, pitch int) factor {
	if in.transposed {
		rows, cols = cols, rows
	}
	where, extent := inRows(in.elem, rows, cols, pitch), cols
	if format == api.CubeNZ {
		where, extent = inFractals(in.elem, rows, cols, 1, arith.CeilDiv(pitch, fractalRows)), rows
	}
	if extent > pitch || format == api.CubeVector && rows > 1 {
		c.fail(BadArgument, nil, "takes %d by %d elements of %v, which is more than the whole matrix has", rows, cols, in.view)
	}
	c.startLoad(in.view)
	t := c.readTile(in.view, where)
	start := c.signalFrom(c.pipe).cycle
	c.spend(c.gmCycles(1, len(t.data)))
	loaded := c.signalFrom(c.pipe)
	loaded.cycle = start + gmStartCycles // the first tiles are multiplied while the others load
	c.receive(ir.PipeM, loaded)
	return factor{t, in.transposed}
}

// A destination is where and how a Matmul stores tiles.
type destination struct {
	view
	pitch      int
	atomic     int
	sequential bool
}

func (c *core) readyTile(m *matmul) corner {
	if m.at == nil {
		c.fail(QueueMisuse, nil, "needs an Iterate that has returned true")
	}
	return *m.at
}

// placeResult says where a tile lies in C. In the format NZ, only the offset and the strip count.
func (m *matmul) placeResult(at corner, t tile, pitch int) placement {
	elem := m.C.Elem
	switch m.C.Format {
	case api.CubeNZ:
		width := max(fractalRows, perBlock(elem))
		if m.Config.IsEnableChannelSplit {
			width /= 2
		}
		return inStrips(elem, t.rows, t.cols, width, bytesOf(elem, pitch*width)).at(bytesOf(elem, at.col*pitch+at.row*width))
	case api.CubeColumnMajor:
		return inRows(elem, t.cols, t.rows, pitch).at(bytesOf(elem, at.col*pitch+at.row))
	}
	return inRows(elem, t.rows, t.cols, pitch).at(bytesOf(elem, at.row*pitch+at.col))
}

// storeTile converts the last tile, and writes it.
func (c *core) storeTile(m *matmul, dst destination) {
	at := c.readyTile(m)
	c.on(ir.PipeFix)
	t := c.quantise(m.sum, m.C.Elem, c.matmulConversion(m, at))
	switch nz := m.C.Format == api.CubeNZ; {
	case dst.sequential && nz:
		at, dst.pitch = corner{}, arith.AlignUp(t.rows, fractalRows)
	case dst.sequential:
		at, dst.pitch = corner{}, m.aligned(pitchOf(m.C, m.C.Format == api.CubeColumnMajor, t.rows, t.cols))
	case pitchOf(m.C, m.C.Format == api.CubeColumnMajor, m.share.m, m.share.n) > dst.pitch:
		c.fail(BadArgument, nil, "stores a share of %d by %d, which is more than all of C has", m.share.m, m.share.n)
	}
	t = m.padded(t)

	if c.within("enAtomic", dst.atomic, 0, 3) != 0 && ir.MemoryAt(m.C.Position) != ir.GM {
		c.fail(BadArgument, nil, "takes enAtomic only for a C in GM")
	}
	if dst.atomic != 0 || c.hasServer() { // a vector core's own mode is not its cube core's
		defer func(before atomicMode) { *atomicModes.of(c) = before }(*atomicModes.of(c))
		c.setAtomic([...]ir.Code{notAtomic, ir.Plus, ir.Greatest, ir.Least}[dst.atomic], t.elem)
	}
	switch where := m.placeResult(at, t, dst.pitch); m.C.Format {
	case api.CubeNZ:
		c.writeStrips(c.advance(dst.view, where.offset/t.elem.Size()), t, where.strip, m.Config.IsEnableChannelSplit)
	case api.CubeColumnMajor:
		c.writeTile(dst.view, where, t.transposed())
	default:
		c.writeTile(dst.view, where, t)
	}
	c.spend(c.gmCycles(t.rows, t.pitch()))
	c.barrier(ir.PipeFix)
}

// padded returns t with the columns of zeros that C's format adds.
func (m *matmul) padded(t tile) tile {
	cols := m.aligned(t.cols)
	if m.C.Format == api.CubeNZ {
		cols = arith.AlignUp(cols, fractalRows)
	}
	if cols == t.cols {
		return t
	}
	out := newTile(t.elem, t.rows, cols)
	for r := range t.rows {
		copy(out.data[r*out.pitch():], t.data[r*t.pitch():][:t.pitch()])
	}
	return out
}

func (c *core) matmulConversion(m *matmul, at corner) (q numfmt.Requant) {
	if m.Config.EnableRelu {
		q.Relu = numfmt.NormalRelu
	}
	switch to, from := m.C.Elem, m.sum.elem; {
	case to == from || from == tensor.Float32 && ir.IsFloat(to):
		if m.word != nil || m.words != nil {
			c.fail(BadArgument, nil, "cannot scale %v on its way to %v", from, to)
		}
	case m.word != nil:
		q.Words = []numfmt.ScaleWord{*m.word}
	case m.words != nil:
		q.Words = c.readWords(c.advance(*m.words, at.col), m.sum.cols)
	default:
		c.fail(BadArgument, nil, "needs SetQuantScalar or SetQuantVector to turn %v into %v", from, to)
	}
	return q
}
