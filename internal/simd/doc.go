// Package simd holds the vector primitives from which operators are built.
//
// Each primitive is a variable that starts as a plain Go function, which defines
// what it does. At start-up it is replaced by the assembly for the best
// instruction set that the processor has. The assembly is generated from the
// descriptions in the gen folder; the build tag purego leaves it out.
//
// Assembly checks no bounds and cannot be preempted: a caller passes valid
// slices, and about 100 µs of work at most.
package simd

//go:generate go run -C gen . ..
