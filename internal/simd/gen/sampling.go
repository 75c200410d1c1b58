package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

func samplingKernels(vec.ISA) []kernel { return nil }
