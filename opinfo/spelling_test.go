package opinfo

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestOneMisspelledLineStaysInItsGroup(t *testing.T) {
	for key, rule := range map[string]Rule{"input0 .dtype": StraySpace, "  input0.dtype": StraySpace, "Input0.dtype": Spelling} {
		r := parse(t, strings.Replace(scaleINI, "input0.dtype", key, 1))
		if f := r.Lint(); len(f) != 1 || f[0].Rule != rule || f[0].Line != 3 || Diff(r, parse(t, scaleINI)) != nil {
			t.Errorf("%q: got %v", key, f)
		}
	}
}

func TestAnAttributeSurvivesCapitalsAndQuotes(t *testing.T) {
	r := parse(t, strings.NewReplacer("attr_sizes", "ATTR_SIZES", "[1, 2]", `"[1, 2]" # two`).Replace(scaleINI))
	if d := Diff(r, parse(t, scaleINI)); d != nil {
		t.Errorf("got %+v", d[0].Changes)
	}
}

func TestAFindingHasTheLineOfItsItem(t *testing.T) {
	for _, d := range []Dialect{MindSpore, MSOpGen} {
		text, _ := encode(t, parse(t, scaleINI), d)
		pretty, err := json.MarshalIndent(json.RawMessage(text), "", " ")
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"float16", "NC1HWC0"} {
			before, after, _ := strings.Cut(string(pretty), name)
			if f := parse(t, before+"typo"+after).Lint(); len(f) != 1 || f[0].Line != 1+strings.Count(before, "\n") {
				t.Errorf("%s, %s: got %v", d, name, f)
			}
		}
	}
}

func TestOptionalGroupsOfTheAICPUVariant(t *testing.T) {
	r := parse(t, strings.ReplaceAll(aicpuINI, "input1.", "optional_input1."))
	if inputs := r.Entries[0].Inputs; len(inputs) != 2 || inputs[1].Type != Optional {
		t.Errorf("got %+v", inputs)
	}
}

func TestOtherJSONIsNoRegistry(t *testing.T) {
	for text, want := range map[string]string{
		"[1, 2, 3]":                       "file:1: an entry is 1, expected an object",
		"\n" + strings.Repeat("[", 20000): "file:2: values nest deeper than the limit of 64",
	} {
		if _, err := Parse("file", []byte(text)); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
