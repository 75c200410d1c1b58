package ascend

// Add sets dst to src0 + src1:
//
//	Add(dst, src0, src1, count)
func Add[T Element](dst, src0, src1 LocalTensor[T], how ...Value) {
	dst.k.overload("Add", []Value{dst, src0, src1}, how...)
}
