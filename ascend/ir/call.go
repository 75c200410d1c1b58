package ir

import (
	"iter"
	"slices"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

// A Call describes one overload of the Ascend C API. Each family of calls has a
// function that passes its own to define.
//
// Cpp and MLIR are patterns. In both, $name is the operand of that name and
// $result the result; $T and $U are the element types. MLIR also has type($name), i64($name)
// and the like, len($name), and attr-dict. docs/ascend-internals.md has the rules.
type Call struct {
	Name string // overloads share it
	// Cpp is an expression, or a whole declaration if it has $result. The default is
	// AscendC::Name<template operands>(the others).
	Cpp string
	// MLIR is the operation in pyasc's dialect, without "ascendc.", or "" if pyasc has none.
	// A bare name has the default syntax, in which the static operands are attributes:
	// name $a, $b {c = …} : type($a), type($b), type($result).
	MLIR string

	Operands []Operand // in the order of the Go function, which is C++'s unless Cpp says otherwise
	Result   *Operand
	// Place returns the Position of the result. The default is that of the first operand that has one.
	Place func(args []*Value) api.TPosition

	// Implied is a type that the call takes other than as an operand: a base class, or an enumeration that chooses the call.
	Implied *table.Type

	Types []tensor.DType    // what T may be; nil for any
	Pairs [][2]tensor.DType // what T and U may be; nil for any

	Pipe   Pipe    // the scalar pipe unless set
	Routes []Route // for a move, whose pipe depends on its first written and first read tensors
	// Core returns the kind of core that runs the call; the other kind skips it. The default
	// follows from the pipe and the operands' memories.
	Core func(op *Op) Core

	// Indirect returns what the call may touch through an address or a register, which no operand shows.
	Indirect func(op *Op) []Touch

	Only table.Chips // those that have it; 0 for all
	Lack string      // why the others do not

	// Base is the table's entry of which WithFormat made this call, and Format what that was given.
	Base   *Call
	Format string

	// Check refuses what the fields above cannot express, and is known before the kernel runs.
	Check func(op *Op, k *Kernel, chip *Chip) error
}

// A Route is a path on which a call moves data.
type Route struct {
	From, To Memory
	Pipe     Pipe
	Only     table.Chips // those that have it; 0 for all
}

// A Touch is an access to bytes that are not known before the kernel runs.
type Touch struct {
	Memory  Memory
	Access  Access
	Scratch bool // they are among those that the TPipe has not handed out
}

// An Operand describes an argument or the result of a Call.
type Operand struct {
	Name string // as pyasc has it, for a static operand
	Kind Kind
	Of   *table.Type  // the record of an enumeration, struct or class, or of an array's items
	Elem tensor.DType // the element type if it is fixed; an integer takes any integer that fits
	Var  TypeVar      // the element type otherwise
	Item Kind         // of an array
	Len  int          // of an array; 0 for any

	Static   bool // must be a constant; an attribute in MLIR
	Template bool // a template argument in C++, and so static

	Access Access   // what the call does to the memory of the tensors in it
	In     []Memory // where those may lie; nil for anywhere
	Align  int      // the multiple of bytes at which an accessed one starts, if not its memory's

	record string // the name from which define sets Of
}

// A TypeVar stands for an element type that a call's operands share.
type TypeVar uint8

// The type variables. An operand of AnyElem shares its type with no other.
const (
	T TypeVar = iota
	U
	AnyElem
)

// An Access is a use of memory.
type Access uint8

// The accesses.
const (
	Reads Access = 1 << iota
	Writes
)

// IsStatic reports whether the operand must be known before the kernel runs.
func (o *Operand) IsStatic() bool { return o.Static || o.Template }

// IsGeneric reports whether the operand's element type is T or U.
func (o *Operand) IsGeneric() bool {
	if o.Of != nil {
		return o.Var != AnyElem && o.Of.Kind != table.Class && o.Of.Template != nil
	}
	return o.Elem == tensor.Invalid && o.Var != AnyElem
}

// Arg returns the argument for the call's operand of that name, the result for "result", or else nil.
func (op *Op) Arg(name string) *Value {
	for i := range op.Call.Operands {
		if op.Call.Operands[i].Name == name {
			return op.Args[i]
		}
	}
	if name == "result" {
		return op.Result
	}
	return nil
}

// Elem returns the element type that T or U stands for in a call.
func (op *Op) Elem(v TypeVar) tensor.DType {
	for i := range op.Call.Operands {
		if o := &op.Call.Operands[i]; o.Var == v && o.IsGeneric() {
			return op.Args[i].Type.Elem
		}
	}
	if r := op.Call.Result; r != nil && r.Var == v && r.IsGeneric() {
		return op.Result.Type.Elem
	}
	return tensor.Invalid
}

// Tensors yields the tensors that a call takes, those in structs and arrays too,
// each with its operand.
func (op *Op) Tensors() iter.Seq2[*Value, *Operand] {
	return func(yield func(*Value, *Operand) bool) {
		for i, arg := range op.Args {
			for _, t := range tensorsIn(arg) {
				if !yield(t, &op.Call.Operands[i]) {
					return
				}
			}
		}
	}
}

func tensorsIn(v *Value) (all []*Value) {
	switch {
	case v == nil:
	case v.Type.IsTensor():
		all = append(all, v)
	case v.Def != nil && (v.Def.Code == Construct || v.Def.Code == Collect):
		for _, part := range v.Def.Args {
			all = append(all, tensorsIn(part)...)
		}
	}
	return all
}

// memory returns where the first tensor with that access lies.
func (op *Op) memory(access Access) Memory {
	for t, operand := range op.Tensors() {
		if operand.Access&access != 0 {
			return t.Type.Memory()
		}
	}
	return GM
}

func (op *Op) route() *Route {
	from, to := op.memory(Reads), op.memory(Writes)
	for i, r := range op.Call.Routes {
		if r.From == from && r.To == to {
			return &op.Call.Routes[i]
		}
	}
	return nil
}

// Pipe returns the pipe that runs op.
func (op *Op) Pipe() Pipe {
	if op.Call == nil {
		return PipeS
	}
	if route := op.route(); route != nil {
		return route.Pipe
	}
	return op.Call.Pipe
}

// Core returns the kind of core that runs op. In a mixed kernel the other kind skips it.
func (op *Op) Core() Core {
	switch {
	case op.Call == nil:
		return AnyCore
	case op.Call.Core != nil:
		return op.Call.Core(op)
	}
	core := pipeCores[op.Pipe()]
	for _, v := range append(slices.Clone(op.Args), op.Result) {
		if core == AnyCore && v != nil && v.Type.Position != api.TSCM { // vector cores, too, hold and fill TSCM
			core = memories[v.Type.Memory()].core
		}
	}
	return core
}
