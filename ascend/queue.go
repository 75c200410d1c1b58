package ascend

import "github.com/opkiln/opkiln/ascend/ir"

// A TPipe hands out a core's memory and the ids of its events. A kernel has one at most.
type TPipe struct{ handle }

// NewTPipe declares the pipe.
func NewTPipe(k *Builder) TPipe {
	p := TPipe{k.call(ir.NewPipe)}
	p.name("pipe")
	return p
}

// A Queue is a [TQue] of any element type.
type Queue interface {
	symbolic
	FreeAllEvent()
}

// InitQueue gives a queue its buffers, of so many bytes rounded up to 32. Two are double
// buffering. It is InitBuffer in Ascend C.
func (p TPipe) InitQueue(q Queue, buffers, bytes Value) { p.k.call(ir.InitQueue, p, q, buffers, bytes) }

// InitBuffer gives b so many bytes, rounded up to 32.
func (p TPipe) InitBuffer(b TBuf, bytes Value) { p.k.call(ir.InitBuffer, p, b, bytes) }

// AllocEventID takes the lowest free id of an event.
func (p TPipe) AllocEventID(event HardEvent) Int { return Int{p.k.call(ir.AllocEventID, p, event)} }

// FetchEventID returns the lowest free id of an event, and leaves it free.
func (p TPipe) FetchEventID(event HardEvent) Int { return Int{p.k.call(ir.FetchEventID, p, event)} }

// ReleaseEventID gives back what AllocEventID took.
func (p TPipe) ReleaseEventID(event HardEvent, id Value) { p.k.call(ir.ReleaseEventID, p, event, id) }

// Reset takes back all memory and ids. It waits only for the users of the tensors that queues have freed.
func (p TPipe) Reset() { p.k.call(ir.ResetPipe, p) }

// Destroy waits for all work, after which another TPipe may be declared.
func (p TPipe) Destroy() { p.k.call(ir.DestroyPipe, p) }

// A TQue passes buffers from the pipe that fills them to the pipe that uses them, and
// back. Its position decides which pipes those are, whatever is done with its tensors.
type TQue[T Element] struct{ handle }

// NewTQue declares a queue, in which depth tensors may wait between EnQue and DeQue.
func NewTQue[T Element](k *Builder, name string, pos TPosition, depth int) TQue[T] {
	q := TQue[T]{k.call(ir.NewQue, pos, depth)}
	q.name(name)
	return q
}

// NewTQueBind declares a queue with both its ends given, such as VecIn to VecOut.
func NewTQueBind[T Element](k *Builder, name string, src, dst TPosition, depth int) TQue[T] {
	q := TQue[T]{k.call(ir.NewQueBind, src, dst, depth)}
	q.name(name)
	return q
}

// AllocTensor takes a free buffer, once its last user has finished.
func (q TQue[T]) AllocTensor() LocalTensor[T] { return q.take(ir.AllocTensor, ir.AllocTensorInPlace) }

// DeQue takes the oldest tensor that waits, once it has been filled.
func (q TQue[T]) DeQue() LocalTensor[T] { return q.take(ir.DeQue, ir.DeQueInPlace) }

func (q TQue[T]) take(call, inPlace *ir.Call) LocalTensor[T] {
	t := typeOf(q)
	if _, depth := t.Queue(); depth > 0 {
		return LocalTensor[T]{q.k.callFor(call, dtypeOf[T](), q)}
	}
	taken := LocalTensor[T]{q.k.callFor(ir.NewLocal, dtypeOf[T](), t.Position)}
	q.k.call(inPlace, q, taken)
	return taken
}

// EnQue hands a filled tensor on.
func (q TQue[T]) EnQue(t LocalTensor[T]) { q.k.call(ir.EnQue, q, t) }

// EnQueBetween is EnQue with the event of another pair of positions.
func (q TQue[T]) EnQueBetween(src, dst TPosition, t LocalTensor[T]) {
	q.k.call(ir.EnQueBetween, q, src, dst, t)
}

// DeQueBetween takes what EnQueBetween handed on.
func (q TQue[T]) DeQueBetween(src, dst TPosition) LocalTensor[T] {
	return LocalTensor[T]{q.k.callFor(ir.DeQueBetween, dtypeOf[T](), q, src, dst)}
}

// FreeTensor gives a buffer back.
func (q TQue[T]) FreeTensor(t LocalTensor[T]) { q.k.call(ir.FreeTensor, q, t) }

// FreeAllEvent waits for the users of the free buffers, and gives back their ids.
func (q TQue[T]) FreeAllEvent() { q.k.call(ir.FreeAllEvent, q) }

// VacantInQue reports whether EnQue has room.
func (q TQue[T]) VacantInQue() Bool { return Bool{q.k.call(ir.VacantInQue, q)} }

// HasTensorInQue reports whether DeQue has a tensor to take.
func (q TQue[T]) HasTensorInQue() Bool { return Bool{q.k.call(ir.HasTensorInQue, q)} }

// HasIdleBuffer reports whether AllocTensor has a buffer to take.
func (q TQue[T]) HasIdleBuffer() Bool { return Bool{q.k.call(ir.HasIdleBuffer, q)} }

// GetTensorCountInQue returns how many tensors wait for DeQue.
func (q TQue[T]) GetTensorCountInQue() Int { return Int{q.k.call(ir.GetTensorCountInQue, q)} }

// A TBuf is scratch memory that nothing synchronises.
type TBuf struct{ handle }

// NewTBuf declares a buffer.
func NewTBuf(k *Builder, name string, pos TPosition) TBuf {
	b := TBuf{k.call(ir.NewBuf, pos)}
	b.name(name)
	return b
}

// Get returns all of b as a tensor.
func Get[T Element](b TBuf) LocalTensor[T] {
	return LocalTensor[T]{b.k.callFor(ir.BufGet, dtypeOf[T](), b)}
}

// GetFirst returns the first n elements of b. It is Get(n) in Ascend C.
func GetFirst[T Element](b TBuf, n Value) LocalTensor[T] {
	return LocalTensor[T]{b.k.callFor(ir.BufGetFirst, dtypeOf[T](), b, n)}
}

// GetWithOffset returns n elements that start so many bytes into b.
func GetWithOffset[T Element](b TBuf, n, bytes Value) LocalTensor[T] {
	return LocalTensor[T]{b.k.callFor(ir.BufGetWithOffset, dtypeOf[T](), b, n, bytes)}
}

// A LocalMemAllocator hands out a memory from its start, in place of a [TPipe]. It
// neither aligns, frees nor synchronises.
type LocalMemAllocator struct{ handle }

// NewLocalMemAllocator declares the allocator of one memory.
func NewLocalMemAllocator(k *Builder, memory Hardware) LocalMemAllocator {
	return LocalMemAllocator{k.call(ir.NewAllocator, memory)}
}

// Alloc takes the next n elements.
func Alloc[T Element](a LocalMemAllocator, pos TPosition, n Value) LocalTensor[T] {
	return LocalTensor[T]{a.k.callFor(ir.Alloc, dtypeOf[T](), a, pos, n)}
}

// GetCurAddr returns the first byte that is still free.
func (a LocalMemAllocator) GetCurAddr() Scalar[uint32] {
	return Scalar[uint32]{a.k.call(ir.GetCurAddr, a)}
}
