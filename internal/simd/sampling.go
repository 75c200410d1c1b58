package simd

// SamplingKernels are the primitives of sampling and neighbour search.
type SamplingKernels[T Float] struct{}

func plainSampling[T Float]() SamplingKernels[T] { return SamplingKernels[T]{} }
