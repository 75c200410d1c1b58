package simd

// FFTKernels are the primitives of Fourier transforms.
type FFTKernels[T Float] struct{}

func plainFFT[T Float]() FFTKernels[T] { return FFTKernels[T]{} }
