package vision

import (
	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A deformProduct is DeformConv in progress. A task owns some pixels of the result. For each
// slice of the filter, which stays in L2, it samples a strip of pixels into L1 and multiplies it at once.
type deformProduct[T simd.Float] struct {
	deformation[T]
	out, bias []T
	packed    []T // by group, panel, tap, input channel and the panel's output channels
	padded    int // a group's output channels, as whole vectors
	slices    []filterSlice
	tasks     int
}

// A filterSlice is some taps of whole groups, or one tap of a part of one group.
type filterSlice struct {
	taps, groups stretch
	inputs       stretch // of each group
}

func deformForward[T simd.Float](c *call.Call, dst *tensor.Tensor, in *DeformConvInputs, p *DeformConvParams) {
	f := &deformProduct[T]{deformation: newDeformation[T](c, in, p), out: call.Staging[T](c, dst, in.X, in.Offset, in.Mask, in.Weight, in.Bias)}
	if in.Bias != nil {
		f.bias = call.Values[T](c, in.Bias)
	} else {
		f.bias = scratch.Zeros[T](&c.Frame, f.Groups*f.co)
	}
	if f.channels == 0 {
		for pixel := range f.pixels {
			copy(f.out[pixel*len(f.bias):], f.bias)
		}
	} else {
		c.Note(f.pack(&c.Frame, call.Values[T](c, in.Weight)))
		f.slice(&c.Frame)
		// No sum depends on which task has a pixel, so the threads can get equal shares.
		const taskPixels, leastWork = 240, 1 << 18
		threads := min(work.Threads(f.cx), work.Chunks(f.pixels, simd.TileRows), work.Chunks(f.pixels*len(f.packed), leastWork))
		f.tasks = work.Chunks(f.pixels, threads*taskPixels) * threads
		c.Note(work.Run(f.cx, f.tasks, f))
	}
	call.Flush(c, dst, f.out)
}

// panel returns the packed filter of a group's output channels from col on, how many it has, and the length of its rows.
func (f *deformProduct[T]) panel(group, col int) (values []T, cols, width int) {
	depth := f.taps * f.ci
	width = min(f.kernels.Panel, f.padded-col)
	return f.packed[(group*f.padded+col)*depth:][:width*depth], min(width, f.co-col), width
}

func (f *deformProduct[T]) pack(frame *scratch.Frame, weight []T) error {
	const chunkValues = 1 << 15
	depth, panels := f.taps*f.ci, work.Chunks(f.co, f.kernels.Panel)
	f.padded = work.Chunks(f.co, f.kernels.Lanes) * f.kernels.Lanes
	f.packed = scratch.Take[T](frame, f.Groups*f.padded*depth)
	return work.Ranges(f.cx, f.Groups*panels, work.Chunks(chunkValues, depth*f.kernels.Panel), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			group, col := i/panels, i%panels*f.kernels.Panel
			values, cols, width := f.panel(group, col)
			gemm.PackPanel(values, width, weight[(group*f.co+col)*depth:], 1, depth, depth, cols)
		}
	})
}

func (f *deformProduct[T]) slice(frame *scratch.Frame) {
	const sliceValues, leastDepth, mostDepth = 1 << 16, 64, 512
	depth := min(max(sliceValues/f.co, leastDepth), mostDepth)
	whole := max(1, depth/f.ci)
	byGroups, byInputs, byTaps := work.Chunks(f.Groups, whole), work.Chunks(f.ci, depth), work.Chunks(f.taps, whole)
	f.slices = scratch.Take[filterSlice](frame, byGroups*byInputs*byTaps)
	for i := range f.slices {
		f.slices[i] = filterSlice{
			taps:   evenPart(f.taps, 1, byTaps, i%byTaps),
			inputs: evenPart(f.ci, f.kernels.Lanes, byInputs, i/byTaps%byInputs),
			groups: evenPart(f.Groups, 1, byGroups, i/byTaps/byInputs),
		}
	}
}

// Chunk does a task.
func (f *deformProduct[T]) Chunk(n int) {
	frame := work.Frame(f.cx)
	defer frame.Close()
	pixels, most := evenPart(f.pixels, simd.TileRows, f.tasks, n), simd.TileRows*min(f.taps, f.slices[0].taps.count+1)
	room, columns := newCornerList[T](&frame, most), scratch.Take[T](&frame, most*f.channels)
	offsets, ahead := scratch.Take[int](&frame, most), &scratch.Zeros[[4]uintptr](&frame, 1)[0]
	strips := work.Chunks(pixels.count, simd.TileRows)
	for i := 0; i < len(f.slices) && f.cx.Err() == nil; i++ {
		s, next := &f.slices[i], &f.slices[(i+1)%len(f.slices)]
		channels := stretch{s.groups.first*f.ci + s.inputs.first, (s.groups.count-1)*f.ci + s.inputs.count}
		for at := range simd.TileRows * s.taps.count {
			offsets[at] = (at%simd.TileRows*s.taps.count + at/simd.TileRows) * f.channels
		}
		share := work.Chunks(next.taps.count*next.inputs.count, strips)
		for j := range strips {
			strip := stretch{pixels.first + j*simd.TileRows, min(simd.TileRows, pixels.count-j*simd.TileRows)}
			f.sample(columns, &room, strip, s.taps, channels)
			f.multiply(strip, s, columns, offsets[:simd.TileRows*s.taps.count], ahead, stretch{f.term(next) + j*share, share})
		}
	}
}

// term returns the first row of a slice in each of its panels.
func (f *deformProduct[T]) term(s *filterSlice) int { return s.taps.first*f.ci + s.inputs.first }

// multiply adds a slice to a strip of the result. Meanwhile the kernels fetch some later rows of their panels.
func (f *deformProduct[T]) multiply(strip stretch, s *filterSlice, columns []T, offsets []int, ahead *[4]uintptr, later stretch) {
	outputs, term, size := len(f.bias), f.term(s), memory.SizeOf[T]()
	for group := s.groups.first; group < s.groups.end(); group++ {
		for col := 0; col < f.co; col += f.kernels.Panel {
			values, cols, width := f.panel(group, col)
			out := f.out[strip.first*outputs+group*f.co+col:]
			init, initStride := out, outputs
			if term == 0 {
				init, initStride = f.bias[group*f.co+col:], 0
			}
			if len(f.slices) > 1 {
				ahead[0] = memory.Address(values) + uintptr(later.first*width*size)
				ahead[1] = ahead[0] + uintptr(later.count*width*size)
			}
			f.kernels.Indirect[strip.count-1][width/f.kernels.Lanes-1](out, outputs, columns[group*f.ci+s.inputs.first:], nil,
				offsets, s.inputs.count, values[term*width:], cols, 1, init, initStride, nil, ahead)
		}
	}
}
