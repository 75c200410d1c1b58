package simd

import "math"

// A Fold is a way to reduce values to one, in any order.
type Fold uint8

// The folds. Greatest and Least skip NaN; their twins return it.
const (
	FoldSum Fold = iota
	FoldMagnitudes
	FoldSquares
	FoldNonZeros
	FoldProduct
	FoldGreatest
	FoldLeast
	FoldGreatestOrNaN
	FoldLeastOrNaN
	foldCount
)

// Merge returns the fold that joins partial results of f.
func (f Fold) Merge() Fold {
	if f < FoldProduct {
		return FoldSum
	}
	return f
}

// A Total is a type in which values are folded.
type Total interface{ float64 | int64 }

// A Folder is one Fold of values of type S into totals of type A.
type Folder[S Number, A Total] struct {
	Identity A

	// Columns folds src[r*stride+i] into totals[i], for r < rows.
	Columns func(totals []A, src []S, stride, rows int)

	// rows is Rows. A load of ones that is cut short shows which lanes a tail fills.
	rows func(dst []A, src []S, n int, ones *[8]float64)
}

var foldOnes = [8]float64{1, 1, 1, 1, 1, 1, 1, 1}

// Rows sets dst[i] to the fold of src[i*n:][:n], for n ≥ 1.
func (f *Folder[S, A]) Rows(dst []A, src []S, n int) { f.rows(dst, src, n, &foldOnes) }

// ReduceKernels are the primitives of reductions and scans.
type ReduceKernels[T Float] struct {
	Folders [foldCount]Folder[T, float64]

	// LogScan carries a running y = ln Σ e^x down each column of src, whose rows are
	// stride apart, and writes every step to the same place in dst, which may be src.
	// A column's y comes and goes as head[i] + tail[i], the tail being what the head rounds off.
	LogScan func(dst, src, head, tail []T, stride, rows int)
}

// IntegerFolders fold integers. Sums and products wrap.
var IntegerFolders = plainFolders[int64, int64](math.MinInt64, math.MaxInt64)

func plainReduce[T Float]() ReduceKernels[T] {
	return ReduceKernels[T]{plainFolders[T](math.Inf(-1), math.Inf(1)), logScan[T]}
}

func plainFolders[S Number, A Total](lowest, highest A) (folders [foldCount]Folder[S, A]) {
	identities := [foldCount]A{
		FoldProduct: 1, FoldGreatest: lowest, FoldGreatestOrNaN: lowest, FoldLeast: highest, FoldLeastOrNaN: highest,
	}
	for f := range foldCount {
		folders[f] = Folder[S, A]{
			Identity: identities[f],
			Columns: func(totals []A, src []S, stride, rows int) {
				for i, total := range totals {
					totals[i] = foldLine(f, total, src[i:][:(rows-1)*stride+1], stride)
				}
			},
			rows: func(dst []A, src []S, n int, _ *[8]float64) {
				for i := range dst {
					dst[i] = foldLine(f, identities[f], src[i*n:][:n], 1)
				}
			},
		}
	}
	return folders
}

// foldLine defines the folds.
func foldLine[S Number, A Total](f Fold, total A, src []S, step int) A {
	each := func(take func(v A)) {
		for i := 0; i < len(src); i += step {
			take(A(src[i]))
		}
	}
	switch f {
	case FoldSum:
		each(func(v A) { total += v })
	case FoldMagnitudes:
		each(func(v A) { total += max(v, -v) })
	case FoldSquares:
		each(func(v A) { total += v * v })
	case FoldNonZeros:
		each(func(v A) {
			if v != 0 {
				total++
			}
		})
	case FoldProduct:
		each(func(v A) { total *= v })
	case FoldGreatest:
		each(func(v A) {
			if v > total {
				total = v
			}
		})
	case FoldLeast:
		each(func(v A) {
			if v < total {
				total = v
			}
		})
	case FoldGreatestOrNaN:
		each(func(v A) { total = max(total, v) })
	default:
		each(func(v A) { total = min(total, v) })
	}
	return total
}

func logScan[T Float](dst, src, head, tail []T, stride, rows int) {
	for r := range rows {
		for i, v := range src[r*stride:][:len(head)] {
			x, y := float64(v), float64(head[i])+float64(tail[i])
			gap := math.Abs(x - y)
			if y = max(x, y); !math.IsInf(y, 0) {
				y += math.Log1p(math.Exp(-gap))
			}
			head[i], tail[i] = T(y), 0
			if rest := y - float64(head[i]); !math.IsNaN(rest) {
				tail[i] = T(rest)
			}
			dst[r*stride+i] = head[i]
		}
	}
}
