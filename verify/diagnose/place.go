package diagnose

import (
	"fmt"
	"math"
)

// An axis is a direction in a row-major tensor. Neighbours along it are step elements apart.
type axis struct {
	number     int // flat for the whole tensor as one row
	size, step int
}

const flat = -1

// axesOf returns the axes longer than 1, and then the flat one if it is another.
func axesOf(shape []int) (axes []axis) {
	n := 1
	for i := len(shape) - 1; i >= 0; i-- {
		if shape[i] > 1 {
			axes = append(axes, axis{i, shape[i], n})
		}
		n *= shape[i]
	}
	if len(axes) > 1 {
		axes = append(axes, axis{flat, n, 1})
	}
	return axes
}

func (a axis) index(element int) int { return element / a.step % a.size }

func (a axis) String() string {
	if a.number == flat {
		return "in row-major order"
	}
	return fmt.Sprint("along axis ", a.number)
}

// A region is the indices along an axis in [start, start+length), and again after each period.
type region struct {
	axis
	start, length, period int
}

// spans calls visit with each stretch of indices in the region.
func (r region) spans(visit func(lo, hi int)) {
	for lo := r.start - r.period; lo < r.size; lo += r.period {
		if lo+r.length > 0 {
			visit(max(lo, 0), min(lo+r.length, r.size))
		}
	}
}

// within counts the elements of a set that lie in the region.
func (f *Failure) within(r region, set bitmap) (n int) {
	for base := 0; base < f.n; base += r.size * r.step {
		r.spans(func(lo, hi int) { n += set.count(base+lo*r.step, base+hi*r.step) })
	}
	return n
}

// suggestive is the most that the chance of noise fitting may be for a region that is wrong throughout.
// Such a region is a plain fact, and shrunk cases are too small for more.
const suggestive = 0.21

// A placing is a claim that some part of the result holds all its errors.
type placing struct {
	kind, words string
	telling     int     // how many elements of that part are
	choices     float64 // how many such claims were there to choose from
}

// locate finds the part of the result that best confines the errors, and the chance that noise would lie so.
func (f *Failure) locate() (found *Pattern, chance float64) {
	if f.wrongs == 0 {
		return nil, 1
	}
	telling, best := f.telling.count(0, f.n), 0.0
	chance = 1
	for _, p := range f.placings() {
		score := math.Log(p.choices) + logChoose(p.telling, f.wrongs) - logChoose(telling, f.wrongs)
		limit := significant / 100 // a part with right elements in it can be fitted in many ways
		if p.telling == f.wrongs && p.kind != Band {
			limit = suggestive
		}
		if score > math.Log(limit) || score >= best {
			continue
		}
		best, chance = score, math.Exp(score)
		found = patternf(p.kind, "only %s: %d of %d elements", p.words, f.wrongs, f.n)
		if chance > 10*significant {
			found.Message += ", which in so small a tensor may be chance"
		}
	}
	return found, chance
}

func (f *Failure) placings() (list []placing) {
	for _, a := range f.axes {
		hit := f.hits(a)
		list = append(list, f.stretches(a, hit)...)
		if p, ok := f.periodic(a, hit); ok {
			list = append(list, p)
		}
	}
	return append(list, f.edges()...)
}

// hits returns the indices along an axis at which something is wrong.
func (f *Failure) hits(a axis) bitmap {
	if a.size == f.n {
		return f.wrong
	}
	hit := newBitmap(a.size)
	for base := 0; base < f.n; base += a.size * a.step {
		if a.step == 1 {
			hit.merge(f.wrong, base, a.size)
			continue
		}
		for i := range a.size {
			if lo := base + i*a.step; !hit.has(i) && f.wrong.count(lo, lo+a.step) > 0 {
				hit.set(i)
			}
		}
	}
	return hit
}

// stretches proposes the indices from the first that is hit to the end, and to the last that is hit.
func (f *Failure) stretches(a axis, hit bitmap) (list []placing) {
	first, last, gap := -1, 0, 0
	for i := range hit.all() {
		if first < 0 {
			first, last = i, i
		}
		gap, last = max(gap, i-last-1), i
	}
	propose := func(kind, words string, end, choices int) {
		// Errors come in clusters, so a sound stretch means little if there are others like it between them.
		telling := f.within(region{a, first, end - first, 2 * a.size}, f.telling)
		if telling == f.wrongs || 4*max(gap, end-1-last) <= a.size-(end-first) {
			list = append(list, placing{kind, words, telling, float64(choices)})
		}
	}
	propose(Tail, a.tail(first), a.size, 1)
	propose(Band, a.band(first, last), last+1, a.size)
	return list
}

func (a axis) tail(first int) string {
	return fmt.Sprintf("the last %d of %d %v %s wrong", a.size-first, a.size, a, isOrAre(a.size-first))
}

func (a axis) band(first, last int) string {
	if first == last {
		return fmt.Sprintf("index %d of %d %v is wrong", first, a.size, a)
	}
	return fmt.Sprintf("indices %d to %d of %d %v are wrong", first, last, a.size, a)
}

// edges proposes the last rows together with the last columns, where the partial tiles of a matrix lie.
func (f *Failure) edges() []placing {
	if len(f.axes) < 2 {
		return nil
	}
	columns, rows := f.axes[0], f.axes[1]
	// The sound rows are those whose first half is right.
	height, width := rows.size, columns.size
	for row := 0; row < f.n; row += columns.size {
		if f.wrong.count(row, row+(columns.size+1)/2) > 0 {
			height = min(height, rows.index(row))
		}
	}
	for row := 0; row < f.n; row += columns.size {
		if rows.index(row) < height && f.wrong.count(row, row+width) > 0 {
			width = f.wrong.nth(row, 0) - row
		}
	}
	if height == 0 || height == rows.size || width == columns.size {
		return nil
	}
	telling := f.telling.count(0, f.n)
	for row := 0; row < f.n; row += columns.size {
		if rows.index(row) < height {
			telling -= f.telling.count(row, row+width)
		}
	}
	if 4*f.wrongs < 3*telling {
		return nil
	}
	words := fmt.Sprintf("the last %d of %d %v and the last %d of %d %v are wrong", rows.size-height, rows.size, rows, columns.size-width, columns.size, columns)
	return []placing{{kind: Tail, words: words, telling: telling, choices: float64(rows.size + columns.size)}}
}

func isOrAre(n int) string {
	if n == 1 {
		return "is"
	}
	return "are"
}
