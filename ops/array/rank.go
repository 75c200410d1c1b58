package array

import (
	"math"
	"math/bits"
	"slices"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A key is an integer in the order of the element for which it stands.
type key interface{ int32 | int64 }

// rank sets each id to the number of distinct values below its element of src, and returns how many there are.
func rank(c *call.Call, ids []int32, src []byte, dtype tensor.DType) int {
	switch {
	case len(ids) == 0:
		return 0
	case dtype == tensor.Int32:
		return rankKeys(c, ids, memory.Cast[int32](src))
	case dtype == tensor.Int64:
		return rankKeys(c, ids, memory.Cast[int64](src))
	case dtype == tensor.Float64:
		return rankFloats[int64](c, ids, memory.Cast[int64](src), int64(math.Float64bits(math.Inf(1))))
	case dtype == tensor.Float32:
		return rankFloats[int32](c, ids, memory.Cast[int32](src), 0x7f800000)
	case dtype == tensor.BFloat16:
		return rankFloats[int32](c, ids, memory.Cast[int16](src), 0x7f80)
	}
	return rankFloats[int32](c, ids, memory.Cast[int16](src), 0x7c00)
}

// rankFloats takes the bits of floats, and those of their infinity.
func rankFloats[K key, B int16 | int32 | int64](c *call.Call, ids []int32, src []B, infinity B) int {
	keys := scratch.Take[K](&c.Frame, len(src))
	magnitudeBits, anyNaN := infinity|(infinity-1), false
	for i, v := range src {
		magnitude, sign := v&magnitudeBits, K(int64(v)>>63)
		if keys[i] = K(magnitude) ^ sign - sign; magnitude > infinity {
			keys[i], anyNaN = K(infinity)+1, true
		}
	}
	count := rankKeys(c, ids, keys)
	if anyNaN { // they share the last rank so far
		count--
		for i, k := range keys {
			if k > K(infinity) {
				ids[i] = int32(count)
				count++
			}
		}
	}
	return count
}

func rankKeys[K key](c *call.Call, ids []int32, keys []K) int {
	chunks := work.Chunks(len(keys), unitLen)
	lows, highs := scratch.Take[K](&c.Frame, chunks), scratch.Take[K](&c.Frame, chunks)
	c.Note(work.Ranges(c.Context, len(keys), unitLen, func(lo, hi int) {
		low, high := keys[lo], keys[lo]
		for _, k := range keys[lo:hi] {
			low, high = min(low, k), max(high, k)
		}
		lows[lo/unitLen], highs[lo/unitLen] = low, high
	}))
	if c.Failed() {
		return 0
	}
	least := slices.Min(lows)
	span := uint64(slices.Max(highs)) - uint64(least)
	// Such a table takes no more memory than sorting does.
	if span < 4*uint64(len(keys)) && span < math.MaxInt32 && !c.Context.IsReference() {
		return rankByTable(c, ids, keys, least, int(span)+1)
	}
	return rankBySorting(&c.Frame, ids, keys, least, bits.Len64(span))
}

// rankByTable has an entry for every key from the least on.
func rankByTable[K key](c *call.Call, ids []int32, keys []K, least K, size int) int {
	present, ranks := scratch.Zeros[uint8](&c.Frame, size), scratch.Take[int32](&c.Frame, size)
	for _, k := range keys {
		present[k-least] = 1
	}
	count := int32(0)
	for i, one := range present {
		ranks[i] = count
		count += int32(one)
	}
	c.Note(work.Ranges(c.Context, len(keys), unitLen, func(lo, hi int) {
		ids := ids[lo:hi]
		for i, k := range keys[lo:hi] {
			ids[i] = ranks[k-least]
		}
	}))
	return int(count)
}

// rankBySorting takes keys that exceed the least by a number of so many bits.
func rankBySorting[K key](frame *scratch.Frame, ids []int32, keys []K, least K, keyBits int) int {
	items := scratch.Take[radix.Item](frame, len(keys))
	for i, k := range keys {
		items[i] = radix.NewItem(uint32(k-least), i)
	}
	items = radix.Sort(frame, items, min(max(keyBits, 1), 32))
	wide := keyBits > 32
	if wide {
		for i, it := range items {
			items[i] = radix.NewItem(uint32(uint64(keys[it.Value()]-least)>>32), it.Value())
		}
		items = radix.Sort(frame, items, keyBits-32)
	}
	id, previous := int32(0), items[0]
	for _, it := range items {
		if it.Key() != previous.Key() || wide && keys[it.Value()] != keys[previous.Value()] {
			id++
		}
		ids[it.Value()], previous = id, it
	}
	return int(id) + 1
}
