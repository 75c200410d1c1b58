package simd

// DeformKernels are the primitives of deformable convolution.
type DeformKernels[T Float] struct{}

func plainDeform[T Float]() DeformKernels[T] { return DeformKernels[T]{} }
