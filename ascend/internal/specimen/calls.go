// Package specimen makes seeded kernels for the tests of passes that must take any kernel.
package specimen

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/internal/cpp"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// The search for a call's arguments starts with what suits most calls, and widens after so many attempts.
const (
	withCubeKernels = 20
	withIntegers    = 50
	attempts        = 1000
)

// Call returns a kernel that makes the call with arbitrary arguments, and a chip that accepts it.
// It is well formed, but not meant to run.
func Call(name string, call *ir.Call, seed uint64) (k *ir.Kernel, chip *ir.Chip, err error) {
	random := rand.New(rand.NewPCG(seed, 0))
	for _, chip := range ir.Chips {
		if chip.Admits(call) != nil || slices.ContainsFunc(call.Operands, func(o ir.Operand) bool { return o.Of != nil && !chip.In(o.Of.Chips) }) {
			continue
		}
		for attempt := range attempts {
			kind := ir.Mix
			if attempt > withCubeKernels && attempt%2 == 0 || chip.Calls != nil {
				kind = ir.Cube
			}
			k, err = ir.Build(name, kind, ir.Pos{File: "specimen.go", Line: 1}, func(b *ir.Builder) {
				m := newMaker(b, random, chip)
				m.goal = call
				if attempt > withIntegers {
					m.free = append(m.free, tensor.Uint8, tensor.Int16, tensor.Uint16, tensor.Int32, tensor.Uint32)
				}
				m.call(call)
			})
			if err == nil {
				err = k.Check(chip)
			}
			if err == nil {
				return k, chip, nil
			}
		}
	}
	return nil, nil, fmt.Errorf("no arguments found for %s: %w", call.Signature(), err)
}

// A maker draws the arguments of calls.
type maker struct {
	*ir.Builder
	*rand.Rand
	chip    *ir.Chip
	goal    *ir.Call  // the call under test; the others only make its arguments
	number  *ir.Value // a parameter, from which other scalars are converted
	objects map[*table.Type]*ir.Value
	free    []tensor.DType // for the elements that a call does not list
}

