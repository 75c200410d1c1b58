package points_test

import (
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/points"
	"github.com/opkiln/opkiln/tensor"
)

// voxelWholes draws whole numbers from lo to hi, whose sums are exact in any order.
func voxelWholes(r tensortest.Rand, n, lo, hi int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(lo + r.IntN(hi-lo+1))
	}
	return values
}

// voxelDst returns a destination full of junk, in any layout.
func voxelDst(r tensortest.Rand, dtype tensor.DType, shape ...int) *tensor.Tensor {
	return r.Uniform(dtype, 5, 9, shape...)
}

func voxelMust[R any](result R, err error) R {
	if err != nil {
		panic(err)
	}
	return result
}

func TestVoxelizeVisitsPointsInOrder(t *testing.T) {
	tensortest.Seeds(t, 80, func(t *testing.T, r tensortest.Rand) {
		dtype, n, width := tensortest.Pick(r, tensortest.Floats...), tensortest.Pick(r, 0, 1, 60, 400, 5000), tensortest.Pick(r, 3, 4, 5, 40)
		n = min(n, 20000/width)
		p := points.VoxelizeParams{
			Size: [3]float64{1, 2, 4}, Min: [3]float64{-2, 0, -4}, Max: [3]float64{tensortest.Pick(r, 3.25, 2.5, 1e9), 6, 4},
			MaxPoints: tensortest.Pick(r, 0, 1, 3, 20), MaxVoxels: tensortest.Pick(r, 0, 1, 9, 50),
		}
		rows := voxelWholes(r, n*width, -10, 26)
		for i := range rows {
			if rows[i] /= 4; r.IntN(40) == 0 {
				rows[i] = tensortest.Pick(r, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1))
			}
		}
		var open [][3]float64
		voxels, cells, counts := make([]float64, p.MaxVoxels*p.MaxPoints*width), make([]float64, 3*p.MaxVoxels), make([]float64, p.MaxVoxels)
		for row := range slices.Chunk(rows, width) {
			cell, inside := [3]float64{}, p.MaxPoints > 0
			for i := range 3 {
				cell[2-i] = math.Floor((row[i] - p.Min[i]) / p.Size[i])
				inside = inside && cell[2-i] >= 0 && cell[2-i] < math.Round((p.Max[i]-p.Min[i])/p.Size[i])
			}
			if inside && !slices.Contains(open, cell) && len(open) < p.MaxVoxels {
				copy(cells[3*len(open):], cell[:])
				open = append(open, cell)
			}
			if v := slices.Index(open, cell); inside && v >= 0 && int(counts[v]) < p.MaxPoints {
				copy(voxels[(v*p.MaxPoints+int(counts[v]))*width:], row)
				counts[v]++
			}
		}
		got := voxelMust(points.Voxelize(r.Context(), points.Voxels{
			Points: voxelDst(r, dtype, p.MaxVoxels, p.MaxPoints, width), Cells: voxelDst(r, tensor.Int32, p.MaxVoxels, 3), Counts: voxelDst(r, tensor.Int32, p.MaxVoxels),
		}, r.Holding(dtype, rows, n, width), p))
		tensortest.Close(t, got.Points, voxels, 0)
		tensortest.Close(t, got.Cells, cells, 0)
		tensortest.Close(t, got.Counts, counts, 0)
		tensortest.Close(t, got.Len, []float64{float64(len(open))}, 0)
	})
}

