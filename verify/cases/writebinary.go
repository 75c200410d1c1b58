package cases

import (
	"bufio"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// encodeBinary writes the node, then its tensors. Lengths precede content, so it reads the values
// twice rather than hold them: once to measure, once to write.
func (c *Case) encodeBinary(w *bufio.Writer, file io.ReaderAt) error {
	options := proto.MarshalOptions{AllowPartial: true, Deterministic: true}
	node := proto.CloneOf(c.Node)
	node.Input, node.Output = nil, nil
	head, err := options.Marshal(node)
	if err != nil {
		return err
	}
	pieces := []piece{{prefix: head}}
	total := int64(len(head))
	for _, t := range c.tensors() {
		body, err := options.Marshal(t.Message)
		if err != nil {
			return err
		}
		values, size, err := measure(t.values, file)
		if err != nil {
			return fmt.Errorf("%s: %w", t, err)
		}
		prefix := append(lengthHeader(tensorNumbers[t.role], int64(len(body))+size), body...)
		pieces = append(append(pieces, piece{prefix: prefix}), values...)
		if total += int64(len(prefix)) + size; total > maxBinary {
			return fmt.Errorf("%s: does not fit: a .pb file must be under 2 GiB", t)
		}
	}
	for _, p := range pieces {
		if _, err := w.Write(p.prefix); err != nil {
			return err
		}
		if err := p.writeValues(w, file); err != nil {
			return err
		}
	}
	return nil
}

// A piece of a binary file is some bytes, followed by the values of a column.
type piece struct {
	prefix []byte
	field  field
	values column
}

// measure returns the pieces for one tensor's values, and their length in all.
func measure(values *columns, file io.ReaderAt) (pieces []piece, total int64, err error) {
	for f := range numFields {
		p := piece{field: f, values: values[f]}
		size, err := p.size(file)
		if err != nil {
			return nil, 0, err
		}
		if size > 0 && f != valueH { // strings cannot be packed
			p.prefix = lengthHeader(f.number(), size)
		}
		pieces = append(pieces, p)
		total += int64(len(p.prefix)) + size
	}
	return pieces, total, nil
}

func lengthHeader(number protowire.Number, size int64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.BytesType), uint64(size))
}

// size returns how many bytes writeValues writes.
func (p piece) size(file io.ReaderAt) (size int64, err error) {
	if p.field == valueF {
		return 4 * int64(p.values.count), nil
	}
	err = p.values.each(file, func(b *batch) error {
		n := 0
		for _, text := range b.texts {
			n += protowire.SizeTag(valueH.number()) + protowire.SizeBytes(len(text))
		}
		for _, word := range b.words {
			n += protowire.SizeVarint(word)
		}
		size += int64(n)
		return nil
	})
	return size, err
}

func (p piece) writeValues(w io.Writer, file io.ReaderAt) error {
	return p.values.each(file, func(b *batch) error {
		out := b.encoded[:0]
		switch p.field {
		case valueH:
			for _, text := range b.texts {
				out = protowire.AppendBytes(protowire.AppendTag(out, valueH.number(), protowire.BytesType), text)
			}
		case valueF:
			for _, word := range b.words {
				out = protowire.AppendFixed32(out, uint32(word))
			}
		default:
			out = appendVarints(out, b.words)
		}
		b.encoded = out
		_, err := w.Write(out)
		return err
	})
}
