package sim

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

const (
	scoredBytes     = 8 // of a record
	indexAt         = 4 // in a record
	recordsPerCycle = 2
)

// mergeResults holds the counts of a MrgSort that stops when a run is used up, and is nil after any other.
var mergeResults = newState[[]uint64]()

func simulateSorting() {
	simulate(sort32, ir.Sort32)
	simulate(func(c *core) { c.mergeSort(recordLayout{bytes: scoredBytes}) }, ir.MrgSort)
	simulate(func(c *core) {
		if c.result().words = *mergeResults.of(c); c.result().words == nil {
			c.fail(Uninitialised, nil, "follows no MrgSort with ifExhaustedSuspension")
		}
	}, ir.GetMrgSortResult)
}

// rank returns a number by which cmp.Compare puts greater scores first, and NaN before all.
func rank(t tensor.DType, score []byte) float64 { return -ir.Float(t, scalarAt(t, score)) }

func sort32(c *core) {
	const group = 32
	dst, scores := c.tensor(0), c.tensor(1)
	n, size := group*c.within("repeatTime", c.int(3), 0, 255), scores.elem.Size()
	from, indices := c.read(scores, run(0, n*size)), c.read(c.tensor(2), run(0, n*offsetBytes))
	to := c.write(dst, run(0, n*scoredBytes))
	if n > group { // a single repeat has read all before it writes
		c.checkApart(claim{dst, n * scoredBytes}, c.claim("src0", n), c.claim("src1", n))
	}
	type record struct {
		rank  float64
		bytes [scoredBytes]byte
	}
	for first := 0; first < n; first += group {
		var records [group]record
		for i := range records {
			r, score := &records[i], from[(first+i)*size:][:size]
			r.rank = rank(scores.elem, score)
			copy(r.bytes[:], score)
			copy(r.bytes[indexAt:], indices[(first+i)*offsetBytes:])
		}
		slices.SortStableFunc(records[:], func(a, b record) int { return cmp.Compare(a.rank, b.rank) })
		for i := range records {
			copy(to[(first+i)*scoredBytes:], records[i].bytes[:])
		}
	}
	c.spend(vectorCycles(n, recordsPerCycle))
}

// A recordLayout is the size of what is sorted, and the byte at which its score starts.
type recordLayout struct{ bytes, score int }

// readRecords needs values only for the scores of proposals, as a kernel often fills no other field.
func (c *core) readRecords(v view, l recordLayout, start, count int) []byte {
	c.checkAligned(v, l.bytes)
	c.read(v, run(start+l.score, either(l.bytes == scoredBytes, l.bytes, v.elem.Size())).times(count, l.bytes))
	return c.glance(v, run(start, count*l.bytes))[start:][:count*l.bytes]
}

func (c *core) mergeSort(l recordLayout) {
	dst, p := c.tensor(0), plain.DecodeMrgSort4Info(c.words(2))
	if p.ValidBit != 3 && p.ValidBit != 7 && p.ValidBit != 15 {
		c.fail(BadArgument, nil, "takes a validBit of 3, 7 or 15, not %d", p.ValidBit)
	}
	runs, total, regular := make([]view, bits.OnesCount(uint(p.ValidBit))), 0, p.ValidBit == 15 && !p.IfExhaustedSuspension
	for i := range runs {
		runs[i] = c.tensorIn(c.words(1)[i], fmt.Sprint("src", i+1))
		regular = regular && p.ElementLengths[i] == p.ElementLengths[0] && runs[i].addr == runs[0].addr+total
		total += c.within("length of a run", p.ElementLengths[i], 0, maxBursts) * l.bytes
	}
	if c.within("repeatTimes", p.RepeatTimes, 0, 255) > 1 && !regular {
		c.fail(BadArgument, nil, "repeats only with four runs of one length that follow each other, and without ifExhaustedSuspension")
	}
	var merged []byte
	var taken [4]uint64
	for repeat := range p.RepeatTimes {
		lists := make([][]byte, len(runs))
		for i, v := range runs {
			if p.ElementLengths[i] > 0 {
				lists[i] = c.readRecords(v, l, repeat*total, p.ElementLengths[i])
			}
		}
		merged, taken = c.merge(merged, l, lists, runs, p.IfExhaustedSuspension)
	}
	c.checkAligned(dst, l.bytes)
	copy(c.write(dst, run(0, len(merged))), merged)
	for i, v := range runs {
		c.checkApart(claim{dst, len(merged)}, claim{v, (p.RepeatTimes-1)*total + p.ElementLengths[i]*l.bytes})
	}
	*mergeResults.of(c) = either(p.IfExhaustedSuspension, taken[:], nil)
	c.spend(vectorCycles(len(merged)/l.bytes, recordsPerCycle))
}

// merge appends the records of lists in order, and counts those that it takes from each.
func (c *core) merge(out []byte, l recordLayout, lists [][]byte, runs []view, suspends bool) (_ []byte, taken [4]uint64) {
	var heads [4]float64
	for i, list := range lists {
		if len(list) > 0 {
			heads[i] = rank(runs[i].elem, list[l.score:])
		}
	}
	for {
		next := -1
		for i, list := range lists {
			if len(list) == 0 && suspends {
				return out, taken
			}
			if len(list) > 0 && (next < 0 || cmp.Less(heads[i], heads[next])) {
				next = i
			}
		}
		if next < 0 {
			return out, taken
		}
		out, lists[next] = append(out, lists[next][:l.bytes]...), lists[next][l.bytes:]
		if taken[next]++; len(lists[next]) > 0 {
			last := heads[next]
			if heads[next] = rank(runs[next].elem, lists[next][l.score:]); heads[next] < last {
				c.warn(BadArgument, nil, "needs %v in descending order, but its record %d has a greater score than the one before", runs[next], taken[next])
			}
		}
	}
}
