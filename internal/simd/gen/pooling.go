package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

func poolingKernels(vec.ISA) []kernel { return nil }
