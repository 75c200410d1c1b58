package main

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// The layout of a simd.Group, in lanes and in rows.
const (
	groupLen                           = 16
	groupSquared, groupTags, groupRows = 3, 6, 9
)

func neighbourKernels(lane vec.Type) []kernel {
	group := fmt.Sprintf("group *[%d]T", groupRows*groupLen)
	return []kernel{
		generic(lane, "Reaches", "reaches", "masks []uint16, "+group+", boxes []T", reaches),
		generic(lane, "InBall", "inBall", "masks []uint16, "+group+", points []T, inner, outer T", inBall),
		generic(lane, "KeepNearest", "keepNearest", group+", points, tags []T", keepNearest),
	}
}

// A groupPart is one vector's worth of a group's lanes.
type groupPart struct {
	k     *vec.Kernel
	group vec.Int
	first int
}

func (p groupPart) at(row int) vec.Addr {
	return p.group.At((row*groupLen + p.first) * p.k.Lane.Size())
}
func (p groupPart) load(row int) vec.Vec { return p.k.Whole(1).Load(p.at(row)) }

// squaredDistance is geom.Point.SquaredDistance from each query to the point that
// other gives, axis by axis.
func (p groupPart) squaredDistance(other func(axis int, query vec.Vec) vec.Vec) vec.Vec {
	square := func(axis int) vec.Vec {
		query := p.load(axis)
		delta := query.Sub(other(axis, query))
		return delta.Mul(delta)
	}
	return square(0).Add(square(1)).Add(square(2))
}

// pointAt returns the first of some points, for squaredDistance.
func pointAt(k *vec.Kernel, points vec.Int) func(int, vec.Vec) vec.Vec {
	return func(axis int, _ vec.Vec) vec.Vec { return k.Broadcast(points.At(axis * k.Lane.Size())) }
}

// eachMask writes the lanes that pass a test for each item of so many values. The test
// takes a vector's worth of them, from the lane first on.
func eachMask(k *vec.Kernel, items vec.Int, values int, test func(first int) vec.Mask) {
	masks, left := k.Arg("masks"), k.Len("masks")
	k.While(left.Is(vec.AtLeast, 1), func() {
		bits := test(0).Bits()
		for first := k.Lanes(); first < groupLen; first += k.Lanes() {
			bits.Or(test(first).Bits().Shift(first))
		}
		k.StoreUint16(masks.At(0), bits)
		masks.Add(2)
		items.Add(values * k.Lane.Size())
		left.Sub(1)
	})
}

func reaches(k *vec.Kernel) {
	boxes, group, size := k.Arg("boxes"), k.Arg("group"), k.Lane.Size()
	eachMask(k, boxes, 6, func(first int) vec.Mask {
		p := groupPart{k, group, first}
		return p.squaredDistance(func(axis int, query vec.Vec) vec.Vec {
			return k.Broadcast(boxes.At(axis * size)).Max(query).Min(k.Broadcast(boxes.At((3 + axis) * size)))
		}).LessEqual(p.load(groupSquared + 2))
	})
}

func inBall(k *vec.Kernel) {
	points, group, inner, outer, zero := k.Arg("points"), k.Arg("group"), k.FloatArg("inner"), k.FloatArg("outer"), k.Const(0)
	eachMask(k, points, 3, func(first int) vec.Mask {
		squared := groupPart{k, group, first}.squaredDistance(pointAt(k, points))
		return squared.AtLeast(inner).And(squared.Less(outer)).Or(squared.Equal(zero))
	})
}

// keepNearest holds the three places in registers. Most points are beyond all lanes' last.
func keepNearest(k *vec.Kernel) {
	for p := (groupPart{k, k.Arg("group"), 0}); p.first < groupLen; p.first += k.Lanes() {
		var best, bestTags [3]vec.Vec
		for place := range best {
			best[place], bestTags[place] = p.load(groupSquared+place), p.load(groupTags+place)
		}
		points, tags, left := k.Arg("points"), k.Arg("tags"), k.Len("tags")
		k.While(left.Is(vec.AtLeast, 1), func() {
			squared := p.squaredDistance(pointAt(k, points))
			k.If(squared.LessEqual(best[2]).Any(), func() {
				tag := k.Broadcast(tags.At(0))
				for place := 2; place >= 0; place-- {
					admits := squared.Less(best[place]).Or(squared.Equal(best[place]).And(tag.Less(bestTags[place])))
					if place < 2 {
						best[place+1].Set(admits.Select(best[place], best[place+1]))
						bestTags[place+1].Set(admits.Select(bestTags[place], bestTags[place+1]))
					}
					best[place].Set(admits.Select(squared, best[place]))
					bestTags[place].Set(admits.Select(tag, bestTags[place]))
				}
			})
			points.Add(3 * k.Lane.Size())
			tags.Add(k.Lane.Size())
			left.Sub(1)
		})
		for place := range best {
			k.Whole(1).Store(p.at(groupSquared+place), best[place])
			k.Whole(1).Store(p.at(groupTags+place), bestTags[place])
		}
	}
}
