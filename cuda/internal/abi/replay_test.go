package abi

import (
	"errors"
	"testing"

	"github.com/opkiln/opkiln/cuda"
	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
)

// describedDevice makes tensors on a device with describeGPU's cuDNN, which cannot launch our kernels.
func describedDevice(t *testing.T) (on func(dtype tensor.DType, shape ...int) *tensor.Tensor) {
	t.Helper()
	describeGPU(t)
	substitute(t, driver.Library, "testdata/driver.cc")
	d, err := cuda.Open(0)
	must(t, err)
	t.Cleanup(func() { must(t, d.Close()) })
	return func(dtype tensor.DType, shape ...int) *tensor.Tensor {
		return tensor.Must(tensor.NewOn(d, dtype, shape...))
	}
}

func TestAConfigOfXLAsReplays(t *testing.T) {
	on := describedDevice(t)
	replay := func(text string) error {
		config, err := dense.ParseConvConfig(text)
		must(t, err)
		_, err = dense.Conv(nil, nil, on(tensor.Float32, 1, 32, 32, 1), on(tensor.Float32, 8, 3, 3, 1), dense.ConvParams{Pad: []int{1, 1, 1, 1}, Config: &config})
		return err
	}
	must(t, replay(`{"algo_id":"28","tuning_knobs":{"3":"0","2":"3"},"workspace_size":"0"}`)) // XLA's choice for this convolution
	must(t, replay("eng28{k2=3,k3=0,k45=1}"))                                                 // XLA too ignores a knob that the engine lacks
	wantError(t, replay("eng9999{}"), errors.ErrUnsupported, "here they are Host, sm_")
	wantError(t, replay("eng28{k2=77}"), errors.ErrUnsupported, "eng28{k2=77}")
	wantError(t, replay("eng28{k1000=2}"), errors.ErrUnsupported, "knob 1000 cannot be 2")
}

// TestListedConfigsReplay keeps to those whose graph has the whole epilogue, as XLA's has.
func TestListedConfigsReplay(t *testing.T) {
	on := describedDevice(t)
	x, w := on(tensor.Float16, 2, 14, 14, 32), on(tensor.Float16, 64, 3, 3, 32)
	p := dense.ConvParams{Bias: on(tensor.Float16, 64), Side: on(tensor.Float16, 2, 12, 12, 64), SideScale: 0.5, Activation: dense.ConvRelu}
	algorithms, err := dense.ConvAlgorithms(nil, dense.ConvForward, nil, x, w, p)
	must(t, err)
	replayed := 0
	for _, a := range algorithms {
		if p.Config = &a.Config; a.Config.Knobs[1000] != 0 {
			continue
		}
		if _, err := dense.Conv(nil, nil, x, w, p); (err != nil) != (a.Declined != "") {
			t.Errorf("%v was listed with %q, and gave %v", a.Config, a.Declined, err)
		} else if err == nil {
			replayed++
		}
	}
	if replayed < 10 {
		t.Errorf("%d of %d configs replayed", replayed, len(algorithms))
	}
}
