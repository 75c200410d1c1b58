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
// the others keep their bits, as unsigned integers. [Write] keeps every dtype.
func WriteNPY(w io.Writer, t *tensor.Tensor) error {
	t, err := forNumPy(t)
	if err != nil {
		return fmt.Errorf("npy: %w", err)
	}
	out := From("", t)
	if !inNumPy(out.DType) {
		out.DType = map[int]tensor.DType{1: tensor.Uint8, 4: tensor.Uint32}[out.DType.Size()]
	}
	return out.writeNPY(w)
}

// forNumPy returns t, or a copy if it must be widened.
func forNumPy(t *tensor.Tensor) (*tensor.Tensor, error) {
	dtype, narrow := map[tensor.DType]tensor.DType{tensor.BFloat16: tensor.Float32, tensor.Complex32: tensor.Complex64}[t.DType()]
	if !narrow {
		return t, nil
	}
	wide, err := tensor.New(dtype, t.Shape()...)
	if err != nil {
		return nil, err
	}
	return wide, tensor.Convert(nil, wide, t)
}

func (o Output) writeNPY(w io.Writer) error {
	const lead, lengthSize, alignment = npyMagic + "\x01\x00", 2, 64
	var shape strings.Builder
	for _, n := range o.Shape {
		fmt.Fprintf(&shape, "%d,", n)
	}
	dict := fmt.Sprintf("{'descr': '<%s', 'fortran_order': False, 'shape': (%s)}", npyCode(o.DType), &shape)
	if !inNumPy(o.DType) {
		dict += " # " + o.DType.String() // NumPy skips the comment
	}
	dict += strings.Repeat(" ", alignment-1-(len(lead)+lengthSize+len(dict))%alignment) + "\n"
	if _, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(lead), uint16(len(dict))), dict...)); err != nil {
		return err
	}
	return o.writeRaw(w)
}
