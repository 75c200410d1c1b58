package array

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

func (s *scattering) apply(c *call.Call, updates *tensor.Tensor) {
	formula := simd.Add
	if s.mode == ScatterMultiply {
		formula = simd.Mul
	}
	switch {
	case c.Failed():
	case s.mode == ScatterReplace:
		s.replace(c, call.Bytes(c, updates))
	case s.dtype == tensor.Int32:
		accumulate(c, s, updates, simd.Best.Int32Map[formula])
	case s.dtype == tensor.Int64:
		accumulate[int64](c, s, updates, nil)
	case c.Wide(s.dtype):
		accumulate(c, s, updates, simd.Best.F64.Map[formula])
	default:
		accumulate(c, s, updates, simd.Best.F32.Map[formula])
	}
}

// starts returns the element at which each update starts.
func (s *scattering) starts(c *call.Call) []int {
	starts := scratch.Take[int](&c.Frame, len(s.targets))
	for i := range starts {
		starts[i] = i * s.run
	}
	return starts
}

func (s *scattering) replace(c *call.Call, updates []byte) {
	eachBlock(c, s, s.starts(c), func(b block[int]) {
		if s.zeros {
			clear(b.raw)
		}
		size := s.dtype.Size()
		for _, share := range b.shares[:b.count] {
			for i, start := range share.values {
				copy(b.raw[int(share.rows[i])*b.width*size:][:b.width*size], updates[(start+b.column)*size:])
			}
		}
	})
}

// accumulate computes in T. The kernel, if there is one, adds or multiplies.
func accumulate[T tensor.Working](c *call.Call, s *scattering, updates *tensor.Tensor, kernel simd.Map[T, T]) {
	const vectorRun = 16 // the length from which an update is worth a vector kernel
	cx := c.Context
	switch {
	case s.run == 1:
		eachBlock(c, s, call.Values[T](c, updates), func(b block[T]) {
			sums := openSums[T](cx, s, b.raw)
			defer sums.close()
			for _, share := range b.shares[:b.count] {
				combineElements(s.mode, sums.values, share)
			}
		})
	case s.run < vectorRun || kernel == nil:
		values := call.Values[T](c, updates)
		eachBlock(c, s, s.starts(c), func(b block[int]) {
			sums := openSums[T](cx, s, b.raw)
			defer sums.close()
			for _, share := range b.shares[:b.count] {
				combineRows(s.mode, sums.values, values[b.column:], share, b.width)
			}
		})
	default:
		raw := call.Bytes(c, updates)
		eachBlock(c, s, s.starts(c), func(b block[int]) {
			sums := openSums[T](cx, s, b.raw)
			defer sums.close()
			sums.combineByKernel(kernel, raw[b.column*s.dtype.Size():], &b)
		})
	}
}

// blockSums holds the elements of a block as values of type T, until it is closed.
type blockSums[T tensor.Working] struct {
	*scattering
	frame  scratch.Frame
	raw    []byte
	values []T
}

func openSums[T tensor.Working](cx *compute.Context, s *scattering, raw []byte) blockSums[T] {
	sums := blockSums[T]{s, work.Frame(cx), raw, memory.Cast[T](raw)}
	if sums.converts() {
		sums.values = scratch.Take[T](&sums.frame, len(raw)/s.dtype.Size())
	}
	if s.zeros {
		clear(sums.values)
	} else if sums.converts() {
		tensor.Decode(sums.values, s.dtype, raw)
	}
	return sums
}

func (s *blockSums[T]) converts() bool { return s.dtype != tensor.DTypeOf[T]() }

func (s *blockSums[T]) close() {
	if s.converts() {
		tensor.Encode(s.raw, s.dtype, s.values)
	}
	s.frame.Close()
}

// combineByKernel first collects a few updates. Their misses then overlap, and one call converts them all.
func (s *blockSums[T]) combineByKernel(kernel simd.Map[T, T], updates []byte, b *block[int]) {
	const batchLen = 2048
	factors := &scratch.Take[[3]T](&s.frame, 1)[0]
	if *factors = [3]T{1, 1}; s.mode == ScatterSubtract {
		factors[1] = -1
	}
	size, batch := s.dtype.Size(), max(batchLen/b.width, 1)
	collected := scratch.Take[byte](&s.frame, batch*b.width*size)
	values, converts := memory.Cast[T](collected), s.converts()
	if converts {
		values = scratch.Take[T](&s.frame, batch*b.width)
	}
	for _, share := range b.shares[:b.count] {
		for lo := 0; lo < len(share.rows); lo += batch {
			rows := share.rows[lo:min(lo+batch, len(share.rows))]
			strided.Pick(collected, updates, size, share.values[lo:][:len(rows)], b.width*size)
			if converts {
				tensor.Decode(values[:len(rows)*b.width], s.dtype, collected)
			}
			for i, row := range rows {
				y := s.values[int(row)*b.width:][:b.width]
				kernel(y, y, values[i*b.width:], nil, factors)
			}
		}
	}
}

// combineElements has a short loop, so that many of its misses overlap. Inside its caller, it would run out of registers.
//
//go:noinline
func combineElements[T tensor.Working](mode ScatterMode, y []T, updates share[T]) {
	for i, at := range updates.rows[:len(updates.values)] {
		y[at] = combined(mode, y[at], updates.values[i])
	}
}

func combineRows[T tensor.Working](mode ScatterMode, y, values []T, updates share[int], width int) {
	for i, start := range updates.values {
		row := y[int(updates.rows[i])*width:][:width]
		for j, u := range values[start:][:width] {
			row[j] = combined(mode, row[j], u)
		}
	}
}

func combined[T tensor.Working](mode ScatterMode, y, u T) T {
	switch mode {
	case ScatterAdd:
		return y + u
	case ScatterSubtract:
		return y - u
	default:
		return y * u
	}
}
