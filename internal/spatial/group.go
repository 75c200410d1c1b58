package spatial

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// A group is some queries that search together, and room for what the kernels return.
// Neighbouring queries need nearly the same points, so they share a walk through the tree.
type group[T geom.Float] struct {
	rows  simd.Group[T]
	masks [callPoints]uint16
}

// load puts the queries that the items name in the lanes, with all three distances at limit.
func (g *group[T]) load(items []radix.Item, queries []geom.Point[T], limit T) {
	const x, y, z = simd.GroupX, simd.GroupX + simd.GroupLen, simd.GroupX + 2*simd.GroupLen
	if len(items) < simd.GroupLen {
		strided.Fill(g.rows[:simd.GroupSquared], T(math.NaN()))
	}
	for lane, item := range items {
		q := &queries[indexOf(item)]
		g.rows[x+lane], g.rows[y+lane], g.rows[z+lane] = q.X, q.Y, q.Z
	}
	strided.Fill(g.rows[simd.GroupSquared:simd.GroupTags], limit)
}

// keyOf and indexOf are inlined where the methods would not be: in generic code that a
// package instantiates without importing radix.
func keyOf(item radix.Item) uint32 { return item.Key() }
func indexOf(item radix.Item) int  { return item.Value() }

// numbered returns items whose values count from 0.
func numbered(frame *scratch.Frame, n int) []radix.Item {
	items := scratch.Take[radix.Item](frame, n)
	for i := range items {
		items[i] = radix.NewItem(0, i)
	}
	return items
}

// shareGroups gives the threads ranges of so many items, in whole groups.
func shareGroups[Task work.RangeTask](cx *compute.Context, items int, task Task) error {
	const fewestChunks, mostGroups = 8, 16
	return work.RunRanges(cx, items, simd.GroupLen*min(1+items/(fewestChunks*simd.GroupLen), mostGroups), task)
}

func newGroup[T geom.Float](frame *scratch.Frame) *group[T] {
	return &scratch.Take[group[T]](frame, 1)[0]
}

// eachPlainly shares queries among threads, when each takes about so many steps.
func eachPlainly(cx *compute.Context, queries, steps int, search func(query int)) error {
	const chunkSteps = 1 << 16
	return work.Ranges(cx, queries, work.Chunks(chunkSteps, steps+1), func(lo, hi int) {
		for query := lo; query < hi; query++ {
			search(query)
		}
	})
}
