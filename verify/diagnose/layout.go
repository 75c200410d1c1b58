package diagnose

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/tensor"
)

// smallShifts are all tried, and beyond them the powers of two.
const smallShifts = 64

// shifts proposes that each element comes from a fixed distance along an axis.
func (f *Failure) shifts() (list []theory) {
	for _, a := range f.axes {
		for k := 1; k < a.size; k++ {
			list = append(list, f.shift(a, k, "later"), f.shift(a, -k, "earlier"))
			if k >= smallShifts {
				k = 2*k - 1
			}
		}
	}
	return list
}

func (f *Failure) shift(a axis, by int, direction string) theory {
	return theory{
		kind: Shifted, partial: true,
		predict: func(i int) (complex128, bool) {
			if from := a.index(i) - by; from < 0 || from >= a.size {
				return 0, false
			}
			return f.expected(i - by*a.step), true
		},
		words: func() string {
			return fmt.Sprintf("is shifted %v: values come %d %s than in the baseline", a, max(by, -by), direction)
		},
	}
}

// A digit is one dimension of a layout: count steps of that many indices along an axis of the baseline.
type digit struct{ axis, count, step int }

// laidOut proposes that the result's memory holds a baseline of that shape by digits, the outermost first.
// Where they run past an axis there is padding.
func (f *Failure) laidOut(kind string, shape []int, digits []digit, words func() string) theory {
	return theory{
		kind:  kind,
		words: words,
		predict: func(i int) (complex128, bool) {
			var index [tensor.MaxRank]int
			for _, d := range slices.Backward(digits) {
				index[d.axis] += i % d.count * d.step
				i /= d.count
			}
			from := 0
			for axis, size := range shape {
				if index[axis] >= size {
					return 0, false
				}
				from = from*size + index[axis]
			}
			return f.expected(from), true
		},
	}
}

// plain returns the digits that visit the axes in the given order.
func plain(shape []int, order ...int) []digit {
	digits := make([]digit, len(order))
	for i, axis := range order {
		digits[i] = digit{axis, shape[axis], 1}
	}
	return digits
}

func upTo(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

// transpositions proposes a result that was written with its axes in another order, and one that was read so.
func (f *Failure) transpositions() []theory {
	var written, read []theory
	shape := f.Baseline.Shape()
	for _, order := range orders(shape) {
		written = append(written, f.laidOut(Transposed, shape, plain(shape, order...), func() string {
			return fmt.Sprintf("is transposed: its memory holds the baseline's axes in the order %v%s", order, customary(shape, order))
		}))
		permuted, inverse := make([]int, len(order)), make([]int, len(order))
		for i, axis := range order {
			permuted[i], inverse[axis] = shape[axis], i
		}
		read = append(read, f.laidOut(Transposed, permuted, plain(permuted, inverse...), func() string {
			return fmt.Sprintf("is transposed: it is the baseline's memory, read as if that held the axes in the order %v", order)
		}))
	}
	return append(written, read...)
}

// maxPermuted is how many of the last axes longer than 1 are tried in every order.
const maxPermuted = 5

// orders lists the other orders of a shape's axes. Those of size 1 keep their places.
func orders(shape []int) (list [][]int) {
	long := slices.DeleteFunc(upTo(len(shape)), func(axis int) bool { return shape[axis] == 1 })
	order := upTo(len(shape))
	var permute func(places []int)
	permute = func(places []int) {
		if len(places) == 0 {
			list = append(list, slices.Clone(order))
			return
		}
		for _, other := range places {
			order[places[0]], order[other] = order[other], order[places[0]]
			permute(places[1:])
			order[places[0]], order[other] = order[other], order[places[0]]
		}
	}
	permute(long[max(len(long)-maxPermuted, 0):])
	return list[1:]
}

// customary names the confusions of image layouts that an order amounts to.
func customary(shape, order []int) string {
	amountsTo := func(named ...int) bool {
		short := func(axis int) bool { return shape[axis] == 1 }
		return len(shape) == len(named) && slices.Equal(slices.DeleteFunc(named, short), slices.DeleteFunc(slices.Clone(order), short))
	}
	switch {
	case amountsTo(0, 3, 1, 2):
		return ", as with NCHW for NHWC"
	case amountsTo(0, 2, 3, 1):
		return ", as with NHWC for NCHW"
	}
	return ""
}

var blockSizes = []int{16, 32, 8, 4, 2, 64} // the usual ones first, as a small tensor may fit several

// blockings proposes layouts that cut one axis, or the last two, into blocks.
func (f *Failure) blockings() (list []theory) {
	shape := f.Baseline.Shape()
	rank := len(shape)
	blocks := func(axis, size int) (outer, inner digit) {
		return digit{axis, (shape[axis] + size - 1) / size, size}, digit{axis, size, 1}
	}
	propose := func(digits []digit, format string, args ...any) {
		list = append(list, f.laidOut(Blocked, shape, digits, func() string { return "is in a blocked layout: " + fmt.Sprintf(format, args...) }))
	}
	for _, size := range blockSizes {
		for axis := range rank {
			outer, inner := blocks(axis, size)
			others := slices.Delete(plain(shape, upTo(rank)...), axis, axis+1)
			for place := axis; place >= 0; place-- {
				digits := append(slices.Insert(slices.Clone(others), place, outer), inner)
				switch {
				case place == rank-1:
					propose(digits, "its rows are padded to a multiple of %d", size)
				case rank >= 4 && place == 1 && (axis == 1 || axis == rank-1):
					propose(digits, "NC1HWC0 with C0 = %d, where C is axis %d", size, axis)
				case place == rank-2 && axis == rank-1 && rank == 4 && shape[1] == 1:
					propose(digits, "NC1HWC0 with C0 = %d, where C is axis 3; in this shape FRACTAL_NZ is the same", size)
				case place == rank-2 && axis == rank-1:
					propose(digits, "FRACTAL_NZ, in strips of %d columns", size)
				default:
					propose(digits, "axis %d is cut into blocks of %d, which lie innermost and are counted at axis %d", axis, size, place)
				}
			}
		}
		if rank < 2 {
			continue
		}
		batch := plain(shape, upTo(rank-2)...)
		n1, n0 := blocks(rank-1, size)
		for _, height := range blockSizes {
			m1, m0 := blocks(rank-2, height)
			propose(slices.Concat(batch, []digit{n1, m1, m0, n0}), "FRACTAL_NZ, with tiles of %d by %d", height, size)
			propose(slices.Concat(batch, []digit{m1, n1, m0, n0}), "FRACTAL_ZZ, with tiles of %d by %d", height, size)
			propose(slices.Concat(batch, []digit{m1, n1, n0, m0}), "FRACTAL_ZN, with tiles of %d by %d", height, size)
		}
	}
	return list
}
