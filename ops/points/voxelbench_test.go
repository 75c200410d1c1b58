package points_test

import (
	"math"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/points"
	"github.com/opkiln/opkiln/tensor"
)

// voxelScan returns rows (x, y, z, intensity) like a car's lidar: dense nearby, and mostly on the ground.
func voxelScan(n int) []float32 {
	r, rows := tensortest.NewRand(1), make([]float32, 0, 4*n)
	for range n {
		distance, angle, z := 2+66*math.Pow(r.Float64(), 2), 2.4*(r.Float64()-0.5), -1.7+0.03*r.NormFloat64()
		if r.Float64() < 0.3 {
			z += 2.5 * r.Float64()
		}
		rows = append(rows, float32(distance*math.Cos(angle)), float32(distance*math.Sin(angle)), float32(z), r.Float32())
	}
	return rows
}

// voxelScanCells returns the cells (z, y, x) of a scan in a grid of 30 by 800 by 400.
func voxelScanCells(n int) *tensor.Tensor {
	scan, cells := voxelScan(n), make([]int32, 0, 3*n)
	for i := range n {
		cells = append(cells, int32(5*(scan[4*i+2]+4)), int32(5*(scan[4*i+1]+80)), int32(5*(scan[4*i]+1)))
	}
	return tensor.Must(tensor.Of(cells, n, 3))
}

func voxelNoise(shape ...int) *tensor.Tensor {
	r, t := tensortest.NewRand(2), tensor.Must(tensor.New(tensor.Float32, shape...))
	for i, values := 0, tensor.Data[float32](t); i < len(values); i++ {
		values[i] = r.Float32()
	}
	return t
}

// voxelLoop times a call that is given its own earlier result as the destination.
func voxelLoop[R any](b *testing.B, name string, run func(dst R) (R, error)) {
	b.Run(name, func(b *testing.B) {
		var none R
		dst, err := run(none)
		for b.Loop() && err == nil {
			dst, err = run(dst)
		}
		if err != nil {
			b.Fatal(err)
		}
	})
}

func BenchmarkVoxelize(b *testing.B) {
	scan := tensor.Must(tensor.Of(voxelScan(120000), 120000, 4))
	for name, p := range map[string]points.VoxelizeParams{
		"PointPillars": {Size: [3]float64{0.16, 0.16, 4}, Min: [3]float64{0, -39.68, -3}, Max: [3]float64{69.12, 39.68, 1}, MaxPoints: 32, MaxVoxels: 40000},
		"SECOND":       {Size: [3]float64{0.05, 0.05, 0.1}, Min: [3]float64{0, -40, -3}, Max: [3]float64{70.4, 40, 1}, MaxPoints: 5, MaxVoxels: 40000},
	} {
		voxelLoop(b, name, func(dst points.Voxels) (points.Voxels, error) { return points.Voxelize(nil, dst, scan, p) })
	}
}

// BenchmarkVoxelPool has the sizes of BEVDepth: six cameras, 112 depths and a 16 by 44 map.
func BenchmarkVoxelPool(b *testing.B) {
	const rays, depths = 6 * 16 * 44, 112
	cells := make([]int32, 0, 3*rays*depths)
	for i := range rays * depths {
		angle, distance := 2*math.Pi*float64(i/(depths*16*44)*44+i%44)/(6*44), (2+0.5*float64(i/(16*44)%depths))/0.8
		cells = append(cells, int32(64+distance*math.Cos(angle)), int32(64+distance*math.Sin(angle)), 0)
	}
	xyz, features := tensor.Must(tensor.Of(cells, 1, rays*depths, 3)), voxelNoise(1, rays*depths, 80)
	voxelLoop(b, "BEVDepth", func(dst points.BirdsEyeView) (points.BirdsEyeView, error) {
		return points.VoxelPool(nil, dst, xyz, features, points.VoxelPoolParams{X: 128, Y: 128, Z: 1})
	})
}

func BenchmarkPointToVoxel(b *testing.B) {
	cells, features := voxelScanCells(120000), voxelNoise(120000, 64)
	for name, how := range map[string]points.VoxelReduction{"max": points.VoxelMax, "mean": points.VoxelMean} {
		forward := func(dst points.DynamicVoxels) (points.DynamicVoxels, error) {
			return points.PointToVoxel(nil, dst, features, cells, how)
		}
		voxels, _ := forward(points.DynamicVoxels{})
		grad := voxelNoise(voxels.Features.Shape()...)
		voxelLoop(b, name, forward)
		voxelLoop(b, name+"/backward", func(dst *tensor.Tensor) (*tensor.Tensor, error) {
			return points.PointToVoxelBackward(nil, dst, grad, features, voxels, how)
		})
	}
}

func BenchmarkSparseConv(b *testing.B) {
	voxels, _ := points.PointToVoxel(nil, points.DynamicVoxels{}, voxelNoise(60000, 1), voxelScanCells(60000), points.VoxelSum)
	n := voxels.Counts.Len()
	sites := tensor.Must(tensor.New(tensor.Int32, n, 4))
	if err := tensor.Copy(nil, tensor.Must(sites.Slice(1, 1, 4)), voxels.Cells); err != nil {
		b.Fatal(err)
	}
	for name, stride := range map[string]int{"submanifold": 1, "stride2": 2} {
		pairs := func(dst points.Rulebook) (points.Rulebook, error) {
			return points.IndicePairs(nil, dst, sites, points.IndicePairsParams{
				Batch: 1, Input: [3]int{30, 800, 400}, Filter: [3]int{3, 3, 3}, Pad: [3]int{1, 1, 1},
				Stride: [3]int{stride, stride, stride}, Submanifold: stride == 1,
			})
		}
		book, _ := pairs(points.Rulebook{})
		x, filter, grad := voxelNoise(n, 64), voxelNoise(3, 3, 3, 64, 64), voxelNoise(book.Outputs, 64)
		voxelLoop(b, name+"/pairs", pairs)
		voxelLoop(b, name+"/forward", func(dst *tensor.Tensor) (*tensor.Tensor, error) {
			return points.SparseConv(nil, dst, x, filter, book.Links)
		})
		voxelLoop(b, name+"/data", func(dst *tensor.Tensor) (*tensor.Tensor, error) {
			return points.SparseConvBackwardData(nil, dst, grad, filter, book.Links)
		})
		voxelLoop(b, name+"/filter", func(dst *tensor.Tensor) (*tensor.Tensor, error) {
			return points.SparseConvBackwardFilter(nil, dst, x, grad, book.Links)
		})
	}
}
