package report

import (
	"encoding/json"
	"errors"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/internal/machine"
	"github.com/opkiln/opkiln/verify/judge"
	"github.com/opkiln/opkiln/verify/runner"
)

var run = &Run{Backend: "cpu", Threads: 2, Machine: machine.Info{CPU: "Chip", SIMD: "avx2"}, Command: []string{"opkiln", "test"}}

var results = []*runner.Result{
	{Path: "a.pb", Status: runner.Pass, Outputs: []runner.Output{{Verdict: &judge.Verdict{
		Measures: []judge.Measure{{Formula: judge.Diff1, Error: 1.234e-7, Passed: true}, {Formula: judge.Diff4, Error: judge.Skipped, Passed: true}},
	}}}},
	{
		Path: "it's\x1b[2J.pb", Status: runner.Fail,
		Outputs: []runner.Output{{ID: "y\a", Type: "complex64[2 3]", Verdict: &judge.Verdict{
			Reason: judge.OverThreshold,
			Measures: []judge.Measure{
				{Formula: judge.Diff1, Error: 0.001, Threshold: 0.003, Passed: true},
				{Formula: judge.Diff1, Imaginary: true, Error: math.Inf(1), Threshold: math.NaN()},
			},
			Worst: &judge.Element{Index: []int{1, 2}, Imaginary: true, Baseline: "4", Result: "3.5"},
		}}},
		Warnings: []runner.Finding{{Kind: "case", Message: "odd\r\u202e\xff"}},
	},
	{Path: "c.pb", Status: runner.Error, Err: errors.New("c.pb: op_name is missing")},
	{Path: "d.pb", Status: runner.Pass, Timing: &runner.Timing{Median: 25e-6, Spread: 0.012, FLOPs: 1e6, Bytes: 4e6, Roofline: 0.8}},
}

func present(t *testing.T, r Reporter, results []*runner.Result) {
	t.Helper()
	s := &Summary{NotRun: 5, Seconds: 0.0125}
	for _, result := range results {
		s.Count(result.Status)
		if err := r.Add(result); err != nil {
			t.Fatal(err)
		}
	}
	if err := r.Close(s); err != nil {
		t.Fatal(err)
	}
}

func TestText(t *testing.T) {
	var out strings.Builder
	present(t, &Text{Out: &out, Run: run, PathWidth: 6}, results)
	const want = `PASS   a.pb    DIFF1 1.2e-07
FAIL   it's\x1b[2J.pb
       output[0] "y\a" complex64[2 3]: over the threshold
         DIFF1        1.000e-03 <= 0.003
         DIFF1 imag   +Inf > NaN
         worst        at [1 2] imag: got 3.5, expected 4
       warning: odd\r\u202e\xff
       repeat: opkiln test $'it\047s\033[2J.pb'
ERROR  c.pb
       op_name is missing
cpu backend, 2 threads, on Chip (avx2)
       case       median  spread   GFLOP/s     GB/s  roofline
PASS   d.pb      25.0 µs    1.2%      40.0      160   80% memory
2 passed, 1 failed, 1 error, 1 not run in 12.5 ms
`
	if out.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &out, want)
	}
}

func TestJSONIsAlwaysValid(t *testing.T) {
	for _, results := range [][]*runner.Result{nil, results} {
		var out strings.Builder
		present(t, &JSON{Out: &out, Run: run}, results)
		var got struct {
			Version int
			Cases   []struct {
				MedianMS float64 `json:"median_ms"`
				Outputs  []struct {
					Errors []struct{ Error, Threshold any }
				}
			}
			Summary Summary
		}
		if err := json.Unmarshal([]byte(out.String()), &got); err != nil {
			t.Fatalf("%v in\n%s", err, &out)
		}
		if got.Version != 1 || len(got.Cases) != len(results) || got.Summary.NotRun != 5-len(results) {
			t.Fatalf("got %+v", got)
		}
		if results == nil {
			continue
		}
		if e := got.Cases[1].Outputs[0].Errors[1]; e.Error != "Inf" || e.Threshold != "NaN" || got.Cases[3].MedianMS != 0.025 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestAShellReadsTheRepeatCommand(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	echo := &Run{Command: []string{"printf", "%s"}}
	for _, path := range []string{"plain/a.pb", "a b", "it's", "$HOME`x`*;~", "tab\t'\\7\n1", "用例.pb", "\xff"} {
		got, err := exec.Command("bash", "-c", echo.repeat(&runner.Result{Path: path})).Output()
		if err != nil || string(got) != path {
			t.Errorf("%s gave %q, %v; want %q", echo.repeat(&runner.Result{Path: path}), got, err, path)
		}
	}
}

func TestTextOfAComparison(t *testing.T) {
	against := func(path string, rival runner.Result) *runner.Result {
		return &runner.Result{Path: path, Status: runner.Pass, Timing: &runner.Timing{Median: 1e-5, Bytes: 4e6, Rival: &rival}}
	}
	all := []*runner.Result{
		against("a", runner.Result{Status: runner.Pass, Timing: &runner.Timing{Median: 2e-5}}),
		against("b", runner.Result{Status: runner.Pass, Timing: &runner.Timing{Median: 8e-5}}),
		against("c", runner.Result{Status: runner.Unsupported, Err: errors.New("no half")}),
		against("d", runner.Result{Status: runner.Error, Err: errors.New("crashed:\r\n\tat 1")}),
	}
	all[0].Warnings = []runner.Finding{{Kind: "weak", Message: "zeros pass"}}
	onDevice, out := *run, new(strings.Builder)
	onDevice.Backend, onDevice.Device, onDevice.Vs = "cuda", "Board", "cpu"
	feed(t, &Text{Out: out, Run: &onDevice, PathWidth: 4}, &Summary{NotRun: 4, Seconds: 1}, slices.Values(all))
	const want = `cuda backend, on Board
vs cpu backend, 2 threads, on Chip (avx2)
       case     median  spread   GFLOP/s     GB/s  vs median  spread  speedup
PASS   a       10.0 µs    0.0%         -      400    20.0 µs    0.0%    2.00×
       warning: zeros pass
PASS   b       10.0 µs    0.0%         -      400    80.0 µs    0.0%    8.00×
PASS   c       10.0 µs    0.0%         -      400          -       -        -
       vs declined: no half
PASS   d       10.0 µs    0.0%         -      400          -       -        -
       vs ERROR:
         crashed:
             at 1
4 passed in 1.00 s
weak: a wrong answer would pass 1 case
cuda is 4.00× as fast as cpu (geometric mean of 2 cases; 2 more could not be compared)
`
	if out.String() != want {
		t.Errorf("got\n%s\nwant\n%s", out, want)
	}
}

func TestAFaultThatIsDiagnosedIsPrintedOnce(t *testing.T) {
	var out strings.Builder
	stray, slower := runner.Finding{Kind: "out_of_bounds", Message: "stray\nwrite"}, runner.Finding{Kind: "slower", Message: "slower"}
	result := &runner.Result{Path: "a.pb", Status: runner.Fail, Faults: []runner.Finding{stray, slower}, Diagnosis: []runner.Finding{stray}}
	err := (&Text{Out: &out, Run: run}).Add(result)
	if want := "FAIL   a.pb\n       slower\n       diagnosis: stray\n       write\n       repeat: "; err != nil || !strings.HasPrefix(out.String(), want) {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
