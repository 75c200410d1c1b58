package autosync

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
)

const maxExtents = 16

// A use is what a call does to one tensor.
type use struct {
	memory   ir.Memory
	writes   bool
	selector *ir.Value
	extents  []extent
}

// An extent is bytes that a tensor may stand for.
type extent struct {
	// owner is the parameter, queue or buffer from whose start the bytes count. Two owners share no byte.
	// If it is nil, they count from the memory's start.
	owner  *ir.Value
	start  bounds
	end    *sum
	length *sum // of the access, if it is known
	slot   int
}

var (
	anywhere = []extent{{}}
	scratch  = []extent{{owner: &ir.Value{}}} // what the TPipe has not handed out
)

func (f *facts) overlap(x, y extent) bool {
	if x.owner != y.owner {
		return x.owner == nil || y.owner == nil
	}
	return !f.isNatural(y.start.lo.plus(-1, x.end), x.length, y.length) && !f.isNatural(x.start.lo.plus(-1, y.end), x.length, y.length)
}

func (f *facts) usesOf(op *ir.Op) (uses []use) {
	for t, operand := range op.Tensors() {
		if operand.Access == 0 {
			continue
		}
		u, slots := use{memory: t.Type.Memory(), writes: operand.Access&ir.Writes != 0, selector: f.selectorOf(t)}, 1
		if u.selector != nil {
			slots = f.slots(u.selector)
		}
		for slot := range slots {
			c := choice{u.selector, slot}
			skip, length := f.reach(op, t, c)
			for _, e := range moved(f.extentsOf(t, c), skip, t) {
				e.slot, e.length, e.end = slot, length, either(e.start.hi.plus(1, length), e.end, -1)
				u.extents = append(u.extents, e)
			}
		}
		uses = append(uses, u)
	}
	if op.Call.Indirect == nil {
		return uses
	}
	for _, touch := range op.Call.Indirect(op) {
		u := use{memory: touch.Memory, writes: touch.Access&ir.Writes != 0, extents: anywhere}
		if touch.Scratch {
			u.extents = scratch
		}
		uses = append(uses, u)
	}
	return uses
}

// reach returns the elements of t that a call skips, and the most bytes that it then touches, if that is known.
func (f *facts) reach(op *ir.Op, t *ir.Value, c choice) (skip bounds, length *sum) {
	size := int64(t.Type.Elem.Size())
	switch {
	case op.Name() == "GetValue" || op.Name() == "SetValue":
		return f.boundsOf(op.Args[1], c), number(size)
	case isElementwise(op):
		length = f.boundsOf(op.Arg("count"), c).hi.times(size)
	case op.Call == ir.DataCopyPadIn || op.Call == ir.DataCopyPadOut:
		field := func(arg int, name string) *sum {
			def, i := op.Args[arg].Def, op.Args[arg].Type.FieldIndex(name)
			switch {
			case def == nil || def.Code != ir.Construct:
				return nil
			case def.Args[i] == nil:
				return number(int64(def.Result.Type.Fields[i].Default))
			}
			return f.boundsOf(def.Args[i], c).hi
		}
		bursts, bytes := field(2, "blockCount"), field(2, "blockLen")
		if op.Call == ir.DataCopyPadIn {
			bytes = bytes.plus(size, field(3, "leftPadding")).plus(size, field(3, "rightPadding"))
		}
		if bursts.isNumber() && bursts.number <= 1 && bytes.isNumber() {
			length = wholeBlocks(bytes)
		}
	}
	return between(0, 0), length
}

// isElementwise reports whether a call touches at most count elements of each tensor.
func isElementwise(op *ir.Op) bool {
	for _, o := range op.Call.Operands {
		plain := slices.Contains([]string{"dst", "src", "src0", "src1", "scalar", "count"}, o.Name) || o.IsStatic()
		if !plain || o.Var != ir.T && op.Name() != "Cast" {
			return false
		}
	}
	setsMask := op.Arg("isSetMask") // if not, the mask register has the count
	return op.Arg("count") != nil && (setsMask == nil || setsMask.Bits != 0)
}

