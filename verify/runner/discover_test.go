package runner

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestDiscover(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, file := range []string{"cases/b.pb", "cases/invalid/a.PROTOTXT", "cases/notes.txt", "elsewhere/c.pb"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{
		"cases/again": "invalid", "cases/invalid/loop": "..", "cases/more": "../elsewhere",
		"cases/d.pb": "b.pb", "cases/lost": "nowhere", "cases/lost.pb": "nowhere",
	} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	sources, skipped, err := Discover([]string{"cases/b.pb", "./cases", "cases"})
	var got []string
	for _, s := range sources {
		if got = append(got, filepath.ToSlash(s.Path)); (s.Err != nil) != (filepath.Base(s.Path) == "lost.pb") {
			t.Errorf("%s has error %v", s.Path, s.Err)
		}
	}
	want := []string{"cases/b.pb", "cases/d.pb", "cases/invalid/a.PROTOTXT", "cases/lost.pb", "cases/more/c.pb"}
	if err != nil || !slices.Equal(got, want) || len(skipped) != 3 {
		t.Errorf("got %v, %v; skipped %q", got, err, skipped)
	}
	if _, _, err := Discover([]string{"absent"}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing path gave %v", err)
	}
}

func TestShardsShareOutEveryCase(t *testing.T) {
	sources := []Source{{Path: "a"}, {Path: "b"}, {Path: "c"}, {Path: "d"}}
	var got string
	for _, text := range []string{"0/3", "1/3", "2/3"} {
		shard, err := ParseShard(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range shard.Of(sources) {
			got += s.Path
		}
	}
	if got != "adbc" {
		t.Errorf("got %s", got)
	}
	for _, text := range []string{"", "1", "3/3", "-1/3", "0/0", "a/b", "0/2/4"} {
		if _, err := ParseShard(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
