package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
)

// A row is a type, with each way in which it reaches a call.
type row struct {
	*table.Type
	uses []use
}

type use struct {
	call   *ir.Call
	within *table.Type // the struct of which the type is a member, or nil
	chips  []*ir.Chip
}

func rows() (all []row) {
	uses := map[*table.Type][]use{}
	var visit func(t *table.Type, u use)
	visit = func(t *table.Type, u use) {
		u.chips = among(u.chips, t.Chips)
		uses[t] = append(uses[t], u)
		for _, f := range t.Fields {
			if member := cmp.Or(f.Type, f.Names); member != nil {
				visit(member, use{u.call, t, among(u.chips, f.Chips)})
			}
		}
	}
	for _, call := range ir.Calls() {
		chips := slices.DeleteFunc(slices.Clone(ir.Chips), func(chip *ir.Chip) bool { return chip.Admits(call) != nil })
		for _, t := range typesOf(call) {
			visit(t, use{call: call, chips: chips})
		}
	}
	for _, t := range table.All() {
		all = append(all, row{t, uses[t]})
	}
	slices.SortFunc(all, func(a, b row) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return all
}

func among(chips []*ir.Chip, set table.Chips) []*ir.Chip {
	return slices.DeleteFunc(slices.Clone(chips), func(chip *ir.Chip) bool { return !chip.In(set) })
}

// typesOf returns the types that a call takes or gives.
func typesOf(call *ir.Call) []*table.Type {
	operands, types := call.Operands, []*table.Type{call.Implied}
	if call.Result != nil {
		operands = append(slices.Clip(operands), *call.Result)
	}
	for _, o := range operands {
		types = append(types, o.Of)
		for _, t := range []ir.Type{{Kind: ir.LocalKind, Name: "LocalTensor"}, {Kind: ir.GlobalKind, Name: "GlobalTensor"}, {Kind: ir.ObjectKind, Name: "TQue"}} {
			if o.Takes(t) {
				types = append(types, table.Named(t.Name))
			}
		}
	}
	return slices.DeleteFunc(types, func(t *table.Type) bool { return t == nil })
}

// Chips returns those on which some call takes the type.
func (r row) Chips() string {
	var names []string
	for _, chip := range ir.Chips {
		if slices.ContainsFunc(r.uses, func(u use) bool { return slices.Contains(u.chips, chip) }) {
			words := strings.FieldsFunc(chip.Name, func(r rune) bool { return r == ' ' || r == '/' })
			names = append(names, words[1]) // "200I" of "Atlas 200I/500 A2"
		}
	}
	return strings.Join(names, ", ")
}

// Calls names those that take the type itself, and then the structs that carry it to others.
func (r row) Calls() string {
	calls := map[string][]string{} // by struct
	for _, u := range r.uses {
		var carrier string
		if u.within != nil {
			carrier = ", in `" + u.within.Name + "`"
		}
		calls[carrier] = append(calls[carrier], u.call.Name)
	}
	var groups []string
	for _, carrier := range slices.Sorted(maps.Keys(calls)) {
		groups = append(groups, listed(slices.Compact(slices.Sorted(slices.Values(calls[carrier]))))+carrier)
	}
	return strings.Join(groups, "; ")
}

// Status says what of the type is simulated.
func (r row) Status() string {
	status := "Simulated and emitted"
	for _, gap := range r.Gaps {
		if len(gap.Parts) == 0 {
			return "Emitted only: " + gap.Reason
		}
		status += fmt.Sprintf(". Emitted only for %s: %s", listed(gap.Parts), gap.Reason)
	}
	if i := slices.IndexFunc(r.uses, func(u use) bool { return !sim.Simulates(u.call) }); i >= 0 {
		return "Emitted only in " + r.uses[i].call.Signature()
	}
	return status
}

func listed(names []string) string {
	const most = 40
	if len(names) > most {
		return fmt.Sprintf("%d calls", len(names))
	}
	return "`" + strings.Join(names, "`, `") + "`"
}
