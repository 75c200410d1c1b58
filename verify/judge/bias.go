package judge

import (
	"math"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
)

// minPairs is the least number of distinct differing pairs for which DIFF4 is measured.
const minPairs = 100

// A pair is a result and a baseline that differ, so the zero pair can mark an empty slot.
type pair[T float32 | float64] struct{ r, b T }

// hash mixes the pair into the high bits, alike for both zeros.
func (p pair[T]) hash() uint64 {
	const signless, golden = 1, 0x9e3779b97f4a7c15
	r, b := math.Float64bits(float64(p.r))<<signless, math.Float64bits(float64(p.b))<<signless
	hi, lo := bits.Mul64(r^golden, b^0xbf58476d1ce4e5b9)
	return (hi ^ lo) * golden
}

// bias returns DIFF4 for one part.
func (c *comparison) bias(s *survey, part int) (float64, error) {
	if s.deviation[part].MaxD == 0 {
		return Skipped, nil
	}
	var distinct, below atomic.Int64
	err := c.eachPiece(func() error {
		if !fitsFloat32(c.Baseline.DType().Part()) || !fitsFloat32(c.Result.DType().Part()) {
			return countPairs[float64](c, s, part, &distinct, &below)
		}
		return countPairs[float32](c, s, part, &distinct, &below)
	})
	if distinct.Load() < minPairs {
		return Skipped, err
	}
	return float64(below.Load()) / float64(distinct.Load()), err
}

func fitsFloat32(d tensor.DType) bool { return d.Size() < 4 || d == tensor.Float32 }

// countPairs deals the differing pairs into buckets by their hash, and then counts each bucket's
// distinct pairs in a table of its own. Unlike one large set, those tables stay in the cache.
func countPairs[T float32 | float64](c *comparison, s *survey, part int, distinct, below *atomic.Int64) error {
	bucketBits := min(bits.Len(uint((c.scalars-1)/chunkLen)), 8)
	chunks, err := eachChunk(c, func(buckets *[][]pair[T], k *block) {
		if *buckets == nil {
			*buckets = make([][]pair[T], 1<<bucketBits)
		}
		if s.nonFinite > 0 {
			c.scrub(k)
		}
		for i := part; i < len(k.b); i += c.parts {
			if k.r[i] != k.b[i] {
				p := pair[T]{T(k.r[i]), T(k.b[i])}
				bucket := &(*buckets)[p.hash()>>(64-bucketBits)]
				if *bucket == nil { // room for an even share and a little more, so that it seldom grows
					*bucket = make([]pair[T], 0, min(c.scalars, chunkLen)/c.parts>>bucketBits*9/8)
				}
				*bucket = append(*bucket, p)
			}
		}
	})
	if err != nil {
		return err
	}
	sets := sync.Pool{New: func() any { return new(pairSet[T]) }}
	return work.For(c.cx, 1<<bucketBits, func(bucket int) {
		n := 0
		for _, buckets := range chunks {
			n += len(buckets[bucket])
		}
		set := sets.Get().(*pairSet[T])
		defer sets.Put(set)
		set.reset(n)
		for _, buckets := range chunks {
			for _, p := range buckets[bucket] {
				set.add(p, p.hash()<<bucketBits)
			}
		}
		distinct.Add(set.distinct)
		below.Add(set.below)
	})
}

// A pairSet is an open-addressed hash set that counts its members.
type pairSet[T float32 | float64] struct {
	slots           []pair[T]
	shift           int
	distinct, below int64
}

// reset empties the set and makes room for n pairs, at most half full.
func (s *pairSet[T]) reset(n int) {
	order := bits.Len(uint(2 * n))
	*s = pairSet[T]{slots: append(s.slots[:0], make([]pair[T], 1<<order)...), shift: 64 - order}
}

func (s *pairSet[T]) add(p pair[T], hash uint64) {
	for i := int(hash >> s.shift); s.slots[i] != p; i = (i + 1) & (len(s.slots) - 1) {
		if slot := &s.slots[i]; slot.r == slot.b {
			*slot = p
			s.distinct++
			if p.r < p.b {
				s.below++
			}
			return
		}
	}
}