func TestVoxelPoolSumsColumns(t *testing.T) {
	tensortest.Seeds(t, 40, func(t *testing.T, r tensortest.Rand) {
		dtype, batch, n, width := tensortest.Pick(r, tensortest.Floats...), r.IntN(3), tensortest.Pick(r, 0, 7, 1100), tensortest.Pick(r, 0, 1, 5, 70)
		p := points.VoxelPoolParams{X: 1 + r.IntN(5), Y: 1 + r.IntN(5), Z: 1 + r.IntN(3)}
		cells, features := voxelWholes(r, batch*n*3, -1, 4), voxelWholes(r, batch*n*width, -3, 3)
		sums, places := make([]float64, batch*p.Y*p.X*width), slices.Repeat([]float64{-1}, len(cells))
		for i := range batch * n {
			if r.IntN(20) == 0 {
				cells[3*i+r.IntN(3)] = tensortest.Pick[float64](r, math.MinInt32, math.MaxInt32)
			}
			if x, y, z := int(cells[3*i]), int(cells[3*i+1]), int(cells[3*i+2]); min(x, y, z) >= 0 && x < p.X && y < p.Y && z < p.Z {
				copy(places[3*i:], []float64{float64(i / n), float64(y), float64(x)})
				for j := range width {
					sums[((i/n*p.Y+y)*p.X+x)*width+j] += features[i*width+j]
				}
			}
		}
		dst := points.BirdsEyeView{Features: voxelDst(r, dtype, batch, p.Y, p.X, width)}
		got := voxelMust(points.VoxelPool(r.Context(), dst, r.Holding(tensor.Int32, cells, batch, n, 3), r.Holding(dtype, features, batch, n, width), p))
		tensortest.Close(t, got.Features, sums, 0)
		tensortest.Close(t, got.Places, places, 0)
	})
}

func TestPointToVoxelAndItsGradient(t *testing.T) {
	tensortest.Seeds(t, 90, func(t *testing.T, r tensortest.Rand) {
		dtype, n, width := tensortest.Pick(r, tensortest.Floats...), tensortest.Pick(r, 0, 1, 50, 1100), tensortest.Pick(r, 0, 1, 5, 70)
		how, spacing := tensortest.Pick(r, points.VoxelSum, points.VoxelMean, points.VoxelMax), tensortest.Pick(r, 1, 5e8)
		cells, features, members := voxelWholes(r, 3*n, -1, 4), voxelWholes(r, n*width, -3, 3), map[[3]float64][]int{}
		var sorted [][3]float64
		for i := range n {
			cell := [3]float64{spacing * cells[3*i], spacing * cells[3*i+1], spacing * cells[3*i+2]}
			if copy(cells[3*i:], cell[:]); slices.Min(cell[:]) >= 0 {
				sorted, members[cell] = append(sorted, cell), append(members[cell], i)
			}
		}
		slices.SortFunc(sorted, func(a, b [3]float64) int { return slices.Compare(a[:], b[:]) })
		sorted = slices.Compact(sorted)
		rows := len(sorted) + r.IntN(2)
		reduced, voxelCells, counts := make([]float64, rows*width), make([]float64, 3*rows), make([]float64, rows)
		if how == points.VoxelMax {
			reduced = slices.Repeat([]float64{math.Inf(-1)}, rows*width)
		}
		ofPoint, grad, back := slices.Repeat([]float64{-1}, n), voxelWholes(r, rows*width, 1, 9), make([]float64, n*width)
		for v, cell := range sorted {
			copy(voxelCells[3*v:], cell[:])
			counts[v] = float64(len(members[cell]))
			divisor := map[bool]float64{true: counts[v], false: 1}[how == points.VoxelMean]
			for _, i := range members[cell] {
				ofPoint[i] = float64(v)
			}
			for j := range width {
				sum, first := 0.0, members[cell][0]
				for _, i := range members[cell] {
					if sum += features[i*width+j]; features[i*width+j] > features[first*width+j] {
						first = i
					}
					if how != points.VoxelMax {
						back[i*width+j] = grad[v*width+j] / divisor
					}
				}
				if reduced[v*width+j] = sum / divisor; how == points.VoxelMax {
					reduced[v*width+j], back[first*width+j] = features[first*width+j], grad[v*width+j]
				}
			}
		}
		x, dst := r.Holding(dtype, features, n, width), points.DynamicVoxels{Features: voxelDst(r, dtype, rows, width), Counts: voxelDst(r, tensor.Int32, rows)}
		got := voxelMust(points.PointToVoxel(r.Context(), dst, x, r.Holding(tensor.Int32, cells, n, 3), how))
		tensortest.Close(t, got.Features, reduced, 0)
		tensortest.Close(t, got.Cells, voxelCells, 0)
		tensortest.Close(t, got.OfPoint, ofPoint, 0)
		tensortest.Close(t, got.Counts, counts, 0)
		tensortest.Close(t, got.Len, []float64{float64(len(sorted))}, 0)
		inPlace := tensortest.Pick(r, x, voxelDst(r, dtype, n, width))
		tensortest.Close(t, tensor.Must(points.PointToVoxelBackward(r.Context(), inPlace, r.Holding(dtype, grad, rows, width), x, got, how)), back, 0)
	})
}

