package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

func trainKernels(vec.ISA) []kernel { return nil }
