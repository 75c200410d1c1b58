package simd

func mulAddsGo(total *float32, count int) {
	var a, b, c, d, e, f, g, h float32
	one := *total*0 + 1 // not a constant, so the products stay
	for ; count > 0; count -= 8 {
		a, b, c, d, e, f, g, h = a*one+one, b*one+one, c*one+one, d*one+one, e*one+one, f*one+one, g*one+one, h*one+one
	}
	*total = a + b + c + d + e + f + g + h
}

func sumGo(total *float32, src []float32) {
	var a, b, c, d float32
	for ; len(src) >= 4; src = src[4:] {
		a, b, c, d = a+src[0], b+src[1], c+src[2], d+src[3]
	}
	for _, v := range src {
		a += v
	}
	*total = a + b + c + d
}
