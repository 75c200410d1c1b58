package simd

// VoxelKernels are the primitives of voxels and sparse convolution. A link l joins row from[l] of one
// matrix to row to[l] of another. A group i owns the next counts[i] entries of rows.
type VoxelKernels[T Float] struct {
	// LinkedProduct adds, link by link, the first depth values of row from[l] of a, times b, to the first
	// cols values of row to[l] of c. The rows of b are adjacent, and as wide as the whole vectors that
	// hold cols. It is indexed by the number of those vectors, less 1, as is LinkedOuter.
	LinkedProduct [maxTileVectors]func(c []T, ldc int, a []T, lda int, b []T, depth, cols int, from, to []int32)

	// LinkedOuter adds to c[i·ldc + j] the sum over the links of a[from[l]·lda + i]·b[to[l]·ldb + j].
	LinkedOuter [maxTileVectors]func(c []T, ldc int, a []T, lda int, b []T, ldb, rows, cols int, from, to []int32)

	// Cells sets dst[i] to q = (src[i] − origin[i])/step[i] if 0 ≤ q < size[i], and else to −1.
	Cells func(dst, src, origin, step, size []T)

	// PlaceRows copies row i of src to row places[i] of dst, unless that is negative.
	PlaceRows func(dst, src []T, width int, places []int64)

	// GroupShare sets each of group i's rows of dst to row i of grad, over divisors[i].
	GroupShare func(dst, grad []T, width int, counts, rows []int32, divisors []T)

	// GroupAward gives each value of row i of grad to the first of group i's rows of dst in which src
	// equals row i of best. The others get 0.
	GroupAward func(dst, grad []T, width int, counts, rows []int32, src, best []T)
}

func plainVoxel[T Float]() VoxelKernels[T] {
	k := VoxelKernels[T]{
		Cells: cellsGo[T], PlaceRows: placeRowsGo[T], GroupShare: groupShareGo[T], GroupAward: groupAwardGo[T],
	}
	for i := range maxTileVectors {
		k.LinkedProduct[i], k.LinkedOuter[i] = linkedProductGo[T], linkedOuterGo[T]
	}
	return k
}

func linkedProductGo[T Float](c []T, ldc int, a []T, lda int, b []T, depth, cols int, from, to []int32) {
	ldb := (cols + plainLanes - 1) / plainLanes * plainLanes
	for l, row := range from {
		tileRowGo(c[int(to[l])*ldc:][:cols], a[int(row)*lda:][:depth], b, ldb, 1, 1)
	}
}

func linkedOuterGo[T Float](c []T, ldc int, a []T, lda int, b []T, ldb, rows, cols int, from, to []int32) {
	for i := range rows {
		var sums [maxTileVectors * plainLanes]T
		for l, row := range from {
			v := a[int(row)*lda+i]
			for j, w := range b[int(to[l])*ldb:][:cols] {
				sums[j] += v * w
			}
		}
		for j, sum := range sums[:cols] {
			c[i*ldc+j] += sum
		}
	}
}

func cellsGo[T Float](dst, src, origin, step, size []T) {
	for i := range dst {
		q := (src[i] - origin[i]) / step[i]
		dst[i] = pick(q >= 0 && q < size[i], q, -1)
	}
}

func placeRowsGo[T Float](dst, src []T, width int, places []int64) {
	for i, place := range places {
		if place >= 0 {
			copy(dst[int(place)*width:][:width], src[i*width:])
		}
	}
}

func groupShareGo[T Float](dst, grad []T, width int, counts, rows []int32, divisors []T) {
	for i, count := range counts {
		for _, row := range rows[:count] {
			for j, g := range grad[i*width:][:width] {
				dst[int(row)*width+j] = g / divisors[i]
			}
		}
		rows = rows[count:]
	}
}

func groupAwardGo[T Float](dst, grad []T, width int, counts, rows []int32, src, best []T) {
	for i, count := range counts {
		for j := range width {
			open := true
			for _, row := range rows[:count] {
				wins := open && src[int(row)*width+j] == best[i*width+j]
				dst[int(row)*width+j], open = pick(wins, grad[i*width+j], 0), open && !wins
			}
		}
		rows = rows[count:]
	}
}
