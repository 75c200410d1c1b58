package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

func cloudKernels(vec.ISA) (kernels []kernel) {
	for _, lane := range lanes {
		kernels = append(kernels,
			generic(lane, "InCuboid", "inCuboid", "masks []uint16, blocks, cuboid []T", inCuboid),
			generic(lane, "FirstCuboid", "firstCuboid", "labels, blocks, cuboids, tags []T", firstCuboid))
	}
	return append(kernels,
		generic(vec.F32, "BlendSigmoids", "blendSigmoids", "dst, a, b []T, share T", blendSigmoids),
		generic(vec.F32, "ClassScores", "classScores", "dst, logits, confidences []T, threshold T", classScores),
		generic(vec.F32, "GridSides", "gridSides", "lo, hi, shifts, sizes, cells, confidences []T, axis *[6]T, threshold T", gridSides))
}

// The fields of a geom.Cuboid.
const cuboidHalf, cuboidCos, cuboidSin, cuboidFields = 3, 6, 7, 8

// blockPoints loads a vector of points from a simd.PointBlock.
func blockPoints(k *vec.Kernel, blocks vec.Int, first int) (points [3]vec.Vec) {
	for axis := range points {
		points[axis] = k.Whole(1).Load(blocks.At((axis*blockLen + first) * k.Lane.Size()))
	}
	return points
}

// cuboidHolds is geom.Cuboid.Holds.
func cuboidHolds(k *vec.Kernel, cuboid vec.Int, points [3]vec.Vec, unsigned vec.Vec) vec.Mask {
	field := func(i int) vec.Vec { return k.Broadcast(cuboid.At(i * k.Lane.Size())) }
	dx, dy, cos, sin := points[0].Sub(field(0)), points[1].Sub(field(1)), field(cuboidCos), field(cuboidSin)
	along := dx.Mul(cos).Add(dy.Mul(sin)).And(unsigned).Less(field(cuboidHalf))
	across := dy.Mul(cos).Sub(dx.Mul(sin)).And(unsigned).Less(field(cuboidHalf + 1))
	return along.And(across).And(points[2].Sub(field(2)).And(unsigned).LessEqual(field(cuboidHalf + 2)))
}

// unsignedBits returns all bits but the sign.
func unsignedBits(k *vec.Kernel) vec.Vec { return k.Bits(1<<(8*k.Lane.Size()-1) - 1) }

func inCuboid(k *vec.Kernel) {
	blocks, cuboid, unsigned := k.Arg("blocks"), k.Arg("cuboid"), unsignedBits(k)
	eachMask(k, blocks, 3*blockLen, func(first int) vec.Mask { return cuboidHolds(k, cuboid, blockPoints(k, blocks, first), unsigned) })
}

// firstCuboid holds points in registers, and tries the cuboids from last to first without a branch.
func firstCuboid(k *vec.Kernel) {
	size, one, unsigned := k.Lane.Size(), k.Whole(1), unsignedBits(k)
	labels, left, blocks, tags := k.Arg("labels"), k.Len("labels"), k.Arg("blocks"), k.Arg("tags")
	end := k.Len("tags").Mul(cuboidFields * size).Add(k.Arg("cuboids"))
	k.While(left.Is(vec.AtLeast, 1), func() {
		for first := 0; first < blockLen; first += k.Lanes() {
			points, label := blockPoints(k, blocks, first), one.Load(labels.At(first*size))
			cuboid, box := k.Int(end), k.Len("tags")
			k.While(box.Is(vec.AtLeast, 1), func() {
				cuboid.Sub(cuboidFields * size)
				box.Sub(1)
				label.Set(cuboidHolds(k, cuboid, points, unsigned).Select(k.Broadcast(tags.Index(box, size)), label))
			})
			one.Store(labels.At(first*size), label)
		}
		labels.Add(blockLen * size)
		blocks.Add(3 * blockLen * size)
		left.Sub(blockLen)
	})
}

// sweepSlices covers some slices, all as long as the first. body finds its part of each by name.
func sweepSlices(k *vec.Kernel, names []string, body func(s vec.Span, at func(name string) vec.Addr)) {
	starts := map[string]vec.Int{}
	for _, name := range names {
		starts[name] = k.Arg(name)
	}
	k.SweepBy(k.Len(names[0]), []int{k.Registers() / 16}, func(s vec.Span, i vec.Int) {
		body(s, func(name string) vec.Addr { return starts[name].Index(i, k.Lane.Size()) })
	})
}

func expAny(x vec.Vec) vec.Vec { return exp(x.Clamp(-expLimit, expLimit)).value() }

func blendSigmoids(k *vec.Kernel) {
	share := k.FloatArg("share")
	sweepSlices(k, []string{"dst", "a", "b"}, func(s vec.Span, at func(string) vec.Addr) {
		first := logSigmoid(s.Load(at("a"))).Mul(k.Const(1).Sub(share))
		s.Store(at("dst"), expAny(logSigmoid(s.Load(at("b"))).MulAdd(share, first)))
	})
}

func classScores(k *vec.Kernel) {
	threshold := k.FloatArg("threshold")
	sweepSlices(k, []string{"dst", "logits", "confidences"}, func(s vec.Span, at func(string) vec.Addr) {
		s.Prefetch(k.Lane, at("logits").Plus(prefetchDistance), 1)
		s.Prefetch(k.Lane, at("dst").Plus(prefetchDistance), 1)
		score, confidence := sigmoid(s.Load(at("logits"))), s.Load(at("confidences"))
		s.Store(at("dst"), confidence.Less(threshold).Select(0, score.Mul(confidence)))
	})
}

func gridSides(k *vec.Kernel) {
	const reach, pitch, halfSide, least, most, back = 0, 1, 2, 3, 4, 5
	axis, threshold := k.Arg("axis"), k.FloatArg("threshold")
	field := func(i int) vec.Vec { return k.Broadcast(axis.At(i * k.Lane.Size())) }
	sweepSlices(k, []string{"lo", "hi", "shifts", "sizes", "cells", "confidences"}, func(s vec.Span, at func(string) vec.Addr) {
		centre := sigmoid(s.Load(at("shifts"))).MulAdd(field(reach), s.Load(at("cells")).Sub(field(back))).Mul(field(pitch))
		half := expAny(s.Load(at("sizes"))).Mul(field(halfSide))
		dropped := s.Load(at("confidences")).Less(threshold)
		s.Store(at("lo"), dropped.Select(0, centre.Sub(half).Max(field(least))))
		s.Store(at("hi"), dropped.Select(0, centre.Add(half).Min(field(most))))
	})
}
