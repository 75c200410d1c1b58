package draft

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// Long is the limit for an axis that may be as long as any.
const Long = 4200

const (
	defaultRoom = 1 << 20
	shapeRoom   = 1 << 16
)

// Int chooses evenly from lo to hi, both included. It shrinks towards lo.
func (g *Case) Int(name string, lo, hi int) int {
	if value, ok := given[int](g, name); ok {
		return value
	}
	return lo + g.choose(name, hi-lo+1, func(r *Rand) int { return r.Int(0, hi-lo) })
}

// Chance is true with probability p. It shrinks to false.
func (g *Case) Chance(name string, p float64) bool {
	if value, ok := given[bool](g, name); ok {
		return value
	}
	return g.choose(name, 2, func(r *Rand) int {
		if r.Chance(p) {
			return 1
		}
		return 0
	}) == 1
}

// Flag is true half of the time. It shrinks to false.
func (g *Case) Flag(name string) bool { return g.Chance(name, 0.5) }

// Pick chooses one of the options. It shrinks towards the first.
func Pick[T any](g *Case, name string, options ...T) T {
	if option, ok := givenOption(g, name, options); ok {
		return option
	}
	return options[g.Int(name, 0, len(options)-1)]
}

// Enum chooses among the values of one of the schema's enums, but for those given.
func Enum[E interface {
	~int32
	protoreflect.Enum
}](g *Case, name string, except ...E) E {
	var options []E
	values := E(0).Descriptor().Values()
	for i := range values.Len() {
		if value := E(values.Get(i).Number()); !slices.Contains(except, value) {
			options = append(options, value)
		}
	}
	return Pick(g, name, options...)
}

// Scalar chooses a parameter: one of the usual values, or any from lo to hi. It shrinks to the first usual one.
func (g *Case) Scalar(name string, lo, hi float64, usual ...float32) float32 {
	if value, ok := given[float32](g, name); ok {
		return value
	}
	if i := g.Int(name, 0, len(usual)+1); i < len(usual) {
		return usual[i]
	}
	return float32(NewRand(g.recipe.Seed, g.unique(name+" scalar")).Uniform(lo, hi))
}

// Size chooses a length from 1 to limit: mostly small, often next to a vector width or a block size,
// and now and then long. Sizes share a budget for their product, so choose the one that matters most first.
func (g *Case) Size(name string, limit int) int {
	const alwaysFits = 3
	if size, ok := given[int](g, name); ok {
		return size
	}
	limit = max(min(limit, max(g.room, alwaysFits)), 1)
	size := 1 + g.choose(name, limit, func(r *Rand) int { return r.size(limit) - 1 })
	g.room /= size
	return size
}

// Count is a Size that is sometimes 0.
func (g *Case) Count(name string, limit int) int {
	if size := g.Size(name, limit); !g.Chance(name+" empty", 0.025) {
		return size
	}
	return 0
}

// Budget bounds the product of the sizes still to be chosen, roughly. It starts at 2^20.
func (g *Case) Budget(product int) { g.room = product }

func (r *Rand) size(limit int) (size int) {
	switch kind := r.Int(0, 99); {
	case kind < 40:
		size = r.Int(1, 8)
	case kind < 58:
		size = r.Int(9, 40)
	case kind < 80:
		size = r.Int(1, 3)<<r.Int(3, 6) + r.Int(-1, 1)
	case kind < 90:
		size = r.Int(41, 300)
	case kind < 96:
		size = r.Int(1, 4)<<r.Int(7, 10) + r.Int(-1, 1)
	default:
		size = r.Int(1, limit)
	}
	if size > limit {
		return r.Int(1, limit)
	}
	return size
}

// Shape chooses a shape of any rank. It is sometimes empty.
func (g *Case) Shape(name string) []int {
	if sizes, ok := given[dims](g, name); ok {
		return sizes
	}
	ranks := []int{0, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 5, 6, 8}
	rank := g.choose(name+" rank", slices.Max(ranks)+1, func(r *Rand) int { return ranks[r.Int(0, len(ranks)-1)] })
	g.room = min(g.room, shapeRoom)
	shape := g.Sizes(name, rank, Long)
	if rank > 0 && g.Chance(name+" empty", 0.04) {
		shape[g.Int(name+" empty axis", 0, rank-1)] = 0
	}
	return shape
}

// Sizes chooses so many sizes, the last first.
func (g *Case) Sizes(name string, rank, limit int) []int {
	if sizes, ok := given[dims](g, name); ok {
		return sizes
	}
	shape := make([]int, rank)
	for i := range shape {
		shape[rank-1-i] = g.Size(axisName(name, i), limit)
		limit = min(limit, max(g.room>>(rank-1-i), 2)) // leave something for the other axes
	}
	return shape
}

// axisName counts from the last axis, so that the others keep their choices when the rank shrinks.
func axisName(name string, fromLast int) string { return fmt.Sprintf("%s[-%d]", name, fromLast+1) }

// Broadcast chooses a shape that broadcasts to the given one. Mostly it is that shape.
func (g *Case) Broadcast(name string, shape []int) []int {
	if sizes, ok := given[dims](g, name); ok {
		return sizes
	}
	shape = slices.Clone(shape)
	if len(shape) == 0 || !g.Chance(name+" broadcast", 0.3) {
		return shape
	}
	for i := range shape {
		if g.Flag(axisName(name, i) + " is 1") {
			shape[len(shape)-1-i] = 1
		}
	}
	for len(shape) > 0 && shape[0] == 1 && g.Flag(name+" drops an axis") {
		shape = shape[1:]
	}
	return shape
}
