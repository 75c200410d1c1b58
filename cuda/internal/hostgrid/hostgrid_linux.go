// Package hostgrid builds CUDA source for the CPU and runs it, so that tests can compare translated kernels with their Go source.
package hostgrid

import (
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"
)

//go:embed grid.h
var header string

// A Launch runs a kernel to its end. Launches of one Build must take turns.
type Launch func(arguments unsafe.Pointer, blocks, size int)

// Build returns a Launch for each of the named kernels of source. It skips the test if there is no g++.
func Build(t *testing.T, source string, kernels ...string) []Launch {
	t.Helper()
	compiler, err := exec.LookPath("g++")
	if err != nil {
		t.Skip(err)
	}
	source = header + source
	for _, name := range kernels {
		source += fmt.Sprintf(`extern "C" void launch_%[1]s(const void* a, long blocks, long size) { grid::launch(%[1]s, a, blocks, size); }`+"\n", name)
	}
	path := filepath.Join(t.TempDir(), "kernels.so")
	build := exec.Command(compiler, "-std=c++17", "-w", "-shared", "-fPIC", "-ffp-contract=off", "-fno-strict-aliasing", "-fno-gnu-unique", "-o", path, "-x", "c++", "-")
	build.Stdin = strings.NewReader(source)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%.4000s", err, output)
	}
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		t.Fatal(err)
	}
	launches := make([]Launch, len(kernels))
	for i, name := range kernels {
		purego.RegisterLibFunc(&launches[i], library, "launch_"+name)
	}
	return launches
}
