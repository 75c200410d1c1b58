package vec

import (
	"fmt"
	"math"
	"sync"
)

// A Kernel is a function being described.
type Kernel struct {
	Machine
	Lane Type
	// Unroll is how many vectors a Sweep takes at a time. Their instructions
	// alternate, which hides the latency of long formulas.
	Unroll int

	labels int
}

// Bytes returns the size of a vector.
func (k *Kernel) Bytes() int { return k.Lanes() * k.Lane.Size() }

// An Int is a scalar variable: a count, an offset or a pointer.
type Int struct {
	k   *Kernel
	reg Reg
}

// Arg returns an integer or pointer argument, or the start of a slice.
func (k *Kernel) Arg(name string) Int { return Int{k, k.Machine.Arg(name)} }

// Len returns the length of a slice argument.
func (k *Kernel) Len(name string) Int { return Int{k, k.Machine.Len(name)} }

// Int returns a new variable that starts as v, an Int or an int.
func (k *Kernel) Int(v any) Int { return Int{k, k.NewScalar()}.Set(v) }

// LoadInt reads an int.
func (k *Kernel) LoadInt(from Addr) Int { return Int{k, k.Machine.LoadInt(from)} }

// LoadInt32 reads a signed 32-bit integer.
func (k *Kernel) LoadInt32(from Addr) Int { return Int{k, k.Machine.LoadInt32(from)} }

// StoreUint16 writes the low 16 bits of v.
func (k *Kernel) StoreUint16(to Addr, v Int) { k.Machine.StoreUint16(to, v.reg) }

func scalar(v any) any {
	if i, ok := v.(Int); ok {
		return i.reg
	}
	return v
}

func (i Int) update(op IntOp, v any) Int {
	i.k.Scalar(op, i.reg, scalar(v))
	return i
}

// Set changes i in place and returns it, as do Add, Sub, Mul, Or and Shift.
func (i Int) Set(v any) Int   { return i.update(IntSet, v) }
func (i Int) Add(v any) Int   { return i.update(IntAdd, v) }
func (i Int) Sub(v any) Int   { return i.update(IntSub, v) }
func (i Int) Mul(v any) Int   { return i.update(IntMul, v) }
func (i Int) Or(v any) Int    { return i.update(IntOr, v) }
func (i Int) Shift(n int) Int { return i.update(IntShift, n) }

// At returns the address offset bytes after the pointer i.
func (i Int) At(offset int) Addr { return Addr{Base: i.reg, Offset: offset} }

// Index returns the address index·scale bytes after the pointer i.
func (i Int) Index(index Int, scale int) Addr {
	return Addr{Base: i.reg, Index: index.reg, Scale: scale}
}

// A Test is a comparison that If or While has yet to make.
type Test struct {
	a    Int
	cond Cond
	b    any
}

// Is returns the test of i against v, an Int or an int.
func (i Int) Is(cond Cond, v any) Test { return Test{i, cond, v} }

func (t Test) jump(label string)       { t.a.k.JumpIf(t.a.reg, t.cond, scalar(t.b), label) }
func (t Test) jumpUnless(label string) { Test{t.a, t.cond ^ 1, t.b}.jump(label) }

func (k *Kernel) label(kind string) string {
	k.labels++
	return fmt.Sprint(kind, k.labels)
}

// If runs body when the test holds.
func (k *Kernel) If(t Test, body func()) {
	end := k.label("skip")
	t.jumpUnless(end)
	body()
	k.Label(end)
}

// IfElse runs one of two bodies.
func (k *Kernel) IfElse(t Test, then, otherwise func()) {
	end := k.label("end")
	k.If(t, func() {
		then()
		k.Jump(end)
	})
	otherwise()
	k.Label(end)
}

// While runs body for as long as the test holds.
func (k *Kernel) While(t Test, body func()) {
	k.If(t, func() {
		top := k.label("loop")
		k.Label(top)
		body()
		t.jump(top)
	})
}

// Const returns v, rounded to the lane type, in every lane.
func (k *Kernel) Const(v float64) Vec { return k.Bits(k.BitsOf(v)) }

// Bits returns a bit pattern in every lane.
func (k *Kernel) Bits(bits uint64) Vec { return Vec{k, []Reg{k.Splat(bits)}} }

// BitsOf returns the pattern of v in the lane type.
func (k *Kernel) BitsOf(v float64) uint64 {
	if k.Lane == F32 {
		return uint64(math.Float32bits(float32(v)))
	}
	return math.Float64bits(v)
}

// FloatArg returns an argument of the lane type in every lane.
func (k *Kernel) FloatArg(name string) Vec { return Vec{k, []Reg{k.Machine.FloatArg(name)}} }

// Broadcast loads one value of the lane type into every lane.
func (k *Kernel) Broadcast(from Addr) Vec { return Vec{k, []Reg{k.Machine.Broadcast(from)}} }

// StoreFolded writes the Add, Min or Max of all of v's lanes.
func (k *Kernel) StoreFolded(to Addr, op Op, v Vec) {
	total := v.Part(0)
	for i := 1; i < len(v.regs); i++ {
		total = total.apply(op, total, v.Part(i))
	}
	k.Store(k.Lane, to, k.Fold(op, total.regs[0]), k.Limit(k.Int(1).reg))
}

// Transpose turns as many vectors as there are lanes about their diagonal.
func (k *Kernel) Transpose(rows Vec) Vec { return Vec{k, k.Machine.Transpose(rows.regs)} }

// Totals is Machine.Totals, for rows of one register.
func (k *Kernel) Totals(n int, row func(i int) Vec) Vec {
	return Vec{k, []Reg{k.Machine.Totals(n, func(i int) Reg { return row(i).regs[0] })}}
}

// Cheap returns a source of a value that is worked out once if registers are
// plentiful, and else again at each use.
func Cheap[V any](k *Kernel, value func() V) func() V {
	if k.Registers() >= 32 {
		return sync.OnceValue(value)
	}
	return value
}

// A Function is the description of one assembly function.
type Function struct {
	Name     string
	Params   string // as in Go, without parentheses; there are no results
	Lane     Type
	Unroll   int // the most that is worth having
	Describe func(*Kernel)
}

// An ISA turns descriptions into Go assembly. Each function is named by its Name
// followed by the ISA's.
type ISA interface {
	Name() string
	Arch() string
	Bytes() int     // per vector
	Registers() int // how many vectors can be live
	Assemble(functions []Function) ([]byte, error)
}
