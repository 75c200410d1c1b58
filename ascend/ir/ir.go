// Package ir is the one form of an Ascend C kernel that the language records,
// the simulator runs and the emitters print.
//
// A kernel is a tree of regions, each a list of operations over typed values.
// Control flow and scalar arithmetic have codes of their own. Everything else
// is a [Call], which a table describes, so that a pass over the IR needs to know
// no call by name. The variables that name calls, such as [DataCopy], are nil until
// the first use of [Build], [Calls] or [Overloads]: do not read them in a package's initialiser.
package ir

import (
	"fmt"
	"iter"
	"path/filepath"
)

// A Kernel is a device function that the host launches.
type Kernel struct {
	Name   string
	Kind   KernelKind
	Pos    Pos
	Params []*Value // scalars, pointers to GM, and structs
	Body   *Region
	Values int // every Value.ID is less
}

// A KernelKind says which cores run each block of a kernel.
type KernelKind struct {
	Mixed          bool // declared with __mix__, which the flags between cores need
	Cubes, Vectors int
}

// The kinds of kernel.
var (
	Vector    = KernelKind{Vectors: 1}
	Cube      = KernelKind{Cubes: 1}
	Mix       = KernelKind{Mixed: true, Cubes: 1, Vectors: 2}
	MixPair   = KernelKind{Mixed: true, Cubes: 1, Vectors: 1}
	MixVector = KernelKind{Mixed: true, Vectors: 1}
	MixCube   = KernelKind{Mixed: true, Cubes: 1}
)

// String returns the kind's C++ attribute.
func (k KernelKind) String() string {
	switch {
	case k.Mixed:
		return fmt.Sprintf("__mix__(%d, %d)", k.Cubes, k.Vectors)
	case k.Cubes > 0:
		return "__cube__"
	}
	return "__vector__"
}

// Has reports whether a kernel of this kind runs on such a core.
func (k KernelKind) Has(core Core) bool {
	return core == AnyCore || core == CubeCore && k.Cubes > 0 || core == VectorCore && k.Vectors > 0
}

// A Region is a sequence of operations. It sees the values of the regions around it.
type Region struct {
	Ops    []*Op
	Parent *Region
	Owner  *Op // nil for a kernel's body
}

// All yields the operations of r and of the regions within, in source order.
func (r *Region) All() iter.Seq[*Op] {
	return func(yield func(*Op) bool) { r.walk(yield) }
}

func (r *Region) walk(yield func(*Op) bool) bool {
	for _, op := range r.Ops {
		if !yield(op) {
			return false
		}
		for _, inner := range op.Regions {
			if !inner.walk(yield) {
				return false
			}
		}
	}
	return true
}

// An Op is one operation. Its Code says what Args, Result and Regions hold.
type Op struct {
	Code    Code
	Call    *Call // for Invoke
	Field   int   // for Member
	Args    []*Value
	Result  *Value
	Regions []*Region
	Pos     Pos
}

// Name returns the name of the call, or else of the code.
func (op *Op) Name() string {
	if op.Call != nil {
		return op.Call.Name
	}
	return op.Code.String()
}

// A Pos is a line of Go or of MLIR.
type Pos struct {
	File string
	Line int
}

// String leaves out the file's folder.
func (p Pos) String() string { return fmt.Sprintf("%s:%d", filepath.Base(p.File), p.Line) }

// An Error is a fault in a kernel that shows without running it.
type Error struct {
	Pos Pos
	Err error
}

func (e *Error) Error() string { return e.Pos.String() + ": " + e.Err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }
