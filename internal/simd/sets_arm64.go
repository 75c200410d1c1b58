//go:build !purego

package simd

// supportedSets checks nothing: Go itself needs NEON on arm64.
func supportedSets() []func(*Table) { return []func(*Table){installNEON} }
