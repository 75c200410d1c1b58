package ascend

import "github.com/opkiln/opkiln/ascend/ir"

// A Tensor is a [LocalTensor] or a [GlobalTensor].
type Tensor[T Element] interface {
	symbolic
	GetValue(index Value) Scalar[T]
}

// A LocalTensor is a run of elements in a core's own memory.
type LocalTensor[T Element] struct{ handle }

// NewLocalTensor returns the n elements at a byte address, for a kernel that lays out memory itself.
func NewLocalTensor[T Element](k *Builder, pos TPosition, addr, n Value) LocalTensor[T] {
	return LocalTensor[T]{k.callFor(ir.NewLocalAt, dtypeOf[T](), pos, addr, n)}
}

// ReinterpretCast returns t's bytes as elements of another type.
func ReinterpretCast[U, T Element](t LocalTensor[T]) LocalTensor[U] {
	return LocalTensor[U]{t.k.callFor(ir.ReinterpretCast, dtypeOf[U](), t)}
}

// ChooseTensor returns x if the condition holds, and else y.
func ChooseTensor[T Element](condition Bool, x, y LocalTensor[T]) LocalTensor[T] {
	return LocalTensor[T]{choose(condition, x.handle, y.handle)}
}

// Named gives t its name in emitted code and in findings.
func (t LocalTensor[T]) Named(name string) LocalTensor[T] { t.name(name); return t }

// From returns the elements from an index on: t[index] in Ascend C.
func (t LocalTensor[T]) From(index Value) LocalTensor[T] {
	return LocalTensor[T]{t.k.call(ir.LocalFrom, t, index)}
}

// GetValue reads an element in UB on the scalar pipe.
func (t LocalTensor[T]) GetValue(index Value) Scalar[T] {
	return Scalar[T]{t.k.call(ir.LocalGetValue, t, index)}
}

// SetValue writes an element in UB on the scalar pipe.
func (t LocalTensor[T]) SetValue(index, x Value) { t.k.call(ir.LocalSetValue, t, index, x) }

// GetSize returns the number of elements.
func (t LocalTensor[T]) GetSize() Scalar[uint32] { return Scalar[uint32]{t.k.call(ir.LocalGetSize, t)} }

// SetSize sets what GetSize returns.
func (t LocalTensor[T]) SetSize(n Value) { t.k.call(ir.SetSize, t, n) }

// GetLength returns the number of bytes.
func (t LocalTensor[T]) GetLength() Scalar[uint32] {
	return Scalar[uint32]{t.k.call(ir.LocalGetLength, t)}
}

// GetPhyAddr returns the byte at which t starts in its memory.
func (t LocalTensor[T]) GetPhyAddr() Scalar[uint64] {
	return Scalar[uint64]{t.k.call(ir.LocalGetPhyAddr, t)}
}

// GetPosition returns the number of t's TPosition.
func (t LocalTensor[T]) GetPosition() Int { return Int{t.k.call(ir.GetPosition, t)} }

// SetUserTag attaches a number to t's buffer, which goes with it through a queue.
func (t LocalTensor[T]) SetUserTag(tag Value) { t.k.call(ir.SetUserTag, t, tag) }

// GetUserTag returns what SetUserTag attached.
func (t LocalTensor[T]) GetUserTag() Int { return Int{t.k.call(ir.GetUserTag, t)} }

// SetShapeInfo attaches a shape to t.
func (t LocalTensor[T]) SetShapeInfo(shape ShapeInfo) { t.k.call(ir.LocalSetShapeInfo, t, shape) }

// GetShapeInfo returns what SetShapeInfo attached.
func (t LocalTensor[T]) GetShapeInfo() ShapeInfo {
	return unpack[ShapeInfo](t.k.call(ir.LocalGetShapeInfo, t))
}

// A GlobalTensor is a run of elements in GM.
type GlobalTensor[T Element] struct{ handle }

func (*GlobalTensor[T]) parameterType() ir.Type { return new(Pointer[T]).parameterType() }
func (t *GlobalTensor[T]) bind(h handle)        { *t = Pointer[T]{h}.Tensor().Named(h.v.Name + "Gm") }

// Named gives t its name in emitted code and in findings.
func (t GlobalTensor[T]) Named(name string) GlobalTensor[T] { t.name(name); return t }

// From returns the elements from an index on: t[index] in Ascend C.
func (t GlobalTensor[T]) From(index Value) GlobalTensor[T] {
	return GlobalTensor[T]{t.k.call(ir.GlobalFrom, t, index)}
}

// GetValue reads an element through the scalar cache, which sees no later write by a copy or another core.
func (t GlobalTensor[T]) GetValue(index Value) Scalar[T] {
	return Scalar[T]{t.k.call(ir.GlobalGetValue, t, index)}
}

// SetValue writes an element into the scalar cache. Its whole line of 64 bytes reaches GM at
// [DataCacheCleanAndInvalid], or when the kernel ends.
func (t GlobalTensor[T]) SetValue(index, x Value) { t.k.call(ir.GlobalSetValue, t, index, x) }

// SetGlobalBuffer points t at n elements. Every copy of t in Go sees the change.
func (t GlobalTensor[T]) SetGlobalBuffer(p Pointer[T], n Value) {
	t.k.call(ir.SetGlobalBufferSized, t, p, n)
}

// GetSize returns the number of elements that SetGlobalBuffer gave, or else 0.
func (t GlobalTensor[T]) GetSize() Scalar[uint64] {
	return Scalar[uint64]{t.k.call(ir.GlobalGetSize, t)}
}

// GetPhyAddr returns the address of the first element.
func (t GlobalTensor[T]) GetPhyAddr() Pointer[T] { return Pointer[T]{t.k.call(ir.GlobalGetPhyAddr, t)} }

// SetShapeInfo attaches a shape to t.
func (t GlobalTensor[T]) SetShapeInfo(shape ShapeInfo) { t.k.call(ir.GlobalSetShapeInfo, t, shape) }

// GetShapeInfo returns what SetShapeInfo attached.
func (t GlobalTensor[T]) GetShapeInfo() ShapeInfo {
	return unpack[ShapeInfo](t.k.call(ir.GlobalGetShapeInfo, t))
}

// SetL2CacheHint says how L2 should treat some accesses to t. It changes no result.
func (t GlobalTensor[T]) SetL2CacheHint(mode CacheMode, accesses CacheRwMode) {
	t.k.call(ir.SetL2CacheHint, t, mode, accesses)
}

// A Pointer is an address in GM.
type Pointer[T Element] struct{ handle }

func (*Pointer[T]) parameterType() ir.Type { return ir.Type{Kind: ir.PointerKind, Elem: dtypeOf[T]()} }
func (p *Pointer[T]) bind(h handle)        { p.handle = h }

// PointerCast returns p as the address of another type.
func PointerCast[U, T Element](p Pointer[T]) Pointer[U] {
	return Pointer[U]{handle{p.k, p.k.at().Convert(p.use(), dtypeOf[U]())}}
}

// Add returns the address so many elements further on.
func (p Pointer[T]) Add(elements Value) Pointer[T] {
	offset := p.k.value(elements, ir.ScalarOf(dtypeOf[int64]()), "an offset")
	return Pointer[T]{handle{p.k, p.k.at().Offset(p.use(), offset)}}
}

// Tensor returns a new tensor that starts at p.
func (p Pointer[T]) Tensor() GlobalTensor[T] {
	t := GlobalTensor[T]{p.k.callFor(ir.NewGlobal, dtypeOf[T]())}
	p.k.call(ir.SetGlobalBuffer, t, p)
	return t
}
