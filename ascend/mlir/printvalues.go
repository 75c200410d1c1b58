package mlir

import (
	"fmt"
	"strings"

	"github.com/opkiln/opkiln/ascend/internal/cpp"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// operations has each code's name in arith, for signed integers, unsigned ones and floats.
var operations = map[ir.Code][3]string{
	ir.Plus: {"addi", "addi", "addf"}, ir.Minus: {"subi", "subi", "subf"}, ir.Times: {"muli", "muli", "mulf"},
	ir.Quotient: {"divsi", "divui", "divf"}, ir.Remainder: {"remsi", "remsi"},
	ir.Least: {"minsi", "minsi"}, ir.Greatest: {"maxsi", "maxsi"},
	ir.And: {"andi", "andi"}, ir.Or: {"ori", "ori"}, ir.Xor: {"xori", "xori"},
	ir.ShiftedLeft: {"shli", "shli"}, ir.ShiftedRight: {"shrsi", "shrui"},
	ir.Equal: {"cmpi eq,", "cmpi eq,", "cmpf oeq,"}, ir.NotEqual: {"cmpi ne,", "cmpi ne,", "cmpf une,"},
	ir.Less: {"cmpi slt,", "cmpi ult,", "cmpf olt,"}, ir.LessEqual: {"cmpi sle,", "cmpi ule,", "cmpf ole,"},
	ir.Greater: {"cmpi sgt,", "cmpi ugt,", "cmpf ogt,"}, ir.GreaterEqual: {"cmpi sge,", "cmpi uge,", "cmpf oge,"},
}

func isUnsigned(t tensor.DType) bool { return ir.IsInteger(t) && !ir.IsSigned(t) }

// expression prints a pure operation.
func (p *printer) expression(op *ir.Op) ssa {
	switch op.Code {
	case ir.Construct:
		if op.Result.IsStatic() {
			return ssa{} // it is made for each use that needs a value
		}
		return p.construct(op)
	case ir.Collect:
		return ssa{} // a call takes its elements one by one
	case ir.Member:
		return p.member(op)
	}
	x, t, typ := p.value(op.Args[0]), op.Args[0].Type.Elem, p.typeOf(op.Result.Type)
	switch {
	case op.Code == ir.Convert && op.Result.Type.Kind == ir.PointerKind:
		return p.callOpaque(typ, "reinterpret_cast<"+cpp.Type(op.Result.Type)+">", x)
	case op.Code == ir.Convert:
		return p.convert(op.Result.Type.Elem, t, x)
	case op.Code == ir.Bitcast:
		return p.callOpaque(typ, cpp.Bitcaster(op.Result.Type.Elem, t), x)
	case op.Code == ir.Choose:
		return p.choose(x, p.value(op.Args[1]), p.value(op.Args[2]))
	case op.Code == ir.Offset:
		return p.offset(x, op.Args[1])
	case op.Code == ir.Not && t == tensor.Bool:
		return p.binary(ir.Xor, t, x, p.truth(true))
	case op.Code == ir.Not:
		return p.binary(ir.Xor, t, x, p.value(ir.Constant(t, ir.Wrap(t, ^uint64(0)))))
	case op.Code == ir.Negate && ir.IsFloat(t):
		return p.binary(ir.Times, t, x, p.value(ir.Constant(t, ir.FloatBits(t, -1))))
	case op.Code == ir.Negate:
		return p.binary(ir.Minus, t, p.value(ir.Constant(t, 0)), x)
	}
	return p.binary(op.Code, t, x, p.value(op.Args[1]))
}

func (p *printer) binary(code ir.Code, t tensor.DType, x, y ssa) ssa {
	extreme := code == ir.Least || code == ir.Greatest
	arith := func(family int, x, y ssa) ssa {
		typ := x.typ
		if code.IsComparison() {
			typ = "i1"
		}
		return p.def(typ, "arith.%s %s, %s : %s", operations[code][family], x.name, y.name, x.typ)
	}
	switch {
	case extreme && (ir.IsFloat(t) || t == tensor.Uint64): // arith's own differ at a NaN
		wins := map[ir.Code]ir.Code{ir.Least: ir.Less, ir.Greatest: ir.Greater}[code]
		return p.choose(p.binary(wins, t, x, y), x, y)
	case ir.IsFloat(t):
		return arith(2, x, y)
	case !isUnsigned(t):
		return arith(0, x, y)
	case t == tensor.Uint64 && code.IsComparison():
		return p.computed("i1", "$1 "+code.Operator()+" $2", x, y)
	case t == tensor.Uint64:
		return p.computed(x.typ, "$1 "+code.Operator()+" $2", x, y)
	}
	// arith takes no unsigned types, but pyasc translates index as uint32_t.
	result := arith(1, p.cast("index", x), p.cast("index", y))
	if code.IsComparison() {
		return result
	}
	return p.cast(x.typ, result)
}

func (p *printer) choose(condition, x, y ssa) ssa {
	return p.def(x.typ, "arith.select %s, %s, %s : %s", condition.name, x.name, y.name, x.typ)
}

func (p *printer) cast(typ string, x ssa) ssa {
	return p.def(typ, "emitc.cast %s : %s to %s", x.name, x.typ, typ)
}

// as returns v as a scalar of type t.
func (p *printer) as(t tensor.DType, v *ir.Value) ssa {
	if v.IsConstant() {
		bits, _ := ir.ConvertScalar(t, v.Type.Elem, v.Bits)
		return p.value(ir.Constant(t, bits))
	}
	return p.convert(t, v.Type.Elem, p.value(v))
}

func (p *printer) convert(to, from tensor.DType, x ssa) ssa {
	if to == from {
		return x
	}
	if via := cpp.Via(to, from); via != tensor.Invalid {
		return p.convert(to, via, p.convert(via, from, x))
	}
	typ, name, widens := scalarType(to), "", to.Size() > from.Size()
	switch {
	case ir.IsSigned(to) && ir.IsSigned(from):
		name = map[bool]string{true: "extsi", false: "trunci"}[widens]
	case ir.IsFloat(to) && ir.IsFloat(from) && !isOpaque(typ) && !isOpaque(x.typ):
		name = map[bool]string{true: "extf", false: "truncf"}[widens]
	case ir.IsFloat(to) && ir.IsSigned(from):
		name = "sitofp"
	case ir.IsSigned(to) && ir.IsFloat(from):
		name = "fptosi"
	case ir.IsInteger(to) && ir.IsInteger(from):
		return p.cast(typ, x)
	default:
		return p.callOpaque(typ, cpp.Converter(to, from), x)
	}
	return p.def(typ, "arith.%s %s : %s to %s", name, x.name, x.typ, typ)
}

// offset uses the dialect's own operation only where its index, a uint32_t, holds the number.
func (p *printer) offset(pointer ssa, elements *ir.Value) ssa {
	t := elements.Type.Elem
	fits := isUnsigned(t) && t != tensor.Uint64 || elements.IsConstant() && ir.Fits(tensor.Uint32, t, elements.Bits)
	if !fits || isOpaque(pointer.typ) {
		return p.computed(pointer.typ, "$1 + $2", pointer, p.value(elements))
	}
	return p.def(pointer.typ, "emitasc.ptr_offset %s[%s] : %s, %[3]s", pointer.name, p.cast("index", p.value(elements)).name, pointer.typ)
}

// construct prints a struct of the API.
func (p *printer) construct(op *ir.Op) ssa {
	plan, typ := cpp.PlanOf(op.Result.Type, op.Args, false), p.typeOf(op.Result.Type)
	var args []ssa
	var targets []string
	for _, part := range plan.Args {
		if part.Value.IsConstant() && part.Type.Kind == ir.EnumKind {
			args = append(args, p.number(int64(part.Value.Bits), "i32"))
		} else {
			args = append(args, p.value(part.Value))
		}
		targets = append(targets, p.typeOf(part.Type))
	}
	names, types := lists(args...)
	text := fmt.Sprintf("%s(%s)", typ, names)
	if args != nil {
		text, types = text+" ["+strings.Join(targets, ", ")+"]", " : "+types
	}
	if plan.Assigns != nil {
		text += p.distinct()
	}
	result := p.def(typ, "ascendc.construct %s%s", text, types)
	for _, part := range plan.Assigns {
		v := p.value(part.Value)
		p.op("emitasc.set_member %s %s, %s : %s, %s", result.name, quote(part.Path), v.name, typ, v.typ)
	}
	return result
}

// A path is an array in a struct.
type path struct {
	base  ssa
	field string
}

func (p *printer) member(op *ir.Op) ssa {
	whole := op.Args[0]
	if _, inStruct := p.paths[whole]; whole.Type.Kind == ir.ArrayKind && !inStruct {
		return p.elements(whole)[op.Field]
	}
	at := path{p.value(whole), strings.TrimPrefix(p.records.Member(whole.Type, op.Field), ".")}
	if whole.Type.Kind == ir.ArrayKind {
		at = path{p.paths[whole].base, elementName(p.paths[whole].field, op.Field)}
	}
	if op.Result.Type.Kind == ir.ArrayKind {
		p.paths[op.Result] = at
		return ssa{}
	}
	return p.read(at, op.Result.Type)
}

func (p *printer) read(at path, t ir.Type) ssa {
	typ := p.typeOf(t)
	return p.def(typ, "emitasc.member %s %s : %s, %s", at.base.name, quote(at.field), at.base.typ, typ)
}

// elements returns an array's elements, each of the array's own type.
func (p *printer) elements(array *ir.Value) []ssa {
	if given := p.arrays[array]; given != nil {
		return given
	}
	items := make([]ssa, len(array.Type.Fields))
	for i, f := range array.Type.Fields {
		switch at := p.paths[array]; {
		case array.Def.Code != ir.Collect:
			items[i] = p.read(path{at.base, elementName(at.field, i)}, f.Type)
		case f.Type.IsInteger():
			items[i] = p.as(f.Type.Elem, array.Def.Args[i])
		default:
			items[i] = p.value(array.Def.Args[i])
		}
	}
	return items
}
