package simd

// TrainKernels are the primitives of training.
type TrainKernels[T Float] struct{}

func plainTrain[T Float]() TrainKernels[T] { return TrainKernels[T]{} }
