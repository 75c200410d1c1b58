package debugbuf

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/opkiln/opkiln/tensor"
)

// A Type is the DumpType of a record.
type Type uint32

// The types. Nothing is known to write TypeDefault or TypeSIMT.
const (
	TypeDefault Type = iota
	TypeScalar       // a call of printf
	TypeTensor
	TypeShape
	TypeAssert
	TypeMeta
	TypeTimeStamp
	TypeSIMT
	TypeBufI // a ring's write cursor
	TypeBufO // and its read cursor
	TypeSkip

	TypeSIMTPrintf Type = 0xF0E00F0E
	TypeSIMTAssert Type = 0xF0F00F0F
)

func (t Type) known() bool {
	return TypeScalar <= t && t <= TypeTimeStamp || t == TypeSIMTPrintf || t == TypeSIMTAssert
}

// A Record is one call in a kernel.
type Record struct {
	Type Type
	Core int
	Kind string // of a core that wrote a ring: aic, aiv or simt
	// Block and Thread are the indices of a SIMT thread.
	Block, Thread [3]uint32
	// Tensor describes Data, in a record of TypeTensor.
	Tensor *Tensor

	offset int64
	body   *io.SectionReader // after parsing, only the tensor's data or the print body
	line   string            // the text of a record that has only fields
}

// longestFields is the size of those of a ring's tensor.
const longestFields = 64

func (r *Record) blame(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("too short for its fields")
	}
	return fmt.Errorf("the record of type %d at offset %d: %w", r.Type, r.offset, err)
}

func (r *Record) inRing() bool { return r.Kind != "" }

// take reads fixed fields, and drops them from the body.
func (r *Record) take(head io.Reader, fields any) error {
	size := int64(binary.Size(fields))
	r.body = io.NewSectionReader(r.body, size, max(r.body.Size()-size, 0))
	return binary.Read(head, binary.LittleEndian, fields)
}

// parse reads the fields at the head of the body. shape carries one from its record to the next tensor.
func (r *Record) parse(head io.Reader, shape *[]int) (err error) {
	switch r.Type {
	case TypeScalar, TypeAssert:
		if r.inRing() {
			err = r.take(head, new([2]uint32))
		}
	case TypeSIMTPrintf, TypeSIMTAssert:
		var f struct {
			Block, Thread [3]uint32
			_             [4]uint32
		}
		err = r.take(head, &f)
		r.Block, r.Thread = f.Block, f.Thread
	case TypeShape:
		var f shapeFields
		if err = r.take(head, &f); err == nil {
			*shape, err = f.dims()
		}
	case TypeTensor:
		if err = r.parseTensor(head); err == nil && *shape != nil {
			r.Tensor.Shape, *shape = *shape, nil
		}
	case TypeMeta:
		var f struct {
			Cores       uint16
			Kind, Ratio uint8
		}
		err = r.take(head, &f)
		r.line = fmt.Sprintf("Meta: cores=%d, kind=%s, task_ratio=%d\n", f.Cores, nameOf([]string{"MIX", "AIC", "AIV"}, int(f.Kind)), f.Ratio)
	case TypeTimeStamp:
		var f struct {
			ID, _     uint32
			Cycle, PC uint64
		}
		err = r.take(head, &f)
		r.line = fmt.Sprintf("TimeStamp: id=%d, cycle=%d, pc=%#x", f.ID, f.Cycle, f.PC)
		if entry := new(uint64); err == nil && r.inRing() {
			err = r.take(head, entry)
			r.line += fmt.Sprint(", entry_cycle=", *entry)
		}
		r.line += "\n"
	}
	return err
}

type shapeFields struct {
	Rank uint32
	Dims [8]uint32
}

func (f *shapeFields) dims() (shape []int, err error) {
	if int64(f.Rank) > int64(len(f.Dims)) {
		return nil, fmt.Errorf("rank %d is above %d", f.Rank, len(f.Dims))
	}
	for _, n := range f.Dims[:f.Rank] {
		shape = append(shape, int(n))
	}
	if _, _, err := tensor.Extent(tensor.Uint8, shape, nil); err != nil {
		return nil, err
	}
	return shape, nil
}

var (
	positions = []string{"GM", "UB", "L1", "L0A", "L0B", "L0C", "BIAS", "FIXBUF"}
	// dtypes are numbered as aclDataType, unlike those of an operator dump.
	dtypes = map[uint32]tensor.DType{
		0: tensor.Float32, 1: tensor.Float16, 2: tensor.Int8, 3: tensor.Int32, 4: tensor.Uint8, 6: tensor.Int16, 7: tensor.Uint16,
		8: tensor.Uint32, 9: tensor.Int64, 10: tensor.Uint64, 11: tensor.Float64, 12: tensor.Bool, 16: tensor.Complex64,
		17: tensor.Complex128, 27: tensor.BFloat16, 29: tensor.Int4x2, 33: tensor.Complex32, 34: tensor.HiFloat8, 35: tensor.Float8E5M2,
		36: tensor.Float8E4M3FN, 37: tensor.Float8E8M0, 40: tensor.Float4E2M1x2, 41: tensor.Float4E1M2x2,
	}
)

func nameOf(names []string, i int) string {
	if i < len(names) {
		return names[i]
	}
	return fmt.Sprint(i)
}

func (r *Record) parseTensor(head io.Reader) (err error) {
	var f struct {
		Address, DType, Tag, _ uint32
		Position, _            uint16
	}
	if err := r.take(head, &f); err != nil {
		return err
	}
	r.Tensor = &Tensor{Tag: f.Tag, Address: uint64(f.Address), Position: nameOf(positions, int(f.Position)), DType: dtypes[f.DType]}
	if !r.inRing() {
		return r.take(head, new(uint32))
	}
	var ring struct {
		Shape   shapeFields
		_, Size uint32
	}
	if err := r.take(head, &ring); err != nil {
		return err
	}
	if int64(ring.Size) > r.body.Size() {
		return fmt.Errorf("claims %d bytes of data, but has %d", ring.Size, r.body.Size())
	}
	r.body = io.NewSectionReader(r.body, 0, int64(ring.Size))
	r.Tensor.Shape, err = ring.Shape.dims()
	return err
}

// Data returns the elements of a record of TypeTensor.
func (r *Record) Data() *io.SectionReader { return io.NewSectionReader(r.body, 0, r.body.Size()) }

// Text returns what the call printed.
func (r *Record) Text() (string, error) {
	if r.line != "" {
		return r.line, nil
	}
	body := make([]byte, r.body.Size())
	if _, err := io.ReadFull(r.Data(), body); err != nil {
		return "", r.blame(err)
	}
	if r.Tensor != nil {
		return r.Tensor.Text(body), nil
	}
	text, err := printBody(body)
	if err != nil {
		return "", r.blame(err)
	}
	return text, nil
}
