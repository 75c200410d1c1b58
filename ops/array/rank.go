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
		return rankFloats[int64](c, ids, memory.Cast[int64](src), 0x7ff<<52)
	case dtype == tensor.Float32:
		return rankFloats[int32](c, ids, memory.Cast[int32](src), 0xff<<23)
	case dtype == tensor.BFloat16:
		return rankFloats[int32](c, ids, memory.Cast[int16](src), 0xff<<7)
	}
	return rankFloats[int32](c, ids, memory.Cast[int16](src), 0x1f<<10)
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
	return rankBySorting(c, ids, keys, least, bits.Len64(span))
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

// rankBySorting takes keys that exceed the least by a number of so many bits. It deals them into
// buckets by the leading ones, and the threads then sort the buckets within their caches.
func rankBySorting[K key](c *call.Call, ids []int32, keys []K, least K, keyBits int) int {
	const mostBits, bucketBits = 11, 9 // bucketBits is for the size of an even share
	lead := min(max(bits.Len(uint(len(keys)))-bucketBits, 1), mostBits, keyBits)
	low, cx := keyBits-lead, c.Context
	excess := func(k K) uint64 { return uint64(k) - uint64(least) }

	bounds := scratch.Zeros[int](&c.Frame, 1<<lead+1)
	for _, k := range keys {
		bounds[excess(k)>>low]++
	}
	runningTotal(bounds)
	items := scratch.Take[radix.Item](&c.Frame, len(keys))
	for i, k := range keys { // this moves each bound from the end of its bucket to the start
		bound := &bounds[excess(k)>>low]
		*bound--
		items[*bound] = radix.NewItem(uint32(excess(k)&(1<<low-1)), i)
	}

	counts := scratch.Zeros[int](&c.Frame, len(bounds)) // of the distinct keys in the bucket before
	c.Note(work.For(cx, 1<<lead, func(b int) {
		frame := work.Frame(cx)
		defer frame.Close()
		bucket := items[bounds[b]:bounds[b+1]]
		sorted := radix.Sort(&frame, bucket, min(max(low, 1), 32))
		var wide []K
		if low > 32 {
			for i, it := range sorted {
				sorted[i] = radix.NewItem(uint32(excess(keys[it.Value()])&(1<<low-1)>>32), it.Value())
			}
			sorted, wide = radix.Sort(&frame, sorted, low-32), keys
		}
		counts[b+1] = number(bucket, sorted, wide)
	}))
	runningTotal(counts)
	c.Note(work.For(cx, 1<<lead, func(b int) {
		for _, it := range items[bounds[b]:bounds[b+1]] {
			ids[it.Value()] = int32(counts[b]) + int32(it.Key())
		}
	}))
	return counts[1<<lead]
}

// number copies sorted items to dst with their ranks for keys, and returns how many are distinct.
// If the items hold only part of each key, whole has the rest.
func number[K key](dst, sorted []radix.Item, whole []K) (count int) {
	var previous radix.Item
	for i, it := range sorted {
		if i == 0 || it.Key() != previous.Key() || whole != nil && whole[it.Value()] != whole[previous.Value()] {
			count++
		}
		dst[i], previous = radix.NewItem(uint32(count-1), it.Value()), it
	}
	return count
}

func runningTotal(counts []int) {
	for i := 1; i < len(counts); i++ {
		counts[i] += counts[i-1]
	}
}
