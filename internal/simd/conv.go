package simd

// Outside stands, in a list of offsets, for a place that a tensor does not have.
const Outside = -1

// An Indirect computes some rows and cols columns of c = scale·a·b + init, where the
// rows of a lie in pieces of run values each. offsets holds TileRows entries for each
// piece, which say where in a each row has it; an Outside piece is read from zeros.
// The rows of b are adjacent, and as wide as the whole vectors that hold cols.
//
// Unless bounds is nil, the results are clamped to it. ahead holds the starts and
// ends of two stretches of memory, which are prefetched for as long as the kernel runs.
type Indirect[T Float] func(c []T, ldc int, a, zeros []T, offsets []int, run int, b []T, cols int,
	scale T, init []T, ldInit int, bounds *[2]T, ahead *[4]uintptr)

// ConvKernels are the primitives of convolution.
type ConvKernels[T Float] struct {
	// Indirect is indexed as GEMMKernels.Tile is.
	Indirect [TileRows][maxTileVectors]Indirect[T]

	// Depthwise sets c[i·ld + j], for i < rows and j < cols, to init[j] plus scale times
	// the sum over t of a[offsets[t] + i·step + j]·b[t·ld + j], clamped to bounds. An
	// Outside offset stands for zeros. With one row, init may be c.
	Depthwise func(c, a []T, offsets []int, step int, b []T, ld, rows, cols int, scale T, init []T, bounds *[2]T)

	// Winograd holds the transforms of F(2,3) and F(4,3).
	Winograd [2]WinogradKernels[T]
}

func plainConv[T Float]() ConvKernels[T] {
	k := ConvKernels[T]{Depthwise: depthwiseGo[T]}
	for i := range k.Indirect {
		for j := range k.Indirect[i] {
			k.Indirect[i][j] = indirectGo[T](i + 1)
		}
	}
	for i := range k.Winograd {
		k.Winograd[i] = plainWinograd[T](&Winograd[i])
	}
	return k
}

func indirectGo[T Float](rows int) Indirect[T] {
	return func(c []T, ldc int, a, zeros []T, offsets []int, run int, b []T, cols int, scale T, init []T, ldInit int, bounds *[2]T, _ *[4]uintptr) {
		ldb := (cols + plainLanes - 1) / plainLanes * plainLanes
		for i := range rows {
			for j := 0; j < cols; j += plainLanes {
				var s0, s1, s2, s3 T
				for piece, at := i, j; piece < len(offsets); piece += TileRows {
					for _, v := range pieceAt(a, zeros, offsets[piece])[:run] {
						row := (*[plainLanes]T)(b[at:])
						s0, s1, s2, s3, at = s0+v*row[0], s1+v*row[1], s2+v*row[2], s3+v*row[3], at+ldb
					}
				}
				sums := [plainLanes]T{s0, s1, s2, s3}
				for n, sum := range sums[:min(plainLanes, cols-j)] {
					c[i*ldc+j+n] = bounded(scale*sum+init[i*ldInit+j+n], bounds)
				}
			}
		}
	}
}

func pieceAt[T Float](values, zeros []T, offset int) []T {
	if offset == Outside {
		return zeros
	}
	return values[offset:]
}

func bounded[T Float](v T, bounds *[2]T) T {
	if bounds == nil {
		return v
	}
	return min(max(v, bounds[0]), bounds[1])
}

func depthwiseGo[T Float](c, a []T, offsets []int, step int, b []T, ld, rows, cols int, scale T, init []T, bounds *[2]T) {
	for i := range rows {
		for j := range cols {
			var sum T
			for t, offset := range offsets {
				var v T
				if offset != Outside {
					v = a[offset+i*step+j]
				}
				sum += v * b[t*ld+j]
			}
			c[i*ld+j] = bounded(scale*sum+init[j], bounds)
		}
	}
}
