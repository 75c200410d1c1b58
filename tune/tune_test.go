package tune_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tune"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/runner"
)

const smallCase = `op_name: "convolution_forward"
convolution_forward_param { dimnb: 4 pad: [1, 1, 1, 1] }
input { id: "x" dtype: DTYPE_FLOAT layout: LAYOUT_NCHW shape { dims: [1, 3, 6, 6] dim_stride: [108, 1, 18, 3] }
  random_data { seed: 1 distribution: UNIFORM lower_bound: -1 upper_bound: 1 } }
input { id: "w" dtype: DTYPE_FLOAT layout: LAYOUT_NCHW shape { dims: [4, 3, 3, 3] }
  random_data { seed: 2 distribution: UNIFORM lower_bound: -1 upper_bound: 1 } }
output { id: "y" dtype: DTYPE_FLOAT layout: LAYOUT_NCHW shape { dims: [1, 4, 6, 6] } }
test_param { error_func: [DIFF1, DIFF2] error_threshold: [1e-5, 1e-5] }
`

func problem(t *testing.T, more string) *tune.Problem {
	t.Helper()
	c, err := cases.Parse("small.prototxt", []byte(smallCase+more), cases.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return tune.FromCase(c)
}

// An engine computes the right result, claims a time, and then does its harm.
type engine struct {
	micros    int
	workspace int64
	declined  string
	harm      func(call *catalog.Call, earlierCalls int) error
	calls     int
}

// A device is a remote backend whose engines are numbered by their position.
type device struct {
	engines []*engine
	loads   []string
	closed  bool
}

func (*device) Name() string                           { return "device" }
func (*device) Device(context.Context) (string, error) { return "model 1", nil }
func (d *device) Close() error                         { d.closed = true; return nil }

func (d *device) Algorithms(context.Context, *catalog.Call) (list []catalog.Algorithm, _ error) {
	for i, e := range d.engines {
		list = append(list, catalog.Algorithm{ID: fmt.Sprintf("eng%d{}", i), Workspace: e.workspace, Declined: e.declined})
	}
	return list, nil
}

func (d *device) Load(ctx context.Context, call *catalog.Call) (backend.Kernel, error) {
	d.loads = append(d.loads, call.Algorithm)
	config, _ := dense.ParseConvConfig(call.Algorithm)
	if config.Algorithm >= int64(len(d.engines)) {
		return nil, backend.Decline("no such engine")
	}
	e, plain := d.engines[config.Algorithm], *call
	plain.Algorithm = ""
	kernel, err := backend.CPU(1).Load(ctx, &plain)
	return func(runs int) (time.Duration, error) {
		_, err := kernel(1)
		if e.calls++; err == nil && e.harm != nil {
			err = e.harm(call, e.calls-1)
		}
		return time.Duration(runs*e.micros) * time.Microsecond, err
	}, err
}

func results(call *catalog.Call) []float32 {
	data := call.Out[0].Bytes()
	return unsafe.Slice((*float32)(unsafe.Pointer(&data[0])), len(data)/4)
}

func offByAPercent(call *catalog.Call, _ int) error {
	for i := range results(call) {
		results(call)[i] *= 1.01
	}
	return nil
}

func after(calls int, harm func(*catalog.Call, int) error) func(*catalog.Call, int) error {
	return func(call *catalog.Call, earlier int) error {
		if earlier < calls {
			return nil
		}
		return harm(call, earlier)
	}
}

func spoilInput(call *catalog.Call, _ int) error {
	clear(call.In[0].Bytes())
	return nil
}

func find(t *testing.T, r *tune.Report, id int) *tune.Candidate {
	t.Helper()
	for _, c := range r.Candidates {
		if c.ID == fmt.Sprintf("eng%d{}", id) {
			return c
		}
	}
	t.Fatalf("engine %d is not in %+v", id, r)
	return nil
}

func TestOnlyARightCandidateWins(t *testing.T) {
	tests := []struct {
		engine
		outcome tune.Outcome
		reason  string
	}{
		{engine{micros: 300}, tune.Finalist, ""},
		{engine{micros: 1, harm: offByAPercent}, tune.Wrong, "DIFF2 is 0.01, over 1e-05"},
		{engine{micros: 1, harm: spoilInput}, tune.Redzone, "changed this input"},
		{engine{micros: 1, harm: func(call *catalog.Call, _ int) error {
			y := results(call)
			*(*float32)(unsafe.Add(unsafe.Pointer(&y[len(y)-1]), 4)) = 0
			return nil
		}}, tune.Redzone, "past the end"},
		{engine{micros: 1, harm: func(*catalog.Call, int) error {
			return &backend.Fault{Kind: backend.OutOfBounds, Message: "past the workspace"}
		}}, tune.Redzone, "past the workspace"},
		{engine{micros: 1, harm: func(*catalog.Call, int) error { panic("oops") }}, tune.Failed, "panic: oops"},
		{engine{micros: 1, harm: func(*catalog.Call, int) error { return errors.New("no launch") }}, tune.Failed, "no launch"},
		{engine{micros: 1, workspace: 1001}, tune.Workspace, "needs 1001 bytes"},
		{engine{micros: 1, declined: "not for 3x3"}, tune.Declined, "not for 3x3"},
		{engine{micros: 100, workspace: 1000}, tune.Finalist, ""},
		{engine{micros: 110}, tune.Finalist, ""},
		{engine{micros: 1000}, tune.Slower, ""},
		// These pass the screening and the start of a final, in which they seem unbeatable.
		{engine{micros: 1, harm: after(12, offByAPercent)}, tune.Wrong, "DIFF1"},
		{engine{micros: 1, harm: after(12, spoilInput)}, tune.Redzone, "changed this input"},
	}
	d := &device{}
	for i := range tests {
		d.engines = append(d.engines, &tests[i].engine)
	}
	r := (&tune.Tuner{Backend: d, WorkspaceLimit: new(int64(1000))}).Tune(t.Context(), problem(t, ""))
	for i, test := range tests {
		if c := find(t, r, i); c.Outcome != test.outcome || !strings.Contains(c.Reason, test.reason) || c.Rejected() != (test.reason != "") {
			t.Errorf("engine %d: got %s %q, want %s %q", i, c.Outcome, c.Reason, test.outcome, test.reason)
		}
	}
	want := &dense.ConvConfig{
		Algorithm: 9, Frontend: true, Workspace: 1000,
		Operand0Layout: []int{1, 3, 2, 0}, Operand1Layout: []int{3, 2, 1, 0}, ResultLayout: []int{3, 2, 1, 0},
	}
	if !reflect.DeepEqual(r.Winner, want) || r.Status != runner.Pass || r.Key.Machine != "model 1" || r.Gain < 2.99 || r.Gain > 3.01 {
		t.Errorf("got %+v, won by %+v", r, r.Winner)
	}
	if calls := d.engines[11].calls; calls != 2 {
		t.Errorf("a clear loser was called %d times, want a check and one sample", calls)
	}
}

func TestTheReferenceIsComputedOnce(t *testing.T) {
	op := catalog.Find("convolution_forward")
	bind := op.Bind
	defer func() { op.Bind = bind }()
	var binds atomic.Int64
	op.Bind = func(c *catalog.Call) (catalog.Kernel, error) {
		binds.Add(1)
		return bind(c)
	}
	d := &device{engines: []*engine{{micros: 10}, {micros: 1, harm: offByAPercent}, {micros: 11}}}
	(&tune.Tuner{Backend: d}).Tune(t.Context(), problem(t, ""))
	if others := int(binds.Load()) - len(d.loads); others != 1 {
		t.Errorf("%d calls were bound besides the backend's", others)
	}
}

func TestVerdicts(t *testing.T) {
	const given = `[opkiln.convolution_param] { backend_config: "eng2{}" }`
	right := func(micros int) *engine { return &engine{micros: micros} }
	wrong := func() *engine { return &engine{micros: 1, harm: offByAPercent} }
	for name, test := range map[string]struct {
		tuner   tune.Tuner
		engines []*engine
		more    string
		status  runner.Status
		winner  int64
	}{
		"noise keeps the untuned choice": {engines: []*engine{right(101), right(100)}, status: runner.Pass},
		"a wrong untuned choice":         {engines: []*engine{wrong(), right(100)}, status: runner.Pass, winner: 1},
		"a looser tolerance":             {tuner: tune.Tuner{Tolerance: 0.02}, engines: []*engine{right(9), wrong()}, status: runner.Pass, winner: 1},
		"all wrong":                      {engines: []*engine{wrong(), {declined: "no"}}, status: runner.Fail},
		"all declined":                   {engines: []*engine{{declined: "no"}}, status: runner.Unsupported},
		"none listed":                    {status: runner.Unsupported},
		"an unknown given config":        {engines: []*engine{right(9)}, more: given, status: runner.Pass},
		"a bad given config":             {more: `[opkiln.convolution_param] { backend_config: "fast" }`, status: runner.Error},
		"replay":                         {tuner: tune.Tuner{Replay: true}, engines: []*engine{right(9), right(1), right(5)}, more: given, status: runner.Pass, winner: 2},
		"replay of a wrong config":       {tuner: tune.Tuner{Replay: true}, engines: []*engine{right(9), right(1), wrong()}, more: given, status: runner.Fail},
		"replay of an unknown config":    {tuner: tune.Tuner{Replay: true}, engines: []*engine{right(9)}, more: given, status: runner.Unsupported},
		"replay of nothing":              {tuner: tune.Tuner{Replay: true}, engines: []*engine{right(9)}, status: runner.Unsupported},
	} {
		test.tuner.Backend = &device{engines: test.engines}
		r := test.tuner.Tune(t.Context(), problem(t, test.more))
		passed := test.status == runner.Pass
		if r.Status != test.status || (r.Winner != nil) != passed || (r.Err == nil) != passed || (passed && r.Winner.Algorithm != test.winner) {
			t.Errorf("%s: got %s (%v), won by %v", name, r.Status, r.Err, r.Winner)
		}
	}
}

func TestAKnownChoiceIsOnlyChecked(t *testing.T) {
	d := &device{engines: []*engine{{micros: 30}, {micros: 10}, {micros: 20}}}
	tuner := tune.Tuner{Backend: d}
	first := tuner.Tune(t.Context(), problem(t, ""))
	tuner.Known, d.loads = dense.ConvChoices{first.Key: *first.Winner}, nil
	if again := tuner.Tune(t.Context(), problem(t, "")); !reflect.DeepEqual(again.Winner, first.Winner) || len(d.loads) != 1 {
		t.Errorf("%v won after loading %v", again.Winner, d.loads)
	}
	d.engines[1].harm = offByAPercent
	if again := tuner.Tune(t.Context(), problem(t, "")); again.Winner.Algorithm != 2 || find(t, again, 1).Outcome != tune.Wrong {
		t.Errorf("%v won after the known choice went wrong", again.Winner)
	}
}

func TestAnInterruptedSearchNamesNoWinner(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	d := &device{engines: []*engine{{micros: 30}, {micros: 10, harm: func(*catalog.Call, int) error { interrupt(); return nil }}}}
	if r := (&tune.Tuner{Backend: d}).Tune(ctx, problem(t, "")); r != nil {
		t.Errorf("got %+v", r)
	}
}
