package cudnn

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/tensor"
)

func TestStridesOfSingleElementsDoNotMatter(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		rank, channelsLast := 4+r.IntN(2), r.IntN(2) == 0
		var p Problem
		shapes := []*Shape{&p.Input, &p.Filter, &p.Output}
		for _, s := range shapes {
			dims := make([]int, rank)
			for axis := range dims {
				dims[axis] = 1 + r.IntN(2)*r.IntN(4)
			}
			*s = dense(dims, channelsLast)
			for axis, extent := range dims {
				if extent == 1 {
					s.Strides[axis] = r.IntN(5)
				}
			}
		}
		before := p
		settled := p.settleLayout()
		for _, s := range shapes {
			if !slices.Equal(s.Strides, dense(s.Dims, settled).Strides) || !s.isDense(channelsLast) {
				t.Fatalf("%+v became %+v", before, p)
			}
		}
	}
}

func TestInvalidProblems(t *testing.T) {
	for _, c := range []struct {
		want     string
		noEngine bool
		spoil    func(*Problem)
	}{
		{"int8", true, func(p *Problem) { p.DType = tensor.Int8 }},
		{"1 spatial axes", true, func(p *Problem) { p.Strides = []int{1} }},
		{"negative padding", true, func(p *Problem) { p.PadAfter = []int{0, -1} }},
		{"empty shape", true, func(p *Problem) { p.Input = dense([]int{0, 2, 3, 3}, true) }},
		{"a filter", true, func(p *Problem) { p.Filter.Strides = []int{1, 2, 12, 4} }},
		{"2 values each", false, func(p *Problem) { p.Dilations = nil }},
		{"4 axes", false, func(p *Problem) { p.Output.Strides = nil }},
		{"alignment 0", false, func(p *Problem) { p.Alignment = 0 }},
		{"only a forward", false, func(p *Problem) { p.Kind, p.Bias = BackwardInput, true }},
	} {
		s, ones := dense([]int{2, 2, 3, 3}, false), []int{1, 1}
		p := Problem{
			DType: tensor.Float32, Input: s, Filter: s, Output: s, Alignment: 16,
			PadBefore: ones, PadAfter: ones, Strides: ones, Dilations: ones,
		}
		c.spoil(&p)
		if err := p.validate(); err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, ErrNoEngine) != c.noEngine {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
