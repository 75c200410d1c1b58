//go:build !amd64 || purego

package simd

func supportedSets() []func(*Table) { return nil }
