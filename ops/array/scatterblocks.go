package array

import (
	"math/bits"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

const (
	scatterBlock = 1 << 15 // about so many elements of the result are finished at a time, in the cache
	vectorRun    = 16      // the length from which an update is worth a vector kernel
	sparseShare  = 256     // with an update to fewer than one element in so many, sorting them costs less than a pass over all
)

// A scattering applies updates to the rows of a row-major array, block by block.
type scattering struct {
	mode    ScatterMode
	dtype   tensor.DType
	y       []byte
	zeros   bool  // y has yet to be cleared
	run     int   // elements in a row
	targets []int // the row of each update
}

// A block is some whole rows, or a strip of one long row, with the updates that fall in it.
type block struct {
	raw                []byte
	row, column, width int
	updates            []int // in order
}

// eachBlock visits the blocks that have updates, on any thread, and clears the others if need be.
func (s *scattering) eachBlock(c *call.Call, visit func(b block)) {
	size, run, y, zeros := s.dtype.Size(), s.run, s.y, s.zeros
	rows, strips := len(y)/size/run, work.Chunks(run, scatterBlock)
	shift := max(bits.Len(uint(scatterBlock/run))-1, 0) // a group has 2^shift rows
	updates, starts := groupTargets(&c.Frame, s.targets, work.Chunks(rows, 1<<shift), shift)
	c.Note(work.For(c.Context, (len(starts)-1)*strips, func(i int) {
		group := i / strips
		b := block{row: group << shift, column: i % strips * scatterBlock, updates: updates[starts[group]:starts[group+1]]}
		b.width = min(scatterBlock, run-b.column)
		b.raw = y[(b.row*run+b.column)*size:][:min(1<<shift, rows-b.row)*b.width*size]
		if len(b.updates) > 0 {
			visit(b)
		} else if zeros {
			clear(b.raw)
		}
	}))
}

// groupTargets sorts the updates that have a target by its leading bits, and says where each group starts.
func groupTargets(frame *scratch.Frame, targets []int, groups, shift int) (updates, starts []int) {
	shift &= bits.UintSize - 1
	next := scratch.Zeros[int](frame, groups+3) // nowhere is group −1
	for _, row := range targets {
		next[row>>shift+3]++
	}
	runningTotal(next)
	updates = scratch.Take[int](frame, len(targets))
	for i, row := range targets { // this moves each bound from the start of its group to the end
		at := &next[row>>shift+2]
		updates[*at] = i
		*at++
	}
	return updates, next[1 : groups+2]
}

func (s scattering) replace(c *call.Call, updates []byte) {
	size := s.dtype.Size()
	s.eachBlock(c, func(b block) {
		if s.zeros {
			clear(b.raw)
		}
		for _, i := range b.updates {
			copy(b.raw[(s.targets[i]-b.row)*b.width*size:][:b.width*size], updates[(i*s.run+b.column)*size:])
		}
	})
}

// accumulate computes in T. The kernel, if there is one, adds or multiplies.
func accumulate[T tensor.Working](c *call.Call, s scattering, updates *tensor.Tensor, kernel simd.Map[T, T]) {
	if s.run == 1 && len(s.targets) > len(s.y)/s.dtype.Size()/sparseShare {
		accumulateElements[T](c, &s, updates)
		return
	}
	cx, converts, byRuns := c.Context, s.dtype != tensor.DTypeOf[T](), kernel != nil && s.run >= vectorRun
	source := reader[T]{dtype: s.dtype}
	if converts && byRuns {
		source.src, source.decode = call.Bytes(c, updates), tensor.Decode[T]
	} else {
		source.src = memory.Cast[byte](call.Values[T](c, updates))
	}
	s.eachBlock(c, func(b block) {
		frame, source := work.Frame(cx), source
		defer frame.Close()
		var y []T
		if converts {
			y = scratch.Take[T](&frame, len(b.raw)/s.dtype.Size())
		} else {
			y = memory.Cast[T](b.raw)
		}
		if s.zeros {
			clear(y)
		} else if converts {
			tensor.Decode(y, s.dtype, b.raw)
		}
		if byRuns {
			buffer, factors := source.buffer(&frame, b.width), &scratch.Take[[3]T](&frame, 1)[0]
			if *factors = [3]T{1, 1}; s.mode == ScatterSubtract {
				factors[1] = -1
			}
			for _, i := range b.updates {
				row := y[(s.targets[i]-b.row)*b.width:][:b.width]
				update, _ := source.block(buffer, i*s.run+b.column, b.width, 1, b.width)
				kernel(row, row, update, nil, factors)
			}
		} else {
			combine(s.mode, y, memory.Cast[T](source.src), s.targets, s.run, b)
		}
		if converts {
			tensor.Encode(b.raw, s.dtype, y)
		}
	})
}

// accumulateElements applies single elements as they come. Its loop is short, so that many of its misses overlap.
func accumulateElements[T tensor.Working](c *call.Call, s *scattering, updates *tensor.Tensor) {
	whole := tensor.Must(tensor.FromBytes(s.dtype, s.y, []int{len(s.y) / s.dtype.Size()}, nil))
	var y []T
	if s.zeros {
		zeroed := call.Staging[T](c, whole)
		c.Note(work.Ranges(c.Context, len(zeroed), scatterBlock, func(lo, hi int) { clear(zeroed[lo:hi]) }))
		y = zeroed
	} else {
		y = call.Values[T](c, whole)
	}
	values := call.Values[T](c, updates)
	for lo := 0; lo < len(values) && !c.Failed(); lo += unitLen {
		combineElements(s.mode, y, values[lo:min(lo+unitLen, len(values))], s.targets[lo:])
		c.Note(c.Context.Err())
	}
	call.Flush(c, whole, y)
}

// combineElements stays apart from its caller, whose variables would crowd its own out of the registers.
//
//go:noinline
func combineElements[T tensor.Working](mode ScatterMode, y, updates []T, targets []int) {
	for i, at := range targets[:len(updates)] {
		if uint(at) < uint(len(y)) { // it may be nowhere
			y[at] = combined(mode, y[at], updates[i])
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

// combine applies a block's updates one element at a time.
func combine[T tensor.Working](mode ScatterMode, y, updates []T, targets []int, run int, b block) {
	for _, i := range b.updates {
		row := y[(targets[i]-b.row)*b.width:][:b.width]
		for j, u := range updates[i*run+b.column:][:len(row)] {
			row[j] = combined(mode, row[j], u)
		}
	}
}
