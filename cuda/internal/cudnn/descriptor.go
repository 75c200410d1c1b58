package cudnn

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"
)

// A descriptor is a cudnnBackendDescriptor_t.
type descriptor uintptr

// A symbol is a constant that keeps its name, for messages.
type symbol struct {
	name  string
	value int32
}

func declare(name string, value int32) symbol { return symbol{name, Library.Const(name, value)} }

// A valueType is a cudnnBackendAttributeType_t whose elements are laid out like T.
type valueType[T any] int32

func enumeration(name string, value int32, cType string) valueType[int32] {
	Library.Const("sizeof("+cType+")", 4)
	return valueType[int32](Library.Const(name, value))
}

// An attribute of a descriptor holds one T or several.
type attribute[T any] struct {
	symbol
	of valueType[T]
}

func (t valueType[T]) attribute(name string, value int32) attribute[T] {
	return attribute[T]{declare(name, value), t}
}

// A setting is an attribute with its values.
type setting struct {
	symbol
	of     int32
	count  int
	values unsafe.Pointer
}

func (a attribute[T]) is(values ...T) setting {
	return setting{a.symbol, int32(a.of), len(values), unsafe.Pointer(unsafe.SliceData(values))}
}

// An arena owns descriptors. It remembers its first failure and does nothing after it, so that a sequence of calls
// needs one check.
type arena struct {
	owned []descriptor
	err   error
}

func (a *arena) note(doing string, subject symbol, err error) {
	if err != nil {
		a.err = fmt.Errorf("%s %s: %w", doing, subject.name, err)
	}
}

func (a *arena) create(kind symbol) descriptor {
	if a.err != nil {
		return 0
	}
	var d descriptor
	a.note("creating", kind, check(cudnnBackendCreateDescriptor.Call(uintptr(kind.value), uintptr(unsafe.Pointer(&d)))))
	if a.err == nil {
		a.owned = append(a.owned, d)
	}
	return d
}

// build returns a finalised descriptor.
func (a *arena) build(kind symbol, settings ...setting) descriptor {
	d := a.create(kind)
	for _, s := range settings {
		if a.err == nil {
			a.note("setting", s.symbol, check(cudnnBackendSetAttribute.Call(
				uintptr(d), uintptr(s.value), uintptr(s.of), uintptr(s.count), uintptr(s.values))))
		}
	}
	if a.err == nil {
		a.note("finalising", kind, check(cudnnBackendFinalize.Call(uintptr(d))))
	}
	return d
}

// destroy destroys the descriptors, each before those it was built from, and leaves the arena as new.
func (a *arena) destroy() (err error) {
	for _, d := range slices.Backward(a.owned) {
		err = errors.Join(err, check(cudnnBackendDestroyDescriptor.Call(uintptr(d))))
	}
	a.owned, a.err = a.owned[:0], nil
	return err
}

// finish destroys the descriptors and returns every failure.
func (a *arena) finish() error {
	err := a.err
	return errors.Join(err, a.destroy())
}

// read fills room with an attribute's values, and returns their number. With no room it returns how many there are.
func read[T any](a *arena, d descriptor, what attribute[T], room []T) int {
	if a.err != nil {
		return 0
	}
	var count int
	a.note("reading", what.symbol, check(cudnnBackendGetAttribute.Call(uintptr(d), uintptr(what.value), uintptr(what.of),
		uintptr(len(room)), uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(unsafe.SliceData(room))))))
	if a.err != nil {
		return 0
	}
	return count
}

func readOne[T any](a *arena, d descriptor, what attribute[T]) T {
	var value [1]T
	read(a, d, what, value[:])
	return value[0]
}

func readAll[T any](a *arena, d descriptor, what attribute[T]) []T {
	return readInto(a, d, what, make([]T, read(a, d, what, nil)))
}

func readInto[T any](a *arena, d descriptor, what attribute[T], room []T) []T {
	if len(room) == 0 {
		return nil
	}
	return room[:min(len(room), read(a, d, what, room))]
}

// children reads up to limit descriptors from an attribute. cuDNN fills in ones that the caller has created.
func (a *arena) children(d descriptor, what attribute[descriptor], kind symbol, limit int) []descriptor {
	room := make([]descriptor, limit)
	for i := range room {
		room[i] = a.create(kind)
	}
	return readInto(a, d, what, room)
}
