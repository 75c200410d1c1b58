package strided

import "github.com/opkiln/opkiln/internal/memory"

// Pick fills dst with runs of so many bytes, taken from src at the given offsets.
// These count elements of the given width.
func Pick[I int | int32](dst, src []byte, width int, offsets []I, run int) {
	switch {
	case run > width || width > 8:
		for i, offset := range offsets {
			copy(dst[i*run:][:run], src[int(offset)*width:])
		}
	case width == 1:
		pickAs[uint8](dst, src, offsets)
	case width == 2:
		pickAs[uint16](dst, src, offsets)
	case width == 4:
		pickAs[uint32](dst, src, offsets)
	default:
		pickAs[[2]uint32](dst, src, offsets)
	}
}

func pickAs[E any, I int | int32](dst, src []byte, offsets []I) {
	to, from := memory.Cast[E](dst)[:len(offsets)], memory.Cast[E](src)
	for i, offset := range offsets {
		to[i] = from[offset]
	}
}
