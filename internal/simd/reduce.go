package simd

// ReduceKernels are the primitives of reductions and scans.
type ReduceKernels[T Float] struct{}

func plainReduce[T Float]() ReduceKernels[T] { return ReduceKernels[T]{} }
