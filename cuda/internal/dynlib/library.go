// Package dynlib finds NVIDIA's shared libraries at run time and calls them without cgo.
//
// A binding declares each function and constant once, through its Library. Package abi checks those declarations
// against the C headers.
package dynlib

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// A Library is a shared library and all that we use of it.
type Library struct {
	Name    string   // for messages
	Sonames []string // best first
	Headers []string // those that declare Funcs and Consts
	Remedy  string   // how to install it
	// Companions are file name patterns of the libraries that it loads by name, each after those it depends on.
	// Outside the dynamic linker's folders they must be in the process before it asks for them.
	Companions []string

	Funcs  []*Func
	Consts []Const

	once sync.Once
	path string
	err  error
}

// A Func is a C function whose parameters and result are all integers or pointers.
//
// A type is i8, i16, i32 or i64 for an integer or enumeration of either sign, or ptr for a handle or untyped memory.
// With a leading * it is a pointer to one of those, or to an f32. A result may be void.
type Func struct {
	Name   string
	Params []string
	Result string

	older   string
	address uintptr
}

// A Const is the value of a C constant expression.
type Const struct {
	Expression string
	Value      int32
}

// Func declares a function by its symbol and signature, such as "*i32 ptr -> i64". The default result is i32.
func (l *Library) Func(symbol, signature string) *Func {
	params, result, found := strings.Cut(signature, "-> ")
	if !found {
		result = "i32"
	}
	f := &Func{Name: symbol, Params: strings.Fields(params), Result: result}
	l.Funcs = append(l.Funcs, f)
	return f
}

// Or names the symbol that older releases have in f's place, with the same signature.
func (f *Func) Or(older string) *Func {
	f.older = older
	return f
}

// Const declares a constant and returns its value.
func (l *Library) Const(expression string, value int32) int32 {
	l.Consts = append(l.Consts, Const{expression, value})
	return value
}

// Load opens the library and resolves its functions, once for the process. If it is absent the error is a
// *MissingError, and on a system other than Linux it is errors.ErrUnsupported.
func (l *Library) Load() error {
	l.once.Do(func() { l.err = l.load() })
	return l.err
}

// Path returns the file that Load opened, or just its soname if the dynamic linker found it.
func (l *Library) Path() string { return l.path }

func (l *Library) load() error {
	if errPlatform != nil {
		return fmt.Errorf("%s %w", l.Name, errPlatform)
	}
	handle, path, err := l.search()
	if err != nil {
		return err
	}
	l.path = path
	for _, f := range l.Funcs {
		if f.address = lookup(handle, f.Name); f.address == 0 && f.older != "" {
			f.address = lookup(handle, f.older)
		}
		if f.address == 0 {
			return fmt.Errorf("%s in %s is too old: it lacks %s; %s", l.Name, path, f.Name, l.Remedy)
		}
	}
	return nil
}

// Call calls the function, after Load has succeeded. Write each pointer to Go memory as uintptr(unsafe.Pointer(p)) in
// the argument list itself: that moves it off the stack and keeps it alive. Calls with a slice of arguments do not
// allocate.
//
//go:uintptrescapes
func (f *Func) Call(args ...uintptr) Result {
	if len(args) != len(f.Params) {
		panic(fmt.Sprintf("%s takes %d arguments, not %d", f.Name, len(f.Params), len(args)))
	}
	return Result{f, call(f.address, args)}
}

// A Result is what a function returned.
type Result struct {
	Func  *Func
	Value uintptr
}

// Status returns an i32 result. The register's upper half is undefined.
func (r Result) Status() int32 { return int32(r.Value) }

// Text returns a result that is a C string.
func (r Result) Text() string { return GoString(*(**byte)(unsafe.Pointer(&r.Value))) }

// GoString copies a C string. It returns "" for nil.
func GoString(p *byte) string {
	n := 0
	for p != nil && *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}

// CString returns a copy of s that ends in a zero byte.
func CString(s string) *byte { return &slices.Concat([]byte(s), []byte{0})[0] }

// An Error is a call that returned a status other than success.
type Error struct {
	Call   string
	Status int32
	Name   string // the status as the header spells it
	Detail string // the library's explanation, if any
	Kind   error  // what errors.Is finds, if anything
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%s: %s (%d)", e.Call, e.Name, e.Status)
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	return text
}

func (e *Error) Unwrap() error { return e.Kind }
