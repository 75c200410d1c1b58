package main

import (
	"fmt"
	"strings"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// The types simd.Butterflies and simd.FFTMirror, written out.
var (
	passFields = []string{
		"Count", "Width", "SrcRow", "SrcStep", "SrcStride", "SrcWrap", "SrcAhead", "DstRow", "DstStep", "DstStride", "DstAhead",
	}
	butterflyParams = "dst, src, twiddles []T, scale T, pass *struct{ " + strings.Join(passFields, ", ") +
		" int }, rows int, nextDst, nextSrc, step uintptr"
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
			generic(lane, "FromReal", "fromReal", "dst, src []T", fromReal),
			generic(lane, "RealParts", "realParts", "dst, src []T", realParts),
			generic(lane, "TransposeComplex", "transposeComplex", "dst []T, dstStride int, src []T, srcStride, rows, cols int", transposeComplex))
		kernels = append(kernels, abreastKernels(isa, lane)...)
	}
	return kernels
}

// countDown repeats body until nothing is left.
func countDown(k *vec.Kernel, left vec.Int, body func()) {
	k.While(left.Is(vec.AtLeast, 1), func() {
		body()
		left.Sub(1)
	})
}

// mirroring returns the arithmetic of Mirror, which overwrites a.
func mirroring(k *vec.Kernel) func(a, b vec.Vec, twiddle vec.Factor) (near, far vec.Vec) {
	scale, conjugate := k.FloatArg("scale"), k.ConstPair(1, -1)
	conjugateScale := scale.Mul(conjugate)
	return func(a, b vec.Vec, twiddle vec.Factor) (near, far vec.Vec) {
		t := a.SubProduct(b, conjugate).Times(twiddle)
		a.AddProduct(b, conjugate)
		near = a.MulAdd(scale, t)
		return near, a.MulSubAdd(conjugateScale, t)
	}
}

// mirror ends each row with a vector that overlaps the one before, as a cut one would need its mask reversed.
func mirror(k *vec.Kernel) {
	one, size := k.Whole(1), k.Lane.Size()
	dst, src, twiddles := k.Arg("dst"), k.Arg("src"), k.Arg("twiddles")
	last, span := k.Arg("layout.Width").Sub(k.Lanes()), k.Arg("layout.Span").Sub(k.Lanes()-2)
	mirrored, next := mirroring(k), k.Int(0)
	convert := func(near vec.Int) {
		far := k.Int(span).Sub(near)
		k.Prefetch(next.Index(near, size), 1)
		k.Prefetch(next.Index(far, size), 1)
		a, b := one.Load(src.Index(near, size)), one.Load(src.Index(far, size)).Reverse()
		a, b = mirrored(a, b, k.LoadFactor(twiddles.Index(near, size)))
		one.Store(dst.Index(near, size), a)
		one.Store(dst.Index(far, size), b.Reverse())
	}
	countDown(k, k.Arg("layout.Rows"), func() {
		near := k.Int(0)
		next.Set(k.Arg("layout.DstRow")).Mul(size).Add(dst)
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

// fromReal reads half a vector at a time, so the upper lanes are 0.
func fromReal(k *vec.Kernel) {
	eachHalf(k, k.Len("src"), func(reals, numbers vec.Span, i vec.Int) {
		v := reals.Load(k.Arg("src").Index(i, k.Lane.Size()))
		numbers.Store(k.Arg("dst").Add(k.Int(i).Mul(2*k.Lane.Size())).At(0), v.Permute(func(lane int) int { return lane/2 + lane%2*k.Pairs() }))
	})
}

func realParts(k *vec.Kernel) {
	eachHalf(k, k.Len("dst"), func(reals, numbers vec.Span, i vec.Int) {
		v := numbers.Load(k.Arg("src").Add(k.Int(i).Mul(2 * k.Lane.Size())).At(0))
		reals.Store(k.Arg("dst").Index(i, k.Lane.Size()), v.Permute(func(lane int) int { return 2 * lane % k.Lanes() }))
	})
}

// eachHalf covers some real values, and as many complex numbers, a vector of those at a time.
func eachHalf(k *vec.Kernel, left vec.Int, body func(reals, numbers vec.Span, index vec.Int)) {
	one, index := k.Whole(1), k.Int(0)
	half := one.Cut(k.Int(k.Pairs()))
	k.While(left.Is(vec.AtLeast, k.Pairs()), func() {
		body(half, one, index)
		index.Add(k.Pairs())
		left.Sub(k.Pairs())
	})
	k.If(left.Is(vec.AtLeast, 1), func() { body(one.Cut(left), one.Cut(k.Int(left).Mul(2)), index) })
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
