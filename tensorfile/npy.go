// Package tensorfile stores tensors in the file formats of other tools.
package tensorfile

import (
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/opkiln/opkiln/tensor"
)

// WriteNPY writes t in NumPy's .npy format, in row-major order.
//
// NumPy lacks some dtypes. bfloat16 and complex32 are widened, exactly, to float32 and complex64;
// the types that are only stored keep their bits, as unsigned integers.
func WriteNPY(w io.Writer, t *tensor.Tensor) error {
	t, err := forNumPy(t)
	if err != nil {
		return fmt.Errorf("npy: %w", err)
	}
	if _, err := w.Write(npyHeader(t)); err != nil {
		return err
	}
	_, err = w.Write(t.Bytes())
	return err
}

// forNumPy returns t, or a copy if t is strided or must be widened.
func forNumPy(t *tensor.Tensor) (*tensor.Tensor, error) {
	dtype, fill := t.DType(), tensor.Copy
	switch dtype {
	case tensor.BFloat16:
		dtype, fill = tensor.Float32, tensor.Convert
	case tensor.Complex32:
		dtype, fill = tensor.Complex64, tensor.Convert
	default:
		if t.IsContiguous() {
			return t, nil
		}
	}
	dense, err := tensor.New(dtype, t.Shape()...)
	if err != nil {
		return nil, err
	}
	return dense, fill(nil, dense, t)
}

func npyHeader(t *tensor.Tensor) []byte {
	const magic, lengthSize, alignment = "\x93NUMPY\x01\x00", 2, 64
	var shape strings.Builder
	for _, n := range t.Shape() {
		fmt.Fprintf(&shape, "%d,", n)
	}
	dict := fmt.Sprintf("{'descr': '<%c%d', 'fortran_order': False, 'shape': (%s)}", npyKind(t.DType()), t.DType().Size(), &shape)
	dict += strings.Repeat(" ", alignment-1-(len(magic)+lengthSize+len(dict))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(dict))), dict...)
}

func npyKind(d tensor.DType) byte {
	switch {
	case d == tensor.Bool:
		return 'b'
	case d.IsFloat():
		return 'f'
	case d.IsComplex():
		return 'c'
	case tensor.Int8 <= d && d <= tensor.Int64:
		return 'i'
	}
	return 'u'
}
