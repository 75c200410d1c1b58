package dense_test

import (
	"fmt"
	"log"

	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
)

func ExampleFFT() {
	x := tensor.Must(tensor.Of([]complex64{1, 1i, -1, -1i})) // one turn in four steps
	spectrum, err := dense.FFT(nil, nil, x, dense.FFTParams{Lengths: []int{4}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Data[complex64](spectrum)[1])
	// Output: (4+0i)
}

// No direction divides by the length, so the way back takes a scale.
func ExampleFFTComplexToReal() {
	x := tensor.Must(tensor.Of([]float32{3, 1, 4, 1}))
	spectrum, err := dense.FFTRealToComplex(nil, nil, x, dense.FFTParams{Lengths: []int{4}})
	if err != nil {
		log.Fatal(err)
	}
	back, err := dense.FFTComplexToReal(nil, nil, spectrum, dense.FFTParams{Lengths: []int{4}, Scale: new(1.0 / 4)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(spectrum, tensor.Data[float32](back))
	// Output: complex64[3] [3 1 4 1]
}
