package job

import "github.com/opkiln/opkiln/tensor"

// An FFT is Scale times the Fourier transform of Src over its last len(Lengths) dimensions. Any before them are a batch.
//
// A real Src makes it real to complex, and a real Dst complex to real. The complex side of those two has n/2+1
// elements along the last dimension. Src is first cut or padded with zeros, at the end of each dimension, to the
// size that the transform reads; it may be empty. Dst is never empty, and may share memory with Src.
//
// From complex to real, the last dimension goes last, and then the imaginary parts of its bins 0 and n/2 are dropped.
type FFT struct {
	Dst, Src *tensor.Tensor
	Lengths  []int
	Inverse  bool // the exponent is positive: never from real to complex, always from complex to real
	Scale    float64
}
