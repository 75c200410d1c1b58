package catalog

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/ops/points"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

func generateInterpolation(backward bool) func(*draft.Case) {
	return func(g *draft.Case) {
		g.Budget(1 << 17)
		dtype, n, channels, batch := g.DType(), g.Size("N", 1100), g.Size("C", 140), g.Size("B", 3)
		g.Budget(1 << 17 / (channels * batch))
		m := g.Size("M", 600)
		in, out, from, to := "f", "y", m, n
		if backward {
			in, out, from, to = "g", "df", n, m
		}
		g.Input(in, dtype, []int{batch, channels, from}, draft.Uniform(-2, 2).OrAFew(draft.Specials...))
		g.Input("idx", tensor.Int32, []int{batch, n, 3}, draft.Integers(0, m-1))
		g.Input("w", dtype, []int{batch, n, 3}, draft.Uniform(-0.25, 1))
		g.Output(out, dtype, []int{batch, channels, to})
	}
}

// A street is some 3D boxes, close enough to overlap, and points in and just around them.
type street struct {
	onFloor bool   // z is a box's floor, and not its centre
	grid    [3]int // points stay clear of the borders of so many cells
}

// draw returns rows of seven numbers and rows of three, for each cloud in turn.
func (s street) draw(g *draft.Case, clouds, boxCount, pointCount int) (boxes, cloud []float64) {
	reach, negative := 1.5*math.Sqrt(float64(boxCount)), g.Chance("negative sizes", 0.1)
	for range clouds {
		own := g.Rows("boxes", g.DType(), boxCount, func(r *draft.Rand) []float64 {
			box := []float64{r.Uniform(-reach, reach), r.Uniform(-reach, reach), r.Uniform(-1, 1), r.Uniform(2, 5), r.Uniform(1, 3), r.Uniform(1, 3), r.Uniform(-4, 4)}
			if negative && r.Chance(0.3) {
				box[r.Int(3, 5)] *= -1
			}
			return box
		}, nil)
		cuboids := s.cuboids(own)
		boxes = append(boxes, own...)
		cloud = append(cloud, g.Rows("points", g.DType(), pointCount, func(r *draft.Rand) []float64 {
			if boxCount == 0 || r.Chance(0.1) {
				return []float64{r.Uniform(-reach-3, reach+3), r.Uniform(-reach-3, reach+3), r.Uniform(-3, 3)}
			}
			c := cuboids[r.Int(0, boxCount-1)]
			u, v, w := c.Half.X*r.Uniform(-1.2, 1.2), c.Half.Y*r.Uniform(-1.2, 1.2), float64(c.Half.Z*r.Uniform(-1.2, 1.2))
			cos, sin := float64(float32(c.Cos)), float64(float32(c.Sin)) // the last bits depend on the platform
			return []float64{c.Centre.X + float64(u*cos) - float64(v*sin), c.Centre.Y + float64(u*sin) + float64(v*cos), c.Centre.Z + w}
		}, func(p []float64) bool {
			return !slices.ContainsFunc(cuboids, func(c geom.Cuboid[float64]) bool { return s.isBorderline(c, p) })
		})...)
	}
	return boxes, cloud
}

func (s street) cuboids(rows []float64) (cuboids []geom.Cuboid[float64]) {
	for box := range slices.Chunk(rows, 7) {
		centre, size := geom.Point[float64]{X: box[0], Y: box[1], Z: box[2]}, geom.Point[float64]{X: box[3], Y: box[4], Z: box[5]}
		if s.onFloor {
			centre.Z += size.Z / 2
		}
		cuboids = append(cuboids, geom.NewCuboid(centre, size, box[6], 0))
	}
	return cuboids
}

// isBorderline reports whether a point lies near a face of a box, or of one of its cells.
func (s street) isBorderline(c geom.Cuboid[float64], p []float64) (near bool) {
	q := c.Local(geom.Point[float64]{X: p[0], Y: p[1], Z: p[2]})
	for axis, side := range [3][2]float64{{q.X, c.Half.X}, {q.Y, c.Half.Y}, {q.Z, c.Half.Z}} {
		at, half := side[0], side[1]
		if math.Abs(at) > half+draft.Margin {
			return false
		}
		near = near || !draft.Clear(at, -half, half) || !draft.Fractional((at+half)/(2*half)*float64(max(s.grid[axis], 1)))
	}
	return near
}

func generatePointsInBoxes(g *draft.Case) {
	g.Budget(1 << 17)
	n, k, batch := g.Size("N", 2100), g.Count("K", 300), g.Size("B", 3)
	boxes, cloud := street{}.draw(g, batch, k, n)
	g.Data("points", g.DType(), []int{batch, n, 3}, cloud)
	g.Data("boxes", g.DType(), []int{batch, k, 7}, boxes)
	g.Output("idx", tensor.Int32, []int{batch, n})
}

