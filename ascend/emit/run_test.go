package emit_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/emit"
	"github.com/opkiln/opkiln/ascend/internal/specimen"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/tensor"
)

// compile builds main.asc of these files for the host, and returns the command that runs it in their folder.
func compile(t *testing.T, files map[string][]byte) func() *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath("g++"); err != nil {
		t.Skip("needs g++")
	}
	folder := t.TempDir()
	for name, content := range files {
		path := filepath.Join(folder, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o777))
		must(0, os.WriteFile(path, content, 0o666))
	}
	program := filepath.Join(folder, "program.exe")
	build := exec.CommandContext(t.Context(), "g++", "-std=c++17", "-ffp-contract=off", "-Werror=parentheses", "-Werror=shadow", "-Werror=narrowing",
		"-I", filepath.Join("testdata", "standin"), "-o", program, "-x", "c++", filepath.Join(folder, "main.asc"))
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return func() *exec.Cmd {
		run := exec.CommandContext(t.Context(), program)
		run.Dir = folder
		return run
	}
}

func TestProgramsAgreeWithTheSimulator(t *testing.T) {
	const programs = 150
	var sources, want []string
	var calls strings.Builder
	for seed := range uint64(programs) {
		k, out := must(specimen.Program(fmt.Sprint("p", seed), seed)), make([]int64, specimen.Slots)
		if _, err := sim.Run(nil, k, sim.Config{}, sim.Input(out), 5); err == nil {
			sources, want = append(sources, must(emit.Kernel(k, ir.A2))), append(want, strings.Trim(fmt.Sprint(out), "[]"))
			fmt.Fprintf(&calls, "run(%s_custom);\n", k.Name)
		}
	}
	if len(want) < programs*3/4 {
		t.Fatalf("only %d programs are free of undefined arithmetic", len(want))
	}
	driver := fmt.Sprintf(`#include <cstdio>
%s
void run(void (*kernel)(int64_t*, int32_t)) {
    int64_t out[%d] = {};
    kernel(out, 5);
    for (long long x : out) std::printf("%%lld ", x);
    std::puts("");
}
int main() { %s }`, strings.Join(sources, ""), specimen.Slots, &calls)
	got := strings.Split(string(must(compile(t, map[string][]byte{"main.asc": []byte(driver)})().Output())), "\n")
	for i := range want {
		if strings.TrimSpace(got[i]) != want[i] {
			t.Fatalf("got  %s\nwant %s\nfrom %s", got[i], want[i], sources[i])
		}
	}
}

type span struct{ Low, High int }

var searchTiling = struct {
	Ranges [2]span
	Scale  float32
}{[2]span{{0, 1}, {3, 200}}, 2.5}

func TestLauncherRepeatsTheLaunch(t *testing.T) {
	data, total := []int32{7, 2, 150, 201, 202, 0, 9}, make([]int32, 1)
	files := must(emit.Project(nil, simbackend.Launch{Kernel: searchKernel, Args: []any{sim.Input(data), sim.Output(total), len(data), searchTiling}}))
	if total[0] != 220 || bytes.Equal(files["input/data.bin"], files["expected/data.bin"]) || files["input/total.bin"] != nil {
		t.Fatalf("the total is %d, and the files are %q", total[0], files)
	}
	files["main.asc"] = regexp.MustCompile(`<<<.*>>>`).ReplaceAll(files["main.asc"], nil)
	files["output/data.bin"] = nil
	command := compile(t, files)
	run := command()
	if out, err := run.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, name := range []string{"data.bin", "total.bin"} {
		if got, want := must(os.ReadFile(filepath.Join(run.Dir, "output", name))), files["expected/"+name]; !bytes.Equal(got, want) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	must(0, os.Truncate(filepath.Join(run.Dir, "input", "data.bin"), 4))
	if out, err := command().CombinedOutput(); err == nil || !bytes.Contains(out, []byte("input/data.bin: has the wrong size")) {
		t.Errorf("with a short input: %v, %s", err, out)
	}
}

func TestLauncherLaysOutAList(t *testing.T) {
	kernel := must(ascend.Trace(ascend.Vector, "first(inputs, z)", func(_ *ascend.Builder, inputs ascend.Pointer[uint8], z ascend.GlobalTensor[int32]) {
		z.SetValue(0, ascend.NewListTensorDesc[int32](inputs).GetDataPtr(1).Tensor().GetValue(0))
	}))
	list := sim.List{Tensors: []*tensor.Tensor{must(tensor.New(tensor.Int32, 2, 3)), must(tensor.New(tensor.Int32, 4, 1))}}
	files := must(emit.Project(nil, simbackend.Launch{Kernel: kernel, Args: []any{list, sim.Output(make([]int32, 1))}}))
	const layout = "inputs(std::vector<uint64_t>{56, 0x2, 2, 3, 0x100000002, 4, 1, inputs_0.Address(), inputs_1.Address()})"
	if !bytes.Contains(files["main.asc"], []byte(layout)) || len(files["input/inputs_0.bin"]) != 24 || len(files["input/inputs_1.bin"]) != 16 {
		t.Errorf("got %s", files)
	}
}

func TestProjectStopsAtAFinding(t *testing.T) {
	short := sim.Input([]int32{1})
	files, err := emit.Project(nil, simbackend.Launch{Kernel: searchKernel, Args: []any{short, short, 2, searchTiling}})
	if _, ok := errors.AsType[*sim.Finding](err); !ok || files != nil {
		t.Errorf("got %d files, and %v", len(files), err)
	}
}
