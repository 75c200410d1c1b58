package spatial

import (
	"math/bits"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// FirstInBalls writes, for each centre, the first count ≥ 1 points of cloud in its ball.
// Spare places repeat the first, or hold 0. A Reference context tries the points one by
// one, with the same result.
func FirstInBalls[T geom.Float](cx *compute.Context, indices []int32, count int, centres, cloud []geom.Point[T], ball geom.Ball[T]) error {
	frame := work.Frame(cx)
	defer frame.Close()
	s := &ballSearch[T]{cx, &simd.For[T]().NeighbourKernels, ball, centres, cloud, count, indices, scratch.Zeros[int32](&frame, len(centres))}
	var err error
	if cx.IsReference() {
		err = eachPlainly(cx, len(centres), len(cloud), s.tryAll)
	} else {
		err = s.search(&frame)
	}
	for centre, found := range s.found {
		if row := indices[centre*count:][:count]; found == 0 {
			clear(row)
		} else {
			strided.Fill(row[found:], row[0])
		}
	}
	return err
}

// A ballSearch is a call of FirstInBalls in progress.
type ballSearch[T geom.Float] struct {
	cx             *compute.Context
	kernels        *simd.NeighbourKernels[T]
	ball           geom.Ball[T]
	centres, cloud []geom.Point[T]
	count          int
	indices        []int32
	found          []int32 // by centre
}

func (s *ballSearch[T]) tryAll(centre int) {
	for index, p := range s.cloud {
		if s.ball.Holds(s.centres[centre].SquaredDistance(p)) && s.add(centre, index) {
			return
		}
	}
}

// add lists a point for a centre, and reports whether its row is then full.
func (s *ballSearch[T]) add(centre, index int) bool {
	found := int(s.found[centre])
	s.indices[centre*s.count+found], s.found[centre] = int32(index), int32(found+1)
	return found+1 == s.count
}

// search scans the start of the cloud, which fills the crowded balls. For those a tree would
// be slow, as it finds all of a ball's points. The other balls take the rest from one.
func (s *ballSearch[T]) search(frame *scratch.Frame) error {
	const scannedShare, fewPoints = 64, 1 << 10
	const leafPoints = 64 // a ball holds many points, so finer leaves do not repay their building
	n := len(s.cloud)
	scanned := min(n, n/scannedShare+2*s.count)
	if n-scanned <= fewPoints {
		scanned = n
	}
	items := numbered(frame, len(s.centres))
	if err := shareGroups(s.cx, len(items), ballScan[T]{s, items, 0, scanned}); err != nil || scanned == n {
		return err
	}
	items = slices.DeleteFunc(items, func(item radix.Item) bool { return int(s.found[indexOf(item)]) == s.count })
	if len(items) <= fewQueries {
		return shareGroups(s.cx, len(items), ballScan[T]{s, items, scanned, n})
	}
	tree, err := newKDTree(s.cx, frame, s.cloud, scanned, len(items), s.count, leafPoints)
	if err == nil {
		items, err = tree.sortByLeaf(frame, items, s.centres)
	}
	if err != nil {
		return err
	}
	return shareGroups(s.cx, len(items), ballLookUp[T]{s, items, tree})
}

// deal lists a point for some lanes of a group, and returns those that it fills.
func (s *ballSearch[T]) deal(items []radix.Item, lanes uint16, index int) (filled uint16) {
	for ; lanes != 0; lanes &= lanes - 1 {
		if s.add(indexOf(items[bits.TrailingZeros16(lanes)]), index) {
			filled |= lanes & -lanes
		}
	}
	return filled
}

// A ballScan tries the points from first up to end, in order, for some centres.
type ballScan[T geom.Float] struct {
	*ballSearch[T]
	items      []radix.Item
	first, end int
}

func (s ballScan[T]) Range(lo, hi int) {
	const step = 128
	frame := work.Frame(s.cx)
	defer frame.Close()
	g := newGroup[T](&frame)
	for items := range slices.Chunk(s.items[lo:hi], simd.GroupLen) {
		g.load(items, s.centres, s.ball.Outer)
		open := uint16(1<<len(items) - 1)
		for first := s.first; first < s.end && open != 0; first += step {
			masks := g.masks[:min(step, s.end-first)]
			s.kernels.InBall(masks, &g.rows, memory.Cast[T](s.cloud[first:]), s.ball.Inner, s.ball.Outer)
			for i, lanes := range masks {
				if lanes&open != 0 {
					open &^= s.deal(items, lanes&open, first+i)
				}
			}
		}
	}
}

// A ballLookUp marks the points that a tree finds in a bit set, and so reads them in order without sorting.
type ballLookUp[T geom.Float] struct {
	*ballSearch[T]
	items []radix.Item
	tree  *kdTree[T]
}

func (s ballLookUp[T]) Range(lo, hi int) {
	frame := work.Frame(s.cx)
	defer frame.Close()
	g, marked, lanesOf := newGroup[T](&frame), scratch.Take[uint64](&frame, work.Chunks(len(s.cloud), 64)), scratch.Take[uint16](&frame, len(s.cloud))
	mark := func(points, tags []T) {
		masks := g.masks[:len(tags)]
		s.kernels.InBall(masks, &g.rows, points, s.ball.Inner, s.ball.Outer)
		for i, lanes := range masks {
			index := uint32(simd.Untag(tags[i]))
			lanesOf[index] = lanes
			marked[index/64] |= -uint64(lanes) >> 63 << (index % 64)
		}
	}
	for items := range slices.Chunk(s.items[lo:hi], simd.GroupLen) {
		g.load(items, s.centres, s.ball.Outer)
		clear(marked)
		s.tree.eachLeaf(g, 1, func(leaf int) { s.tree.eachRun(leaf, mark) })
		open := uint16(1<<len(items) - 1)
		for i, word := range marked {
			for ; word != 0 && open != 0; word &= word - 1 {
				index := 64*i + bits.TrailingZeros64(word)
				open &^= s.deal(items, lanesOf[index]&open, index)
			}
		}
	}
}
