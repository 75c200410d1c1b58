package simd

// CloudKernels are the primitives of point clouds and polygons.
type CloudKernels[T Float] struct{}

func plainCloud[T Float]() CloudKernels[T] { return CloudKernels[T]{} }
