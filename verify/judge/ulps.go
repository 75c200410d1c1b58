package judge

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// ULPs sums up distances in units in the last place: how many steps lead from one value of a dtype to another.
// Both zeros are one value, two NaNs are equal, and a NaN that meets a number is left out.
type ULPs struct {
	Counts [65]int // Counts[k] of the distances have k bits
	Max    uint64
	Mean   float64
}

func (u *ULPs) total() (n int) {
	for _, count := range u.Counts {
		n += count
	}
	return n
}

func (u *ULPs) merge(v *ULPs) {
	for k, n := range v.Counts {
		u.Counts[k] += n
	}
	u.Max, u.Mean = max(u.Max, v.Max), u.Mean+(v.Mean-u.Mean)*float64(v.total())/float64(max(u.total(), 1))
}

// Histogram returns Counts up to the last that is not 0.
func (u *ULPs) Histogram() []int { return slices.Clone(u.Counts[:bits.Len64(u.Max)+1]) }

// CountULPs measures the distances between the first n scalars of two runs of a real dtype.
func CountULPs(dtype tensor.DType, b, r []byte, n int) (u ULPs) {
	switch f := dtype.Format(); {
	case bytes.Equal(b, r):
		u.Counts[0] = n
	case dtype == tensor.Float16 || dtype == tensor.BFloat16:
		u.addHalves(b[:2*n], r, infinity(f))
	case dtype == tensor.Float32:
		addFloats(&u, memory.Cast[int32](b)[:n], memory.Cast[int32](r), infinity(f))
	case dtype == tensor.Float64:
		addFloats(&u, memory.Cast[int64](b)[:n], memory.Cast[int64](r), infinity(f))
	default:
		f = cmp.Or(f, numfmt.S8)
		rank := ranking(f)
		for i := range n {
			x, isNumber := rank(f.Load(b, i))
			if y, alsoNumber := rank(f.Load(r, i)); isNumber == alsoNumber {
				u.add(max(x, y)-min(x, y), 1)
			}
		}
	}
	u.Mean /= float64(max(u.total(), 1))
	return u
}

// add takes in n equal distances. Until CountULPs returns, Mean is their sum.
func (u *ULPs) add(d uint64, n int) {
	if n > 0 {
		u.Counts[bits.Len64(d)] += n
		u.Max, u.Mean = max(u.Max, d), u.Mean+float64(d)*float64(n)
	}
}

func infinity(f numfmt.Format) uint64 { return f.Code(math.Inf(1), numfmt.Rounding{}) }

// addFloats relies on the bits of an IEEE magnitude to count its steps from zero. The signs of
// errors are random, so it does not branch on them.
func addFloats[T int16 | int32 | int64](u *ULPs, b, r []T, infinity uint64) {
	magnitude := uint64(1)<<(8*memory.SizeOf[T]()-1) - 1
	var sum, carries, most uint64
	r = r[:len(b)]
	for i := range b {
		x, y := uint64(b[i])&magnitude, uint64(r[i])&magnitude
		high, low, opposite := max(x, y), min(x, y), uint64(int64(b[i]^r[i])>>63)
		if high > infinity {
			if low > infinity {
				u.Counts[0]++
			}
			continue
		}
		d := high - low + 2*low&opposite
		u.Counts[bits.Len64(d)]++
		var carry uint64
		sum, carry = bits.Add64(sum, d, 0)
		carries, most = carries+carry, max(most, d)
	}
	u.Max, u.Mean = max(u.Max, most), u.Mean+float64(carries)*0x1p64+float64(sum)
}

// addHalves is addFloats for 16 bits. It takes four numbers at once, and tallies them together if all are less than 4 steps apart.
func (u *ULPs) addHalves(b, r []byte, infinity uint64) {
	const (
		ones   = 0x0001_0001_0001_0001
		signs  = 0x8000 * ones
		gather = 1<<56 | 1<<42 | 1<<28 | 1<<14 // brings the low two bits of each lane into the top byte
	)
	var quads [256]int
	var lanes [4][17]int // apart, so that no count waits for its neighbour's
	var sum, most uint64
	toNaN := (0x7fff - infinity) * ones
	for ; len(b) >= 8 && len(r) >= 8; b, r = b[8:], r[8:] {
		wordB, wordR := binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(r)
		x, y := wordB&^signs, wordR&^signs
		biased := (x | signs) - y
		below := ^biased & signs >> 15
		d := (biased&^signs ^ below*0x7fff) + below
		opposite, nans := (wordB^wordR)&signs, ((x+toNaN)|(y+toNaN))&signs
		switch {
		case opposite|nans|d&^(3*ones) == 0:
			quads[d*gather>>56]++
		case nans != 0:
			addFloats(u, memory.Cast[int16](b[:8]), memory.Cast[int16](r), infinity)
		default:
			d ^= (d ^ (x + y)) & (opposite >> 15 * 0xffff)
			d0, d1, d2, d3 := d&0xffff, d>>16&0xffff, d>>32&0xffff, d>>48
			lanes[0][bits.Len16(uint16(d0))]++
			lanes[1][bits.Len16(uint16(d1))]++
			lanes[2][bits.Len16(uint16(d2))]++
			lanes[3][bits.Len16(uint16(d3))]++
			sum, most = sum+d0+d1+d2+d3, max(most, max(d0, d1), max(d2, d3))
		}
	}
	for k := range lanes[0] {
		u.Counts[k] += lanes[0][k] + lanes[1][k] + lanes[2][k] + lanes[3][k]
	}
	u.Max, u.Mean = max(u.Max, most), u.Mean+float64(sum)
	addFloats(u, memory.Cast[int16](b), memory.Cast[int16](r), infinity)
	for quad, n := range quads {
		for lane := range 4 {
			u.add(uint64(quad>>(2*lane)&3), n)
		}
	}
}

// ranking numbers in order the values of an integer format, or of a float format of 8 bits at most.
func ranking(f numfmt.Format) func(code uint64) (rank uint64, isNumber bool) {
	if f.IsInteger() {
		sign := uint64(1) << (f.Bits() - 1)
		if f.Value(sign) > 0 {
			sign = 0
		}
		return func(code uint64) (uint64, bool) { return code ^ sign, true }
	}
	values := make([]float64, 1<<f.Bits())
	for code := range values {
		values[code] = f.Value(uint64(code))
	}
	sorted, ranks := slices.Compact(slices.Sorted(slices.Values(values))), make([]int, len(values))
	for code, value := range values {
		ranks[code], _ = slices.BinarySearch(sorted, value)
	}
	return func(code uint64) (uint64, bool) { return uint64(ranks[code]), !math.IsNaN(values[code]) }
}
