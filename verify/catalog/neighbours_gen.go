package catalog

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

// distanceMargin is the share by which a squared distance stays away from a rival or a squared radius.
const distanceMargin = 2e-4

func generateBallQuery(g *draft.Case) {
	inner, outer, samples := g.Scalar("min_radius", 0, 0.3, 0, 0, 0), g.Scalar("max_radius", 0.3, 1.2, 0.4, 0.15), g.Size("nsample", 130)
	inner = min(inner, outer/2)
	g.Node.BallQueryParam = &schema.BallQueryParam{MinRadius: &inner, MaxRadius: &outer, Nsample: new(int32(samples))}
	ball := geom.NewBall(float64(inner), float64(outer))
	shape := addClouds(g, "centres", "points", func(squared []float64) bool {
		return !slices.ContainsFunc(squared, func(d float64) bool { return areRivals(d, ball.Inner) || areRivals(d, ball.Outer) })
	})
	g.Output("idx", tensor.Int32, []int{shape[0], shape[1], samples})
}

func generateThreeNN(g *draft.Case) {
	shape := addClouds(g, "queries", "known", func(squared []float64) bool {
		var nearest []float64 // distinct: repeats of a point tie in any arithmetic
		for _, d := range squared {
			if at, found := slices.BinarySearch(nearest, d); !found && at < 4 {
				nearest = slices.Insert(nearest[:min(len(nearest), 3)], at, d)
			}
		}
		for i := 1; i < len(nearest); i++ {
			if areRivals(nearest[i-1], nearest[i]) {
				return false
			}
		}
		return true
	})
	g.Output("dist2", g.DType(), shape)
	g.Output("idx", tensor.Int32, shape).ExactIf(true)
}

func areRivals(a, b float64) bool { return math.Abs(a-b) < distanceMargin*max(a, b) }

// addClouds adds queries and the clouds that they search, and returns the shape of the queries. Clouds
// may be flat and repeat points, and queries may lie on a point. accept sees a query's squared distances.
func addClouds(g *draft.Case, queriesName, cloudName string, accept func(squared []float64) bool) []int {
	size, queries, batch := g.Count(cloudName, 2100), g.Size(queriesName, 1100), g.Size("B", 4)
	depth, repeats := draft.Pick(g, "depth", 1, 1, 0.05, 0), draft.Pick(g, "repeats", 0, 0, 0.1, 0.9)
	var asking, searched []float64
	for range batch {
		var cloud [][]float64
		draw := func(r *draft.Rand, onPoint float64) []float64 {
			if len(cloud) > 0 && r.Chance(onPoint) {
				return slices.Clone(cloud[r.Int(0, len(cloud)-1)])
			}
			return []float64{r.Uniform(-1, 1), r.Uniform(-1, 1), r.Uniform(-depth, depth)}
		}
		for r := g.Rand(cloudName); len(cloud) < size; {
			cloud = append(cloud, draft.Round(g.DType(), draw(r, repeats)))
		}
		squared := make([]float64, size)
		searched = append(searched, slices.Concat(cloud...)...)
		asking = append(asking, g.Rows(queriesName, g.DType(), queries, func(r *draft.Rand) []float64 { return draw(r, 0.2) }, func(q []float64) bool {
			for i, p := range cloud {
				squared[i] = geom.Point[float64]{X: q[0], Y: q[1], Z: q[2]}.SquaredDistance(geom.Point[float64]{X: p[0], Y: p[1], Z: p[2]})
			}
			return accept(squared)
		})...)
	}
	shape := []int{batch, queries, 3}
	g.Data(queriesName, g.DType(), shape, asking)
	g.Data(cloudName, g.DType(), []int{batch, size, 3}, searched)
	return shape
}
