package catalog

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/points"
)

var neighbourOps = []*Op{{
	Name:    "ball_query",
	Summary: "The first points within a radius of each centre",
	Contract: `A point matches if d = 0 or min_radius^2 <= d < max_radius^2, where d is the squared
distance as three_nn_forward rounds it. A row holds the first nsample matches in index
order, not the nearest. Spare slots repeat the first match; a row with none is all 0.`,
	Inputs:   []Operand{required("centres", "[B, M, 3]"), required("points", "[B, N, 3]")},
	Outputs:  []Operand{required("idx", "[B, M, nsample], int32")},
	DTypes:   floats(),
	Exact:    true,
	Params:   "ball_query_param",
	Fields:   map[string]string{"Samples": "nsample"},
	FLOPs:    uncounted,
	Generate: generateBallQuery,
	Bind: func(c *Call) (Kernel, error) {
		p := c.Node.GetBallQueryParam()
		return binaryWith(c, points.BallQuery, points.BallQueryParams{
			MinRadius: float64(p.GetMinRadius()), MaxRadius: float64(p.GetMaxRadius()), Samples: int(p.GetNsample()),
		}), nil
	},
}, {
	Name:    "three_nn_forward",
	Summary: "The three nearest known points to each query",
	Contract: `Nearest first, and the lower index first among equals. dist2 is the squared distance
(dx^2 + dy^2) + dz^2, with each step rounded to float32 (float64 for float64) and none fused.
A point at an infinite or NaN distance is no neighbour. Spare slots are +Inf with index 0.`,
	Inputs:   []Operand{required("queries", "[B, N, 3]"), required("known", "[B, M, 3]")},
	Outputs:  []Operand{required("dist2", "[B, N, 3]"), required("idx", "[B, N, 3], int32")},
	DTypes:   floats(),
	Fields:   map[string]string{"dst.SquaredDistances": "output dist2", "dst.Indices": "output idx"},
	Tied:     onlyPlacesWrong,
	FLOPs:    uncounted,
	Generate: generateThreeNN,
	Bind: func(c *Call) (Kernel, error) {
		dst := points.Neighbours{SquaredDistances: c.Out[0], Indices: c.Out[1]}
		return func(cx *compute.Context) error { return errOf(points.ThreeNN(cx, dst, c.In[0], c.In[1])) }, nil
	},
}}
