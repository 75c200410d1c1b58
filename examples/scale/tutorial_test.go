package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheTutorialQuotesThisProgramAndItsOutput(t *testing.T) {
	read := func(paths ...string) (text string) {
		for _, path := range paths {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			text += string(content)
		}
		return text
	}
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	stdout := os.Stdout
	os.Stdout = output
	main()
	os.Stdout = stdout
	if err := output.Close(); err != nil {
		t.Fatal(err)
	}

	all := read("draft.go", "scale.go", "main.go", "scale_test.go", output.Name())
	for _, block := range regexp.MustCompile("(?ms)^```(?:go|text|cpp)\n(.*?)^```").FindAllStringSubmatch(read("../../docs/ascend-tutorial.md"), -1) {
		for line := range strings.Lines(block[1]) {
			if line = strings.TrimSpace(line); !strings.Contains(all, strings.TrimSuffix(line, "…")) {
				t.Errorf("the tutorial has %q", line)
			}
		}
	}
}
