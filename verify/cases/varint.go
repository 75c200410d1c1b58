package cases

import (
	"encoding/binary"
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
	for ; len(b) >= 8; b = b[8:] {
		count += bits.OnesCount64(finalBytes(b))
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

// decodeVarints appends the varints in raw, each of which follows a tag of tagLen bytes. It stops
// shortly before the end, or at one that is malformed, and returns the rest.
func decodeVarints(words []uint64, raw []byte, tagLen int) (_ []uint64, rest []byte) {
	const (
		window, overrun = 64, 16
		gather          = 0x0002040810204081 // brings the top bit of each byte into the top byte
	)
	for len(raw) >= window+overrun {
		b, ends := (*[window + overrun]byte)(raw), uint64(0)
		for at := 0; at < window; at += 8 {
			ends |= finalBytes(b[at:]) * gather >> 56 << at
		}
		done := 0
		for ; ; ends &= ends - 1 {
			if tagLen > 0 {
				ends &= ends - 1 // a tag is a varint too
			}
			if ends == 0 {
				break
			}
			start, last := (done+tagLen)&(window-1), bits.TrailingZeros64(ends)&(window-1)
			if !fitsWord(last+1-start, b[last]) {
				return words, raw[done:]
			}
			x := squeeze(binary.LittleEndian.Uint64(b[start:])) | uint64(b[start+8]&0x7f)<<56 | uint64(b[start+9])<<63
			words, done = append(words, x&valueBits[(last+1-start)&15]), last+1
		}
		if done == 0 {
			break
		}
		raw = raw[done:]
	}
	return words, raw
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
