package simd

import (
	"slices"

	"github.com/opkiln/opkiln/internal/geom"
)

// Boxes reach the kernels in columns, one for each field of geom.Box or
// geom.Rotated, in order.
const (
	// A panel holds up to PanelLen boxes, in columns PanelStride apart. The stride
	// keeps the columns in different cache sets.
	PanelLen    = 1024
	PanelStride = PanelLen + 16

	// A block holds BlockLen upright boxes, in columns BlockLen apart.
	BlockLen  = 16
	BlockSize = BoxFields * BlockLen

	BoxFields     = 5
	RotatedFields = 7
)

// A Pairing says which boxes of two panels meet.
type Pairing int

// Result i is for the first box of a and box i of b; the reverse; box i of both.
const (
	OneToMany Pairing = iota
	ManyToOne
	Pairwise
)

// BoxParams are the scalars of the box kernels.
type BoxParams[T Float] struct {
	Offset    T // see geom.NewBox
	Floor     T // the least denominator
	ByFirst   T // unless 0, the denominator is a's area and not the union
	Threshold T
}

// Array returns p as the kernels take it.
func (p BoxParams[T]) Array() [4]T { return [4]T{p.Offset, p.Floor, p.ByFirst, p.Threshold} }

// An Overlap writes len(dst) ratios of intersection to denominator. a and b start
// at a box of a panel.
type Overlap[T Float] func(dst, a, b []T, params *[4]T)

// A Search tests one box against the blocks with the given ids. Bit j of masks[i]
// is the answer for box j of block ids[i].
type Search[T Float] func(masks []uint16, blocks []T, ids []int32, box *[BoxFields]T, params *[4]T)

// BoxKernels holds the tests of one box against many.
type BoxKernels[T Float] struct {
	Upright, Rotated [3]Overlap[T] // by Pairing

	// Bounds writes the corners of the least box around a block, whose own are not
	// NaN, to the start of dst's columns, which are BlockLen apart.
	Bounds func(dst, block []T)

	Touches    Search[T] // geom.Box.Touches
	Suppresses Search[T] // geom.Box.IoU > Threshold
	// MayShare is for the bounds of other shapes, with those shapes' areas. It tells whether they
	// leave room for a common area of Threshold times the sum of both.
	MayShare Search[T]
}

// PutBox writes b at the start of columns that lie stride apart.
func PutBox[T Float](columns []T, stride int, b geom.Box[T]) {
	columns[0], columns[stride], columns[2*stride], columns[3*stride], columns[4*stride] = b.X1, b.Y1, b.X2, b.Y2, b.Area
}

// GetBox is the reverse of PutBox.
func GetBox[T Float](columns []T, stride int) geom.Box[T] {
	return geom.Box[T]{Rect: geom.Rect[T]{X1: columns[0], Y1: columns[stride], X2: columns[2*stride], Y2: columns[3*stride]}, Area: columns[4*stride]}
}

// PutRotated writes r at the start of a panel's columns.
func PutRotated[T Float](columns []T, r geom.Rotated[T]) {
	const s = PanelStride
	c := (*[(RotatedFields-1)*s + 1]T)(columns)
	c[0], c[s], c[2*s], c[3*s], c[4*s], c[5*s], c[6*s] = r.X, r.Y, r.HalfW, r.HalfH, r.Area, r.Cos, r.Sin
}

func getRotated[T Float](columns []T) geom.Rotated[T] {
	const s = PanelStride
	c := (*[(RotatedFields-1)*s + 1]T)(columns)
	return geom.Rotated[T]{X: c[0], Y: c[s], HalfW: c[2*s], HalfH: c[3*s], Area: c[4*s], Cos: c[5*s], Sin: c[6*s]}
}

func plainBoxes[T Float]() (k BoxKernels[T]) {
	for pairing := range Pairwise + 1 {
		k.Upright[pairing] = overlapGo(pairing, func(a, b []T, offset T) T {
			return GetBox(a, PanelStride).Intersection(GetBox(b, PanelStride), offset)
		})
		k.Rotated[pairing] = overlapGo(pairing, func(a, b []T, _ T) T { return getRotated(a).Intersection(getRotated(b)) })
	}
	k.Bounds = func(dst, block []T) {
		column := func(field int) []T { return block[field*BlockLen:][:BlockLen] }
		dst[0], dst[BlockLen] = slices.Min(column(0)), slices.Min(column(1))
		dst[2*BlockLen], dst[3*BlockLen] = slices.Max(column(2)), slices.Max(column(3))
	}
	k.Touches = searchGo(func(a, b geom.Box[T], _ BoxParams[T]) bool { return a.Touches(b) })
	k.Suppresses = searchGo(func(a, b geom.Box[T], p BoxParams[T]) bool { return a.IoU(b, p.Offset) > p.Threshold })
	k.MayShare = searchGo(func(a, b geom.Box[T], p BoxParams[T]) bool {
		return min(a.Intersection(b, p.Offset), a.Area, b.Area) >= p.Threshold*(a.Area+b.Area)
	})
	return k
}

func boxParams[T Float](p *[4]T) BoxParams[T] { return BoxParams[T]{p[0], p[1], p[2], p[3]} }

func overlapGo[T Float](pairing Pairing, intersection func(a, b []T, offset T) T) Overlap[T] {
	const area = 4 * PanelStride
	return func(dst, a, b []T, params *[4]T) {
		p := boxParams(params)
		for i := range dst {
			first, second := a, b
			if pairing != OneToMany {
				first = a[i:]
			}
			if pairing != ManyToOne {
				second = b[i:]
			}
			dst[i] = geom.Overlap(intersection(first, second, p.Offset), first[area], second[area], p.Floor, p.ByFirst != 0)
		}
	}
}

func searchGo[T Float](test func(a, b geom.Box[T], p BoxParams[T]) bool) Search[T] {
	return func(masks []uint16, blocks []T, ids []int32, box *[BoxFields]T, params *[4]T) {
		query, p := GetBox(box[:], 1), boxParams(params)
		for i, id := range ids {
			masks[i] = 0
			for j := range BlockLen {
				if test(query, GetBox(blocks[int(id)*BlockSize+j:], BlockLen), p) {
					masks[i] |= 1 << j
				}
			}
		}
	}
}
