package tensor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// castChunk is how many values one thread casts at a time. It is even, so packed bytes stay whole.
const castChunk = 64 << 10

// CastTo is Cast into a new tensor.
func CastTo(cx *compute.Context, to DType, src *Tensor, r numfmt.Rounding) (*Tensor, error) {
	shape, err := CastShape(to, src, r)
	if err != nil {
		return nil, err
	}
	dst, err := New(to, shape...)
	if err == nil {
		err = Cast(cx, dst, src, r)
	}
	if err != nil {
		return nil, err
	}
	return dst, nil
}

// CastShape checks a cast, and returns the shape of its result: src's, with the last dimension
// halved into a packed type and doubled out of one.
func CastShape(to DType, src *Tensor, r numfmt.Rounding) ([]int, error) {
	if src == nil {
		return nil, errors.New("tensor: cannot cast nil")
	}
	if err := checkCast(to, src.dtype, r); err != nil {
		return nil, err
	}
	shape, last := slices.Clone(src.shape), src.Rank()-1
	switch {
	case to.IsPacked() == src.dtype.IsPacked():
	case !to.IsPacked() && last < 0:
		shape = []int{2}
	case !to.IsPacked():
		shape[last] *= 2
	case last < 0 || shape[last]%2 != 0:
		return nil, fmt.Errorf("tensor: cannot cast %v to %v: two values share a byte, so the last dimension must be even", src, to)
	default:
		shape[last] /= 2
	}
	return shape, nil
}

// Cast sets dst, which has the shape that CastShape gives, to the values of src, each rounded
// once. Unlike Convert it takes every dtype that has a Format, and Bool as a source. Complex
// numbers go part by part. The tensors may have any strides, share memory, or be on a device.
func Cast(cx *compute.Context, dst, src *Tensor, r numfmt.Rounding) error {
	if dst == nil {
		return errors.New("tensor: cannot cast to nil")
	}
	shape, err := CastShape(dst.dtype, src, r)
	if err != nil {
		return err
	}
	if !slices.Equal(shape, dst.shape) {
		return fmt.Errorf("tensor: cannot cast %v to %v: the result has shape %v", src, dst, shape)
	}
	if !src.isPlain() || memory.Overlap(dst.Bytes(), src.bytes) {
		plain, err := New(src.dtype, src.shape...)
		if err != nil {
			return err
		}
		if err := Copy(cx, plain, src); err != nil {
			return err
		}
		src = plain
	}
	if dst.isPlain() {
		return CastBytes(cx, dst.bytes, dst.dtype, src.bytes, src.dtype, r)
	}
	plain, err := CastTo(cx, dst.dtype, src, r)
	if err != nil {
		return err
	}
	return Copy(cx, dst, plain)
}

func (t *Tensor) isPlain() bool { return t.allocation == nil && t.IsContiguous() }

// CastBytes is Cast for raw elements at any address. The slices hold equally many values, and do not overlap.
func CastBytes(cx *compute.Context, dst []byte, to DType, src []byte, from DType, r numfmt.Rounding) error {
	if err := checkCast(to, from, r); err != nil {
		return err
	}
	out, in := to.Format(), from.readAs()
	n := in.Count(len(src))
	switch {
	case len(src)%from.Size() != 0 || len(dst)%to.Size() != 0 || out.Count(len(dst)) != n:
		return fmt.Errorf("tensor: cannot cast %d bytes of %v to %d bytes of %v: the counts differ", len(src), from, len(dst), to)
	case memory.Overlap(dst, src):
		return errors.New("tensor: cannot cast between bytes that overlap")
	}
	return work.Ranges(cx, n, castChunk, func(lo, hi int) {
		_ = numfmt.Cast(dst[out.Size(lo):out.Size(hi)], out, src[in.Size(lo):in.Size(hi)], in, r) // checked above
	})
}

// readAs is Format, with Bool as the byte that holds it.
func (d DType) readAs() numfmt.Format {
	if d == Bool {
		return numfmt.S8
	}
	return d.Format()
}

func checkCast(to, from DType, r numfmt.Rounding) error {
	switch {
	case to.Format() == 0 || from.readAs() == 0:
		return fmt.Errorf("tensor: cannot cast %v to %v: both must be number formats", from, to)
	case to.IsComplex() != from.IsComplex():
		return fmt.Errorf("tensor: cannot cast %v to %v: only one is complex", from, to)
	}
	return r.Check(to.Format(), from.readAs())
}
