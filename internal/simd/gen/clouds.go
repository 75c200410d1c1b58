package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

func cloudKernels(vec.ISA) []kernel { return nil }
