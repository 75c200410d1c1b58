package ascend

import "github.com/opkiln/opkiln/ascend/ir"

// Compare sets a bit of dst for each lane, the lowest first. No relation holds for NaN, not even CmpNE.
// A count must fill whole repeats of 256 bytes, and a mask has no effect.
func Compare[T, U Element](dst LocalTensor[U], src0, src1 LocalTensor[T], mode CmpMode, how ...Value) {
	dst.k.vector("Compare", []Value{dst, src0, src1, mode}, how...)
}

// CompareScalar is [Compare] with one number for all lanes.
func CompareScalar[T, U Element](dst LocalTensor[U], src LocalTensor[T], scalar Value, mode CmpMode, how ...Value) {
	dst.k.vector("CompareScalar", []Value{dst, src, scalar, mode}, how...)
}

// CompareToRegister compares one repeat, and keeps the bits in the register of [GetCmpMask].
func CompareToRegister[T Element](src0, src1 LocalTensor[T], mode CmpMode, mask Value, params BinaryRepeatParams) {
	src0.k.vector("Compare", []Value{src0, src1, mode, mask, params})
}

// GetCmpMask stores the 16 bytes of the compare mask register.
func GetCmpMask[T Element](dst LocalTensor[T]) { dst.k.call(ir.GetCmpMask, dst) }

// SetCmpMask loads 16 bytes into the compare mask register.
func SetCmpMask[T Element](src LocalTensor[T]) { src.k.call(ir.SetCmpMask, src) }

// Select sets dst to src0 where selMask has a bit set, and else to src1. That is a scalar in VselTensorScalarMode.
// In VselCmpMaskSPR every repeat uses the first bits; the other modes overwrite the last 8 KiB of UB.
func Select[T, U Element](dst LocalTensor[T], selMask LocalTensor[U], src0 LocalTensor[T], src1 Value, mode SelMode, how ...Value) {
	dst.k.vector("Select", []Value{dst, selMask, src0, src1, mode}, how...)
}

// SelectByRegister is [Select] on the lanes of [SetVectorMask]. The compare mask register holds the bits or,
// in VselTensorTensorMode, their address.
func SelectByRegister[T Element](dst, src0, src1 LocalTensor[T], mode SelMode, repeatTime Value, params BinaryRepeatParams) {
	dst.k.call(ir.SelectByRegister, dst, src0, src1, repeatTime, params, mode)
}

// SelectRegisterScalar is [Select] on the lanes of [SetVectorMask]. The compare mask register holds the scalar.
func SelectRegisterScalar[T, U Element](dst LocalTensor[T], selMask LocalTensor[U], src LocalTensor[T], repeatTime Value, params BinaryRepeatParams) {
	dst.k.call(ir.SelectRegisterScalar, dst, selMask, src, repeatTime, params)
}
