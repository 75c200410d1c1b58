//go:build unix

package backend

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/catalog"
)

// TestMain lets the test binary be a backend, and a user of one.
func TestMain(m *testing.M) {
	switch at(os.Args, 1) {
	case "serve":
		if Serve(moody{}) != nil {
			os.Exit(1)
		}
	case "use":
		_, _ = Exec(os.Args[2], 0).Device(context.Background())
	default:
		m.Run()
	}
}

// moody is the cpu backend, but does what a call's Algorithm says.
type moody struct{}

func (moody) Name() string { return "moody" }

func (moody) Load(ctx context.Context, call *catalog.Call) (Kernel, error) {
	mood := call.Algorithm
	kernel, err := CPU(1).Load(ctx, call)
	return func(runs int) (time.Duration, error) {
		fmt.Println("feeling", mood)
		switch mood {
		case "crash":
			fmt.Println(strings.Repeat("chatter\n", 1<<16), "last words")
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			fallthrough
		case "hang":
			time.Sleep(time.Hour)
		case "panic":
			panic("oh no")
		case "spoilt":
			return 0, fmt.Errorf("launch: %w", Fatal(errors.New("illegal address")))
		}
		return kernel(runs)
	}, err
}

func started(t testing.TB, command string) *Program {
	p := Exec(command, 0)
	t.Cleanup(func() { _ = p.Close() })
	return p
}

var serveMoody = fmt.Sprintf("exec '%s' serve", os.Args[0])

// works checks that a kernel of absCall gives the right result.
func works(call *catalog.Call, kernel Kernel) error {
	clear(call.Out[0].Bytes())
	if _, err := kernel(1); err != nil {
		return err
	}
	if got := tensor.Data[float32](call.Out[0]); got[len(got)-1] != float32(len(got)) {
		return fmt.Errorf("got %v", got[len(got)-1])
	}
	return nil
}

func attempt(ctx context.Context, p *Program, call *catalog.Call) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	kernel, err := p.Load(ctx, call)
	if err != nil {
		return err
	}
	return works(call, kernel)
}

func requireError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || len(err.Error()) > 4<<10 {
			t.Fatalf("got %v, want a short error with %q", err, part)
		}
	}
}

