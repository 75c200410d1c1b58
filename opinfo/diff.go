package opinfo

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/opinfo/internal/tree"
)

// A Difference is what became of one entry. Old is nil if it was gained, and New if it was lost.
type Difference struct {
	Old, New             *Entry
	RowsGained, RowsLost []string
	Changes              []Change
}

// A Change is a key whose value differs. An absent value is empty.
type Change struct {
	Key  string `json:"key"`
	Old  string `json:"old"`
	New  string `json:"new"`
	kind string // the key, whichever tensor or attribute has it
}

// Diff compares the entries in force, by name. Spelling and the order of rows make no difference.
// Entries of one name are paired by their kind, or regardless of it if each side has but one.
func Diff(before, after *Registry) (differences []Difference) {
	byName := map[string]*[2][]*Entry{}
	for side, r := range []*Registry{before, after} {
		for _, e := range r.InForce() {
			if byName[e.Name] == nil {
				byName[e.Name] = new([2][]*Entry)
			}
			byName[e.Name][side] = append(byName[e.Name][side], e)
		}
	}
	for _, sides := range byName {
		for _, d := range pair(sides[0], sides[1]) {
			if d.Old == nil || d.New == nil || d.compare() {
				differences = append(differences, d)
			}
		}
	}
	slices.SortStableFunc(differences, func(a, b Difference) int { return strings.Compare(a.Entry().Name, b.Entry().Name) })
	return differences
}

// Entry returns the new entry, or else the old one.
func (d *Difference) Entry() *Entry { return cmp.Or(d.New, d.Old) }

func pair(olds, news []*Entry) (pairs []Difference) {
	if len(olds) == 1 && len(news) == 1 {
		return []Difference{{Old: olds[0], New: news[0]}}
	}
	for _, e := range olds {
		pairs = append(pairs, Difference{Old: e})
	}
	for _, exactly := range []bool{true, false} {
		key := func(e *Entry) identity {
			id := e.identity()
			id.dynamic = exactly && e.DynamicShapeSupport
			return id
		}
		open := map[identity]*Difference{}
		for i, d := range pairs {
			if d.New == nil {
				open[key(d.Old)] = &pairs[i]
			}
		}
		news = slices.DeleteFunc(news, func(e *Entry) bool {
			d := open[key(e)]
			if delete(open, key(e)); d != nil {
				d.New = e
			}
			return d != nil
		})
	}
	for _, e := range news {
		pairs = append(pairs, Difference{New: e})
	}
	return pairs
}

// compare fills the difference in, and reports whether there is any.
func (d *Difference) compare() bool {
	bySets := d.Old.TypeSets && d.New.TypeSets
	before, after := d.Old.claims(bySets), d.New.claims(bySets)
	d.RowsLost, d.RowsGained, d.Changes = without(before, after), without(after, before), compareKeys(d.Old, d.New)
	return len(d.RowsLost)+len(d.RowsGained)+len(d.Changes) > 0
}

// claims spells out the rows, or the members of the type sets.
func (e *Entry) claims(bySets bool) (claims []string) {
	if bySets {
		for i, p := range e.Params() {
			for _, name := range slices.Concat(p.DTypes, p.Formats) {
				claims = append(claims, e.label(i)+": "+name)
			}
		}
		return distinct(claims)
	}
	for _, row := range e.Rows() {
		claims = append(claims, row.Text(len(e.Inputs)))
	}
	dynamic := e.DynamicRows()
	if dynamic == nil && e.DynamicShapeSupport {
		dynamic = e.Rows()
	}
	for _, row := range dynamic {
		claims = append(claims, row.Text(len(e.Inputs))+" (dynamic shapes)")
	}
	return distinct(claims)
}

func without(list, others []string) (left []string) {
	drop := make(map[string]bool, len(others))
	for _, other := range others {
		drop[other] = true
	}
	for _, name := range list {
		if !drop[name] {
			left = append(left, name)
		}
	}
	return left
}

// compareKeys compares all but the rows.
func compareKeys(before, after *Entry) (changes []Change) {
	at := map[string]int{}
	for _, f := range before.facts() {
		if _, repeated := at[f.Key]; !repeated {
			at[f.Key], changes = len(changes), append(changes, Change{Key: f.Key, kind: f.kind})
		}
		changes[at[f.Key]].Old = f.New
	}
	for _, f := range after.facts() {
		if i, ok := at[f.Key]; ok {
			changes[i].New = f.New
		} else {
			changes = append(changes, f)
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return c.Old == c.New })
}

// facts lists what the entry says besides its rows, as changes from nothing. It leaves out what goes without saying.
func (e *Entry) facts() []Change {
	plain := *e
	if plain.OpInterface = ""; e.Imply == TBE {
		plain.Kernel = e.Function()
	}
	if e.ComputeCost == 10 {
		plain.ComputeCost = 0
	}
	facts := appendFacts([]Change{{Key: "imply_type", New: e.Imply.String(), kind: "imply_type"}}, "", entryKeys, &plain, e.Extra)
	if e.Kernel != "" && e.Kernel != plain.Kernel {
		facts = append(facts, Change{Key: "kernel.name beside opInterface.value", New: e.Kernel, kind: "kernel.name"})
	}
	if e.InputOrder != nil || e.DroppedInputs != nil {
		facts = append(facts, Change{Key: "patched inputs", New: fmt.Sprint("order ", e.InputOrder, ", dropped ", e.DroppedInputs), kind: "patched inputs"})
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
	return append(facts, Change{Key: "attr.list", New: strings.Join(names, ","), kind: "attr.list"})
}

func appendFacts[T any](facts []Change, prefix string, keys []key[T], from *T, extras []Extra) []Change {
	for _, k := range keys {
		if value, set := valueOf(k.field(from)); set {
			name := cmp.Or(k.cann, k.mindSpore, k.msopgen)
			facts = append(facts, Change{Key: prefix + name, New: fmt.Sprint(value), kind: name})
		}
	}
	for _, x := range extras {
		value := string(x.Value)
		if n := x.node(); n != nil && n.Kind == tree.String {
			value = cmp.Or(strings.TrimSpace(n.Text), `""`)
		}
		facts = append(facts, Change{Key: prefix + x.Key, New: value, kind: x.Key})
	}
	return facts
}
