package ascend

// Add sets dst to src0 + src1. What follows the operands chooses the lanes, here and in the other vector calls:
//
//	Add(dst, src0, src1, count)                                      // the first elements
//	Add(dst, src0, src1, n, repeatTime, BinaryRepeatParams{})        // the first n lanes of each repeat
//	Add(dst, src0, src1, [2]uint64{low, high}, repeatTime, params)   // a bit for each lane
//	Add(dst, src0, src1, MaskPlaceholder, repeatTime, params)        // those of SetVectorMask
//
// A call with one source takes UnaryRepeatParams.
func Add[T Element](dst, src0, src1 LocalTensor[T], how ...Value) {
	dst.k.vector("Add", []Value{dst, src0, src1}, how...)
}

// Sub sets dst to src0 - src1.
func Sub[T Element](dst, src0, src1 LocalTensor[T], how ...Value) {
	dst.k.vector("Sub", []Value{dst, src0, src1}, how...)
}

// Mul sets dst to src0 * src1.
func Mul[T Element](dst, src0, src1 LocalTensor[T], how ...Value) {
	dst.k.vector("Mul", []Value{dst, src0, src1}, how...)
}

// Div sets dst to src0 / src1.
func Div[T Element](dst, src0, src1 LocalTensor[T], how ...Value) {
	dst.k.vector("Div", []Value{dst, src0, src1}, how...)
}

// Max sets dst to the greater of src0 and src1, or NaN if either is.
func Max[T Element](dst, src0, src1 LocalTensor[T], how ...Value) {
	dst.k.vector("Max", []Value{dst, src0, src1}, how...)
}

// Min sets dst to the lesser of src0 and src1, or NaN if either is.
func Min[T Element](dst, src0, src1 LocalTensor[T], how ...Value) {
	dst.k.vector("Min", []Value{dst, src0, src1}, how...)
}

// And sets dst to src0 & src1.
func And[T Element](dst, src0, src1 LocalTensor[T], how ...Value) {
	dst.k.vector("And", []Value{dst, src0, src1}, how...)
}

// Or sets dst to src0 | src1.
func Or[T Element](dst, src0, src1 LocalTensor[T], how ...Value) {
	dst.k.vector("Or", []Value{dst, src0, src1}, how...)
}

// AddRelu sets dst to max(src0 + src1, 0).
func AddRelu[T Element](dst, src0, src1 LocalTensor[T], how ...Value) {
	dst.k.vector("AddRelu", []Value{dst, src0, src1}, how...)
}

// SubRelu sets dst to max(src0 - src1, 0).
func SubRelu[T Element](dst, src0, src1 LocalTensor[T], how ...Value) {
	dst.k.vector("SubRelu", []Value{dst, src0, src1}, how...)
}

// FusedMulAdd sets dst to src0*dst + src1.
func FusedMulAdd[T Element](dst, src0, src1 LocalTensor[T], how ...Value) {
	dst.k.vector("FusedMulAdd", []Value{dst, src0, src1}, how...)
}

// FusedMulAddRelu sets dst to max(src0*dst + src1, 0).
func FusedMulAddRelu[T Element](dst, src0, src1 LocalTensor[T], how ...Value) {
	dst.k.vector("FusedMulAddRelu", []Value{dst, src0, src1}, how...)
}

// MulAddDst adds src0 * src1 to dst, which may be of floats for sources of halves.
func MulAddDst[T, U Element](dst LocalTensor[T], src0, src1 LocalTensor[U], how ...Value) {
	dst.k.vector("MulAddDst", []Value{dst, src0, src1}, how...)
}

// Axpy adds src * scalar to dst, which may be of floats for a source of halves.
func Axpy[T, U Element](dst LocalTensor[T], src LocalTensor[U], scalar Value, how ...Value) {
	dst.k.vector("Axpy", []Value{dst, src, scalar}, how...)
}
