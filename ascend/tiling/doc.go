// Package tiling is the host's side of Matmul, SoftMax, RmsNorm and quantisation: it chooses their tilings,
// and gives the sizes of their scratch memory.
package tiling
