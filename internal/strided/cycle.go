package strided

// Cycle fills s with repeats of its first period ≥ 1 elements.
func Cycle[E any](s []E, period int) {
	const cached = 1 << 11 // elements up to which the run that is copied doubles
	for done := period; done < len(s); {
		if done += copy(s[done:], s[:period]); period < cached {
			period = done
		}
	}
}
