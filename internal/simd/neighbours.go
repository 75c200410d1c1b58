package simd

import (
	"math"

	"github.com/opkiln/opkiln/internal/geom"
)

// GroupLen is how many queries search together, one to a lane.
const GroupLen = 16

// A Group is some queries, as rows of GroupLen values. A lane with a NaN finds nothing.
type Group[T Float] = [groupRows * GroupLen]T

// Where the rows of a Group start: the coordinates, then the three distances and the
// three tags of a geom.Nearest.
const (
	GroupX       = 0
	GroupSquared = 3 * GroupLen
	GroupLimit   = GroupSquared + 2*GroupLen
	GroupTags    = 6 * GroupLen

	groupRows = 9
)

// NeighbourKernels compare a group with points, which are three values each. A mask
// has a bit for each lane.
type NeighbourKernels[T Float] struct {
	// Reaches sets a mask for each box, given by its least and greatest corner: the lanes
	// for which some point of it could be within the squared distance at GroupLimit.
	// Only the least corner may have a NaN, and then no lane reaches the box.
	Reaches func(masks []uint16, group *Group[T], boxes []T)
	// InBall sets a mask for each point: the lanes whose geom.Ball holds it.
	InBall func(masks []uint16, group *Group[T], points []T, inner, outer T)
	// KeepNearest offers the points that have these tags to each lane's geom.Nearest.
	KeepNearest func(group *Group[T], points, tags []T)
}

// leastTag is the bits of the least normal float32.
const leastTag = 1 << 23

// Tag returns a float that stands for an index up to 2^30, and sorts as the index does.
func Tag[T Float](index int32) T { return T(math.Float32frombits(uint32(index + leastTag))) }

// Untag is the reverse of Tag.
func Untag[T Float](tag T) int32 { return int32(math.Float32bits(float32(tag))) - leastTag }

func plainNeighbours[T Float]() NeighbourKernels[T] {
	return NeighbourKernels[T]{Reaches: reachesGo[T], InBall: inBallGo[T], KeepNearest: keepNearestGo[T]}
}

func pointAt[T Float](values []T, step int) geom.Point[T] {
	return geom.Point[T]{X: values[0], Y: values[step], Z: values[2*step]}
}

// Rounding keeps order, so no point of a box comes out nearer than its nearest one.
func reachesGo[T Float](masks []uint16, group *Group[T], boxes []T) {
	for i := range masks {
		masks[i] = 0
		lo, hi := pointAt(boxes[6*i:], 1), pointAt(boxes[6*i+3:], 1)
		for lane := range GroupLen {
			q := pointAt(group[lane:], GroupLen)
			nearest := geom.Point[T]{X: min(max(q.X, lo.X), hi.X), Y: min(max(q.Y, lo.Y), hi.Y), Z: min(max(q.Z, lo.Z), hi.Z)}
			if q.SquaredDistance(nearest) <= group[GroupLimit+lane] {
				masks[i] |= 1 << lane
			}
		}
	}
}

func inBallGo[T Float](masks []uint16, group *Group[T], points []T, inner, outer T) {
	ball := geom.Ball[T]{Inner: inner, Outer: outer}
	for i := range masks {
		masks[i] = 0
		for lane := range GroupLen {
			if ball.Holds(pointAt(group[lane:], GroupLen).SquaredDistance(pointAt(points[3*i:], 1))) {
				masks[i] |= 1 << lane
			}
		}
	}
}

func keepNearestGo[T Float](group *Group[T], points, tags []T) {
	for lane := range GroupLen {
		query, best := pointAt(group[lane:], GroupLen), geom.Nearest[T]{}
		for place := range best.Index {
			best.Squared[place], best.Index[place] = group[GroupSquared+place*GroupLen+lane], Untag(group[GroupTags+place*GroupLen+lane])
		}
		for i, tag := range tags {
			if squared := query.SquaredDistance(pointAt(points[3*i:], 1)); squared <= best.Squared[2] {
				best = best.With(squared, Untag(tag))
			}
		}
		for place, index := range best.Index {
			group[GroupSquared+place*GroupLen+lane], group[GroupTags+place*GroupLen+lane] = best.Squared[place], Tag[T](index)
		}
	}
}
