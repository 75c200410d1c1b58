package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

func deformKernels(vec.ISA) []kernel { return nil }
