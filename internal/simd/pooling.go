package simd

// PoolingKernels are the primitives of region pooling.
type PoolingKernels[T Float] struct{}

func plainPooling[T Float]() PoolingKernels[T] { return PoolingKernels[T]{} }
