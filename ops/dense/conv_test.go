package dense_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

func TestEveryConvAlgorithmAgainstTheDefinition(t *testing.T) {
	ran := map[string]bool{}
	tensortest.Seeds(t, 150, func(t *testing.T, r tensortest.Rand) {
		c := drawConv(r, tensortest.Pick(r, tensor.Float32, tensortest.Pick(r, tensortest.Floats...)))
		kind := tensortest.Pick(r, convKinds...)
		result, a, b := c.roles(kind)
		want, dst := c.want(kind), r.Blank(result.DType(), result.Shape()...)
		c.Plan = tensortest.Pick(r, nil, new(dense.ConvPlan))
		expectConv(t, tensor.Must(c.call(r.Context(), kind)), want)
		c.eachAlgorithm(t, kind, func() {
			expectConv(t, tensor.Must(convCalls[kind](nil, spoiled(dst), a, b, c.ConvParams)), want)
			ran[c.Config.String()] = true
		})
	})
	if settings := 9 + 2 + 3 + 6 + 6 + 3 + 3; len(ran) != settings {
		t.Errorf("%d of %d settings ran: %v", len(ran), settings, ran)
	}
}

// TestConvGradientsOfManyPixels takes enough for several bands and tasks, with few channels and in groups.
func TestConvGradientsOfManyPixels(t *testing.T) {
	r := tensortest.NewRand(6)
	for _, c := range []*convCase{layer(r, 2, 67, 3, 17, 5, 2, 1), layer(r, 3, 38, 12, 10, 3, 1, 2), layer(r, 1, 61, 40, 40, 3, 2, 40)} {
		for _, kind := range convKinds[1:] {
			want := c.want(kind)
			c.eachAlgorithm(t, kind, func() { expectConv(t, tensor.Must(c.call(nil, kind)), want) })
		}
	}
}

var convActivations = map[dense.ConvActivation]func(v float64) float64{
	dense.ConvNone:      func(v float64) float64 { return v },
	dense.ConvSigmoid:   func(v float64) float64 { return 1 / (1 + math.Exp(-v)) },
	dense.ConvTanh:      math.Tanh,
	dense.ConvRelu:      func(v float64) float64 { return max(v, 0) },
	dense.ConvRelu6:     func(v float64) float64 { return min(max(v, 0), 6) },
	dense.ConvReluX:     func(v float64) float64 { return min(max(v, 0), 0.75) },
	dense.ConvBandPass:  func(v float64) float64 { return min(max(v, -0.75), 0.75) },
	dense.ConvElu:       func(v float64) float64 { return max(v, 0) + math.Expm1(min(v, 0)) },
	dense.ConvLeakyRelu: func(v float64) float64 { return max(v, 0.75*v) },
}

func TestFusedConv(t *testing.T) {
	tensortest.Seeds(t, 90, func(t *testing.T, r tensortest.Rand) {
		c := drawConv(r, tensortest.Pick(r, tensor.Float32, tensor.Float32, tensor.Float16, tensor.Float64))
		co := c.w.Shape()[0]
		c.Scale, c.Activation, c.ActivationX = new(0.125), dense.ConvActivation(r.IntN(len(convActivations))), new(0.75)
		c.Side, c.SideScale = c.y, tensortest.Pick(r, 0, -1.5)
		want, side, bias := c.want(dense.ConvForward), tensortest.Values(c.y), make([]float64, co)
		if r.Coin() {
			c.Bias = r.Uniform(c.x.DType(), -2, 7, 1, co)
			bias = tensortest.Values(c.Bias)
		}
		for i, sum := range want {
			want[i] = convActivations[c.Activation](0.125*sum + c.SideScale*side[i] + bias[i%co])
		}
		c.eachAlgorithm(t, dense.ConvForward, func() { expectConv(t, tensor.Must(c.call(nil, dense.ConvForward)), want) })
		expectConv(t, tensor.Must(dense.Conv(r.Context(), c.y, c.x, c.w, c.ConvParams)), want) // over the side input
	})
}

