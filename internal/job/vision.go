package job

import "github.com/opkiln/opkiln/tensor"

// RoIAlign computes Pooled from Map or, if Backward, Map from Pooled.
type RoIAlign struct {
	Pooled, Map, Boxes *tensor.Tensor
	X, Y               *tensor.Tensor // if not nil, bins hold maxima, and these say where they lie
	Backward           bool
	Rotated, Clockwise bool
	Aligned            bool
	Scale              float64
	SamplingRatio      int
}
