// Package pointwise holds the operators that compute each element from the
// elements at the same index. Package ops states the conventions of all calls.
//
// In float32, every function of one tensor is within 4 ULP of the exact result; in
// float16 and bfloat16 it is within 1. Subnormals are never flushed. Where terms
// cancel, the bound is absolute and the operator states it.
package pointwise
