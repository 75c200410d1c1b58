package ascend

import (
	"iter"

	"github.com/opkiln/opkiln/ascend/ir"
)

// A Var is a variable of the device: the way to carry a scalar from one turn of a
// loop to the next, or out of a loop or branch. Each use reads its present value.
type Var[T Primitive] struct{ Scalar[T] }

// NewVar declares a variable.
func NewVar[T Primitive](k *Builder, name string, initial Value) Var[T] {
	return Var[T]{Scalar[T]{handle{k, k.at().Declare(Const[T](k, initial).v)}}.Named(name)}
}

// Get returns the present value, which a later Set does not change.
func (v Var[T]) Get() Scalar[T] { return Scalar[T]{handle{v.k, v.use()}} }

// Set assigns x.
func (v Var[T]) Set(x Value) { v.k.at().Store(v.v, Const[T](v.k, x).v) }

// For is a loop of the device, from the first bound up to but not including the second:
//
//	for i := range k.For(0, n, 128) { … }
//
// Go runs the body once, to record it. Leave it with [Builder.Break] or [Builder.Return].
func (k *Builder) For(from, to, step Value) iter.Seq[Int] { return For[int32](k, from, to, step) }

// Range is For(0, n, 1).
func (k *Builder) Range(n Value) iter.Seq[Int] { return k.For(0, n, 1) }

// For is [Builder.For] with an index of any type of integer.
func For[T Integer](k *Builder, from, to, step Value) iter.Seq[Scalar[T]] {
	return func(yield func(Scalar[T]) bool) {
		k.at().For(Const[T](k, from).v, Const[T](k, to).v, Const[T](k, step).v, func(index *ir.Value) {
			mustFinish(yield(Scalar[T]{handle{k, index}}))
		})
	}
}

// While is a loop of the device that computes its condition before each turn:
//
//	for range k.While(func() ascend.Bool { return left.Gt(0) }) { … }
func (k *Builder) While(condition func() Bool) func(yield func() bool) {
	if condition == nil {
		fail("While needs a function that gives its condition")
	}
	return func(yield func() bool) {
		k.at().While(func() *ir.Value { return condition().use() }, func() { mustFinish(yield()) })
	}
}

func mustFinish(finished bool) {
	if !finished {
		fail("Go's break and return cannot leave a loop of the device: use the builder's Break or Return")
	}
}

// If is a branch of the device.
func (k *Builder) If(condition Value, then func()) { k.IfElse(condition, then, nil) }

// IfElse is If with two sides.
func (k *Builder) IfElse(condition Value, then, otherwise func()) {
	k.at().If(Const[bool](k, condition).v, then, otherwise)
}

// Break leaves the innermost loop.
func (k *Builder) Break() { k.at().Jump(ir.Break) }

// Continue goes to the next turn of the innermost loop.
func (k *Builder) Continue() { k.at().Jump(ir.Continue) }

// Return ends the kernel on this core.
func (k *Builder) Return() { k.at().Jump(ir.Return) }
