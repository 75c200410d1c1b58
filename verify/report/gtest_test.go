package report

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/verify/judge"
	"github.com/opkiln/opkiln/verify/runner"
)

const markup = `</script><img src=x onerror="window.ran=1">]]><!--<script>&amp;{{data}}`

func asGTest(t testing.TB, asJSON bool, notRun int, results ...*runner.Result) string {
	var out strings.Builder
	feed(t, &GTest{Out: &out, Run: run, JSON: asJSON, Scratch: new(memoryFile)}, &Summary{NotRun: len(results) + notRun}, slices.Values(results))
	return out.String()
}

var mixed = []*runner.Result{
	rich(markup),
	{Path: "b\x00\n.pb", Op: "abs", Status: runner.Error, Err: errors.New("crashed:\n" + markup)},
	{Path: "c.pb", Op: "div", Status: runner.Pass, Elapsed: 2500},
	{Path: "d.pb", Op: "div", Status: runner.Unsupported, Err: errors.New("no")},
}

func TestXML(t *testing.T) {
	var got struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Suites   []struct {
			Name  string `xml:"name,attr"`
			Cases []struct {
				Name       string `xml:"name,attr"`
				Failure    string `xml:"failure"`
				Properties []struct {
					Name  string `xml:"name,attr"`
					Value string `xml:"value,attr"`
				} `xml:"properties>property"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(asGTest(t, false, 3, mixed...)), &got); err != nil || got.Tests != 5 || got.Failures != 3 {
		t.Fatalf("got %+v, %v", got, err)
	}
	var names []string
	values := map[string]map[string]string{}
	for _, suite := range got.Suites {
		for _, c := range suite.Cases {
			name := suite.Name + "." + c.Name
			names, values[name] = append(names, name), map[string]string{"failure": c.Failure}
			for _, p := range c.Properties {
				values[name][p.Name] = p.Value
			}
			for _, needed := range strings.Fields(`hardware_time_mlu interface_time_mlu io_efficiency_mlu compute_efficiency_mlu workspace_size_mlu
				theory_ops theory_ios compute_force io_bandwidth hardware_time_gpu io_efficiency_gpu compute_efficiency_gpu workspace_size_gpu`) {
				if x, err := strconv.ParseFloat(values[name][needed], 64); err != nil || x == 0 && (needed == "compute_force" || needed == "io_bandwidth") {
					t.Errorf("%s: %s is %v, %v", name, needed, x, err)
				}
			}
		}
	}
	if want := "abs/TestSuite.mluOp/0 div/TestSuite.mluOp/0 div/TestSuite.mluOp/1 div/Unsupported.mluOp/2 unknown/TestSuite.mluOp/0"; strings.Join(names, " ") != want {
		t.Fatalf("got %v", names)
	}
	for name, want := range map[string]string{
		"case_path": markup, "hardware_time_mlu": "500000", "compute_efficiency_mlu": "0.5", "io_efficiency_mlu": "0.25", "io_bandwidth": "8",
		"hardware_time_gpu": "3", "hardware_time_base": "750000", "hardware_time_promotion_ratio_mlu": "50",
		"y_error_diff1": "1.000000e-03", "y_error_diff1_imag": "inf", "diagnosis": "tail",
	} {
		if got := values[names[1]][name]; got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if !strings.HasSuffix(values[names[0]]["failure"], markup) || !strings.Contains(values[names[1]]["failure"], "diagnosis: only the last") {
		t.Errorf("got %v", values)
	}
}

func TestGTestJSON(t *testing.T) {
	var got struct {
		Tests      int
		Testsuites []struct{ Testsuite []map[string]any }
	}
	if err := json.Unmarshal([]byte(asGTest(t, true, 0)), &got); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(asGTest(t, true, 0, mixed...)), &got); err != nil || got.Tests != 4 {
		t.Fatalf("got %+v, %v", got, err)
	}
	if div := got.Testsuites[1].Testsuite; div[0]["case_path"] != markup || div[0]["failures"] == nil || div[1]["hardware_time_mlu"] != "2.5" {
		t.Errorf("got %v", div)
	}
}

func measured(path string, microseconds float64, formula judge.Formula, e float64) *runner.Result {
	return &runner.Result{
		Path: path, Op: "div", Status: runner.Pass, Timing: &runner.Timing{Median: microseconds / 1e6},
		Outputs: []runner.Output{{ID: "y", Verdict: &judge.Verdict{Measures: []judge.Measure{{Formula: formula, Error: e}}}}},
	}
}

func TestGates(t *testing.T) {
	before := []*runner.Result{
		measured("old/short.pb", 100, judge.Diff1, 1.0/3), measured("old/long.pb", 1000, judge.Diff4, 0.4),
		measured("old/a/twin.pb", 10, judge.Diff1, 0), measured("old/b/twin.pb", 50, judge.Diff1, 1),
	}
	lenient := `[{"threshold_attrs": {"threshold": 1}}, {"op_name": "div", "threshold_attrs": {"scale_bound": 10, "threshold_relative": 0.5}}]`
	for _, earlier := range []string{store(t, "r.xml", "\ufeff"+asGTest(t, false, 0, before...)), store(t, "r.JSON", asJSON(t, run, before))} {
		for i, c := range []struct {
			now          *runner.Result
			limits, want string
			standing     float64
		}{
			{measured("short.pb", 104.9, judge.Diff1, 1.0/3), "[]", "pass", 102.45},
			{measured("short.pb", 105.1, judge.Diff1, 0.3), "[]", "fail slower", 100},
			{measured("short.pb", 50, judge.Diff1, 0.3334), "[]", "fail less_accurate", 75},
			{measured("long.pb", 1039, judge.Diff4, 0.5), "[]", "pass", 1019.5},
			{measured("long.pb", 1041, judge.Diff1, 0.5), "[]", "fail slower ungated", 1000},
			{measured("new/b/twin.pb", 50, judge.Diff1, 1), "[]", "pass", 50},
			{measured("new/a/twin.pb", 50, judge.Diff1, 1e-9), "[]", "fail slower less_accurate", 10},
			{measured("new/c/twin.pb", 500, judge.Diff1, 9), "[]", "pass ungated ungated", 0},
			{measured("short.pb", 140, judge.Diff1, 0.6), lenient, "pass", 120},
			{measured("short.pb", 900, judge.Diff1, 9), `[{}, {"op_name": "div", "in_white_list": true}]`, "pass", 0},
		} {
			for _, read := range []func(string, string) (*Gate, error){NewTimeGate, NewErrorGate} {
				gate, err := read(earlier, store(t, "limits.json", c.limits))
				if err != nil {
					t.Fatal(err)
				}
				gate.Apply(c.now)
			}
			got := strings.TrimSpace(string(c.now.Status) + " " + kindsOf(slices.Concat(c.now.Faults, c.now.Warnings)))
			if standing := 1e6 * c.now.Timing.Standing; got != c.want || math.Abs(standing-c.standing) > 1e-6 {
				t.Errorf("case %d against %s: got %q and %g, want %q and %g", i, earlier, got, standing, c.want, c.standing)
			}
		}
	}
}

func TestAGateRefusesBadFiles(t *testing.T) {
	good := asGTest(t, false, 0, measured("a.pb", 7, judge.Diff1, 0))
	for _, c := range []struct{ report, limits, want string }{
		{"<html></html>", "[]", "r.xml: found no test"},
		{good[:len(good)/2], "[]", "unexpected EOF"},
		{strings.ReplaceAll(good, `"7"`, `"7,5"`), "[]", `hardware_time_base is "7,5"`},
		{strings.Repeat("<a>", 99), "[]", "nest deeper"},
		{good, "{}", "l.json: expected a JSON list"},
		{good, `[{}, {"threshold_attrs": {"threshold": -1}}]`, "entry 1: a limit is negative"},
	} {
		if _, err := NewTimeGate(store(t, "r.xml", c.report), store(t, "l.json", c.limits)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

// Whatever a gate has read, it fails a case only with a reason.
func FuzzGate(f *testing.F) {
	f.Add(asGTest(f, false, 0, measured("a.pb", 7, judge.Diff1, 0)), `[{"op_name": "div", "threshold_attrs": {"threshold": 1}}]`)
	f.Fuzz(func(t *testing.T, report, limits string) {
		g := &Gate{earlier: earlier{}}
		if g.earlier.decodeXML(&ration{Reader: strings.NewReader(report)}) != nil || g.decodeLimits(&ration{Reader: strings.NewReader(limits)}) != nil || g.limits == nil {
			return
		}
		r := measured("a.pb", 9, judge.Diff1, 0.1)
		for _, g.hold = range []func(*runner.Result, *earlierCase, *allowance) bool{holdTime, holdErrors} {
			g.Apply(r)
		}
		if failed(r) != (r.Faults != nil) {
			t.Errorf("got %+v", r)
		}
	})
}

// namesakes are cases that differ only in their folders.
func namesakes(n int) (results []*runner.Result) {
	for i := range n {
		results = append(results, measured(fmt.Sprintf("cases/%d/%d/case.pb", i/10, i%10), float64(100+i), judge.Diff1, 0))
	}
	return results
}

func TestAGateTellsNamesakesApart(t *testing.T) {
	e, err := readEarlier(store(t, "r.json", asJSON(t, run, append(namesakes(25), namesakes(3)...))))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]float64{
		"cases/0/1/case.pb": 101, "/moved/1/9/case.pb": 119, "2/4/case.pb": 124, "cases/2/7/case.pb": 0, "9/case.pb": 0, "case.pb": 0, "cases/0/1/other.pb": 0,
	} {
		if got := cmp.Or(e.find(namesakes(1)[0].Op, path), &earlierCase{}).microseconds; got != want {
			t.Errorf("%s is held to %v µs, want %v", path, got, want)
		}
	}
}

func BenchmarkTenThousandCases(b *testing.B) {
	results := namesakes(10_000)
	earlier := store(b, "r.json", asJSON(b, run, results))
	b.Run("xml", func(b *testing.B) {
		for b.Loop() {
			asGTest(b, false, 0, results...)
		}
	})
	b.Run("gate", func(b *testing.B) {
		for b.Loop() {
			gate, err := NewTimeGate(earlier, "")
			if err != nil {
				b.Fatal(err)
			}
			for _, r := range results {
				gate.Apply(r)
			}
		}
	})
}
