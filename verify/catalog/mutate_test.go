package catalog

import (
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/tensor"
)

var (
	absurdFloats = []float64{
		math.NaN(), math.Inf(1), math.Inf(-1), 0, -1, 1, 1e-30, 1e-42, 3000, 6e4, -6e4, 1e6, 3e9, -3e9, 1e19, -1e19, 3e38, -3e38, 1e308,
	}
	absurdIntegers = []int64{
		-2, -1, 0, 1, 2, 3, 9, 100, 1<<16 + 1, 1 << 30, math.MaxInt32, math.MinInt32, 1 << 32, 1 << 62, math.MaxInt64, math.MinInt64,
	}
)

// A mutant is a generated call that has been spoiled. Its tensors are row-major.
type mutant struct {
	*Call
	r       tensortest.Rand
	changes []string
	scratch *compute.Scratch
}

func newMutant(valid *Call, seed int, scratch *compute.Scratch) *mutant {
	c := *valid
	c.Node, c.In, c.Out = proto.CloneOf(c.Node), slices.Clone(c.In), slices.Clone(c.Out)
	m := &mutant{Call: &c, r: tensortest.NewRand(seed), scratch: scratch}
	for _, in := range m.tensors(c.In) {
		*in = rowMajor(*in)
	}
	for range 1 + m.r.IntN(2) {
		tensortest.Pick(m.r, m.spoilValues, m.spoilValues, m.spoilValues, m.spoilParameter, m.spoilParameter, m.spoilSizes, m.spoilSizes, m.spoilTensor)()
	}
	return m
}

func (m *mutant) note(format string, args ...any) {
	m.changes = append(m.changes, fmt.Sprintf(format, args...))
}

// tensors returns the places of those that the call has.
func (m *mutant) tensors(lists ...[]*tensor.Tensor) (places []**tensor.Tensor) {
	for _, list := range lists {
		for i := range list {
			if list[i] != nil {
				places = append(places, &list[i])
			}
		}
	}
	return places
}

// spoilValues puts an absurd value in one element of an input, in a column, or in all.
func (m *mutant) spoilValues() {
	inputs := m.tensors(m.In)
	if len(inputs) == 0 {
		return
	}
	t := *tensortest.Pick(m.r, inputs...)
	if t.Len() == 0 {
		return
	}
	step := tensortest.Pick(m.r, 1, t.Len(), t.Len(), t.Len()/strided.Count(t.Shape()[:max(t.Rank()-1, 0)]))
	first, size := m.r.IntN(step), t.DType().Size()
	value := make([]byte, size)
	if t.DType().Part().IsFloat() {
		v := tensortest.Pick(m.r, absurdFloats...)
		tensor.Encode(value, t.DType().Part(), []float64{v})
		m.note("%v has %v at %d + %d·i", t, v, first, step)
	} else {
		v := tensortest.Pick(m.r, absurdIntegers...)
		tensor.Encode(value, t.DType(), []int64{v})
		m.note("%v has %v at %d + %d·i", t, v, first, step)
	}
	for i := first; i < t.Len(); i += step {
		copy(t.Bytes()[i*size:], value)
	}
}

// A parameter is a number in a case's parameters.
type parameter struct {
	field protoreflect.FieldDescriptor
	value protoreflect.Value
	set   func(protoreflect.Value)
}

func (m *mutant) parameters() (all []parameter) {
	var visit func(message protoreflect.Message)
	visit = func(message protoreflect.Message) {
		for i := range message.Descriptor().Fields().Len() {
			switch field := message.Descriptor().Fields().Get(i); {
			case field.IsList():
				for k, list := 0, message.Get(field).List(); k < list.Len(); k++ {
					all = append(all, parameter{field, list.Get(k), func(v protoreflect.Value) { list.Set(k, v) }})
				}
			case field.Message() == nil:
				all = append(all, parameter{field, message.Get(field), func(v protoreflect.Value) { message.Set(field, v) }})
			case message.Has(field):
				visit(message.Get(field).Message())
			}
		}
	}
	m.Node.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		if string(field.Name()) == m.Op.Params {
			visit(value.Message())
		}
		return true
	})
	return all
}

