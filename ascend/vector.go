package ascend

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/ir"
)

type maskPlaceholder struct{}

// MaskPlaceholder stands for the mask of a vector call that uses the one set by [SetVectorMask].
// In Ascend C, the call's isSetMask is then false.
var MaskPlaceholder maskPlaceholder

// omissible holds the values of the operands that a vector call may leave out at its end.
var omissible = map[string]Value{"calIndex": false, "config": BinaryConfig{}, "isReuseSource": false}

// vector is overload for a call that takes a count or a mask. It supplies isSetMask, and what is omissible.
func (k *Builder) vector(name string, fixed []Value, how ...Value) {
	args := slices.Concat(fixed, how)
	held := slices.IndexFunc(args, func(arg Value) bool { _, is := arg.(maskPlaceholder); return is })
	for _, call := range ir.Overloads(name) {
		if all, ok := completed(call, args, held); ok {
			k.call(call, all...)
			return
		}
	}
	if held >= 0 {
		fail("no form of %s takes MaskPlaceholder there", name)
	}
	k.overload(name, args)
}

// completed returns all of a call's arguments, if it takes those given. held is the place of MaskPlaceholder, or -1.
func completed(call *ir.Call, given []Value, held int) (all []Value, ok bool) {
	next, honoured := 0, held < 0
	for _, o := range call.Operands {
		switch standard, omits := omissible[o.Name]; {
		case o.Name == "isSetMask":
			all, honoured = append(all, held < 0), true
		case next == held && o.Kind == ir.ScalarKind && (o.Name == "mask" || o.Name == "count"):
			all, next = append(all, 0), next+1
		case next != held && next < len(given) && o.Fits(typeOf(given[next])):
			all, next = append(all, given[next]), next+1
		case next == len(given) && omits && o.Takes(typeOf(standard)):
			all = append(all, standard)
		default:
			return nil, false
		}
	}
	return all, honoured && next == len(given)
}

// SetVectorMask sets the mask of later calls that pass [MaskPlaceholder]:
//
//	SetVectorMask[T](k, MaskNormal, n)         // the first n lanes of each repeat
//	SetVectorMask[T](k, MaskNormal, high, low) // a bit for each lane
//	SetVectorMask[T](k, MaskCounter, count)    // after SetMaskCount: the elements of all repeats
func SetVectorMask[T Element](k *Builder, mode MaskMode, mask ...Value) {
	k.overload("SetVectorMask", []Value{dtypeOf[T](), mode}, mask...)
}

// ResetMask makes all lanes active.
func ResetMask(k *Builder) { k.call(ir.ResetMask) }

// SetMaskCount makes the low word of the mask a number of elements, from which the repeats follow.
func SetMaskCount(k *Builder) { k.call(ir.SetMaskCount) }

// SetMaskNorm makes the mask a bit for each lane again.
func SetMaskNorm(k *Builder) { k.call(ir.SetMaskNorm) }

// SetSaturationFlag says whether some results stop at their type's limits. At first only those of SaturationCast do.
func SetSaturationFlag(k *Builder, mode SaturationMode, on Value) {
	k.call(ir.SetSaturationFlag, mode, on)
}

// GetSaturationFlag returns what SetSaturationFlag set.
func GetSaturationFlag(k *Builder, mode SaturationMode) Bool {
	return Bool{k.call(ir.GetSaturationFlag, mode)}
}

// GetSpr returns a register of Ascend 950. AR has the bytes that the last GatherMask packed.
func GetSpr(k *Builder, register SpecialPurposeReg) Scalar[int64] {
	return Scalar[int64]{k.call(ir.GetSpr, register)}
}

// ClearSpr sets a register of Ascend 950 to 0.
func ClearSpr(k *Builder, register SpecialPurposeReg) { k.call(ir.ClearSpr, register) }
