package main

import (
	"slices"
	"testing"

	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/runner"
)

func TestTableCoversEveryOperator(t *testing.T) {
	all := allSeries()
	for _, op := range catalog.All() {
		if !slices.ContainsFunc(all, func(s series) bool { return s.op == op }) {
			t.Errorf("table.txt has no row for %s", op.Name)
		}
	}
}

func TestTinyCasesRun(t *testing.T) {
	r := runner.Runner{Backend: backend.CPU(1)}
	for _, s := range allSeries() {
		c, err := s.draw(tiny)
		if c != nil {
			_, _, err = r.Evaluate(t.Context(), c)
		}
		if err != nil {
			t.Errorf("%s, %v, %s: %v", s.name, s.dtype, s.layout(), err)
		}
	}
}

func TestGapNamesEachLimitPassed(t *testing.T) {
	for _, c := range []struct {
		timing
		want []string
	}{
		{timing{size: tiny, ours: 1e-6}, nil},
		{timing{size: tiny, ours: 3e-6, allocations: 9}, []string{"overhead", "allocates"}},
		{timing{size: usual, ours: 1, peer: 0.95, floor: 0.01}, nil},
		{timing{size: usual, ours: 1, floor: 0.01}, []string{"roofline"}},
		{timing{size: large, ours: 1, peer: 0.8, growth: 2}, []string{"behind", "grows"}},
	} {
		if _, got := c.gap(); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v, want %v", c.timing, got, c.want)
		}
	}
}
