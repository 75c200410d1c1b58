package autosync

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// maxSlots is the most buffers among which a selector chooses.
const maxSlots = 4

// facts is what is known of a kernel's values, whatever its arguments.
type facts struct {
	body       *ir.Region
	same       map[*ir.Value]*ir.Value // an earlier value that is sure to be equal
	changes    map[*ir.Value][]*ir.Op  // the operations that set a variable, a tensor or a buffer
	naturals   map[*ir.Value]bool
	bounds     map[supposed]bounds
	extents    map[supposed][]extent
	selectors  map[*ir.Value]*ir.Value
	hasPipe    bool
	allocators int
}

func factsOf(k *ir.Kernel) *facts {
	f := &facts{
		body: k.Body, same: map[*ir.Value]*ir.Value{}, changes: map[*ir.Value][]*ir.Op{}, naturals: map[*ir.Value]bool{},
		bounds: map[supposed]bounds{}, extents: map[supposed][]extent{}, selectors: map[*ir.Value]*ir.Value{},
	}
	f.number(k.Body, map[string]*ir.Value{})
	return f
}

// number finds the values that repeat a computation that is in scope, and notes what changes what.
func (f *facts) number(r *ir.Region, seen map[string]*ir.Value) {
	var own []string
	for _, op := range r.Ops {
		for _, inner := range op.Regions {
			f.number(inner, seen)
		}
		f.hasPipe = f.hasPipe || op.Call == ir.NewPipe
		if op.Call == ir.NewAllocator {
			f.allocators++
		}
		if target := changedBy(op); target != nil {
			f.changes[target] = append(f.changes[target], op)
		}
		if !op.Code.IsPure() || op.Result.Type.Kind != ir.ScalarKind {
			continue
		}
		key := fmt.Sprint(op.Code, op.Field, op.Result.Type)
		for _, arg := range op.Args {
			key += fmt.Sprint(" ", f.canonical(arg).ID, arg.Type.Elem, arg.Bits)
		}
		if f.same[op.Result] = seen[key]; seen[key] == nil {
			seen[key], own = op.Result, append(own, key)
		}
	}
	for _, key := range own {
		delete(seen, key)
	}
}

func changedBy(op *ir.Op) *ir.Value {
	switch {
	case op.Code == ir.Store, op.Name() == "SetGlobalBuffer", op.Name() == "SetAddr", op.Call == ir.SetAddrWithOffset, op.Call == ir.SetBufferLen:
		return op.Args[0]
	case op.Name() == "InitBuffer", op.Call == ir.AllocTensorInPlace, op.Call == ir.DeQueInPlace:
		return op.Args[1]
	}
	return nil
}

func (f *facts) canonical(v *ir.Value) *ir.Value {
	if earlier := f.same[v]; earlier != nil {
		return earlier
	}
	return v
}

// isToggle reports whether a variable is only ever 0 or 1, as with ping = 1 - ping.
func (f *facts) isToggle(variable *ir.Value) bool {
	isBit := func(v *ir.Value) bool { return v.IsConstant() && v.Bits <= 1 }
	isOperand := func(v *ir.Value) bool {
		return isBit(v) || v.Def != nil && v.Def.Code == ir.Load && v.Def.Args[0] == variable
	}
	return isBit(variable.Def.Args[0]) && !slices.ContainsFunc(f.changes[variable], func(store *ir.Op) bool {
		v := store.Args[1]
		if v.Def == nil || v.Def.Code != ir.Xor && v.Def.Code != ir.Minus {
			return !isOperand(v)
		}
		x, y := v.Def.Args[0], v.Def.Args[1]
		return !isOperand(x) || !isOperand(y) || v.Def.Code == ir.Minus && x.Bits != 1
	})
}

// slots returns the number of values, from 0 on, that v may have, or 0 if they are too many for a selector.
func (f *facts) slots(v *ir.Value) int {
	if v.Type.Matches(ir.ScalarOf(tensor.Bool)) {
		return 2
	}
	if b := f.boundsOf(v, choice{}); f.isNatural(b.lo) && b.hi.isNumber() && b.hi.number > 0 && b.hi.number < maxSlots {
		return int(b.hi.number) + 1
	}
	return 0
}

// selectorOf returns a value that chooses among a few buffers for v, such as i%2, or nil.
func (f *facts) selectorOf(v *ir.Value) *ir.Value {
	if v == nil || v.Def == nil || v.Region == f.body {
		return nil
	}
	v = f.canonical(v)
	selector, ok := f.selectors[v]
	if ok {
		return selector
	}
	if op := v.Def; op.Code.IsPure() || op.Call != nil && v.Type.IsTensor() {
		for _, arg := range op.Args {
			if selector == nil {
				selector = f.selectorOf(arg)
			}
		}
	}
	if selector == nil && v.Type.Kind == ir.ScalarKind && v.Region != f.body && f.slots(v) > 0 {
		selector = v
	}
	f.selectors[v] = selector
	return selector
}
