package main

import (
	"fmt"
	"slices"
	"sync"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// abreastParams is the type simd.Regrouping, written out.
const abreastParams = "dst, src, twiddles []T, order []int32, scale T, layout struct{ Groups, Length, Pitch int }, nextDst, nextSrc, step uintptr"

func abreastKernels(isa vec.ISA, lane vec.Type) []kernel {
	describe := func(field string, gathers bool, group func(regrouping)) kernel {
		return generic(lane, field, "fft"+field, abreastParams, func(k *vec.Kernel) {
			r := regrouping{Kernel: k, gathers: gathers, rows: k.Arg("dst"), abreast: k.Arg("src"), gone: k.Int(0), size: lane.Size()}
			if gathers {
				r.rows, r.abreast = r.abreast, r.rows
			}
			r.pitch = k.Arg("layout.Pitch").Mul(r.size)
			countDown(k, k.Arg("layout.Groups"), func() {
				group(r)
				r.rows.Add(k.Int(r.pitch).Mul(k.Pairs()))
				r.abreast.Add(k.Arg("layout.Length").Mul(k.Bytes()))
			})
		})
	}
	kernels := []kernel{
		describe("Abreast", true, regrouping.move), describe("Apart", false, regrouping.move),
		describe("MirrorAbreast", true, regrouping.mirror), describe("MirrorApart", false, regrouping.mirror),
	}
	for _, r := range radices(isa) {
		kernels = append(kernels, generic(lane, fmt.Sprintf("RadixInPlace[%d]", r), fmt.Sprint("radixInPlace", r),
			"values, twiddles []T, blocks, count int, nextDst, nextSrc, step uintptr", func(k *vec.Kernel) { radixInPlace(k, r) }))
	}
	return kernels
}

// radixInPlace has a body of its own for the first butterfly of a block, whose twiddles are 1.
func radixInPlace(k *vec.Kernel, radix int) {
	one, size, gone := k.Whole(1), k.Lane.Size(), k.Int(0)
	values := rowsFrom(k, k.Arg("values"), k.Arg("count").Mul(k.Bytes()), radix)
	step := func(twiddled func(m int, v vec.Vec) vec.Vec) {
		fetchNext(k, radix, gone)
		// Moving on before the stores keeps a machine from holding the address of each input until then.
		moveOn := sync.OnceFunc(func() { values.advance(k.Bytes()) })
		butterfly(k, radix, func(j int) vec.Vec { return one.Load(values.at(j)) }, func(m int, v vec.Vec) {
			moveOn()
			one.Store(values.at(m).Plus(-k.Bytes()), twiddled(m, v))
		})
	}
	countDown(k, k.Arg("blocks"), func() {
		step(func(_ int, v vec.Vec) vec.Vec { return v })
		twiddles := k.Arg("twiddles")
		countDown(k, k.Arg("count").Sub(1), func() {
			twiddles.Add(2 * (radix - 1) * size)
			step(func(m int, v vec.Vec) vec.Vec {
				if m == 0 {
					return v
				}
				return v.Times(k.BroadcastFactor(twiddles.At(2 * (m - 1) * size)))
			})
		})
		values.advance(k.Int(values.stride).Mul(radix - 1))
	})
}

// A regrouping moves square blocks of numbers between rows and their place abreast. It gathers if it reads the rows.
type regrouping struct {
	*vec.Kernel
	gathers              bool
	rows, abreast, pitch vec.Int
	gone                 vec.Int // by the walks
	size                 int
}

// eachRow visits the address of a value in each row of the group.
func (r regrouping) eachRow(index vec.Int, visit func(row int, at vec.Addr)) {
	lines := rowsFrom(r.Kernel, r.Int(index).Mul(r.size).Add(r.rows), r.pitch, r.Pairs())
	for row := range r.Pairs() {
		visit(row, lines.at(row))
	}
}

// get returns a vector for each number from a value's index on. s is their span in a row.
// Rows are too short for the processor to foresee, so L1 is asked for what lies so many bytes ahead in each.
func (r regrouping) get(s vec.Span, index vec.Int, ahead int) vec.Vec {
	block := make([]vec.Vec, r.Pairs())
	if r.gathers {
		r.eachRow(index, func(row int, at vec.Addr) {
			block[row] = s.Load(at)
			r.Prefetch(at.Plus(ahead), 1)
		})
		return r.TransposeComplex(vec.Join(block...))
	}
	order := r.Arg("order")
	for i := range block {
		block[i] = r.Whole(1).Load(r.abreast.Index(r.LoadInt32(order.Index(index, 2).Plus(4*i)), r.size))
	}
	return vec.Join(block...)
}

// put is the reverse of get, for the destination.
func (r regrouping) put(s vec.Span, index vec.Int, ahead int, numbers vec.Vec) {
	if r.gathers {
		r.Whole(r.Pairs()).Store(r.Int(index).Mul(r.Bytes()/2).Add(r.abreast).At(0), numbers)
		return
	}
	turned := r.TransposeComplex(numbers)
	r.eachRow(index, func(row int, at vec.Addr) {
		r.Prefetch(at.Plus(ahead), 1)
		s.Store(at, turned.Part(row))
	})
}

func (r regrouping) move() {
	const ahead = 3*vec.CacheLine - 1
	r.SweepBy(r.Arg("layout.Length").Mul(2), []int{1}, func(s vec.Span, index vec.Int) {
		fetchNext(r.Kernel, r.Pairs(), r.gone)
		numbers := r.get(s, index, ahead)
		if !r.gathers {
			numbers.Accumulate(vec.Mul, r.FloatArg("scale"))
		}
		r.put(s, index, ahead, numbers)
	})
}

// mirror works from both ends of the rows to their middle. The far numbers are reversed by the choice of registers.
func (r regrouping) mirror() {
	const nearAhead, farAhead = 2*vec.CacheLine - 1, -vec.CacheLine
	one, twiddles, mirrored := r.Whole(1), r.Arg("twiddles"), mirroring(r.Kernel)
	near, far, middle := r.Int(2), r.Arg("layout.Length").Mul(2).Sub(r.Lanes()), r.Arg("layout.Length").Add(1)
	r.While(near.Is(vec.Below, middle), func() {
		fetchNext(r.Kernel, 2*r.Pairs(), r.gone)
		a, b := r.get(one, near, nearAhead), r.get(one, far, farAhead)
		nears, fars := make([]vec.Vec, r.Pairs()), make([]vec.Vec, r.Pairs())
		for i := range nears {
			twiddle := r.BroadcastFactor(twiddles.Index(near, r.size).Plus(2 * (i - 1) * r.size))
			nears[i], fars[i] = mirrored(a.Part(i), b.Part(r.Pairs()-1-i), twiddle)
		}
		slices.Reverse(fars)
		r.put(one, near, nearAhead, vec.Join(nears...))
		r.put(one, far, farAhead, vec.Join(fars...))
		near.Add(r.Lanes())
		far.Sub(r.Lanes())
	})
}
