package gpu

import "math"

// Exp2 returns 2^x. A GPU has an instruction for it, which is within 2 ULP.
func Exp2(x float32) float32 { return float32(math.Exp2(float64(x))) }

// Reciprocal returns 1/x. A GPU's instruction is within 1 ULP, and takes subnormals, in or out, for 0.
func Reciprocal(x float32) float32 { return 1 / x }
