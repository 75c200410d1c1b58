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

// Foldable are the types of values that can be folded.
type Foldable interface{ Number | int8 | uint8 }

// A Total is a type in which values are folded.
type Total interface{ float64 | int64 }

// A Folder is one Fold of values of type S into totals of type A.
type Folder[S Foldable, A Total] struct {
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

func plainReduce[T Float]() ReduceKernels[T] {
	return ReduceKernels[T]{plainFolders[T](math.Inf(-1), math.Inf(1)), logScan[T]}
}

func plainFolders[S Foldable, A Total](lowest, highest A) (folders [foldCount]Folder[S, A]) {
	identities := [foldCount]A{
		FoldProduct: 1, FoldGreatest: lowest, FoldGreatestOrNaN: lowest, FoldLeast: highest, FoldLeastOrNaN: highest,
	}
	for f := range foldCount {
		folders[f] = Folder[S, A]{
			Identity: identities[f],
			Columns: func(totals []A, src []S, stride, rows int) {
				for r := range rows {
					foldEach(f, totals, src[r*stride:])
				}
			},
			rows: func(dst []A, src []S, n int, _ *[8]float64) {
				for i := range dst {
					dst[i] = foldRow(f, identities[f], src[i*n:][:n])
				}
			},
		}
	}
	return folders
}

func plainHalfFolders(widen func(uint16) float32) (folders [foldCount]Folder[uint16, float64]) {
	take := func(f Fold, total float64, bits uint16) float64 {
		totals := [1]float64{total}
		foldEach(f, totals[:], []float32{widen(bits)})
		return totals[0]
	}
	for i, wide := range plainReduce[float32]().Folders {
		folders[i] = Folder[uint16, float64]{
			Identity: wide.Identity,
			Columns: func(totals []float64, src []uint16, stride, rows int) {
				for r := range rows {
					for column, total := range totals {
						totals[column] = take(Fold(i), total, src[r*stride+column])
					}
				}
			},
			rows: func(dst []float64, src []uint16, n int, _ *[8]float64) {
				for row := range dst {
					dst[row] = wide.Identity
					for _, bits := range src[row*n:][:n] {
						dst[row] = take(Fold(i), dst[row], bits)
					}
				}
			},
		}
	}
	return folders
}

func foldRow[S Foldable, A Total](f Fold, identity A, row []S) A {
	var lanes [32]A
	totals := lanes[:min(len(lanes), len(row))]
	for i := range totals {
		totals[i] = identity
	}
	for at := 0; at < len(row); at += len(totals) {
		foldEach(f, totals[:min(len(totals), len(row)-at)], row[at:])
	}
	for n := len(totals); n > 1; n -= n / 2 {
		foldEach(f.Merge(), totals[:n/2], totals[n-n/2:])
	}
	return totals[0]
}

// foldEach defines the folds: it takes one value into each total.
func foldEach[S Foldable, A Total](f Fold, totals []A, src []S) {
	src = src[:len(totals)]
	switch f {
	case FoldSum:
		for i, v := range src {
			totals[i] += A(v)
		}
	case FoldMagnitudes:
		for i, v := range src {
			totals[i] += max(A(v), -A(v))
		}
	case FoldSquares:
		for i, v := range src {
			totals[i] += A(v) * A(v)
		}
	case FoldNonZeros:
		for i, v := range src {
			count := 0
			if v != 0 {
				count = 1
			}
			totals[i] += A(count)
		}
	case FoldProduct:
		for i, v := range src {
			totals[i] *= A(v)
		}
	case FoldGreatest, FoldGreatestOrNaN:
		for i, v := range src {
			if f == FoldGreatestOrNaN || A(v) > totals[i] {
				totals[i] = max(totals[i], A(v))
			}
		}
	default:
		for i, v := range src {
			if f == FoldLeastOrNaN || A(v) < totals[i] {
				totals[i] = min(totals[i], A(v))
			}
		}
	}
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
