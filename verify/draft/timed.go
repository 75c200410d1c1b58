package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Timed asks for a case of any size, whose values need not stay clear of decisions.
type Timed struct {
	// Given holds the values of choices as text, whatever their limits: a number, true, a shape such as 8x3,
	// an option or the last words of its name, or @2 for the third option.
	// The second use of a name takes that of "name#2" if there is one.
	Given map[string]string
	// Turned stores the largest input with its last axis first, after any batch. A vector gets gaps.
	Turned bool
}

// given returns the value that the recipe gives a choice, if it does, and records the name.
func given[T any](g *Case, name string) (value T, ok bool) {
	if g.recipe.Timed == nil {
		return value, false
	}
	key := name
	if numbered := fmt.Sprintf("%s#%d", name, g.uses[name]+1); g.recipe.Timed.Given[numbered] != "" {
		key = numbered
	}
	text, ok := g.recipe.Timed.Given[key]
	if ok {
		g.unique(name)
		g.choices = append(g.choices, Choice{Name: key})
		if _, err := fmt.Sscan(text, &value); err != nil {
			g.Check(fmt.Errorf("%s is %q: %w", key, text, err))
		}
	}
	return value, ok
}

func givenOption[T any](g *Case, name string, options []T) (option T, ok bool) {
	text, ok := given[string](g, name)
	if !ok {
		return option, false
	}
	for i, option := range options {
		if spelt := fmt.Sprint(option); text == spelt || strings.HasSuffix(spelt, "_"+text) || text == fmt.Sprint("@", i) {
			return option, true
		}
	}
	g.Check(fmt.Errorf("%s is %q, expected one of %v", name, text, options))
	return options[0], true
}

// dims is a shape, written as 8x3.
type dims []int

func (d *dims) Scan(state fmt.ScanState, _ rune) error {
	token, err := state.Token(false, nil)
	for text := range strings.SplitSeq(string(token), "x") {
		size, bad := strconv.Atoi(text)
		*d, err = append(*d, size), cmp.Or(err, bad)
	}
	return err
}

func (g *Case) turnLargestInput() {
	t := slices.MaxFunc(g.inputs, func(a, b *Tensor) int { return len(a.Values) - len(b.Values) })
	rank := len(t.shape)
	if t.contiguous || len(t.Values) < 2 {
		return
	}
	strides, step, batched := make([]int, rank), 1, min(max(rank-2, 0), 1)
	if rank == 1 {
		step = 2
	}
	for axis := rank - 2; axis >= batched; axis-- {
		strides[axis], step = step, step*t.shape[axis]
	}
	strides[0] = cmp.Or(strides[0], step*t.shape[rank-1])
	strides[rank-1] = step
	t.setStrides(strides)
}
