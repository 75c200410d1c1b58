//go:build !(amd64 || arm64) || purego

package simd

func supportedSets() []func(*Table) { return nil }
