// Package simd holds the vector primitives from which operators are built.
//
// Each primitive is a field of a Table. A plain Go function defines what it does,
// and each instruction set replaces that with assembly, which is generated from
// the descriptions in the gen folder. The build tag purego leaves the assembly out.
//
// Assembly checks no bounds and cannot be preempted: a caller passes valid
// slices, and about 100 µs of work at most.
package simd

//go:generate go run -C gen . ..
