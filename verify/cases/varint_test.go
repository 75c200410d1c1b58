package cases

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// checkVarints holds the reading of raw, where each value follows a tag, to the library's.
func checkVarints(t *testing.T, raw, tag []byte) {
	var want []uint64
	rest := raw
	for len(rest) > len(tag) && bytes.HasPrefix(rest, tag) {
		w, n := protowire.ConsumeVarint(rest[len(tag):])
		if got := valueLen(protowire.VarintType, rest[len(tag):]); got != n {
			t.Fatalf("%x has length %d, want %d", rest[len(tag):], got, n)
		}
		if n < 0 {
			break
		}
		want, rest = append(want, w), rest[len(tag)+n:]
	}
	if len(tag) > 0 { // the scanner hands on only whole records
		raw, rest = raw[:len(raw)-len(rest)], nil
	}
	for _, f := range []field{valueI, valueL, valueUI, valueUL} {
		var b batch
		err := b.appendWire(f, raw, len(tag))
		same := slices.EqualFunc(b.words, want, func(got, whole uint64) bool { return got == f.normalize(whole) })
		if (err != nil) != (len(rest) > 0) || err == nil && !same {
			t.Fatalf("%x as %v: got %x, %v; want %x", raw, f, b.words, err, want)
		}
	}
}

func TestVarintsAgreeWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		words := make([]uint64, random.IntN(100))
		for i := range words {
			words[i] = random.Uint64() >> random.IntN(65)
		}
		for _, tag := range [][]byte{nil, {0x40}, {0x98, 0x01}} {
			var raw []byte
			for _, w := range words {
				raw = protowire.AppendVarint(append(raw, tag...), w)
			}
			if size, count := wholeVarints(raw); tag == nil && (size != len(raw) || count != len(words) || !bytes.Equal(appendVarints(nil, words), raw)) {
				t.Fatalf("%x: counted %d in %d bytes, and wrote %x; want %x", words, count, size, appendVarints(nil, words), raw)
			}
			checkVarints(t, raw, tag)
			checkVarints(t, slices.Insert(raw, random.IntN(len(raw)+1), bytes.Repeat([]byte{0x81}, 1<<random.IntN(8))...), tag)
		}
	}
}
