package simd

// VoxelKernels are the primitives of voxels and sparse convolution.
type VoxelKernels[T Float] struct{}

func plainVoxel[T Float]() VoxelKernels[T] { return VoxelKernels[T]{} }
