package sim

import (
	"math"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// Atlas 200I/500 A2 can clip a result after it is converted, and then add a matrix.

// An addend is that matrix.
type addend struct {
	view
	strip   int // in bytes
	negated bool
}

const subtracts = 2 // as eltWiseOp

func simulateClipping() {
	simulate(func(c *core) { fixSettings.of(c).limit = new(c.bits(0)) }, ir.SetFixPipeClipRelu)
	simulate(func(c *core) {
		c.checkAligned(c.tensor(0), blockBytes)
		fixSettings.of(c).addend = &addend{view: c.tensor(0), strip: c.int(1) * blockBytes}
	}, ir.SetFixPipeAddr)
}

func (c *core) clipLimit(d drain, register uint64) float32 {
	if !d.ReluEn || d.QuantPre == api.NoQuant || d.QuantPre == api.QuantF322BF16 {
		c.fail(BadArgument, nil, "clips only with reluPre, and after a conversion to half or to 8 bits")
	}
	limit := float64(int16(register))
	if c.tensor(0).elem == tensor.Float16 {
		limit = ir.Float(tensor.Float16, register&math.MaxUint16)
	}
	if !(limit > 0) || math.IsInf(limit, 0) {
		c.fail(BadArgument, nil, "needs a positive, finite limit from SetFixPipeClipRelu, not %v", limit)
	}
	return float32(limit)
}

// withAddend returns t plus or minus the drain's addend, if it has one.
func (c *core) withAddend(d drain, t tile) tile {
	if d.addend == nil {
		return t
	}
	if t.elem != tensor.Float16 || d.NdNum > 1 {
		c.fail(BadArgument, nil, "can be simulated with eltWiseOp only for one matrix of halves: the vendor describes no other case")
	}
	other := c.readTile(d.addend.view, inStrips(t.elem, t.rows, t.cols, fractalRows, d.addend.strip))
	sign, rounding := either(d.addend.negated, -1.0, 1), numfmt.Rounding{Overflow: either(c.cubeSaturates(), numfmt.Saturate, numfmt.NoSaturate)}
	for i := range t.rows * t.cols {
		x, y := numfmt.F16.Value(numfmt.F16.Load(t.data, i)), numfmt.F16.Value(numfmt.F16.Load(other.data, i))
		numfmt.F16.Store(t.data, i, numfmt.F16.Code(x+sign*y, rounding))
	}
	return t
}
