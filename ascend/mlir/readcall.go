package mlir

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/internal/lazy"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// A form is what a call's pattern says of the places of its operands.
type form struct {
	*ir.Call
	values   []int             // the operands that are values, in order
	keywords []string          // the names of those that are keywords, and T and U, in order
	renamed  map[string]string // the attributes of operands that have another name there
	fixed    map[string]string // the attributes that the pattern spells out, without spaces
	result   int               // the place of its type among the custom form's, from the end
}

var patternAttribute = lazy.Regexp(`(\w+) = (array<[^>]*>|[^,} ]+)`)

// forms has the calls by the name of their operation.
var forms = sync.OnceValue(func() map[string][]*form {
	all := map[string][]*form{}
	for _, call := range ir.Calls() {
		if name, rest, _ := strings.Cut(patternOf(call), " "); name != "" {
			all[name] = append(all[name], formOf(call, " "+rest))
		}
	}
	return all
})

func formOf(call *ir.Call, pattern string) *form {
	f := &form{Call: call, renamed: map[string]string{}, fixed: map[string]string{}}
	if _, after, ok := strings.Cut(pattern, "($result)"); ok {
		f.result = strings.Count(after, "($")
	}
	for _, match := range patternAttribute().FindAllStringSubmatch(pattern, -1) {
		if operand, ok := strings.CutPrefix(match[2], "$"); ok {
			f.renamed[operand] = match[1]
		} else if !strings.Contains(match[2], "$") {
			f.fixed[match[1]] = strings.ReplaceAll(match[2], " ", "")
		}
	}
	for _, match := range patternWord().FindAllStringSubmatch(pattern, -1) {
		name := match[3]
		i := slices.IndexFunc(call.Operands, func(o ir.Operand) bool { return o.Name == name })
		switch {
		case name == "" || f.renamed[name] != "":
		case i >= 0 && (!isAttribute(&call.Operands[i]) || strings.Contains(pattern, "($"+name+")")):
			f.values = append(f.values, i)
		default:
			f.keywords = append(f.keywords, name)
		}
	}
	return f
}

// ascendc reads an operation of that dialect. It returns nil if there is no result.
func (r *reader) ascendc(name string, operands []*item) *item {
	switch name {
	case "noop", "set_ffts_base_addr":
		return nil
	case "ffts_cross_core_sync":
		const matmulIsReady = 0xf21 // pyasc adds this signal, and the simulator's Matmul needs none
		if len(operands) == 1 && r.value(operands[0]).Bits == matmulIsReady {
			return nil
		}
	case "pipe":
		return &item{value: r.pipe}
	case "queue", "que_bind":
		if it := r.oddQueue(); it != nil {
			return it
		}
	case "local_tensor_auto":
		return r.automaticTensor(operands)
	case "construct":
		if it := r.constructed(operands); it != nil {
			return it
		}
	case "local_tensor.bracket", "global_tensor.bracket":
		name = strings.Replace(name, "bracket", "subindex", 1)
	case "local_mem_allocator.alloc":
		name += "_dynamic"
	}
	values := r.values(operands)
	if result, ok := r.otherForm(name, values); ok {
		return result
	}
	if forms()[name] == nil {
		r.unknown()
	}
	var known []string
	for _, f := range forms()[name] {
		if args := r.match(f, values); args != nil {
			return r.invoke(f.Call, r.resultElem(f), r.withStatics(f, args))
		}
		known = append(known, f.Signature())
	}
	r.Fail("%s is not supported with these operands and attributes, only as %s", r.op.name, strings.Join(known, " or "))
	return nil
}

// constructed returns nil for a class that a call makes.
func (r *reader) constructed(operands []*item) *item {
	if !r.op.generic {
		r.op.types = r.op.words[:min(len(r.op.words), 1)]
	}
	n := r.resolve(r.op.lastType())
	switch t := r.typeOf(n).Type; {
	case t.Kind == ir.StructKind:
		if t.API != nil && t.API.Template != nil && t.Elem == tensor.Invalid {
			t = ir.StructOf(t.API, r.deduce(t.API, operands))
		}
		return r.construct(t, operands)
	case t.Kind != ir.ObjectKind && len(operands) == 1:
		return r.cast(operands[0], t)
	case t.Kind != ir.ObjectKind:
		return &item{typ: t} // C++ is going to set it
	case n.text == "!emitc.opaque":
		if object, ok := r.callInCpp(n.kids.at(0).text, nil, t); ok {
			return object
		}
		return &item{typ: t}
	}
	return nil
}

// deduce returns the template argument that a struct's type leaves out, as C++ does from the constructor's arguments.
func (r *reader) deduce(record *table.Type, args []*item) tensor.DType {
	for i, field := range record.Fields[:min(len(args), len(record.Fields))] {
		if field.Scalar == table.Element || field.Nested() && field.Type.Template != nil {
			return r.value(args[i]).Type.Elem
		}
	}
	return tensor.Uint8
}

