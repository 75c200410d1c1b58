package debugbuf

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// A Tensor describes a call of DumpTensor.
type Tensor struct {
	Tag      uint32 // the caller's own number
	Address  uint64
	Position string       // the memory, such as UB
	DType    tensor.DType // Invalid if it is not supported
	// Shape is nil if the call gave none. It counts numbers, also of a packed dtype, and need not match the data.
	Shape []int
}

// mostMissing is how many values that a shape has, and the data lacks, are shown as dashes.
const mostMissing = 1024

// Text returns what the call prints for the given elements: a line that describes them, and then the values.
func (t *Tensor) Text(data []byte) string {
	values := valueTexts(t.DType, data)
	var out strings.Builder
	fmt.Fprintf(&out, "DumpTensor: desc=%d, addr=%#x, data_type=%v, position=%s, dump_size=%d\n", t.Tag, t.Address, t.DType, t.Position, len(values))
	n := strided.Count(t.Shape)
	if t.Shape != nil && n != len(values) {
		fmt.Fprintf(&out, "shape %v holds %d values, but %d were dumped\n", t.Shape, n, len(values))
	}
	if len(t.Shape) == 0 || n <= 0 || n > len(values)+mostMissing {
		return out.String() + "[" + strings.Join(values, ", ") + "]\n"
	}
	values = append(values, slices.Repeat([]string{"-"}, max(n-len(values), 0))...)
	writeNested(&out, t.Shape, values[:n])
	return out.String() + "\n"
}

func writeNested(out *strings.Builder, shape []int, values []string) {
	out.WriteByte('[')
	defer out.WriteByte(']')
	if len(shape) == 1 {
		out.WriteString(strings.Join(values, ","))
		return
	}
	separator := ""
	for part := range slices.Chunk(values, len(values)/shape[0]) {
		out.WriteString(separator)
		writeNested(out, shape[1:], part)
		separator = ",\n"
	}
}

// valueTexts prints floats as %f does. The data of an unknown dtype is shown as bytes.
func valueTexts(dtype tensor.DType, data []byte) []string {
	format := dtype.Format()
	if format == 0 {
		format = numfmt.U8
	}
	texts := make([]string, format.Count(len(data)))
	for i := range texts {
		switch code := format.Load(data, i); {
		case format == numfmt.U64:
			texts[i] = strconv.FormatUint(code, 10)
		case format == numfmt.S64:
			texts[i] = strconv.FormatInt(int64(code), 10)
		case format.IsInteger():
			texts[i] = strconv.FormatInt(int64(format.Value(code)), 10)
		default:
			texts[i] = convert("", "", 'f', format.Value(code))
		}
	}
	if !dtype.IsComplex() {
		return texts
	}
	for i := range len(texts) / 2 {
		texts[i] = "(" + texts[2*i] + "," + texts[2*i+1] + ")"
	}
	return texts[:len(texts)/2]
}
