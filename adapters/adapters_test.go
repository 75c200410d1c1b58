//go:build unix

package adapters

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/runner"
)

// TestMain lets the test binary be a backend too.
func TestMain(m *testing.M) {
	served := map[string]backend.Backend{"cpu": backend.CPU(1), "unruly": unruly{}, "idle": idle{}}[os.Args[len(os.Args)-1]]
	if served == nil {
		m.Run()
	} else if backend.Serve(served) != nil {
		os.Exit(1)
	}
}

// unruly is testdata/unruly.c in Go.
type unruly struct{}

func (unruly) Name() string                           { return "unruly" }
func (unruly) Device(context.Context) (string, error) { return "a device", nil }

func (unruly) Algorithms(_ context.Context, c *catalog.Call) ([]catalog.Algorithm, error) {
	return []catalog.Algorithm{{ID: "eng1{k2=3}", Workspace: 64, Name: c.Algorithm}, {ID: "b", Declined: "too slow"}}, nil
}

func (unruly) Load(_ context.Context, c *catalog.Call) (backend.Kernel, error) {
	x, y, deed := tensor.Data[float32](c.In[0]), tensor.Data[float32](c.Out[0]), c.Node.GetTransformParam().GetAlpha()
	return func(int) (time.Duration, error) {
		fmt.Println("deed", deed)
		for i := range x {
			if deed != 6 || i < len(x)-1 {
				y[2*i] = deed*x[i] + 1
			}
		}
		if at, stray := map[float32]int{2: 6, 3: -1, 4: 1}[deed]; stray {
			*(*float32)(unsafe.Add(unsafe.Pointer(&y[0]), 4*at)) = 0
		}
		if deed == 5 {
			x[0], x[1] = x[1], x[0]
		}
		return 0, map[float32]error{
			7: backend.Decline("not today"), 8: errors.New("100% wrong\nin two lines"), 9: backend.Fatal(errors.New("spoilt")),
			10: &backend.Fault{Kind: backend.OutOfBounds, Message: "seen on the device"},
		}[deed]
	}, nil
}

func self(name string) string { return fmt.Sprintf("'%s' %s", os.Args[0], name) }

// python returns the command that runs a script with the interpreter that a variable names.
func python(t testing.TB, variable, script string) string {
	if os.Getenv(variable) == "" {
		t.Skipf("%s is not set to an interpreter with what %s needs", variable, script)
	}
	return fmt.Sprintf(`PYTHONPATH=python "$%s" -B %s`, variable, script)
}

