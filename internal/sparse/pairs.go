package sparse

import (
	"math/bits"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/keyset"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// MostCells bounds the cells of a whole batch, of inputs or of outputs.
const MostCells = 1 << 60

// nowhere makes the key that it is a term of negative.
const nowhere = -2 * MostCells

// An Axis of a convolution. Tap t links x to y if y·Stride = x + Pad − t·Dilation. All are below 2^31.
type Axis struct{ Input, Output, Taps, Pad, Stride, Dilation int }

// A Linker finds the links of sites (b, d, h, w). A cell's key is its row-major position, and
// memory grows with the sites, not with the grid. Its methods come in the order of their use.
type Linker struct {
	cx    *compute.Context
	frame *scratch.Frame
	axes  [3]Axis
	batch int
	sites []int32

	inputs *keyset.Set
	repeat *Repeat
	// terms has a row for each tap of an axis. It holds what the axis adds to the key that each site reaches.
	terms   [3][]int64
	outputs []int64 // the key of each row

	sieve   keyset.Sieve // from KeepSites
	reached reached      // from Reach
}

// reached holds, for each tap and with room for all sites, those from which it reaches a cell, and the cells' numbers.
type reached struct {
	rows    []int32
	numbers []int64
	counts  []int   // by tap
	ranks   []int32 // the output row of each number
}

// NewLinker takes sites that are inside the batch.
func NewLinker(cx *compute.Context, frame *scratch.Frame, axes [3]Axis, batch int, sites []int32) *Linker {
	l := &Linker{cx: cx, frame: frame, axes: axes, batch: batch, sites: sites}
	for i, a := range axes {
		l.terms[i] = scratch.Take[int64](frame, a.Taps*l.len())
	}
	return l
}

func (l *Linker) len() int { return len(l.sites) / 4 }

// A Repeat is two rows that hold the same site.
type Repeat struct{ First, Second int }

// Survey indexes the sites, and returns the first that is repeated, if any is.
func (l *Linker) Survey() (*Repeat, error) {
	err := work.Run(l.cx, 1+len(l.axes), survey{l})
	return l.repeat, err
}

type survey struct{ *Linker }

func (s survey) Chunk(task int) {
	if task == 0 {
		s.repeat = s.index()
	} else {
		s.findTerms(task - 1)
	}
}

func (l *Linker) index() *Repeat {
	d, h, w := int64(l.axes[0].Input), int64(l.axes[1].Input), int64(l.axes[2].Input)
	keys := scratch.Take[int64](l.frame, l.len())
	for i := range keys {
		site := l.sites[4*i:][:4]
		keys[i] = ((int64(site[0])*d+int64(site[1]))*h+int64(site[2]))*w + int64(site[3])
	}
	l.inputs = keyset.New(l.frame, len(keys), int64(l.batch)*d*h*w)
	l.inputs.Number(keys)
	for row, number := range keys {
		if int(number) != row {
			return &Repeat{int(number), row}
		}
	}
	return nil
}

// step returns the distance between the keys of neighbouring outputs along an axis, or along the batch for −1.
func (l *Linker) step(axis int) int {
	step := 1
	for _, a := range l.axes[axis+1:] {
		step *= a.Output
	}
	return step
}

func (l *Linker) findTerms(axis int) {
	a, n, step, batchStep := l.axes[axis], l.len(), l.step(axis), 0
	if axis == 0 {
		batchStep = l.step(-1)
	}
	for t := range a.Taps {
		terms, shift := l.terms[axis][t*n:][:n], a.Pad-t*a.Dilation
		for i := range terms {
			site := l.sites[4*i:][:4]
			y, rest := int(site[1+axis])+shift, 0
			if a.Stride > 1 {
				y, rest = y/a.Stride, y%a.Stride
			}
			missed := (y | (a.Output - 1 - y) | rest | -rest) >> 63 // all ones, or 0
			terms[i] = int64((int(site[0])*batchStep+y*step)&^missed | nowhere&missed)
		}
	}
}

// termsOf returns the three rows whose sums are the keys that a tap reaches.
func (l *Linker) termsOf(tap int) (d, h, w []int64) {
	n, kh, kw := l.len(), l.axes[1].Taps, l.axes[2].Taps
	return l.terms[0][tap/(kh*kw)*n:][:n], l.terms[1][tap/kw%kh*n:][:n], l.terms[2][tap%kw*n:][:n]
}

// KeepSites makes the sites the outputs. Most cells that a tap reaches are then none, and a sieve rules them out.
func (l *Linker) KeepSites() { l.sieve, l.outputs = l.inputs.Sieve(l.frame), l.inputs.Keys() }

func (l *Linker) linkSites(dst Tap, tap int) (links int) {
	d, h, w := l.termsOf(tap)
	for _, row := range sift(dst.From, d, h, w, l.sieve) {
		output := l.inputs.Find(d[row] + h[row] + w[row])
		dst.From[links], dst.To[links] = row, output
		links += 1 + int(output>>31)
	}
	return links
}

// sift lists the sites whose keys pass.
func sift(rows []int32, d, h, w []int64, sieve keyset.Sieve) []int32 {
	n, h, w := 0, h[:len(d)], w[:len(d)]
	for i := range d {
		rows[n] = int32(i)
		n += sieve.Passes(d[i] + h[i] + w[i])
	}
	return rows[:n]
}

// Reach makes the cells that any tap reaches, in ascending order, the outputs. It returns their number.
func (l *Linker) Reach() (int, error) {
	n, taps := l.len(), l.axes[0].Taps*l.axes[1].Taps*l.axes[2].Taps
	rows, keys, counts := scratch.Take[int32](l.frame, taps*n), scratch.Take[int64](l.frame, taps*n), scratch.Take[int](l.frame, taps)
	if err := work.For(l.cx, taps, func(tap int) { counts[tap] = l.listReached(rows[tap*n:], keys[tap*n:], tap) }); err != nil {
		return 0, err
	}
	links, cells := 0, l.batch*l.step(-1)
	for _, count := range counts {
		links += count
	}
	found := keyset.New(l.frame, min(links, cells), int64(cells))
	for tap, count := range counts {
		found.Number(keys[tap*n:][:count])
	}
	unsorted := scratch.Take[int64](l.frame, len(found.Keys()))
	copy(unsorted, found.Keys())
	l.outputs = radix.SortNumbers(l.frame, unsorted, bits.Len(uint(cells)))
	ranks := scratch.Take[int32](l.frame, len(l.outputs))
	for rank, key := range l.outputs {
		ranks[found.Find(key)] = int32(rank)
	}
	l.reached = reached{rows, keys, counts, ranks}
	return len(l.outputs), nil
}

func (l *Linker) linkReached(dst Tap, tap int) int {
	r, first := &l.reached, tap*l.len()
	for i, number := range r.numbers[first:][:r.counts[tap]] {
		dst.To[i] = r.ranks[number]
	}
	return copy(dst.From, r.rows[first:][:r.counts[tap]])
}

// listReached lists the sites from which a tap reaches a cell, and the keys of those cells.
func (l *Linker) listReached(rows []int32, keys []int64, tap int) (n int) {
	d, h, w := l.termsOf(tap)
	for i := range d {
		key := d[i] + h[i] + w[i]
		rows[n], keys[n] = int32(i), key
		n += 1 + int(key>>63)
	}
	return n
}

// Write lists the outputs as sites, and each tap's links by ascending input row. dst has room for a link
// from every site. What is left over of both gets −1.
func (l *Linker) Write(sites []int32, dst Links) error {
	return work.Run(l.cx, 1+len(dst.Counts), writing{l, sites, dst})
}

type writing struct {
	*Linker
	outputSites []int32
	dst         Links
}

func (w writing) Chunk(task int) {
	if task == 0 {
		w.listOutputs(w.outputSites)
		return
	}
	tap, room, link := task-1, w.dst.Room, w.linkSites
	if w.reached.counts != nil {
		link = w.linkReached
	}
	all := Tap{w.dst.Pairs[2*tap*room:][:room], w.dst.Pairs[(2*tap+1)*room:][:room]}
	n := link(all, tap)
	strided.Fill(all.From[n:], -1)
	strided.Fill(all.To[n:], -1)
	w.dst.Counts[tap] = int32(n)
}

func (l *Linker) listOutputs(dst []int32) {
	for i, key := range l.outputs {
		site := dst[4*i:][:4]
		for axis := 2; axis >= 0; axis-- {
			size := int64(l.axes[axis].Output)
			key, site[1+axis] = key/size, int32(key%size)
		}
		site[0] = int32(key)
	}
	strided.Fill(dst[4*len(l.outputs):], -1)
}
