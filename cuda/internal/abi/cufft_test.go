package abi

import (
	"errors"
	"testing"

	"github.com/opkiln/opkiln/cuda/internal/cufft"
	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/cuda/internal/dynlib"
	"github.com/opkiln/opkiln/tensor"
)

func TestTransforms(t *testing.T) {
	substitute(t, cufft.Library, "testdata/cufft.cc")
	onHost(t, func(c *driver.Context) {
		out, err := c.AllocPinned(100)
		must(t, err)
		for want, transform := range map[string]cufft.Transform{
			"3x8 c32 c32 c32 inverse":     {Lengths: []int{8}, Batch: 3, In: tensor.Complex64, Out: tensor.Complex64},
			"1x4x6 r32 c32 c32 forward":   {Lengths: []int{4, 6}, Batch: 1, In: tensor.Float32, Out: tensor.Complex64},
			"2x3x4x5 c64 r64 c64 inverse": {Lengths: []int{3, 4, 5}, Batch: 2, In: tensor.Complex128, Out: tensor.Float64},
		} {
			p, err := cufft.NewPlan(c, transform)
			must(t, err)
			wantError(t, p.Exec(out.Device, 0, 0, true), nil, "64 bytes of workspace")
			must(t, p.Exec(out.Device, 0, 256, true), p.Destroy())
			if got := dynlib.GoString(&out.Bytes[0]); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		_, err = cufft.NewPlan(c, cufft.Transform{Lengths: []int{8}, Batch: 2000, In: tensor.Complex64, Out: tensor.Complex64})
		wantError(t, err, driver.ErrOutOfMemory, "cufftXtMakePlanMany: CUFFT_ALLOC_FAILED")
		_, err = cufft.NewPlan(c, cufft.Transform{Lengths: []int{8}, Batch: 1, In: tensor.Float32, Out: tensor.Complex128})
		wantError(t, err, errors.ErrUnsupported, "float32 to complex128")
		_, err = cufft.NewPlan(c, cufft.Transform{Batch: 1, In: tensor.Float32, Out: tensor.Complex64})
		wantError(t, err, errors.ErrUnsupported, "shape []")
		must(t, out.Free())
	})
}
