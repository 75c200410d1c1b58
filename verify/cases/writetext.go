package cases

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A printer writes the text format. The library's own printer varies its spacing on purpose.
type printer struct {
	w       *bufio.Writer
	file    io.ReaderAt
	tensors map[proto.Message]*Tensor
	out     []byte // not yet written
}

func (c *Case) encodeText(w *bufio.Writer, file io.ReaderAt) error {
	p := printer{w: w, file: file, tensors: map[proto.Message]*Tensor{}}
	for _, t := range c.tensors() {
		p.tensors[t.Message] = t
	}
	if err := p.message(c.Node.ProtoReflect(), ""); err != nil {
		return err
	}
	return p.flush()
}

func (p *printer) flush() error {
	_, err := p.w.Write(p.out)
	p.out = p.out[:0]
	return err
}

func (p *printer) message(m protoreflect.Message, indent string) error {
	for _, f := range populated(m) {
		for _, v := range elements(m, f) {
			p.out = append(append(p.out, indent...), f.TextName()...)
			if f.Message() == nil {
				p.out = append(appendScalar(append(p.out, ": "...), f, v), '\n')
				continue
			}
			p.out = append(p.out, " {\n"...)
			if err := p.message(v.Message(), indent+"  "); err != nil {
				return err
			}
			p.out = append(append(p.out, indent...), "}\n"...)
		}
	}
	if unknown := m.GetUnknown(); len(unknown) > 0 {
		p.out = fmt.Appendf(p.out, "%s# fields that are not in the schema, as on the wire: %x\n", indent, []byte(unknown))
	}
	if t := p.tensors[m.Interface()]; t != nil {
		for f := range numFields {
			if err := p.column(f, &t.values[f], indent+f.String()+": "); err != nil {
				return fmt.Errorf("%s: %w", t, err)
			}
		}
	}
	return nil
}

func (p *printer) column(f field, values *column, prefix string) error {
	return values.each(p.file, func(b *batch) error {
		for _, text := range b.texts {
			p.out = append(appendQuoted(append(p.out, prefix...), text), '\n')
		}
		for _, w := range b.words {
			p.out = append(appendWord(append(p.out, prefix...), f, w), '\n')
		}
		return p.flush()
	})
}

// populated returns the fields that are set, in the order of the schema, and then the extensions.
func populated(m protoreflect.Message) []protoreflect.FieldDescriptor {
	var set []protoreflect.FieldDescriptor
	m.Range(func(f protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		set = append(set, f)
		return true
	})
	rank := func(f protoreflect.FieldDescriptor) int {
		if f.IsExtension() {
			return int(f.Number()) // the range starts well above the count of fields
		}
		return f.Index()
	}
	slices.SortFunc(set, func(a, b protoreflect.FieldDescriptor) int { return cmp.Compare(rank(a), rank(b)) })
	return set
}

// elements yields each value of a repeated field, or the one value of any other.
func elements(m protoreflect.Message, f protoreflect.FieldDescriptor) iter.Seq2[int, protoreflect.Value] {
	return func(yield func(int, protoreflect.Value) bool) {
		if !f.IsList() {
			yield(0, m.Get(f))
			return
		}
		list := m.Get(f).List()
		for i := range list.Len() {
			if !yield(i, list.Get(i)) {
				return
			}
		}
	}
}

func appendScalar(out []byte, f protoreflect.FieldDescriptor, v protoreflect.Value) []byte {
	switch f.Kind() {
	case protoreflect.StringKind:
		return appendQuoted(out, []byte(v.String()))
	case protoreflect.BytesKind:
		return appendQuoted(out, v.Bytes())
	case protoreflect.FloatKind:
		return appendFloat(out, v.Float(), 32)
	case protoreflect.DoubleKind:
		return appendFloat(out, v.Float(), 64)
	case protoreflect.EnumKind:
		if value := f.Enum().Values().ByNumber(v.Enum()); value != nil {
			return append(out, value.Name()...)
		}
	}
	return append(out, v.String()...)
}

func appendWord(out []byte, f field, w uint64) []byte {
	switch f {
	case valueF:
		return appendFloat(out, float64(wordFloat(w)), 32)
	case valueI, valueL:
		return strconv.AppendInt(out, int64(w), 10)
	default:
		return strconv.AppendUint(out, w, 10)
	}
}

func appendFloat(out []byte, x float64, bits int) []byte {
	// Readers round by way of float64. That spoils the shortest digits of this float32, and no other.
	const fragile = 0x1.5c87fap-84
	switch {
	case math.IsNaN(x):
		return append(out, "nan"...)
	case math.IsInf(x, 1):
		return append(out, "inf"...)
	case math.IsInf(x, -1):
		return append(out, "-inf"...)
	case math.Abs(x) == fragile:
		bits = 64
	}
	return strconv.AppendFloat(out, x, 'g', -1, bits)
}

// appendQuoted escapes in octal, the only form that all protobuf libraries read alike.
func appendQuoted(out, text []byte) []byte {
	isText := utf8.Valid(text)
	out = append(out, '"')
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c < ' ' || c == 0x7f || c >= 0x80 && !isText:
			out = append(out, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}
