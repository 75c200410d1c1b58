package backend

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/internal/poison"
)

// A buffer is the memory of a tensor in a backend's process.
type buffer struct {
	label               string
	output              bool
	whole               []byte // all that was allocated, which may be more than the next three
	before, data, after []byte
	checksum            uint32
	tensor              *tensor.Tensor
}

// check returns what a kernel did to the buffer that it must not, or nil.
func (b *buffer) check() *Fault {
	switch {
	case !bytes.Equal(b.after, poison.Guard):
		return &Fault{OutOfBounds, b.label + ": a write went past the end"}
	case !bytes.Equal(b.before, poison.Guard):
		return &Fault{OutOfBounds, b.label + ": a write landed before the start"}
	case !b.output && crc32.ChecksumIEEE(b.data) != b.checksum:
		return &Fault{InputChanged, b.label + ": the kernel changed this input"}
	}
	return nil
}

// A rebuilt call is one that came over the wire. Its Op is nil if this program does not know the operator.
type rebuilt struct {
	catalog.Call
	buffers []*buffer
	spare   []*buffer // those of freed calls, while this one is read
}

// receiveCall reads what sendCall wrote after its first line. It may take over the memory of spare buffers.
func (w *wire) receiveCall(op string, spare []*buffer) (*rebuilt, error) {
	c := &rebuilt{Call: catalog.Call{Op: catalog.Find(op), Node: new(schema.Node)}, spare: spare}
	for {
		l, err := w.receive()
		if err != nil {
			return nil, err
		}
		if l.verb == "end" {
			break
		}
		if c.add(l); l.err != nil {
			return nil, l.err
		}
	}
	c.spare = nil
	for _, b := range c.buffers {
		if !b.output {
			if err := w.read(b.data); err != nil {
				return nil, err
			}
			b.checksum = crc32.ChecksumIEEE(b.data)
		}
	}
	return c, nil
}

// add takes in one line of a call. The parameters are skipped, as the node has them.
func (c *rebuilt) add(l *line) {
	switch l.verb {
	case "node":
		node, err := base64.StdEncoding.DecodeString(l.word())
		l.require(err == nil && proto.UnmarshalOptions{AllowPartial: true}.Unmarshal(node, c.Node) == nil)
	case "algorithm":
		c.Algorithm = l.word()
	case "buffer":
		c.addBuffer(l)
	case "input":
		c.In, c.Formats = append(c.In, c.tensor(l)), append(c.Formats, numfmt.Fixed{})
	case "output":
		c.Out = append(c.Out, c.tensor(l))
	case "fixed":
		bits, position := l.number(1, 64), l.number(math.MinInt, math.MaxInt)
		scale, err := strconv.ParseFloat(l.word(), 32)
		offset, tie := l.number(math.MinInt, math.MaxInt), l.number(0, int(numfmt.TieToEven))
		if l.require(err == nil && len(c.In) > 0); l.err == nil {
			c.Formats[len(c.In)-1] = numfmt.Fixed{Bits: bits, Position: position, Scale: float32(scale), Offset: offset, Tie: numfmt.Tie(tie)}
		}
	}
}

func (c *rebuilt) addBuffer(l *line) {
	output, size, label := l.word() == "out", l.number(0, tensor.MaxBytes), l.text()
	if l.err == nil && !memory.Fits(size) {
		l.err = fmt.Errorf("%s takes %d bytes, more than this machine has", label, size)
	}
	if l.err != nil {
		return
	}
	guardSize := len(poison.Guard)
	all, end := c.allocate(size+2*guardSize), guardSize+size
	b := &buffer{label: label, output: output, whole: all, before: all[:guardSize], data: all[guardSize:end], after: all[end:][:guardSize]}
	copy(b.before, poison.Guard)
	copy(b.after, poison.Guard)
	c.buffers = append(c.buffers, b)
}

// allocate prefers spare memory of up to twice the size, as new pages cost more than the transfer into them.
func (c *rebuilt) allocate(size int) []byte {
	i := slices.IndexFunc(c.spare, func(b *buffer) bool { return size <= len(b.whole) && len(b.whole)/2 <= size })
	if i < 0 {
		return memory.Alloc(size)
	}
	whole := c.spare[i].whole
	c.spare = slices.Delete(c.spare, i, i+1)
	return whole
}

// tensor reads the description of one. Those in one buffer are one *tensor.Tensor, as they are in the runner.
func (c *rebuilt) tensor(l *line) *tensor.Tensor {
	name := l.word()
	if name == "null" {
		return nil
	}
	dtype := tensor.Bool
	for dtype.Size() > 0 && dtype.String() != name {
		dtype++
	}
	l.word() // the layout, which the node has
	index, rank := l.number(0, len(c.buffers)-1), l.number(0, tensor.MaxRank)
	shape, strides := l.numbers(rank, 0, math.MaxInt), l.numbers(rank, 0, math.MaxInt)
	if l.err != nil {
		return nil
	}
	b := c.buffers[index]
	if b.tensor == nil {
		b.tensor, l.err = tensor.FromBytes(dtype, b.data, shape, strides)
	} else {
		l.require(b.tensor.DType() == dtype && slices.Equal(b.tensor.Shape(), shape) && slices.Equal(b.tensor.Strides(), strides))
	}
	return b.tensor
}
