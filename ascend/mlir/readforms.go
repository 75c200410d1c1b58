package mlir

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// otherForm reads what pyasc's frontend writes in another way than the table's patterns do.
func (r *reader) otherForm(name string, v []*ir.Value) (result *item, ok bool) {
	if len(v) > 0 && v[0].Type.Name == "TBuf" { // it has a queue's methods, but no flags
		switch name {
		case "que_bind.alloc_tensor", "que_bind.deque_tensor":
			return r.invoke(ir.BufGet, r.elemOf(r.op.lastType()), v[:1]), true
		case "que_bind.enque_tensor", "que_bind.free_tensor":
			return nil, true
		}
	}
	isFalse := func(i int) bool { return v[i].IsConstant() && v[i].Bits == 0 }
	switch {
	case name == "printf":
		return r.printf(v), true
	case name == "to_que_bind" && len(v) == 1:
		return &item{value: v[0]}, true
	case name == "softmax" && len(v) > 0 && v[len(v)-1].Type.Name == "SoftMaxTiling":
		shape := ir.SoftMax[0].Operands[len(ir.SoftMax[0].Operands)-1].ValueType(tensor.Invalid)
		return r.overload("SoftMax", append(v, r.value(r.construct(shape, nil)))...), true
	case name == "local_tensor.set_value" && len(v) == 3:
		r.listed[v[0]] = cmp.Or(r.listed[v[0]], elemAt(v[2]))
	case name == "trans_data_to_5hd" && len(v) == 3:
		return r.transposeAt(cmp.Or(r.listed[v[0]], r.listed[v[1]]), v...), true
	case name == "trans_data_to_5hd_uint_list" && len(v) == 33:
		list := &ir.TransDataTo5HDAt.Operands[0]
		return r.transposeAt(cmp.Or(elemAt(v[0]), elemAt(v[16])), r.collect(list, v[:16]), r.collect(list, v[16:32]), v[32]), true
	case name == "matmul.set_org_shape" && (len(v) == 4 || len(v) == 5): // Kb is Ka, and Kc 0, unless given
		return r.overload("SetOrgShape", append(v[:4:4], v[len(v)-1], ir.Constant(tensor.Int32, 0))...), true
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
	case name == "local_tensor.get_phy_addr" && len(v) == 2:
		return &item{value: r.Invoke(ir.LocalGetPhyAddr, tensor.Invalid, r.value(r.overload("From", v...)))}, true
	case name == "global_tensor.get_phy_addr" && len(v) == 2:
		return r.overload("GetPhyAddr", r.value(r.overload("From", v...))), true
	case name == "global_tensor.get_phy_addr":
		return r.overload("GetPhyAddr", v...), true
	}
	return nil, false
}

// oddQueue returns nil for a queue that the table's patterns read.
func (r *reader) oddQueue() *item {
	params := r.resolve(r.op.lastType()).kids.heads()
	switch {
	case len(params) == 3 && params[0].text == params[1].text && !r.used[r.op]:
		return &item{} // pyasc declares each TBuf's base class too
	case len(params) == 2 && params[0].is("veccalc"): // a device has it with the events of this binding
		calc := ir.Enumerator(api.VecCalc)
		return r.invoke(ir.NewQueBind, tensor.Invalid, []*ir.Value{calc, calc, r.number(params[1].text, tensor.Int32)})
	}
	return nil
}

// elemAt returns the element type of the tensor whose address v is, if it is one.
func elemAt(v *ir.Value) tensor.DType {
	if v.Def == nil || v.Def.Call != ir.LocalGetPhyAddr {
		return tensor.Invalid
	}
	return v.Def.Args[0].Type.Elem
}

// transposeAt adds the element type, which pyasc also takes from where the addresses came from.
func (r *reader) transposeAt(elem tensor.DType, args ...*ir.Value) *item {
	if elem == tensor.Invalid {
		r.Fail("%s has no element type, since its addresses do not come straight from get_phy_addr", r.op.name)
	}
	return r.overload("TransDataTo5HD", append(args, ir.TypeArgument(elem))...)
}

func (r *reader) segments() string {
	return strings.TrimPrefix(joined(r.op.attributes["operandSegmentSizes"].at(0).kids), "i32:")
}

// overload makes the first call of that name that takes the arguments.
func (r *reader) overload(name string, args ...*ir.Value) *item {
	for _, call := range ir.Overloads(name) {
		if slices.EqualFunc(call.Operands, args, func(o ir.Operand, v *ir.Value) bool { return o.Fits(v.Type) }) {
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
