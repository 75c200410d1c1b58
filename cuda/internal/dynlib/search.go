package dynlib

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// PathVariable names the environment variable that lists the folders to search first.
const PathVariable = "OPKILN_CUDA_PATH"

// linker stands for the dynamic linker's own search in a list of folders.
const linker = ""

// systemFolders are where the toolkit's installer, container runtimes and WSL put libraries.
var systemFolders = []string{"/usr/local/cuda/lib64", "/usr/local/nvidia/lib64", "/usr/lib/wsl/lib"}

// A MissingError says that no copy of a library could be opened.
type MissingError struct {
	Library *Library
	Looked  []string // the places, in order
	Refused []string // why each copy that exists would not load
}

func (e *MissingError) Error() string {
	l := e.Library
	lines := []string{
		fmt.Sprintf("%s (%s) was not found", l.Name, strings.Join(l.Sonames, " or ")),
		"looked in: " + strings.Join(e.Looked, ", "),
	}
	for _, reason := range e.Refused {
		lines = append(lines, "could not load: "+reason)
	}
	lines = append(lines, fmt.Sprintf("%s, or add its folder to %s", l.Remedy, PathVariable))
	return strings.Join(lines, "\n  ")
}

func (l *Library) search() (handle uintptr, path string, err error) {
	missing := &MissingError{Library: l}
	for folder := range folders() {
		place := folder
		if folder == linker {
			place = "the dynamic linker's path"
		}
		if slices.Contains(missing.Looked, place) {
			continue
		}
		missing.Looked = append(missing.Looked, place)
		for _, soname := range l.Sonames {
			path = filepath.Join(folder, soname)
			if folder != linker {
				if _, err := os.Stat(path); err != nil {
					continue
				}
				missing.Refused = append(missing.Refused, l.preload(folder)...)
			}
			if handle, err = open(path); err == nil {
				return handle, path, nil
			}
			if !strings.HasPrefix(err.Error(), soname+": cannot open") {
				missing.Refused = append(missing.Refused, err.Error())
			}
		}
	}
	return 0, "", missing
}

// preload opens the companions of the copy in folder, each from the nearest place that has it, and returns the reasons
// for failures. They are not fatal: the library may do without a companion, or find it by itself.
func (l *Library) preload(folder string) (refused []string) {
	near := slices.Concat([]string{folder}, wheelFolders(filepath.Join(folder, "../../..")), chosenFolders(), toolkitFolders())
	for _, pattern := range l.Companions {
		for _, place := range near {
			paths := glob(place, pattern)
			for _, path := range paths {
				if _, err := open(path); err != nil {
					refused = append(refused, err.Error())
				}
			}
			if len(paths) > 0 {
				break
			}
		}
	}
	return refused
}

// folders yields the places to search, in order. Python is started only if all else fails.
func folders() iter.Seq[string] {
	return func(yield func(string) bool) {
		theLinker := func() []string { return []string{linker} }
		for _, source := range []func() []string{chosenFolders, theLinker, toolkitFolders, environmentWheels, pythonWheels} {
			for _, folder := range source() {
				if !yield(folder) {
					return
				}
			}
		}
	}
}

func chosenFolders() (found []string) {
	for _, folder := range filepath.SplitList(os.Getenv(PathVariable)) {
		// An empty entry does not mean the current directory, as it does in PATH.
		if absolute, err := filepath.Abs(folder); folder != "" && err == nil {
			found = append(found, absolute)
		}
	}
	return found
}

func toolkitFolders() (found []string) {
	for _, prefix := range prefixes("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX") {
		found = append(found, filepath.Join(prefix, "lib64"), filepath.Join(prefix, "lib"))
	}
	return append(found, systemFolders...)
}

func environmentWheels() (found []string) {
	for _, prefix := range prefixes("VIRTUAL_ENV", "CONDA_PREFIX") {
		found = append(found, wheelFolders(glob(prefix, "lib/python3*/site-packages")...)...)
	}
	return found
}

// pythonWheels asks the interpreter, as the python3 on PATH is often a script that tells nothing of its prefix.
func pythonWheels() []string {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	python := exec.CommandContext(ctx, "python3", "-c", `import sys; print("\n".join(sys.path))`)
	python.Dir = "/" // so that relative entries of PYTHONPATH do not reach the current directory
	python.WaitDelay = time.Second
	paths, _ := python.Output() // without Python there are no wheels
	return wheelFolders(strings.Split(string(paths), "\n")...)
}

// wheelFolders returns where NVIDIA's wheels keep libraries under the given folders of Python packages.
func wheelFolders(sites ...string) (found []string) {
	for _, site := range sites {
		if filepath.IsAbs(site) {
			found = append(found, glob(site, "nvidia/*/lib")...)
		}
	}
	return found
}

// prefixes returns the values of those variables that hold an absolute path.
func prefixes(variables ...string) (found []string) {
	for _, variable := range variables {
		if prefix := os.Getenv(variable); filepath.IsAbs(prefix) {
			found = append(found, prefix)
		}
	}
	return found
}

// glob matches pattern under folder, whose own name is taken literally.
func glob(folder, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(folder), pattern) // our patterns are well formed
	for i, path := range paths {
		paths[i] = filepath.Join(folder, path)
	}
	return paths
}
