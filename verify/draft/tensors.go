package draft

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

// A Tensor is an input or output of a case being drawn.
type Tensor struct {
	// Message takes what else there is to say, such as a fixed-point format.
	Message *schema.Tensor
	// Values are an input's, rounded and in row-major order. A generator may read them.
	Values []float64

	dtype          tensor.DType // Invalid if null
	shape, strides []int
	repeats        int     // the axis along which the values repeat, or -1
	model          *Tensor // whose strides it takes
	contiguous     bool
	exact          bool
}

// Input adds an input and fills it.
func (g *Case) Input(name string, dtype tensor.DType, shape []int, v Values) *Tensor {
	t := g.Data(name, dtype, shape, g.Draw(name, dtype, scalars(dtype, shape), v))
	if g.strided && len(t.Values) > 1 && len(shape) > 0 && g.Chance(name+" repeats", 0.15) {
		t.repeats = len(shape) - 1 - g.Int(name+" repeats along", 0, len(shape)-1)
		inner := scalars(dtype, shape[t.repeats+1:])
		for block := range slices.Chunk(t.Values, inner*shape[t.repeats]) {
			for at := inner; at < len(block); at += inner {
				copy(block[at:], block[:inner])
			}
		}
	}
	return t
}

// Data adds an input with the given values, in row-major order. A complex element takes two.
func (g *Case) Data(name string, dtype tensor.DType, shape []int, values []float64) *Tensor {
	t := newTensor(name, dtype, shape)
	if want := scalars(dtype, shape); len(values) != want {
		g.Check(fmt.Errorf("input %s has %d values, expected %d", name, len(values), want))
	}
	t.Values = Round(dtype, slices.Clone(values))
	g.inputs, g.Node.Input = append(g.inputs, t), append(g.Node.Input, t.Message)
	return t
}

// Null adds an input that only keeps a position.
func (g *Case) Null() {
	g.Data("NULL", tensor.Float32, []int{0}, nil).dtype = tensor.Invalid
}

// Output adds an output. One that overwrites an input, by the operator's traits, gets that input's strides.
func (g *Case) Output(name string, dtype tensor.DType, shape []int) *Tensor {
	t := newTensor(name, dtype, shape)
	g.outputs, g.Node.Output = append(g.outputs, t), append(g.Node.Output, t.Message)
	return t
}

func newTensor(name string, dtype tensor.DType, shape []int) *Tensor {
	return &Tensor{dtype: dtype, shape: slices.Clone(shape), repeats: -1, Message: &schema.Tensor{
		Id: &name, Shape: cases.ShapeOf(shape, nil), Layout: schema.TensorLayout_LAYOUT_ARRAY.Enum(), Dtype: cases.DataType(dtype).Enum(),
	}}
}

// As tags the tensor with the layout that its shape already has.
func (t *Tensor) As(layout schema.TensorLayout) *Tensor {
	t.Message.Layout = &layout
	return t
}

// NHWC is As for the usual layout of images.
func (t *Tensor) NHWC() *Tensor { return t.As(schema.TensorLayout_LAYOUT_NHWC) }

// Contiguous keeps the tensor from getting strides.
func (t *Tensor) Contiguous() *Tensor {
	t.contiguous = true
	return t
}

// LaidOutAs gives an output the strides of an input of its shape. They may be 0.
func (t *Tensor) LaidOutAs(input *Tensor) *Tensor {
	t.model = input
	return t
}

// ExactIf marks an output that this case does not round, though the operator may in others.
func (t *Tensor) ExactIf(exact bool) *Tensor {
	t.exact = exact
	return t
}

// scalars counts the values of a tensor: two for each complex element.
func scalars(dtype tensor.DType, shape []int) int {
	n := dtype.Size() / dtype.Part().Size()
	for _, size := range shape {
		n *= size
	}
	return n
}
