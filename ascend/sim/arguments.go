package sim

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
)

// A Buffer is memory that a kernel sees as GM, and changes in place.
type Buffer struct {
	DType tensor.DType // that of the parameter, unless the parameter points to uint8
	Bytes []byte
	Fresh bool // its contents are arbitrary, so the kernel must write what it reads
}

// Input returns data as a Buffer that the kernel may read and write.
func Input[T tensor.Element | ir.Narrow](data []T) Buffer {
	return Buffer{DType: ir.DTypeOf[T](), Bytes: memory.Cast[byte](data)}
}

// Output returns data as a fresh Buffer: a result, or a workspace.
func Output[T tensor.Element | ir.Narrow](data []T) Buffer {
	b := Input(data)
	b.Fresh = true
	return b
}

// Fresh is Output for a contiguous tensor.
func Fresh(t *tensor.Tensor) Buffer { return Buffer{DType: t.DType(), Bytes: t.Bytes(), Fresh: true} }

// bind puts the arguments into the registers with which each core starts.
func (m *machine) bind(args []any) error {
	if len(args) != len(m.kernel.Params) {
		return fmt.Errorf("takes %d arguments, not %d", len(m.kernel.Params), len(args))
	}
	for i, param := range m.kernel.Params {
		var err error
		if r := &m.program.initial[param.ID]; param.Type.Kind == ir.PointerKind {
			r.view, err = m.attach(param, args[i])
		} else if r.words, err = Words(param.Type, args[i]); err == nil {
			r.bits = r.words[0]
		}
		if err != nil {
			return fmt.Errorf("argument %d, %s: %w", i+1, param.Name, err)
		}
	}
	return nil
}

// attach returns an argument in GM. Arguments with the same bytes share their shadow.
func (m *machine) attach(param *ir.Value, arg any) (view, error) {
	if list, isList := arg.(List); isList {
		return m.attachList(param, list)
	}
	b, ok := arg.(Buffer)
	if t, isTensor := arg.(*tensor.Tensor); isTensor && t != nil && t.IsContiguous() && t.Device() == nil {
		b, ok = Buffer{DType: t.DType(), Bytes: t.Bytes()}, true
	}
	if !ok {
		return view{}, fmt.Errorf("expected a sim.Buffer or a contiguous tensor, got %T", arg)
	}
	if want := param.Type.Elem; want != b.DType && want != tensor.Uint8 {
		return view{}, fmt.Errorf("expected %v, got %v", want, b.DType)
	}
	mem := &storage{kind: ir.GM, bytes: b.Bytes, shadow: shadow{preset: !b.Fresh}}
	for _, other := range m.globals {
		if !memory.Overlap(other.bytes, b.Bytes) {
			continue
		}
		if len(other.bytes) != len(b.Bytes) || &other.bytes[0] != &b.Bytes[0] {
			return view{}, errors.New("overlaps part of an earlier argument")
		}
		mem = other
		mem.preset = mem.preset || !b.Fresh
	}
	m.globals = append(m.globals, mem)
	return (&buffer{storage: mem, hi: len(b.Bytes), name: param.Name}).view(param.Type.Elem), nil
}

// Packed is a number or a tiling as the bits of its scalars, for a caller that has no Go type for it.
type Packed []uint64

// Words returns the bits of each scalar in an argument that is a number or a tiling of type t.
func Words(t ir.Type, arg any) ([]uint64, error) {
	packed, ok := arg.(Packed)
	if !ok {
		return flatten(t, reflect.ValueOf(arg))
	}
	if want := countScalars(t); len(packed) != want {
		return nil, fmt.Errorf("has %d scalars, not %d", want, len(packed))
	}
	return packed, nil
}

func countScalars(t ir.Type) (n int) {
	for _, field := range t.Fields {
		n += countScalars(field.Type)
	}
	return max(n, 1)
}

func flatten(t ir.Type, v reflect.Value) ([]uint64, error) {
	if v = reflect.Indirect(v); !v.IsValid() || !v.CanInterface() {
		return nil, errors.New("is missing")
	}
	if t.Fields == nil {
		bits, err := ir.Literal(t.Elem, v.Interface())
		return []uint64{bits}, err
	}
	var words []uint64
	for i, field := range t.Fields {
		path := field.Name
		if t.Kind == ir.ArrayKind {
			path = fmt.Sprintf("[%d]", i)
		}
		part := follow(v, path)
		if t.API != nil && part.Kind() == reflect.Interface && part.IsNil() {
			words = append(words, field.Default)
			continue
		}
		more, err := flatten(field.Type, part)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		words = append(words, more...)
	}
	return words, nil
}

// follow returns the part of v at a path such as "shape[2]", whatever the case of its names, or else the zero Value.
func follow(v reflect.Value, path string) reflect.Value {
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		index, err := strconv.Atoi(step)
		switch {
		case err == nil && (v.Kind() == reflect.Array || v.Kind() == reflect.Slice) && index < v.Len():
			v = v.Index(index)
		case err != nil && v.Kind() == reflect.Struct:
			v = v.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, step) })
		default:
			return reflect.Value{}
		}
	}
	return v
}
