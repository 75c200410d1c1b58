package simd

// RandomKernels draw from a multiplicative generator modulo 2^31 − 1.
type RandomKernels struct {
	// Uniforms sets dst[i] to lo + width·Unit32(leaps[i]·state), with each step rounded to float32.
	// The leaps and the state are whole numbers from 1 up and below the modulus; width and lo are float32.
	Uniforms func(dst, leaps []float64, state, width, lo float64)
}

// Unit32 turns a state into a number of [0, 1), as libstdc++'s generate_canonical does.
func Unit32(state uint64) float32 {
	const largest = 1<<31 - 1<<7 // float32 below 2^31
	return float32(float32(int32(min(state-1, largest))) * 0x1p-31)
}

func uniformsGo(dst, leaps []float64, state, width, lo float64) {
	const modulus = 1<<31 - 1
	for i, leap := range leaps[:len(dst)] {
		unit := Unit32(uint64(int64(leap)*int64(state)) % modulus)
		dst[i] = float64(float32(unit*float32(width)) + float32(lo))
	}
}
