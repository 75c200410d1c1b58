package cases

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// A .pb file holds the bits of floats as varints, of 5 or 10 bytes as the sign has it. A branch on that length
// is mispredicted half of the time, so the functions here take whole words and have none.

const continued = 0x80 * eachByte // the bits that say that a varint goes on

// finalBytes has the top bit of each byte that ends a varint, among the first eight of b.
func finalBytes(b []byte) uint64 { return ^binary.LittleEndian.Uint64(b) & continued }

// wholeVarints returns the length and the number of the varints that end within b.
func wholeVarints(b []byte) (size, count int) {
	for size = len(b); size > 0 && b[size-1] >= 0x80; {
		size--
	}
	for ; len(b) >= 32; b = b[32:] {
		count += bits.OnesCount64(finalBytes(b) | finalBytes(b[8:])>>1 | finalBytes(b[16:])>>2 | finalBytes(b[24:])>>3)
	}
	for _, c := range b {
		count += int(^c >> 7)
	}
	return size, count
}

// valueLen is protowire.ConsumeFieldValue.
func valueLen(wireType protowire.Type, b []byte) int {
	if wireType == protowire.VarintType && len(b) >= 16 {
		if last := prefixLen(finalBytes(b), finalBytes(b[8:])); fitsWord(last+1, b[last&15]) {
			return last + 1
		}
	}
	return protowire.ConsumeFieldValue(0, wireType, b)
}

// fitsWord reports whether a varint of that length, and with that last byte, has at most 64 bits.
func fitsWord(length int, last byte) bool { return length<<7+int(last) <= binary.MaxVarintLen64<<7+1 }

// valueBits has the bits that a varint of each length can set.
var valueBits = [16]uint64{0, 1<<7 - 1, 1<<14 - 1, 1<<21 - 1, 1<<28 - 1, 1<<35 - 1, 1<<42 - 1, 1<<49 - 1, 1<<56 - 1, 1<<63 - 1, 1<<64 - 1}

// A window is bytes in which to look for the ends of varints, and as many after them as decoding may touch.
type window [windowLen + 16]byte

const windowLen = 64

// decodeVarints appends the values of a field that are in raw, each after a tag of tagLen bytes. It stops
// shortly before the end, or before one that is malformed, and returns the rest.
func decodeVarints(words []uint64, f field, raw []byte, tagLen int) (_ []uint64, rest []byte) {
	kept := f.normalize(math.MaxUint64) // of the bits of an int32 with its sign extended
	for len(raw) >= len(window{}) {
		words = slices.Grow(words, windowLen)
		w, into := (*window)(raw), (*[windowLen]uint64)(words[len(words):cap(words)])
		var count, size int
		if ends := w.ends(tagLen > 0); f == valueL || f == valueUL {
			count, size = w.decode64(into, ends, tagLen)
		} else {
			count, size = w.decode32(into, ends, tagLen, kept)
		}
		if count == 0 {
			break
		}
		words, raw = words[:len(words)+count], raw[size:]
	}
	return words, raw
}

// ends has a bit for the last byte of each value.
func (w *window) ends(tagged bool) (ends uint64) {
	const gather = 0x0002040810204081 // brings the top bit of each byte into the top byte
	for at := windowLen - 8; at >= 0; at -= 8 {
		ends = ends<<8 | finalBytes(w[at:at+8])*gather>>56
	}
	if !tagged {
		return ends
	}
	odd := ends // a tag is a varint too, so every other end is dropped
	for shift := 1; shift < windowLen; shift *= 2 {
		odd ^= odd << shift
	}
	return ends &^ odd
}

// decode64 returns how many values it found, and how many bytes those take.
func (w *window) decode64(into *[windowLen]uint64, ends uint64, tagLen int) (count, size int) {
	for ; ends != 0; ends &= ends - 1 {
		start, last := (size+tagLen)&(windowLen-1), bits.TrailingZeros64(ends)&(windowLen-1)
		if !fitsWord(last+1-start, w[last]) {
			break
		}
		x := squeeze(binary.LittleEndian.Uint64(w[start:start+8])) | uint64(w[start+8]&0x7f)<<56 | uint64(w[start+9])<<63
		into[count&(windowLen-1)], count, size = x&valueBits[(last+1-start)&15], count+1, last+1
	}
	return count, size
}

// decode32 is decode64 for the low 32 bits, which lie in the first five bytes.
func (w *window) decode32(into *[windowLen]uint64, ends uint64, tagLen int, kept uint64) (count, size int) {
	for ; ends != 0; ends &= ends - 1 {
		start, last := (size+tagLen)&(windowLen-1), bits.TrailingZeros64(ends)&(windowLen-1)
		if !fitsWord(last+1-start, w[last]) {
			break
		}
		x := binary.LittleEndian.Uint32(w[start : start+4])
		x = x&0x007f007f | x&0x7f007f00>>1
		x = x&0x3fff | x>>16<<14 | uint32(w[start+4])<<28
		into[count&(windowLen-1)], count, size = uint64(int32(x&uint32(valueBits[(last+1-start)&15])))&kept, count+1, last+1
	}
	return count, size
}

// squeeze joins the low seven bits of each byte.
func squeeze(x uint64) uint64 {
	x = x&0x007f007f007f007f | x&0x7f007f007f007f00>>1
	x = x&0x00003fff00003fff | x&0x3fff00003fff0000>>2
	return x&0x000000000fffffff | x&0x0fffffff00000000>>4
}

// spread is the reverse of squeeze, for the low 56 bits.
func spread(x uint64) uint64 {
	x = x&0x000000000fffffff | x<<4&0x0fffffff00000000
	x = x&0x00003fff00003fff | x<<2&0x3fff00003fff0000
	return x&0x007f007f007f007f | x<<1&0x7f007f007f007f00
}

// appendVarints is protowire.AppendVarint for each word.
func appendVarints(out []byte, words []uint64) []byte {
	n := len(out)
	out = slices.Grow(out, len(words)*binary.MaxVarintLen64)
	out = out[:cap(out)]
	for _, w := range words {
		b, length := out[n:n+binary.MaxVarintLen64], protowire.SizeVarint(w)
		binary.LittleEndian.PutUint64(b, spread(w)|continued)
		b[8], b[9] = byte(w>>56)|0x80, byte(w>>63)
		b[length-1] &^= 0x80
		n += length
	}
	return out[:n]
}
