// Package strided moves elements between strided views of memory, and cuts index
// spaces into cache-sized tiles. It trusts its callers: views stay in bounds.
package strided

// MaxRank is the most dimensions that a view can have.
const MaxRank = 12

// Dims holds one number for each dimension.
type Dims [MaxRank]int

// A View places the elements of an index space in memory.
type View struct {
	Bytes   []byte
	Width   int  // bytes per element
	Strides Dims // in elements

	origin int // where index 0 lies in Bytes, in elements; only Reverse moves it from the start
}

// Broadcast returns the view of an array in a space of the given rank: shapes are
// right-aligned, and a dimension that is missing or of size 1 repeats.
func Broadcast(bytes []byte, width int, shape, strides []int, rank int) View {
	v := View{Bytes: bytes, Width: width}
	for axis, size := range shape {
		if size != 1 {
			v.Strides[rank-len(shape)+axis] = strides[axis]
		}
	}
	return v
}

// Dense returns the row-major view of shape.
func Dense(bytes []byte, width int, shape []int) View {
	v := View{Bytes: bytes, Width: width}
	RowMajor(v.Strides[:], shape)
	return v
}

// Reverse makes v run backwards through a dimension of the given size. It can then
// serve only as the source of Copy.
func (v *View) Reverse(axis, size int) {
	v.origin += (size - 1) * v.Strides[axis]
	v.Strides[axis] = -v.Strides[axis]
}

func (v *View) offset(index []int) int {
	offset := v.origin
	for axis, i := range index {
		offset += i * v.Strides[axis]
	}
	return offset
}

// From returns the bytes from the element at index on.
func (v *View) From(index []int) []byte { return v.Bytes[v.offset(index)*v.Width:] }

// At returns the view that starts at index.
func (v *View) At(index []int) View {
	if v.origin > 0 { // later indices may lie before this one
		return View{v.Bytes, v.Width, v.Strides, v.offset(index)}
	}
	return View{Bytes: v.From(index), Width: v.Width, Strides: v.Strides}
}

// RowMajor sets strides to those of a dense array whose last index runs fastest.
func RowMajor(strides, shape []int) {
	step := 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		strides[axis] = step
		step *= max(shape[axis], 1)
	}
}

// IsRowMajor reports whether strides place the elements as RowMajor does.
func IsRowMajor(shape, strides []int) bool {
	step := 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		if shape[axis] > 1 && strides[axis] != step {
			return false
		}
		step *= shape[axis]
	}
	return true
}

// MayOverlap reports whether two indices may share an element. It is false when
// each stride steps over everything that the smaller ones reach.
func MayOverlap(shape, strides []int) bool {
	for axis, size := range shape {
		reach := 0
		for other := range shape {
			if other != axis && strides[other] <= strides[axis] {
				reach += (shape[other] - 1) * strides[other]
			}
		}
		if size > 1 && strides[axis] <= reach {
			return true
		}
	}
	return false
}

// Overlaps reports whether two indices do share an element. Where MayOverlap cannot
// rule that out, it tries them all. The shape is not empty.
func Overlaps(shape, strides []int) bool {
	if !MayOverlap(shape, strides) {
		return false
	}
	var v View
	var index Dims
	copy(v.Strides[:], strides)
	last := 0
	for axis, size := range shape {
		last += (size - 1) * strides[axis]
	}
	seen := make([]uint8, last/8+1)
	for more := true; more; more = Next(index[:len(shape)], shape) {
		at := v.offset(index[:len(shape)])
		if seen[at/8]>>(at%8)&1 == 1 {
			return true
		}
		seen[at/8] |= 1 << (at % 8)
	}
	return false
}

// Count returns the number of indices in shape.
func Count(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

// Next steps index to its row-major successor, and reports whether it has one.
func Next(index, shape []int) bool {
	for axis := len(shape) - 1; axis >= 0; axis-- {
		if index[axis]++; index[axis] < shape[axis] {
			return true
		}
		index[axis] = 0
	}
	return false
}

// Run returns the first index and the shape of the largest box that starts at the
// given row-major position and holds only the next positions, limit at most.
func Run(shape []int, position, limit int) (origin, box Dims) {
	whole := true // the box spans all dimensions after this one
	for axis := len(shape) - 1; axis >= 0; axis-- {
		origin[axis], position = position%shape[axis], position/shape[axis]
		box[axis] = 1
		if whole {
			box[axis] = min(shape[axis]-origin[axis], limit)
			limit /= shape[axis]
			whole = box[axis] == shape[axis]
		}
	}
	return origin, box
}
