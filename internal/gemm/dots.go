package gemm

import (
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
)

// A side is the rows of a or the columns of b, as the rows of a region.
type side struct {
	Matrix
	region
	step int // between their sums
}

// A dotting is a slice of a product with one short side. The rows of the long side are
// read once, a group at a time, and each group meets all those of the short side.
type dotting[T simd.Float] struct {
	few                    block[T]
	fewCount, depth, group int
	fewStep, manyStep      int
	alpha                  T
	adds                   bool
	results                []T // of the kernel
}

// longSide returns the operand whose rows or columns a product by dots reads once, with those as its rows.
func (p *Product[T]) longSide() Matrix {
	if p.M <= p.N {
		return p.B.Transposed()
	}
	return p.A
}

// halfDots returns the kernels that read m's rows where they lie, if those are of a half format.
func halfDots[T simd.Float](k *simd.Kernels[T], m *Matrix) *simd.Dots[T, uint16] {
	switch {
	case m.ColStride != 1 || m.Fixed.Bits > 0:
		return nil
	case m.DType == tensor.Float16:
		return &k.DotsF16
	case m.DType == tensor.BFloat16:
		return &k.DotsBF16
	}
	return nil
}

// byDots adds the products of one slice of the depth.
func (t *task[T]) byDots(k, depth int) {
	held, frame := work.Frame(t.cx), work.Frame(t.cx)
	defer held.Close()
	few, many := &side{t.a, region{t.row, k, t.rows, depth}, t.sums.rowStride}, &side{t.b.Transposed(), region{t.col, k, t.cols, depth}, 1}
	if t.M > t.N {
		few, many = many, few
	}
	if k == 0 && t.Beta != 0 {
		t.start(&held, 0, t.rows)
	}
	d := dotting[T]{
		few: readRows[T](&held, &few.Matrix, few.region), fewCount: few.rows, depth: depth, group: t.kernels.Panel / t.kernels.Lanes,
		fewStep: few.step, manyStep: many.step, alpha: t.Alpha, adds: k > 0 || t.Beta != 0, results: scratch.Take[T](&held, simd.TileRows*t.kernels.Panel),
	}
	halves := halfDots(t.kernels, &many.Matrix)
	for done := 0; done < many.rows; done += stagedRows {
		band, sums := region{many.row + done, k, min(stagedRows, many.rows-done), depth}, t.sums.values[done*many.step:]
		if halves != nil {
			meet(&d, halves, sums, memory.Cast[uint16](many.from(band.row, k)), many.RowStride, band.rows)
			continue
		}
		rows := readRows[T](&frame, &many.Matrix, band)
		meet(&d, &t.kernels.Dots, sums, rows.values, rows.rowStride, band.rows)
		frame.Close()
	}
	if k+depth == t.K {
		t.finish(&held, 0, t.rows)
	}
}

// meet multiplies the short side by some rows of the long one, which lie a stride apart.
func meet[T simd.Float, B any](d *dotting[T], kernels *simd.Dots[T, B], sums []T, many []B, stride, rows int) {
	for first := 0; first < rows; {
		count, ldb := d.group, stride
		if first+count > rows { // a stride of 0 repeats one row
			count, ldb = 1, 0
		}
		for row := 0; row < d.fewCount; row += simd.TileRows {
			height := min(simd.TileRows, d.fewCount-row)
			kernels[height-1](d.results, d.few.values[row*d.few.rowStride:], d.few.rowStride, many[first*stride:], ldb, d.depth)
			for i := range height {
				d.store(sums[(row+i)*d.fewStep+first*d.manyStep:], d.results[i*d.group:][:count])
			}
		}
		first += count
	}
}

func (d *dotting[T]) store(sums, results []T) {
	for j, result := range results {
		if d.adds {
			sums[j*d.manyStep] += d.alpha * result
		} else {
			sums[j*d.manyStep] = d.alpha * result
		}
	}
}
