package gemm

import (
	"github.com/opkiln/opkiln/internal/simd"
)

// byDots is for a product with one short side. b holds the columns as its rows, and
// packed takes the kernel's sums. The rows of the long side are read once, a group
// at a time, and each group meets all rows of the short side.
func (t *tiling[T]) byDots(shortRows bool) {
	few, fewCount, fewStep := t.a, t.rows, t.c.rowStride
	many, manyCount, manyStep := t.b, t.cols, 1
	if !shortRows {
		few, fewCount, fewStep, many, manyCount, manyStep = many, manyCount, manyStep, few, fewCount, fewStep
	}
	group := t.kernels.Panel / t.kernels.Lanes
	for first := 0; first < manyCount; {
		count, stride := group, many.rowStride
		if first+group > manyCount { // a stride of 0 repeats one row
			count, stride = 1, 0
		}
		for row := 0; row < fewCount; row += simd.TileRows {
			height := min(simd.TileRows, fewCount-row)
			t.kernels.Dots[height-1](t.packed, few.values[row*few.rowStride:], few.rowStride, many.values[first*many.rowStride:], stride, t.depth)
			for i := range height {
				for j, sum := range t.packed[i*group:][:count] {
					t.store(&t.c.values[(row+i)*fewStep+(first+j)*manyStep], sum)
				}
			}
		}
		first += count
	}
}

func (t *tiling[T]) store(to *T, sum T) {
	if t.add == 0 {
		*to = t.alpha * sum
	} else {
		*to += t.alpha * sum
	}
}
