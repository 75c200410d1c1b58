package catalog

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/ops/points"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

func generateVoxelization(g *draft.Case) {
	g.Budget(1 << 16)
	voxels, perVoxel, width := g.Count("max_voxels", 600), g.Count("max_points", 40), 2+g.Size("C", 14)
	g.Node.VoxelizationParam = &schema.VoxelizationParam{MaxPoints: new(int32(perVoxel)), MaxVoxels: new(int32(voxels))}
	g.Budget(draft.Long)
	n, most := g.Count("N", 2100), draft.Pick(g, "cells along an axis", 2, 5, 12, 60)
	var size, bounds, cells = make([]float64, 3), make([]float64, 6), [3]float64{}
	for i, axis := range []string{"x", "y", "z"} {
		size[i], cells[i] = float64(g.Scalar("size "+axis, 0.1, 2, 1, 0.16)), float64(g.Int("cells "+axis, 1, most))
		bounds[i] = float64(g.Scalar("min "+axis, -4, 1, 0))
		bounds[3+i] = bounds[i] + float64(size[i]*(cells[i]+draft.Pick(g, "excess "+axis, 0, 0, 0.3, -0.3)))
	}
	dtype := tensor.Float32 // of the grid
	if g.DType() == tensor.Float64 {
		dtype = tensor.Float64
	}
	rows := g.Rows("points", g.DType(), n, func(r *draft.Rand) []float64 {
		row := make([]float64, width)
		for i := range row {
			row[i] = r.Uniform(-1, 1)
			if i < 3 {
				row[i] = bounds[i] + float64(size[i]*r.Uniform(-0.2, cells[i]+0.2))
			}
		}
		return row
	}, func(row []float64) bool {
		return !slices.ContainsFunc([]int{0, 1, 2}, func(i int) bool { return !draft.Fractional((row[i] - bounds[i]) / size[i]) })
	})
	g.Data("points", g.DType(), []int{n, width}, rows)
	g.Data("voxel_size", dtype, []int{3}, size)
	g.Data("range", dtype, []int{6}, bounds)
	g.Output("voxels", g.DType(), []int{voxels, perVoxel, width})
	g.Output("coors", tensor.Int32, []int{voxels, 3})
	g.Output("counts", tensor.Int32, []int{voxels})
	g.Output("voxel_num", tensor.Int32, []int{1})
}

// drawCells returns n cells of a grid, of which some lie just outside.
func drawCells(g *draft.Case, n int, grid [3]int) []float64 {
	strays := draft.Pick(g, "strays", 0, 0.05, 0.3)
	return g.Rows("cells", tensor.Int32, n, func(r *draft.Rand) (cell []float64) {
		for _, size := range grid {
			v := r.Int(0, size-1)
			if r.Chance(strays) {
				v = []int{-1, -2, size, size + 1}[r.Int(0, 3)]
			}
			cell = append(cell, float64(v))
		}
		return cell
	}, nil)
}

func generateVoxelPooling(g *draft.Case) {
	g.Budget(1 << 16)
	width, n, batch := g.Size("C", 300), g.Size("N", 2100), g.Size("B", 4)
	x, y, z := g.Int("X", 1, 12), g.Int("Y", 1, 12), g.Int("Z", 1, 3)
	g.Node.VoxelPoolingForwardParam = &schema.VoxelPoolingForwardParam{
		BatchSize: new(int32(batch)), NumPoints: new(int32(n)), NumChannels: new(int32(width)),
		NumVoxelX: new(int32(x)), NumVoxelY: new(int32(y)), NumVoxelZ: new(int32(z)),
	}
	g.Data("cells", tensor.Int32, []int{batch, n, 3}, drawCells(g, batch*n, [3]int{x, y, z}))
	g.Input("features", g.DType(), []int{batch, n, width}, draft.Uniform(-1, 1).OrAFew(draft.Specials...))
	g.Output("bev", g.DType(), []int{batch, y, x, width})
	g.Output("pos_memo", tensor.Int32, []int{batch, n, 3})
}

