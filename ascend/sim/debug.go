package sim

import (
	"io"

	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensorfile/debugbuf"
)

func simulateDebugging() {
	simulate(dumpTensor, ir.DumpTensor, ir.DumpTensorShaped)
	simulate(func(c *core) { c.print(c.formatted()) }, ir.Printf)
	simulate(func(c *core) {
		if c.bits(0) == 0 {
			c.fail(Trap, nil, "fails: %s", c.formatted())
		}
	}, ir.Assert)
	simulate(func(c *core) { c.fail(Trap, nil, "stops the kernel") }, ir.Trap)
	simulate(setWatchpoint, ir.CheckLocalMemoryIA)
}

func dumpTensor(c *core) {
	const mostBytes = 30 << 10
	v := c.tensor(0)
	bytes := c.int(2) * v.elem.Size()
	c.barrier(ir.PipeAll)
	data := c.glance(v, run(0, bytes))[:bytes]
	if bytes > mostBytes {
		c.warn(Capacity, nil, "prints nothing, as %d bytes are more than its %d", bytes, mostBytes)
		return
	}
	dump := debugbuf.Tensor{Tag: uint32(c.bits(1)), Address: uint64(v.addr), Position: c.op.Args[0].Type.Memory().String(), DType: v.elem}
	if c.op.Call == ir.DumpTensorShaped {
		info := plain.DecodeShapeInfo(c.words(3))
		dump.Shape = info.Shape[:c.within("shapeDim", info.ShapeDim, 1, maxAxes)]
	}
	c.print(dump.Text(data))
}

// print ends the run if the text cannot be written.
func (c *core) print(text string) {
	if _, err := io.WriteString(c.machine.Output, text); err != nil {
		c.cancel(err)
	}
}

// formatted returns the text of the present Printf or Assert.
func (c *core) formatted() string {
	var values []any
	for i, operand := range c.op.Call.Operands {
		switch {
		case operand.Name == "condition":
		case operand.Kind == ir.PointerKind:
			values = append(values, c.arg(i).view.addr)
		case ir.IsFloat(operand.Elem):
			values = append(values, ir.Float(operand.Elem, c.bits(i)))
		default:
			values = append(values, c.bits(i))
		}
	}
	text, err := debugbuf.Sprintf(c.op.Call.Format, values...)
	c.mustConvert(err)
	return text
}

// A watchpoint stops the kernel at some accesses to a range of UB.
type watchpoint struct {
	plain.CheckLocalMemoryIAParam
	setter *instruction
}

var watchpoints = newState[[]watchpoint]()

func setWatchpoint(c *core) {
	const count = 4
	points, p := watchpoints.of(c), plain.DecodeCheckLocalMemoryIAParam(c.words(0))
	c.within("startAddr", p.StartAddr, 0, 65535)
	c.within("endAddr", p.EndAddr, 0, 65535)
	if *points == nil {
		*points = make([]watchpoint, count)
		c.observers = append(c.observers, c.checkWatchpoints)
	}
	(*points)[c.within("enableBit", p.EnableBit, 0, count-1)] = watchpoint{p, c.op}
}

func (c *core) checkWatchpoints(a Access) {
	for _, w := range *watchpoints.of(c) {
		covered := either(a.Write, w.IsMteWrite, w.IsMteRead)
		switch a.Pipe {
		case ir.PipeS:
			covered = either(a.Write, w.IsScalarWrite, w.IsScalarRead)
		case ir.PipeV:
			covered = either(a.Write, w.IsVectorWrite, w.IsVectorRead)
		}
		first := max(a.Lo, (w.StartAddr+1)*blockBytes) // the range has its last block, but not its first
		if w.IsEnable && covered && a.Memory == ir.UB && first < min(a.Hi, (w.EndAddr+1)*blockBytes) {
			c.fail(Trap, w.setter, "%s byte %d of UB, which %v watches", either(a.Write, writing, reading), first, w.setter)
		}
	}
}
