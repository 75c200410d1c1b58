package layout

// splitNibbles gives each of len(dst) 4-bit elements a byte.
func splitNibbles(dst, src []byte) {
	for i := range dst {
		dst[i] = src[i/2] >> (i % 2 * 4) & 15
	}
}

// joinNibbles undoes splitNibbles. A last half byte that is left over is zero.
func joinNibbles(dst, src []byte) {
	for i := range len(src) / 2 {
		dst[i] = src[2*i] | src[2*i+1]<<4
	}
	if last := len(src) - 1; last%2 == 0 {
		dst[last/2] = src[last]
	}
}
