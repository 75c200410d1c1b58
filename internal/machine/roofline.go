package machine

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// A Roofline knows the two limits on a kernel's speed: float32 arithmetic, and reading memory.
// It measures each when first asked, so it needs an idle machine, and is not for concurrent use.
type Roofline struct {
	cx        *compute.Context
	flops     float64
	bandwidth map[int]float64 // by working set
}

// NewRoofline returns the Roofline for so many threads; 0 means all.
func NewRoofline(threads int) *Roofline {
	return &Roofline{cx: &compute.Context{Threads: threads}, bandwidth: map[int]float64{}}
}

// Peaks returns the operations per second, and the bytes per second for a kernel that moves so many.
func (r *Roofline) Peaks(bytes float64) (flops, bandwidth float64) {
	return r.peakFLOPs(), r.peakBandwidth(bytes)
}

func (r *Roofline) peakFLOPs() float64 {
	const calls, perCall = 32, 1 << 20 // short calls, as assembly cannot be preempted
	if r.flops == 0 {
		r.flops = r.fastest(2*calls*perCall, func(int) {
			var total float32
			for range calls {
				simd.Best.MulAdds(&total, perCall)
			}
		})
	}
	return r.flops
}

// peakBandwidth reads a working set a little smaller than the given one, so that it fits every cache that the case's does.
func (r *Roofline) peakBandwidth(bytes float64) float64 {
	const (
		smallest, largest = 16 << 10, 1 << 29 // per thread, and in all
		leastPerSample    = 16 << 20          // bytes per thread: enough to hide the start of the threads
		perCall           = 1 << 16           // floats
	)
	threads := work.Threads(r.cx)
	size := smallest
	if share := min(bytes, largest) / float64(threads); share > smallest {
		step := 1 << (bits.Len(uint(share)) - 3) // four sizes per octave
		size = int(share) / step * step
	}
	if r.bandwidth[size] == 0 {
		data := memory.Cast[float32](memory.Alloc(threads * size))
		for i := range data { // or else all pages would be the one page of zeros
			data[i] = 1
		}
		passes := work.Chunks(leastPerSample, size)
		r.bandwidth[size] = r.fastest(float64(passes*size), func(thread int) {
			var total [memory.CacheLine]float32 // on a line of its own
			for range passes {
				for piece := range slices.Chunk(data[thread*size/4:][:size/4], perCall) {
					simd.Best.Sum(&total[0], piece)
				}
			}
		})
	}
	return r.bandwidth[size]
}

// fastest returns the best rate at which all threads get through a job of the given amount each.
func (r *Roofline) fastest(amount float64, job func(thread int)) float64 {
	const patience, leastSamples = 40 * time.Millisecond, 4
	threads, best := work.Threads(r.cx), time.Duration(math.MaxInt64)
	for i, begin := 0, time.Now(); i < leastSamples || time.Since(begin) < patience; i++ {
		start := time.Now()
		_ = work.For(r.cx, threads, job) // fails only on cancellation
		best = min(best, max(time.Since(start), 1))
	}
	return float64(threads) * amount / best.Seconds()
}
