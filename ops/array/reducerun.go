package array

import (
	"slices"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

func (r *reduction) fold() simd.Fold {
	switch {
	case r.Mode == Product:
		return simd.FoldProduct
	case r.Mode == Max && r.PropagateNaN:
		return simd.FoldGreatestOrNaN
	case r.Mode == Max:
		return simd.FoldGreatest
	case r.Mode == Min && r.PropagateNaN:
		return simd.FoldLeastOrNaN
	case r.Mode == Min:
		return simd.FoldLeast
	case r.Mode == All || r.Mode == Any || r.Mode == NormP && r.P == 0:
		return simd.FoldNonZeros
	case r.Mode == Norm1:
		return simd.FoldMagnitudes
	case r.Mode == Norm2 || r.Mode == SumSquares:
		return simd.FoldSquares
	}
	return simd.FoldSum
}

// run writes the results, which are not empty. Their indices may be nil.
func (r *reduction) run(c *call.Call, dst Extremes) {
	in := r.read(c, dst.Indices == nil || len(r.Axes) == 1, dst) // an index into all of x counts in row-major order
	values, indices := in.result(c, dst.Values), result{}
	if dst.Indices != nil {
		indices = in.result(c, dst.Indices)
	}
	r.foldInto(c, &in, values.dense, indices.dense)
	values.flush(c, in.rank)
	indices.flush(c, in.rank)
}

// foldInto chooses the kernels for the dtype.
func (r *reduction) foldInto(c *call.Call, in *reading, values, indices []byte) {
	dtype, fold := r.x.DType(), r.fold()
	merge, mergeIntegers := &simd.For[float64]().Folders[fold.Merge()], &simd.Int64Folders[fold.Merge()]
	switch {
	case dtype == tensor.Int64:
		reduce(c, r, in, folding[int64, int64]{Folder: &simd.Int64Folders[fold], merge: mergeIntegers}, values, indices)
	case dtype == tensor.Int32:
		reduce(c, r, in, folding[int32, int64]{Folder: &simd.Int32Folders[fold], merge: mergeIntegers}, values, indices)
	case dtype == tensor.Uint8:
		reduce(c, r, in, folding[uint8, int64]{Folder: &simd.Uint8Folders[fold], merge: mergeIntegers}, values, indices)
	case !dtype.IsFloat():
		reduce(c, r, in, folding[int8, int64]{Folder: &simd.Int8Folders[fold], merge: mergeIntegers}, values, indices)
	case r.Mode == NormP && r.P != 0:
		reduce(c, r, in, folding[float64, float64]{Folder: merge, merge: merge, reader: powerReader(r.P)}, values, nil)
	case c.Wide(dtype):
		reduce(c, r, in, floatFolding(fold, dtype, tensor.Decode[float64]), values, indices)
	case dtype == tensor.Float16 && indices == nil: // a search compares values, and so decodes them
		reduce(c, r, in, folding[uint16, float64]{Folder: &simd.Best.F16.Folders[fold], merge: merge}, values, nil)
	case dtype == tensor.BFloat16 && indices == nil:
		reduce(c, r, in, folding[uint16, float64]{Folder: &simd.Best.BF16.Folders[fold], merge: merge}, values, nil)
	default:
		reduce(c, r, in, floatFolding(fold, dtype, tensor.Decode[float32]), values, indices)
	}
}

func floatFolding[S simd.Float](fold simd.Fold, dtype tensor.DType, decode func([]S, tensor.DType, []byte)) folding[S, float64] {
	f := folding[S, float64]{Folder: &simd.For[S]().Folders[fold], merge: &simd.For[float64]().Folders[fold.Merge()]}
	if dtype != tensor.DTypeOf[S]() {
		f.decode = decode
	}
	return f
}

// reduce folds the input, and turns each run of totals into results while it is in the cache.
func reduce[S simd.Foldable, A simd.Total](c *call.Call, r *reduction, in *reading, first folding[S, A], values, indices []byte) {
	dtype, shape := r.x.DType(), in.shape[:in.rank]
	first.src, first.dtype = in.src, dtype
	first.end = ending[A]{mode: r.Mode, n: A(r.n), p: r.P, alpha: 1, values: values, dtype: dtype}
	if r.alpha != 1 || r.Beta != 0 {
		first.end.alpha, first.end.beta = parameter[A](r.alpha), parameter[A](r.Beta)
	}
	if indices != nil {
		find := &search[S, A]{cx: c.Context, Folder: first.Folder, reader: first.reader, n: r.n, inner: 1, last: r.LastIndex, indices: memory.Cast[int32](indices)}
		if first.end.search = find; len(r.Axes) == 1 {
			find.inner = strided.Count(shape[slices.Index(in.reduced[:], true)+1:])
		}
	}
	if r.n > 0 {
		foldAxes(c, first, shape, in.reduced[:in.rank])
		return
	}
	first.end.emit(0, []A{first.Identity})
	strided.Cycle(values, dtype.Size())
}
