// Package debugbuf reads the buffer in which an Ascend C kernel leaves what it gave to printf and
// DumpTensor, and turns those calls into text.
//
// It follows the source of the vendor's writer and reader, and has not met a buffer from a device.
package debugbuf

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

const (
	blockMagic, blockHeader = 0x5AA5BCCD, 32 // the older generation: a block for each core
	ringMagic, ringHeader   = 0xAE86, 56     // the newer: a file for each core
	usualBlock              = 1 << 20
	mostCores               = 128
	outOfRoom               = 7 // a block's status
)

// A header starts a block or a ring.
type header struct {
	Size, Core, Cores, Free, Magic, Status uint32
}

func readHeader(data *io.SectionReader, offset int64) (h header, ok bool) {
	return h, binary.Read(io.NewSectionReader(data, offset, blockHeader), binary.LittleEndian, &h) == nil
}

// ringKinds are the cores that write rings. The kind is the upper half of the magic word.
var ringKinds = []string{"aic", "aiv", "simt"}

func (h header) isRing() bool {
	return h.Magic&0xffff == ringMagic && int(h.Magic>>16) < len(ringKinds)
}

// Recognize reports whether data is a debug buffer. Cores that did not run leave their blocks blank.
func Recognize(data *io.SectionReader) bool {
	for block := range int64(mostCores) {
		if h, ok := readHeader(data, block*usualBlock); !ok || h.Magic == blockMagic || block == 0 && h.isRing() {
			return ok
		}
	}
	return false
}

// A Buffer is what the cores of one launch wrote.
type Buffer struct {
	// Records come core by core, each in its order. Shapes are part of their tensors; cursors,
	// filler and unknown types are left out.
	Records  []*Record
	Warnings []string
}

// Read lists the records of a buffer. They refer to data.
func Read(data *io.SectionReader) (*Buffer, error) {
	if !Recognize(data) {
		return nil, errors.New("not a kernel debug buffer: no magic number at offset 16")
	}
	b := new(Buffer)
	h, _ := readHeader(data, 0)
	if !h.isRing() {
		return b, b.readBlocks(data)
	}
	if data.Size() < ringHeader {
		return nil, fmt.Errorf("truncated: the header takes %d bytes, of %d in all", ringHeader, data.Size())
	}
	return b, b.readRecords(data, ringHeader, data.Size(), Record{Core: int(h.Core), Kind: ringKinds[h.Magic>>16]})
}

func (b *Buffer) readBlocks(data *io.SectionReader) error {
	for at, size := int64(0), int64(usualBlock); ; at += size {
		h, ok := readHeader(data, at)
		if !ok {
			return nil
		}
		if h.Magic != blockMagic {
			continue
		}
		size = int64(h.Size)
		end := at + size - int64(h.Free)
		switch {
		case end < at+blockHeader:
			return fmt.Errorf("the block at offset %d has %d bytes, too few for its header and the %d it calls free", at, size, h.Free)
		case end > data.Size():
			return fmt.Errorf("truncated: the records of core %d end at offset %d, of %d in all", h.Core, end, data.Size())
		case h.Status == outOfRoom:
			b.Warnings = append(b.Warnings, fmt.Sprintf("core %d ran out of room, so its last records are missing", h.Core))
		}
		if err := b.readRecords(data, at+blockHeader, end, Record{Core: int(h.Core)}); err != nil {
			return err
		}
	}
}

// readRecords lists the records between two offsets, each like origin.
func (b *Buffer) readRecords(data *io.SectionReader, at, end int64, origin Record) error {
	const prefix = 8 // a type and a length
	var shape []int  // for the next tensor
	ahead := bufio.NewReader(io.NewSectionReader(data, at, end-at))
	for at < end {
		head, _ := ahead.Peek(prefix + longestFields)
		if len(head) < prefix {
			return fmt.Errorf("truncated: the record at offset %d has no type and length", at)
		}
		kind, length := Type(binary.LittleEndian.Uint32(head)), int64(binary.LittleEndian.Uint32(head[4:]))
		if length > end-at-prefix {
			return fmt.Errorf("truncated: the record at offset %d claims %d bytes, but %d are left", at, length, end-at-prefix)
		}
		if kind.known() {
			r := origin
			r.Type, r.offset, r.body = kind, at, io.NewSectionReader(data, at+prefix, length)
			if err := r.parse(bytes.NewReader(head[prefix:min(int64(len(head)), prefix+length)]), &shape); err != nil {
				return r.blame(err)
			}
			if kind != TypeShape {
				b.Records = append(b.Records, &r)
			}
		}
		at += prefix + length
		if _, err := ahead.Discard(int(min(prefix+length, int64(ahead.Buffered())))); err != nil || ahead.Buffered() == 0 {
			ahead.Reset(io.NewSectionReader(data, at, end-at))
		}
	}
	return nil
}