func newMaker(b *ir.Builder, random *rand.Rand, chip *ir.Chip) *maker {
	return &maker{
		Builder: b, Rand: random, chip: chip, number: b.Param("n", ir.ScalarOf(tensor.Int32)),
		objects: map[*table.Type]*ir.Value{}, free: []tensor.DType{tensor.Float16, tensor.Float32},
	}
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

var positions = []api.TPosition{api.VecIn, api.VecOut, api.VecCalc, api.A1, api.A2, api.B2, api.CO1, api.C2, api.C2PIPE2GM, api.TSCM}

func (m *maker) call(call *ir.Call) *ir.Value {
	if call.Name == "Matmul" {
		return m.matmul(call)
	}
	elems := []tensor.DType{pick(m.Rand, m.free), pick(m.Rand, m.free), pick(m.Rand, m.free)}
	if call.Types != nil {
		elems[ir.T] = pick(m.Rand, call.Types)
	}
	if call.Pairs != nil {
		pair := pick(m.Rand, call.Pairs)
		copy(elems, pair[:])
	}
	var route *ir.Route
	if call.Routes != nil {
		route = &call.Routes[m.IntN(len(call.Routes))]
	}
	args := make([]*ir.Value, len(call.Operands))
	for i, o := range call.Operands {
		switch {
		case route == nil || o.In != nil:
		case o.Access&ir.Writes != 0:
			o.In = []ir.Memory{route.To}
		case o.Access&ir.Reads != 0:
			o.In = []ir.Memory{route.From}
		}
		args[i] = m.argument(&o, elems[o.Var])
	}
	if call.Result == nil {
		return m.Invoke(call, tensor.Invalid, args...)
	}
	result := m.Invoke(call, elems[call.Result.Var], args...)
	if !cpp.Declares(call) { // an emitter keeps a declaration even if it has no use
		m.observe(result)
	}
	return result
}

// observe gives a result a use, so that no emitter drops it.
func (m *maker) observe(v *ir.Value) {
	switch v.Type.Kind {
	case ir.ScalarKind:
		m.Invoke(ir.GlobalSetValue, tensor.Invalid, m.Invoke(ir.NewGlobal, tensor.Float32), m.number, m.Convert(v, tensor.Float32))
	case ir.PointerKind:
		m.Invoke(ir.SetGlobalBuffer, tensor.Invalid, m.Invoke(ir.NewGlobal, v.Type.Elem), v)
	case ir.LocalKind:
		m.Invoke(ir.LocalGetSize, tensor.Invalid, v)
	case ir.GlobalKind:
		m.Invoke(ir.GlobalGetSize, tensor.Invalid, v)
	case ir.StructKind, ir.ArrayKind:
		m.observe(m.Member(v, 0))
	}
}

func (m *maker) argument(o *ir.Operand, elem tensor.DType) *ir.Value {
	switch o.Kind {
	case ir.ObjectKind:
		return m.object(o.Of)
	case ir.TypeKind:
		return ir.TypeArgument(elem)
	case ir.ArrayKind:
		items := make([]*ir.Value, max(o.Len, 2))
		for i := range items {
			items[i] = m.argument(o.Items(), elem)
		}
		return m.Construct(ir.ArrayOf(items[0].Type, len(items)), items)
	}
	return m.value(o.ValueType(elem), o)
}

func (m *maker) object(class *table.Type) *ir.Value {
	if m.objects[class] == nil {
		makers := slices.DeleteFunc(ir.Calls(), func(c *ir.Call) bool {
			return c.Result == nil || c.Result.Of != class && (class.Name != "TQueBind" || c != ir.NewQue)
		})
		m.objects[class] = m.call(pick(m.Rand, makers))
	}
	return m.objects[class]
}

func (m *maker) value(t ir.Type, o *ir.Operand) *ir.Value {
	switch t.Kind {
	case ir.ScalarKind:
		return m.scalar(t.Elem, o.IsStatic())
	case ir.EnumKind:
		offered := slices.DeleteFunc(slices.Clone(t.API.Enumerators), func(e table.Enumerator) bool { return !m.chip.In(e.Chips) })
		return &ir.Value{Type: t, Bits: uint64(pick(m.Rand, offered).Value)}
	case ir.PointerKind:
		if o.Var == ir.AnyElem {
			t.Elem = tensor.Uint8
		}
		return m.Param("pointer", t)
	case ir.StructKind:
		return m.structure(t, o)
	}
	if t.Kind == ir.GlobalKind || t.Kind == ir.TensorKind && (slices.Contains(o.In, ir.GM) || o.In == nil && m.IntN(2) == 0) {
		return m.Invoke(ir.NewGlobal, t.Elem)
	}
	places := slices.DeleteFunc(slices.Clone(positions), func(p api.TPosition) bool { return o.In != nil && !slices.Contains(o.In, ir.MemoryAt(p)) })
	if len(places) == 0 {
		m.Fail("a LocalTensor cannot lie in %v", o.In)
	}
	return m.Invoke(ir.NewLocalAt, t.Elem, ir.Enumerator(pick(m.Rand, places)), ir.Constant(tensor.Uint32, 0), ir.Constant(tensor.Uint32, 256))
}

func (m *maker) scalar(t tensor.DType, static bool) *ir.Value {
	if !static && m.IntN(2) == 0 {
		return m.Convert(m.number, t)
	}
	bits, _ := ir.ConvertScalar(t, tensor.Int32, m.Uint64N(2))
	return ir.Constant(t, bits)
}

// structure sets none, some or all of a struct's fields.
func (m *maker) structure(t ir.Type, o *ir.Operand) *ir.Value {
	fields, share := make([]*ir.Value, len(t.Fields)), m.IntN(4)
	for i, f := range t.Fields {
		if leaf := t.API.Leaves[i]; f.Type.IsTensor() || m.IntN(3) < share && m.chip.In(leaf.Chips) && leaf.Scalar != table.Handle {
			fields[i] = m.value(f.Type, o)
		}
	}
	return m.Construct(t, fields)
}

// Type returns a kernel that passes an arbitrary value of a struct or an enumeration to Keep, a function
// that its reader has to declare.
func Type(name string, record *table.Type, seed uint64) (*ir.Kernel, error) {
	operand := ir.Operand{Name: "value", Kind: ir.StructKind, Of: record}
	if record.Kind == table.Enum {
		operand.Kind = ir.EnumKind
	}
	return ir.Build(name, ir.Mix, ir.Pos{File: "specimen.go", Line: 1}, func(b *ir.Builder) {
		m := newMaker(b, rand.New(rand.NewPCG(seed, 0)), ChipOf(record))
		m.call(&ir.Call{Name: "Keep", Cpp: "Keep($value)", Operands: []ir.Operand{operand}})
	})
}

// ChipOf returns the first chip that takes the type.
func ChipOf(record *table.Type) *ir.Chip {
	return ir.Chips[slices.IndexFunc(ir.Chips, func(chip *ir.Chip) bool { return chip.In(record.Chips) })]
}
