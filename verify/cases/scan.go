package cases

import (
	"bufio"
	"fmt"
	"io"

	"github.com/opkiln/opkiln/verify/cases/schema"
)

const (
	// windowSize is how much of a file a scanner sees at once, and so the most that a block covers.
	windowSize = 64 << 10

	// Limits on what reading may keep in memory.
	maxSkeleton = 16 << 20
	maxTensors  = 1 << 16
	maxBlocks   = 1 << 20

	// maxBinary is the largest message that protobuf allows.
	maxBinary = 1<<31 - 1
)

// A role tells inputs from outputs.
type role uint8

const (
	input role = iota
	output
)

func (r role) String() string { return [...]string{"input", "output"}[r] }

// An index holds the values of each tensor, by role and position.
type index [2][]*columns

// A scanner goes through a file once. It notes where the values of inputs and outputs lie, and keeps
// the rest, the skeleton, for the protobuf library to parse.
type scanner struct {
	in     *bufio.Reader
	offset int64
	values index

	kept, blocks int
	err          error // the first fault, after which the file seems to end
}

func scan(format Format, src source) (*schema.Node, *index, error) {
	var s scanner
	node := new(schema.Node)
	err := src.use(func(file io.ReaderAt) error {
		s.in = bufio.NewReaderSize(io.NewSectionReader(file, 0, src.size), int(min(src.size+1, windowSize)))
		if format == Text {
			return scanText(&s, node)
		}
		return scanBinary(&s, src.size, node)
	})
	return node, &s.values, err
}

// peek returns the next n bytes, or fewer at the end of the window or the file.
func (s *scanner) peek(n int64) []byte {
	if s.err != nil {
		return nil
	}
	b, err := s.in.Peek(int(min(n, int64(s.in.Size()))))
	if err != nil && err != io.EOF {
		s.err = err
	}
	return b
}

// skip moves past n bytes that peek returned.
func (s *scanner) skip(n int) {
	n, _ = s.in.Discard(n) // they are in the buffer, so this cannot fail
	s.offset += int64(n)
}

// keep moves past b, which peek returned, and appends it to skeleton.
func (s *scanner) keep(skeleton, b []byte) []byte {
	if s.kept += len(b); s.kept > maxSkeleton {
		s.failf("more than %d MiB of the file is not plain tensor values", maxSkeleton>>20)
	}
	skeleton = append(skeleton, b...)
	s.skip(len(b))
	return skeleton
}

// lift moves past size bytes that hold count values, and adds them to a column as one block.
// decode will get those bytes, followed by lookahead more.
func (s *scanner) lift(to *column, size, lookahead, count int, decode func(raw []byte, b *batch) error) {
	if s.blocks++; s.blocks > maxBlocks {
		s.failf("the values lie in more than %d pieces", maxBlocks)
	}
	offset := s.offset
	to.add(count, func(file io.ReaderAt, b *batch) error {
		b.raw = resize(b.raw, size+lookahead)
		if _, err := file.ReadAt(b.raw, offset); err != nil {
			return err
		}
		return decode(b.raw, b)
	})
	s.skip(size)
}

// beginTensor returns the columns of the next input or output.
func (s *scanner) beginTensor(r role) *columns {
	if len(s.values[r]) == maxTensors {
		s.failf("more than %d %ss", maxTensors, r)
	}
	values := new(columns)
	s.values[r] = append(s.values[r], values)
	return values
}

func (s *scanner) failf(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
}
