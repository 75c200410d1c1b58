package abi

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/opkiln/opkiln/cuda/internal/dynlib"
)

const includeVariable = "OPKILN_CUDA_INCLUDE"

// compile runs the host's compiler with NVIDIA's headers on its path.
func compile(t *testing.T, args ...string) error {
	t.Helper()
	folders := filepath.SplitList(os.Getenv(includeVariable))
	if len(folders) == 0 || runtime.GOOS != "linux" {
		t.Skipf("needs Linux, and the folders of NVIDIA's headers in %s", includeVariable)
	}
	for _, folder := range folders {
		args = append(args, "-isystem", folder)
	}
	args = append(args, "-std=c++17", "-include", "testdata/halves.h")
	if output, err := exec.Command("c++", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

// substitute builds a library from args and loads it in place of l. A library is loaded once, so later calls do nothing.
func substitute(t *testing.T, l *dynlib.Library, args ...string) {
	t.Helper()
	if l.Path() != "" {
		return
	}
	folder := t.TempDir()
	if err := compile(t, append(args, "-shared", "-fPIC", "-o", filepath.Join(folder, l.Sonames[0]))...); err != nil {
		t.Fatal(err)
	}
	t.Setenv(dynlib.PathVariable, folder+string(filepath.ListSeparator)+os.Getenv(dynlib.PathVariable))
	must(t, l.Load())
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}
