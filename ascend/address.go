package ascend

import (
	"math"

	"github.com/opkiln/opkiln/ascend/ir"
)

// A BaseLocalTensor is what a [LocalTensor] is whatever its elements: an address.
type BaseLocalTensor interface {
	symbolic
	SetAddr(TBuffAddr)
}

// A BaseGlobalTensor is the same for a [GlobalTensor].
type BaseGlobalTensor interface {
	symbolic
	SetAddr(elements Value)
}

// DeclareLocalTensor returns a tensor that has no memory until SetAddr gives it some at that position.
func DeclareLocalTensor[T Element](k *Builder, pos TPosition) LocalTensor[T] {
	return LocalTensor[T]{k.callFor(ir.NewLocal, dtypeOf[T](), pos)}
}

// SetAddr points t at other bytes of its memory. Every copy of t in Go sees the change.
func (t LocalTensor[T]) SetAddr(addr TBuffAddr) { t.k.call(ir.LocalSetAddr, t, addr) }

// SetAddrWithOffset points t so many of src's elements into src, and gives it src's length.
func (t LocalTensor[T]) SetAddrWithOffset(src BaseLocalTensor, offset Value) {
	t.k.call(ir.SetAddrWithOffset, t, src, offset)
}

// SetBufferLen sets what GetLength returns.
func (t LocalTensor[T]) SetBufferLen(bytes Value) { t.k.call(ir.SetBufferLen, t, bytes) }

// SetAddr moves t's start on by so many elements. Every copy of t in Go sees the change.
func (t GlobalTensor[T]) SetAddr(elements Value) { t.k.call(ir.GlobalSetAddr, t, elements) }

// GetBufferAddr says where the queue's buffer lies of which t is a part.
func (q TQue[T]) GetBufferAddr(t BaseLocalTensor) TBuffAddr {
	return unpack[TBuffAddr](q.k.call(ir.GetBufferAddr, q, t))
}

// A ListTensorDesc reads an argument that is a list of tensors.
type ListTensorDesc[T Element] struct{ handle }

// NewListTensorDesc declares the list at which a parameter points.
func NewListTensorDesc[T Element](list Pointer[uint8]) ListTensorDesc[T] {
	const unchecked uint32 = math.MaxUint32
	return ListTensorDesc[T]{list.k.call(ir.NewTensorList, list, unchecked, unchecked)}
}

// GetSize returns the number of tensors.
func (l ListTensorDesc[T]) GetSize() Scalar[uint32] {
	return Scalar[uint32]{l.k.call(ir.ListGetSize, l)}
}

// GetDataPtr returns the address of a tensor's elements.
func (l ListTensorDesc[T]) GetDataPtr(index Value) Pointer[T] {
	return Pointer[T]{l.k.callFor(ir.ListGetDataPtr, dtypeOf[T](), l, index)}
}

// GetDesc makes desc describe one of the tensors.
func (l ListTensorDesc[T]) GetDesc(desc TensorDesc[T], index Value) {
	l.k.call(ir.ListGetDesc, l, desc, index)
}

// A TensorDesc is the shape and address of one tensor of a list.
type TensorDesc[T Element] struct{ handle }

// NewTensorDesc declares a description with room for so many axes, which SetShapeAddr gives it in Ascend C.
func NewTensorDesc[T Element](k *Builder, axes int) TensorDesc[T] {
	desc := TensorDesc[T]{k.call(ir.NewTensorDesc, dtypeOf[T]())}
	k.call(ir.SetShapeAddr, desc, k.call(ir.NewShapeRoom, axes))
	return desc
}

// GetDim returns the number of axes.
func (d TensorDesc[T]) GetDim() Scalar[uint64] { return Scalar[uint64]{d.k.call(ir.DescGetDim, d)} }

// GetIndex returns the tensor's place in its list.
func (d TensorDesc[T]) GetIndex() Scalar[uint64] { return Scalar[uint64]{d.k.call(ir.DescGetIndex, d)} }

// GetShape returns the length of an axis.
func (d TensorDesc[T]) GetShape(axis Value) Scalar[int64] {
	return Scalar[int64]{d.k.call(ir.DescGetShape, d, axis)}
}

// GetDataPtr returns the address of the elements.
func (d TensorDesc[T]) GetDataPtr() Pointer[T] {
	return Pointer[T]{d.k.callFor(ir.DescGetDataPtr, dtypeOf[T](), d)}
}

// GetDataObj returns the elements. The vendor's library makes their GetSize the number of bytes.
func (d TensorDesc[T]) GetDataObj() GlobalTensor[T] {
	return GlobalTensor[T]{d.k.callFor(ir.DescGetDataObj, dtypeOf[T](), d)}
}
