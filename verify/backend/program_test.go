package backend_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/runner"
)

// TestMain lets the test binary be a backend too.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "serve" {
		if err := backend.Serve(backend.CPU(1)); err != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func TestGoldenCasesCrossTheProcessBoundary(t *testing.T) {
	program := backend.Exec(fmt.Sprintf(`"%s" serve`, os.Args[0]), 0)
	defer program.Close()
	sources, _, err := runner.Discover([]string{"../../testdata/golden", "../../examples"})
	if err != nil {
		t.Fatal(err)
	}
	for result := range (&runner.Runner{Backend: program}).Test(t.Context(), sources) {
		if result.Status != runner.Pass && catalog.Find(result.Op) != nil {
			t.Errorf("%s: %s: %v %v", result.Path, result.Status, result.Err, result.Faults)
		}
	}
}
