package catalog

import (
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/points"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

var voxelOps = []*Op{{
	Name:    "voxelization",
	Summary: "Sorts points into the voxels of a grid",
	Contract: `The grid has round((max - min) / size) cells, and a point lies in floor((p - min) / size), both in
float32 (float64 for float64). Points outside are dropped. The first max_voxels cells that get a
point become voxels, in that order, and each keeps its first max_points points. Spare places are 0.`,
	Inputs: []Operand{required("points", "[N, C], x, y, z first"), required("voxel_size", "[3]: x, y, z"), required("range", "[6]: the minima, then the maxima")},
	Outputs: []Operand{
		required("voxels", "[max_voxels, max_points, C]"), required("coors", "[max_voxels, 3], int32: z, y, x"),
		required("counts", "[max_voxels], int32"), required("voxel_num", "[1], int32"),
	},
	DTypes: floats(),
	Exact:  true,
	Params: "voxelization_param",
	Fields: map[string]string{
		"Size": "voxel_size", "Max": "range",
		"dst.Points": "output voxels", "dst.Cells": "output coors", "dst.Counts": "output counts", "dst.Len": "output voxel_num",
	},
	FLOPs:    func(c *Call) int { return 6 * c.In[0].Shape()[0] },
	Generate: generateVoxelization,
	Bind:     bindVoxelization,
}, {
	Name:    "voxel_pooling_forward",
	Summary: "Sums the features of points over each column of a grid",
	Contract: `A point inside the grid adds its features to bev[b, y, x], and has (b, y, x) in pos_memo.
Any other has (-1, -1, -1).`,
	Inputs:  []Operand{required("cells", "[B, N, 3], int32: x, y, z"), required("features", "[B, N, C]")},
	Outputs: []Operand{required("bev", "[B, num_voxel_y, num_voxel_x, C]"), required("pos_memo", "[B, N, 3], int32")},
	DTypes:  floats(),
	Staged:  true,
	Params:  "voxel_pooling_forward_param",
	Fields: map[string]string{
		"X": "num_voxel_x", "Y": "num_voxel_y", "Z": "num_voxel_z", "dst.Features": "output bev", "dst.Places": "output pos_memo",
	},
	FLOPs:    perInput(1, 1),
	Generate: generateVoxelPooling,
	Bind: func(c *Call) (Kernel, error) {
		p, dst := c.Node.GetVoxelPoolingForwardParam(), points.BirdsEyeView{Features: c.Out[0], Places: c.Out[1]}
		if stated := []int{int(p.GetBatchSize()), int(p.GetNumPoints()), int(p.GetNumChannels())}; !slices.Equal(stated, c.In[1].Shape()) {
			return nil, fmt.Errorf("batch_size, num_points and num_channels are %v, expected the shape of features, %v", stated, c.In[1].Shape())
		}
		grid := points.VoxelPoolParams{X: int(p.GetNumVoxelX()), Y: int(p.GetNumVoxelY()), Z: int(p.GetNumVoxelZ())}
		return func(cx *compute.Context) error { return errOf(points.VoxelPool(cx, dst, c.In[0], c.In[1], grid)) }, nil
	},
}, {
	Name:    "dynamic_point_to_voxel_forward",
	Summary: "Reduces the features of the points that share a voxel",
	Contract: `A point with a negative coordinate is dropped, and maps to -1. The voxels are the other distinct
rows of coors, in ascending order. NaN never wins a maximum. Rows from voxel_num on are 0,
except in voxel_feats under max, where they are -Inf.`,
	Inputs: []Operand{required("feats", "[N, C]"), required("coors", "[N, 3], int32")},
	Outputs: []Operand{
		required("voxel_feats", "[M, C], M at least voxel_num"), required("voxel_coors", "[M, 3], int32"),
		required("point2voxel", "[N], int32"), required("counts", "[M], int32"), required("voxel_num", "[1], int32"),
	},
	DTypes: floats(),
	Staged: true,
	Params: "dynamic_point_to_voxel_forward_param",
	Fields: map[string]string{
		"features": "feats", "cells": "coors", "dst.Features": "output voxel_feats", "dst.Cells": "output voxel_coors",
		"dst.OfPoint": "output point2voxel", "dst.Counts": "output counts", "dst.Len": "output voxel_num",
	},
	FLOPs:    perInput(0, 1),
	Generate: generatePointToVoxel,
	Bind: func(c *Call) (Kernel, error) {
		how, err := voxelReduction(c.Node.GetDynamicPointToVoxelForwardParam().GetReduceType())
		dst := points.DynamicVoxels{Features: c.Out[0], Cells: c.Out[1], OfPoint: c.Out[2], Counts: c.Out[3], Len: c.Out[4]}
		return func(cx *compute.Context) error { return errOf(points.PointToVoxel(cx, dst, c.In[0], c.In[1], how)) }, err
	},
}, {
	Name:    "dynamic_point_to_voxel_backward",
	Summary: "Gradient of dynamic_point_to_voxel_forward",
	Contract: `Under max, the first point of a voxel that equals voxel_feats in a channel gets that gradient.
Under sum every point gets its voxel's, and under mean that over counts. Rows from voxel_num
on are never read.`,
	Inputs: []Operand{
		required("grad", "[M, C]"), required("feats", "[N, C]"), required("voxel_feats", "[M, C]"),
		required("point2voxel", "[N], int32"), required("counts", "[M], int32"), required("voxel_num", "[1], int32"),
	},
	Outputs: []Operand{required("grad_feats", "[N, C]")},
	DTypes:  floats(),
	Staged:  true,
	Params:  "dynamic_point_to_voxel_backward_param",
	Fields: map[string]string{
		"features": "feats", "forward.Features": "voxel_feats", "forward.OfPoint": "point2voxel", "forward.Counts": "counts", "forward.Len": "voxel_num",
	},
	FLOPs:    perOutput(1),
	Generate: generatePointToVoxelBackward,
	Bind: func(c *Call) (Kernel, error) {
		how, err := voxelReduction(c.Node.GetDynamicPointToVoxelBackwardParam().GetReduceType())
		forward := points.DynamicVoxels{Features: c.In[2], OfPoint: c.In[3], Counts: c.In[4], Len: c.In[5]}
		return func(cx *compute.Context) error {
			return errOf(points.PointToVoxelBackward(cx, c.Out[0], c.In[0], c.In[1], forward, how))
		}, err
	},
}}

func voxelReduction(mode schema.ReduceMode) (points.VoxelReduction, error) {
	return choose("reduce_type", mode, points.VoxelSum, points.VoxelMean, points.VoxelMax)
}

func bindVoxelization(c *Call) (Kernel, error) {
	p := c.Node.GetVoxelizationParam()
	if !p.GetDeterministic() {
		return nil, fmt.Errorf("%w: deterministic is false, which leaves the result open", errors.ErrUnsupported)
	}
	if !slices.Equal(c.In[1].Shape(), []int{3}) || !slices.Equal(c.In[2].Shape(), []int{6}) || !c.In[1].DType().IsFloat() || !c.In[2].DType().IsFloat() {
		return nil, fmt.Errorf("voxel_size is %v and range is %v, expected 3 and 6 floats", c.In[1], c.In[2])
	}
	dst := points.Voxels{Points: c.Out[0], Cells: c.Out[1], Counts: c.Out[2], Len: c.Out[3]}
	return func(cx *compute.Context) error {
		bounds := valuesOf(c.In[2])
		return errOf(points.Voxelize(cx, dst, c.In[0], points.VoxelizeParams{
			Size: [3]float64(valuesOf(c.In[1])), Min: [3]float64(bounds), Max: [3]float64(bounds[3:]),
			MaxPoints: int(p.GetMaxPoints()), MaxVoxels: int(p.GetMaxVoxels()),
		}))
	}, fixedAt("ndim", p.GetNdim(), 3)
}
