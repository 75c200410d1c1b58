package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

func reduceKernels(vec.ISA) []kernel { return nil }
