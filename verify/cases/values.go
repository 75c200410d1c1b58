package cases

import (
	"io"
	"math"
	"slices"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/opkiln/opkiln/verify/cases/schema"
)

// A field is one of a tensor's value_* fields. The lowest that is not empty holds the tensor's data.
type field uint8

const (
	valueH field = iota
	valueF
	valueI
	valueL
	valueUI
	valueUL
	numFields
)

var fields = [numFields]struct {
	name     string
	number   protowire.Number
	wireType protowire.Type
}{
	valueH:  {"value_h", 9, protowire.BytesType},
	valueF:  {"value_f", 7, protowire.Fixed32Type},
	valueI:  {"value_i", 8, protowire.VarintType},
	valueL:  {"value_l", 17, protowire.VarintType},
	valueUI: {"value_ui", 18, protowire.VarintType},
	valueUL: {"value_ul", 19, protowire.VarintType},
}

func fieldNamed(name []byte) (field, bool) {
	for f := range numFields {
		if string(name) == f.String() {
			return f, true
		}
	}
	return 0, false
}

func fieldNumbered(number protowire.Number) (field, bool) {
	for f := range numFields {
		if number == f.number() {
			return f, true
		}
	}
	return 0, false
}

func (f field) String() string           { return fields[f].name }
func (f field) number() protowire.Number { return fields[f].number }
func (f field) wireType() protowire.Type { return fields[f].wireType }
func (f field) kind() protoreflect.Kind  { return f.descriptor().Kind() }

func (f field) descriptor() protoreflect.FieldDescriptor {
	return (*schema.Tensor)(nil).ProtoReflect().Descriptor().Fields().ByNumber(f.number())
}

// normalize cuts a word to the width of an integer field.
func (f field) normalize(w uint64) uint64 {
	switch f {
	case valueI:
		return uint64(int32(w))
	case valueUI:
		return uint64(uint32(w))
	default:
		return w
	}
}

func floatWord(x float64) uint64 { return uint64(math.Float32bits(float32(x))) }
func wordFloat(w uint64) float32 { return math.Float32frombits(uint32(w)) }

// columns are the values of one tensor, by field.
type columns [numFields]column

// A column is the values of one field, as blocks that can be decoded in any order.
type column struct {
	count  int
	blocks []block
}

// A block is a few thousand values at most, still in the case file or in a tensor.
type block struct {
	first, count int
	decode       func(file io.ReaderAt, into *batch) error
}

func (c *column) add(count int, decode func(io.ReaderAt, *batch) error) {
	c.blocks = append(c.blocks, block{c.count, count, decode})
	c.count += count
}

// adopt moves the values that t holds to the end of the columns.
func (cs *columns) adopt(t *schema.Tensor) {
	m := t.ProtoReflect()
	for f := range numFields {
		if !m.Has(f.descriptor()) {
			continue
		}
		var held batch
		held.appendList(f, m.Get(f.descriptor()).List())
		m.Clear(f.descriptor())
		cs[f].add(held.len(), func(_ io.ReaderAt, b *batch) error {
			b.words, b.texts = append(b.words, held.words...), append(b.texts, held.texts...)
			return nil
		})
	}
}

// A batch holds the values of one block.
type batch struct {
	words []uint64 // numbers: the bits of a float32, or an integer in two's complement
	texts [][]byte // the strings of value_h

	raw, encoded []byte // scratch
	floats       []float32
}

var batches = sync.Pool{New: func() any { return new(batch) }}

// use decodes the block, and lends f the values.
func (k block) use(file io.ReaderAt, f func(*batch) error) error {
	b := batches.Get().(*batch)
	defer batches.Put(b)
	b.words, b.texts = b.words[:0], b.texts[:0]
	if err := k.decode(file, b); err != nil {
		return err
	}
	if b.len() != k.count {
		return errChanged
	}
	return f(b)
}

// each lends f the values of each block in turn.
func (c *column) each(file io.ReaderAt, f func(*batch) error) error {
	for _, k := range c.blocks {
		if err := k.use(file, f); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) len() int { return len(b.words) + len(b.texts) }

func (b *batch) appendList(f field, list protoreflect.List) {
	for i := range list.Len() {
		switch v := list.Get(i); f {
		case valueH:
			b.texts = append(b.texts, []byte(v.String()))
		case valueF:
			b.words = append(b.words, floatWord(v.Float()))
		case valueI, valueL:
			b.words = append(b.words, uint64(v.Int()))
		default:
			b.words = append(b.words, v.Uint())
		}
	}
}

// resize returns n elements of any content, in s if they fit.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
