package dense

import (
	"math"

	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// Quantization says how a product's operands stand for real numbers.
//
// An int8 or int16 operand holds codes of its format, whose Bits may be left 0. A
// float operand is first rounded to its format if that has Bits, and is otherwise
// taken as it is. When an operand holds codes, the result has the dtype of dst or
// else float32.
type Quantization struct{ A, B numfmt.Fixed }

var operandTypes = call.FloatsAnd(tensor.Int8, tensor.Int16)

// check returns the dtype of the product of a and b. It leaves each format with Bits exactly if its operand is quantised.
func (q *Quantization) check(c *call.Call, dst, a, b *tensor.Tensor, nameOfB string) tensor.DType {
	checkFormat(c, "Quantization.A", &q.A, a.DType())
	checkFormat(c, "Quantization.B", &q.B, b.DType())
	switch {
	case q.A.Bits == 0 && q.B.Bits == 0:
		c.Like(nameOfB, b, a)
	case dst != nil:
		c.Input("dst", dst, call.Floats...)
		return dst.DType()
	case !a.DType().IsFloat():
		return tensor.Float32
	}
	return a.DType()
}

func checkFormat(c *call.Call, arg string, f *numfmt.Fixed, dtype tensor.DType) {
	if dtype.IsInteger() {
		f.Bits = 8 * dtype.Size()
	}
	if f.Bits == 0 {
		*f = numfmt.Fixed{}
	}
	call.Require(c, f.Bits >= 0 && f.Bits <= 16, arg, "0 to 16 bits", f.Bits)
	call.Require(c, math.Abs(float64(f.Scale)) <= math.MaxFloat32, arg, "a finite scale", f.Scale)
}
