package abi

import (
	"fmt"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/cuda/internal/cudnn"
	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/cuda/internal/dynlib"
	"github.com/opkiln/opkiln/tensor"
)

var realGraph = &dynlib.Library{
	Name: cudnn.Library.Name, Sonames: []string{"libcudnn_graph.so.9"}, Remedy: cudnn.Library.Remedy, Companions: cudnn.Library.Companions,
}

// describeGPU loads a cuDNN that plans for an H100 and runs nothing. Destroying a handle fails if a descriptor has leaked.
func describeGPU(t *testing.T) {
	t.Helper()
	must(t, compile(t, "--version")) // skips before the search for cuDNN
	if err := realGraph.Load(); err != nil {
		t.Skip(err)
	}
	library := realGraph.Path()
	if library == realGraph.Sonames[0] {
		library = "-l:" + library
	}
	substitute(t, cudnn.Library, "testdata/cudnn.cc", "-Wl,--no-as-needed", library)
	if version, err := cudnn.Version(); version < 91100 {
		t.Skipf("cuDNN %d cannot plan without a GPU (%v)", version, err)
	}
}

func describedGPU(t *testing.T) *cudnn.Handle {
	t.Helper()
	describeGPU(t)
	h, err := cudnn.New(new(driver.Context))
	must(t, err)
	t.Cleanup(func() { must(t, h.Destroy()) })
	return h
}

func nhwc(n, c, h, w int) cudnn.Shape {
	return cudnn.Shape{Dims: []int{n, c, h, w}, Strides: []int{h * w * c, 1, w * c, c}}
}

func convolution(dtype tensor.DType) cudnn.Problem {
	ones := []int{1, 1}
	return cudnn.Problem{
		DType: dtype, Input: nhwc(8, 32, 28, 28), Filter: nhwc(64, 32, 3, 3), Output: nhwc(8, 64, 28, 28), Alignment: 256,
		PadBefore: ones, PadAfter: ones, Strides: ones, Dilations: ones, Scale: 1,
	}
}

func newGraph(t *testing.T, h *cudnn.Handle, p cudnn.Problem) *cudnn.Graph {
	t.Helper()
	g, err := h.NewGraph(p)
	must(t, err)
	t.Cleanup(func() { must(t, g.Destroy()) })
	return g
}

var buffers = cudnn.Buffers{Input: 256, Filter: 512, Output: 768, Side: 1024, Bias: 1280, Workspace: 1536}

func TestConvolutionsHaveADefaultPlan(t *testing.T) {
	h := describedGPU(t)
	variants := map[string]func(*cudnn.Problem){
		"forward":         func(*cudnn.Problem) {},
		"backward input":  func(p *cudnn.Problem) { p.Kind, p.Scale = cudnn.BackwardInput, 2 },
		"backward filter": func(p *cudnn.Problem) { p.Kind = cudnn.BackwardFilter },
		"groups":          func(p *cudnn.Problem) { p.Filter = nhwc(64, 8, 3, 3) },
		"uneven padding":  func(p *cudnn.Problem) { p.PadBefore, p.PadAfter = []int{2, 0}, []int{0, 2} },
		"strided, dilated": func(p *cudnn.Problem) {
			p.Strides, p.Dilations, p.Output = []int{2, 1}, []int{1, 2}, nhwc(8, 64, 14, 26)
		},
		"three axes": func(p *cudnn.Problem) {
			ones, cube := []int{1, 1, 1}, cudnn.Shape{Dims: []int{2, 2, 3, 3, 3}, Strides: []int{54, 27, 9, 3, 1}}
			p.Input, p.Filter, p.Output, p.PadBefore, p.PadAfter, p.Strides, p.Dilations = cube, cube, cube, ones, ones, ones, ones
		},
		"side input": func(p *cudnn.Problem) { p.Scale, p.SideScale, p.Bias, p.Activation = 2, 0.5, true, cudnn.Relu },
	}
	for activation := range cudnn.Tanh + 1 {
		if activation != cudnn.LeakyRelu { // it needs a compiled engine, and those need the driver
			variants[fmt.Sprint("activation ", activation)] = func(p *cudnn.Problem) { p.Bias, p.Activation, p.Clip = true, activation, 6 }
		}
	}
	for _, dtype := range []tensor.DType{tensor.Float16, tensor.BFloat16, tensor.Float32, tensor.Float64} {
		for name, vary := range variants {
			t.Run(dtype.String()+" "+name, func(t *testing.T) {
				p := convolution(dtype)
				vary(&p)
				plan, err := newGraph(t, h, p).DefaultPlan(1 << 30)
				must(t, err)
				must(t, plan.Execute(buffers), plan.Destroy())
			})
		}
	}
}

