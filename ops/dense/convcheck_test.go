package dense_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
)

func TestConvRefusesBadArguments(t *testing.T) {
	type params = dense.ConvParams
	zeros := func(shape ...int) *tensor.Tensor { return tensor.Must(tensor.New(tensor.Float32, shape...)) }
	x, w, y := zeros(1, 5, 5, 4), zeros(6, 3, 3, 4), zeros(1, 3, 3, 6)
	for want, p := range map[string]params{
		"Layout: want a known":           {Layout: 3},
		"FilterLayout: want a known":     {FilterLayout: 3},
		"Pad: want 4 values from 0":      {Pad: []int{1, 1}},
		"got [0 0 0 -1]":                 {Pad: []int{0, 0, 0, -1}},
		"Stride: want 2 values from 1":   {Stride: []int{1, 0}},
		"Dilation: want 2 values from 1": {Dilation: []int{1, math.MaxInt}},
		"Groups: want 1 or more":         {Groups: -1},
		"Groups: want a divisor":         {Groups: 4},
		"w: want 2 input channels":       {Groups: 2},
		"w: want 1 to 2 taps":            {Dilation: []int{1, 3}},
		"Bias: want 6 elements":          {Bias: zeros(4)},
		"Side: want a tensor":            {SideScale: 1},
		"Side: want shape [1 3 3 6]":     {SideScale: 1, Side: x},
		"Activation: want a known":       {Activation: 9},
		"ActivationX: want a value":      {Activation: dense.ConvReluX},
		"ActivationX: want a number":     {Activation: dense.ConvLeakyRelu, ActivationX: new(math.NaN())},
		"ActivationX: want a bound":      {Activation: dense.ConvBandPass, ActivationX: new(-1.0)},
		"Config: want a valid config":    {Config: &dense.ConvConfig{Algorithm: -2}},
	} {
		_, err := dense.Conv(nil, nil, x, w, p)
		tensortest.Refused(t, err, "dense.Conv:", want)
		_, err = dense.ConvAlgorithms(nil, dense.ConvForward, nil, x, w, p)
		tensortest.Refused(t, err, want)
	}
	errOf := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"x: want a tensor":          errOf(dense.Conv(nil, nil, nil, w, params{})),
		"x: want rank 4 or 5":       errOf(dense.Conv(nil, nil, zeros(5, 5), w, params{})),
		"w: want rank 4":            errOf(dense.Conv(nil, nil, x, zeros(6, 3, 4), params{})),
		"w: want dtype float32":     errOf(dense.Conv(nil, nil, x, tensor.Must(tensor.New(tensor.Float16, 6, 3, 3, 4)), params{})),
		"dst: want shape [1 3 3 6]": errOf(dense.Conv(nil, x, x, w, params{})),
		"dst: want rank 4":          errOf(dense.ConvBackwardInput(nil, zeros(3), y, w, params{Layout: dense.ChannelsFirst})),
		"Size: want the result's 2": errOf(dense.ConvBackwardInput(nil, nil, y, w, params{})),
		"dy: want shape [1 4 3 6]":  errOf(dense.ConvBackwardInput(nil, nil, y, w, params{Size: []int{6, 5}})),
		"Bias: want none":           errOf(dense.ConvBackwardInput(nil, x, y, w, params{Bias: zeros(6)})),
		"SideScale: want 0":         errOf(dense.ConvBackwardFilter(nil, w, x, y, params{SideScale: 1, Side: w})),
		"Activation: want none":     errOf(dense.ConvBackwardFilter(nil, w, x, y, params{Activation: dense.ConvRelu})),
		"dst: want 1 to 5 taps":     errOf(dense.ConvBackwardFilter(nil, nil, x, y, params{Size: []int{6, 3}})),
		"Groups: want a divisor":    errOf(dense.ConvBackwardInput(nil, x, y, w, params{Groups: math.MaxInt})),
		"kind: want a known":        errOf(dense.ConvAlgorithms(nil, 3, nil, x, w, params{})),
	} {
		tensortest.Refused(t, err, want)
	}
}

func TestConvDeclinesAConfigThatCannotRun(t *testing.T) {
	c := layer(tensortest.NewRand(1), 1, 6, 4, 4, 3, 2, 1)
	for text, want := range map[string]string{
		"eng28{k2=3}": "eng0 to eng6, not eng28", "eng0{k2=3}": "has no knob k2", "eng0{k0=7}": "one of [160 640 1280] for k0",
		"eng1{}": "one tap", "eng2{}": "one input channel", "eng4{}": "a stride of 1", "eng5{}": "only the filter's gradient",
	} {
		config, err := dense.ParseConvConfig(text)
		if err != nil {
			t.Fatal(err)
		}
		c.Config = &config
		if _, err = c.call(nil, dense.ConvForward); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s gave %v", text, err)
		}
		tensortest.Refused(t, err, want)
		expectConv(t, tensor.Must(c.call(&compute.Context{Reference: true}, dense.ConvForward)), c.want(dense.ConvForward))
	}
}

func TestTheFirstConvAlgorithmIsTheDefault(t *testing.T) {
	r := tensortest.NewRand(1)
	for want, c := range map[int64]*convCase{
		0: layer(r, 1, 20, 3, 32, 7, 2, 1), 2: layer(r, 1, 20, 32, 32, 3, 1, 32), 3: layer(r, 1, 10, 128, 128, 3, 1, 1), 4: layer(r, 1, 28, 128, 128, 3, 1, 1),
	} {
		list, err := dense.ConvAlgorithms(nil, dense.ConvForward, nil, c.x, c.w, c.ConvParams)
		if err != nil {
			t.Fatal(err)
		}
		first := list[0].Config
		if first.Algorithm != want || first.Workspace < int64(4*c.w.Len()) || !slices.Equal(first.ResultLayout, []int{3, 2, 1, 0}) {
			t.Errorf("%v: the first is %s, want eng%d", c, first.MLIR(), want)
		}
		untuned := tensortest.Values(tensor.Must(c.call(nil, dense.ConvForward)))
		if c.Config = &first; !slices.Equal(tensortest.Values(tensor.Must(c.call(nil, dense.ConvForward))), untuned) {
			t.Errorf("%v has other bits than the default", c)
		}
	}
}
