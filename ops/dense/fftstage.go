package dense

import (
	"math/bits"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/fft"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
)

// slabBytes of input stay in the L2 cache with their copies and their result.
const slabBytes = 256 << 10

// A fourierStaging transforms tensors that cannot be used where they lie. Its steps fail only by being cancelled.
type fourierStaging[T simd.Float] struct {
	plan   *fft.Plan[T]
	fitted []int // the dimensions of the input that are transformed
}

// inSlabs cuts the batch from an axis on, so that no copy goes to memory. dst shares none with x.
func (s fourierStaging[T]) inSlabs(cx *compute.Context, dst, x *tensor.Tensor, axis int) error {
	batch := x.Shape()[axis : x.Rank()-len(s.fitted)]
	if len(batch) == 0 {
		return s.whole(cx, dst, x)
	}
	fitting := slabBytes / (strided.Count(batch[1:]) * strided.Count(s.fitted) * computedAs[T](x).Size())
	if fitting >= batch[0] {
		return s.whole(cx, dst, x)
	}
	// A power of two leaves no group of rows, and no cache line of a transposed tensor, part used.
	items, inner := 1<<bits.Len(uint(fitting/2)), work.SerialIf(cx, fitting > 0)
	return work.Ranges(cx, batch[0], items, func(lo, hi int) {
		_ = s.inSlabs(inner, tensor.Must(dst.Slice(axis, lo, hi)), tensor.Must(x.Slice(axis, lo, hi)), axis+1)
	})
}

func (s fourierStaging[T]) whole(cx *compute.Context, dst, x *tensor.Tensor) error {
	frame := work.Frame(cx)
	defer frame.Close()
	src, result := x, dst
	if batch := x.Rank() - len(s.fitted); !holdsDense[T](x) || !slices.Equal(x.Shape()[batch:], s.fitted) {
		src = borrowLike[T](&frame, x, slices.Concat(x.Shape()[:batch], s.fitted))
		if err := fit(cx, src, x); err != nil {
			return err
		}
	}
	if !holdsDense[T](dst) || memory.Overlap(dst.Bytes(), src.Bytes()) {
		result = borrowLike[T](&frame, dst, dst.Shape())
	}
	if err := s.plan.Run(cx, memory.Cast[T](result.Bytes()), memory.Cast[T](src.Bytes())); err != nil || result == dst {
		return err
	}
	return tensor.Convert(cx, dst, result)
}

// holdsDense reports whether t, real or complex, is row-major values of type T.
func holdsDense[T simd.Float](t *tensor.Tensor) bool {
	return t.DType().Part() == tensor.DTypeOf[T]() && t.IsContiguous()
}

// computedAs returns the dtype whose parts are of type T, and which is complex if t's is.
func computedAs[T simd.Float](t *tensor.Tensor) tensor.DType {
	if t.DType().IsComplex() {
		return complexOf[tensor.DTypeOf[T]()]
	}
	return tensor.DTypeOf[T]()
}

// fitsMemory reports whether borrowLike can serve.
func fitsMemory[T simd.Float](like *tensor.Tensor, shape []int) bool {
	dtype := computedAs[T](like)
	n, _, err := tensor.Extent(dtype, shape, nil)
	return err == nil && memory.Fits(n*dtype.Size())
}

// borrowLike returns a row-major tensor in scratch memory.
func borrowLike[T simd.Float](frame *scratch.Frame, like *tensor.Tensor, shape []int) *tensor.Tensor {
	dtype := computedAs[T](like)
	return tensor.Must(tensor.FromBytes(dtype, scratch.Take[byte](frame, strided.Count(shape)*dtype.Size()), shape, nil))
}

// fit copies what dst and x have in common, from their first corner on, and sets the rest of dst to 0.
func fit(cx *compute.Context, dst, x *tensor.Tensor) error {
	whole := dst
	for axis, size := range x.Shape() {
		if common := min(size, dst.Shape()[axis]); size != dst.Shape()[axis] {
			dst, x = tensor.Must(dst.Slice(axis, 0, common)), tensor.Must(x.Slice(axis, 0, common))
		}
	}
	if dst.Len() < whole.Len() {
		clear(whole.Bytes())
	}
	return tensor.Convert(cx, dst, x)
}
