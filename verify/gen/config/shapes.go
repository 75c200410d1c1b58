package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/opkiln/opkiln/verify/draft"
)

const (
	maxListLength = 64      // of a shape, or of a parameter that is written like one
	maxValue      = 1 << 30 // in either direction
)

// shapes reads a rule for lists of integers. place names its stream of random numbers.
func (c *Config) shapes(rule object, place string) (axis, error) {
	var total, part object
	switch err := rule.get(fields{"total_random": &total, "part_random": &part}); {
	case err != nil:
		return axis{}, err
	case total != nil:
		return c.totalRandom(total, place)
	case part != nil:
		return c.partRandom(part, place)
	case rule["shape"] != nil:
		return listed("shape", rule["shape"]), nil
	}
	return axis{}, errors.New("expected shape, total_random or part_random")
}

// totalRandom gives size lists, of random lengths and values.
func (c *Config) totalRandom(rule object, place string) (axis, error) {
	var size int
	shortest, longest, errLength := rule.interval("dim_range", 0, maxListLength)
	least, most, errValue := rule.interval("value_range", -maxValue, maxValue-1)
	if err := cmp.Or(errLength, errValue, rule.get(fields{"size": &size})); err != nil {
		return axis{}, err
	}
	return axis{"shape", max(size, 0), func(i int) json.RawMessage {
		r := draft.NewRand(c.seed, fmt.Sprint(place, " ", i))
		list := make([]int, r.Int(shortest, longest))
		for k := range list {
			list[k] = r.Int(least, most)
		}
		return encoded(list)
	}}, nil
}

// partRandom gives every way to fill the zeros of a list.
func (c *Config) partRandom(rule object, place string) (axis, error) {
	var fixed []int
	var fillers []object
	if err := rule.get(fields{"part_shape": &fixed, "random_values": &fillers}); err != nil {
		return axis{}, err
	}
	var holes []int
	for i, v := range fixed {
		if v == 0 {
			holes = append(holes, i)
		}
	}
	if len(holes) != len(fillers) || len(fixed) > maxListLength {
		return axis{}, fmt.Errorf("part_shape has %d zeros in %d values, expected one for each of %d random_values, in at most %d", len(holes), len(fixed), len(fillers), maxListLength)
	}
	count, options := 1, make([]progression, len(holes))
	for i, filler := range fillers {
		var err error
		if options[i], err = filling(filler, draft.NewRand(c.seed, fmt.Sprint(place, " ", i))); err == nil {
			count, err = times(count, options[i].count)
		}
		if err != nil {
			return axis{}, fmt.Errorf("random_values[%d]: %w", i, err)
		}
	}
	return axis{"shape", count, func(index int) json.RawMessage {
		list := slices.Clone(fixed)
		for i, hole := range holes {
			list[hole] = options[i].at(index % options[i].count)
			index /= options[i].count
		}
		return encoded(list)
	}}, nil
}

// A progression is the values that one zero takes.
type progression struct {
	count int
	at    func(i int) int
}

func filling(rule object, r *draft.Rand) (progression, error) {
	var mode int
	var p []int
	if err := rule.get(fields{"mode": &mode, "params": &p}); err != nil {
		return progression{}, err
	}
	switch mode {
	case 0:
		return progression{len(p), func(i int) int { return p[i] }}, nil
	case 1:
		if len(p) != 3 || p[2] == 0 || slices.Min(p) < -maxValue || slices.Max(p) >= maxValue {
			return progression{}, fmt.Errorf("params is %s, expected a start, a stop and a step, below 2^30", excerpt(rule["params"]))
		}
		count := int(math.Ceil(float64(p[1]-p[0]) / float64(p[2])))
		return progression{max(count, 0), func(i int) int { return p[0] + i*p[2] }}, nil
	}
	least, most, err := rule.interval("params", -maxValue, maxValue-1)
	value := r.Int(least, most)
	return progression{1, func(int) int { return value }}, err
}
