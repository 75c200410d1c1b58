//go:build unix

// Package manual_test runs the commands that the README and the manual show.
package manual_test

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const root = "../.."

var enabled = flag.Bool("commands", false, "run the manual's commands, which needs bash, cc, and PYTHON with NumPy")

// In a console block, only the lines after a prompt are commands.
var shellBlock = regexp.MustCompile("(?ms)^```(sh|console)\n(.*?)^```")

// elsewhere matches what needs the peer libraries, CANN, a GPU or a cluster.
var elsewhere = regexp.MustCompile(`^(cmake|micromamba|peers/bin/python|SBATCH_\w+=|python3 cuda/check|opkiln-cuda --info|deploy/release)`)

func pages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob(root + "/docs/*.md")
	texts := map[string]string{}
	for _, path := range append(paths, root+"/README.md", root+"/CHANGELOG.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[strings.TrimPrefix(path, root+"/")] = string(text)
	}
	return texts
}

// Each page's commands run in order, in a copy of the repository. One that says "exits with 1" must do so.
// The programs in testdata/bin stand in for what is the reader's own: hosts, containers, kernels and a GPU.
func TestCommands(t *testing.T) {
	if !*enabled {
		t.Skip("pass -commands")
	}
	bin := t.TempDir()
	goTool, errGo := exec.LookPath("go")
	if err := errors.Join(errGo, os.CopyFS(bin, os.DirFS("testdata/bin"))); err != nil {
		t.Fatal(err)
	}
	run(t, root, 0, "go build -o '"+bin+"' ./cmd/opkiln && go build -o '"+bin+"/backend' ./internal/manual/testdata/backend")
	t.Setenv("REAL_GO", goTool)
	t.Setenv("GOBIN", t.TempDir())
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	for name, text := range pages(t) {
		blocks := shellBlock.FindAllStringSubmatch(text, -1)
		if blocks == nil {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			run(t, root, 0, "tar -c --exclude=.git . | tar -xC '"+folder+"'")
			run(t, folder, 0, ". internal/manual/testdata/furnish.sh")
			for _, block := range blocks {
				for command := range strings.Lines(strings.ReplaceAll(block[2], "\\\n", "")) {
					command, prompted := strings.CutPrefix(command, "$ ")
					if (prompted || block[1] == "sh") && !elsewhere.MatchString(command) {
						run(t, folder, strings.Count(command, "exits with 1"), command)
					}
				}
			}
		})
	}
}

func run(t *testing.T, folder string, status int, command string) {
	t.Helper()
	shell := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", command)
	shell.Dir = folder
	if output, err := shell.CombinedOutput(); shell.ProcessState.ExitCode() != status {
		t.Fatalf("%s\n%v, want status %d:\n%s", command, err, status, output[max(0, len(output)-2000):])
	}
}
