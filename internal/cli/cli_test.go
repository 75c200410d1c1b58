package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/opkiln/opkiln/verify/report"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"opkiln": func() { os.Exit(Main()) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			return os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS("../../examples"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits STATUS ARG... runs opkiln, and requires that status.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				err := ts.Exec("opkiln", args[1:]...)
				if failed, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(failed.ExitCode()) != args[0] {
					ts.Fatalf("got %v, want exit status %s", err, args[0])
				}
			},
			"json": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), new(any)))
			},
		},
	})
}

// onWrite is a writer that only calls a function.
type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestAnInterruptStillWritesTheReport(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	path, root := filepath.Join(t.TempDir(), "report.json"), newRoot()
	root.SetArgs([]string{"bench", "--time=0", "--json", path, "../../examples"})
	root.SetOut(onWrite(interrupt)) // after the first case
	root.SetErr(io.Discard)
	status := execute(ctx, root)

	var got struct{ Summary report.Summary }
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &got)
	}
	if err != nil || status != exitInterrupted || got.Summary.Pass != 1 || got.Summary.NotRun == 0 {
		t.Errorf("exit status %d, summary %+v, %v", status, got.Summary, err)
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"1000": 1000, "2k": 2048, "512M": 512 << 20, "1.5GiB": 3 << 29, "8GB": 8 << 30,
		"": 0, "G": 0, "0": 0, "-1G": 0, "1KM": 0, "NaN": 0, "1e30": 0,
	} {
		if got, err := parseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestProgressBar(t *testing.T) {
	var out strings.Builder
	progress{&out, 10, 5}.draw(&report.Summary{Pass: 3, Fail: 1, NotRun: 6})
	if want := "██░░░ 4/10, 1 failed"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}
