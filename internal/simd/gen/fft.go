package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

func fftKernels(vec.ISA) []kernel { return nil }
