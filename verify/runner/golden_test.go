package runner

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/judge"
)

const golden = "../../testdata/golden"

func discover(t *testing.T, folder string) []Source {
	t.Helper()
	sources, _, err := Discover([]string{folder})
	if err != nil || len(sources) == 0 {
		t.Fatalf("no cases in %s: %v", folder, err)
	}
	return sources
}

// passAll requires every case to pass, unless its operator has no record. It returns the operators that passed.
func passAll(t *testing.T, r *Runner, sources []Source) map[string]bool {
	t.Helper()
	passed := map[string]bool{}
	for result := range r.Test(t.Context(), sources) {
		if result.Status == Pass {
			passed[result.Op] = true
		} else if result.Status != Unsupported || catalog.Find(result.Op) != nil {
			t.Errorf("%s on %s: %s %v", result.Path, r.Backend.Name(), outcome(result), result.Err)
		}
	}
	return passed
}

func TestGoldenCasesAndExamples(t *testing.T) {
	sources := slices.Concat(discover(t, golden), discover(t, "../../examples"))
	for _, r := range []*Runner{
		{Backend: backend.CPU(0)},
		{Backend: backend.Reference(0)},
		{Backend: backend.CPU(0), Judge: judge.Options{Mode: judge.Upstream}},
	} {
		passed := passAll(t, r, sources)
		for _, op := range catalog.All() {
			if !passed[op.Name] {
				t.Errorf("%s has no passing case", op.Name)
			}
		}
	}
}

// TestUpstreamCases runs the cases of MLU-OPS, which are not ours to ship, if they lie beside the checkout.
func TestUpstreamCases(t *testing.T) {
	const folder = "../../../shared/upstream/mlu-ops"
	if _, err := os.Stat(folder); err != nil {
		t.Skip(err)
	}
	sources := discover(t, folder)
	passAll(t, &Runner{Backend: backend.CPU(0)}, sources)
	passAll(t, &Runner{Backend: backend.Reference(0)}, slices.DeleteFunc(sources, func(s Source) bool {
		c, err := cases.Read(s.Path, cases.Options{})
		return err == nil && !c.StoredBaseline() // the reference would be held to itself
	}))
}

// TestComputedCasesPass stores what ref makes of each case, and requires cpu to agree with the stored file.
func TestComputedCasesPass(t *testing.T) {
	ref, dir := &Runner{Backend: backend.Reference(0)}, t.TempDir()
	var stored []Source
	for i, source := range slices.Concat(discover(t, golden), discover(t, "../../examples")) {
		computed, err := ref.Compute(t.Context(), source.Path)
		if errors.Is(err, errors.ErrUnsupported) {
			continue
		}
		path := filepath.Join(dir, fmt.Sprint(i, "_", strings.TrimSuffix(filepath.Base(source.Path), filepath.Ext(source.Path)), ".pb"))
		if err == nil {
			err = computed.Case.Write(path)
		}
		if err != nil || !computed.Case.StoredBaseline() {
			t.Fatalf("%s was not stored: %v", source.Path, err)
		}
		stored = append(stored, Source{Path: path})
	}
	if passed := passAll(t, &Runner{Backend: backend.CPU(0)}, stored); len(passed) != len(catalog.All()) {
		t.Errorf("only %v passed", passed)
	}
}

// TestEveryCostIsCounted runs the cost of each record, which only Bench calls, on every golden case.
func TestEveryCostIsCounted(t *testing.T) {
	r := &Runner{Threads: 1, Backend: after(func(c *catalog.Call) {
		if flops, bytes := c.Cost(); flops < 0 || bytes < float64(min(c.Out[0].Len(), c.Out[0].Span())) {
			t.Errorf("%s costs %v operations and %v bytes", c.Op.Name, flops, bytes)
		}
	})}
	passAll(t, r, discover(t, golden))
}
