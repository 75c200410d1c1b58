package mlir

import (
	"slices"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// otherForm reads what pyasc's frontend writes in another way than the table's patterns do.
func (r *reader) otherForm(name string, v []*ir.Value) (result *item, ok bool) {
	isFalse := func(i int) bool { return v[i].IsConstant() && v[i].Bits == 0 }
	switch {
	case name == "printf":
		return r.printf(v), true
	case name == "pipe.init":
		return r.overload("Reset", v...), true
	case name == "regist_matmul_obj" && len(v) == 3 && r.first["ascendc.matmul.init"] != nil:
		r.registered[v[2]] = v // the tiling is still to come
		return nil, true
	case name == "matmul.init" && len(v) >= 2 && r.registered[v[0]] != nil:
		return r.overload("REGIST_MATMUL_OBJ", slices.Concat(r.registered[v[0]], v[1:2])...), true
	case name == "matmul.iterate_all" && len(v) == 7 && isFalse(5): // fakeMsg
		if isFalse(3) && isFalse(4) {
			return r.overload("IterateAll", v[0], v[1], v[2], v[6]), true
		}
		return r.overload("IterateAll", slices.Delete(v, 5, 6)...), true
	case name == "matmul.iterate_batch" && len(v) == 10 && r.segments() == "1,1,1,1,1,1,1,1,0,0,1,1":
		return r.overload("IterateBatch", slices.Insert(v, 8, ir.Constant(tensor.Bool, 0), ir.Constant(tensor.Uint8, 0))...), true
	case name == "quant" && len(v) > 5 && v[len(v)-1].Type.Kind == ir.StructKind:
		return r.overload("AscendQuant", slices.Concat(v[:2], v[5:len(v)-1], v[2:5], v[len(v)-1:])...), true
	case strings.HasSuffix(name, "_tensor.get_phy_addr") && len(v) == 2:
		return r.overload("GetPhyAddr", r.value(r.overload("From", v...))), true
	case name == "global_tensor.get_phy_addr":
		return r.overload("GetPhyAddr", v...), true
	}
	return nil, false
}

func (r *reader) segments() string {
	return strings.TrimPrefix(joined(r.op.attributes["operandSegmentSizes"].at(0).kids), "i32:")
}

// takes also tells overloads apart by their tensors' fixed elements.
func takes(o *ir.Operand, v *ir.Value) bool {
	return o.Takes(v.Type) && (!v.Type.IsTensor() || o.Elem == tensor.Invalid || o.Elem == v.Type.Elem)
}

// overload makes the first call of that name that takes the arguments.
func (r *reader) overload(name string, args ...*ir.Value) *item {
	for _, call := range ir.Overloads(name) {
		if slices.EqualFunc(call.Operands, args, func(o ir.Operand, v *ir.Value) bool { return takes(&o, v) }) {
			return r.invoke(call, tensor.Invalid, args)
		}
	}
	r.Fail("%s is not supported with these operands", r.op.name)
	return nil
}

// printf takes a text with C++'s escapes, since pyasc puts it between quotes as it stands.
func (r *reader) printf(values []*ir.Value) *item {
	format := r.op.literal("desc", -1).text
	if unescaped, err := strconv.Unquote(`"` + format + `"`); err == nil {
		format = unescaped
	}
	var types []ir.Type
	for _, v := range values {
		types = append(types, v.Type)
	}
	call, err := ir.Printf.WithFormat(format, types...)
	if err != nil {
		r.Fail("printf: %v", err)
	}
	return r.invoke(call, tensor.Invalid, values)
}
