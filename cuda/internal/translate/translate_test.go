package main

import (
	"go/types"
	"os"
	"strconv"
	"strings"
	"testing"
)

func translated(t *testing.T, folder string) string {
	t.Helper()
	p, err := load(folder)
	if err != nil {
		t.Fatal(err)
	}
	source, err := p.translate(p.kernels)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func TestTheKernelsAreCurrent(t *testing.T) {
	if stored, err := os.ReadFile("../kernels/zkernels.cu"); err != nil || string(stored) != translated(t, "../kernels") {
		t.Errorf("run go generate ./cuda/... (%v)", err)
	}
}

// TestRefusals requires each message to name a line whose comment it includes.
func TestRefusals(t *testing.T) {
	p, err := load("testdata/refused")
	text, errRead := os.ReadFile("testdata/refused/refused.go")
	if err != nil || errRead != nil || len(p.kernels) == 0 {
		t.Fatal(err, errRead)
	}
	lines := strings.Split(string(text), "\n")
	for _, kernel := range p.kernels {
		_, err := p.translate([]*types.Func{kernel})
		if err == nil {
			t.Errorf("%s was accepted", kernel.FullName())
			continue
		}
		_, place, _ := strings.Cut(err.Error(), "refused.go:")
		number, _ := strconv.Atoi(strings.Split(place, ":")[0])
		if _, want, found := strings.Cut(lines[max(number, 1)-1], "// "); !found || !strings.Contains(place, want) {
			t.Errorf("%s: got %v, want %q", kernel.FullName(), err, want)
		}
	}
}
