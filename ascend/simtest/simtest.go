// Package simtest helps go test run kernels on the simulator.
package simtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
)

// Trace is ascend.Trace, and ends the test at an error.
func Trace(t testing.TB, kind ir.KernelKind, signature string, function any) *ir.Kernel {
	t.Helper()
	kernel, err := ascend.Trace(kind, signature, function)
	if err != nil {
		t.Fatal(err)
	}
	return kernel
}

// Run is sim.Run, and ends the test at an error or a finding.
func Run(t testing.TB, kernel *ir.Kernel, config sim.Config, args ...any) *sim.Report {
	t.Helper()
	report, err := sim.Run(nil, kernel, config, args...)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// Catches checks that a planted bug is the simulator's first finding, which it returns.
// The finding must be of that kind, and on the kernel's line that has the comment "// bug".
// If one of the kernel's lines has the comment "// cause", that must be the finding's other line.
// The kernel is written in the folder of the test.
func Catches(t testing.TB, kind sim.Kind, kernel *ir.Kernel, config sim.Config, args ...any) sim.Finding {
	t.Helper()
	report, err := sim.Run(nil, kernel, config, args...)
	if report == nil || len(report.Findings) == 0 {
		t.Fatalf("expected a finding of the kind %q; the error is %v", kind, err)
	}
	found := report.Findings[0]
	if found.Kind != kind || !isMarked(t, found.Pos, "// bug") {
		t.Fatalf("expected a finding of the kind %q on the line marked as the bug, got %v", kind, found)
	}
	for op := range kernel.Body.All() {
		if isMarked(t, op.Pos, "// cause") && op.Pos != found.Other {
			t.Fatalf("expected %v as the cause, got %v in %v", op.Pos, found.Other, found)
		}
	}
	return *found
}

func isMarked(t testing.TB, pos ir.Pos, mark string) bool {
	t.Helper()
	source, err := os.ReadFile(filepath.Base(pos.File)) // -trimpath leaves no real folder
	if err != nil {
		t.Fatal(err)
	}
	return strings.Contains(strings.Split(string(source), "\n")[pos.Line-1], mark)
}
