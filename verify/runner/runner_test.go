package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/judge"
)

// planted is the cpu backend with a fault: it decides whether the true kernel runs, and what else happens.
type planted func(c *catalog.Call, kernel func())

func (planted) Name() string { return "planted" }

func (p planted) Load(ctx context.Context, c *catalog.Call) (backend.Kernel, error) {
	kernel, err := backend.CPU(1).Load(ctx, c)
	return func(runs int) (_ time.Duration, err error) {
		for range runs {
			p(c, func() { _, err = kernel(1) })
		}
		return time.Duration(runs) * time.Millisecond, err
	}, err
}

// after plants something that follows a right result.
func after(fault func(c *catalog.Call)) planted {
	return func(c *catalog.Call, kernel func()) {
		kernel()
		fault(c)
	}
}

// at points to any place relative to a float32 tensor's start.
func at(t *tensor.Tensor, offset int) *float32 {
	return (*float32)(unsafe.Add(unsafe.Pointer(&t.Bytes()[0]), 4*offset))
}

const (
	criteria = ` test_param { error_func: DIFF1 error_threshold: 1e-5 } `
	x4       = ` input { id: "x" shape { dims: 4 } dtype: DTYPE_FLOAT layout: LAYOUT_ARRAY value_f: [1, -4, 9, -16] } `
	absCase  = `op_name: "abs"` + x4 + y4 + `}` + criteria
	y4       = ` output { id: "y" shape { dims: 4 } dtype: DTYPE_FLOAT layout: LAYOUT_ARRAY `
	strided4 = ` output { id: "y" shape { dims: 4 dim_stride: 2 } dtype: DTYPE_FLOAT layout: LAYOUT_ARRAY } `
	// The second and the fourth root are NaN, as poison is.
	sqrtCase     = `op_name: "sqrt"` + x4 + y4 + `}` + criteria
	inPlaceCase  = `op_name: "lgamma" lgamma_param { inplace: true }` + x4 + y4 + `}` + criteria
	logspaceCase = `op_name: "logspace" logspace_param { start: 0 end: 2 steps: 3 base: 2 }` + y4 + `}` + criteria
)

func write(t *testing.T, texts ...string) (sources []Source) {
	t.Helper()
	dir := t.TempDir()
	for i, text := range texts {
		path := filepath.Join(dir, fmt.Sprintf("%04d.prototxt", i))
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		sources = append(sources, Source{Path: path})
	}
	return sources
}