func generateRoIPointPool(g *draft.Case) {
	dtype, n := g.DType(), g.Size("N", draft.Long)
	g.Budget(1 << 15)
	samples, m, channels, batch := g.Size("num_sampled_points", 140), g.Size("M", 20), g.Size("C", 40), g.Size("B", 3)
	g.Node.RoipointPool3DParam = &schema.RoiPointPool3DParam{NumSampledPoints: new(int32(samples))}
	boxes, cloud := street{onFloor: true}.draw(g, batch, m, n)
	g.Data("points", dtype, []int{batch, n, 3}, cloud)
	g.Input("features", dtype, []int{batch, n, channels}, draft.Any(dtype))
	g.Data("boxes", dtype, []int{batch, m, 7}, boxes)
	g.Output("pooled", dtype, []int{batch, m, samples, 3 + channels})
	g.Output("empty", tensor.Int32, []int{batch, m})
}

// A cellScene is the arguments of a forward run, but for the features.
type cellScene struct {
	points.RoIAwareParams
	method, rois, count, channels int
	boxes, cloud                  []float64
}

func drawCellScene(g *draft.Case) (s cellScene) {
	s.method, s.count, s.ListLen = g.Int("pool_method", 0, 1), g.Size("pts_num", 1100), 1+g.Size("max_pts_each_voxel", 20)
	g.Budget(1 << 12)
	s.Average, s.channels, s.rois = s.method == 1, g.Size("channels", 70), g.Size("boxes_num", 12)
	s.Grid = [3]int{g.Int("out_x", 1, 5), g.Int("out_y", 1, 4), g.Int("out_z", 1, 3)}
	s.boxes, s.cloud = street{onFloor: true, grid: s.Grid}.draw(g, 1, s.rois, s.count)
	return s
}

func (s cellScene) shape(last int) []int { return []int{s.rois, s.Grid[0], s.Grid[1], s.Grid[2], last} }

func generateRoIAware(g *draft.Case) {
	s, dtype := drawCellScene(g), g.DType()
	g.Node.RoiawarePool3DForwardParam = &schema.RoiawarePool3DForwardParam{
		PoolMethod: new(int32(s.method)), BoxesNum: new(int32(s.rois)), PtsNum: new(int32(s.count)), Channels: new(int32(s.channels)),
		MaxPtsEachVoxel: new(int32(s.ListLen)), OutX: new(int32(s.Grid[0])), OutY: new(int32(s.Grid[1])), OutZ: new(int32(s.Grid[2])),
	}
	features := draft.Uniform(-2, 2)
	if !s.Average { // whole numbers tie, and the contract settles that
		features = draft.Integers(-100, 100).Or(math.Inf(-1), math.Inf(1), math.NaN())
	}
	g.Data("rois", dtype, []int{s.rois, 7}, s.boxes)
	g.Data("points", dtype, []int{s.count, 3}, s.cloud)
	g.Input("features", dtype, []int{s.count, s.channels}, features)
	g.Output("argmax", tensor.Int32, s.shape(s.channels))
	g.Output("lists", tensor.Int32, s.shape(s.ListLen))
	g.Output("pooled", dtype, s.shape(s.channels)).ExactIf(!s.Average)
}

func generateRoIAwareBackward(g *draft.Case) {
	s, dtype := drawCellScene(g), g.DType()
	g.Node.RoiawarePool3DBackwardParam = &schema.RoiawarePool3DBackwardParam{
		PoolMethod: new(int32(s.method)), BoxesNum: new(int32(s.rois)), Channels: new(int32(s.channels)),
		MaxPtsEachVoxel: new(int32(s.ListLen)), OutX: new(int32(s.Grid[0])), OutY: new(int32(s.Grid[1])), OutZ: new(int32(s.Grid[2])),
	}
	features := draft.Dense(dtype, []int{s.count, s.channels}, g.Draw("features", dtype, s.count*s.channels, draft.Uniform(-2, 2)))
	cells, err := points.RoIAwarePool(nil, points.RoICells{},
		draft.Dense(dtype, []int{s.rois, 7}, s.boxes), draft.Dense(dtype, []int{s.count, 3}, s.cloud), features, s.RoIAwareParams)
	if !g.Check(err) {
		return
	}
	g.Data("lists", tensor.Int32, s.shape(s.ListLen), valuesOf(cells.Lists))
	g.Data("argmax", tensor.Int32, s.shape(s.channels), valuesOf(cells.Argmax))
	g.Input("g", dtype, s.shape(s.channels), draft.Uniform(-2, 2))
	g.Output("df", dtype, []int{s.count, s.channels})
}
