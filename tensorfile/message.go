package tensorfile

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// A message is an encoded protocol buffer. What is malformed reads as absent, and sets *err.
type message struct {
	wire []byte
	err  *error
}

// values yields the type and the encoding of each occurrence of a field, without a length prefix.
func (m message) values(field protowire.Number) iter.Seq2[protowire.Type, []byte] {
	return func(yield func(protowire.Type, []byte) bool) {
		for rest := m.wire; len(rest) > 0; {
			number, kind, n := protowire.ConsumeField(rest)
			if n < 0 {
				*m.err = protowire.ParseError(n)
				return
			}
			_, _, tag := protowire.ConsumeTag(rest)
			value := rest[tag:n]
			if rest = rest[n:]; kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			if number == field && !yield(kind, value) {
				return
			}
		}
	}
}

// number returns the value of an integer field, or 0.
func (m message) number(field protowire.Number) (last uint64) {
	for kind, value := range m.values(field) {
		if kind == protowire.VarintType {
			last, _ = protowire.ConsumeVarint(value)
		}
	}
	return last
}

// messages yields the items of a repeated field.
func (m message) messages(field protowire.Number) iter.Seq2[int, message] {
	return func(yield func(int, message) bool) {
		i := 0
		for kind, value := range m.values(field) {
			if kind != protowire.BytesType {
				continue
			}
			if !yield(i, message{value, m.err}) {
				return
			}
			i++
		}
	}
}

// child returns the message in a field, or an empty one.
func (m message) child(field protowire.Number) message {
	last := message{err: m.err}
	for _, last = range m.messages(field) { //nolint:revive // the last occurrence counts
	}
	return last
}

// dims returns the integers of a Shape, packed or not.
func (m message) dims() (dims []int) {
	for _, packed := range m.values(1) {
		for len(packed) > 0 {
			dim, n := protowire.ConsumeVarint(packed)
			if n < 0 {
				*m.err = protowire.ParseError(n)
				return nil
			}
			dims, packed = append(dims, int(dim)), packed[n:]
		}
	}
	return dims
}
