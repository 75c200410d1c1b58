// Package keyset numbers distinct keys, such as the cells of a grid, in the order of their first appearance.
//
// Whether a key is new is as good as random, so the loops here choose by arithmetic and not by branches.
package keyset

import (
	"math/bits"

	"github.com/opkiln/opkiln/internal/scratch"
)

const goldenRatio = 0x9E3779B97F4A7C15

// A Set is a hash table with linear probing, or if keys have a small bound, a table of them all.
type Set struct {
	slots  []int32 // a key's number plus 1, or 0
	keys   []int64 // by the values of slots; the ends are for Number to scribble on
	count  int
	direct bool // slot 1 + key is the key's
	shift  uint
}

// New returns an empty set with room for limit keys, which are from −1 to below a bound.
func New(frame *scratch.Frame, limit int, bound int64) *Set {
	const hashedSlots, directSlots = 3, 16 // for each key: at least, and at most
	size := bits.Len(uint(hashedSlots * limit))
	s := &Set{keys: scratch.Take[int64](frame, limit+2), direct: bound <= directSlots*int64(limit), shift: uint(64 - size)}
	if s.direct {
		s.slots = scratch.Zeros[int32](frame, 1+int(bound))
	} else {
		s.slots = scratch.Zeros[int32](frame, 1<<size)
	}
	return s
}

// home returns the first slot to try. One product alone would bunch some even spacings of keys.
func home(key int64, shift uint) int {
	h := uint64(key) * goldenRatio
	return int((h ^ h>>32) * goldenRatio >> (shift & 63))
}

// Keys returns the keys by their numbers.
func (s *Set) Keys() []int64 { return s.keys[1 : 1+s.count] }

// Number adds the keys in turn, and replaces each by its number. One that is −1, or finds no room, gets −1.
func (s *Set) Number(keys []int64) {
	if s.direct {
		s.count = numberDirect(keys, s.slots, s.keys, s.count)
	} else {
		s.count = numberHashed(keys, s.slots, s.keys, s.count, s.shift)
	}
}

func numberDirect(keys []int64, slots []int32, known []int64, count int) int {
	for i, key := range keys {
		keys[i], count = claim(&slots[1+key], key, known, count)
	}
	return count
}

func numberHashed(keys []int64, slots []int32, known []int64, count int, shift uint) int {
	for i, key := range keys {
		at := home(key, shift) & (len(slots) - 1)
		for known[0] = key; known[slots[at]] != key; { // an empty slot matches too
			at = (at + 1) & (len(slots) - 1)
		}
		keys[i], count = claim(&slots[at], key, known, count)
	}
	return count
}

// claim gives an empty slot to a key if there is room. It returns the slot's number and the new count.
func claim(slot *int32, key int64, known []int64, count int) (int64, int) {
	held := int(*slot)
	fresh := (held - 1) & (count + 2 - len(known)) &^ int(key) >> 63 // all ones, or 0
	known[count+1] = key
	count -= fresh
	held |= count & fresh
	*slot = int32(held)
	return int64(held - 1), count
}

// Find returns the number of a key, or −1. It takes any key below the bound.
func (s *Set) Find(key int64) int32 {
	if s.direct {
		return s.slots[1+max(key, -1)] - 1
	}
	for at := home(key, s.shift); ; at++ {
		if slot := s.slots[at&(len(s.slots)-1)]; slot == 0 || s.keys[slot] == key {
			return slot - 1
		}
	}
}

// A Sieve has a bit set for each key of a set. It is much smaller, and rules out most other keys.
type Sieve struct {
	words []uint64
	shift uint
}

// Sieve returns the sieve of the keys so far.
func (s *Set) Sieve(frame *scratch.Frame) Sieve {
	const bitsPerKey = 16
	size := bits.Len(uint(bitsPerKey*s.count) | 63)
	sieve := Sieve{scratch.Zeros[uint64](frame, 1<<size/64), uint(64 - size)}
	for _, key := range s.Keys() {
		bit := sieve.bit(key)
		sieve.words[bit/64] |= 1 << (bit % 64)
	}
	return sieve
}

func (s Sieve) bit(key int64) uint64 { return uint64(key) * goldenRatio >> (s.shift & 63) }

// Passes is 1 if the key may be in the set, and else 0.
func (s Sieve) Passes(key int64) int {
	bit := s.bit(key)
	return int(s.words[bit/64] >> (bit % 64) & 1)
}
