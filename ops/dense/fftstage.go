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

const (
	// slabBytes of input stay in the L2 cache with their copies and their result.
	slabBytes = 256 << 10
	// fewElements are converted sooner than a tensor is made to describe their copy.
	fewElements = 1 << 10
)

// A fourierStaging transforms tensors that cannot be used where they lie. Its steps fail only by being cancelled.
type fourierStaging[T simd.Float] struct {
	plan    *fft.Plan[T]
	lengths [fft.MaxRank]int // of the input's dimensions that are transformed, once it is fitted
}

// elements counts those of one fitted array.
func (s fourierStaging[T]) elements() int { return strided.Count(s.lengths[:s.plan.Rank]) }

// inSlabs cuts the batch from an axis on, so that no copy goes to memory. dst shares none with x.
func (s fourierStaging[T]) inSlabs(cx *compute.Context, dst, x *tensor.Tensor, axis int) error {
	batch, size := x.Shape()[axis:x.Rank()-s.plan.Rank], computedAs[T](x).Size()
	if len(batch) == 0 {
		return s.whole(cx, dst, x)
	}
	fitting := slabBytes / (strided.Count(batch[1:]) * s.elements() * size)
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
	src, err := s.input(cx, &frame, x)
	if err != nil {
		return err
	}
	if holdsDense[T](dst) && !memory.Overlap(dst.Bytes(), memory.Cast[byte](src)) {
		return s.plan.Run(cx, memory.Cast[T](dst.Bytes()), src)
	}
	result := borrowLike[T](&frame, dst, dst.Len())
	if err := s.plan.Run(cx, result, src); err != nil {
		return err
	}
	if dst.Len() <= fewElements && dst.IsContiguous() {
		tensor.Encode(dst.Bytes(), dst.DType().Part(), result)
		return nil
	}
	return tensor.Convert(cx, dst, describe(result, dst, dst.Shape()))
}

// input returns the row-major values of x, cut or padded to fit.
func (s fourierStaging[T]) input(cx *compute.Context, frame *scratch.Frame, x *tensor.Tensor) ([]T, error) {
	var room [tensor.MaxRank]int
	fitted := append(append(room[:0], x.Shape()[:x.Rank()-s.plan.Rank]...), s.lengths[:s.plan.Rank]...)
	fits := slices.Equal(x.Shape(), fitted)
	if fits && holdsDense[T](x) {
		return memory.Cast[T](x.Bytes()), nil
	}
	values := borrowLike[T](frame, x, strided.Count(fitted))
	if fits && x.Len() <= fewElements {
		tensor.Read(values, x, 0)
		return values, nil
	}
	return values, fit(cx, describe(values, x, fitted), x)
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

// borrowLike returns scratch memory for so many elements, which are complex if those of like are.
func borrowLike[T simd.Float](frame *scratch.Frame, like *tensor.Tensor, elements int) []T {
	return memory.Cast[T](scratch.Take[byte](frame, elements*computedAs[T](like).Size()))
}

// describe returns the row-major tensor of what borrowLike returned.
func describe[T simd.Float](values []T, like *tensor.Tensor, shape []int) *tensor.Tensor {
	return tensor.Must(tensor.FromBytes(computedAs[T](like), memory.Cast[byte](values), shape, nil))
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
