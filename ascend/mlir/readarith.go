package mlir

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// binaries has the code of each operation on two numbers, and of each predicate.
var binaries = sync.OnceValue(func() map[string]ir.Code {
	codes := map[string]ir.Code{
		"remui": ir.Remainder, "minui": ir.Least, "maxui": ir.Greatest, "minimumf": ir.Least, "maximumf": ir.Greatest,
		"minnumf": ir.Least, "maxnumf": ir.Greatest, "cmpf one,": ir.NotEqual, "cmpf ueq,": ir.Equal,
		"cmpf ult,": ir.Less, "cmpf ule,": ir.LessEqual, "cmpf ugt,": ir.Greater, "cmpf uge,": ir.GreaterEqual,
	}
	for code, names := range operations {
		for _, name := range names {
			codes[name] = code
		}
	}
	delete(codes, "")
	return codes
})

// predicates has the keywords by their numbers in the generic form.
var predicates = map[string][]string{
	"cmpi": strings.Fields("eq ne slt sle sgt sge ult ule ugt uge"),
	"cmpf": strings.Fields("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une"),
}

var (
	unsignedTypes = map[tensor.DType]tensor.DType{
		tensor.Int8: tensor.Uint8, tensor.Int16: tensor.Uint16, tensor.Int32: tensor.Uint32, tensor.Int64: tensor.Uint64,
	}
	conversions = strings.Fields("extsi extui trunci extf truncf sitofp uitofp fptosi fptoui index_cast index_castui")
)

// arithmetic reads arith and math, with the meaning of the C++ that pyasc makes of them.
// The unsigned operations, which its frontend does not write, have MLIR's meaning.
func (r *reader) arithmetic(name string, args []*ir.Value) *ir.Value {
	if keywords := predicates[name]; keywords != nil {
		predicate := r.op.literal("predicate", 0).text
		if i, err := strconv.Atoi(predicate); err == nil && i >= 0 && i < len(keywords) {
			predicate = keywords[i]
		}
		name += " " + predicate + ","
	}
	if strings.HasSuffix(name, "ui") && name != "fptoui" || name == "uitofp" || strings.HasPrefix(name, "cmpi u") {
		return r.unsigned(name, args)
	}
	return r.compute(name, args)
}

// unsigned computes with the unsigned twins of signless integers.
func (r *reader) unsigned(name string, args []*ir.Value) *ir.Value {
	twins := slices.Clone(args)
	for i, arg := range args {
		if t, ok := unsignedTypes[arg.Type.Elem]; ok {
			twins[i] = r.convert(arg, t)
		}
	}
	result := r.compute(name, twins)
	if len(args) == 2 && result.Type.IsInteger() {
		return r.convert(result, args[0].Type.Elem)
	}
	return result
}

func (r *reader) compute(name string, args []*ir.Value) *ir.Value {
	take := func(n int) { r.expect(len(args), n, "operands") }
	code, isBinary := binaries()[name]
	switch {
	case isBinary:
		take(2)
		return r.Binary(code, args[0], args[1])
	case name == "constant":
		return r.constant()
	case slices.Contains(conversions, name):
		take(1)
		return r.convert(args[0], r.scalarOf(r.op.lastType()))
	case name == "bitcast":
		take(1)
		return r.Bitcast(args[0], r.scalarOf(r.op.lastType()))
	case name == "select":
		take(3)
		return r.Choose(args[0], args[1], args[2])
	case name == "negf":
		take(1)
		return r.Unary(ir.Negate, args[0])
	case name == "ceildivsi":
		take(2)
		sum := r.Binary(ir.Plus, args[0], args[1])
		return r.Binary(ir.Quotient, r.Binary(ir.Minus, sum, r.number("1", sum.Type.Elem)), args[1])
	case name == "absf" || name == "absi":
		take(1)
		return r.Binary(ir.Greatest, args[0], r.Unary(ir.Negate, args[0]))
	case name == "fma":
		take(3)
		return r.Binary(ir.Plus, r.Binary(ir.Times, args[0], args[1]), args[2])
	}
	r.unknown()
	return nil
}
