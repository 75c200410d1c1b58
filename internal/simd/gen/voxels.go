package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

func voxelKernels(vec.ISA) []kernel { return nil }