func TestSuggestionsReplay(t *testing.T) {
	g := newGraph(t, describedGPU(t), convolution(tensor.Float16))
	candidates, err1 := g.Heuristics()
	engines, err2 := g.Engines()
	must(t, err1, err2)
	if len(candidates) < 10 || len(candidates[0].Knobs) == 0 || candidates[0].Notes&cudnn.TensorCore == 0 {
		t.Fatalf("the suggestions are %v", candidates)
	}
	for _, c := range candidates {
		i := slices.IndexFunc(engines, func(e cudnn.Engine) bool { return e.Index == c.Engine })
		if i < 0 {
			t.Fatalf("%v is not among %v", c, engines)
		}
		for _, knob := range engines[i].Knobs {
			if value, ok := c.Knobs[knob.Type]; ok && (value < knob.Min || value > knob.Max) {
				t.Errorf("%v is outside %+v", c, knob)
			}
		}
		if c.Notes&cudnn.RuntimeCompilation == 0 {
			plan, err := g.Plan(c.Config)
			must(t, err)
			if plan.String() != c.String() || plan.Notes != c.Notes {
				t.Errorf("%v (%v) replays as %v (%v)", c, c.Notes, plan, plan.Notes)
			}
			must(t, plan.Destroy())
		}
	}
}

func TestTF32NeedsPermission(t *testing.T) {
	h, p := describedGPU(t), convolution(tensor.Float32)
	strict := newGraph(t, h, p)
	p.AllowTF32 = true
	fast, err := newGraph(t, h, p).DefaultPlan(1 << 30)
	must(t, err)
	_, err = strict.Plan(fast.Config)
	wantError(t, err, cudnn.ErrNoEngine, "TF32")
	candidates, err := strict.Heuristics()
	must(t, err, fast.Destroy())
	if slices.ContainsFunc(candidates, func(c cudnn.Candidate) bool { return c.Notes&cudnn.TensorCore != 0 }) {
		t.Errorf("tensor cores among %v", candidates)
	}
}

func TestRefusals(t *testing.T) {
	h, p := describedGPU(t), convolution(tensor.Float16)
	g := newGraph(t, h, p)
	_, err := g.Plan(cudnn.Config{Engine: 9999})
	wantError(t, err, cudnn.ErrNoEngine, "eng9999{}")
	_, err = g.Plan(cudnn.Config{Engine: 28, Knobs: map[int]int{3: 0, 2: 77}})
	wantError(t, err, cudnn.ErrNoEngine, "eng28{k2=77,k3=0}")
	_, err = g.DefaultPlan(-1)
	wantError(t, err, cudnn.ErrNoEngine, "bytes of workspace")
	p.Output = nhwc(8, 64, 27, 28)
	_, err = h.NewGraph(p)
	wantError(t, err, nil, "CONVOLUTION_FORWARD_DESCRIPTOR: cudnnBackendFinalize: CUDNN_STATUS_BAD_PARAM")

	plan, err := g.DefaultPlan(1 << 30)
	must(t, err)
	askew := buffers
	askew.Filter += 2
	wantError(t, plan.Execute(askew), nil, "not aligned")
	if n := testing.AllocsPerRun(100, func() { must(t, plan.Execute(buffers)) }); n != 0 {
		t.Errorf("an execution allocates %v times", n)
	}
	must(t, plan.Destroy())
}
