package boxes_test

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/boxes"
	"github.com/opkiln/opkiln/tensor"
)

// latticeQuad draws a quad on a small lattice, so that two often share corners and lines. It may be
// concave, a triangle or flat. halves are two triangles, counter-clockwise, that make it up.
func latticeQuad(r tensortest.Rand, origin float64) (row []float64, halves [][]point) {
	for {
		var at [4]point
		row, halves = nil, nil
		for i := range at {
			x, y := origin+float64(r.IntN(6)), float64(r.IntN(6))-origin
			row, at[i] = append(row, x, y), point{new(big.Rat).SetFloat64(x), new(big.Rat).SetFloat64(y)}
		}
		if turn(at[0], at[1], at[2]).Sign()*turn(at[2], at[3], at[0]).Sign() < 0 {
			continue // the diagonal is not inside
		}
		for _, half := range [][]point{{at[0], at[1], at[2]}, {at[2], at[3], at[0]}} {
			if sign := turn(half[0], half[1], half[2]).Sign(); sign < 0 {
				halves = append(halves, []point{half[2], half[1], half[0]})
			} else if sign > 0 {
				halves = append(halves, half)
			}
		}
		shift := 2 * r.IntN(4)
		return slices.Concat(row[shift:], row[:shift]), halves
	}
}

func quadOf(c []float64) *geom.Quad {
	return new(geom.NewQuad([4]float64{c[0], c[2], c[4], c[6]}, [4]float64{c[1], c[3], c[5], c[7]}))
}

func TestQuadsAgainstExactClipping(t *testing.T) {
	r := tensortest.NewRand(1)
	for range 1500 {
		origin := tensortest.Pick(r, 0, 1e6)
		a, halvesA := latticeQuad(r, origin)
		b, halvesB := latticeQuad(r, origin)
		want := 0.0
		for _, window := range halvesA {
			for _, half := range halvesB {
				want += clippedArea(half, window)
			}
		}
		if got := quadOf(a).Intersection(quadOf(b)); !(math.Abs(got-want) <= 1e-12) || want == 0 && got != 0 {
			t.Fatalf("%v and %v share %v, want %v", a, b, got, want)
		}
	}
}

func TestPolygonNMSEqualsGreedyOverAllPairs(t *testing.T) {
	tensortest.Seeds(t, 40, func(t *testing.T, r tensortest.Rand) {
		n, spread, threshold := r.IntN(400), tensortest.Pick(r, 1, 20, 200), tensortest.Pick(r, -0.5, 0, 0.1875, 0.5, 1)
		var rows []float64
		var quads []*geom.Quad
		for range n {
			row, _ := latticeQuad(r, float64(r.IntN(spread)))
			if r.IntN(30) == 0 {
				row[r.IntN(8)] = tensortest.Pick(r, math.NaN(), math.Inf(1), math.Inf(-1))
			}
			rows, quads = append(append(rows, row...), float64(r.IntN(100)-50)), append(quads, quadOf(row))
		}
		order := r.Perm(n)
		slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(rows[9*j+8], rows[9*i+8]), i-j) })
		var kept []float64
		for _, i := range order {
			if !slices.ContainsFunc(kept, func(j float64) bool { return float32(quads[int(j)].IoU(quads[i])) > float32(threshold) }) {
				kept = append(kept, float64(i))
			}
		}
		slices.Sort(kept)
		dtype := tensortest.Pick(r, tensor.Float16, tensor.Float32)
		got, count, err := boxes.PolygonNMS(r.Context(), r.Blank(tensor.Int64, n), r.Holding(dtype, rows, n, 9), boxes.PolygonNMSParams{IoUThreshold: threshold})
		if err != nil || count != len(kept) {
			t.Fatalf("kept %d, want %d: %v", count, len(kept), err)
		}
		tensortest.Close(t, got, append(kept, make([]float64, n-count)...), 0)
	})
}

// outlines draws n polygons with their vertices in random slots, and the result that is wanted.
func outlines(r tensortest.Rand, n int) (vertices, mask, counts, want []float64) {
	vertices, mask = tensortest.Values(r.Uniform(tensor.Float32, -1, 1, n, 48)), make([]float64, 24*n)
	for i := range n {
		slots, sectors := r.Perm(24)[:r.IntN(9)], r.Perm(16)
		slices.Sort(sectors[:len(slots)])
		for place, slot := range slots {
			sin, cos := math.Sincos((float64(sectors[place]) + 0.3 + 0.4*r.Float64()) * math.Pi / 8)
			radius := 0.1 + 9*r.Float64()
			vertices[48*i+2*slot], vertices[48*i+2*slot+1], mask[24*i+slot] = radius*cos, radius*sin, 1
		}
		row := slices.Repeat([]float64{float64(8 + slices.Index(mask[24*i+8:], 0))}, 9)
		for place := 0; len(slots) >= 3 && place <= len(slots); place++ {
			row[place] = float64(slots[place%len(slots)])
		}
		counts, want = append(counts, float64(len(slots))), append(want, row...)
	}
	return vertices, mask, counts, want
}

