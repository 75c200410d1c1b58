package ascend

// Cast converts src to dst's type. The wider of the two fixes the lanes of a repeat.
// From int32 to half it also multiplies by what SetDeqScale(k, scale) set.
func Cast[T, U Element](dst LocalTensor[T], src LocalTensor[U], mode RoundMode, how ...Value) {
	dst.k.vector("Cast", []Value{dst, src, mode}, how...)
}

// AddReluCast sets dst to max(src0 + src1, 0), narrowed.
func AddReluCast[T, U Element](dst LocalTensor[T], src0, src1 LocalTensor[U], how ...Value) {
	dst.k.vector("AddReluCast", []Value{dst, src0, src1}, how...)
}

// SubReluCast sets dst to max(src0 - src1, 0), narrowed.
func SubReluCast[T, U Element](dst LocalTensor[T], src0, src1 LocalTensor[U], how ...Value) {
	dst.k.vector("SubReluCast", []Value{dst, src0, src1}, how...)
}

// MulCast sets dst to the product of two halves, as an integer of 8 bits.
func MulCast[T, U Element](dst LocalTensor[T], src0, src1 LocalTensor[U], how ...Value) {
	dst.k.vector("MulCast", []Value{dst, src0, src1}, how...)
}

// AddDeqRelu sets dst to max((src0 + src1) * scale, 0), a half, with the scale of SetDeqScale.
func AddDeqRelu[T, U Element](dst LocalTensor[T], src0, src1 LocalTensor[U], how ...Value) {
	dst.k.vector("AddDeqRelu", []Value{dst, src0, src1}, how...)
}

// CastDeq sets dst to src*scale + offset, as [SetDeqScale] gave them: for each of 16 lanes if isVecDeq.
// From int16, each block of src fills the first 16 bytes of a block of dst, or the last 16 if halfBlock.
func CastDeq[T, U Element](dst LocalTensor[T], src LocalTensor[U], isVecDeq, halfBlock bool, how ...Value) {
	dst.k.vector("CastDeq", append([]Value{dst, src}, how...), isVecDeq, halfBlock)
}

// SetDeqScale sets the scale of later conversions:
//
//	SetDeqScale(k, scale)                   // a half, from int32 to half
//	SetDeqScale(k, scale, offset, signMode) // from int16 to int8, or to uint8 unless signMode
//	SetDeqScale(k, table, VdeqInfo{})       // the same for each lane, kept in the 16 uint64 of a tensor
func SetDeqScale(k *Builder, how ...Value) { k.overload("SetDeqScale", nil, how...) }