// TestConvLayouts gives the library other views of the same tensors.
func TestConvLayouts(t *testing.T) {
	orders := map[int][][]int{4: {{0, 1, 2, 3}, {0, 3, 1, 2}, {1, 2, 3, 0}}, 5: {{0, 1, 2, 3, 4}, {0, 4, 1, 2, 3}, {1, 2, 3, 4, 0}}}
	tensortest.Seeds(t, 40, func(t *testing.T, r tensortest.Rand) {
		c, kind := drawConv(r, tensor.Float32), tensortest.Pick(r, convKinds...)
		result, _, _ := c.roles(kind)
		want := tensor.Must(tensor.Of(c.want(kind), result.Shape()...))
		c.Size, c.Layout, c.FilterLayout = result.Shape()[1:result.Rank()-1], dense.ConvLayout(r.IntN(3)), dense.ConvLayout(r.IntN(3))
		images, filter := orders[c.x.Rank()][c.Layout], orders[c.x.Rank()][c.FilterLayout]
		c.x, c.w, c.y = tensor.Must(c.x.Permute(images...)), tensor.Must(c.w.Permute(filter...)), tensor.Must(c.y.Permute(images...))
		want = tensor.Must(want.Permute([][]int{images, images, filter}[kind]...))
		_, a, b := c.roles(kind)
		got := tensor.Must(convCalls[kind](nil, nil, a, b, c.ConvParams))
		if expectConv(t, got, tensortest.Values(want)); !slices.Equal(got.Shape(), want.Shape()) {
			t.Errorf("got %v, want the shape of %v", got, want)
		}
	})
}

func TestQuantisedConv(t *testing.T) {
	tensortest.Seeds(t, 40, func(t *testing.T, r tensortest.Rand) {
		c, kind := drawConv(r, tensor.Float32), tensortest.Pick(r, convKinds...)
		slots := [][2]**tensor.Tensor{{&c.x, &c.w}, {&c.y, &c.w}, {&c.x, &c.y}}[kind]
		var values [2][]float64
		for i, f := range []*numfmt.Fixed{&c.Quantization.A, &c.Quantization.B} {
			*f = numfmt.Fixed{Bits: 8, Position: -7, Scale: 1.25, Offset: r.IntN(21) - 10}
			codes := tensortest.Values(*slots[i])
			for n, v := range codes {
				codes[n] = f.Quantize(v)
				values[i] = append(values[i], f.Dequantize(codes[n]))
			}
			if r.Coin() {
				*slots[i] = r.Holding(tensortest.Pick(r, tensor.Int8, tensor.Int16), codes, (*slots[i]).Shape()...)
			}
		}
		want := c.definition(kind, values[0], values[1])
		c.eachAlgorithm(t, kind, func() { expectConv(t, tensor.Must(c.call(nil, kind)), want) })
	})
}

func TestConvGradientsAreAdjoints(t *testing.T) {
	tensortest.Seeds(t, 40, func(t *testing.T, r tensortest.Rand) {
		c := drawConv(r, tensor.Float64)
		var products [3]float64
		for _, kind := range convKinds {
			other, _, _ := c.roles(kind)
			products[kind] = plainProduct(tensortest.Values(tensor.Must(c.call(nil, kind))), tensortest.Values(other), 1, 1, other.Len())[0]
		}
		if slices.Max(products[:])-slices.Min(products[:]) > 1e-9 {
			t.Errorf("%v: the three inner products are %v", c, products)
		}
	})
}

func TestConvSpreadsNaNAndInfinityOnlyWhereTheyAreRead(t *testing.T) {
	tensortest.Seeds(t, 120, func(t *testing.T, r tensortest.Rand) {
		c, kind := drawConv(r, tensor.Float32), tensortest.Pick(r, convKinds...)
		_, a, b := c.roles(kind)
		victim := tensortest.Pick(r, a, a, b)
		tensor.Encode(tensortest.Element(victim, victim.Shape(), r.IntN(victim.Len())), tensor.Float32,
			[]float64{tensortest.Pick(r, math.NaN(), math.Inf(1), math.Inf(-1))})
		want := c.want(kind)
		c.eachAlgorithm(t, kind, func() { expectConv(t, tensor.Must(c.call(nil, kind)), want) })
	})
}

// TestDefaultConvIsAccurate takes deep sums, and data that is hard on Winograd's algorithm.
func TestDefaultConvIsAccurate(t *testing.T) {
	r := tensortest.NewRand(1)
	for _, c := range []*convCase{layer(r, 1, 28, 64, 64, 3, 1, 1), layer(r, 1, 16, 512, 32, 3, 1, 1), layer(r, 1, 5, 512, 8, 5, 1, 1)} {
		centred := *c
		offset, positive := centred, centred
		offset.x, offset.y = r.Uniform(tensor.Float32, 99, 101, c.x.Shape()...), r.Uniform(tensor.Float32, 99, 101, c.y.Shape()...)
		positive.x, positive.w = offset.x, r.Uniform(tensor.Float32, 0, 1, c.w.Shape()...)
		for _, c := range []convCase{centred, offset, positive} {
			for _, kind := range convKinds {
				got := tensortest.Values(tensor.Must(c.call(nil, kind)))
				var errs, sizes [2]float64
				for i, want := range tensortest.Values(tensor.Must(c.call(&compute.Context{Reference: true}, kind))) {
					errs[0], errs[1] = errs[0]+math.Abs(got[i]-want), errs[1]+(got[i]-want)*(got[i]-want)
					sizes[0], sizes[1] = sizes[0]+math.Abs(want), sizes[1]+want*want
				}
				if diff1, diff2 := errs[0]/sizes[0], math.Sqrt(errs[1]/sizes[1]); !(max(diff1, diff2) <= 1e-5) {
					t.Errorf("kind %d, %v: DIFF1 %g, DIFF2 %g", kind, &c, diff1, diff2)
				}
			}
		}
	}
}

