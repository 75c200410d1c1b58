package ascend

import (
	"strings"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// DumpTensor waits for every pipe, and prints the first n elements of t under a number of your choice.
// A ShapeInfo may follow, by which they are nested.
func DumpTensor[T Element](t Tensor[T], desc, n Value, shape ...Value) {
	if t == nil {
		fail("DumpTensor: the tensor is nil")
	}
	t.traced().k.overload("DumpTensor", []Value{t, desc, n}, shape...)
}

// Printf prints scalars with %d, %i, %u, %x and %f, pointers with %p, and Go strings with %s.
func (k *Builder) Printf(format string, values ...Value) { k.print(ir.Printf, nil, format, values) }

// Assert prints a message and stops the kernel unless the condition holds. A build with NDEBUG drops it.
func (k *Builder) Assert(condition Value, format string, values ...Value) {
	k.print(ir.Assert, []Value{condition}, format, values)
}

// Trap stops the kernel.
func (k *Builder) Trap() { k.call(ir.Trap) }

// CheckLocalMemoryIA sets or clears one of four watchpoints in UB. An access that it covers stops the kernel.
func (k *Builder) CheckLocalMemoryIA(params CheckLocalMemoryIAParam) {
	k.call(ir.CheckLocalMemoryIA, params)
}

func (k *Builder) print(call *ir.Call, args []Value, format string, values []Value) {
	var types []ir.Type
	format = ir.Conversions().ReplaceAllStringFunc(format, func(conversion string) string {
		if conversion == "%%" || len(values) == 0 {
			return conversion
		}
		x, verb := values[0], conversion[len(conversion)-1]
		values = values[1:]
		if text, ok := x.(string); ok && verb == 's' {
			return strings.ReplaceAll(text, "%", "%%")
		}
		args, types = append(args, x), append(types, printedType(x, verb))
		return conversion
	})
	for _, unused := range values {
		types = append(types, typeOf(unused))
	}
	form, err := call.WithFormat(format, types...)
	if err != nil {
		fail("%s: %v", call.Name, err)
	}
	k.call(form, args...)
}

// printedType gives a Go number the type that suits its verb.
func printedType(x Value, verb byte) ir.Type {
	if _, ok := x.(symbolic); ok {
		return typeOf(x)
	}
	switch verb {
	case 'f':
		return ir.ScalarOf(tensor.Float32)
	case 'd', 'i':
		return ir.ScalarOf(tensor.Int64)
	}
	return ir.ScalarOf(tensor.Uint64)
}
