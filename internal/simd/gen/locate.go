package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

// wholeBias is a float32 whose last place is 1, as it stays when a number below 2^22 is
// added or taken away. Adding to it as a float and as an integer is then the same.
const wholeBias = 3 << 22

// samples is a span of one result's samples, in the kernels Locate and Slopes.
type samples struct {
	vec.Span
	k                    *vec.Kernel
	n, first, index, own vec.Int // own counts from the result's first sample, and index from the call's
}

func eachSamples(k *vec.Kernel, body func(samples)) {
	n, first := k.Arg("n"), k.Int(0)
	k.While(first.Is(vec.Below, k.Len("xs")), func() {
		k.SweepBy(k.Int(n), []int{1}, func(s vec.Span, own vec.Int) { body(samples{s, k, n, first, k.Int(first).Add(own), own}) })
		first.Add(n)
	})
}

// in returns the place of the samples in a slice that has a value for each.
func (s samples) in(slice string) vec.Addr { return s.k.Arg(slice).Index(s.index, 4) }

// corner returns the place of a corner in a slice that has a value for each tap.
func (s samples) corner(slice string, corner int) vec.Addr {
	return s.k.Arg(slice).Index(s.k.Int(s.first).Mul(4).Add(s.own).Add(s.k.Int(s.n).Mul(corner)), 4)
}

// level returns the heights, the widths or the starts, as floats.
func (s samples) level(field int) vec.Vec {
	return s.Load(s.k.Arg("levels").Index(s.k.Int(s.n).Mul(field).Add(s.own), 4)).AddInt(wholeBias).Sub(wholeBias)
}

func locate(k *vec.Kernel) {
	const outside = -1e9 // stays negative when a pixel's number is added
	eachSamples(k, func(s samples) {
		// blend is geom.PaddedAt along one axis. It gives the two pixels times step.
		blend := func(locations string, size vec.Vec, step any) (pixels [2]vec.Vec, weight vec.Vec, near vec.Mask) {
			at := s.Load(s.in(locations)).Mul(size).Sub(0.5)
			near = at.Greater(-1).And(at.Less(size))
			rounded := at.Round()
			low := rounded.Greater(at).Select(rounded.Sub(1), rounded)
			high := low.Add(1)
			pixels[0] = near.And(low.AtLeast(0)).Select(low.Mul(step), outside)
			pixels[1] = near.And(high.Less(size)).Select(high.Mul(step), outside)
			return pixels, at.Sub(low), near
		}
		width := s.level(1)
		ys, u, nearY := blend("ys", s.level(0), width)
		xs, v, nearX := blend("xs", width, 1)
		near, start := nearY.And(nearX), s.level(2)
		u, v = near.Select(u, 0), near.Select(v, 0)
		s.Store(s.in("ys"), u)
		s.Store(s.in("xs"), v)
		for corner := range 4 {
			row := ys[corner/2].Add(xs[corner%2]).Add(start).Max(-1)
			s.Store(s.corner("rows", corner), row.Add(wholeBias).AddInt(k.Bits(-k.BitsOf(wholeBias)&(1<<32-1))))
		}
		down, across, attention := [2]vec.Vec{k.Const(1).Sub(u), u}, [2]vec.Vec{k.Const(1).Sub(v), v}, s.Load(s.in("attention"))
		for corner := range 4 {
			s.Store(s.corner("weights", corner), down[corner/2].Mul(across[corner%2]).Mul(attention))
		}
	})
}

// slopes is geom.Padded.Slopes, and the chain rule.
func slopes(k *vec.Kernel) {
	eachSamples(k, func(s samples) {
		var corners [4]vec.Vec
		for i := range corners {
			corners[i] = s.Load(s.corner("corners", i))
		}
		mix := func(a, b, share vec.Vec) vec.Vec { return k.Const(1).Sub(share).Mul(a).Add(share.Mul(b)) }
		u, v, attention := s.Load(s.in("ys")), s.Load(s.in("xs")), s.Load(s.in("attention"))
		upper, lower := mix(corners[0], corners[1], v), mix(corners[2], corners[3], v)
		s.Store(s.in("attention"), mix(upper, lower, u))
		s.Store(s.in("ys"), lower.Sub(upper).Mul(attention).Mul(s.level(0)))
		s.Store(s.in("xs"), mix(corners[1].Sub(corners[0]), corners[3].Sub(corners[2]), u).Mul(attention).Mul(s.level(1)))
	})
}

// sampleCorners gives each lane a tap, so that a vector holds whole samples and is stored as it is.
func sampleCorners(k *vec.Kernel) {
	plane, share, rightward := k.Arg("plane"), k.FloatArg("share"), k.ConstPair(0, 1)
	downward := rightward.Permute(func(lane int) int { return lane / 2 % 2 })
	k.SweepBy(k.Len("rows"), []int{1}, func(s vec.Span, tap vec.Int) {
		samples := k.Int(k.Lanes() / 4)
		if s.IsCut() {
			samples = k.Len("rows").Sub(tap).Shift(-2)
		}
		places := k.Whole(1).Cut(samples)
		// blend is geom.ClampedBlend along one axis. It gives the high pixel in the lanes where high is 1.
		blend := func(coordinates string, size, high vec.Vec) (pixel, weight vec.Vec, on vec.Mask) {
			at, last := places.Load(k.Arg(coordinates).Index(tap, 1)).Permute(func(lane int) int { return lane / 4 }), size.Sub(1)
			on = at.AtLeast(-1).And(at.LessEqual(size)).And(last.AtLeast(0))
			at = at.Max(0).Min(last)
			low := at.ToInteger().ToFloat()
			fraction := at.Sub(low)
			return low.Add(high).Min(last).ToInteger(), high.Equal(1).Select(fraction, k.Const(1).Sub(fraction)), on
		}
		width := k.Broadcast(plane.At(4))
		row, down, onRows := blend("ys", k.Broadcast(plane.At(0)).ToFloat(), downward)
		col, across, onCols := blend("xs", width.ToFloat(), rightward)
		on := onRows.And(onCols)
		s.Store(k.Arg("rows").Index(tap, 4), on.Select(row.MulInt(width).AddInt(col).AddInt(k.Broadcast(plane.At(8))), k.Bits(1<<32-1)))
		s.Store(k.Arg("weights").Index(tap, 4), on.Select(down.Mul(across).Mul(share), 0))
	})
}
