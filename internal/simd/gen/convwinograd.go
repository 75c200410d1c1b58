package main

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// As in package simd: the width of a transform, and the points of F(4,3).
const (
	winogradWidth = 128
	near, far     = 0.625, 1.5
)

// A line multiplies in values by one of Winograd's matrices, and yields the out results.
// Rows for opposite points share their even and odd halves.
type line struct {
	in, out  int
	multiply func(v []vec.Vec, yield func(i int, result vec.Vec))
}

// opposite yields even ± factor·odd, as results i and i+1.
func opposite(even, odd vec.Vec, factor float64, i int, yield func(int, vec.Vec)) {
	f := even.Kernel().Const(factor)
	yield(i, odd.MulAdd(f, even))
	yield(i+1, even.SubProduct(odd, f))
}

var winogradLines = [2]struct{ input, filter, output line }{{
	input: line{4, 4, func(d []vec.Vec, yield func(int, vec.Vec)) {
		yield(0, d[2].Sub(d[0]))
		yield(1, d[2].Add(d[1]))
		yield(2, d[2].Sub(d[1]))
		yield(3, d[3].Sub(d[1]))
	}},
	filter: line{3, 4, func(g []vec.Vec, yield func(int, vec.Vec)) {
		yield(0, g[0].Neg())
		opposite(g[0].Add(g[2]).Mul(0.5), g[1], 0.5, 1, yield)
		yield(3, g[2])
	}},
	output: line{4, 2, func(m []vec.Vec, yield func(int, vec.Vec)) {
		yield(0, m[1].Add(m[2]).Add(m[0]))
		yield(1, m[1].Sub(m[2]).Add(m[3]))
	}},
}, {
	input: line{6, 6, func(d []vec.Vec, yield func(int, vec.Vec)) {
		evenNear, oddNear := d[4].SubProduct(d[2], far*far), d[3].SubProduct(d[1], far*far)
		yield(0, evenNear.SubProduct(d[2].SubProduct(d[0], far*far), near*near))
		yield(5, d[5].SubProduct(d[3], far*far).SubProduct(oddNear, near*near))
		opposite(evenNear, oddNear, near, 1, yield)
		opposite(d[4].SubProduct(d[2], near*near), d[3].SubProduct(d[1], near*near), far, 3, yield)
	}},
	filter: line{3, 6, func(g []vec.Vec, yield func(int, vec.Vec)) {
		yield(0, g[0].Mul(1/(near*near*far*far)))
		for i, p := range []struct{ own, other float64 }{{near, far}, {far, near}} {
			norm := 2 * p.own * p.own * (p.own*p.own - p.other*p.other)
			opposite(g[2].MulAdd(p.own*p.own, g[0]).Mul(1/norm), g[1], p.own/norm, 1+2*i, yield)
		}
		yield(5, g[2])
	}},
	output: line{6, 4, func(m []vec.Vec, yield func(int, vec.Vec)) {
		evenNear, oddNear, evenFar, oddFar := m[1].Add(m[2]), m[1].Sub(m[2]), m[3].Add(m[4]), m[3].Sub(m[4])
		yield(0, evenNear.Add(evenFar).Add(m[0]))
		yield(1, oddNear.MulAdd(near, oddFar.Mul(far)))
		yield(2, evenNear.MulAdd(near*near, evenFar.Mul(far*far)))
		yield(3, oddNear.MulAdd(near*near*near, oddFar.MulAdd(far*far*far, m[5])))
	}},
}}

func winogradKernels(lane vec.Type) (kernels []kernel) {
	const params = "dst []T, to []int, src []T, from []int, %s, spare []T, n, srcAhead, dstAhead int"
	for i, lines := range winogradLines {
		add := func(field, params string, describe func(*vec.Kernel)) {
			kernels = append(kernels, generic(lane, fmt.Sprintf("Winograd[%d].%s", i, field), fmt.Sprint("winograd", lines.output.out, field), params, describe))
		}
		add("Input", fmt.Sprintf(params, "zeros"), lines.input.transform)
		add("Filter", fmt.Sprintf(params, "zeros"), lines.filter.transform)
		add("Output", fmt.Sprintf(params, "bias")+", scale T, bounds *[2]T", lines.output.finish)
	}
	return kernels
}

