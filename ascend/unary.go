package ascend

import "github.com/opkiln/opkiln/ascend/ir"

// Abs sets dst to |src|.
func Abs[T Element](dst, src LocalTensor[T], how ...Value) {
	dst.k.vector("Abs", []Value{dst, src}, how...)
}

// Exp sets dst to e to the power of src.
func Exp[T Element](dst, src LocalTensor[T], how ...Value) {
	dst.k.vector("Exp", []Value{dst, src}, how...)
}

// Ln sets dst to the natural logarithm of src.
func Ln[T Element](dst, src LocalTensor[T], how ...Value) {
	dst.k.vector("Ln", []Value{dst, src}, how...)
}

// Sqrt sets dst to the square root of src.
func Sqrt[T Element](dst, src LocalTensor[T], how ...Value) {
	dst.k.vector("Sqrt", []Value{dst, src}, how...)
}

// Rsqrt sets dst to 1 / Sqrt(src). The device only approximates it.
func Rsqrt[T Element](dst, src LocalTensor[T], how ...Value) {
	dst.k.vector("Rsqrt", []Value{dst, src}, how...)
}

// Reciprocal sets dst to 1 / src. The device only approximates it.
func Reciprocal[T Element](dst, src LocalTensor[T], how ...Value) {
	dst.k.vector("Reciprocal", []Value{dst, src}, how...)
}

// Relu sets dst to max(src, 0).
func Relu[T Element](dst, src LocalTensor[T], how ...Value) {
	dst.k.vector("Relu", []Value{dst, src}, how...)
}

// Not sets dst to ^src.
func Not[T Element](dst, src LocalTensor[T], how ...Value) {
	dst.k.vector("Not", []Value{dst, src}, how...)
}

// Duplicate fills dst with a scalar. After a mask come repeatTime, dstBlkStride and dstRepStride.
func Duplicate[T Element](dst LocalTensor[T], scalar Value, how ...Value) {
	dst.k.vector("Duplicate", []Value{dst, scalar}, how...)
}

// Adds sets dst to src + scalar.
func Adds[T Element](dst, src LocalTensor[T], scalar Value, how ...Value) {
	dst.k.vector("Adds", []Value{dst, src, scalar}, how...)
}

// Muls sets dst to src * scalar.
func Muls[T Element](dst, src LocalTensor[T], scalar Value, how ...Value) {
	dst.k.vector("Muls", []Value{dst, src, scalar}, how...)
}

// Maxs sets dst to the greater of src and scalar.
func Maxs[T Element](dst, src LocalTensor[T], scalar Value, how ...Value) {
	dst.k.vector("Maxs", []Value{dst, src, scalar}, how...)
}

// Mins sets dst to the lesser of src and scalar.
func Mins[T Element](dst, src LocalTensor[T], scalar Value, how ...Value) {
	dst.k.vector("Mins", []Value{dst, src, scalar}, how...)
}

// LeakyRelu sets dst to src, times scalar where it is negative.
func LeakyRelu[T Element](dst, src LocalTensor[T], scalar Value, how ...Value) {
	dst.k.vector("LeakyRelu", []Value{dst, src, scalar}, how...)
}

// ShiftLeft sets dst to src << scalar. A signed element keeps its sign bit.
func ShiftLeft[T Element](dst, src LocalTensor[T], scalar Value, how ...Value) {
	dst.k.vector("ShiftLeft", []Value{dst, src, scalar}, how...)
}

// ShiftRight sets dst to src >> scalar. With a mask, a last argument of true adds the highest bit that is lost.
func ShiftRight[T Element](dst, src LocalTensor[T], scalar Value, how ...Value) {
	dst.k.vector("ShiftRight", []Value{dst, src, scalar}, how...)
}

// BinaryScalar is the call that op names, such as Subs for OpSubs, in all the forms of Ascend 950.
// Either of x and y is the scalar. If both are tensors, it is the first element of y, or of x if
// the last argument is BinaryConfig{ScalarTensorIndex: 0}.
func BinaryScalar[T Element](op BinaryScalarOp, dst LocalTensor[T], x, y Value, how ...Value) {
	forms, known := map[BinaryScalarOp]ir.Forms{
		OpAdds: ir.Adds, OpMuls: ir.Muls, OpMaxs: ir.Maxs, OpMins: ir.Mins, OpSubs: ir.Subs, OpDivs: ir.Divs, OpAnds: ir.Ands, OpOrs: ir.Ors,
	}[op]
	if !known {
		fail("%v is not an operation", op)
	}
	dst.k.vector(forms[0].Name, []Value{dst, x, y}, how...)
}
