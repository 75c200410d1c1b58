package job

import "github.com/opkiln/opkiln/tensor"

// BallQuery lists the first points in a hollow ball around each centre.
type BallQuery struct {
	Dst, Centres, Points *tensor.Tensor
	MinRadius, MaxRadius float64
}

// ThreeNN finds the three known points nearest to each query.
type ThreeNN struct {
	SquaredDistances, Indices, Queries, Known *tensor.Tensor
}
