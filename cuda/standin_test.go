package cuda

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/cuda/internal/cublas"
	"github.com/opkiln/opkiln/cuda/internal/cudnn"
	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/internal/conv"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
)

// EmulateWithLibraries returns an emulated device on which the CPU's operators do what NVIDIA's libraries
// are asked to. That checks all around those calls: staging, layouts, forms and epilogues.
func EmulateWithLibraries() *Device {
	return &Device{name: "cuda:stand-in", machine: &standIn{newEmulator(), map[driver.Ptr][]byte{}}}
}

type standIn struct {
	*emulator
	live map[driver.Ptr][]byte
}

var exactly = &compute.Context{Reference: true}

func (s *standIn) alloc(size int) ([]byte, error) {
	addresses, err := s.emulator.alloc(size)
	s.live[pointer(addresses)] = addresses
	return addresses, err
}

func (s *standIn) free(addresses []byte) error {
	delete(s.live, pointer(addresses))
	return nil
}

// at returns the tensor at an address, which must lie within one allocation.
func (s *standIn) at(p driver.Ptr, alignment int, dtype tensor.DType, shape, strides []int) *tensor.Tensor {
	for start, all := range s.live {
		if p >= start && p < start+driver.Ptr(len(all)) && int(p)%alignment == 0 {
			return must(tensor.FromBytes(dtype, all[p-start:], shape, strides))
		}
	}
	panic(fmt.Sprintf("%#x is not allocated, or not aligned to %d", p, alignment))
}

func (s *standIn) multiply(p cublas.Product) {
	matrix := func(m cublas.Matrix, dtype tensor.DType, rows, cols int) *tensor.Tensor {
		strides, run := []int{m.Step, m.Leading, 1}, cols
		if m.Transposed {
			strides[1], strides[2], run = 1, m.Leading, rows
		}
		if m.Leading < run {
			panic("the leading dimension is too small")
		}
		return s.at(m.Data, dtype.Size(), dtype, []int{p.Batch, rows, cols}, strides)
	}
	widened := func(t *tensor.Tensor) *tensor.Tensor {
		wide := must(tensor.New(p.Out, t.Shape()...))
		check(tensor.Convert(nil, wide, t))
		return wide
	}
	c := matrix(p.C, p.Out, p.M, p.N)
	must(dense.BatchMatMul(exactly, c, widened(matrix(p.A, p.In, p.M, p.K)), widened(matrix(p.B, p.In, p.K, p.N)),
		dense.BatchMatMulParams{Alpha: &p.Alpha, Beta: p.Beta, C: c}))
}

func (s *standIn) transformer(key fftKey) (int, func(dst, src, workspace driver.Ptr, inverse bool) error) {
	lengths := key.lengths[3-key.rank:]
	side := func(p driver.Ptr, dtype tensor.DType) *tensor.Tensor {
		shape := slices.Concat([]int{key.batch}, lengths)
		if dtype.IsComplex() && key.in != key.out {
			shape[key.rank] = shape[key.rank]/2 + 1
		}
		return s.at(p, 2*dtype.Part().Size(), dtype, shape, nil)
	}
	return 0, func(dst, src, _ driver.Ptr, inverse bool) (err error) {
		x, y, p := side(src, key.in), side(dst, key.out), dense.FFTParams{Lengths: lengths, Inverse: inverse}
		switch {
		case memory.Overlap(x.Bytes(), y.Bytes()):
			panic("the transform is in place")
		case key.in == key.out:
			_, err = dense.FFT(exactly, y, x, p)
		case key.out.IsComplex():
			_, err = dense.FFTRealToComplex(exactly, y, x, p)
		default:
			_, err = dense.FFTComplexToReal(exactly, y, x, p)
			clear(x.Bytes()) // as cuFFT may
		}
		return err
	}
}

// convolver takes each safe form in turn, by the shape, as cuDNN's engines decide that on a GPU.
func (s *standIn) convolver(key convKey, _ *conv.Choice) (form, int, func(cudnn.Buffers) error) {
	forms := key.safeForms()
	f := forms[key.x[1]%len(forms)]
	p := key.problem(f)
	return f, 64, func(b cudnn.Buffers) (err error) {
		at := func(address driver.Ptr, shape cudnn.Shape) *tensor.Tensor {
			return s.at(address, p.Alignment, p.DType, shape.Dims, shape.Strides)
		}
		x, w, y := at(b.Input, p.Input), at(b.Filter, p.Filter), at(b.Output, p.Output)
		params := dense.ConvParams{
			Layout: dense.ChannelsFirst, FilterLayout: dense.ChannelsFirst, Stride: p.Strides, Dilation: p.Dilations,
			Groups: p.Input.Dims[1] / p.Filter.Dims[1], Scale: &p.Scale, SideScale: p.SideScale,
		}
		for i := range p.Strides {
			params.Pad = append(params.Pad, p.PadBefore[i], p.PadAfter[i])
		}
		if p.Bias {
			params.Bias = at(b.Bias, cudnn.Shape{Dims: p.Output.Dims[1:2]})
		}
		if p.SideScale != 0 {
			params.Side = at(b.Side, p.Output)
		}
		switch {
		case p.Activation != cudnn.None:
			panic("no safe form has an activation")
		case p.Kind == cudnn.BackwardFilter && !slices.Equal(p.PadBefore, p.PadAfter):
			panic("most of cuDNN's engines get a filter gradient wrong with uneven padding")
		case p.Kind == cudnn.Forward:
			_, err = dense.Conv(exactly, y, x, w, params)
		case p.Kind == cudnn.BackwardInput:
			_, err = dense.ConvBackwardInput(exactly, x, y, w, params)
		default:
			_, err = dense.ConvBackwardFilter(exactly, w, x, y, params)
		}
		return err
	}
}

func (*standIn) candidates(convKey) []conv.Candidate { return nil }
