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

// Attention is deformable attention. Forward it writes Output. Backward, Output is the
// gradient that it reads, and it writes the three others.
type Attention struct {
	Value, Shapes, Starts, Locations, Weights *tensor.Tensor
	Output                                    *tensor.Tensor
	GradValue, GradLocations, GradWeights     *tensor.Tensor // nil forward
}

// CARAFE is content-aware upsampling. Its tensors go as those of Attention.
type CARAFE struct {
	X, Mask, Output           *tensor.Tensor
	GradX, GradMask           *tensor.Tensor // nil forward
	KernelSize, Groups, Scale int
}
