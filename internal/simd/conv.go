package simd

// Outside stands, in a list of offsets, for a place that a tensor does not have.
const Outside = ^0

// An Indirect computes some rows and cols columns of c = scale·a·b + init, where the
// rows of a lie in pieces of run values each. offsets holds TileRows entries for each
// piece, which say where in a each row has it. An offset ^i means zeros[i:] instead:
// that starts with the zeros of Outside pieces, and may go on with others that a lacks.
// The rows of b are adjacent, and as wide as the whole vectors that hold cols.
//
// Unless bounds is nil, the results are clamped to it. ahead holds the starts and
// ends of two stretches of memory, which are prefetched for as long as the kernel runs.
type Indirect[T Float] func(c []T, ldc int, a, zeros []T, offsets []int, run int, b []T, cols int,
	scale T, init []T, ldInit int, bounds *[2]T, ahead *[4]uintptr)

// A Strips does the work of an Indirect for so many times TileRows rows, which lie lda apart in a.
// offsets has one entry for each piece, none of them Outside, and all rows share the bias.
//
// It prefetches c, and takes a walk through memory as a Tile does, but one step for every four terms of a piece.
type Strips[T Float] func(c []T, ldc int, a []T, lda int, offsets []int, run int, b []T, cols, strips int,
	scale T, bias []T, bounds *[2]T, walk, step uintptr)

// An Outer adds to row i of c, for i < rows, scale times the sum over k of value i of piece k times row k of b.
// The pieces are found as for an Indirect. The rows of c are adjacent whole vectors, and those of b lie Panel apart.
//
// It prefetches what lies ahead values beyond each piece.
type Outer[T Float] func(c, a, zeros []T, offsets []int, b []T, rows int, scale T, ahead int)

// A Depthwise sets c[i·ldc + j], for i < rows and j < cols, to init[j] plus scale times the sum
// over t, and over u below its window, of a[offsets[t] + (i+u)·step + j]·b[(t·window + u)·ld + j],
// clamped to bounds. An Outside offset stands for zeros. With one row, init may be c.
//
// ahead holds the starts and steps of two walks through memory, which prefetch a line at each step.
type Depthwise[T Float] func(c []T, ldc int, a []T, offsets []int, step int, b []T, ld, rows, cols int, scale T, init []T, bounds *[2]T, ahead *[4]uintptr)

// WidestWindow is the most taps of a Depthwise that share their loads.
const WidestWindow = 7

// VectorsPerStep returns how many vectors of c a Depthwise takes through one offset for each step of its walks.
func VectorsPerStep(window int) int {
	if window == 1 {
		return 4
	}
	return 2
}

// ConvKernels are the primitives of convolution.
type ConvKernels[T Float] struct {
	// Indirect is indexed as GEMMKernels.Tile is.
	Indirect [TileRows][maxTileVectors]Indirect[T]
	// Strips and Outer are indexed by the number of vectors in a row of c, less 1.
	Strips [maxTileVectors]Strips[T]
	Outer  [maxTileVectors]Outer[T]

	// Depthwise is indexed by half the window, which is odd.
	Depthwise [WidestWindow/2 + 1]Depthwise[T]

	// Winograd holds the transforms of F(2,3) and F(4,3).
	Winograd [2]WinogradKernels[T]
}

func plainConv[T Float]() ConvKernels[T] {
	var k ConvKernels[T]
	for i := range k.Depthwise {
		k.Depthwise[i] = depthwiseGo[T](2*i + 1)
	}
	for i := range k.Indirect {
		for j := range k.Indirect[i] {
			k.Indirect[i][j] = indirectGo[T](i + 1)
		}
	}
	for i := range k.Strips {
		k.Strips[i], k.Outer[i] = stripsGo[T], outerGo[T]((i+1)*plainLanes)
	}
	for i := range k.Winograd {
		k.Winograd[i] = plainWinograd[T](&Winograd[i])
	}
	return k
}

func indirectGo[T Float](rows int) Indirect[T] {
	return func(c []T, ldc int, a, zeros []T, offsets []int, run int, b []T, cols int, scale T, init []T, ldInit int, bounds *[2]T, _ *[4]uintptr) {
		for i := range rows {
			piecesGo(c[i*ldc:][:cols], a, zeros, offsets[i:], TileRows, run, b, scale, init[i*ldInit:], bounds)
		}
	}
}

func stripsGo[T Float](c []T, ldc int, a []T, lda int, offsets []int, run int, b []T, cols, strips int, scale T, bias []T, bounds *[2]T, _, _ uintptr) {
	for i := range strips * TileRows {
		piecesGo(c[i*ldc:][:cols], a[i*lda:], nil, offsets, 1, run, b, scale, bias, bounds)
	}
}

// piecesGo computes one row, whose pieces are at every step-th of the offsets.
func piecesGo[T Float](c, a, zeros []T, offsets []int, step, run int, b []T, scale T, init []T, bounds *[2]T) {
	ldb := (len(c) + plainLanes - 1) / plainLanes * plainLanes
	for j := 0; j < len(c); j += plainLanes {
		var s0, s1, s2, s3 T
		for piece, at := 0, j; piece < len(offsets); piece += step {
			for _, v := range pieceAt(a, zeros, offsets[piece])[:run] {
				row := (*[plainLanes]T)(b[at:])
				s0, s1, s2, s3, at = s0+v*row[0], s1+v*row[1], s2+v*row[2], s3+v*row[3], at+ldb
			}
		}
		sums := [plainLanes]T{s0, s1, s2, s3}
		for n, sum := range sums[:min(plainLanes, len(c)-j)] {
			c[j+n] = bounded(scale*sum+init[j+n], bounds)
		}
	}
}

func outerGo[T Float](width int) Outer[T] {
	return func(c, a, zeros []T, offsets []int, b []T, rows int, scale T, _ int) {
		for at := 0; at < rows*width; at += plainLanes {
			var s0, s1, s2, s3 T
			i, j := at/width, at%width
			for k, offset := range offsets {
				v, row := pieceAt(a, zeros, offset)[i], (*[plainLanes]T)(b[k*maxTileVectors*plainLanes+j:])
				s0, s1, s2, s3 = s0+v*row[0], s1+v*row[1], s2+v*row[2], s3+v*row[3]
			}
			for n, sum := range [plainLanes]T{s0, s1, s2, s3} {
				c[at+n] += scale * sum
			}
		}
	}
}

func pieceAt[T Float](values, zeros []T, offset int) []T {
	if offset < 0 {
		return zeros[^offset:]
	}
	return values[offset:]
}

func bounded[T Float](v T, bounds *[2]T) T {
	if bounds == nil {
		return v
	}
	return min(max(v, bounds[0]), bounds[1])
}

func depthwiseGo[T Float](window int) Depthwise[T] {
	return func(c []T, ldc int, a []T, offsets []int, step int, b []T, ld, rows, cols int, scale T, init []T, bounds *[2]T, _ *[4]uintptr) {
		for i := range rows {
			for j := range cols {
				var sum T
				for t, offset := range offsets {
					for u := range window {
						var v T
						if offset != Outside {
							v = a[offset+(i+u)*step+j]
						}
						sum += v * b[(t*window+u)*ld+j]
					}
				}
				c[i*ldc+j] = bounded(scale*sum+init[j], bounds)
			}
		}
	}
}
