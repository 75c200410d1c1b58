package ir

import (
	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

// The words in which the tables describe operands. Elements are of type T unless changed.

const (
	sinceA2 = table.AtlasA2 | table.Ascend950
	untilA2 = table.Atlas310P | table.AtlasA2
)

func scalar(name string, t tensor.DType) Operand {
	return Operand{Name: name, Kind: ScalarKind, Elem: t}
}

func element(name string) Operand   { return Operand{Name: name, Kind: ScalarKind} }
func local(name string) Operand     { return Operand{Name: name, Kind: LocalKind} }
func global(name string) Operand    { return Operand{Name: name, Kind: GlobalKind} }
func anyTensor(name string) Operand { return Operand{Name: name, Kind: TensorKind} }
func pointer(name string) Operand   { return Operand{Name: name, Kind: PointerKind} }

func structure(name, of string) Operand {
	return Operand{Name: name, Kind: StructKind, record: of}
}
func object(name, of string) Operand {
	return Operand{Name: name, Kind: ObjectKind, record: of}
}
func enum(name, of string) Operand {
	return Operand{Name: name, Kind: EnumKind, record: of, Static: true}
}
func typeName(name string) Operand { return Operand{Name: name, Kind: TypeKind, Template: true} }

func (o Operand) read() Operand             { o.Access |= Reads; return o }
func (o Operand) written() Operand          { o.Access |= Writes; return o }
func (o Operand) in(m ...Memory) Operand    { o.In = m; return o }
func (o Operand) aligned(bytes int) Operand { o.Align = bytes; return o }
func (o Operand) of(t tensor.DType) Operand { o.Elem = t; return o }
func (o Operand) generic(v TypeVar) Operand { o.Var = v; return o }
func (o Operand) template() Operand         { o.Template = true; return o }
func (o Operand) result() *Operand          { o.Name = "result"; return &o }

func on(core Core) func(*Op) Core { return func(*Op) Core { return core } }

// touching is the Indirect of a call that always does so.
func touching(touches ...Touch) func(*Op) []Touch { return func(*Op) []Touch { return touches } }

// readsIf is the Indirect of a call that reads a memory for some arguments.
func readsIf(m Memory, reads func(*Op) bool) func(*Op) []Touch {
	return func(op *Op) []Touch {
		if !reads(op) {
			return nil
		}
		return []Touch{{Memory: m, Access: Reads}}
	}
}

// placedAt is the Place of a call whose operand i is a Position.
func placedAt(i int) func([]*Value) api.TPosition {
	return func(args []*Value) api.TPosition { return api.TPosition(args[i].Bits) }
}
