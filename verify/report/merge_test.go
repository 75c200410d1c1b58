package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/opkiln/opkiln/verify/judge"
	"github.com/opkiln/opkiln/verify/runner"
)

var firstRelease = []string{"testdata/first-release-0.json", "testdata/first-release-1.json"}

func feed(t testing.TB, r Reporter, s *Summary, results iter.Seq[*runner.Result]) {
	t.Helper()
	var err error
	for result := range results {
		s.Add(result)
		err = errors.Join(err, r.Add(result))
	}
	if err := errors.Join(err, r.Close(s)); err != nil {
		t.Fatal(err)
	}
}

func store(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func asJSON(t testing.TB, run *Run, results []*runner.Result) string {
	var out strings.Builder
	feed(t, &JSON{Out: &out, Run: run}, &Summary{NotRun: len(results)}, slices.Values(results))
	return out.String()
}

// rich has every field of a result.
func rich(path string) *runner.Result {
	return &runner.Result{
		Path: path, Op: "div", Status: runner.Fail, StoredBaseline: true, Elapsed: 1234,
		Outputs: []runner.Output{{
			Position: 1, ID: "y", Type: "float32[2 2]",
			Picture: &runner.Picture{Rows: 2, Columns: 2, Wrong: []byte{0, 255, 0, 9}, RowAxes: "axis 0", ColumnAxes: "axis 1", ULPs: []int{2, 0, 2}},
			Verdict: results[1].Outputs[0].Verdict,
		}},
		Faults: []runner.Finding{{Kind: "unwritten", Message: "f"}}, Warnings: []runner.Finding{{Kind: "weak", Message: "w"}},
		Diagnosis: []runner.Finding{{Kind: "tail", Message: "only the last 1 along axis 1 is wrong"}},
		Timing: &runner.Timing{
			Runs: 9, Median: 0.5, Fastest: 0.25, Spread: 0.1, Variation: 0.2, FLOPs: 4e9, Bytes: 1e9, PeakFLOPs: 16e9, PeakBandwidth: 8e9, Roofline: 0.5, ComputeBound: true,
			Earlier: 1, Standing: 0.75, Recorded: &runner.Recorded{Microseconds: 3, ComputeEfficiency: -1},
			Rival: &runner.Result{Path: path, Status: runner.Unsupported, Err: errors.New("not today")},
		},
	}
}

func TestMergingUndoesSharding(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var all []*runner.Result
		for i, kind := range rapid.SliceOfN(rapid.IntRange(0, 2), 0, 9).Draw(r, "kinds") {
			path := fmt.Sprint(i, ".pb")
			timed := &runner.Timing{Median: 0.5, Rival: &runner.Result{Status: runner.Pass, Timing: &runner.Timing{Median: float64(i + 1)}}}
			all = append(all, []*runner.Result{rich(path), {Path: path, Status: runner.Pass, Timing: timed}, {Path: path, Status: runner.Error, Err: io.EOF}}[kind])
		}
		paths := make([]string, rapid.IntRange(1, 4).Draw(r, "shards"))
		for i := range paths {
			shard, share := *run, []*runner.Result{}
			for k := i; k < len(all); k += len(paths) {
				share = append(share, all[k])
			}
			shard.Shard = runner.Shard{Index: i, Count: len(paths)}.String()
			paths[i] = store(t, "shard.json", asJSON(t, &shard, share))
		}
		m, err := Merge(rapid.Permutation(paths).Draw(r, "order"))
		if err != nil {
			r.Fatal(err)
		}
		var got strings.Builder
		m.Run.Shards = nil
		feed(t, &JSON{Out: &got, Run: m.Run}, m.Summary, m.Results())
		if want := asJSON(t, run, all); got.String() != want {
			r.Fatalf("got\n%s\nwant\n%s", &got, want)
		}
	})
}