func TestSortVerticesGoesRound(t *testing.T) {
	tensortest.Seeds(t, 12, func(t *testing.T, r tensortest.Rand) {
		n := r.IntN(300)
		vertices, mask, counts, want := outlines(r, 2*n)
		got, err := boxes.SortVertices(r.Context(), r.Blank(tensor.Int32, 2, n, 9), r.Holding(tensortest.Pick(r, tensortest.Floats...), vertices, 2, n, 24, 2),
			r.Holding(tensor.Bool, mask, 2, n, 24), r.Holding(tensor.Int32, counts, 2, n))
		tensortest.Close(t, tensor.Must(got, err), want, 0)
	})
}

func TestSortVerticesWithoutCandidates(t *testing.T) {
	r := tensortest.NewRand(1)
	vertices := r.Holding(tensor.Float32, slices.Repeat([]float64{math.NaN(), 1, 1, 0, 1, math.NaN()}, 8), 1, 1, 24, 2)
	mask := r.Holding(tensor.Bool, slices.Repeat([]float64{0, 1, 1}, 8), 1, 1, 24)
	got, err := boxes.SortVertices(nil, nil, vertices, mask, tensor.Must(tensor.Of([]int32{3}, 1, 1)))
	tensortest.Close(t, tensor.Must(got, err), []float64{0, 0, 0, 0, 9, 9, 9, 9, 9}, 0)
	_, err = boxes.SortVertices(nil, nil, vertices, mask, tensor.Must(tensor.Of([]int32{9}, 1, 1)))
	tensortest.Refused(t, err, "counts", "8 at most", "9 at position 0")
}

func ExamplePolygonNMS() {
	quads := tensor.Must(tensor.Of([]float32{
		1, 0, 3, 0, 2, 1, 2, 1, 0.5, // in the notch of the next
		0, 0, 2, 2, 4, 0, 2, 4, 0.9, // an arrowhead
		0, 0, 2, 2, 4, 0, 2, 5, 0.7,
	}, 3, 9))
	kept, count, err := boxes.PolygonNMS(nil, nil, quads, boxes.PolygonNMSParams{IoUThreshold: 0.1})
	fmt.Println(tensor.Data[int32](kept)[:count], err)
	// Output: [0 1] <nil>
}

func ExampleSortVertices() {
	vertices, mask := make([]float32, 48), make([]bool, 24)
	copy(vertices, []float32{-1, -1, -1, 1, 1, 1, 1, -1}) // one rectangle lies within the other
	copy(mask, []bool{true, true, true, true})
	order, err := boxes.SortVertices(nil, nil, tensor.Must(tensor.Of(vertices, 1, 1, 24, 2)), tensor.Must(tensor.Of(mask, 1, 1, 24)),
		tensor.Must(tensor.Of([]int32{4}, 1, 1)))
	fmt.Println(tensor.Data[int32](order), err)
	// Output: [2 1 0 3 2 8 8 8 8] <nil>
}

// BenchmarkPolygonNMS has the 2000 boxes of an aerial image, ten to an object.
func BenchmarkPolygonNMS(b *testing.B) {
	r, rows := tensortest.NewRand(1), []float32{}
	for range 200 {
		x, y, angle := 1024*r.Float64(), 1024*r.Float64(), 3*r.Float64()
		for range 10 {
			for _, p := range corners([]float64{x + 4*r.NormFloat64(), y + 4*r.NormFloat64(), 50 + 20*r.Float64(), 20 + 8*r.Float64(), angle + 0.2*r.Float64()}) {
				x, _ := p.x.Float32()
				y, _ := p.y.Float32()
				rows = append(rows, x, y)
			}
			rows = append(rows, r.Float32())
		}
	}
	quads, dst := tensor.Must(tensor.Of(rows, 2000, 9)), tensor.Must(tensor.New(tensor.Int32, 2000))
	for b.Loop() {
		if _, _, err := boxes.PolygonNMS(nil, dst, quads, boxes.PolygonNMSParams{IoUThreshold: 0.2}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSortVertices(b *testing.B) {
	const n = 8192
	values, marks, lengths, _ := outlines(tensortest.NewRand(1), n)
	vertices, mask, counts := packed(tensor.Float32, values, 1, n, 24, 2), packed(tensor.Bool, marks, 1, n, 24), packed(tensor.Int32, lengths, 1, n)
	var dst *tensor.Tensor
	for b.Loop() {
		dst = tensor.Must(boxes.SortVertices(nil, dst, vertices, mask, counts))
	}
}
