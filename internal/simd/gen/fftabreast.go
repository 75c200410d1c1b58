package main

import (
	"slices"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// abreastParams is the type simd.Regrouping, written out.
const abreastParams = "dst, src, twiddles []T, scale T, layout struct{ Groups, Length, Pitch int }"

func abreastKernels(lane vec.Type) []kernel {
	describe := func(field string, gathers bool, group func(regrouping)) kernel {
		return generic(lane, field, "fft"+field, abreastParams, func(k *vec.Kernel) {
			r := regrouping{Kernel: k, gathers: gathers, rows: k.Arg("dst"), abreast: k.Arg("src"), size: lane.Size()}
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
	return []kernel{
		describe("Abreast", true, regrouping.move), describe("Apart", false, regrouping.move),
		describe("MirrorAbreast", true, regrouping.mirror), describe("MirrorApart", false, regrouping.mirror),
	}
}

// A regrouping moves square blocks of numbers between rows and their place abreast. It gathers if it reads the rows.
type regrouping struct {
	*vec.Kernel
	gathers              bool
	rows, abreast, pitch vec.Int
	size                 int
}

// eachRow visits the address of a value in each row of the group.
func (r regrouping) eachRow(index vec.Int, visit func(row int, at vec.Addr)) {
	line := r.Int(r.rows)
	for row := range r.Pairs() {
		if row > 0 {
			line.Add(r.pitch)
		}
		visit(row, line.Index(index, r.size))
	}
}

// fetch asks L1 for a later line of each row, as they are too short for the processor to foresee.
func (r regrouping) fetch(index vec.Int, offset int) {
	r.eachRow(index, func(_ int, at vec.Addr) { r.Prefetch(at.Plus(offset), 1) })
}

// block returns where the numbers from a value's index on lie abreast.
func (r regrouping) block(index vec.Int) vec.Int {
	return r.Int(index).Mul(r.Bytes() / 2).Add(r.abreast)
}

// get returns a vector for each number from a value's index on. s is their span in a row.
func (r regrouping) get(s vec.Span, index vec.Int) vec.Vec {
	if !r.gathers {
		return r.Whole(r.Pairs()).Load(r.block(index).At(0))
	}
	var block []vec.Vec
	r.eachRow(index, func(_ int, at vec.Addr) { block = append(block, s.Load(at)) })
	return r.TransposeComplex(vec.Join(block...))
}

// put is the reverse of get, for the destination.
func (r regrouping) put(s vec.Span, index vec.Int, numbers vec.Vec) {
	if r.gathers {
		r.Whole(r.Pairs()).Store(r.block(index).At(0), numbers)
		return
	}
	turned := r.TransposeComplex(numbers)
	r.eachRow(index, func(row int, at vec.Addr) { s.Store(at, turned.Part(row)) })
}

func (r regrouping) move() {
	r.SweepBy(r.Arg("layout.Length").Mul(2), []int{1}, func(s vec.Span, index vec.Int) {
		r.fetch(index, 3*vec.CacheLine-1)
		r.put(s, index, r.get(s, index))
	})
}

// mirror works from both ends of the rows to their middle. The far numbers are reversed by the choice of registers.
func (r regrouping) mirror() {
	one, twiddles, mirrored := r.Whole(1), r.Arg("twiddles"), mirroring(r.Kernel)
	near, far, middle := r.Int(2), r.Arg("layout.Length").Mul(2).Sub(r.Lanes()), r.Arg("layout.Length").Add(1)
	r.While(near.Is(vec.Below, middle), func() {
		r.fetch(near, 2*vec.CacheLine-1)
		r.fetch(far, -vec.CacheLine)
		a, b := r.get(one, near), r.get(one, far)
		nears, fars := make([]vec.Vec, r.Pairs()), make([]vec.Vec, r.Pairs())
		for i := range nears {
			twiddle := r.BroadcastFactor(twiddles.Index(near, r.size).Plus(2 * (i - 1) * r.size))
			nears[i], fars[i] = mirrored(a.Part(i), b.Part(r.Pairs()-1-i), twiddle)
		}
		slices.Reverse(fars)
		r.put(one, near, vec.Join(nears...))
		r.put(one, far, vec.Join(fars...))
		near.Add(r.Lanes())
		far.Sub(r.Lanes())
	})
}
