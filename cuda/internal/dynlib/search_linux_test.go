//go:build amd64 || arm64

package dynlib

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// isolate hides the machine's own installations, and returns a folder whose name needs care.
func isolate(t *testing.T) string {
	t.Helper()
	for _, variable := range []string{PathVariable, "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV", "PATH"} {
		t.Setenv(variable, "")
	}
	return filepath.Join(t.TempDir(), "my [files]")
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
	return filepath.Dir(path)
}

func build(t *testing.T, path, source string) {
	t.Helper()
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip(err)
	}
	write(t, path+".c", source)
	if output, err := exec.Command("cc", "-shared", "-fPIC", "-Wl,-soname,"+filepath.Base(path), "-o", path, path+".c", "-ldl").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestSearchOrder(t *testing.T) {
	root := isolate(t)
	venvWheel := write(t, root+"/venv/lib/python3.13/site-packages/nvidia/cu13/lib/x", "")
	pythonWheel := write(t, root+"/site/nvidia/cudnn/lib/x", "")
	t.Chdir(write(t, root+"/here/nvidia/cudnn/lib/x", "") + "/../../..")
	t.Setenv("PATH", write(t, root+"/bin/python3", "#!/bin/sh\necho; echo .; echo '"+root+"/site'"))
	t.Setenv(PathVariable, ":/first::/second:")
	t.Setenv("CUDA_HOME", "/toolkit")
	t.Setenv("CUDA_PATH", ".")
	t.Setenv("VIRTUAL_ENV", root+"/venv")

	want := slices.Concat([]string{"/first", "/second", linker, "/toolkit/lib64", "/toolkit/lib"}, systemFolders, []string{venvWheel, pythonWheel})
	if got := slices.Collect(folders()); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestMissingLibrary(t *testing.T) {
	folder := write(t, isolate(t)+"/libopkiln-absent.so.1", "not a library")
	t.Setenv(PathVariable, folder)
	err := (&Library{Name: "Absent", Sonames: []string{"libopkiln-absent.so.2", "libopkiln-absent.so.1"}, Remedy: "install it"}).Load()
	missing, ok := errors.AsType[*MissingError](err)
	if !ok || len(missing.Refused) != 1 {
		t.Fatalf("got %v", err)
	}
	for _, want := range []string{
		"Absent (libopkiln-absent.so.2 or libopkiln-absent.so.1) was not found",
		"looked in: " + folder + ", the dynamic linker's path, /usr/local/cuda/lib64",
		"could not load: " + folder + "/libopkiln-absent.so.1: ",
		"install it, or add its folder to OPKILN_CUDA_PATH",
	} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("no %q in: %v", want, err)
		}
	}
}

func TestWheelsFindTheirCompanions(t *testing.T) {
	venv := t.TempDir()
	wheels := venv + "/lib/python3.12/site-packages/nvidia"
	build(t, wheels+"/other/lib/libopkiln-part.so.1.5", "int part;")
	build(t, wheels+"/main/lib/libopkiln-main.so.1", `#include <dlfcn.h>
		int twice(int x) { return dlopen("libopkiln-part.so.1.5", RTLD_NOW) ? 2 * x : 0; }
		const char* name(void) { return "main"; }`)
	isolate(t)
	t.Setenv("VIRTUAL_ENV", venv)

	l := &Library{Name: "Main", Sonames: []string{"libopkiln-main.so.1"}, Companions: []string{"libopkiln-part.so.1.*"}}
	twice, name := l.Func("twice_v2", "i32").Or("twice"), l.Func("name", "-> *i8")
	if err := l.Load(); err != nil {
		t.Fatal(err)
	}
	if got, text := twice.Call(21).Status(), name.Call().Text(); got != 42 || text != "main" || l.Path() != wheels+"/main/lib/libopkiln-main.so.1" {
		t.Errorf("got %d and %q from %s", got, text, l.Path())
	}

	newer := &Library{Name: "Main", Sonames: l.Sonames}
	newer.Func("thrice", "i32")
	if err := newer.Load(); err == nil || !strings.Contains(err.Error(), "too old: it lacks thrice") {
		t.Errorf("got %v", err)
	}
}