func TestVoxelsAreTheSameOnAnyThreads(t *testing.T) {
	const n = 10000
	cells, features := voxelScanCells(n), voxelNoise(n, 20)
	tensortest.SameOnAnyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) {
		voxels, err := points.PointToVoxel(cx, points.DynamicVoxels{}, features, cells, points.VoxelMean)
		return voxels.Features, err
	})
	tensortest.SameOnAnyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) {
		view, err := points.VoxelPool(cx, points.BirdsEyeView{}, tensor.Must(cells.Reshape(2, n/2, 3)), tensor.Must(features.Reshape(2, n/2, 20)),
			points.VoxelPoolParams{X: 20, Y: 500, Z: 400})
		return view.Features, err
	})
	tensortest.SameOnAnyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) {
		voxels, err := points.Voxelize(cx, points.Voxels{}, features, points.VoxelizeParams{
			Size: [3]float64{0.1, 0.1, 0.1}, Max: [3]float64{1, 1, 1}, MaxPoints: 8, MaxVoxels: 900,
		})
		return voxels.Points, err
	})
}

func TestVoxelOperatorsRefuse(t *testing.T) {
	cloud, cells := voxelNoise(2, 3), tensor.Must(tensor.Of([]int32{0, 0, 0, 0, 0, 1}, 2, 3))
	for word, change := range map[string]func(p *points.VoxelizeParams){
		"MaxPoints":   func(p *points.VoxelizeParams) { p.MaxPoints = -1 },
		"memory":      func(p *points.VoxelizeParams) { p.MaxVoxels = 1 << 50 },
		"more than 0": func(p *points.VoxelizeParams) { p.Size[1] = math.NaN() },
		"the minimum": func(p *points.VoxelizeParams) { p.Max[2] = 0 },
		"2^31 cells":  func(p *points.VoxelizeParams) { p.Max[0] = math.Inf(1) },
		"2^62 cells":  func(p *points.VoxelizeParams) { p.Size = [3]float64{1e-8, 1e-8, 1e-8} },
	} {
		p := points.VoxelizeParams{Size: [3]float64{1, 1, 1}, Max: [3]float64{1, 1, 1}, MaxPoints: 1, MaxVoxels: 1}
		change(&p)
		_, err := points.Voxelize(nil, points.Voxels{}, cloud, p)
		tensortest.Refused(t, err, "points.Voxelize", word)
	}
	_, err := points.Voxelize(nil, points.Voxels{}, voxelNoise(4, 2), points.VoxelizeParams{})
	tensortest.Refused(t, err, "3 columns")
	_, err = points.VoxelPool(nil, points.BirdsEyeView{}, cells, cloud, points.VoxelPoolParams{X: 1 << 40, Y: 1 << 40, Z: 1})
	tensortest.Refused(t, err, "2^30 columns")
	_, err = points.PointToVoxel(nil, points.DynamicVoxels{Features: voxelNoise(1, 3)}, cloud, cells, points.VoxelSum)
	tensortest.Refused(t, err, "dst.Features", "at least 2 rows")
	_, err = points.PointToVoxel(nil, points.DynamicVoxels{}, cloud, cells, 3)
	tensortest.Refused(t, err, "how")

	forward := voxelMust(points.PointToVoxel(nil, points.DynamicVoxels{}, cloud, cells, points.VoxelMax))
	for voxels, arg := range map[int32]string{-1: "forward.Len", 1: "forward.OfPoint", 3: "forward.Len"} {
		tensor.Data[int32](forward.Len)[0] = voxels
		_, err = points.PointToVoxelBackward(nil, nil, cloud, cloud, forward, points.VoxelMax)
		tensortest.Refused(t, err, arg)
	}
	_, err = points.PointToVoxelBackward(nil, nil, cloud, cloud, points.DynamicVoxels{}, points.VoxelMax)
	tensortest.Refused(t, err, "forward.Features", "nil")
}