func TestConvKeepsAnExactCancellation(t *testing.T) {
	laplacian := tensor.Must(tensor.Strided([]float32{0, 1, 0, 1, -4, 1, 0, 1, 0}, []int{16, 3, 3, 16}, []int{0, 3, 1, 0}))
	flat := tensor.Must(tensor.Strided([]float32{77}, []int{1, 21, 21, 16}, []int{0, 0, 0, 0}))
	c := &convCase{x: flat, w: laplacian, y: tensor.Must(tensor.New(tensor.Float32, 1, 19, 19, 16))}
	c.eachAlgorithm(t, dense.ConvForward, func() {
		tensortest.Close(t, tensor.Must(c.call(nil, dense.ConvForward)), make([]float64, c.y.Len()), 0)
	})
}

func TestConvBitsDependOnNeitherThreadsNorPlans(t *testing.T) {
	r := tensortest.NewRand(2)
	for _, c := range []*convCase{layer(r, 1, 13, 40, 300, 3, 1, 1), layer(r, 2, 19, 80, 80, 3, 1, 80), layer(r, 1, 17, 90, 140, 1, 1, 1), layer(r, 2, 66, 3, 20, 3, 2, 1)} {
		tensor.Data[float32](c.x)[0] = float32(math.Inf(1)) // so that Winograd computes a tile again
		for _, kind := range convKinds {
			c.eachAlgorithm(t, kind, func() {
				plan := new(dense.ConvPlan)
				tensortest.SameOnAnyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) {
					if c.Plan = nil; cx.Threads > 1 {
						c.Plan = plan
					}
					return c.call(cx, kind)
				})
			})
		}
	}
}

func TestOneConvPlanServesOtherFiltersAndConcurrentCalls(t *testing.T) {
	r, plan := tensortest.NewRand(3), new(dense.ConvPlan)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	var calls sync.WaitGroup
	for range 4 {
		c := layer(r, 1, 12, 24, 24, 3, 1, 1)
		want := tensor.Must(c.call(nil, dense.ConvForward))
		c.Plan = plan
		if _, err := c.call(&compute.Context{Cancel: cancelled}, dense.ConvForward); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled call gave %v", err)
		}
		for range 3 {
			calls.Go(func() {
				if !bytes.Equal(tensor.Must(c.call(nil, dense.ConvForward)).Bytes(), want.Bytes()) {
					t.Error("the plan changed the result")
				}
			})
		}
	}
	calls.Wait()
}

func TestConvOfEmptyTensors(t *testing.T) {
	r := tensortest.NewRand(4)
	for _, shapes := range [][2][]int{
		{{0, 4, 4, 2}, {3, 1, 1, 2}}, {{2, 0, 4, 2}, {3, 1, 1, 2}}, {{2, 4, 4, 0}, {3, 3, 3, 0}}, {{2, 4, 4, 1}, {0, 3, 3, 1}},
	} {
		for _, pad := range []int{0, 1} {
			c := newConvCase(r, tensor.Float32, shapes[0], shapes[1],
				dense.ConvParams{Pad: []int{pad + max(0, 1-shapes[0][1]), 0, 0, pad}, Stride: []int{1, 1}, Dilation: []int{1, 1}, Groups: 1})
			for _, kind := range convKinds {
				result, a, b := c.roles(kind)
				c.eachAlgorithm(t, kind, func() {
					dst := spoiled(r.Blank(tensor.Float32, result.Shape()...))
					expectConv(t, tensor.Must(convCalls[kind](nil, dst, a, b, c.ConvParams)), make([]float64, result.Len()))
				})
			}
		}
	}
}

// TestConvWithHugeSteps would run out of memory if padding or phases were ever laid out.
func TestConvWithHugeSteps(t *testing.T) {
	const huge = 1 << 19
	for _, stride := range []int{1, huge} {
		c := newConvCase(tensortest.NewRand(5), tensor.Float32, []int{1, 2, 3, 7, 2}, []int{2, 3, 3, 3, 2},
			dense.ConvParams{Pad: slices.Repeat([]int{huge}, 6), Stride: []int{stride, stride, stride}, Dilation: []int{huge, huge, huge}, Groups: 1})
		for _, kind := range convKinds {
			c.eachAlgorithm(t, kind, func() { expectConv(t, tensor.Must(c.call(nil, kind)), c.want(kind)) })
		}
	}
}
