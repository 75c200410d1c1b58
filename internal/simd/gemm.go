package simd

import "github.com/opkiln/opkiln/internal/half"

const (
	// TileRows is the height of a whole tile of a matrix product.
	TileRows = 6

	maxTileVectors = 4
)

// A Tile computes some rows and cols columns of c = alpha·a·b, and adds c's old
// values unless add is 0. The matrices are row-major with rows ldc, lda and ldb
// apart, and the product runs over depth. Each row of b must be readable up to a
// whole number of vectors.
//
// It also prefetches, evenly over its run, the memory that an Ahead describes.
type Tile[T Float] func(c []T, ldc int, a []T, lda int, b []T, ldb, depth, cols int, alpha T, add int, ahead *[5]uintptr)

// A Column is a Tile of any height, and gives the same bits. The values of a row of a lie step apart, and b is read no further than cols.
//
// Each tile of it prefetches later rows of c, and a walk through a. That starts lead bytes beyond the tile, and takes a stride for each term, or if step is 1 for every two.
type Column[T Float] func(c []T, ldc int, a []T, lda, step int, b []T, ldb, rows, depth, cols int, alpha T, add, lead, stride int)

// Dots is indexed by a number of rows of a, less 1. It sets sums[i·g + j] to the
// dot product of row i of a and row j of b, for the g = Panel/Lanes first rows of b.
type Dots[T Float, B any] [TileRows]func(sums, a []T, lda int, b []B, ldb, depth int)

// Ahead describes two walks through memory, which need not be valid. For every two
// of its depth, a Tile prefetches AheadBytes where each walk is, and takes a step.
type Ahead [5]uintptr

// AheadBytes is the longest step that leaves no gaps.
const AheadBytes = 128

// A Pace is how a Tile follows its walks.
type Pace uintptr

// The paces.
const (
	Far  Pace = iota // into L2
	Near             // into L1
	Slow             // into L2 with fewer instructions, for steps up to SlowBytes; a packed b comes into L1
)

// SlowBytes is the longest step that leaves no gaps at the Slow pace.
const SlowBytes = AheadBytes / 4

// Set starts the walks at two addresses, with steps of so many bytes.
func (a *Ahead) Set(first, firstStep, second, secondStep uintptr, pace Pace) {
	a[0], a[1], a[2], a[3], a[4] = first, firstStep, second, secondStep, uintptr(pace)
}

// GEMMKernels holds the pieces of a matrix product.
type GEMMKernels[T Float] struct {
	Lanes int // values per vector
	Panel int // columns of a whole tile; both are powers of two

	// Tile is indexed by the number of rows and of vectors in cols, each less 1.
	Tile [TileRows][maxTileVectors]Tile[T]

	// Column is indexed by the number of vectors in cols, less 1.
	Column [maxTileVectors]Column[T]

	// The last two widen b from a half format.
	Dots              Dots[T, T]
	DotsF16, DotsBF16 Dots[T, uint16]

	// Pack copies depth rows of cols values, stride apart, into panels of Panel
	// columns, each row-major, one after the other. Rows are padded with zeros to a
	// whole number of vectors.
	Pack func(dst, src []T, stride, depth, cols int)
}

func plainGEMM[T Float]() GEMMKernels[T] {
	k := GEMMKernels[T]{Lanes: plainLanes, Panel: maxTileVectors * plainLanes}
	k.Pack = func(dst, src []T, stride, depth, cols int) {
		packGo(dst, src, stride, depth, cols, plainLanes, maxTileVectors*plainLanes)
	}
	for i := range k.Column {
		k.Column[i] = columnGo[T]
	}
	for i := range k.Tile {
		tile := func(c []T, ldc int, a []T, lda int, b []T, ldb, depth, cols int, alpha T, add int, _ *[5]uintptr) {
			for row := 0; row <= i; row++ {
				tileRowGo(c[row*ldc:][:cols], a[row*lda:][:depth], b, ldb, alpha, add)
			}
		}
		k.Tile[i] = [maxTileVectors]Tile[T]{tile, tile, tile, tile}
		k.Dots[i] = func(sums, a []T, lda int, b []T, ldb, depth int) {
			for row := 0; row <= i; row++ {
				dotsGo((*[maxTileVectors]T)(sums[row*maxTileVectors:]), a[row*lda:][:depth], b, ldb)
			}
		}
	}
	k.DotsF16, k.DotsBF16 = plainHalfDots[T](half.FromFloat16), plainHalfDots[T](half.FromBFloat16)
	return k
}

// plainLanes is how many sums tileRowGo keeps in registers.
const plainLanes = 4

func tileRowGo[T Float](c, a, b []T, ldb int, alpha T, add int) {
	for j := 0; j < len(c); j += plainLanes {
		var s0, s1, s2, s3 T
		for k, v := range a {
			row := (*[plainLanes]T)(b[k*ldb+j:])
			s0, s1, s2, s3 = s0+v*row[0], s1+v*row[1], s2+v*row[2], s3+v*row[3]
		}
		sums := [plainLanes]T{s0, s1, s2, s3}
		storeGo(c[j:], sums[:min(plainLanes, len(c)-j)], alpha, add)
	}
}

func columnGo[T Float](c []T, ldc int, a []T, lda, step int, b []T, ldb, rows, depth, cols int, alpha T, add, _, _ int) {
	for i := range rows {
		var sums [maxTileVectors * plainLanes]T
		for first := 0; first < cols; first += len(sums) {
			row := sums[:min(len(sums), cols-first)]
			clear(row)
			for k := range depth {
				v := a[i*lda+k*step]
				for j, w := range b[k*ldb+first:][:len(row)] {
					row[j] += v * w
				}
			}
			storeGo(c[i*ldc+first:], row, alpha, add)
		}
	}
}

func storeGo[T Float](c, sums []T, alpha T, add int) {
	for i, sum := range sums {
		if add == 0 {
			c[i] = alpha * sum
		} else {
			c[i] += alpha * sum
		}
	}
}

func dotsGo[T Float](sums *[maxTileVectors]T, a, b []T, ldb int) {
	var s0, s1, s2, s3 T
	for k, v := range a {
		s0, s1, s2, s3 = s0+v*b[k], s1+v*b[ldb+k], s2+v*b[2*ldb+k], s3+v*b[3*ldb+k]
	}
	*sums = [...]T{s0, s1, s2, s3}
}

func plainHalfDots[T Float](widen func(uint16) float32) (dots Dots[T, uint16]) {
	for i := range dots {
		dots[i] = func(sums, a []T, lda int, b []uint16, ldb, depth int) {
			clear(sums[:(i+1)*maxTileVectors])
			for j := range maxTileVectors {
				for k, bits := range b[j*ldb:][:depth] {
					for row, v := 0, T(widen(bits)); row <= i; row++ {
						sums[row*maxTileVectors+j] += a[row*lda+k] * v
					}
				}
			}
		}
	}
	return dots
}

func packGo[T Float](dst, src []T, stride, depth, cols, lanes, panel int) {
	for j := 0; j < cols; j += panel {
		width := min(panel, cols-j)
		for k := range depth {
			row := dst[j*depth+k*panel:][:(width+lanes-1)/lanes*lanes]
			clear(row[copy(row, src[k*stride+j:][:width]):])
		}
	}
}
