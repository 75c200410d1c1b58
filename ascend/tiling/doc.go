// Package tiling is the host's side of the library's calls: it divides their work, and sizes their scratch memory.
package tiling