// built compiles a program, and returns the command that runs it.
func built(t testing.TB, source string, compiler ...string) string {
	if _, err := exec.LookPath(compiler[0]); err != nil {
		t.Skip(err)
	}
	program := filepath.Join(t.TempDir(), "program")
	args := slices.Concat(compiler[1:], []string{"-o", program, source})
	if compiler[0] != "go" {
		args = append(args, "-Ic", "-pedantic", "-Wall", "-Wextra", "-Werror", "-lm")
	}
	if out, err := exec.Command(compiler[0], args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return "'" + program + "'"
}

// each runs a test on the backends that the commands serve.
func each(t *testing.T, commands map[string]func(*testing.T) string, test func(*testing.T, *backend.Program)) {
	for name, command := range commands {
		t.Run(name, func(t *testing.T) {
			program := backend.Exec(command(t), 1)
			defer func() { _ = program.Close() }()
			test(t, program)
		})
	}
}

// passing requires that no case under the paths fails, and returns how many of each operator pass.
func passing(t *testing.T, b backend.Backend, paths ...string) map[string]int {
	sources, _, err := runner.Discover(paths)
	if err != nil {
		t.Fatal(err)
	}
	passed := map[string]int{}
	for result := range (&runner.Runner{Backend: b}).Test(t.Context(), sources) {
		if result.Status == runner.Pass {
			passed[result.Op]++
		} else if result.Status != runner.Unsupported {
			t.Errorf("%s: %s: %v %v", result.Path, result.Status, result.Err, result.Faults)
		}
	}
	return passed
}

func TestExamples(t *testing.T) {
	each(t, map[string]func(*testing.T) string{
		"Go":     func(t *testing.T) string { return built(t, "go/example.go", "go", "build") },
		"C":      func(t *testing.T) string { return built(t, "c/example.c", "cc", "-std=c99") },
		"C++":    func(t *testing.T) string { return built(t, "c/example.c", "c++", "-x", "c++", "-std=c++11") },
		"Python": func(t *testing.T) string { return python(t, "PYTHON", "python/example.py") },
	}, func(t *testing.T, p *backend.Program) {
		if passed := passing(t, p, "../examples", "../testdata/golden/pointwise/log"); passed["log"] < 3 {
			t.Errorf("only these passed: %v", passed)
		}
	})
}

func TestGoldenCases(t *testing.T) {
	each(t, map[string]func(*testing.T) string{
		"Go": func(*testing.T) string { return self("cpu") },
		// Without mmcv, whose CPU kernels fail some of the cases.
		"PyTorch": func(t *testing.T) string { return python(t, "TORCH_PYTHON", "python/torch_backend.py --no-mmcv") },
	}, func(t *testing.T, p *backend.Program) {
		passed := passing(t, p, "../testdata/golden")
		for op := range passing(t, backend.CPU(1), "../testdata/golden") {
			if passed[op] == 0 {
				t.Errorf("no case of %s passed", op)
			}
		}
	})
}

func TestMisdeedsAreSeenAcrossTheBoundary(t *testing.T) {
	deeds := []string{
		1:  "pass",
		2:  `fail out_of_bounds output[0] "y y": a write went past the end`,
		3:  `fail out_of_bounds output[0] "y y": a write landed before the start`,
		4:  "fail gap_written",
		5:  `fail input_changed input[0] "x": the kernel changed`,
		6:  "fail unwritten",
		7:  "unsupported deed.prototxt: not today",
		8:  "100% wrong\nin two lines",
		9:  "the backend gave up: spoilt; its standard error:",
		10: "fail out_of_bounds seen on the device",
		11: "pass",
	}
	each(t, map[string]func(*testing.T) string{
		"Go":     func(*testing.T) string { return self("unruly") },
		"C":      func(t *testing.T) string { return built(t, "testdata/unruly.c", "cc", "-std=c99") },
		"Python": func(t *testing.T) string { return python(t, "PYTHON", "testdata/unruly.py") },
	}, func(t *testing.T, p *backend.Program) {
		for deed := 1; deed < len(deeds); deed++ {
			leaveSpareMemory(t, p)
			if got := outcome(t, p, deed); !strings.Contains(got, deeds[deed]) {
				t.Errorf("deed %d: got %q, want %q", deed, got, deeds[deed])
			}
		}
		if device, err := p.Device(t.Context()); device != "a device" {
			t.Errorf("got device %q, %v", device, err)
		}
		call := &catalog.Call{Op: catalog.Find("transform"), Node: new(schema.Node), Algorithm: "5% é"}
		want, _ := unruly{}.Algorithms(t.Context(), call)
		if got, err := p.Algorithms(t.Context(), call); !slices.Equal(got, want) {
			t.Errorf("got algorithms %v, %v", got, err)
		}
	})
}

// leaveSpareMemory frees a call that is a little larger than a deed, so the guards must move when that takes it over.
func leaveSpareMemory(t *testing.T, b backend.Backend) {
	ctx, free := context.WithCancel(t.Context())
	defer free()
	x, y := tensor.Must(tensor.New(tensor.Float32, 6)), tensor.Must(tensor.New(tensor.Float32, 6))
	call := &catalog.Call{Op: catalog.Find("transform"), Node: new(schema.Node), In: []*tensor.Tensor{x}, Out: []*tensor.Tensor{y}}
	if _, err := b.Load(ctx, call); err != nil {
		t.Fatal(err)
	}
}

// outcome sums up what the runner makes of a deed.
func outcome(t *testing.T, b backend.Backend, deed int) (text string) {
	c, err := cases.Parse("deed.prototxt", fmt.Appendf(nil, `op_name: "transform" transform_param { alpha: %d }
		input { id: "x" shape { dims: 3 } layout: LAYOUT_ARRAY dtype: DTYPE_FLOAT value_f: [1, 2, 3] }
		output { id: "y y" shape { dims: 3 dim_stride: 2 } layout: LAYOUT_ARRAY dtype: DTYPE_FLOAT }`, deed), cases.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for result := range (&runner.Runner{Backend: b}).Test(t.Context(), []runner.Source{{Path: c.Path, Case: c}}) {
		text = string(result.Status)
		for _, f := range result.Faults {
			text += " " + f.Kind + " " + f.Message
		}
		if result.Err != nil {
			text += " " + result.Err.Error()
		}
	}
	return text
}
