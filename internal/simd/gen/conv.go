package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

func convKernels(vec.ISA) []kernel { return nil }
