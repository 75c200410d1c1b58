package boxes_test

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/boxes"
	"github.com/opkiln/opkiln/tensor"
)

func TestOverlapsFollowTheFormula(t *testing.T) {
	tensortest.Seeds(t, 100, func(t *testing.T, r tensortest.Rand) {
		p := boxes.OverlapParams{Ratio: boxes.Ratio(r.IntN(2)), Aligned: r.IntN(3) == 0, Offset: r.IntN(2)}
		m, n := tensortest.Pick(r, 0, 1, 30, 1100), tensortest.Pick(r, 0, 3, 30, 150)
		if r.Coin() {
			m, n = n, m
		}
		if p.Aligned {
			n = m
		}
		dtype := tensortest.Pick(r, tensortest.Floats...)
		draw := func(count int) *tensor.Tensor { // whole numbers in any order: inverted and empty boxes too
			return r.Holding(dtype, tensortest.Values(r.Uniform(tensor.Int8, 0, 30, count, 4)), count, 4)
		}
		a, b, o := draw(m), draw(n), float64(p.Offset)
		as, bs := tensortest.Values(a), tensortest.Values(b)
		area := func(v []float64) float64 { return (v[2] - v[0] + o) * (v[3] - v[1] + o) }
		var want []float64
		for i := range m * n {
			if u, v := as[i/n*4:], bs[i%n*4:]; !p.Aligned || i/n == i%n {
				common := max(min(u[2], v[2])-max(u[0], v[0])+o, 0) * max(min(u[3], v[3])-max(u[1], v[1])+o, 0)
				want = append(want, common/max([]float64{area(u) + area(v) - common, area(u)}[p.Ratio], o))
			}
		}
		tensortest.Close(t, tensor.Must(boxes.Overlaps(r.Context(), nil, a, b, p)), want, 0)
	})
}

type point struct{ x, y *big.Rat }

func corners(box []float64) (polygon []point) {
	rat := func(v float64) *big.Rat { return new(big.Rat).SetFloat64(v) }
	sin, cos := math.Sincos(box[4])
	for _, sign := range [][2]float64{{-1, -1}, {1, -1}, {1, 1}, {-1, 1}} {
		u, v := rat(sign[0]*box[2]/2), rat(sign[1]*box[3]/2)
		polygon = append(polygon, point{add(rat(box[0]), sub(mul(u, rat(cos)), mul(v, rat(sin)))), add(rat(box[1]), add(mul(u, rat(sin)), mul(v, rat(cos))))})
	}
	return polygon
}

func add(a, b *big.Rat) *big.Rat { return new(big.Rat).Add(a, b) }
func sub(a, b *big.Rat) *big.Rat { return new(big.Rat).Sub(a, b) }
func mul(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }

// turn is twice the signed area of a triangle.
func turn(a, b, c point) *big.Rat {
	return sub(mul(sub(b.x, a.x), sub(c.y, a.y)), mul(sub(b.y, a.y), sub(c.x, a.x)))
}

func exactIntersection(a, b []float64) float64 { return clippedArea(corners(b), corners(a)) }

// clippedArea clips a polygon against the sides of a convex window, in fractions. Both run counter-clockwise.
func clippedArea(polygon, window []point) float64 {
	for i, from := range window {
		var kept []point
		for j, p := range polygon {
			q := polygon[(j+1)%len(polygon)]
			here, there := turn(from, window[(i+1)%len(window)], p), turn(from, window[(i+1)%len(window)], q)
			if here.Sign() >= 0 {
				kept = append(kept, p)
			}
			if here.Sign()*there.Sign() < 0 {
				s := new(big.Rat).Quo(here, sub(here, there))
				kept = append(kept, point{add(p.x, mul(s, sub(q.x, p.x))), add(p.y, mul(s, sub(q.y, p.y)))})
			}
		}
		polygon = kept
	}
	total := 0.0
	for i := 2; i < len(polygon); i++ {
		area, _ := turn(polygon[0], polygon[i-1], polygon[i]).Float64()
		total += area / 2
	}
	return total
}

func TestRotatedOverlapsAgainstExactClipping(t *testing.T) {
	tensortest.Seeds(t, 30, func(t *testing.T, r tensortest.Rand) {
		const n = 20
		var as, bs []float64
		for range n {
			x, y, w, h := 1000*r.Float64(), 1000*r.Float64(), 4+40*r.Float64(), 4+40*r.Float64()
			angle := tensortest.Pick(r, 0, math.Pi/2, 20*r.NormFloat64())
			sin, cos := math.Sincos(angle)
			as = append(as, x, y, w, h, angle)
			bs = append(bs, tensortest.Pick(r,
				[]float64{x, y, w, h, angle},                                  // the same
				[]float64{x, y, w * 1.001, h, angle},                          // two collinear edges
				[]float64{x, y, h, w, angle + math.Pi/2},                      // the same, described otherwise
				[]float64{x, y, w, h, angle + 1e-6},                           // nearly parallel
				[]float64{x + w*cos, y + w*sin, w, h, angle},                  // side by side
				[]float64{x + w*cos/2, y + w*sin/2, w, h, angle},              // slid along an edge
				[]float64{x, y, 1e-6, 100, r.Float64()},                       // a sliver
				[]float64{x + 20*r.NormFloat64(), y + 9, 25, 10, r.Float64()}, // anywhere
			)...)
		}
		dtype, p := tensortest.Pick(r, tensor.Float32, tensor.Float64), boxes.RotatedOverlapParams{Ratio: boxes.Ratio(r.IntN(2)), Aligned: true}
		a, b := r.Holding(dtype, as, n, 5), r.Holding(dtype, bs, n, 5)
		if p.Ratio == boxes.IoU && r.Coin() {
			a, b = b, a
		}
		as, bs = tensortest.Values(a), tensortest.Values(b)
		want := make([]float64, n)
		for i := range want {
			u, v := as[5*i:], bs[5*i:]
			common := exactIntersection(u, v)
			want[i] = common / []float64{u[2]*u[3] + v[2]*v[3] - common, u[2] * u[3]}[p.Ratio]
		}
		tensortest.Close(t, tensor.Must(boxes.RotatedOverlaps(r.Context(), nil, a, b, p)), want, 32*tensortest.Epsilon(dtype))
	})
}

func TestDegenerateRotatedBoxesOverlapNothing(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	all := tensor.Must(tensor.Of([]float32{
		0, 0, 2, 2, 0, 0, 0, 0, 2, 0, 0, 0, -2, 2, 0, nan, 0, 2, 2, 0, 0, 0, inf, 2, 0, 0, 0, 2, 2, inf, 3e38, 0, 2, 2, 1, 2.5, 2.5, 2, 2, 0.7,
	}, 8, 5))
	got := tensor.Data[float32](tensor.Must(boxes.RotatedOverlaps(nil, nil, all, all, boxes.RotatedOverlapParams{})))
	if got[0] != 1 || slices.ContainsFunc(got[1:63], func(v float32) bool { return v != 0 }) {
		t.Errorf("got %v, want 0 but for the first and the last", got)
	}
}
