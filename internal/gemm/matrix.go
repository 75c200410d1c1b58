package gemm

import (
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// A Matrix is a strided operand of any real dtype.
type Matrix struct {
	Bytes                []byte
	DType                tensor.DType
	RowStride, ColStride int
	Steps                strided.Dims // along the dimensions of the batch, in elements

	// Fixed, if it has Bits, makes the values codes less their offset: floats are
	// quantised as they are read. The caller scales the product by the step.
	Fixed numfmt.Fixed
}

// Transposed returns m with its rows as columns.
func (m Matrix) Transposed() Matrix {
	m.RowStride, m.ColStride = m.ColStride, m.RowStride
	return m
}

// offset returns how many elements on the batch item with an index starts.
func (m *Matrix) offset(index []int) (elements int) {
	for axis, i := range index {
		elements += i * m.Steps[axis]
	}
	return elements
}

func (m *Matrix) from(row, col int) []byte {
	return m.Bytes[(row*m.RowStride+col*m.ColStride)*m.DType.Size():]
}

func (m *Matrix) view(row, col int) strided.View {
	return strided.View{Bytes: m.from(row, col), Width: m.DType.Size(), Strides: strided.Dims{m.RowStride, m.ColStride}}
}

// holds reports whether m's memory can be used as values of type T.
func holds[T simd.Float](m *Matrix) bool { return m.DType == tensor.DTypeOf[T]() && m.Fixed.Bits == 0 }

// A region is some rows and columns of a matrix.
type region struct{ row, col, rows, cols int }

// A block is a region's values.
type block[T simd.Float] struct {
	values               []T
	rowStride, colStride int
}

func (b block[T]) view() strided.View {
	return strided.View{Bytes: memory.Cast[byte](b.values), Width: memory.SizeOf[T](), Strides: strided.Dims{b.rowStride, b.colStride}}
}

// read returns a region of m: in place if possible, and else converted along
// whichever of its rows and columns is closer together in memory.
func read[T simd.Float](frame *scratch.Frame, m *Matrix, r region) block[T] {
	if holds[T](m) {
		return block[T]{memory.Cast[T](m.from(r.row, r.col)), m.RowStride, m.ColStride}
	}
	return convert[T](frame, m, r, m.RowStride < m.ColStride)
}

// convert returns a copy of a region of m, with the values of each row adjacent, or those of each column.
func convert[T simd.Float](frame *scratch.Frame, m *Matrix, r region, byColumns bool) block[T] {
	lines, length, src := r.rows, r.cols, m.view(r.row, r.col)
	if byColumns {
		lines, length, src.Strides[0], src.Strides[1] = r.cols, r.rows, m.ColStride, m.RowStride
	}
	byLines, stride := src.Strides[1] == 1 && length >= minLine, length
	if size := memory.SizeOf[T](); byLines && length*size%crowdedStride == 0 {
		stride += memory.CacheLine / size
	}
	values := scratch.Take[T](frame, lines*stride)
	if byLines {
		for i := range lines {
			line := values[i*stride:][:length]
			tensor.Decode(line, m.DType, src.Bytes[i*src.Strides[0]*src.Width:])
			ToCodes(line, m.DType, &m.Fixed)
		}
	} else {
		tensor.Decode(values, m.DType, src.Gather(frame, []int{lines, length}))
		ToCodes(values, m.DType, &m.Fixed)
	}
	if byColumns {
		return block[T]{values, 1, stride}
	}
	return block[T]{values, stride, 1}
}

const (
	// minLine is the length from which a line is worth a conversion of its own.
	minLine = 32
	// fewValues are moved one by one sooner than a strided copy is set up.
	fewValues = 128
	// Rows that lie a multiple of crowdedStride bytes apart compete for a few sets of L1.
	crowdedStride = 1024
)

// ToCodes turns values that were read from a dtype into the codes of a format, less its offset.
func ToCodes[T simd.Float](values []T, dtype tensor.DType, format *numfmt.Fixed) {
	offset := T(format.Offset)
	switch {
	case format.Bits > 0 && dtype.IsFloat():
		for i, v := range values {
			values[i] = T(format.Quantize(float64(v))) - offset
		}
	case offset != 0:
		for i := range values {
			values[i] -= offset
		}
	}
}

// readRows is read, with each row's values adjacent.
func readRows[T simd.Float](frame *scratch.Frame, m *Matrix, r region) block[T] {
	if !holds[T](m) {
		return convert[T](frame, m, r, false)
	}
	b := read[T](frame, m, r)
	if b.colStride == 1 || r.cols == 1 {
		return b
	}
	rows := block[T]{scratch.Take[T](frame, r.rows*r.cols), r.cols, 1}
	strided.Copy([]int{r.rows, r.cols}, rows.view(), b.view())
	return rows
}

// write rounds dense rows into a region of m.
func write[T simd.Float](frame *scratch.Frame, m *Matrix, r region, values []T) {
	dst, shape := m.view(r.row, r.col), []int{r.rows, r.cols}
	raw := dst.Stage(frame, shape)
	tensor.Encode(raw, m.DType, values[:r.rows*r.cols])
	dst.Scatter(shape, raw)
}

// pack lays a block out as simd.GEMMKernels.Pack does.
func pack[T simd.Float](k *simd.GEMMKernels[T], dst []T, b block[T], depth, cols int) {
	if b.colStride == 1 {
		k.Pack(dst, b.values, b.rowStride, depth, cols)
		return
	}
	for col := 0; col < cols; col += k.Panel {
		PackPanel(dst[col*depth:], k.Panel, b.values[col*b.colStride:], b.rowStride, b.colStride, depth, min(k.Panel, cols-col))
	}
}

// PackPanel copies rows of cols values to rows that lie ld apart, and pads each with zeros to whole vectors.
func PackPanel[T simd.Float](dst []T, ld int, src []T, rowStride, colStride, rows, cols int) {
	lanes := simd.For[T]().Lanes
	for row := 0; row < rows && cols&(lanes-1) != 0; row++ {
		clear(dst[row*ld+cols&^(lanes-1):][:lanes]) // stale values could be subnormal, and slow
	}
	if rows*cols > fewValues {
		strided.Copy([]int{rows, cols}, block[T]{dst, ld, 1}.view(), block[T]{src, rowStride, colStride}.view())
		return
	}
	for row := range rows {
		to, from := dst[row*ld:][:cols], src[row*rowStride:]
		for i := range to {
			to[i] = from[i*colStride]
		}
	}
}
