package atomicfile_test

import (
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
