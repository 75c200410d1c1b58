package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An object is a JSON object whose keys are in lower case, and whose values are still text.
type object map[string]json.RawMessage

func (o *object) UnmarshalJSON(data []byte) error {
	var raw map[string]json.RawMessage
	if json.Unmarshal(data, &raw) != nil {
		return fmt.Errorf("got %s, expected an object", excerpt(data))
	}
	*o = object{}
	for _, key := range sortedKeys(raw) {
		if !isNull(raw[key]) {
			(*o)[strings.ToLower(key)] = raw[key]
		}
	}
	return nil
}

func isNull(raw json.RawMessage) bool { return string(raw) == "null" }

// fields lead from keys to the variables that take their values.
type fields map[string]any

// get decodes those of the fields that are present. A null in a list is an error, not a zero.
func (o object) get(into fields) error {
	for _, key := range sortedKeys(into) {
		if raw, present := o[key]; present && (slices.ContainsFunc(alternatives(raw), isNull) || json.Unmarshal(raw, into[key]) != nil) {
			return fmt.Errorf("%s is %s, expected %s", key, excerpt(raw), expectation(into[key]))
		}
	}
	return nil
}

func expectation(variable any) string {
	switch variable.(type) {
	case *string:
		return "a string"
	case *[]string:
		return "a list of strings"
	case *flag:
		return "true or false"
	case *int:
		return "an integer"
	case *[]int:
		return "a list of integers"
	case *[]float64, *[]json.Number:
		return "a list of numbers"
	case *object:
		return "an object"
	}
	return "a list of objects"
}

// merged returns the keys of all the objects; later ones win.
func merged(layers ...object) object {
	all := object{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}

// only returns the part of o that has the given keys.
func (o object) only(keys ...string) object {
	part := object{}
	for _, key := range keys {
		if raw, present := o[key]; present {
			part[key] = raw
		}
	}
	return part
}

// A flag is a boolean, which configs also write as a number or in a list of one.
type flag bool

func (f *flag) UnmarshalJSON(data []byte) error {
	text := string(unwrapped(data))
	if *f = text == "1"; text == "0" || text == "1" {
		return nil
	}
	return json.Unmarshal([]byte(text), (*bool)(f))
}

// alternatives returns the items of a list, or else the value itself.
func alternatives(raw json.RawMessage) (items []json.RawMessage) {
	if json.Unmarshal(raw, &items) != nil {
		return []json.RawMessage{raw}
	}
	return items
}

// unwrapped takes a value out of a list of one.
func unwrapped(raw json.RawMessage) json.RawMessage {
	if items := alternatives(raw); len(items) == 1 {
		return items[0]
	}
	return raw
}

func encoded(value any) json.RawMessage {
	raw, _ := json.Marshal(value) // only numbers, strings and what was JSON before
	return raw
}

func excerpt(raw []byte) string {
	const longest = 60
	return fmt.Sprintf("%.*s", longest, strings.Join(strings.Fields(string(raw[:min(len(raw), 4*longest)])), " "))
}

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }
