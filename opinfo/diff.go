package opinfo

import (
	"cmp"
	"slices"
	"strings"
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
	if !d.Old.listsLike(d.New) {
		bySets := d.Old.TypeSets && d.New.TypeSets
		before, after := d.Old.claims(bySets), d.New.claims(bySets)
		d.RowsLost, d.RowsGained = without(before, after), without(after, before)
	}
	d.Changes = compareKeys(d.Old, d.New)
	return len(d.RowsLost)+len(d.RowsGained)+len(d.Changes) > 0
}

// listsLike reports whether two entries have the very same lists, as most do from one release to the next.
func (e *Entry) listsLike(other *Entry) bool {
	same := func(a, b Param) bool {
		return slices.Equal(a.DTypes, b.DTypes) && slices.Equal(a.Formats, b.Formats) && slices.Equal(a.UnknownShapeFormats, b.UnknownShapeFormats)
	}
	return e.TypeSets == other.TypeSets && e.DynamicShapeSupport == other.DynamicShapeSupport &&
		slices.EqualFunc(e.Inputs, other.Inputs, same) && slices.EqualFunc(e.Outputs, other.Outputs, same)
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