// match returns the arguments of a call, less the static ones, or nil if the present operation is not of that form.
func (r *reader) match(f *form, values []*ir.Value) []*ir.Value {
	for name, want := range f.fixed {
		got := r.op.attributes[name].at(0)
		if got.kind == 0 && name == "operandSegmentSizes" { // a custom form may leave it out
			continue
		}
		if got.kids != nil {
			got.text += "<" + joined(got.kids) + ">"
		}
		if got.text != want {
			return nil
		}
	}
	if r.op.name == "ascendc.construct" && r.typeOf(r.op.lastType()).API != f.Result.Of {
		return nil
	}
	spare, open := len(values), 0 // arrays of any length share the values that are left
	for _, i := range f.values {
		if o := &f.Operands[i]; o.Kind == ir.ArrayKind && o.Len == 0 {
			open++
		} else {
			spare -= max(o.Len, 1)
		}
	}
	args := make([]*ir.Value, len(f.Operands))
	for _, i := range f.values {
		o, count := &f.Operands[i], 1
		if len(values) == 0 {
			return nil
		}
		if args[i] = values[0]; o.Kind == ir.ArrayKind && args[i].Type.Kind != ir.ArrayKind {
			if count = o.Len; count == 0 {
				count = spare / open
			}
			if count < 1 || count > len(values) || !o.Items().Takes(args[i].Type) {
				return nil
			}
			args[i] = r.collect(o, values[:count])
		}
		if o.Kind == ir.EnumKind {
			args[i] = r.coerce(args[i], o.ValueType(tensor.Int64))
		}
		if values = values[count:]; !o.Takes(args[i].Type) {
			return nil
		}
	}
	if len(values) > 0 {
		return nil
	}
	return args
}

func (r *reader) collect(o *ir.Operand, values []*ir.Value) *ir.Value {
	t := values[0].Type
	if o.Item == ir.ScalarKind && o.Elem != tensor.Invalid {
		t = ir.ScalarOf(o.Elem)
	}
	values = slices.Clone(values)
	for i, v := range values {
		if v.Type.Kind == ir.ScalarKind && t.Kind == ir.ScalarKind {
			values[i] = r.convert(v, t.Elem) // a mask of all lanes may be written -1
		}
	}
	return r.Construct(ir.ArrayOf(t, len(values)), values)
}

// anyPosition is the number of TPosition::MAX in the dialect.
const anyPosition = "12"

// hints are the attributes that change no result.
var hints = []string{"isSetMask", "basicBlock", "reuseSource", "isReuseSource", "operandSegmentSizes", "dtype", "types"}

// withStatics adds the arguments that are keywords, attributes or parameters of the result's type.
func (r *reader) withStatics(f *form, args []*ir.Value) []*ir.Value {
	unread := maps.Clone(r.op.attributes)
	var params nodes
	if f.Result != nil && f.Result.Kind == ir.ObjectKind {
		params = r.resolve(r.op.lastType()).kids.heads()
	}
	for i := range f.Operands {
		o := &f.Operands[i]
		if args[i] != nil {
			continue
		}
		name := o.Name
		if renamed := f.renamed[name]; renamed != "" {
			name = renamed
		} else if r.op.has(name + "UserPos") {
			name += "UserPos"
		}
		delete(unread, name)
		switch t, literal := o.ValueType(tensor.Invalid), r.op.literal(name, slices.Index(f.keywords, o.Name)); {
		case f.Call == ir.SetPadValue && literal.text == anyPosition:
			args[i] = ir.Enumerator(api.VecIn)
		case literal.kind != 0:
			args[i] = r.static(literal, t)
		case f.Call == ir.NewTensorDesc:
			delete(unread, "elementType")
			args[i] = r.static(r.op.literal("elementType", 0), t)
		case len(params) > 0:
			args[i], params = r.static(params[0], t), params[1:]
		case t.Matches(ir.ScalarOf(tensor.Bool)):
			args[i] = ir.Constant(tensor.Bool, ir.Truth(r.op.has(name)))
		case f.Call == ir.NewLocal:
			args[i] = ir.Enumerator(api.VecCalc)
		case t.Kind == ir.StructKind:
			args[i] = r.Construct(t, make([]*ir.Value, len(t.Fields)))
		default:
			r.Fail("%s lacks its %s", r.op.name, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unread)) {
		if f.fixed[name] == "" && !strings.Contains(name, ".") && !slices.Contains(hints, name) {
			r.Fail("%s is not supported with the attribute %.80q", r.op.name, name)
		}
	}
	return args
}

func (r *reader) resultElem(f *form) tensor.DType {
	if f.Result == nil || !f.Result.IsGeneric() {
		return tensor.Invalid
	}
	n := r.resolve(r.op.types.at(max(len(r.op.types)-1-f.result, 0)))
	if f.Result.Kind == ir.ScalarKind {
		return r.scalarOf(n)
	}
	return r.elemOf(n)
}

// invoke converts scalar arguments as C++ does. A scalar result has the type that the operation declares.
func (r *reader) invoke(call *ir.Call, elem tensor.DType, args []*ir.Value) *item {
	var bound [ir.AnyElem + 1]tensor.DType
	for i := range call.Operands {
		switch o := &call.Operands[i]; {
		case o.Kind == ir.ScalarKind && o.IsGeneric() && bound[o.Var] != tensor.Invalid:
			args[i] = r.convert(args[i], bound[o.Var])
		case o.Kind == ir.ScalarKind:
			args[i] = r.coerce(args[i], ir.ScalarOf(o.Elem))
		case o.IsGeneric():
			bound[o.Var] = args[i].Type.Elem
		}
	}
	result := r.Invoke(call, elem, args...)
	switch {
	case result == nil:
		return nil
	case result.Type.Kind == ir.ScalarKind && strings.HasPrefix(r.op.name, "ascendc."):
		if t, ok := mlirScalars[r.op.lastType().text]; ok {
			result = r.Convert(result, t)
		}
	}
	return r.itemOf(result)
}
