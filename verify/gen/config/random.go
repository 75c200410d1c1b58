package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/verify/draft"
)

// An axis is one key of a random config and its alternatives. They are made on demand, as there may be many.
type axis struct {
	key   string
	count int
	value func(i int) json.RawMessage
}

// A family is a tensor, or the parameters, with the axes of its keys.
type family struct {
	axes   []axis
	copies int
}

// take makes one member, using up the leading digits of index.
func (f family) take(index *int) object {
	o := object{}
	for _, a := range f.axes {
		o[a.key] = a.value(*index % a.count)
		*index /= a.count
	}
	return o
}

var errTooMany = fmt.Errorf("the alternatives combine to more than %d cases", maxCases)

// combine reads a random config.
func (c *Config) combine() error {
	var inputs, outputs, params []object
	if err := c.top.get(fields{"inputs": &inputs, "outputs": &outputs, "op_params": &params}); err != nil {
		return err
	}
	delete(c.top, "op_params") // here they are alternatives, not defaults
	c.Len, c.Combined = 1, true
	families, tensors := map[string][]family{}, 0
	lists := [][]object{inputs, outputs, {merged(params...)}}
	roles := []string{"inputs", "outputs", "op_params"}
	for r, role := range roles {
		for i, o := range lists[r] {
			place := fmt.Sprintf("%s[%d]", role, i)
			f, err := c.family(o, place, role == "op_params")
			if tensors += f.copies; err == nil && tensors > maxTensors {
				err = fmt.Errorf("there are more than %d tensors", maxTensors)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", place, err)
			}
			families[role] = append(families[role], f)
		}
	}
	c.entry = func(index int) object {
		entry := object{}
		for _, role := range roles {
			members := []object{}
			for _, f := range families[role] {
				members = append(members, slices.Repeat([]object{f.take(&index)}, f.copies)...)
			}
			entry[role] = encoded(members)
		}
		entry["op_params"] = unwrapped(entry["op_params"])
		return entry
	}
	return nil
}

// family finds the axes of one object, and multiplies c.Len by their counts.
func (c *Config) family(o object, place string, isParams bool) (f family, err error) {
	f.copies = 1
	for _, key := range sortedKeys(o) {
		var a axis
		var rule object
		switch items := alternatives(o[key]); {
		case isParams && json.Unmarshal(o[key], &rule) == nil:
			a, err = c.shapes(rule, place+key)
			a.key = key
		case !isParams && key == "repeat":
			var least, most int
			if least, most, err = o.interval(key, 0, maxTensors); err != nil {
				return f, err
			}
			f.copies = draft.NewRand(c.seed, place+key).Int(least, most)
			continue
		case !isParams && (key == "total_random" || key == "part_random"):
			a, err = c.shapes(o.only(key), place)
		case !isParams && (key == "shape" || key == "strides") && json.Unmarshal(o[key], new([]int)) == nil:
			a = listed(key, o[key])
		default:
			a = listed(key, items...)
		}
		if err == nil {
			c.Len, err = times(c.Len, a.count)
		}
		if err != nil {
			return f, fmt.Errorf("%s: %w", key, err)
		}
		f.axes = append(f.axes, a)
	}
	return f, nil
}

func times(total, count int) (int, error) {
	if count == 0 {
		return 0, errors.New("there is no alternative")
	}
	if count > maxCases/total {
		return 0, errTooMany
	}
	return total * count, nil
}

func listed(key string, items ...json.RawMessage) axis {
	return axis{key, len(items), func(i int) json.RawMessage { return items[i] }}
}

// interval reads a pair of integers in order, within limits.
func (o object) interval(key string, least, most int) (lo, hi int, err error) {
	var pair []int
	if o.get(fields{key: &pair}) != nil || len(pair) != 2 || pair[0] < least || pair[0] > pair[1] || pair[1] > most {
		return 0, 0, fmt.Errorf("%s is %s, expected two integers in order, from %d to %d", key, excerpt(o[key]), least, most)
	}
	return pair[0], pair[1], nil
}
