package cases

import (
	"encoding/binary"
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/opkiln/opkiln/verify/cases/schema"
)

// tensorNumbers are the numbers of Node.input and Node.output.
var tensorNumbers = [...]protowire.Number{input: 6, output: 7}

var errMalformed = errors.New("not a binary case, or a damaged one")

// A binaryScanner lifts all values out of each tensor.
type binaryScanner struct{ *scanner }

func scanBinary(base *scanner, size int64, node *schema.Node) error {
	if size > maxBinary {
		return fmt.Errorf("%d bytes, but a .pb file must be under 2 GiB", size)
	}
	s := binaryScanner{base}
	skeleton := s.message(size, nil)
	if s.err != nil {
		return s.err
	}
	if (proto.UnmarshalOptions{AllowPartial: true}).Unmarshal(skeleton, node) != nil {
		return errMalformed
	}
	return nil
}

// message returns the skeleton of the message that ends at end: a tensor, or the node if that is nil.
func (s binaryScanner) message(end int64, tensor *columns) (skeleton []byte) {
	for s.offset < end && s.err == nil {
		number, wireType, header, size := s.header(end)
		f, isValue := fieldNumbered(number)
		isValue = isValue && tensor != nil
		r := role(number - tensorNumbers[input])
		switch {
		case s.err != nil:
		case tensor == nil && wireType == protowire.BytesType && (number == tensorNumbers[input] || number == tensorNumbers[output]):
			s.skip(header)
			body := s.message(s.offset+size, s.beginTensor(r))
			skeleton = protowire.AppendBytes(protowire.AppendTag(skeleton, number, wireType), body)
		case isValue && wireType == f.wireType():
			s.liftRecords(end, f, &tensor[f])
		case isValue && wireType == protowire.BytesType:
			s.skip(header)
			s.liftPacked(s.offset+size, f, &tensor[f])
		default:
			for stop := s.offset + int64(header) + size; s.offset < stop && s.err == nil; {
				b := s.peek(stop - s.offset)
				s.expect(len(b) > 0)
				skeleton = s.keep(skeleton, b)
			}
		}
	}
	return skeleton
}

// header looks at the next field, and returns how long it is before its content, and in it.
func (s binaryScanner) header(end int64) (number protowire.Number, wireType protowire.Type, header int, size int64) {
	b := s.peek(min(end-s.offset, 2*binary.MaxVarintLen64))
	number, wireType, header = protowire.ConsumeTag(b)
	if !s.expect(header > 0) {
		return 0, 0, 0, 0
	}
	if wireType == protowire.BytesType {
		length, n := protowire.ConsumeVarint(b[header:])
		s.expect(n > 0 && length <= uint64(end-s.offset-int64(header+n)))
		return number, wireType, header + n, int64(length)
	}
	if wireType == protowire.StartGroupType {
		b = s.peek(end - s.offset)
	}
	_, _, n := protowire.ConsumeField(b)
	s.expect(n > 0)
	return number, wireType, header, int64(n - header)
}

// liftPacked lifts the packed values that end at end.
func (s binaryScanner) liftPacked(end int64, f field, to *column) {
	for s.offset < end && s.err == nil {
		b := s.peek(end - s.offset)
		size, count := len(b)&^3, len(b)/4
		if f.wireType() == protowire.VarintType {
			size, count = wholeVarints(b)
		}
		if s.expect(count > 0) {
			s.lift(to, size, 0, count, func(raw []byte, b *batch) error { return b.appendWire(f, raw, 0) })
		}
	}
}

// liftRecords lifts a window's worth of values that each have a tag.
func (s binaryScanner) liftRecords(end int64, f field, to *column) {
	b := s.peek(end - s.offset)
	_, _, tagLen := protowire.ConsumeTag(b)
	size, count, wireType := 0, 0, f.wireType()
	for ; tagLen > 0 && startsWith(b[size:], b[:tagLen]); count++ {
		n := valueLen(wireType, b[size+tagLen:])
		if n < 0 {
			break
		}
		size += tagLen + n
	}
	if s.expect(count > 0) {
		s.lift(to, size, 0, count, func(raw []byte, b *batch) error { return b.appendWire(f, raw, tagLen) })
	}
}

// startsWith is bytes.HasPrefix, without a call for the byte or two of a tag.
func startsWith(b, tag []byte) bool {
	for i, c := range tag {
		if i == len(b) || b[i] != c {
			return false
		}
	}
	return true
}

func (s binaryScanner) expect(ok bool) bool {
	if !ok {
		s.failf("byte %d: %w", s.offset, errMalformed)
	}
	return ok
}

// appendWire appends the values in raw, each of which follows a tag of tagLen bytes.
func (b *batch) appendWire(f field, raw []byte, tagLen int) error {
	if f.wireType() == protowire.VarintType {
		b.words, raw = decodeVarints(b.words, f, raw, tagLen)
	}
	for len(raw) > tagLen {
		var n int
		switch raw = raw[tagLen:]; f {
		case valueH:
			var text []byte
			text, n = protowire.ConsumeBytes(raw)
			b.texts = append(b.texts, text)
		case valueF:
			var bits uint32
			bits, n = protowire.ConsumeFixed32(raw)
			b.words = append(b.words, uint64(bits))
		default:
			var w uint64
			w, n = protowire.ConsumeVarint(raw)
			b.words = append(b.words, f.normalize(w))
		}
		if n < 0 {
			return fmt.Errorf("%s: %w", f, errMalformed)
		}
		raw = raw[n:]
	}
	return nil
}
