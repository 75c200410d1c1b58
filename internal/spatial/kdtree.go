package spatial

import (
	"math"
	"math/bits"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// fewQueries is how many are faster to compare with every point than to build a tree for.
const fewQueries = 8 * simd.GroupLen

// A kdTree holds the finite points of a cloud. Each node halves its points by count, so
// the depth does not depend on where they lie. Node 1 is the root, and node i has the
// children 2i and 2i+1.
//
// Only the bounds decide what a search may skip, and they are exact. The cuts just say
// where to look first.
type kdTree[T geom.Float] struct {
	cx      *compute.Context
	kernels *simd.NeighbourKernels[T]
	depth   int // of the leaves
	keep    int

	cloud  [][3]T
	order  []radix.Item // the values are indices in cloud
	points [][3]T       // in that order, as are the tags
	tags   []T
	cuts   []cut[T]  // by inner node
	bounds [][2][3]T // by node
}

type cut[T geom.Float] struct {
	at   T
	axis uint8
}

// newKDTree indexes cloud from its point first on, for so many queries that each want
// at most keep of the points at any one place, those with the lowest indices. A leaf has
// leafPoints at most, unless the queries are few.
func newKDTree[T geom.Float](cx *compute.Context, frame *scratch.Frame, cloud []geom.Point[T], first, queries, keep, leafPoints int) (*kdTree[T], error) {
	t := &kdTree[T]{cx: cx, kernels: &simd.For[T]().NeighbourKernels, keep: keep, cloud: memory.Cast[[3]T](cloud)}
	t.order = scratch.Take[radix.Item](frame, len(cloud)-first)[:0]
	for i, p := range cloud[first:] {
		if p.X*0+p.Y*0+p.Z*0 == 0 {
			t.order = append(t.order, radix.NewItem(0, first+i))
		}
	}
	n := len(t.order)
	if queries > fewQueries && n > leafPoints {
		t.depth = bits.Len(uint((n - 1) / leafPoints))
	}
	t.points, t.tags = scratch.Take[[3]T](frame, n), scratch.Take[T](frame, n)
	t.cuts, t.bounds = scratch.Take[cut[T]](frame, 1<<t.depth), scratch.Take[[2][3]T](frame, 2<<t.depth)
	t.build(1)
	return t, cx.Err()
}

// span returns which points a node holds.
func (t *kdTree[T]) span(node int) (lo, hi int) {
	depth := uint(bits.Len(uint(node))-1) & 63
	n, place := int64(len(t.order)), int64(node-1<<depth)
	return int(n * place >> depth), int(n * (place + 1) >> depth)
}

func (t *kdTree[T]) isLeaf(node int) bool { return node >= len(t.cuts) }

func (t *kdTree[T]) build(node int) {
	const sharedPoints = 1 << 11
	lo, hi := t.span(node)
	items := t.order[lo:hi]
	if t.isLeaf(node) {
		for i, item := range items {
			t.points[lo+i], t.tags[lo+i] = t.cloud[indexOf(item)], simd.Tag[T](int32(indexOf(item)))
		}
		t.bounds[node] = t.extent(items, 1)
		return
	}
	_, middle := t.span(2 * node)
	axis := t.widestAxis(items)
	for i, item := range items {
		items[i] = radix.NewItem(ascending(float32(t.cloud[indexOf(item)][axis])), indexOf(item))
	}
	partition(items, middle-lo)
	t.cuts[node] = cut[T]{t.cloud[indexOf(t.order[middle])][axis], uint8(axis)}
	if len(items) < sharedPoints {
		t.build(2 * node)
		t.build(2*node + 1)
	} else if work.For(t.cx, 2, func(i int) { t.build(2*node + i) }) != nil {
		return
	}
	box, left, right := &t.bounds[node], &t.bounds[2*node], &t.bounds[2*node+1]
	for axis := range 3 {
		box[0][axis], box[1][axis] = min(left[0][axis], right[0][axis]), max(left[1][axis], right[1][axis])
	}
	if box[0] == box[1] && middle-lo >= t.keep { // equal keys go by index, so the left has all that is wanted
		right[0][0] = T(math.NaN())
	}
}

// extent returns the bounds of every step'th item.
func (t *kdTree[T]) extent(items []radix.Item, step int) [2][3]T {
	far := T(math.Inf(1))
	x0, y0, z0, x1, y1, z1 := far, far, far, far, far, far // the greatest are negated, as min is the cheaper
	for i := 0; i < len(items); i += step {
		p := &t.cloud[indexOf(items[i])]
		x0, y0, z0, x1, y1, z1 = min(x0, p[0]), min(y0, p[1]), min(z0, p[2]), min(x1, -p[0]), min(y1, -p[1]), min(z1, -p[2])
	}
	return [2][3]T{{x0, y0, z0}, {-x1, -y1, -z1}}
}

// widestAxis judges by a sample, which is quick and seldom holds an outlier.
func (t *kdTree[T]) widestAxis(items []radix.Item) (widest int) {
	const samples = 8
	box := t.extent(items, len(items)/samples)
	if box[0] == box[1] {
		box = t.extent(items, 1)
	}
	for axis := range 3 {
		if box[1][axis]-box[0][axis] > box[1][widest]-box[0][widest] {
			widest = axis
		}
	}
	return widest
}

// sortByLeaf gives each item as its key the leaf in which its query lies, and sorts by that.
func (t *kdTree[T]) sortByLeaf(frame *scratch.Frame, items []radix.Item, queries []geom.Point[T]) ([]radix.Item, error) {
	const chunkQueries = 1 << 11
	cuts, places := t.cuts, memory.Cast[[3]T](queries)
	err := work.Ranges(t.cx, len(items), chunkQueries, func(lo, hi int) {
		chunk := items[lo:hi]
		for i, item := range chunk {
			chunk[i] = radix.NewItem(1, indexOf(item))
		}
		for range t.depth { // a level at a time, so that no step waits for the one before
			for i, item := range chunk {
				node, right := keyOf(item), uint32(0)
				if c := &cuts[node]; places[indexOf(item)][c.axis] >= c.at {
					right = 1
				}
				chunk[i] = radix.NewItem(2*node+right, indexOf(item))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return radix.Sort(frame, items, t.depth+1), nil
}

// callPoints bounds the points of one call into assembly.
const callPoints = 1 << 10

// eachRun visits the points of a leaf, which are many only in a tree of no depth.
func (t *kdTree[T]) eachRun(leaf int, visit func(points, tags []T)) {
	for lo, end := t.span(leaf); lo < end; lo += callPoints {
		hi := min(lo+callPoints, end)
		visit(memory.Cast[T](t.points[lo:hi]), t.tags[lo:hi])
	}
}

// eachLeaf visits the leaves under a node that some query of a group reaches. The visits may
// lower the group's limits.
func (t *kdTree[T]) eachLeaf(g *group[T], node int, visit func(leaf int)) {
	if t.isLeaf(node) {
		visit(node)
		return
	}
	t.kernels.Reaches(g.masks[:2], &g.rows, memory.Cast[T](t.bounds[2*node:][:2]))
	left, right := g.masks[0], g.masks[1]
	if left != 0 {
		t.eachLeaf(g, 2*node, visit)
	}
	if right != 0 {
		t.eachLeaf(g, 2*node+1, visit)
	}
}