// A dynamicDraw is a forward run of dynamic voxels.
type dynamicDraw struct {
	points.DynamicVoxels
	mode            schema.ReduceMode
	features, cells []float64
	n, width, rows  int
}

func drawDynamicVoxels(g *draft.Case) (d dynamicDraw, ok bool) {
	g.Budget(1 << 16)
	d.mode, d.width, d.n = draft.Enum[schema.ReduceMode](g, "reduce_type"), g.Size("C", 300), g.Count("N", 2100)
	side := draft.Pick(g, "side", 2, 4, 9)
	d.cells = drawCells(g, d.n, [3]int{g.Int("depth", 1, 3), side, side})
	spacing := draft.Pick(g, "spacing", 1.0, 1, 150, 1e8)
	for i := range d.cells {
		d.cells[i] *= spacing
	}
	values := draft.Uniform(-4, 4)
	if g.Chance("ties", 0.25) {
		values = draft.Integers(1, 3)
	}
	d.features = g.Draw("feats", g.DType(), d.n*d.width, values)
	how, _ := voxelReduction(d.mode)
	features, cells := draft.Dense(g.DType(), []int{d.n, d.width}, d.features), draft.Dense(tensor.Int32, []int{d.n, 3}, d.cells)
	var err error
	if d.DynamicVoxels, err = points.PointToVoxel(nil, points.DynamicVoxels{}, features, cells, how); !g.Check(err) {
		return d, false
	}
	d.rows = d.Counts.Len()
	return d, true
}

func generatePointToVoxel(g *draft.Case) {
	d, ok := drawDynamicVoxels(g)
	if !ok {
		return
	}
	// Implementations differ on what fills the spare rows under max.
	isMax := d.mode == schema.ReduceMode_REDUCE_MODE_MAX
	if !isMax && g.Flag("spare rows") {
		d.rows = d.n
	}
	g.Node.DynamicPointToVoxelForwardParam = &schema.DynamicPointToVoxelForwardParam{ReduceType: &d.mode}
	g.Data("feats", g.DType(), []int{d.n, d.width}, d.features)
	g.Data("coors", tensor.Int32, []int{d.n, 3}, d.cells)
	g.Output("voxel_feats", g.DType(), []int{d.rows, d.width}).ExactIf(isMax)
	g.Output("voxel_coors", tensor.Int32, []int{d.rows, 3})
	g.Output("point2voxel", tensor.Int32, []int{d.n})
	g.Output("counts", tensor.Int32, []int{d.rows})
	g.Output("voxel_num", tensor.Int32, []int{1})
}

func generatePointToVoxelBackward(g *draft.Case) {
	d, ok := drawDynamicVoxels(g)
	if !ok {
		return
	}
	if g.Flag("spare rows") {
		d.rows = d.n
	}
	padded := func(t *tensor.Tensor, n int, filler float64) []float64 {
		return append(valuesOf(t), slices.Repeat([]float64{filler}, n-t.Len())...)
	}
	g.Node.DynamicPointToVoxelBackwardParam = &schema.DynamicPointToVoxelBackwardParam{ReduceType: &d.mode}
	g.Input("grad", g.DType(), []int{d.rows, d.width}, draft.Uniform(-4, 4))
	g.Data("feats", g.DType(), []int{d.n, d.width}, d.features)
	g.Data("voxel_feats", g.DType(), []int{d.rows, d.width}, padded(d.Features, d.rows*d.width, math.Inf(-1)))
	g.Data("point2voxel", tensor.Int32, []int{d.n}, valuesOf(d.OfPoint))
	g.Data("counts", tensor.Int32, []int{d.rows}, padded(d.Counts, d.rows, 0))
	g.Data("voxel_num", tensor.Int32, []int{1}, valuesOf(d.Len))
	g.Output("grad_feats", g.DType(), []int{d.n, d.width}).ExactIf(d.mode != schema.ReduceMode_REDUCE_MODE_MEAN)
}
