package atomicfile_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/internal/atomicfile"
)

func put(text string, result error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, result)
	}
}

func TestOnlyASuccessfulWriteReplacesTheFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	for _, step := range []struct {
		text, want string
		err        error
	}{{"one", "one", nil}, {"two", "one", io.ErrShortWrite}, {"three", "three", nil}} {
		if err := atomicfile.Write(path, put(step.text, step.err)); !errors.Is(err, step.err) {
			t.Fatalf("got error %v, want %v", err, step.err)
		}
		got, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		if string(got) != step.want || len(entries) != 1 {
			t.Errorf("the file holds %q among %d files, want %q alone", got, len(entries), step.want)
		}
	}
}

func TestWriteFollowsALink(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, link)); err != nil {
		t.Skip(err)
	}
	err := atomicfile.Write(link, put("new", nil))
	if got, _ := os.ReadFile(target); err != nil || string(got) != "new" {
		t.Errorf("the target holds %q; error %v", got, err)
	}
}

func TestErrorNamesTheDestination(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "out")
	if err := atomicfile.Write(path, put("", nil)); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
}

func TestOwnOutputIsNotReplaced(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer func(saved *os.File) { os.Stderr, _ = saved, log.Close() }(os.Stderr)
	os.Stderr = log
	for _, text := range []string{"first ", "second"} {
		if err := atomicfile.Write(log.Name(), func(w io.Writer) error { _, err := io.WriteString(w, text); return err }); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(log.Name()); string(got) != "first second" {
		t.Errorf("the log holds %q", got)
	}
}
