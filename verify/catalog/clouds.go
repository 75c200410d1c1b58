package catalog

import (
	"cmp"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/points"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

var cloudOps = []*Op{{
	Name:     "three_interpolate_forward",
	Summary:  "Weighted sum of the features of three points",
	Contract: `y[b, c, n] = sum over k of w[b, n, k] * f[b, c, idx[b, n, k]]. An index outside [0, M) is an error.`,
	Inputs:   []Operand{required("f", "[B, C, M]"), required("idx", "[B, N, 3], int32"), required("w", "[B, N, 3]")},
	Outputs:  []Operand{required("y", "[B, C, N]")},
	DTypes:   floats(),
	Staged:   true,
	Fields:   map[string]string{"features": "f", "indices": "idx", "weights": "w"},
	FLOPs:    perOutput(5),
	Generate: generateInterpolation(false),
	Bind: func(c *Call) (Kernel, error) {
		return func(cx *compute.Context) error {
			return errOf(points.ThreeInterpolate(cx, c.Out[0], c.In[0], c.In[1], c.In[2]))
		}, nil
	},
}, {
	Name:     "three_interpolate_backward",
	Summary:  "Gradient of three_interpolate_forward in the features",
	Contract: `df[b, c, idx[b, n, k]] += w[b, n, k] * g[b, c, n]. An index outside [0, M) is an error.`,
	Inputs:   []Operand{required("g", "[B, C, N]"), required("idx", "[B, N, 3], int32"), required("w", "[B, N, 3]")},
	Outputs:  []Operand{required("df", "[B, C, M]")},
	DTypes:   floats(),
	Staged:   true,
	Fields:   map[string]string{"grad": "g", "indices": "idx", "weights": "w"},
	FLOPs:    perInput(0, 6),
	Generate: generateInterpolation(true),
	Bind: func(c *Call) (Kernel, error) {
		known := extentOf(c.Out[0], 2)
		return func(cx *compute.Context) error {
			return errOf(points.ThreeInterpolateBackward(cx, c.Out[0], c.In[0], c.In[1], c.In[2], known))
		}, nil
	},
}, {
	Name:    "points_in_boxes",
	Summary: "The first 3D box that holds each point",
	Contract: `With (u, v) = (x - cx, y - cy) turned by -heading, a box holds a point if |u| < dx/2 + 1e-5,
|v| < dy/2 + 1e-5 and |z - cz| <= dz/2. So cz is the centre, where mmcv has the floor.
A point in no box gets -1.`,
	Inputs:   []Operand{required("points", "[B, N, 3]"), required("boxes", "[B, K, 7]: cx, cy, cz, dx, dy, dz, heading")},
	Outputs:  []Operand{required("idx", "[B, N], int32")},
	DTypes:   floats(),
	Exact:    true,
	FLOPs:    uncounted,
	Generate: generatePointsInBoxes,
	Bind:     binary(points.InBoxes),
}, {
	Name:    "roipoint_pool3d",
	Summary: "The first points in each 3D box, with their features",
	Contract: `With (u, v) = (x - cx, y - cy) turned by -heading, a box holds a point if |u| < dx/2,
|v| < dy/2 and |z - (cz + dz/2)| <= dz/2. So cz is the floor. Of the first n <= S points
in a box, S = num_sampled_points, row s takes number s mod n: its coordinates, then its
features. With n = 0 the rows are 0 and empty is 1.`,
	Inputs:   []Operand{required("points", "[B, N, 3]"), required("features", "[B, N, C]"), required("boxes", "[B, M, 7]: cx, cy, cz, dx, dy, dz, heading")},
	Outputs:  []Operand{required("pooled", "[B, M, S, 3+C]"), required("empty", "[B, M], int32")},
	DTypes:   floats(),
	Exact:    true,
	Staged:   true,
	Params:   "roipoint_pool3d_param",
	Fields:   map[string]string{"Samples": "num_sampled_points", "dst.Pooled": "output pooled", "dst.Empty": "output empty"},
	FLOPs:    uncounted,
	Generate: generateRoIPointPool,
	Bind: func(c *Call) (Kernel, error) {
		dst := points.RoIPoints{Pooled: c.Out[0], Empty: c.Out[1]}
		params := points.RoIPointParams{Samples: int(c.Node.GetRoipointPool3DParam().GetNumSampledPoints())}
		return func(cx *compute.Context) error {
			return errOf(points.RoIPointPool(cx, dst, c.In[0], c.In[1], c.In[2], params))
		}, nil
	},
}, {
	Name:    "roiaware_pool3d_forward",
	Summary: "Pooling of point features in the cells of 3D boxes",
	Contract: `Boxes hold points as in roipoint_pool3d, and are cut into X by Y by Z equal cells along their
own axes. A cell's list is its count, the indices of its first K - 1 points, and then 0;
K = max_pts_each_voxel. Later points are not pooled. An empty cell pools to 0.

  pool_method 0  the maximum, never NaN or -Inf; argmax is the first point with it, or -1
  pool_method 1  the mean; argmax is 0`,
	Inputs: []Operand{required("rois", "[R, 7]: cx, cy, cz, dx, dy, dz, heading"), required("points", "[N, 3]"), required("features", "[N, C]")},
	Outputs: []Operand{
		required("argmax", "[R, X, Y, Z, C], int32"), required("lists", "[R, X, Y, Z, K], int32"), required("pooled", "[R, X, Y, Z, C]"),
	},
	DTypes: floats(),
	Staged: true,
	Params: "roiaware_pool3d_forward_param",
	Fields: map[string]string{
		"boxes": "rois", "Grid": "out_x, out_y, out_z", "ListLen": "max_pts_each_voxel",
		"dst.Argmax": "output argmax", "dst.Lists": "output lists", "dst.Pooled": "output pooled",
	},
	FLOPs:    uncounted,
	Generate: generateRoIAware,
	Bind:     bindRoIAware,
}, {
	Name:    "roiaware_pool3d_backward",
	Summary: "Gradient of roiaware_pool3d_forward in the features",
	Contract: `  pool_method 0  df[argmax[cell, c], c] += g[cell, c], unless that is -1; lists is not read
  pool_method 1  df[p] += g[cell]/n for the n points p in a cell's list; argmax is not read

A count or an index out of range is an error.`,
	Inputs: []Operand{
		required("lists", "[R, X, Y, Z, K], int32"), required("argmax", "[R, X, Y, Z, C], int32"), required("g", "[R, X, Y, Z, C]"),
	},
	Outputs: []Operand{required("df", "[N, C]")},
	DTypes:  floats(),
	Staged:  true,
	Params:  "roiaware_pool3d_backward_param",
	Fields:  map[string]string{"grad": "g", "picks": "lists or argmax", "Points": "output df"},
	Traits: func(n *schema.Node) Traits {
		if n.GetRoiawarePool3DBackwardParam().GetPoolMethod() == 0 {
			return Traits{Unread: []int{0}}
		}
		return Traits{Unread: []int{1}}
	},
	FLOPs:    uncounted,
	Generate: generateRoIAwareBackward,
	Bind:     bindRoIAwareBackward,
}}

func bindRoIAware(c *Call) (Kernel, error) {
	p := cmp.Or(c.Node.RoiawarePool3DForwardParam, &schema.RoiawarePool3DForwardParam{})
	average, err := choose("pool_method", p.GetPoolMethod(), false, true)
	dst := points.RoICells{Argmax: c.Out[0], Lists: c.Out[1], Pooled: c.Out[2]}
	params := points.RoIAwareParams{
		Average: average, Grid: [3]int{int(p.GetOutX()), int(p.GetOutY()), int(p.GetOutZ())}, ListLen: int(p.GetMaxPtsEachVoxel()),
	}
	return func(cx *compute.Context) error {
		return errOf(points.RoIAwarePool(cx, dst, c.In[0], c.In[1], c.In[2], params))
	}, cmp.Or(err, restates("boxes_num and 7", c.In[0], p.BoxesNum), restates("pts_num and channels", c.In[2], p.PtsNum, p.Channels))
}

func bindRoIAwareBackward(c *Call) (Kernel, error) {
	p := cmp.Or(c.Node.RoiawarePool3DBackwardParam, &schema.RoiawarePool3DBackwardParam{})
	average, err := choose("pool_method", p.GetPoolMethod(), false, true)
	err = cmp.Or(err, restates("boxes_num, out_x, out_y, out_z and channels", c.In[2], p.BoxesNum, p.OutX, p.OutY, p.OutZ, p.Channels))
	picks := c.In[1]
	if average {
		picks = c.In[0]
		err = cmp.Or(err, restates("the grid and max_pts_each_voxel", picks, nil, nil, nil, nil, p.MaxPtsEachVoxel))
	}
	params := points.RoIAwareBackwardParams{Average: average, Points: extentOf(c.Out[0], 0)}
	return func(cx *compute.Context) error {
		return errOf(points.RoIAwarePoolBackward(cx, c.Out[0], c.In[2], picks, params))
	}, err
}
