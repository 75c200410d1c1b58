package sim

import (
	"bytes"
	"fmt"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// A storage is one of a core's own memories, or one argument in GM.
type storage struct {
	kind  ir.Memory
	bytes []byte
	shadow

	// Reads of GM wait in early until something writes it, so an input costs no shadow.
	early   []earlyRead
	tracked bool
	lines   map[int][]*cacheLine // by address, those in any core's scalar cache
}

// memory returns one of the core's own memories. Its bytes are arbitrary at first.
func (c *core) memory(kind ir.Memory) *storage {
	if c.memories[kind] == nil {
		mem, spare := &storage{kind: kind, tracked: true}, &c.machine.spare[kind]
		if n := len(*spare); n > 0 {
			mem.bytes, *spare = (*spare)[n-1], (*spare)[:n-1]
		} else {
			mem.bytes = bytes.Repeat([]byte{0xff}, c.machine.Chip.Bytes[kind])
		}
		c.memories[kind] = mem
	}
	return c.memories[kind]
}

// A buffer is an allocation.
type buffer struct {
	*storage
	lo, hi int
	name   string
	origin *instruction // that allocated it; nil in GM
	tag    int
	list   []listed // of an argument that is a List

	lease  uint32       // counts the times that it was freed
	freer  *instruction // the last
	queuer *instruction // set between EnQue and DeQue
}

// allocate returns the bytes at an address of the core's own memory as a buffer.
func (c *core) allocate(kind ir.Memory, addr, size int, name string) *buffer {
	mem := c.memory(kind)
	if addr+size > len(mem.bytes) {
		c.fail(Capacity, nil, "needs %d bytes of %v from byte %d on, but %s has %d", size, kind, addr, c.machine.Chip.Name, len(mem.bytes))
	}
	return &buffer{storage: mem, lo: addr, hi: addr + size, name: name, origin: c.op}
}

// A view is the value of a tensor or a pointer.
type view struct {
	*buffer
	held        uint32 // the buffer's lease when the view was made
	addr, limit int    // in the memory
	length      int    // the bytes that GetSize reports
	elem        tensor.DType
	shape       []uint64 // the words of its ShapeInfo
	role        string   // the operand's name
}

func (b *buffer) view(elem tensor.DType) view {
	return view{buffer: b, held: b.lease, addr: b.lo, limit: b.hi, length: b.hi - b.lo, elem: elem}
}

func (v view) as(elem tensor.DType) view {
	v.elem = elem
	return v
}

// advance returns v from an element on. Only an access there can be out of bounds.
func (c *core) advance(v view, elements int) view {
	const farthest = 1 << 48 // keeps all sums of addresses from overflowing
	bytes := c.bytesOf(v.elem, c.within("index", elements, -farthest, farthest))
	v.addr, v.length = c.within("address", v.addr+bytes, -farthest, farthest), max(0, v.length-bytes)
	return v
}

// bytesOf returns the size of n elements. As in Ascend C, each number of 4 bits counts as one.
func (c *core) bytesOf(t tensor.DType, n int) int {
	if !t.IsPacked() {
		return n * t.Size()
	}
	if n%2 != 0 {
		c.fail(Misaligned, nil, "needs an even number of %v, since two share a byte, not %d", t, n)
	}
	return n / 2
}

func (v view) String() string {
	switch {
	case v.buffer == nil:
		return v.role
	case v.name == "":
		return fmt.Sprintf("%s (in %v)", v.role, v.kind)
	}
	return fmt.Sprintf("%s (%q in %v)", v.role, v.name, v.kind)
}

func (c *core) checkAligned(v view, multiple int) {
	if v.addr%multiple != 0 {
		c.fail(Misaligned, nil, "needs %v to start at a multiple of %d bytes, but it starts at byte %d", v, multiple, v.addr)
	}
}

func (c *core) checkHasMemory(v view) {
	if v.buffer == nil {
		c.fail(OutOfBounds, nil, "uses %v, which has no memory on this core", v)
	}
}

// checkLive fails unless the kernel still holds v.
func (c *core) checkLive(v view) {
	switch c.checkHasMemory(v); {
	case v.held != v.lease:
		c.fail(UseAfterFree, v.freer, "uses %v after %v", v, v.freer)
	case v.queuer != nil:
		c.fail(QueueMisuse, v.queuer, "uses %v between %v and its DeQue", v, v.queuer)
	}
}

// scalarAt returns the scalar at the start of raw.
func scalarAt(t tensor.DType, raw []byte) (x uint64) {
	for i, b := range raw[:t.Size()] {
		x |= uint64(b) << (8 * i)
	}
	return ir.Wrap(t, x)
}

// fill repeats a scalar all through raw.
func fill(raw []byte, t tensor.DType, x uint64) {
	done := min(t.Size(), len(raw))
	for i := range done {
		raw[i] = byte(x >> (8 * i))
	}
	for done < len(raw) {
		done += copy(raw[done:], raw[:done])
	}
}
