package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

// These functions take work off the divider, which is slow for wide vectors, and give the same bits.

// squareRoot leaves one vector to the divider, and meanwhile refines estimates for the others.
func squareRoot(x vec.Vec) vec.Vec {
	k := x.Kernel()
	if k.Lane != vec.F32 || !k.HasEstimates() || x.Parts() == 1 {
		return x.Sqrt()
	}
	const least = 0x1p-76 // below here, a residual could be subnormal
	first, rest := x.Split(1)
	first = first.Sqrt()
	// Doubling by way of the bits makes +∞ negative, so one comparison finds all that refinedRoot cannot take.
	unusual := rest.AddInt(k.Bits(k.BitsOf(2) - k.BitsOf(1))).Less(2 * least)
	k.IfElse(unusual.Any(), func() { rest.Set(rest.Sqrt()) }, func() { rest.Set(refinedRoot(rest)) })
	return vec.Join(first, rest)
}

// refinedRoot is within 2^−22 ULP before its last rounding. The few roots that lie
// so near a tie round correctly too, whichever estimate within the bound they start from.
func refinedRoot(x vec.Vec) vec.Vec {
	estimate := x.ReciprocalSqrt()
	root, halfInverse := x.Mul(estimate), estimate.Mul(0.5)
	shortfall := x.Kernel().Const(0.5).SubProduct(root, halfInverse)
	root.AddProduct(root, shortfall)
	halfInverse.AddProduct(halfInverse, shortfall)
	root.AddProduct(x.SubProduct(root, root), halfInverse)
	return root
}

// dividing returns the function a/b, for values that come from a format and are rounded to it again.
//
// A quotient of two float16 values is a tie, or at least a relative 2^−23 away from one. A refined
// estimate is exact in the first case and nearer in the second, so it rounds alike.
func dividing(format vec.Type, b vec.Vec) func(a vec.Vec) vec.Vec {
	if format != vec.F16 || !b.Kernel().HasEstimates() {
		return func(a vec.Vec) vec.Vec { return a.Div(b) }
	}
	inverse := b.Reciprocal()
	return func(a vec.Vec) vec.Vec {
		estimate := a.Mul(inverse)
		residual := a.SubProduct(estimate, b)
		// With a zero or an infinity on either side, the estimate is right, and the residual 0 or NaN.
		return residual.Abs().Greater(0).Select(residual.MulAdd(inverse, estimate), estimate)
	}
}
