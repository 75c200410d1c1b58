package mlir

import (
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/ir"
)

// A variable is a memref of one element or, for the types that no memref holds, an object that C++ assigns.
type variable struct {
	ssa
	elem string
}

func (p *printer) declare(initial ssa) variable {
	if strings.HasPrefix(initial.typ, "!") {
		return variable{p.callOpaque(initial.typ, "", initial), initial.typ}
	}
	typ := "memref<1x" + initial.typ + ">"
	v := variable{p.def(typ, "memref.alloca() : %s", typ), initial.typ}
	p.store(v, initial)
	return v
}

func (p *printer) load(v variable) ssa {
	if v.typ == v.elem {
		return p.callOpaque(v.typ, "", v.ssa)
	}
	return p.def(v.elem, "memref.load %s[%s] : %s", v.name, p.number(0, "index").name, v.typ)
}

func (p *printer) store(v variable, x ssa) {
	if v.typ == v.elem {
		p.verbatim("$0 = $1", v.ssa, x)
		return
	}
	p.op("memref.store %s, %s[%s] : %s", x.name, v.name, p.number(0, "index").name, v.typ)
}

func (p *printer) variable(v *ir.Value) variable { return variable{p.values[v], p.typeOf(v.Type)} }

// A frame has the flags that stand for jumps, which scf lacks, in a loop or in the kernel's body.
type frame struct {
	going   *variable // the rest of this turn is to run; nil if nothing jumps
	looping *variable // there may be another turn; nil if nothing ends the loop early
}

// jumps reports whether one of these jumps leaves the regions. Those of the loops within do not.
func jumps(regions []*ir.Region, codes ...ir.Code) bool {
	for _, r := range regions {
		for _, op := range r.Ops {
			if leaves(op, codes...) {
				return true
			}
		}
	}
	return false
}

func leaves(op *ir.Op, codes ...ir.Code) bool {
	if op.Code == ir.For || op.Code == ir.While {
		return slices.Contains(codes, ir.Return) && jumps(op.Regions, ir.Return)
	}
	return slices.Contains(codes, op.Code) || jumps(op.Regions, codes...)
}

var anyJump = []ir.Code{ir.Break, ir.Continue, ir.Return}

// flag declares a variable that starts as true, if it is needed.
func (p *printer) flag(name string, needed bool) *variable {
	if !needed {
		return nil
	}
	p.label = name
	v := p.declare(p.truth(true))
	p.label = ""
	return &v
}

func (p *printer) set(flag *variable, to bool) {
	if flag != nil {
		p.store(*flag, p.truth(to))
	}
}

func (p *printer) kernelBody(body *ir.Region) {
	p.frames = []frame{{going: p.flag("running", jumps([]*ir.Region{body}, ir.Return))}}
	p.ops(body.Ops)
}

// nested prints the inside of a region.
func (p *printer) nested(body func()) {
	pos := p.pos
	p.indent++
	body()
	p.indent--
	p.pos = pos
}

// when prints body under the condition that a flag, if there is one, is set.
func (p *printer) when(flag *variable, body func()) {
	if flag == nil {
		body()
		return
	}
	p.line("scf.if %s {", p.load(*flag).name)
	p.nested(body)
	p.op("}")
}

func (p *printer) ops(ops []*ir.Op) {
	for i, op := range ops {
		p.pos = op.Pos
		p.operation(op)
		if rest := ops[i+1:]; len(rest) > 0 && leaves(op, anyJump...) {
			p.when(p.frames[len(p.frames)-1].going, func() { p.ops(rest) })
			return
		}
	}
}

func (p *printer) operation(op *ir.Op) {
	innermost := p.frames[len(p.frames)-1]
	switch op.Code {
	case ir.For, ir.While:
		p.loop(op)
	case ir.If:
		p.line("scf.if %s {", p.value(op.Args[0]).name)
		p.nested(func() { p.ops(op.Regions[0].Ops) })
		if otherwise := op.Regions[1].Ops; len(otherwise) > 0 {
			p.line("} else {")
			p.nested(func() { p.ops(otherwise) })
		}
		p.op("}")
	case ir.Condition:
		if innermost.looping != nil {
			p.store(*innermost.looping, p.value(op.Args[0]))
		}
	case ir.Continue:
		p.set(innermost.going, false)
	case ir.Break:
		p.set(innermost.going, false)
		p.set(innermost.looping, false)
	case ir.Return:
		for _, f := range p.frames {
			p.set(f.going, false)
			p.set(f.looping, false)
		}
	case ir.Store:
		p.store(p.variable(op.Args[0]), p.value(op.Args[1]))
	default:
		p.definition(op)
	}
}

func (p *printer) definition(op *ir.Op) {
	if op.Result != nil {
		p.label = op.Result.Name
	}
	switch op.Code {
	case ir.Declare:
		p.values[op.Result] = p.declare(p.value(op.Args[0])).ssa
	case ir.Load:
		p.values[op.Result] = p.load(p.variable(op.Args[0]))
	case ir.Invoke:
		p.values[op.Result] = p.call(op)
	default:
		p.values[op.Result] = p.expression(op)
	}
	p.label = ""
}

func (p *printer) loop(op *ir.Op) {
	f := frame{p.flag("going", jumps(op.Regions, anyJump...)), p.flag("looping", jumps(op.Regions, ir.Break, ir.Return))}
	p.frames = append(p.frames, f)
	turn := func(r *ir.Region) {
		p.set(f.going, true)
		p.ops(r.Ops)
	}
	switch {
	case op.Code == ir.While:
		test := op.Regions[0].Ops
		p.while(func() ssa {
			p.when(f.looping, func() { turn(op.Regions[0]) })
			if f.looping != nil {
				return p.load(*f.looping)
			}
			return p.value(test[len(test)-1].Args[0])
		}, func() { p.ops(op.Regions[1].Ops) })
	case f.looping == nil && ir.IsSigned(op.Result.Type.Elem):
		from, to, step := p.value(op.Args[0]), p.value(op.Args[1]), p.value(op.Args[2])
		p.label = op.Result.Name
		p.values[op.Result], p.label = p.fresh(from.typ), ""
		p.line("scf.for %s = %s to %s step %s : %s {", p.values[op.Result].name, from.name, to.name, step.name, from.typ)
		p.nested(func() { turn(op.Regions[0]) })
		p.op("}")
	default:
		p.countedWhile(op, f.looping, turn)
	}
	p.frames = p.frames[:len(p.frames)-1]
}

// countedWhile prints a For that scf.for cannot be: one that ends early, or whose index is unsigned.
func (p *printer) countedWhile(op *ir.Op, looping *variable, turn func(*ir.Region)) {
	t, counter := op.Result.Type.Elem, p.declare(p.value(op.Args[0]))
	p.while(func() ssa {
		more := p.binary(ir.Less, t, p.load(counter), p.value(op.Args[1]))
		if looping != nil {
			return p.def("i1", "arith.andi %s, %s : i1", more.name, p.load(*looping).name)
		}
		return more
	}, func() {
		p.label = op.Result.Name
		p.values[op.Result], p.label = p.load(counter), ""
		turn(op.Regions[0])
		p.pos = op.Pos
		p.when(looping, func() { p.store(counter, p.binary(ir.Plus, t, p.values[op.Result], p.value(op.Args[2]))) })
	})
}

func (p *printer) while(condition func() ssa, body func()) {
	p.line("scf.while : () -> () {")
	p.nested(func() { p.op("scf.condition(%s)", condition().name) })
	p.line("} do {")
	p.nested(func() {
		body()
		p.op("scf.yield")
	})
	p.op("}")
}
