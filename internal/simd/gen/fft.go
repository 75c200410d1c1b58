package main

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// The types simd.Butterflies and simd.FFTMirror, written out.
const (
	butterflyParams = "dst, src, twiddles []T, scale T, pass struct{ Rows, Count, Width, SrcRow, SrcStep, SrcStride, SrcWrap, " +
		"DstRow, DstStep, DstStride int; AheadSrc, AheadDst, AheadStep uintptr }"
	mirrorParams = "dst, src, twiddles []T, scale T, layout struct{ Rows, Width, Span, SrcRow, DstRow int }"
)

// radices lists the butterflies that a set's registers can hold.
func radices(isa vec.ISA) []int {
	few := []int{2, 3, 4, 5, 6, 7, 8, 9, 10}
	if isa.Registers() < 32 {
		return few
	}
	return append(few, 11, 12, 13, 15, 16, 20)
}

func fftKernels(isa vec.ISA) (kernels []kernel) {
	for _, lane := range lanes {
		for _, r := range radices(isa) {
			kernels = append(kernels,
				generic(lane, fmt.Sprintf("Radix[%d]", r), fmt.Sprint("radix", r), butterflyParams, func(k *vec.Kernel) { newFFTPass(k, r).across() }),
				generic(lane, fmt.Sprintf("FirstRadix[%d]", r), fmt.Sprint("firstRadix", r), butterflyParams, func(k *vec.Kernel) { newFFTPass(k, r).along() }))
		}
		kernels = append(kernels,
			generic(lane, "Mirror", "mirror", mirrorParams, mirror),
			generic(lane, "MulComplex", "mulComplex", "dst, a, b []T", mulComplex),
			generic(lane, "TransposeComplex", "transposeComplex", "dst []T, dstStride int, src []T, srcStride, rows, cols int", transposeComplex))
	}
	return kernels
}

// countDown repeats body as many times as an argument says.
func countDown(k *vec.Kernel, arg string, body func()) {
	left := k.Arg(arg)
	k.While(left.Is(vec.AtLeast, 1), func() {
		body()
		left.Sub(1)
	})
}

// An fftPass is a kernel for one radix. It reads its strides anew at each use, as scalar registers are short.
type fftPass struct {
	*vec.Kernel
	radix, size     int // size is that of a value
	dst, src, ahead vec.Int
}

func newFFTPass(k *vec.Kernel, radix int) fftPass {
	return fftPass{k, radix, k.Lane.Size(), k.Arg("dst"), k.Arg("src"), k.Int(0)}
}

// outputs reads a vector of butterflies at an index from src, and transforms them.
func (p fftPass) outputs(s vec.Span, index vec.Int) []vec.Vec {
	// A transform has two passes or more, so each asks for at most half as much as it reads.
	for _, walk := range []string{"pass.AheadSrc", "pass.AheadDst"} {
		at := p.Arg(walk).Add(p.ahead)
		for offset := 0; offset < p.radix*p.Bytes()/2; offset += vec.CacheLine {
			p.Prefetch(at.At(offset), 2)
		}
	}
	p.ahead.Add(p.Arg("pass.AheadStep"))

	x := []vec.Vec{s.Load(p.src.Index(index, p.size))}
	at, stride := p.Arg("pass.SrcWrap").Add(index), p.Arg("pass.SrcStride")
	for len(x) < p.radix {
		x = append(x, s.Load(p.src.Index(at.Add(stride), p.size)))
	}
	return butterfly(p.Kernel, x)
}

// across describes Radix, whose lanes hold the same butterfly of neighbouring transforms.
func (p fftPass) across() {
	scaled := p.FloatArg("scale").NotEqual(1).Bits()
	countDown(p.Kernel, "pass.Rows", func() {
		twiddles := p.Arg("twiddles")
		countDown(p.Kernel, "pass.Count", func() {
			p.SweepBy(p.Arg("pass.Width"), []int{1}, func(s vec.Span, index vec.Int) {
				y := p.outputs(s, index)
				p.IfElse(p.Len("twiddles").Is(vec.AtLeast, 1), func() {
					for i, v := range y[1:] {
						v.Times(p.BroadcastFactor(twiddles.At(2 * i * p.size)))
					}
				}, func() {
					p.If(scaled.Is(vec.Different, 0), func() { vec.Join(y...).Accumulate(vec.Mul, p.FloatArg("scale")) })
				})
				at, stride := p.Int(index), p.Arg("pass.DstStride")
				for i, v := range y {
					if i > 0 {
						at.Add(stride)
					}
					s.Store(p.dst.Index(at, p.size), v)
				}
			})
			twiddles.Add(2 * (p.radix - 1) * p.size)
			p.src.Add(p.Arg("pass.SrcStep").Mul(p.size))
			p.dst.Add(p.Arg("pass.DstStep").Mul(p.size))
		})
		p.src.Add(p.Arg("pass.SrcRow").Sub(p.Arg("pass.SrcStep").Mul(p.Arg("pass.Count"))).Mul(p.size))
		p.dst.Add(p.Arg("pass.DstRow").Sub(p.Arg("pass.DstStep").Mul(p.Arg("pass.Count"))).Mul(p.size))
	})
}

