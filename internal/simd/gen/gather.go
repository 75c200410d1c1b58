package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

func gatherKernels(vec.ISA) (kernels []kernel) {
	for _, lane := range lanes {
		kernels = append(kernels,
			generic(lane, "Gather", "gather", "dst, src []T, width int, counts, rows []int32, weights []T, add int", gather),
			generic(lane, "KeepGreater", "keepGreater", "best, xs, ys, values []T, x, y T", keepGreater))
	}
	return kernels
}

// pieceSizes lists the numbers of vectors in which a row is held, the largest first.
func pieceSizes(k *vec.Kernel) (sizes []int) {
	for vectors := k.Registers() / 2; vectors > 1; vectors /= 2 {
		sizes = append(sizes, vectors)
	}
	return sizes
}

// gather keeps as much of a destination row in registers as fits, and passes over
// that row's taps once for each such piece.
func gather(k *vec.Kernel) {
	size := k.Lane.Size()
	dst, counts, left := k.Arg("dst"), k.Arg("counts"), k.Len("counts")
	rows, weights, stride := k.Arg("rows"), k.Arg("weights"), k.Arg("width").Mul(size)
	k.While(left.Is(vec.AtLeast, 1), func() {
		k.SweepBy(k.Arg("width"), pieceSizes(k), func(s vec.Span, column vec.Int) {
			sum := s.Fill(0)
			s.Prefetch(k.Lane, dst.Index(column, size).Plus(prefetchDistance), 2) // so that the stores do not wait
			k.If(k.Arg("add").Is(vec.Different, 0), func() {
				s.Each(func(one vec.Span, i, offset int) { sum.Part(i).Set(one.Load(dst.Index(column, size).Plus(offset))) })
			})
			src, tap, count := k.Int(column).Mul(size).Add(k.Arg("src")), k.Int(0), k.LoadInt32(counts.At(0))
			k.While(tap.Is(vec.Below, count), func() {
				row := k.LoadInt32(rows.Index(tap, 4)).Mul(stride).Add(src)
				weight := k.Broadcast(weights.Index(tap, size))
				s.Each(func(one vec.Span, i, offset int) { sum.Part(i).AddProduct(weight, one.Load(row.At(offset))) })
				tap.Add(1)
			})
			s.Store(dst.Index(column, size), sum)
		})
		rows.Add(k.LoadInt32(counts.At(0)).Mul(4))
		weights.Add(k.LoadInt32(counts.At(0)).Mul(size))
		dst.Add(stride)
		counts.Add(4)
		left.Sub(1)
	})
}

func keepGreater(k *vec.Kernel) {
	best, xs, ys, values, x, y := k.Arg("best"), k.Arg("xs"), k.Arg("ys"), k.Arg("values"), k.FloatArg("x"), k.FloatArg("y")
	k.Sweep(k.Len("best"), func(s vec.Span, i vec.Int) {
		at := func(slice vec.Int) vec.Addr { return slice.Index(i, k.Lane.Size()) }
		v := s.Load(at(values))
		wins := v.Greater(s.Load(at(best)))
		keep := func(slice vec.Int, winner vec.Vec) { s.Store(at(slice), wins.Select(winner, s.Load(at(slice)))) }
		keep(best, v)
		keep(xs, x)
		keep(ys, y)
	})
}
