package compare

import (
	"cmp"
	"fmt"
	"slices"
)

// A pair is two tensors to be judged, or one that has no partner.
type pair struct {
	name             string
	expected, actual *item
}

func (c *Comparison) pair() error {
	expected, actual, only := c.expected.items, c.actual.items, c.options.Tensor
	for _, s := range []*side{c.expected, c.actual} {
		if len(s.items) == 0 {
			return fmt.Errorf("found no tensor in %s", s.path)
		}
	}
	lone := func(s *side) bool { return len(s.items) == 1 && s.items[0].path == s.path }
	if lone(c.expected) || lone(c.actual) {
		var err error
		if expected, actual, err = c.pick(lone(c.expected)); err != nil {
			return err
		}
		c.pairs = []pair{{c.actual.path, expected[0], actual[0]}}
		if !lone(c.actual) {
			c.pairs[0].name = actual[0].name
		} else if len(c.expected.items) > 1 {
			c.pairs[0].name = expected[0].name
		}
		return nil
	}
	partners := c.match(expected, actual)
	if len(partners) == 0 && !slices.ContainsFunc(slices.Concat(expected, actual), isUnreadable) {
		return fmt.Errorf("no tensor has a partner: %s has %s, and %s has %s", c.expected.path, sketch(expected), c.actual.path, sketch(actual))
	}
	c.arrange(partners)
	if only != "" {
		if c.pairs = slices.DeleteFunc(c.pairs, func(p pair) bool { return p.name != only }); len(c.pairs) == 0 {
			return fmt.Errorf("no tensor is called %q: %s has %s", only, c.actual.path, sketch(actual))
		}
	}
	return nil
}

func isUnreadable(it *item) bool { return it.err != nil }

// pick finds the partner of a file's only tensor: the one that was asked for, the one of its name, or the only output.
func (c *Comparison) pick(expectedIsLone bool) (expected, actual []*item, err error) {
	one, several := c.actual, c.expected
	if expectedIsLone {
		one, several = several, one
	}
	own, wanted := one.items[0], c.options.Tensor
	rules := []func(*item) bool{
		func(it *item) bool { return it.name == own.name },
		func(it *item) bool { return it.node == own.node },
		func(it *item) bool { return it.place != "" && it.place == own.place },
		func(it *item) bool { return !it.isInput() || len(several.items) == 1 },
	}
	if wanted != "" && len(several.items) > 1 {
		rules = []func(*item) bool{func(it *item) bool { return it.name == wanted }}
	}
	for _, rule := range rules {
		if found := filter(several.items, rule); len(found) == 1 && expectedIsLone {
			return one.items, found, nil
		} else if len(found) == 1 {
			return found, one.items, nil
		}
	}
	return nil, nil, fmt.Errorf("%s has %s; %w", several.path, sketch(several.items), ErrWhich)
}

func filter(items []*item, keep func(*item) bool) []*item {
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return !keep(it) })
}

// sketch names the first few tensors.
func sketch(items []*item) string {
	const most = 6
	var names []string
	for _, it := range items[:min(len(items), most)] {
		names = append(names, it.name)
	}
	if len(items) > most {
		return fmt.Sprintf("%q and %d more", names, len(items)-most)
	}
	return fmt.Sprintf("%q", names)
}

// match returns the partner of each tensor that has one. Of tensors with one name, as from
// several steps of a model, the first goes with the first.
func (c *Comparison) match(expected, actual []*item) map[*item]*item {
	partners := map[*item]*item{}
	by := func(expected, actual []*item, key func(*item) string) {
		waiting := map[string][]*item{}
		for _, a := range actual {
			if partners[a] == nil {
				waiting[key(a)] = append(waiting[key(a)], a)
			}
		}
		for _, e := range expected {
			if queue := waiting[key(e)]; partners[e] == nil && len(queue) > 0 {
				partners[e], partners[queue[0]], waiting[key(e)] = queue[0], e, queue[1:]
			}
		}
	}
	if c.options.Pairing != ByOrder {
		by(expected, actual, func(it *item) string { return it.name })
		dumped, node := func(it *item) bool { return it.dumped }, func(it *item) string { return it.node }
		by(expected, filter(actual, dumped), node)
		by(filter(expected, dumped), actual, node)
	}
	if len(partners) > 0 || c.options.Pairing == ByName {
		return partners
	}
	if hasInputs := func(items []*item) bool { return slices.ContainsFunc(items, (*item).isInput) }; hasInputs(expected) != hasInputs(actual) {
		isOutput := func(it *item) bool { return !it.isInput() }
		expected, actual = filter(expected, isOutput), filter(actual, isOutput)
	}
	if c.options.Pairing == ByOrder || len(expected) == len(actual) {
		by(expected, actual, func(*item) string { return "" })
	}
	if c.options.Pairing != ByOrder && len(partners) > 0 {
		c.Notes = append(c.Notes, "the sides share no name, so their tensors are paired by order")
	}
	return partners
}

// arrange lists the pairs in the order of the side that tells best how they were computed, and then the rest.
func (c *Comparison) arrange(partners map[*item]*item) {
	seen, uses := map[*item]bool{}, map[string]int{}
	add := func(expected, actual *item) {
		own := cmp.Or(actual, expected)
		if seen[own] {
			return
		}
		p := pair{own.name, expected, actual}
		if seen[own], uses[own.name] = true, uses[own.name]+1; uses[own.name] > 1 {
			p.name += fmt.Sprint("#", uses[own.name])
		}
		c.pairs = append(c.pairs, p)
	}
	if slices.ContainsFunc(c.actual.items, func(it *item) bool { return it.dumped }) {
		for _, a := range c.actual.items {
			add(partners[a], a)
		}
	}
	for _, e := range c.expected.items {
		add(e, partners[e])
	}
	for _, a := range c.actual.items {
		add(partners[a], a)
	}
}
