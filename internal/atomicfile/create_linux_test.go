package atomicfile_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/opkiln/opkiln/internal/atomicfile"
)

func TestAKillInMidWriteWouldLeaveNothing(t *testing.T) {
	dir := t.TempDir()
	probe, err := os.OpenFile(dir, unix.O_TMPFILE|os.O_WRONLY, 0o600)
	if err != nil {
		t.Skip(err)
	}
	_ = probe.Close()
	err = atomicfile.Write(filepath.Join(dir, "out"), func(w io.Writer) error {
		err := put(strings.Repeat("x", 1<<17), nil)(w)
		if entries, _ := os.ReadDir(dir); len(entries) > 0 {
			t.Errorf("the folder holds %v", entries)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestPermissionsAreKeptAndObeyed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	for _, step := range []struct {
		perm       os.FileMode
		text, want string
	}{{0o666, "shared", "shared"}, {0o600, "private", "private"}, {0o444, "protected", "private"}} {
		_ = atomicfile.Write(path, put(step.want, nil))
		if err := os.Chmod(path, step.perm); err != nil {
			t.Fatal(err)
		}
		err := atomicfile.Write(path, put(step.text, nil))
		got, _ := os.ReadFile(path)
		if info, _ := os.Stat(path); string(got) != step.want || info.Mode() != step.perm || (err == nil) != (step.text == step.want) {
			t.Errorf("%v: the file is %v and holds %q; error %v", step.perm, info.Mode(), got, err)
		}
	}
}

func TestAFullDiskIsToldOfUnderTheDestination(t *testing.T) {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	const room = 1 << 20 // for the test's own log
	if err := unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: room, Max: limit.Max}); err != nil {
		t.Skip(err)
	}
	defer func() { _ = unix.Setrlimit(unix.RLIMIT_FSIZE, &limit) }()
	path := filepath.Join(t.TempDir(), "out")
	err := atomicfile.Write(path, func(w io.Writer) error {
		_, err := w.Write(make([]byte, 2*room))
		return fmt.Errorf("encoding: %w", err)
	})
	if entries, _ := os.ReadDir(filepath.Dir(path)); !strings.Contains(err.Error(), path) || len(entries) > 0 {
		t.Errorf("got %v, and the folder holds %v", err, entries)
	}
}
