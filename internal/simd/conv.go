package simd

// ConvKernels are the primitives of convolution.
type ConvKernels[T Float] struct{}

func plainConv[T Float]() ConvKernels[T] { return ConvKernels[T]{} }
