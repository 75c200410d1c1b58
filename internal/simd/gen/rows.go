package main

import (
	"slices"
	"strings"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// rowKernels are those of simd.RowKernels, for each format of a source.
func rowKernels(vec.ISA) (kernels []kernel) {
	const (
		groups  = "dst []T, src []byte, width int, counts, rows []int32"
		samples = "source []byte, stride int, rows []int32, weights"
	)
	for _, format := range slices.Concat(lanes, halves) {
		add := func(field, params string, describe func(stored)) {
			lane, table := format, format.String()
			if format.Size() == 2 {
				lane, table = vec.F32, table+"Rows"
			}
			k := generic(lane, field, "", params, func(k *vec.Kernel) { describe(stored{k, format}) })
			k.field, k.Name = table+"."+field, strings.ToLower(field[:1])+field[1:]+format.String()
			kernels = append(kernels, k)
		}
		add("Gather", groups+", weights []T, add int", gather)
		add("GatherPadded", "results []T, source []byte, stride int, padding []T, count int, rows []int32, weights []T", gatherPadded)
		add("GatherRectangles", "results []T, source []byte, "+rectangleParams, gatherRectangles)
		add("GroupMax", groups, groupMax)
		add("GroupSum", groups+", divisors []T", groupSum)
		add("LargestPlace", "results, bestYs, bestXs []T, "+samples+", ys, xs []T, resume int", largestPlace)
		if format != vec.F64 { // these hold 32-bit integers beside floats
			add("LargestRows", "best []T, winners []int32, src []byte, width int, counts, rows, names []int32", largestRows)
			add("LargestSample", "results []T, winners []int32, "+samples+" []T", largestSample)
		}
	}
	return kernels
}

// stored is a kernel and the format of its source.
type stored struct {
	*vec.Kernel
	format vec.Type
}

// native is for a source of the lane type.
func native(k *vec.Kernel) stored { return stored{k, k.Lane} }

// bytes returns the size of so many values of the source, which it changes.
func (k stored) bytes(values vec.Int) vec.Int { return values.Mul(k.format.Size()) }

// eachOf visits the vectors of a span of a row.
func (k stored) eachOf(s vec.Span, row vec.Int, visit func(i int, values vec.Vec)) {
	s.Each(func(one vec.Span, i, _ int) { visit(i, k.load(one, row, i)) })
}

// load returns vector i of a row.
func (k stored) load(one vec.Span, row vec.Int, i int) vec.Vec {
	return one.LoadAs(k.format, row.At(i*k.Lanes()*k.format.Size()))
}

// halfUnit is simd.HalfUnit.
const halfUnit = 8

// sweep is SweepBy over a row. One of halves has no rest unless vectors are longer than their unit.
func (k stored) sweep(width vec.Int, sizes []int, body func(s vec.Span, column vec.Int)) {
	if k.format == k.Lane || k.Lanes() > halfUnit {
		k.SweepBy(width, sizes, body)
		return
	}
	k.SweepBy(width, append(slices.Clip(sizes), 1), func(s vec.Span, column vec.Int) {
		if !s.IsCut() {
			body(s, column)
		}
	})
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
func gather(k stored) {
	size := k.Lane.Size()
	dst, counts, left := k.Arg("dst"), k.Arg("counts"), k.Len("counts")
	rows, weights, stride := k.Arg("rows"), k.Arg("weights"), k.bytes(k.Arg("width"))
	k.While(left.Is(vec.AtLeast, 1), func() {
		k.sweep(k.Arg("width"), pieceSizes(k.Kernel), func(s vec.Span, column vec.Int) {
			sum := s.Fill(0)
			s.Prefetch(k.Lane, dst.Index(column, size).Plus(prefetchDistance), 2) // so that the stores do not wait
			k.If(k.Arg("add").Is(vec.Different, 0), func() {
				s.Each(func(one vec.Span, i, offset int) { sum.Part(i).Set(one.Load(dst.Index(column, size).Plus(offset))) })
			})
			src, tap, count := k.bytes(k.Int(column)).Add(k.Arg("src")), k.Int(0), k.LoadInt32(counts.At(0))
			k.While(tap.Is(vec.Below, count), func() {
				row := k.LoadInt32(rows.Index(tap, 4)).Mul(stride).Add(src)
				weight := k.Broadcast(weights.Index(tap, size))
				k.eachOf(s, row, func(i int, v vec.Vec) { sum.Part(i).AddProduct(weight, v) })
				tap.Add(1)
			})
			s.Store(dst.Index(column, size), sum)
		})
		rows.Add(k.LoadInt32(counts.At(0)).Mul(4))
		weights.Add(k.LoadInt32(counts.At(0)).Mul(size))
		dst.Add(k.Arg("width").Mul(size))
		counts.Add(4)
		left.Sub(1)
	})
}

const rectangleParams = "width, stride, across, down int, rectangles [][3]int, weights []T"

// eachRectangle visits the pieces of each result. rows walks over those of its rectangle, from the piece's column on.
func eachRectangle(k stored, body func(s vec.Span, result vec.Addr, weight vec.Vec, rows func(visit func(row vec.Int)))) {
	results, rectangle, weights, left := k.Arg("results"), k.Arg("rectangles"), k.Arg("weights"), k.Len("rectangles")
	k.While(left.Is(vec.AtLeast, 1), func() {
		k.SweepBy(k.Arg("width"), []int{4, 1}, func(s vec.Span, column vec.Int) {
			body(s, results.Index(column, k.Lane.Size()), k.Broadcast(weights.At(0)), func(visit func(row vec.Int)) {
				line, lines := k.bytes(k.LoadInt(rectangle.At(0)).Add(column)).Add(k.Arg("source")), k.LoadInt(rectangle.At(intSize))
				k.While(lines.Is(vec.AtLeast, 1), func() {
					row, rows := k.Int(line), k.LoadInt(rectangle.At(2*intSize))
					k.While(rows.Is(vec.AtLeast, 1), func() {
						visit(row)
						row.Add(k.bytes(k.Arg("across")))
						rows.Sub(1)
					})
					line.Add(k.bytes(k.Arg("down")))
					lines.Sub(1)
				})
			})
		})
		results.Add(k.Arg("stride").Mul(k.Lane.Size()))
		rectangle.Add(3 * intSize)
		weights.Add(k.Lane.Size())
		left.Sub(1)
	})
}

func gatherRectangles(k stored) {
	eachRectangle(k, func(s vec.Span, result vec.Addr, weight vec.Vec, rows func(func(vec.Int))) {
		sum := s.Fill(0)
		rows(func(row vec.Int) { k.eachOf(s, row, func(i int, v vec.Vec) { sum.Part(i).AddProduct(weight, v) }) })
		s.Store(result, sum)
	})
}

func spreadRectangles(k *vec.Kernel) {
	eachRectangle(native(k), func(s vec.Span, result vec.Addr, weight vec.Vec, rows func(func(vec.Int))) {
		share := s.Load(result).Mul(weight)
		rows(func(row vec.Int) { s.Store(row.At(0), s.Load(row.At(0)).Add(share)) })
	})
}
