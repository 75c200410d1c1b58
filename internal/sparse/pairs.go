package sparse

import (
	"math"
	"math/bits"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// MostCells bounds the cells of a whole batch of outputs.
const MostCells = 1 << 60

// nowhere makes the key that it is a term of negative.
const nowhere = -2 * MostCells

// An Axis of a convolution. Tap t links x to y if y·Stride = x + Pad − t·Dilation. All are below 2^31.
type Axis struct{ Output, Taps, Pad, Stride, Dilation int }

// A Linker finds the links of sites (b, d, h, w), without a table of the grid.
//
// A cell's key is its row-major position. Every tap keeps the order of keys, so once the
// sites are sorted, a tap's links come from one merge with the sorted outputs.
type Linker struct {
	axes  [3]Axis
	batch int
	sites []int32
	order []radix.Item // of the sites
	// terms has a row for each tap of an axis. It holds what the axis adds to the key that each sorted site reaches.
	terms [3][]int64

	outputs []int64 // ascending keys, and then endMarks
	rows    []int32 // of each of those
}

// endMarks follow the last key, so that a merge can look ahead.
const endMarks = 4

// NewLinker takes sites that are inside the batch, and not negative.
func NewLinker(cx *compute.Context, frame *scratch.Frame, axes [3]Axis, batch int, sites []int32) (*Linker, error) {
	n := len(sites) / 4
	l := &Linker{axes: axes, batch: batch, sites: sites, order: scratch.Take[radix.Item](frame, n)}
	for i := range l.order {
		l.order[i] = radix.NewItem(0, i)
	}
	l.order = radix.SortRows(frame, l.order, sites, 4)
	for i, a := range axes {
		l.terms[i] = scratch.Take[int64](frame, a.Taps*n)
	}
	return l, work.For(cx, len(axes), l.findTerms)
}

func (l *Linker) site(sorted int) [4]int32 { return [4]int32(l.sites[4*l.order[sorted].Value():]) }

// Repeat returns two rows that hold the same site, if there are any.
func (l *Linker) Repeat() (first, second int, found bool) {
	for i := 1; i < len(l.order); i++ {
		if l.order[i-1].Key() == l.order[i].Key() && l.site(i-1) == l.site(i) {
			return l.order[i-1].Value(), l.order[i].Value(), true
		}
	}
	return 0, 0, false
}

// step returns the distance between the keys of neighbours along an axis, or along the batch for −1.
func (l *Linker) step(axis int) int {
	step := 1
	for _, a := range l.axes[axis+1:] {
		step *= a.Output
	}
	return step
}

func (l *Linker) findTerms(axis int) {
	a, terms, step, batchStep := l.axes[axis], l.terms[axis], l.step(axis), 0
	if axis == 0 {
		batchStep = l.step(-1)
	}
	for t := range a.Taps {
		for i, it := range l.order {
			site, term := l.sites[4*it.Value():][:4], nowhere
			reach := int(site[1+axis]) + a.Pad - t*a.Dilation
			y := reach
			if a.Stride > 1 {
				y = int(uint32(reach) / uint32(a.Stride))
			}
			key := int(site[0])*batchStep + y*step
			if y*a.Stride != reach {
				y = -1
			}
			if uint(y) < uint(a.Output) {
				term = key
			}
			terms[t*len(l.order)+i] = int64(term)
		}
	}
}

// termsOf returns the three rows whose sums are the keys that a tap reaches.
func (l *Linker) termsOf(tap int) (d, h, w []int64) {
	n, kh, kw := len(l.order), l.axes[1].Taps, l.axes[2].Taps
	return l.terms[0][tap/(kh*kw)*n:][:n], l.terms[1][tap/kw%kh*n:][:n], l.terms[2][tap%kw*n:][:n]
}

func (l *Linker) taps() int { return l.axes[0].Taps * l.axes[1].Taps * l.axes[2].Taps }

func (l *Linker) makeOutputs(frame *scratch.Frame, n int) {
	l.outputs, l.rows = scratch.Take[int64](frame, n+endMarks), scratch.Take[int32](frame, n+1)
	strided.Fill(l.outputs[n:], math.MaxInt64)
}

// KeepSites makes the sites, in their own order, the outputs.
func (l *Linker) KeepSites(frame *scratch.Frame) {
	l.makeOutputs(frame, len(l.order))
	for i, it := range l.order {
		site := l.site(i)
		key := int64(site[0])
		for axis, a := range l.axes {
			key = key*int64(a.Output) + int64(site[1+axis])
		}
		l.outputs[i], l.rows[i] = key, int32(it.Value())
	}
}

// Reach makes the cells that any tap reaches, in ascending order, the outputs. It returns their number.
func (l *Linker) Reach(frame *scratch.Frame) int {
	keys, n := scratch.Take[int64](frame, l.taps()*len(l.order)), 0
	for tap := range l.taps() {
		d, h, w := l.termsOf(tap)
		for i := range d {
			key := d[i] + h[i] + w[i]
			keys[n] = key
			n += count(key >= 0)
		}
	}
	keys = slices.Compact(radix.SortNumbers(frame, keys[:n], bits.Len(uint(l.batch*l.step(-1)))))
	l.makeOutputs(frame, len(keys))
	for i, key := range keys {
		l.outputs[i], l.rows[i] = key, int32(i)
	}
	return len(keys)
}

// count is 1 if a condition holds. It compiles to no branch.
func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// Outputs lists the outputs as sites, and fills the rest of dst with −1.
func (l *Linker) Outputs(dst []int32) {
	keys := l.outputs[:len(l.outputs)-endMarks]
	for i, key := range keys {
		site := dst[4*int(l.rows[i]):][:4]
		for axis := 2; axis >= 0; axis-- {
			size := int64(l.axes[axis].Output)
			key, site[1+axis] = key/size, int32(key%size)
		}
		site[0] = int32(key)
	}
	strided.Fill(dst[4*len(keys):], -1)
}

// Link lists the links of a tap by ascending input row, and returns their number. dst has a place
// for each site, and gets −1 in those left over.
func (l *Linker) Link(dst Tap, tap int) int {
	d, h, w := l.termsOf(tap)
	outputs, rows, from, to, at := l.outputs, l.rows, dst.From, dst.To, 0
	for i, it := range l.order {
		key := d[i] + h[i] + w[i]
		for next := (*[endMarks]int64)(outputs[at:]); ; next = (*[endMarks]int64)(outputs[at:]) {
			if at += count(next[0] < key) + count(next[1] < key) + count(next[2] < key); next[3] >= key {
				break
			}
		}
		to[it.Value()] = rows[at] | -int32(count(outputs[at] != key))
	}
	n := 0
	for row, output := range to {
		from[n], to[n] = int32(row), output
		n += count(output >= 0)
	}
	strided.Fill(from[n:], -1)
	strided.Fill(to[n:], -1)
	return n
}
