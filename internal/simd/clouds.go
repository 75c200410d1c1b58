package simd

import (
	"github.com/opkiln/opkiln/internal/fmath"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/memory"
)

// A PointBlock is BlockLen points, in a column for each axis.
type PointBlock[T Float] = [3][BlockLen]T

// CuboidFields is the number of values in a geom.Cuboid, which is how the kernels take one.
const CuboidFields = 8

// CloudKernels are the primitives of points in boxes, and of a detector's outputs.
type CloudKernels[T Float] struct {
	// InCuboid sets a mask for each PointBlock, with a bit for each point that the cuboid holds.
	InCuboid func(masks []uint16, blocks, cuboid []T)
	// FirstCuboid has a label for each point of some PointBlocks. It sets the labels of the points
	// that a cuboid holds to the tag of the first such, and leaves the others. There is a tag at least.
	FirstCuboid func(labels, blocks, cuboids, tags []T)

	// BlendSigmoids sets dst to σ(a)^(1−share)·σ(b)^share, for 0 < share < 1.
	BlendSigmoids func(dst, a, b []T, share T)
	// The next two write 0 wherever the confidence is below the threshold.

	// ClassScores sets dst to confidences·σ(logits).
	ClassScores func(dst, logits, confidences []T, threshold T)
	// GridSides decodes boxes along one axis, given as a GridAxis. lo and hi are the ends.
	GridSides func(lo, hi, shifts, sizes, cells, confidences []T, axis *[6]T, threshold T)
}

// A GridAxis puts a side's centre at (cell + Reach·σ(shift) − Back)·Pitch, and its ends Half·e^size from
// there. The lower is at Least at least, and the upper at Most at most.
type GridAxis[T Float] struct{ Reach, Pitch, Half, Least, Most, Back T }

// Array returns a as the kernel takes it.
func (a GridAxis[T]) Array() [6]T { return [6]T{a.Reach, a.Pitch, a.Half, a.Least, a.Most, a.Back} }

func plainCloud[T Float]() CloudKernels[T] {
	return CloudKernels[T]{inCuboidGo[T], firstCuboidGo[T], blendSigmoidsGo[T], classScoresGo[T], gridSidesGo[T]}
}

func blockPoint[T Float](blocks []T, i int) geom.Point[T] {
	return pointAt(blocks[i/BlockLen*3*BlockLen+i%BlockLen:], BlockLen)
}

func inCuboidGo[T Float](masks []uint16, blocks, cuboid []T) {
	clear(masks)
	box := memory.Cast[geom.Cuboid[T]](cuboid)[0]
	for i := range len(masks) * BlockLen {
		if box.Holds(blockPoint(blocks, i)) {
			masks[i/BlockLen] |= 1 << (i % BlockLen)
		}
	}
}

func firstCuboidGo[T Float](labels, blocks, cuboids, tags []T) {
	boxes := memory.Cast[geom.Cuboid[T]](cuboids)
	for i := range labels {
		p := blockPoint(blocks, i)
		for box, tag := range tags {
			if boxes[box].Holds(p) {
				labels[i] = tag
				break
			}
		}
	}
}

func blendSigmoidsGo[T Float](dst, a, b []T, share T) {
	for i := range dst {
		logA, logB := Evaluate(LogSigmoid, a[i], 0, 0, [3]T{}), Evaluate(LogSigmoid, b[i], 0, 0, [3]T{})
		dst[i] = fmath.Exp((1-share)*logA + share*logB)
	}
}

func classScoresGo[T Float](dst, logits, confidences []T, threshold T) {
	for i := range dst {
		if confidences[i] < threshold {
			dst[i] = 0
		} else {
			dst[i] = confidences[i] * sigmoid(logits[i])
		}
	}
}

func gridSidesGo[T Float](lo, hi, shifts, sizes, cells, confidences []T, axis *[6]T, threshold T) {
	a := GridAxis[T]{axis[0], axis[1], axis[2], axis[3], axis[4], axis[5]}
	for i := range lo {
		if confidences[i] < threshold {
			lo[i], hi[i] = 0, 0
		} else {
			centre, half := (cells[i]-a.Back+a.Reach*sigmoid(shifts[i]))*a.Pitch, a.Half*fmath.Exp(sizes[i])
			lo[i], hi[i] = max(centre-half, a.Least), min(centre+half, a.Most)
		}
	}
}
