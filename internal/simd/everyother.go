package simd

import "github.com/opkiln/opkiln/internal/memory"

// EveryOtherBlock is how many elements the kernels of EveryOther move at a time.
const EveryOtherBlock = 16

// EveryOther sets dst[i] = src[2i], for more than a block of elements of 1, 2 or 4 bytes.
func EveryOther[E any](dst, src []E) {
	kernel, last := Best.everyOther[memory.SizeOf[E]()/2], len(dst)-1
	dst[last] = src[2*last] // a kernel would also read its neighbour, which need not exist
	whole := last &^ (EveryOtherBlock - 1)
	kernel(memory.Cast[byte](dst[:whole]), memory.Cast[byte](src))
	if start := last - EveryOtherBlock; whole < last {
		kernel(memory.Cast[byte](dst[start:last]), memory.Cast[byte](src[2*start:]))
	}
}

func everyOtherGo[E any](dst, src []byte) {
	to, from := memory.Cast[E](dst), memory.Cast[E](src)
	for i := range to {
		to[i] = from[2*i]
	}
}