func (l line) transform(k *vec.Kernel) {
	l.rows(k, func(offset vec.Addr) vec.Int { return pieceAt(k, offset, "src") }, func(vec.Vec) {})
	l.columns(k, func(offset vec.Addr) vec.Int { return k.LoadInt(offset).Mul(k.Lane.Size()).Add(k.Arg("dst")) },
		func(s vec.Span, to, index vec.Int, v vec.Vec) { s.Store(to.Index(index, k.Lane.Size()), v) })
}

func (l line) finish(k *vec.Kernel) {
	size := k.Lane.Size()
	read, turn := k.Whole(2).Fill(0), 0 // two sums halve the wait for each
	l.rows(k, func(offset vec.Addr) vec.Int { return k.LoadInt(offset).Mul(size).Add(k.Arg("src")) }, func(v vec.Vec) {
		turn++
		read.Part(turn%2).AddProduct(v, v)
	})
	read, written := read.Part(0).Add(read.Part(1)), k.Whole(1).Fill(0)
	l.columns(k, func(offset vec.Addr) vec.Int {
		to := k.LoadInt(offset)
		k.IfElse(to.Is(vec.Below, 0), func() { to.Set(0) }, func() { to.Mul(size).Add(k.Arg("dst")) })
		return to
	}, func(s vec.Span, to, index vec.Int, v vec.Vec) {
		k.If(to.Is(vec.Different, 0), func() {
			written.AddProduct(v, v)
			total := s.Load(k.Arg("bias").Index(index, size))
			total.AddProduct(v, k.FloatArg("scale"))
			s.Store(to.Index(index, size), total.Max(bound(k, 0)).Min(bound(k, 1)))
		})
	})
	k.StoreFolded(k.Arg("spare").At(0), vec.Add, read)
	k.StoreFolded(k.Arg("spare").At(size), vec.Add, written)
}

// rows multiplies each row of the squares, from src into spare.
func (l line) rows(k *vec.Kernel, locate func(offset vec.Addr) vec.Int, see func(vec.Vec)) {
	size := k.Lane.Size()
	from, spare, left := k.Arg("from"), k.Arg("spare"), k.Int(l.in)
	k.While(left.Is(vec.AtLeast, 1), func() {
		sources := make([]vec.Int, l.in)
		for i := range sources {
			sources[i] = locate(from.At(i * intSize))
		}
		k.SweepBy(k.Arg("n"), []int{1}, func(s vec.Span, index vec.Int) {
			values, ahead := make([]vec.Vec, l.in), k.Arg("srcAhead").Add(index)
			for i, source := range sources {
				values[i] = s.Load(source.Index(index, size))
				s.Prefetch(k.Lane, source.Index(ahead, size), 2)
				see(values[i])
			}
			l.multiply(values, func(j int, v vec.Vec) { k.Whole(1).Store(spare.Index(index, size).Plus(j*winogradWidth*size), v) })
		})
		from.Add(l.in * intSize)
		spare.Add(l.out * winogradWidth * size)
		left.Sub(1)
	})
}

// columns multiplies each column of what rows has left in spare, and hands the results to store.
func (l line) columns(k *vec.Kernel, locate func(offset vec.Addr) vec.Int, store func(s vec.Span, to, index vec.Int, v vec.Vec)) {
	size := k.Lane.Size()
	to, spare, left := k.Arg("to"), k.Arg("spare"), k.Int(l.out)
	k.While(left.Is(vec.AtLeast, 1), func() {
		targets := make([]vec.Int, l.out)
		for i := range targets {
			targets[i] = locate(to.At(i * l.out * intSize))
		}
		k.SweepBy(k.Arg("n"), []int{1}, func(s vec.Span, index vec.Int) {
			values, ahead := make([]vec.Vec, l.in), k.Arg("dstAhead").Add(index)
			for i := range values {
				values[i] = k.Whole(1).Load(spare.Index(index, size).Plus(i * l.out * winogradWidth * size))
			}
			for _, target := range targets {
				s.Prefetch(k.Lane, target.Index(ahead, size), 2)
			}
			l.multiply(values, func(i int, v vec.Vec) { store(s, targets[i], index, v) })
		})
		to.Add(intSize)
		spare.Add(winogradWidth * size)
		left.Sub(1)
	})
}
