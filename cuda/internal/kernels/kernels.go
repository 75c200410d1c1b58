// Package kernels holds opkiln's GPU kernels, in the subset of Go that docs/cuda-kernels.md defines.
// They check no shapes, and take row-major arrays unless they have strides.
package kernels

import (
	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/fmath"
	"github.com/opkiln/opkiln/internal/geom"
)

// Float is a type in which kernels compute.
type Float = geom.Float

// A Fault is something wrong with the data, which the host cannot see beforehand.
type Fault int

// The faults.
const (
	BadImage Fault = iota + 1
	BadBox
	BadLevel
)

// A Report is where kernels leave a fault for the host: one word, with the item's number in its low half.
type Report struct{ Word []int64 }

func (r Report) raise(fault Fault, item int) { r.Word[0] = int64(fault)<<32 | int64(uint32(item)) }

// addScaled adds weight·values to sum.
func addScaled[T Float](sum *[gpu.MaxLanes]T, weight T, values [gpu.MaxLanes]T) {
	for l := range gpu.MaxLanes { // the compiler drops the lanes that are never stored
		sum[l] = fmath.FMA(weight, values[l], sum[l])
	}
}

// padded is LoadLanes at a pixel's offset, or zeros for a pixel of −1, which is off the map.
func padded[T Float](a gpu.Array, pixel, at, lanes int) (values [gpu.MaxLanes]T) {
	if pixel >= 0 {
		values = gpu.LoadLanes[T](a, at, lanes)
	}
	return values
}

func scaled[T Float](weight T, values [gpu.MaxLanes]T) [gpu.MaxLanes]T {
	for l := range gpu.MaxLanes {
		values[l] *= weight
	}
	return values
}

// addDot returns sum plus the dot product of the first lanes.
func addDot[T Float](sum T, a, b [gpu.MaxLanes]T, lanes int) T {
	for l := range gpu.MaxLanes {
		if l < lanes {
			sum = fmath.FMA(a[l], b[l], sum)
		}
	}
	return sum
}

// teamSum adds a value up over a team: so many neighbouring threads, a fixed power of two.
func teamSum[T Float | int32](t *gpu.Thread, value T, team int) T {
	for step := 1; step < team; step *= 2 {
		value += gpu.Shuffle(t, value, t.Lane()^step)
	}
	return value
}