func TestAMishapCostsOnlyItsOwnCall(t *testing.T) {
	for mood, want := range map[string][]string{
		"crash":  {"signal: killed", "feeling crash", "last words"},
		"hang":   {"time limit of 2s", "feeling hang"},
		"panic":  {"panic: oh no", "program_test.go"},
		"spoilt": {"gave up: launch: illegal address"},
	} {
		t.Run(mood, func(t *testing.T) {
			t.Parallel()
			p, bystander, culprit := started(t, serveMoody), absCall(5), absCall(3)
			culprit.Algorithm = mood
			kernel, err := p.Load(t.Context(), bystander)
			if err != nil {
				t.Fatal(err)
			}
			if mood == "hang" { // only this request gets a limit that a busy machine could reach
				p.Timeout = 2 * time.Second
			}
			requireError(t, attempt(t.Context(), p, culprit), want...)
			p.Timeout = DefaultTimeout
			if err := errors.Join(works(bystander, kernel), attempt(t.Context(), p, absCall(7))); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestNonsenseCostsOnlyItsOwnCall(t *testing.T) {
	const hello = `echo opkiln-backend 1; `
	// A process that ends between two requests is just replaced, so this one waits for the second.
	const loaded = `echo ok; grep -q 'run '; `
	for script, want := range map[string]string{
		`no-such-program-anywhere`:                                 "not found",
		`echo opkiln-backend 2; sleep 99`:                          "speaks version 1",
		`yes`:                                                      `the line "y"`,
		`cat /dev/zero`:                                            "broke the protocol",
		hello + `echo debug: x=3; sleep 99`:                        `"debug: x=3"`,
		hello + `echo ok; echo ok -5; sleep 99`:                    `"ok -5"`,
		hello + `printf 'ok\nok 1\n1234567end\n'; sleep 99`:        `"567end"`,
		hello + loaded + `printf 'ok 1\n12'; echo why >&2; exit 3`: "(exit status 3); its standard error:\nwhy",
		hello + `sleep 99 & exit 4`:                                "exit status 4",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			p := started(t, fmt.Sprintf("if mkdir '%s/first' 2>&-; then %s; else echo Welcome; %s; fi", t.TempDir(), script, serveMoody))
			requireError(t, attempt(t.Context(), p, absCall(1)), want)
			if err := attempt(t.Context(), p, absCall(1)); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestNoiseAfterAnAnswerIsNotHeldAgainstTheNextCall(t *testing.T) {
	p := started(t, `echo opkiln-backend 1; printf 'ok\nok 1\n\0\0\200\77end\nbye\n'; cat >/dev/null`)
	for range 3 {
		if err := attempt(t.Context(), p, absCall(1)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAProgramThatNeverStartsIsGivenUp(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	p := started(t, fmt.Sprintf("echo >> '%s'; echo no driver >&2", log))
	for range 10 {
		requireError(t, attempt(t.Context(), p, absCall(1)), "at start-up", "no driver")
	}
	if starts, _ := os.ReadFile(log); len(starts) != maxFailedStarts {
		t.Errorf("started %d times", len(starts))
	}
}

func TestNoProcessIsLeftBehind(t *testing.T) {
	for name, use := range map[string]func(t *testing.T, stubborn string) (end func()){
		"closed": func(t *testing.T, stubborn string) func() {
			p := Exec(stubborn+serveMoody, 0)
			if _, err := p.Device(t.Context()); err != nil {
				t.Error(err)
			}
			return func() { _ = p.Close() }
		},
		"interrupted": func(t *testing.T, stubborn string) func() {
			ctx, cancel := context.WithCancel(t.Context())
			go func() { _, _ = Exec(stubborn+"sleep 999", 0).Device(ctx) }()
			return cancel
		},
		"killed": func(t *testing.T, stubborn string) func() {
			user := exec.Command(os.Args[0], "use", stubborn+"sleep 999")
			if err := user.Start(); err != nil {
				t.Fatal(err)
			}
			return func() { _, _ = user.Process.Kill(), user.Wait() }
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fifo := filepath.Join(t.TempDir(), "fifo")
			if err := syscall.Mkfifo(fifo, 0o600); err != nil {
				t.Fatal(err)
			}
			end := use(t, fmt.Sprintf("trap '' TERM; sleep 999 > '%s' & ", fifo))
			held, err := os.Open(fifo)
			if err != nil {
				t.Fatal(err)
			}
			defer closeAll(held)
			end()
			if _, err := io.ReadAll(held); err != nil { // it returns once the grandchild has gone
				t.Error(err)
			}
		})
	}
}

func TestConcurrentCallsAreFreed(t *testing.T) {
	const workers = 4
	p := started(t, serveMoody)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := range 50 {
				call := absCall(1 + i*i*i*worker)
				if i == 25 {
					call.Algorithm = "spoilt"
				}
				if err := attempt(t.Context(), p, call); (err != nil) != (i == 25) {
					t.Errorf("call %d: %v", i, err)
				}
			}
		})
	}
	group.Wait()
	if _, err := p.Device(t.Context()); err != nil || len(p.process.loaded) > 0 {
		t.Errorf("calls are still loaded, or: %v", err)
	}
}

func TestCUDAIsLookedForOnPath(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("PATH", folder)
	_, err := Open("cuda", 0)
	requireError(t, err, "go install")
	script := "#!/bin/sh\necho opkiln-backend 1; read request; echo ok A GPU\n"
	if err := os.WriteFile(filepath.Join(folder, "opkiln-cuda"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	b, err := Open("cuda", 0)
	if err != nil {
		t.Fatal(err)
	}
	device, err := b.(Remote).Device(t.Context())
	if err := errors.Join(err, b.(io.Closer).Close()); err != nil || device != "A GPU" {
		t.Errorf("got %q, %v", device, err)
	}
}
