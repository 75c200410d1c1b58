// Package arith rounds counts and sizes up.
package arith

// CeilDiv returns x / y rounded up, for x ≥ 0 and y > 0.
func CeilDiv[N int | int64](x, y N) N { return (x + y - 1) / y }

// AlignUp returns the least multiple of y that is x or more.
func AlignUp[N int | int64](x, y N) N { return CeilDiv(x, y) * y }
