package cases

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

// WithData returns a copy of c that stores the given inputs, and the given outputs as its baseline.
// It refers to the tensors' memory rather than copy it.
//
// Inputs are laid out as c describes them, and formats is what loading them returned, or nil.
// Outputs may have any strides. Entries for null tensors are ignored.
func (c *Case) WithData(inputs []*tensor.Tensor, formats []numfmt.Fixed, outputs []*tensor.Tensor) (*Case, error) {
	if len(inputs) != len(c.Inputs) || len(outputs) != len(c.Outputs) {
		return nil, c.wrap(fmt.Errorf("got %d inputs and %d outputs to store, expected %d and %d", len(inputs), len(outputs), len(c.Inputs), len(c.Outputs)))
	}
	data := [...][]*tensor.Tensor{input: inputs, output: outputs}
	stored, err := c.rewrite(func(t *Tensor, m *schema.Tensor) ([]byte, error) {
		if t.role == input && t.position < len(formats) && formats[t.position].Bits > 0 {
			f := formats[t.position]
			m.Position, m.Scale, m.Offset = new(int32(f.Position)), new(cmp.Or(f.Scale, 1)), new(int32(f.Offset))
		}
		return t.bytesOf(data[t.role][t.position])
	})
	if err != nil {
		return nil, err
	}
	stored.Node.Device = schema.Device_GENERATOR_CPU.Enum()
	if p := stored.Node.TestParam; p != nil {
		p.BaselineDevice = schema.Device_GENERATOR_CPU.Enum()
	}
	return stored, nil
}

// WithInputs returns a copy of c that stores the given inputs, laid out as c describes them.
// It refers to the tensors' memory rather than copy it. An input whose entry is nil stays as it is.
func (c *Case) WithInputs(inputs []*tensor.Tensor) (*Case, error) {
	if len(inputs) != len(c.Inputs) {
		return nil, c.wrap(fmt.Errorf("got %d inputs to store, expected %d", len(inputs), len(c.Inputs)))
	}
	return c.rewrite(func(t *Tensor, m *schema.Tensor) ([]byte, error) {
		if t.role == output || inputs[t.position] == nil {
			m.Path = t.Message.Path
			return nil, nil
		}
		return t.bytesOf(inputs[t.position])
	})
}

// bytesOf returns what a case stores of data: an input's span, or an output's elements in order.
func (t *Tensor) bytesOf(data *tensor.Tensor) ([]byte, error) {
	if data == nil || data.DType() != t.DType || !slices.Equal(data.Shape(), t.Shape) || t.role == input && data.Span() != t.Span {
		return nil, fmt.Errorf("cannot store %v, expected %s%v with the case's strides", data, t.DType, t.Shape)
	}
	if t.role == input {
		return data.Bytes(), nil
	}
	dense, err := gather(nil, data)
	if err != nil {
		return nil, err
	}
	return dense.Bytes(), nil
}

// Inlined returns a copy of c that holds the content of its data files, and names none.
func (c *Case) Inlined(cx *compute.Context) (*Case, error) {
	return c.rewrite(func(t *Tensor, _ *schema.Tensor) ([]byte, error) {
		if t.Origin != FromFile || t.Len == 0 {
			return nil, nil
		}
		if t.role == input {
			return t.loadFile(nil)
		}
		baseline, err := t.loadBaselineFile(cx, nil)
		if err != nil {
			return nil, err
		}
		return baseline.Bytes(), nil
	})
}

// rewrite copies c without its paths. For each tensor that is not null, edit may change the copy's
// message, and may return data to replace the values.
func (c *Case) rewrite(edit func(t *Tensor, m *schema.Tensor) ([]byte, error)) (*Case, error) {
	node := proto.CloneOf(c.Node)
	messages := slices.Concat(node.Input, node.Output)
	var values index
	for i, t := range c.tensors() {
		messages[i].Path = nil
		kept := t.values
		if !t.Null {
			data, err := edit(t, messages[i])
			if err != nil {
				return nil, t.wrap(err)
			}
			if len(data) > 0 {
				kept = columnsOf(t.DType, data)
			}
		}
		values[t.role] = append(values[t.role], kept)
	}
	return (&Case{Path: c.Path, Node: node, options: c.options, source: c.source}).bind(&values)
}

func (c *Case) tensors() []*Tensor { return slices.Concat(c.Inputs, c.Outputs) }

// columnsOf presents raw elements as values, in the field that every reader accepts for their type.
func columnsOf(dtype tensor.DType, data []byte) *columns {
	const valuesPerBlock = 8192
	f, size := encodings(dtype)[0], scalarSize(dtype)
	planes := [][]byte{data}
	if dtype == tensor.Int31 { // value_i has the high halves first
		planes = [][]byte{data[len(data)/2:], data[:len(data)/2]}
	}
	signed := f == valueI && dtype.Part() != tensor.Float16
	values := new(columns)
	for _, plane := range planes {
		for raw := range slices.Chunk(plane, valuesPerBlock*size) {
			values[f].add(len(raw)/size, func(_ io.ReaderAt, b *batch) error {
				b.words = resize(b.words, len(raw)/size)
				if signed {
					widen[int8, int16, int32](b.words, raw, size)
				} else {
					widen[uint8, uint16, uint32](b.words, raw, size)
				}
				return nil
			})
		}
	}
	return values
}

// widen is the reverse of storeWords, by way of the given types for 1, 2 and 4 bytes.
func widen[One, Two, Four integer](words []uint64, raw []byte, size int) {
	switch size {
	case 1:
		convertIntegers(words, memory.Cast[One](raw))
	case 2:
		convertIntegers(words, memory.Cast[Two](raw))
	case 4:
		convertIntegers(words, memory.Cast[Four](raw))
	default:
		copy(words, memory.Cast[uint64](raw))
	}
}
