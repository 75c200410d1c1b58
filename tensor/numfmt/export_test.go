package numfmt

// CastOne is the scalar routine, which the routes must equal.
func CastOne(code uint64, to, from Format, r Rounding) uint64 {
	return convert(code, to, from, r.rule(to))
}
