package catalog

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

// outlineOf returns the corners of a rotated box, counter-clockwise, as x + iy.
func outlineOf(box []float64) (outline [4]complex128) {
	sin, cos := math.Sincos(box[4])
	sin, cos = float64(float32(sin)), float64(float32(cos)) // the last bits depend on the platform
	for i, sign := range [4][2]float64{{1, 1}, {-1, 1}, {-1, -1}, {1, -1}} {
		u, v := sign[0]*box[2]/2, sign[1]*box[3]/2
		outline[i] = complex(box[0]+float64(u*cos)-float64(v*sin), box[1]+float64(u*sin)+float64(v*cos))
	}
	return outline
}

// between returns the point at a share of the way from a to b.
func between(a, b complex128, share float64) complex128 {
	return a + complex(float64(real(b-a)*share), float64(imag(b-a)*share))
}

func crossProduct(a, b complex128) float64 {
	return float64(real(a)*imag(b)) - float64(imag(a)*real(b))
}

func generatePolygonNMS(g *draft.Case) {
	const margin = 5e-3
	threshold := iouThreshold(g)
	g.Node.PolyNmsParam = &schema.PolyNmsParam{IouThreshold: threshold}
	n, concave := g.Count("N", 300), draft.Pick(g, "concave", 0, 0.3)
	s, placed := newScene(g, n/4+1), []geom.Quad{}
	corners := g.Rows("boxes", g.DType(), n, func(r *draft.Rand) (row []float64) {
		outline, pull := outlineOf(s.near(r, -1)), r.Uniform(-0.1, 0.2)
		if r.Chance(concave) {
			pull = r.Uniform(0.55, 0.7)
		}
		corner := r.Int(0, 3)
		outline[corner] = between(outline[corner], outline[corner^2], pull)
		if r.Chance(0.5) {
			slices.Reverse(outline[:])
		}
		for _, p := range outline {
			row = append(row, real(p), imag(p))
		}
		return row
	}, func(c []float64) bool {
		quad := geom.NewQuad([4]float64{c[0], c[2], c[4], c[6]}, [4]float64{c[1], c[3], c[5], c[7]})
		return admit(&placed, quad, func(other geom.Quad) bool { return math.Abs(quad.IoU(&other)-float64(*threshold)) > margin })
	})
	var rows []float64
	for i, score := range drawScores(g, n, false) {
		rows = append(append(rows, corners[8*i:8*i+8]...), score)
	}
	g.Data("boxes", g.DType(), []int{n, 9}, rows)
	g.Output("indices", tensor.Int32, []int{n})
	g.Output("count", tensor.Int32, []int{1})
}

const vertexSlots = 24

// meetRectangles returns the slots of two outlines about the mean of the marked ones: x and y of each, and then the marks.
func meetRectangles(a, b [4]complex128) []float64 {
	var slots [vertexSlots]complex128
	row, sum, count := make([]float64, 3*vertexSlots), complex(0, 0), 0.0
	put := func(slot int, p complex128, marked bool) {
		slots[slot] = p
		if marked {
			row[2*vertexSlots+slot], sum, count = 1, sum+p, count+1
		}
	}
	holds := func(outline [4]complex128, p complex128) bool {
		return !slices.ContainsFunc([]int{0, 1, 2, 3}, func(i int) bool { return crossProduct(outline[(i+1)%4]-outline[i], p-outline[i]) < 0 })
	}
	for i := range 4 {
		put(i, a[i], holds(b, a[i]))
		put(4+i, b[i], holds(a, b[i]))
		for j := range 4 {
			alongA, alongB := a[(i+1)%4]-a[i], b[(j+1)%4]-b[j]
			s, t := crossProduct(b[j]-a[i], alongB)/crossProduct(alongA, alongB), crossProduct(b[j]-a[i], alongA)/crossProduct(alongA, alongB)
			if min(s, t) > 0 && max(s, t) < 1 {
				put(8+4*i+j, between(a[i], a[(i+1)%4], s), true)
			}
		}
	}
	for slot, p := range slots {
		row[2*slot], row[2*slot+1] = real(p)-real(sum)/max(count, 1), imag(p)-imag(sum)/max(count, 1)
	}
	return row
}

// anglesAreClear reports whether the marked vertices that differ lie apart, and away from the x axis, as seen from the origin.
func anglesAreClear(row []float64) bool {
	const margin = 0.02
	seen, count := []complex128{1, -1}, 0
	for slot, mark := range row[2*vertexSlots:] {
		count += int(mark)
		if p := complex(row[2*slot], row[2*slot+1]); mark != 0 && !slices.Contains(seen[2:], p) && !admit(&seen, p, func(q complex128) bool {
			return math.Abs(crossProduct(p, q)) > margin*(float64(real(p)*real(q))+float64(imag(p)*imag(q)))
		}) {
			return false
		}
	}
	return count <= 8
}

func generateSortVertices(g *draft.Case) {
	g.Budget(600)
	n, batch, identical := g.Count("N", 300), g.Size("B", 4), draft.Pick(g, "identical", 0, 0.2)
	s := newScene(g, 3)
	rows := g.Rows("vertices", g.DType(), batch*n, func(r *draft.Rand) []float64 {
		first := outlineOf(s.near(r, 0))
		if r.Chance(identical) {
			return meetRectangles(first, first)
		}
		return meetRectangles(first, outlineOf(s.near(r, r.Int(-1, 0))))
	}, anglesAreClear)
	var vertices, mask, counts []float64
	for row := range slices.Chunk(rows, 3*vertexSlots) {
		marks, count := row[2*vertexSlots:], 0.0
		for _, mark := range marks {
			count += mark
		}
		vertices, mask, counts = append(vertices, row[:2*vertexSlots]...), append(mask, marks...), append(counts, count)
	}
	g.Data("vertices", g.DType(), []int{batch, n, vertexSlots, 2}, vertices)
	g.Data("mask", tensor.Bool, []int{batch, n, vertexSlots}, mask)
	g.Data("num_valid", tensor.Int32, []int{batch, n}, counts)
	g.Output("idx", tensor.Int32, []int{batch, n, 9})
}
