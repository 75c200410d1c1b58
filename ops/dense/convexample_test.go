package dense_test

import (
	"fmt"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
)

func ExampleConv() {
	image := tensor.Must(tensor.Of([]float32{1, 2, 4, 8, 7, 3}, 1, 2, 3, 1))
	rise := tensor.Must(tensor.Of([]float32{-1, 1}, 1, 1, 2, 1))
	edges, err := dense.Conv(nil, nil, image, rise, dense.ConvParams{Pad: []int{0, 0, 1, 0}, Activation: dense.ConvRelu})
	fmt.Println(edges, tensor.Data[float32](edges), err)
	// Output: float32[1 2 3 1] [1 1 2 8 0 0] <nil>
}

func ExampleConvPlan() {
	filter := tensor.Must(tensor.Of([]float32{1, 10}, 1, 2, 1, 1))
	params := dense.ConvParams{Layout: dense.ChannelsFirst, FilterLayout: dense.ChannelsFirst, Plan: new(dense.ConvPlan)}
	for _, frame := range [][]float32{{1, 2, 3, 4}, {5, 6, 7, 8}} { // the filter is packed once
		y := tensor.Must(dense.Conv(nil, nil, tensor.Must(tensor.Of(frame, 1, 2, 1, 2)), filter, params))
		fmt.Println(tensor.Data[float32](y))
	}
	// Output:
	// [31 42]
	// [75 86]
}

func ExampleConvBackwardInput() {
	dy := tensor.Must(tensor.Of([]float32{1, 10}, 1, 1, 2, 1))
	w := tensor.Must(tensor.Of([]float32{1, 2, 3}, 1, 1, 3, 1))
	dx, err := dense.ConvBackwardInput(nil, nil, dy, w, dense.ConvParams{Stride: []int{1, 2}, Size: []int{1, 6}})
	fmt.Println(tensor.Data[float32](dx), err)
	// Output: [1 2 13 20 30 0] <nil>
}

func ExampleConvBackwardFilter() {
	x := tensor.Must(tensor.Of([]float32{1, 2, 3}, 1, 1, 3, 1))
	dy := tensor.Must(tensor.Of([]float32{1, 10}, 1, 1, 2, 1))
	dw, err := dense.ConvBackwardFilter(nil, nil, x, dy, dense.ConvParams{Size: []int{1, 2}})
	fmt.Println(tensor.Data[float32](dw), err)
	// Output: [21 32] <nil>
}

func ExampleConvAlgorithms() {
	x, w := tensor.Must(tensor.New(tensor.Float32, 8, 56, 56, 128)), tensor.Must(tensor.New(tensor.Float32, 128, 3, 3, 128))
	algorithms, err := dense.ConvAlgorithms(nil, dense.ConvForward, nil, x, w, dense.ConvParams{})
	if err != nil {
		panic(err)
	}
	fmt.Println(algorithms[0].Config, "is", algorithms[0].Name)
	// Output: eng4{k0=48,k1=128} is Winograd F(4,3), tiles 48, depth 128
}

// A convLayer is square: the side of its input, its channels, and its filter's side.
type convLayer struct{ side, ci, co, taps, stride, groups int }

func resNet50() []convLayer {
	layers := []convLayer{{224, 3, 64, 7, 2, 1}, {56, 64, 64, 1, 1, 1}}
	for side, width := 56, 64; width <= 512; side, width = side/2, 2*width {
		if width > 64 {
			layers = append(layers, convLayer{2 * side, 2 * width, width, 1, 1, 1},
				convLayer{2 * side, width, width, 3, 2, 1}, convLayer{2 * side, 2 * width, 4 * width, 1, 2, 1})
		}
		layers = append(layers, convLayer{side, 4 * width, width, 1, 1, 1}, convLayer{side, width, width, 3, 1, 1}, convLayer{side, width, 4 * width, 1, 1, 1})
	}
	return layers
}

func mobileNetV2() []convLayer {
	layers := []convLayer{{224, 3, 32, 3, 2, 1}, {112, 32, 32, 3, 1, 32}, {112, 32, 16, 1, 1, 1}}
	side, ci := 112, 16
	for _, stage := range []struct{ co, stride int }{{24, 2}, {32, 2}, {64, 2}, {96, 1}, {160, 2}, {320, 1}} {
		wide := 6 * ci
		layers = append(layers, convLayer{side, ci, wide, 1, 1, 1}, convLayer{side, wide, wide, 3, stage.stride, wide},
			convLayer{side / stage.stride, wide, stage.co, 1, 1, 1})
		side, ci = side/stage.stride, stage.co
	}
	return append(layers, convLayer{side, ci, 1280, 1, 1, 1})
}

func BenchmarkConvResNet50(b *testing.B)    { benchmarkLayers(b, resNet50()) }
func BenchmarkConvMobileNetV2(b *testing.B) { benchmarkLayers(b, mobileNetV2()) }

func benchmarkLayers(b *testing.B, layers []convLayer) {
	for kind, name := range []string{"forward", "input", "filter"} {
		for _, batch := range []int{1, 8} {
			for _, l := range layers {
				b.Run(fmt.Sprintf("%s/n%d/side%d_%dto%d_k%d_s%d_g%d", name, batch, l.side, l.ci, l.co, l.taps, l.stride, l.groups), func(b *testing.B) {
					c := layer(tensortest.NewRand(1), batch, l.side, l.ci, l.co, l.taps, l.stride, l.groups)
					for _, t := range []**tensor.Tensor{&c.x, &c.w, &c.y} {
						contiguous := tensor.Must(tensor.New(tensor.Float32, (*t).Shape()...))
						tensor.Read(tensor.Data[float32](contiguous), *t, 0)
						*t = contiguous
					}
					c.Plan = new(dense.ConvPlan)
					dst, first, second := c.roles(convKinds[kind])
					run := func() { tensor.Must(convCalls[kind](nil, dst, first, second, c.ConvParams)) }
					for run(); b.Loop(); {
						run()
					}
					b.ReportMetric(2*float64(c.y.Len()*c.w.Len()/l.co)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
				})
			}
		}
	}
}
