package opinfo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A fact is the value of a key. owner is the start of the key for a tensor or an attribute, as in "input0.".
type fact struct{ owner, key, value string }

// compareKeys compares all but the rows.
func compareKeys(before, after *Entry) (changes []Change) {
	olds, news := before.facts(), after.facts()
	if slices.Equal(olds, news) {
		return nil
	}
	at := map[string]int{}
	changeOf := func(f fact) *Change {
		key := f.owner + f.key
		if _, known := at[key]; !known {
			at[key], changes = len(changes), append(changes, Change{Key: key, kind: f.key})
		}
		return &changes[at[key]]
	}
	for _, f := range olds {
		changeOf(f).Old = f.value
	}
	for _, f := range news {
		changeOf(f).New = f.value
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return c.Old == c.New })
}

// facts lists what the entry says besides its rows. It leaves out what goes without saying.
func (e *Entry) facts() []fact {
	plain := *e
	if plain.OpInterface = ""; e.Imply == TBE {
		plain.Kernel = e.Function()
	}
	if e.ComputeCost == 10 {
		plain.ComputeCost = 0
	}
	facts := appendFacts(append(make([]fact, 0, 20), fact{"", "imply_type", e.Imply.String()}), "", entryKeys, &plain, e.Extra)
	if e.Kernel != "" && e.Kernel != plain.Kernel {
		facts = append(facts, fact{"", "kernel.name beside opInterface.value", e.Kernel})
	}
	if e.InputOrder != nil || e.DroppedInputs != nil {
		facts = append(facts, fact{"", "patched inputs", fmt.Sprint("order ", e.InputOrder, ", dropped ", e.DroppedInputs)})
	}
	for i, original := range e.Params() {
		p := *original
		p.Type, p.Shape, p.ValueDepend = ownParamType(p.Type), renamed("all", "")(p.Shape), renamed("ignored", "")(p.ValueDepend)
		facts = appendFacts(facts, e.label(i)+".", paramKeys, &p, p.Extra)
	}
	var names []string
	for _, a := range e.Attrs {
		prefix := "attr_" + a.Name + "."
		names, a.Name, a.ParamType, a.Value = append(names, a.Name), "", ownParamType(a.ParamType), renamed("all", "")(a.Value)
		if value, _ := a.DefaultValue(); value != nil {
			a.Default = new(string(value))
		}
		facts = appendFacts(facts, prefix, attrKeys, &a, a.Extra)
	}
	return append(facts, fact{"", "attr.list", strings.Join(names, ",")})
}

func appendFacts[T any](facts []fact, owner string, keys []key[T], from *T, extras []Extra) []fact {
	for _, k := range keys {
		if text, set := textOf(k.field(from)); set {
			facts = append(facts, fact{owner, cmp.Or(k.cann, k.mindSpore, k.msopgen), text})
		}
	}
	for _, x := range extras {
		value := string(x.Value)
		if strings.HasPrefix(value, `"`) && json.Unmarshal(x.Value, &value) == nil {
			value = cmp.Or(strings.TrimSpace(value), `""`)
		}
		facts = append(facts, fact{owner, x.Key, value})
	}
	return facts
}