// along describes FirstRadix, whose lanes hold successive butterflies of one transform.
func (p fftPass) along() {
	countDown(p.Kernel, "pass.Rows", func() {
		twiddles, to, left := p.Arg("twiddles"), p.Int(p.dst), p.Arg("pass.Width")
		p.SweepBy(left, []int{1}, func(s vec.Span, index vec.Int) {
			y := p.outputs(s, index)
			for i, v := range y[1:] {
				v.Times(p.LoadFactor(twiddles.At(i * p.Bytes())))
			}
			for first := 0; first < p.radix; first += p.Pairs() {
				p.storeTurned(s, left, to.At(2*first*p.size), y[first:min(first+p.Pairs(), p.radix)])
			}
			twiddles.Add((p.radix - 1) * p.Bytes())
			to.Add(p.radix * p.Bytes())
		})
		p.src.Add(p.Arg("pass.SrcRow").Mul(p.size))
		p.dst.Add(p.Arg("pass.DstRow").Mul(p.size))
	})
}

// storeTurned writes some outputs of each butterfly of s side by side. If s is cut, it has left lanes.
func (p fftPass) storeTurned(s vec.Span, left vec.Int, to vec.Addr, outputs []vec.Vec) {
	block := make([]vec.Vec, p.Pairs())
	for i := range block {
		block[i] = outputs[i%len(outputs)]
	}
	turned, part := p.TransposeComplex(vec.Join(block...)), p.Whole(1)
	if len(outputs) < p.Pairs() {
		part = part.Cut(p.Int(2 * len(outputs)))
	}
	for i := range block {
		store := func() { part.Store(to.Plus(2*i*p.radix*p.size), turned.Part(i)) }
		if s.IsCut() {
			p.If(left.Is(vec.AtLeast, 2*i+1), store)
		} else {
			store()
		}
	}
}

// mirror ends each row with a vector that overlaps the one before, as a cut one would need its mask reversed.
func mirror(k *vec.Kernel) {
	one, size := k.Whole(1), k.Lane.Size()
	dst, src, twiddles := k.Arg("dst"), k.Arg("src"), k.Arg("twiddles")
	last, span := k.Arg("layout.Width").Sub(k.Lanes()), k.Arg("layout.Span").Sub(k.Lanes()-2)
	scale, conjugate := k.FloatArg("scale"), k.ConstPair(1, -1)
	convert := func(near vec.Int) {
		far := k.Int(span).Sub(near)
		a, b := one.Load(src.Index(near, size)), one.Load(src.Index(far, size)).Reverse()
		t := a.SubProduct(b, conjugate).Times(k.LoadFactor(twiddles.Index(near, size)))
		a.AddProduct(b, conjugate)
		one.Store(dst.Index(near, size), a.MulAdd(scale, t))
		one.Store(dst.Index(far, size), a.MulSub(scale, t).Mul(conjugate).Reverse())
	}
	countDown(k, "layout.Rows", func() {
		near := k.Int(0)
		k.While(near.Is(vec.Below, last), func() {
			convert(near)
			near.Add(k.Lanes())
		})
		convert(last)
		src.Add(k.Arg("layout.SrcRow").Mul(size))
		dst.Add(k.Arg("layout.DstRow").Mul(size))
	})
}

func mulComplex(k *vec.Kernel) {
	dst, a, b, size := k.Arg("dst"), k.Arg("a"), k.Arg("b"), k.Lane.Size()
	k.SweepBy(k.Len("dst"), []int{1}, func(s vec.Span, i vec.Int) {
		s.Store(dst.Index(i, size), s.Load(a.Index(i, size)).Times(s.Load(b.Index(i, size)).Factor()))
	})
}

// transposeComplex goes down the source, so that it writes each row of the result in one run.
func transposeComplex(k *vec.Kernel) {
	one, size := k.Whole(1), k.Lane.Size()
	dst, src, cols := k.Arg("dst"), k.Arg("src"), k.Arg("cols")
	dstStride, srcStride := k.Arg("dstStride").Mul(size), k.Arg("srcStride").Mul(size)
	k.While(cols.Is(vec.AtLeast, 1), func() {
		to, from, rows := k.Int(dst), k.Int(src), k.Arg("rows")
		k.While(rows.Is(vec.AtLeast, 1), func() {
			block := make([]vec.Vec, k.Pairs())
			for i := range block {
				block[i] = one.Load(from.At(0))
				from.Add(srcStride)
			}
			turned, line := k.TransposeComplex(vec.Join(block...)), k.Int(to)
			for i := range block {
				one.Store(line.At(0), turned.Part(i))
				line.Add(dstStride)
			}
			to.Add(k.Bytes())
			rows.Sub(k.Pairs())
		})
		src.Add(k.Bytes())
		dst.Add(k.Int(dstStride).Mul(k.Pairs()))
		cols.Sub(k.Pairs())
	})
}
