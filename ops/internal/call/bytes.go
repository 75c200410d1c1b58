package call

import (
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/tensor"
)

// Bytes is Values for an operator that only moves elements, and so keeps their bits in any dtype.
// Writing to the destinations does not change them.
func Bytes(c *Call, t *tensor.Tensor, destinations ...*tensor.Tensor) []byte {
	if t.IsContiguous() && !Overlaps(t, destinations...) {
		return t.Bytes()
	}
	dense := denseLike(c, t)
	c.Note(tensor.Copy(c.Context, dense, t))
	return dense.Bytes()
}

// WriteBytes is Staging and Flush for such an operator: write produces all of dst's elements, in
// row-major order and apart from the inputs.
func WriteBytes(c *Call, dst *tensor.Tensor, write func(dense []byte), inputs ...*tensor.Tensor) {
	if dst.IsContiguous() && !Overlaps(dst, inputs...) {
		write(dst.Bytes())
		return
	}
	dense := denseLike(c, dst)
	if write(dense.Bytes()); !c.Failed() {
		c.Note(tensor.Copy(c.Context, dst, dense))
	}
}

func denseLike(c *Call, t *tensor.Tensor) *tensor.Tensor {
	return tensor.Must(tensor.FromBytes(t.DType(), scratch.Take[byte](&c.Frame, t.Len()*t.DType().Size()), t.Shape(), nil))
}
