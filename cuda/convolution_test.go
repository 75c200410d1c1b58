package cuda_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/cuda"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

func TestUnevenPaddingOnStandIns(t *testing.T) { padUnevenly(t, cuda.EmulateWithLibraries()) }

func TestUnevenPaddingOnTheGPU(t *testing.T) { padUnevenly(t, openGPU(t)) }

// padUnevenly takes filter gradients, whose input the device pads itself. With an offset, the code 0 is not the value 0.
func padUnevenly(t *testing.T, d *cuda.Device) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range uint64(96) {
		dtype := []tensor.DType{tensor.Float32, tensor.Float16, tensor.Int8, tensor.Int16}[seed%4]
		layout := dense.ConvLayout(seed / 4 % 2)
		p := dense.ConvParams{Layout: layout, FilterLayout: layout, Groups: 1 + random.IntN(2)}
		if dtype.IsInteger() || seed/8%2 == 0 {
			bits := 8 * min(dtype.Size(), 2)
			p.Quantization = dense.Quantization{A: numfmt.Fixed{Bits: bits, Position: -1, Offset: 3}, B: numfmt.Fixed{Bits: bits, Offset: -1}}
		}
		var x, dy []int
		for range 2 + random.IntN(2) {
			taps, stride, dilation, before, after := 1+random.IntN(3), 1+random.IntN(2), 1+random.IntN(2), random.IntN(4), random.IntN(4)
			reach := (taps-1)*dilation + 1
			size := max(reach-before-after, 1) + random.IntN(3)
			x, dy = append(x, size), append(dy, (size+before+after-reach)/stride+1)
			p.Size, p.Pad, p.Stride, p.Dilation = append(p.Size, taps), append(p.Pad, before, after), append(p.Stride, stride), append(p.Dilation, dilation)
		}
		images := func(spatial []int, channels int) *tensor.Tensor {
			shape := slices.Concat([]int{2}, spatial, []int{channels})
			if layout == dense.ChannelsFirst {
				shape = slices.Concat([]int{2, channels}, spatial)
			}
			values := tensor.Must(tensor.New(dtype, shape...))
			if err := tensor.Convert(nil, values, whole(seed, 4, shape...)); err != nil {
				t.Fatal(err)
			}
			return values
		}
		agree(t, d, fmt.Sprintf("%v %v with %+v", dtype, x, p), 0, func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
			return dense.ConvBackwardFilter(nil, nil, in[0], in[1], p)
		}, images(x, p.Groups*(1+random.IntN(3))), images(dy, 2*p.Groups))
	}
}
