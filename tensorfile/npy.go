package tensorfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

const (
	npyMagic = "\x93NUMPY"
	// maxNPYHeader is far more than any array of numbers needs. NumPy stops at 10 000 bytes unasked.
	maxNPYHeader = 1 << 17
)

func (f *File) readNPY(data *io.SectionReader, options Options) error {
	e := &Entry{Name: stem(f.Path)}
	start, err := e.readNPYHeader(data, data.Size(), options.DType)
	f.add(e, inPlace(io.NewSectionReader(data, start, data.Size()-start)))
	return err
}

// readNPYHeader describes e by an array that takes size bytes, and returns where its elements start.
func (e *Entry) readNPYHeader(r io.Reader, size int64, given tensor.DType) (int64, error) {
	lead := make([]byte, len(npyMagic)+2)
	if _, err := io.ReadFull(r, lead); err != nil || string(lead[:len(npyMagic)]) != npyMagic {
		return 0, fmt.Errorf("not a .npy array, which starts with %q and a version", npyMagic)
	}
	major, minor := lead[len(npyMagic)], lead[len(npyMagic)+1]
	if major < 1 || major > 3 || minor != 0 {
		return 0, fmt.Errorf(".npy version %d.%d is not one of 1.0, 2.0 and 3.0", major, minor)
	}
	var field [4]byte
	width, err := io.ReadFull(r, field[:2*min(major, 2)])
	length := int64(binary.LittleEndian.Uint32(field[:]))
	start := int64(len(lead)+width) + length
	switch {
	case err != nil || start > size:
		return 0, fmt.Errorf("truncated: the .npy header does not end within the %d bytes there are", size)
	case length > maxNPYHeader:
		return 0, fmt.Errorf("the .npy header takes %d bytes, above the limit of %d", length, maxNPYHeader)
	}
	text := make([]byte, length)
	if _, err = io.ReadFull(r, text); err == nil {
		err = e.parseNPYHeader(string(text), given)
	}
	if err != nil {
		return 0, fmt.Errorf(".npy header: %w", err)
	}
	return start, e.check(size - start)
}

func (e *Entry) parseNPYHeader(text string, given tensor.DType) error {
	l := literal{text}
	value, err := l.value(0)
	if err != nil {
		return err
	}
	if !l.take("#") && l.rest != "" {
		return l.expected("the end")
	}
	dict, _ := value.(map[string]any)
	fortran, hasOrder := dict["fortran_order"].(bool)
	dims, hasShape := dict["shape"].([]any)
	descr, isSimple := dict["descr"].(string)
	switch {
	case !hasOrder || !hasShape || dict["descr"] == nil:
		return errors.New("expected a dict with descr, fortran_order and shape")
	case !isSimple:
		return errors.New("a structured array is not a tensor; save each field on its own")
	}
	e.Shape = make([]int, len(dims))
	for axis, dim := range dims {
		var isNumber bool
		if e.Shape[axis], isNumber = dim.(int); !isNumber {
			return fmt.Errorf("dimension %d of the shape is not a number", axis)
		}
	}
	e.columnMajor, e.bigEndian = fortran && len(dims) > 1, strings.HasPrefix(descr, ">")
	code := strings.TrimLeft(descr, "<>|=")
	noted := tensor.Invalid
	if l.rest != "" { // a comment
		noted, _ = tensor.ParseDType(l.rest)
	}
	e.DType, err = npyDType(code, given, noted)
	if e.DType.IsPacked() && (code == "V1" && !noted.IsPacked() || code == "int4" || code == "float4_e2m1fn") {
		e.widenNibbles()
	}
	return err
}

// widenNibbles reads 4-bit numbers that have a byte each, as in ml_dtypes, as a type of 8 bits that holds them all.
func (e *Entry) widenNibbles() {
	from := e.DType.Format()
	if e.DType = tensor.Float8E4M3FN; from.IsInteger() {
		e.DType = tensor.Int8
	}
	for code := range uint64(16) {
		e.nibbles = append(e.nibbles, byte(e.DType.Format().Code(from.Value(code), numfmt.Rounding{})))
	}
}

// npyDType resolves a descr that has no byte order. noted is the dtype that a comment names.
func npyDType(code string, given, noted tensor.DType) (tensor.DType, error) {
	if strings.HasPrefix(code, "O") {
		return 0, fmt.Errorf("an array of Python objects: %w", ErrPickle)
	}
	if digits, void := strings.CutPrefix(code, "V"); void {
		size, _ := strconv.Atoi(digits)
		for _, dtype := range []tensor.DType{noted, given, tensor.BFloat16} { // ml_dtypes has no other real type of two bytes
			if dtype.Size() == size && size > 0 {
				return dtype, nil
			}
		}
		return 0, fmt.Errorf("elements of void type %.20q, as ml_dtypes saves its types: %w, and be of that size", code, ErrNoDType)
	}
	var dtype tensor.DType
	if len(code) > len("c16") { // a name; f16 would be a long double
		dtype, _ = tensor.ParseDType(code)
	}
	for known := tensor.Bool; known <= tensor.Complex128; known++ {
		if npyCode(known) == code {
			dtype = known
		}
	}
	switch {
	case code == "f1":
		return tensor.Float8E5M2, nil
	case dtype == tensor.Invalid:
		return 0, fmt.Errorf("descr %.20q is not a supported type of number", code)
	case dtype.IsInteger() && given.Size() == dtype.Size() && !inNumPy(given):
		return given, nil
	}
	return dtype, nil
}

func inNumPy(d tensor.DType) bool {
	return tensor.Bool <= d && d <= tensor.Complex128 && d != tensor.BFloat16 && d != tensor.Complex32
}

// npyCode returns the descr of a dtype, less the byte order. What NumPy lacks is void.
func npyCode(d tensor.DType) string {
	kind := "V"
	if inNumPy(d) {
		kind = d.String()[:1]
	}
	return kind + strconv.Itoa(d.Size())
}