// moved returns the extents that start so many of t's elements later.
func moved(extents []extent, by bounds, t *ir.Value) []extent {
	extents, size := slices.Clone(extents), int64(t.Type.Elem.Size())
	if t.Type.Elem.IsPacked() && by != (bounds{}) {
		by.lo = number(0) // an element is half a byte
	}
	for i, e := range extents {
		if extents[i].start = (bounds{e.start.lo.plus(size, by.lo), e.start.hi.plus(size, by.hi)}); by.lo == nil && t.Type.Kind == ir.LocalKind {
			extents[i].start.lo = e.start.lo // the index is unsigned
		}
	}
	return extents
}

// extentsOf returns where a tensor or a pointer may start, and where its buffer then ends.
func (f *facts) extentsOf(v *ir.Value, c choice) []extent {
	key := supposed{v, c}
	if known, ok := f.extents[key]; ok {
		return known
	}
	f.extents[key] = anywhere // for a variable that is set from itself
	extents := f.trace(v, c)
	for _, change := range f.changes[v] {
		switch {
		case change.Code == ir.Store || change.Name() == "SetGlobalBuffer":
			extents = slices.Concat(extents, f.extentsOf(change.Args[1], choice{})) // perhaps in an earlier turn
		case change.Call == ir.AllocTensorInPlace || change.Call == ir.DeQueInPlace:
			extents = slices.Concat(extents, f.whole(change.Args[0]))
		default:
			extents = anywhere
		}
	}
	if len(extents) > maxExtents {
		extents = anywhere
	}
	f.extents[key] = extents
	return extents
}

func (f *facts) trace(v *ir.Value, c choice) []extent {
	op := v.Def
	switch {
	case op == nil:
		return []extent{{owner: v, start: between(0, 0)}}
	case op.Call == ir.NewGlobal || op.Call == ir.NewLocal:
		return nil
	case op.Code == ir.Load || op.Code == ir.Declare:
		return f.extentsOf(op.Args[0], choice{})
	case op.Code == ir.Convert || op.Call == ir.ReinterpretCast || op.Call == ir.GlobalGetPhyAddr:
		return f.extentsOf(op.Args[0], c)
	case op.Code == ir.Offset || op.Call == ir.LocalFrom || op.Call == ir.GlobalFrom:
		return moved(f.extentsOf(op.Args[0], c), f.boundsOf(op.Args[1], c), v)
	case op.Code == ir.Choose:
		if truth, ok := f.boundsOf(op.Args[0], c).exact(); ok {
			return f.extentsOf(op.Args[2-truth], c)
		}
		return slices.Concat(f.extentsOf(op.Args[1], c), f.extentsOf(op.Args[2], c))
	case op.Call == ir.NewLocalAt:
		return []extent{f.part(nil, f.boundsOf(op.Args[1], c), op.Args[2], v, c)}
	case op.Call == ir.BufGetWithOffset && f.whole(op.Args[0])[0].owner != nil:
		return []extent{f.part(op.Args[0], f.boundsOf(op.Args[2], c), op.Args[1], v, c)}
	case op.Call == ir.BufGet || op.Call == ir.BufGetFirst || op.Name() == "AllocTensor" || op.Name() == "DeQue":
		return f.whole(op.Args[0])
	case op.Call == ir.Alloc && v.Region == f.body && f.allocators == 1:
		return []extent{{owner: v, start: between(0, 0)}}
	}
	return anywhere
}

// part is so many elements of t from a byte on, up to the end of their last block.
func (f *facts) part(owner *ir.Value, start bounds, elements, t *ir.Value, c choice) extent {
	bytes := f.boundsOf(elements, c).hi.times(int64(t.Type.Elem.Size()))
	return extent{owner: owner, start: start, end: start.hi.plus(1, wholeBlocks(bytes))}
}

// wholeBlocks rounds bytes up, if they are a number.
func wholeBlocks(bytes *sum) *sum {
	if !bytes.isNumber() {
		return bytes
	}
	return number(arith.AlignUp(bytes.number, int64(ir.Alignment(ir.UB))))
}

// whole returns the memory of a TBuf or a queue. One that is initialised twice may be anywhere.
func (f *facts) whole(owner *ir.Value) []extent {
	inits := f.changes[owner]
	if len(inits) != 1 {
		return anywhere
	}
	if inits[0].Call == ir.InitQueue { // a tensor is in any of its buffers
		return []extent{{owner: owner}}
	}
	return []extent{{owner: owner, start: between(0, 0)}}
}
