package tensor

import (
	"errors"
	"fmt"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// Copy sets the elements of dst to those of src, which has the same dtype and
// broadcasts to dst's shape. The two may share memory. Gaps in dst are not
// written, and where dst holds an element twice, the later index wins. Either or
// both may be on a device.
func Copy(cx *compute.Context, dst, src *Tensor) error {
	if dst != nil && src != nil && dst.dtype != src.dtype {
		return fmt.Errorf("tensor: cannot copy %v to %v: dtypes differ", src, dst)
	}
	return Convert(cx, dst, src)
}

// Convert is Copy between any two numeric dtypes, both real or both complex.
// Floats round to nearest, ties to even. They become integers by truncation,
// saturating, with NaN as 0. Integers wrap into narrower ones.
func Convert(cx *compute.Context, dst, src *Tensor) error {
	switch {
	case dst == nil || src == nil:
		return errors.New("tensor: cannot copy to or from nil")
	case !src.BroadcastsTo(dst.shape):
		return fmt.Errorf("tensor: cannot copy %v to %v: the shape does not broadcast", src, dst)
	case dst.dtype != src.dtype &&
		(!dst.dtype.IsNumeric() || !src.dtype.IsNumeric() || dst.dtype.IsComplex() != src.dtype.IsComplex()):
		return fmt.Errorf("tensor: cannot convert %v to %v", src.dtype, dst.dtype)
	case dst.len == 0:
		return nil
	case dst.allocation != nil || src.allocation != nil:
		return convertOnDevice(dst, src)
	}
	to, from := dst.view(dst.Rank()), src.view(dst.Rank())
	if memory.Overlap(dst.bytes, src.bytes) {
		frame := work.Frame(cx)
		defer frame.Close()
		from.Bytes = scratch.Take[byte](&frame, len(src.bytes))
		copy(from.Bytes, src.bytes)
	}
	if dst.dtype == src.dtype {
		return strided.Move(cx, dst.shape, to, from)
	}
	return strided.EachTile(cx, dst.shape, to, from, converter{cx, dst.dtype, src.dtype})
}

// A converter moves tiles between two dtypes.
type converter struct {
	cx       *compute.Context
	to, from DType
}

func (c converter) Tile(size strided.Dims, rank int, dst, src strided.View) {
	shape := size[:rank]
	frame := work.Frame(c.cx)
	defer frame.Close()
	in, out := src.Gather(&frame, shape), dst.Stage(&frame, shape)
	if c.to == Bool {
		values := scratch.Take[float64](&frame, len(out))
		Decode(values, c.from, in)
		Encode(out, Bool, values)
	} else {
		recast(out, c.to.Format(), in, c.from.readAs())
	}
	dst.Scatter(shape, out)
}

// Read converts t's values into dst, in row-major order from element start on,
// and returns how many it wrote: none if t is on a device. A complex or packed element
// counts as two values.
func Read[T Working](dst []T, t *Tensor, start int) int {
	if t == nil || t.allocation != nil || t.dtype.readAs() == 0 || start < 0 || start >= t.len {
		return 0
	}
	parts := t.dtype.readAs().Count(t.dtype.Size())
	dst = dst[:min(len(dst)/parts, t.len-start)*parts]
	if t.IsContiguous() {
		Decode(dst, t.dtype, t.bytes[start*t.dtype.Size():])
		return len(dst)
	}
	frame := scratch.Open(nil)
	whole := t.view(t.Rank())
	if len(dst) == t.len*parts && t.len <= strided.TileBytes {
		Decode(dst, t.dtype, whole.Gather(&frame, t.shape))
		frame.Close()
		return len(dst)
	}
	for rest := dst; len(rest) > 0; frame.Close() {
		origin, size := strided.Run(t.shape, start, min(len(rest)/parts, strided.TileBytes))
		shape := size[:t.Rank()]
		part := whole.At(origin[:t.Rank()])
		Decode(rest, t.dtype, part.Gather(&frame, shape))
		start, rest = start+strided.Count(shape), rest[strided.Count(shape)*parts:]
	}
	return len(dst)
}