func (m *mutant) spoilParameter() {
	if all := m.parameters(); len(all) > 0 {
		m.setParameter(tensortest.Pick(m.r, all...), tensortest.Pick(m.r, absurdIntegers...), tensortest.Pick(m.r, absurdFloats...))
	}
}

func (m *mutant) setParameter(p parameter, integer int64, float float64) {
	var value any
	switch old := p.value.Interface().(type) {
	case bool:
		value = !old
	case int32:
		value = int32(min(max(integer, math.MinInt32), math.MaxInt32))
	case uint32:
		value = uint32(integer)
	case int64:
		value = integer
	case float32:
		value = float32(float)
	case float64:
		value = float
	case protoreflect.EnumNumber:
		values := p.field.Enum().Values()
		value = values.Get(m.r.IntN(values.Len())).Number()
	default:
		return
	}
	p.set(protoreflect.ValueOf(value))
	m.note("%s is %v", p.field.Name(), value)
}

// spoilSizes makes some sizes 0 or 1, and then others huge if only empty tensors have them.
func (m *mutant) spoilSizes() {
	all := m.tensors(m.In, m.Out)
	for step := range tensortest.Pick(m.r, 1, 2, 8, 8) {
		shape := (*tensortest.Pick(m.r, all...)).Shape()
		if len(shape) == 0 {
			continue
		}
		from := tensortest.Pick(m.r, shape...)
		holdsData := func(t **tensor.Tensor) bool { return (*t).Len() > 0 && slices.Contains((*t).Shape(), from) }
		switch {
		case from == 0:
		case !slices.ContainsFunc(all, holdsData):
			m.replaceSize(from, tensortest.Pick(m.r, 1<<29, math.MaxInt32, 1<<40))
		case step < 2:
			m.replaceSize(from, tensortest.Pick(m.r, 0, 0, 0, 1))
		}
	}
}

// replaceSize changes a size wherever it occurs, so that shapes and parameters are still likely to fit each other.
func (m *mutant) replaceSize(from, to int) {
	m.note("the size %d is %d", from, to)
	for _, t := range m.tensors(m.In, m.Out) {
		shape := slices.Clone((*t).Shape())
		for i := range shape {
			if shape[i] == from {
				shape[i] = to
			}
		}
		refit(t, (*t).DType(), shape)
	}
	for _, p := range m.parameters() {
		if p.value.Interface() == any(int32(from)) {
			m.setParameter(p, int64(to), 0)
		}
	}
}

// spoilTensor gives one tensor another rank, size or dtype.
func (m *mutant) spoilTensor() {
	t := tensortest.Pick(m.r, m.tensors(m.In, m.Out)...)
	before, dtype, shape := *t, (*t).DType(), slices.Clone((*t).Shape())
	switch change := m.r.IntN(4); {
	case change == 0 || len(shape) == 0:
		dtype = tensortest.Pick(m.r, tensor.Float16, tensor.Float64, tensor.Int32, tensor.Int64, tensor.Bool)
	case change == 1:
		shape = shape[:m.r.IntN(len(shape))]
	default:
		axis := m.r.IntN(len(shape))
		shape[axis] = tensortest.Pick(m.r, 0, shape[axis]/2, shape[axis]+1)
	}
	refit(t, dtype, shape)
	m.note("%v is %v", before, *t)
}

// refit keeps a tensor's leading bytes, or all of it if the new one would be too large.
func refit(t **tensor.Tensor, dtype tensor.DType, shape []int) {
	const mostElements = 1 << 22
	elements := 1.0
	for _, size := range shape {
		elements *= float64(size)
	}
	if elements > mostElements {
		return
	}
	if fitted, err := tensor.New(dtype, shape...); err == nil {
		if dtype == (*t).DType() {
			copy(fitted.Bytes(), (*t).Bytes())
		}
		*t = fitted
	}
}