func TestMergeReadsTheFirstRelease(t *testing.T) {
	windows := "\ufeff" + strings.ReplaceAll(load(t, firstRelease[1]), "\n", "\r\n\r\n")
	m, err := Merge([]string{store(t, "1.json", windows), firstRelease[0]})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	feed(t, &Text{Out: &out, Run: m.Run}, m.Summary, m.Results())
	for _, want := range []string{"% memory", "got 9, expected 8", "repeat: opkiln bench --time=0s 'cases/wrong one.prototxt'", "2 passed, 1 failed, 1 error, 1 unsupported"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}

func TestMergeRefuses(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{`"1/2"`, `"0/2"`, "shard 0/2 is doubled"},
		{`"1/2"`, `"1/3"`, "number of shards"},
		{`"1/2"`, `"2/2"`, "0 <= I < N"},
		{`"backend":"cpu"`, `"backend":"ref"`, `the backend is "cpu" in one and "ref" in the other`},
		{`cases/log.`, `cases/right.`, "doubled or out of place"},
		{`"not_run":0`, `"not_run":5`, "its share of"},
		{`"version":1`, `"version":2`, "version 2"},
		{`"version":1,`, ``, "is missing"},
		{`"status":"pass"`, `"status":"fine"`, `case 1: unknown status "fine"`},
		{`"status":"pass"`, `"status":"fail"`, "does not agree"},
		{`"criterion":"`, `"criterion":"x`, "unknown criterion"},
		{"}}\n", "", "cut short"},
		{"}}\n", "}}{}", "more after the end"},
		{`"run":`, `"deep":` + strings.Repeat("[", 1e5), "not a JSON report"},
	} {
		text := load(t, firstRelease[1])
		if at := strings.Index(text, c.from); c.from == "}}\n" {
			text = strings.TrimSuffix(text, c.from) + c.to
		} else {
			text = text[:at] + c.to + text[at+len(c.from):]
		}
		if _, err := Merge([]string{firstRelease[0], store(t, "1.json", text)}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s as %.20s: got %v, want %s", c.from, c.to, err, c.want)
		}
	}
	huge := strings.Replace(load(t, firstRelease[0]), `"0/2"`, `"0/9000000000000"`, 1)
	if _, err := Merge([]string{store(t, "0.json", huge)}); err == nil || !strings.Contains(err.Error(), "and 8999999999979 more") {
		t.Errorf("got %v", err)
	}
}

// memoryFile is a scratch file for small reports.
type memoryFile struct{ bytes.Buffer }

func (m *memoryFile) ReadAt(p []byte, at int64) (int, error) {
	return bytes.NewReader(m.Bytes()).ReadAt(p, at)
}

// Whatever is read can be written in every format.
func FuzzStored(f *testing.F) {
	f.Add(load(f, firstRelease[0]))
	f.Add(asJSON(f, run, []*runner.Result{rich("a")}))
	f.Fuzz(func(t *testing.T, text string) {
		var s stored
		var all []*runner.Result
		if s.decode(&ration{Reader: strings.NewReader(text)}, func(c storedCase) bool { all = append(all, c.Result); return true }) != nil {
			return
		}
		for _, r := range []Reporter{
			&Console{Text: &Text{Out: io.Discard, Run: s.run}}, &Text{Out: io.Discard, Run: s.run},
			&HTML{Out: io.Discard, Run: s.run}, &GTest{Out: io.Discard, Run: s.run, Scratch: new(memoryFile)},
		} {
			feed(t, r, &Summary{NotRun: len(all)}, slices.Values(all))
		}
	})
}

func TestReportsKeepNoResults(t *testing.T) {
	const n, allowed = 20_000, 8 // bytes for each
	scratch, err := os.Create(filepath.Join(t.TempDir(), "scratch"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = scratch.Close() }()
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, r := range []Reporter{&JSON{Out: io.Discard, Run: run}, &HTML{Out: io.Discard, Run: run}, &GTest{Out: io.Discard, Run: run, Scratch: scratch}} {
		before := live()
		feed(t, r, &Summary{NotRun: n}, func(yield func(*runner.Result) bool) {
			for i := range n {
				yield(&runner.Result{Path: fmt.Sprint(i), Status: runner.Pass, Outputs: []runner.Output{{Verdict: &judge.Verdict{}}}})
			}
			if grown := live() - before; grown > allowed*n {
				t.Errorf("%T has grown by %d bytes", r, grown)
			}
		})
	}
}
