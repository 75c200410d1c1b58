package mlir

import (
	"strings"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// glue reads the operations of memref, emitc and emitasc. It returns nil if there is no result.
func (r *reader) glue(operands []*item) *item {
	op := r.op
	operand := func(i int) *item {
		r.expect(min(len(operands), i+1), i+1, "operands")
		return operands[i]
	}
	value := func(i int) *ir.Value { return r.value(operand(i)) }
	switch op.name {
	case "emitc.constant":
		return &item{value: r.constant()}
	case "emitc.cast", "memref.cast", "emitasc.reinterpret_cast", "unrealized_conversion_cast":
		return r.cast(operand(0), r.typeOf(op.lastType()).Type)
	case "memref.alloca":
		return r.array(r.typeOf(op.lastType()), ir.Constant(tensor.Int32, 0))
	case "emitasc.variable":
		t := r.typeOf(op.lastType())
		if len(operands) == 0 {
			return r.array(t, r.number(op.literal("staticInit", 0).text, t.Elem))
		}
		return r.array(t, value(0))
	case "memref.load":
		r.expect(len(operands)-1, 1, "index")
		return &item{value: r.element(operand(0), value(1), nil)}
	case "memref.store":
		r.expect(len(operands)-2, 1, "index")
		r.element(operand(1), value(2), value(0))
	case "emitasc.dereference", "emitasc.copy_struct":
		if operand(0).typ.Kind == ir.StructKind {
			return r.itemOf(value(0))
		}
		return &item{value: r.element(operand(0), ir.Constant(tensor.Uint32, 0), nil)}
	case "emitasc.ptr_offset":
		if len(operands) == 1 {
			return &item{value: r.Offset(value(0), r.number(op.literal("staticOffset", 0).text, tensor.Int64))}
		}
		return &item{value: r.Offset(value(0), value(1))}
	case "emitasc.member":
		return r.member(operand(0), op.literal("field", 0).text)
	case "emitasc.set_member":
		r.setMember(operand(0), op.literal("field", 0).text, operand(1))
	case "emitasc.call_opaque":
		return r.callOpaque(op.literal("callee", 0).text, operand(0))
	case "emitasc.verbatim":
		r.verbatim(op.literal("value", 0).text, operands)
	default:
		r.unknown()
	}
	return nil
}

func (r *reader) cast(x *item, to ir.Type) *item {
	switch {
	case x.value == nil:
		return x
	case to.Kind == ir.ScalarKind || to.Kind == ir.PointerKind:
		return &item{value: r.convert(r.value(x), to.Elem)}
	}
	return &item{value: r.coerce(r.value(x), to)}
}

// properties has the constants of the headers that pyasc names, as they are on A2.
var properties = map[string]int{
	"DEFAULT_C0_SIZE": 32, "ONE_BLK_SIZE": 32, "TOTAL_L1_SIZE": ir.A2.Bytes[ir.L1], "TOTAL_L0C_SIZE": ir.A2.Bytes[ir.L0C],
}

func (r *reader) constant() *ir.Value {
	literal, t := r.op.literal("value", 0), tensor.Bool
	if r.op.types != nil {
		t = r.scalarOf(r.op.lastType())
	}
	if literal.text != "#emitc.opaque" {
		return r.number(literal.text, t)
	}
	text := literal.kids.at(0).text
	if x, ok := properties[strings.TrimPrefix(text, "::AscendC::")]; ok {
		return r.convert(ir.Constant(tensor.Int64, uint64(x)), t)
	}
	return r.numberInCpp(text, t)
}