// outcome sums a result up as its status, its reasons and the kinds of its findings.
func outcome(r *Result) string {
	words := []string{string(r.Status)}
	for _, o := range r.Outputs {
		words = append(words, string(o.Reason))
	}
	for _, f := range r.Faults {
		words = append(words, f.Kind)
	}
	for _, w := range r.Warnings {
		words = append(words, "~"+w.Kind)
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func TestOutcomes(t *testing.T) {
	right := after(func(*catalog.Call) {})
	poke := func(output bool, offset int) planted {
		return after(func(c *catalog.Call) {
			if output {
				*at(c.Out[0], offset) = 7
			} else {
				*at(c.In[0], offset) = 7
			}
		})
	}
	skip := func(offset int) planted {
		return func(c *catalog.Call, kernel func()) {
			before := *at(c.Out[0], offset)
			kernel()
			*at(c.Out[0], offset) = before
		}
	}
	stored := func(values string) string {
		return `op_name: "abs" device: GPU` + x4 + y4 + values + `}` + criteria
	}
	const tiedNMS = `op_name: "nms" nms_param { run_mode: 0 max_output_boxes: 2 mode: NMS_BATCH_AND_CLASS }
		input { id: "b" shape { dims: [1, 2, 4] } dtype: DTYPE_FLOAT layout: LAYOUT_ARRAY value_f: [0, 0, 2, 2, 0, 0, 2, 2] }
		input { id: "s" shape { dims: [1, 1, 2] } dtype: DTYPE_FLOAT layout: LAYOUT_ARRAY value_f: [0.5, 0.5] }
		output { id: "kept" shape { dims: [2, 3] } dtype: DTYPE_INT32 layout: LAYOUT_ARRAY }
		output { id: "n" shape { dims: 1 } dtype: DTYPE_INT32 layout: LAYOUT_ARRAY }` + criteria
	keep := func(offset int) planted {
		return after(func(c *catalog.Call) { tensor.Data[int32](c.Out[0])[offset] = 1 })
	}

	for _, c := range []struct {
		name, text     string
		backend        planted
		want, upstream string // upstream is empty if it is the same
	}{
		{"right", absCase, right, "pass", ""},
		{"wrong value", absCase, poke(true, 2), "fail over_threshold", ""},
		{"unwritten", absCase, skip(3), "fail nonfinite_mismatch unwritten", "fail nonfinite_mismatch ~unwritten"},
		{"unwritten where NaN is right", sqrtCase, skip(3), "fail unwritten", "pass ~unwritten"},
		{"past the output", absCase, poke(true, 4), "fail out_of_bounds", ""},
		{"far before the output", absCase, poke(true, -128), "fail out_of_bounds", ""},
		{"past the input", absCase, poke(false, 131), "fail out_of_bounds", ""},
		{"input changed", absCase, poke(false, 1), "fail input_changed", "pass ~input_changed"},
		{"in place", inPlaceCase, after(func(c *catalog.Call) {
			if at(c.In[0], 0) != at(c.Out[0], 0) {
				panic("not in place")
			}
		}), "pass", ""},
		{"strided", `op_name: "abs"` + x4 + strided4 + criteria, right, "pass", ""},
		{"gap written", `op_name: "abs"` + x4 + strided4 + criteria, poke(true, 3), "fail gap_written", "fail over_threshold ~gap_written"},
		{"gaps zeroed", `op_name: "abs"` + x4 + strided4 + criteria, func(c *catalog.Call, kernel func()) {
			clear(c.Out[0].Bytes())
			kernel()
		}, "fail gap_written", "pass"},
		{"overlapping output", `op_name: "abs" device: GPU` + x4 + strings.Replace(y4, "4", "4 dim_stride: 0", 1) + `value_f: [1, 4, 9, 16] }` + criteria, right, "pass", ""},
		{"tail left alone", logspaceCase, right, "pass", ""},
		{"tail written", logspaceCase, poke(true, 3), "fail gap_written", "pass ~gap_written"},
		{"masked rows", tiedNMS, keep(5), "pass", ""},
		{"other side of a tie", tiedNMS, keep(2), "fail integer_mismatch ~tie", "fail over_threshold ~tie"},
		{"stored baseline", stored("value_f: [1, 4, 9, 16]"), right, "pass", ""},
		{"wrong stored baseline", stored("value_f: [1, 4, 9, 15]"), right, "fail over_threshold", ""},
		{"missing stored baseline", stored(""), right, "error", ""},
		{"ignored stored values", `op_name: "abs"` + x4 + y4 + `value_f: [1, 4, 9, 15] }` + criteria, right, "pass ~stored_output", ""},
		{"nothing judged", `op_name: "abs"` + x4 + y4 + `threshold_use: 0 }` + criteria, poke(true, 0), "unjudged", "pass"},
		{"empty", strings.NewReplacer("dims: 4", "dims: 0", "value_f: [1, -4, 9, -16]", "").Replace(absCase), right, "pass", ""},
		{"no criteria", `op_name: "abs"` + x4 + y4 + `}`, poke(true, 0), "fail over_threshold ~default_criteria", "error"},
		{"unknown operator", `op_name: "sorcery"`, right, "unsupported", ""},
		{"panic", absCase, func(*catalog.Call, func()) { panic("boom") }, "error", ""},
	} {
		for mode, want := range map[judge.Mode]string{judge.Default: c.want, judge.Upstream: cmp.Or(c.upstream, c.want)} {
			t.Run(c.name+"/"+mode.String(), func(t *testing.T) {
				r := &Runner{Backend: c.backend, Judge: judge.Options{Mode: mode}}
				got := slices.Collect(r.Test(t.Context(), write(t, c.text)))[0]
				if outcome(got) != want {
					t.Errorf("got %q, want %q: %+v", outcome(got), want, got)
				}
			})
		}
	}
}

func TestErrorsNameTheFileAndTheCause(t *testing.T) {
	for cause, text := range map[string]string{
		"inputs[0] (x) is missing":   `op_name: "abs"` + y4 + `}` + criteria,
		"got 2 inputs":               absCase + x4,
		"shares the storage":         `op_name: "op_tensor" op_tensor_param { input_same_addr: true }` + x4 + strings.Replace(x4, "DTYPE_FLOAT", "DTYPE_HALF", 1) + strided4 + criteria,
		"got [5]":                    `op_name: "abs"` + x4 + strings.Replace(y4, "4", "5", 1) + `}` + criteria,
		"GiB of memory":              `op_name: "abs"` + x4 + strings.Replace(y4, "4", "[2000000, 2000000]", 1) + `}` + criteria,
		"abs: output y: want":        `op_name: "abs"` + x4 + strings.Replace(y4, "FLOAT", "HALF", 1) + `}` + criteria,
		"threshold of DIFF1 is NaN":  strings.Replace(absCase, "1e-5", "nan", 1),
		"nms: confidence_threshold:": nmsCase("confidence_threshold: -1", "", ""),
		"nonsense":                   "nonsense: 1",
	} {
		sources := write(t, text, absCase)
		got := slices.Collect((&Runner{Backend: backend.CPU(0)}).Test(t.Context(), sources))
		if message := fmt.Sprint(got[0].Err); got[0].Status != Error || !strings.Contains(message, cause) || strings.Count(message, sources[0].Path) != 1 {
			t.Errorf("got %s: %s; want an error with %q", got[0].Status, message, cause)
		}
		if got[1].Status != Pass {
			t.Errorf("after %q, the next case gave %+v", cause, got[1])
		}
	}
}

// nmsCase has one box and one score, and room for two triples.
func nmsCase(params, result, count string) string {
	return fmt.Sprintf(`op_name: "nms" nms_param { run_mode: 0 max_output_boxes: 2 mode: NMS_BATCH_AND_CLASS %s }
		input { id: "boxes" shape { dims: [1, 4] } value_f: [0, 0, 1, 1] } input { id: "scores" shape { dims: 1 } value_f: 1 }
		output { id: "result" shape { dims: [2, 3] } dtype: DTYPE_INT32 %s }
		output { id: "count" shape { dims: 1 } dtype: DTYPE_INT32 %s }`, params, result, count) + criteria
}

func TestUnusualCases(t *testing.T) {
	stridedX := strings.Replace(x4, "dims: 4", "dims: 4 dim_stride: 0", 1)
	stridedX = strings.Replace(stridedX, "[1, -4, 9, -16]", "2", 1)
	for name, c := range map[string]struct {
		text string
		want Status
	}{
		"shared input, other strides": {`op_name: "op_tensor" op_tensor_param { input_same_addr: true }` + x4 + stridedX + y4 + `}` + criteria, Pass},
		"in place, other strides":     {`op_name: "op_tensor"` + x4 + x4 + x4 + strided4 + criteria, Pass},
		"mask by an unjudged count":   {`device: GPU ` + nmsCase("", "value_i: [0, 0, 0, 7, 7, 7]", "value_i: 1 threshold_use: 0"), Pass},
		"baseline with a tail":        {`device: GPU ` + strings.Replace(nmsCase("", "value_i: [0, -1, -1, -1, -1, -1]", "value_i: 1"), "NMS_BATCH_AND_CLASS", "NMS_INDICES", 1), Pass},
		"null input that is not read": {`op_name: "fill" input { id: "NULL" shape {} }` + y4 + `}` + criteria, Pass},
		"dtype that is only stored":   {`op_name: "abs" input { id: "x" shape { dims: 4 } dtype: DTYPE_INT31 }` + y4 + `}` + criteria, Unsupported},
	} {
		if got := slices.Collect((&Runner{Backend: backend.CPU(0)}).Test(t.Context(), write(t, c.text)))[0]; got.Status != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

type declining struct{ backend.Backend }

func (declining) Load(context.Context, *catalog.Call) (backend.Kernel, error) {
	return nil, backend.Decline("no %s here", "float32")
}

func TestABackendMayDecline(t *testing.T) {
	got := slices.Collect((&Runner{Backend: declining{}}).Test(t.Context(), write(t, absCase)))[0]
	if got.Status != Unsupported || !strings.HasSuffix(got.Err.Error(), "no float32 here") {
		t.Errorf("got %+v", got)
	}
}

// faulting is a backend whose kernel reports a fault after each run.
type faulting struct {
	backend.Backend
	kind string
}

func (f faulting) Load(ctx context.Context, c *catalog.Call) (backend.Kernel, error) {
	kernel, err := f.Backend.Load(ctx, c)
	return func(runs int) (time.Duration, error) {
		elapsed, err := kernel(runs)
		return elapsed, cmp.Or(err, fmt.Errorf("device: %w", &backend.Fault{Kind: f.kind, Message: "seen on the device"}))
	}, err
}

func TestABackendMayReportAFault(t *testing.T) {
	for want, b := range map[string]faulting{
		"fail out_of_bounds":                {backend.CPU(1), backend.OutOfBounds},
		"fail over_threshold input_changed": {after(func(c *catalog.Call) { *at(c.Out[0], 1) = 7 }), backend.InputChanged},
	} {
		got := slices.Collect((&Runner{Backend: b}).Test(t.Context(), write(t, absCase)))[0]
		if outcome(got) != want || got.Faults[0].Message != "seen on the device" {
			t.Errorf("got %q, want %q: %+v", outcome(got), want, got)
		}
	}
}

func TestResultsKeepTheirOrder(t *testing.T) {
	sources := write(t, sqrtCase, absCase, absCase, absCase)
	var others sync.WaitGroup
	others.Add(3)
	r := &Runner{Threads: 2, Backend: after(func(c *catalog.Call) {
		if c.Op.Name == "sqrt" {
			others.Wait() // so the first case ends last
		} else {
			others.Done()
		}
	})}
	var got []Source
	for result := range r.Test(t.Context(), sources) {
		got = append(got, Source{Path: result.Path, Err: result.Err})
	}
	if !slices.Equal(got, sources) {
		t.Errorf("got %v, want %v", got, sources)
	}
}

func TestCasesOverTheBudgetRunAlone(t *testing.T) {
	var running atomic.Int32
	r := &Runner{Threads: 4, MemoryBudget: 10, Backend: after(func(*catalog.Call) {
		defer running.Add(-1)
		running.Add(1)
		for range 100 {
			if runtime.Gosched(); running.Load() > 1 {
				panic("two cases at once")
			}
		}
	})}
	for result := range r.Test(t.Context(), write(t, slices.Repeat([]string{absCase}, 40)...)) {
		if result.Status != Pass {
			t.Fatalf("got %+v", result)
		}
	}
}

func TestCancellationKeepsWhatFinished(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := &Runner{Threads: 1, Backend: after(func(c *catalog.Call) {
		if c.Op.Name == "sqrt" {
			cancel()
		}
	})}
	got := slices.Collect(r.Test(ctx, write(t, absCase, absCase, sqrtCase, absCase)))
	if len(got) != 2 || got[0].Status != Pass || got[1].Status != Pass {
		t.Errorf("got %+v", got)
	}
}

func TestACallerMayStopEarly(t *testing.T) {
	sources := slices.Repeat(write(t, absCase), 3*lookahead)
	var runs atomic.Int32
	for range (&Runner{Backend: after(func(*catalog.Call) { runs.Add(1) })}).Test(t.Context(), sources) {
		break
	}
	if int(runs.Load()) == len(sources) {
		t.Error("every case ran")
	}
}

func TestBench(t *testing.T) {
	bench := func(b planted, text string) *Result {
		return slices.Collect((&Runner{Backend: b}).Bench(t.Context(), write(t, text), 0))[0]
	}
	got := bench(after(func(*catalog.Call) {}), inPlaceCase+"theory_compute_ops: 77")
	if timing := got.Timing; got.Status != Pass || timing.Runs != minSamples || timing.Median != 1e-3 || timing.FLOPs != 77 || timing.Bytes != 32 {
		t.Errorf("in place: got %+v, %+v", got, timing)
	}

	var once sync.Once
	got = bench(func(_ *catalog.Call, kernel func()) { once.Do(kernel) }, absCase)
	if want := "fail nonfinite_mismatch unwritten"; outcome(got) != want {
		t.Errorf("a kernel that works only once: got %q, want %q", outcome(got), want)
	}
}

func TestTinyKernelsRunInBatches(t *testing.T) {
	s := sampler{batch: 1, launch: &launch{kernel: func(runs int) (time.Duration, error) { return time.Duration(runs) * time.Microsecond, nil }}}
	seconds, err := s.collect(t.Context(), 0, 10)
	if err != nil || s.batch != 64 || seconds[9] != 1e-6 {
		t.Errorf("got %v, %v with batches of %d", seconds, err, s.batch)
	}
}

func TestUtilsIsNotAnOperator(t *testing.T) {
	got := slices.Collect((&Runner{Backend: backend.CPU(1)}).Test(t.Context(), write(t, `op_name: "utils"`)))[0]
	if got.Status != Unsupported || !strings.Contains(got.Err.Error(), "not an operator") {
		t.Errorf("got %+v", got)
	}
}
