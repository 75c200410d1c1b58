package dense_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
)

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
	for _, stage := range []struct{ co, stride, blocks int }{{24, 2, 2}, {32, 2, 3}, {64, 2, 4}, {96, 1, 3}, {160, 2, 3}, {320, 1, 1}} {
		for range stage.blocks {
			wide := 6 * ci
			for _, l := range []convLayer{{side, ci, wide, 1, 1, 1}, {side, wide, wide, 3, stage.stride, wide}, {side / stage.stride, wide, stage.co, 1, 1, 1}} {
				if !slices.Contains(layers, l) {
					layers = append(layers, l)
				}
			}
			side, ci, stage.stride = side/stage.stride, stage.co, 1
		}
	}
	return append(layers, convLayer{side, ci, 1280, 1, 1, 1})
}

func (l convLayer) String() string {
	return fmt.Sprintf("side%d_%dto%d_k%d_s%d_g%d", l.side, l.ci, l.co, l.taps, l.stride, l.groups)
}

// A layerCall is one kind of call on a layer's dense float32 tensors, with a plan.
type layerCall struct {
	kind               dense.ConvKind
	dst, first, second *tensor.Tensor
	params             dense.ConvParams
	flops              float64
}

func (l convLayer) call(kind dense.ConvKind, batch int) layerCall {
	c := layer(tensortest.NewRand(1), batch, l.side, l.ci, l.co, l.taps, l.stride, l.groups)
	for _, t := range []**tensor.Tensor{&c.x, &c.w, &c.y} {
		contiguous := tensor.Must(tensor.New(tensor.Float32, (*t).Shape()...))
		tensor.Read(tensor.Data[float32](contiguous), *t, 0)
		*t = contiguous
	}
	c.Plan = new(dense.ConvPlan)
	dst, first, second := c.roles(kind)
	return layerCall{kind, dst, first, second, c.ConvParams, 2 * float64(c.y.Len()*c.w.Len()/l.co)}
}

func (c *layerCall) run() { tensor.Must(convCalls[c.kind](nil, c.dst, c.first, c.second, c.params)) }

// eachNetwork runs a benchmark for each network, kind of call and batch size.
func eachNetwork(b *testing.B, benchmark func(b *testing.B, layers []convLayer, kind dense.ConvKind, batch int)) {
	for i, layers := range [][]convLayer{resNet50(), mobileNetV2()} {
		for kind, name := range []string{"forward", "input", "filter"} {
			for _, batch := range []int{1, 8} {
				b.Run(fmt.Sprintf("%s/%s/n%d", []string{"ResNet50", "MobileNetV2"}[i], name, batch), func(b *testing.B) {
					benchmark(b, layers, convKinds[kind], batch)
				})
			}
		}
	}
}

func BenchmarkConvLayers(b *testing.B) {
	eachNetwork(b, func(b *testing.B, layers []convLayer, kind dense.ConvKind, batch int) {
		for _, l := range layers {
			b.Run(l.String(), func(b *testing.B) {
				c := l.call(kind, batch)
				for c.run(); b.Loop(); {
					c.run()
				}
				b.ReportMetric(c.flops*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	})
}

// BenchmarkConvChoice compares the total time of a network's layers under the untuned choices
// with that under the fastest algorithm and knobs for each. With -v it lists the layers.
func BenchmarkConvChoice(b *testing.B) {
	eachNetwork(b, func(b *testing.B, layers []convLayer, kind dense.ConvKind, batch int) {
		var untuned, tuned, flops float64
		for b.Loop() {
			for _, l := range layers {
				c := l.call(kind, batch)
				algorithms, err := dense.ConvAlgorithms(nil, kind, c.dst, c.first, c.second, c.params)
				if err != nil {
					b.Fatal(err)
				}
				algorithms = slices.DeleteFunc(algorithms, func(a dense.ConvAlgorithm) bool { return a.Declined != "" })
				times := c.inTurns(algorithms, 3)
				best := algorithms[slices.Index(times, slices.Min(times))]
				times = c.inTurns([]dense.ConvAlgorithm{algorithms[0], best}, 7) // the least of many times is partly luck
				untuned, tuned, flops = untuned+times[0], tuned+times[1], flops+c.flops
				b.Logf("%-28v %-22v %6.0f µs %4.0f GFLOP/s, best %-22v %6.0f µs",
					l, algorithms[0].Config, times[0]/1e3, c.flops/times[0], best.Config, times[1]/1e3)
			}
		}
		b.ReportMetric(untuned/float64(b.N), "ns/op")
		b.ReportMetric(flops/untuned, "GFLOP/s")
		b.ReportMetric(untuned/tuned, "untuned/tuned")
	})
}

// inTurns returns each algorithm's median time in nanoseconds. They take turns, so that a drift
// in the machine's speed meets all alike, and each turn starts with a run that warms the caches.
func (c *layerCall) inTurns(algorithms []dense.ConvAlgorithm, turns int) (medians []float64) {
	const turn = time.Millisecond
	times := make([][]float64, len(algorithms))
	for range turns {
		for i := range algorithms {
			c.params.Config = &algorithms[i].Config
			c.run()
			for spent := time.Duration(0); spent < turn; {
				start := time.Now()
				c.run()
				elapsed := time.Since(start)
				spent, times[i] = spent+elapsed, append(times[i], float64(elapsed))
			}
		}
	}
	for _, t := range times {
		slices.Sort(t)
		medians = append(medians, t[len(t)/2])
	}
	return medians
}
