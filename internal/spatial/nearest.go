package spatial

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// ThreeNearest writes the geom.Nearest points of cloud for each query, three values to a query.
// A Reference context tries every pair, with the same result.
func ThreeNearest[T geom.Float](cx *compute.Context, squared []T, indices []int32, queries, cloud []geom.Point[T]) error {
	if cx.IsReference() {
		return eachPlainly(cx, len(queries), len(cloud), func(query int) {
			best := nearestOfAll(queries[query], cloud)
			copy(squared[3*query:], best.Squared[:])
			copy(indices[3*query:], best.Index[:])
		})
	}
	frame := work.Frame(cx)
	defer frame.Close()
	const leafPoints = 16
	tree, err := newKDTree(cx, &frame, cloud, 0, len(queries), 3, leafPoints)
	if err != nil {
		return err
	}
	items, err := tree.sortByLeaf(&frame, numbered(&frame, len(queries)), queries)
	if err != nil {
		return err
	}
	return shareGroups(cx, len(items), nearestSearch[T]{tree, items, queries, squared, indices})
}

// A nearestSearch is a call of ThreeNearest in progress, once the queries are sorted.
type nearestSearch[T geom.Float] struct {
	*kdTree[T]
	items   []radix.Item
	queries []geom.Point[T]
	squared []T
	indices []int32
}

func (s nearestSearch[T]) Range(lo, hi int) {
	frame := work.Frame(s.cx)
	defer frame.Close()
	g := newGroup[T](&frame)
	for items := range slices.Chunk(s.items[lo:hi], simd.GroupLen) {
		g.load(items, s.queries, T(math.Inf(1)))
		s.findNearest(g, items)
		for lane, item := range items {
			for place := range 3 {
				from, to := place*simd.GroupLen+lane, 3*indexOf(item)+place
				s.squared[to], s.indices[to] = g.rows[simd.GroupSquared+from], simd.Untag(g.rows[simd.GroupTags+from])
			}
		}
	}
}

func nearestOfAll[T geom.Float](query geom.Point[T], cloud []geom.Point[T]) geom.Nearest[T] {
	best := geom.NoneNearest[T]()
	for index, p := range cloud {
		if squared := query.SquaredDistance(p); squared < best.Squared[2] {
			best = best.With(squared, int32(index))
		}
	}
	return best
}

// findNearest starts with the queries' own leaves, which leave few others within reach.
func (t *kdTree[T]) findNearest(g *group[T], items []radix.Item) {
	strided.Fill(g.rows[simd.GroupTags:], simd.Tag[T](0))
	offer := func(points, tags []T) { t.kernels.KeepNearest(&g.rows, points, tags) }
	own := make([]int, 0, simd.GroupLen)
	for i, item := range items {
		if i == 0 || keyOf(item) != keyOf(items[i-1]) {
			own = append(own, int(keyOf(item)))
			t.eachRun(int(keyOf(item)), offer)
		}
	}
	t.eachLeaf(g, 1, func(leaf int) {
		if !slices.Contains(own, leaf) {
			t.eachRun(leaf, offer)
		}
	})
}
