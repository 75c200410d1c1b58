package sim

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/ir"
)

func simulateTensors() {
	simulate(func(c *core) { c.result().view = view{elem: c.op.Result.Type.Elem} }, ir.NewLocal, ir.NewGlobal)
	simulate(func(c *core) {
		t := &c.op.Result.Type
		c.result().view = c.allocate(t.Memory(), c.int(1), c.bytesOf(t.Elem, c.int(2)), c.op.Result.Name).view(t.Elem)
	}, ir.NewLocalAt)
	simulate(func(c *core) { setGlobalBuffer(c, 0) }, ir.SetGlobalBuffer)
	simulate(func(c *core) { setGlobalBuffer(c, c.int(2)) }, ir.SetGlobalBufferSized)
	simulate(func(c *core) { c.result().view = c.advance(c.tensor(0), c.int(1)) }, ir.LocalFrom, ir.GlobalFrom)
	simulate(func(c *core) { c.result().view = c.tensor(0).as(c.op.Result.Type.Elem) }, ir.ReinterpretCast, ir.GlobalGetPhyAddr)

	simulate(func(c *core) {
		v := c.advance(c.tensor(0), c.int(1))
		c.result().bits = scalarAt(v.elem, c.read(v, run(0, v.elem.Size())))
		c.finishScalarAccess(v, reading)
	}, ir.LocalGetValue, ir.GlobalGetValue)
	simulate(func(c *core) {
		v := c.advance(c.tensor(0), c.int(1))
		fill(c.write(v, run(0, v.elem.Size()))[:v.elem.Size()], v.elem, c.bits(2))
		c.finishScalarAccess(v, writing)
	}, ir.LocalSetValue, ir.GlobalSetValue)

	simulate(giving(func(c *core) int { return 2 * c.tensor(0).length / c.bytesOf(c.op.Args[0].Type.Elem, 2) }), ir.LocalGetSize, ir.GlobalGetSize)
	simulate(giving(func(c *core) int { return c.tensor(0).length }), ir.LocalGetLength)
	simulate(giving(func(c *core) int { return c.tensor(0).addr }), ir.LocalGetPhyAddr)
	simulate(giving(func(c *core) int { return int(c.op.Args[0].Type.Position) }), ir.GetPosition)
	simulate(func(c *core) { c.arg(0).view.length = c.bytesOf(c.tensor(0).elem, c.int(1)) }, ir.SetSize)
	simulate(giving(func(c *core) int { return liveBuffer(c).tag }), ir.GetUserTag)
	simulate(func(c *core) { liveBuffer(c).tag = c.int(1) }, ir.SetUserTag)

	simulate(func(c *core) { c.arg(0).view.shape = slices.Clone(c.words(1)) }, ir.LocalSetShapeInfo, ir.GlobalSetShapeInfo)
	simulate(func(c *core) {
		if c.result().words = c.tensor(0).shape; c.result().words == nil {
			c.fail(Uninitialised, nil, "reads the shape of %v, which SetShapeInfo has not set", c.tensor(0))
		}
	}, ir.LocalGetShapeInfo, ir.GlobalGetShapeInfo)
	simulate(func(*core) {}, ir.SetL2CacheHint)
}

// setGlobalBuffer keeps the size for GetSize alone. The device does not enforce it, so the argument's end is the bound.
func setGlobalBuffer(c *core, elements int) {
	v := c.arg(1).view
	v.length = c.bytesOf(v.elem, elements)
	c.arg(0).view = v
}

func liveBuffer(c *core) *buffer {
	c.checkLive(c.tensor(0))
	return c.tensor(0).buffer
}

func (c *core) finishScalarAccess(v view, mode mode) {
	if v.elem.IsPacked() {
		c.fail(BadArgument, nil, "is simulated for whole bytes only: view %v as uint8", v)
	}
	c.checkAligned(v, v.elem.Size())
	if v.kind == ir.GM {
		c.cache(v, mode)
	}
}
