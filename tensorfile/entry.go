package tensorfile

import (
	"fmt"
	"io"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
)

// An Entry describes one tensor of a file, and reads its data on request.
type Entry struct {
	Name string
	// Place is the tensor's position in a call, such as "output.0", in a case or an operator dump.
	Place string
	DType tensor.DType
	Shape []int // as stored, so with the blocks and padding of Layout
	// Layout is the name of the format that the file records, such as "FRACTAL_NZ", or empty.
	Layout string
	// PlainShape and PlainLayout describe the tensor before it took that format, if the file does.
	// PlainShape counts numbers, where Shape counts the bytes of a packed dtype.
	PlainShape  []int
	PlainLayout string
	// Groups counts those of a filter in FRACTAL_Z. It is 0 if the file records none.
	Groups int
	// Scratch marks the bytes of a buffer or a workspace in an operator dump, which are no result.
	Scratch bool
	// Err says why this tensor cannot be read, while the file's others can.
	Err error

	file        *File
	open        opener
	columnMajor bool
	bigEndian   bool
	nibbles     []byte // if set, what the low half of each stored byte stands for
}

// An opener gives access to an entry's bytes as they are stored. The closer may be nil.
type opener func() (io.ReaderAt, io.Closer, error)

func inPlace(data io.ReaderAt) opener {
	return func() (io.ReaderAt, io.Closer, error) { return data, nil, nil }
}

func (f *File) add(e *Entry, open opener) {
	e.file, e.open = f, open
	f.Entries = append(f.Entries, e)
}

// String describes the elements, as in "float32[2 3]".
func (e *Entry) String() string { return fmt.Sprintf("%v%v", e.DType, e.Shape) }

// Size returns the number of bytes that the elements take.
func (e *Entry) Size() int64 { return int64(strided.Count(e.Shape)) * int64(e.DType.Size()) }

// check makes sure that the description is valid, and accounts for exactly size bytes.
func (e *Entry) check(size int64) error {
	if _, _, err := tensor.Extent(e.DType, e.Shape, nil); err != nil {
		return err
	}
	if e.Size() != size {
		return fmt.Errorf("%v takes %d bytes, but there are %d", e, e.Size(), size)
	}
	return nil
}

// blame adds to an error where it arose.
func (e *Entry) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: tensor %.200q: %w", e.file.Path, e.Name, err)
}

// Open returns a reader of the elements. A large compressed tensor is inflated into a temporary
// file, which lives until the reader is closed.
func (e *Entry) Open() (*Reader, error) {
	if e.Err != nil {
		return nil, e.blame(e.Err)
	}
	data, closer, err := e.open()
	if err != nil {
		return nil, e.blame(err)
	}
	return &Reader{e, data, closer}, nil
}

// Load returns the elements as a new row-major tensor of e.Shape.
func (e *Entry) Load() (*tensor.Tensor, error) {
	r, err := e.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	t, err := tensor.New(e.DType, e.Shape...)
	if err != nil {
		return nil, e.blame(err)
	}
	if err := r.ReadBox(t.Bytes(), make([]int, len(e.Shape)), e.Shape); err != nil {
		return nil, err
	}
	return t, nil
}

// Widened reports whether the file has a byte for each 4-bit number, which DType reads as one of 8 bits.
func (e *Entry) Widened() bool { return e.nibbles != nil }

// ColumnMajor reports whether the file stores the first index fastest. Readers hide that, but
// are quickest on boxes that are long in the fastest dimension.
func (e *Entry) ColumnMajor() bool { return e.columnMajor }
