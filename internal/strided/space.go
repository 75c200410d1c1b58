package strided

import "github.com/opkiln/opkiln/internal/memory"

// A Space is an index space that several views share, made as simple as they
// allow and cut into tiles.
type Space struct {
	Rank  int
	Shape Dims

	// Ordered is set when the first view may hold an element twice. The last
	// write then has to win, so the tiles must be written one by one, in order.
	Ordered bool

	tile Dims
}

// Join returns the space of views over a shape that is not empty, and rewrites
// their strides to match. Dimensions of size 1 go, the rest are sorted so that
// views[0] is walked in memory order, and neighbours that every view steps
// through evenly are merged. The rank is at least 1.
func Join(shape []int, views []View) Space {
	s := Space{Ordered: MayOverlap(shape, views[0].Strides[:])}
	for axis, size := range shape {
		if size == 1 {
			continue
		}
		s.Shape[s.Rank] = size
		for i := range views {
			views[i].Strides[s.Rank] = views[i].Strides[axis]
		}
		for at := s.Rank; at > 0 && !s.Ordered && views[0].Strides[at-1] < views[0].Strides[at]; at-- {
			s.swap(at-1, at, views)
		}
		s.Rank++
	}
	if s.Rank == 0 {
		s.Rank, s.Shape[0] = 1, 1
	}
	kept := 0
	for axis := 1; axis < s.Rank; axis++ {
		size := s.Shape[axis]
		if continues(views, kept, axis, size) {
			size *= s.Shape[kept]
		} else {
			kept++
		}
		s.Shape[kept] = size
		for i := range views {
			views[i].Strides[kept] = views[i].Strides[axis]
		}
	}
	s.Rank = kept + 1
	return s
}

func (s *Space) swap(a, b int, views []View) {
	s.Shape[a], s.Shape[b] = s.Shape[b], s.Shape[a]
	for i := range views {
		strides := &views[i].Strides
		strides[a], strides[b] = strides[b], strides[a]
	}
}

// continues reports whether, in every view, a step along outer is size steps along inner.
func continues(views []View, outer, inner, size int) bool {
	for i := range views {
		if views[i].Strides[outer] != size*views[i].Strides[inner] {
			return false
		}
	}
	return true
}

// Cut divides s into tiles of about budget elements at most, and returns how many
// there are. A tile runs along the last dimension, and far enough along the
// fastest dimension of each other view to use the cache lines that it touches.
func (s *Space) Cut(budget int, views []View) int {
	last := s.Rank - 1
	for axis := range s.Rank {
		s.tile[axis] = 1
	}
	for i := range views {
		if axis := fastest(s.Shape[:s.Rank], &views[i]); axis != last && !s.Ordered {
			s.grow(axis, min(budget/minRun, max(minRun, memory.CacheLine/max(views[i].Width, 1))*Count(s.tile[:s.Rank])))
		}
	}
	for axis := last; axis >= 0; axis-- {
		s.grow(axis, budget)
		if s.tile[axis] < s.Shape[axis] {
			break
		}
	}
	tiles := 1
	for axis, size := range s.Shape[:s.Rank] {
		tiles *= (size + s.tile[axis] - 1) / s.tile[axis]
	}
	return tiles
}

// minRun is the least number of neighbours worth moving together.
const minRun = 32

// grow lengthens the tile along axis as far as budget allows.
func (s *Space) grow(axis, budget int) {
	length := budget / (Count(s.tile[:s.Rank]) / s.tile[axis])
	s.tile[axis] = max(s.tile[axis], min(s.Shape[axis], length))
}

// Tile returns the first index and the shape of tile i.
func (s *Space) Tile(i int) (origin, shape Dims) {
	for axis := s.Rank - 1; axis > 0; axis-- {
		along := (s.Shape[axis] + s.tile[axis] - 1) / s.tile[axis]
		origin[axis], i = i%along*s.tile[axis], i/along
	}
	origin[0] = i * s.tile[0]
	for axis := range s.Rank {
		shape[axis] = min(s.tile[axis], s.Shape[axis]-origin[axis])
	}
	return origin, shape
}

// fastest returns the dimension along which v takes its smallest steps, not
// counting repeats; it is the last one if v repeats along that.
func fastest(shape []int, v *View) int {
	best := len(shape) - 1
	for axis := range shape {
		if stride := v.Strides[axis]; stride > 0 && stride < v.Strides[best] {
			best = axis
		}
	}
	return best
}
