package sim

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/opkiln/opkiln/ascend/ir"
)

var (
	behaviours   map[*ir.Call]func(*core)
	simulateOnce sync.Once
)

// behaviourOf returns what a call does, or nil.
func behaviourOf(call *ir.Call) func(*core) {
	simulateOnce.Do(func() {
		behaviours = map[*ir.Call]func(*core){}
		for _, simulateFamily := range []func(){
			simulateAddresses, simulateRegisters, simulateBilinear, simulateArithmetic, simulateCache, simulateCasts,
			simulateCopies, simulateEnhancedCopy, simulateFractalCopies, simulateSliceCopy, simulateCoreOrder, simulateDebugging,
			simulateClipping, simulateFixpipe, simulateGathers, simulateImages, simulateServer, simulateMasks,
			simulateTensorLists, simulateLoads2D, simulateLoads3D, simulateMatmul, simulateBatches, simulateMmad,
			simulateNormalising, simulatePipeOrder, simulateProposals, simulateQuantising, simulateQueues, simulateReductions,
			simulateSelections, simulateSorting, simulateSystem, simulateTensors, simulateTPipe, simulateTranspositions,
		} {
			simulateFamily()
		}
	})
	return behaviours[cmp.Or(call.Base, call)]
}

// simulate says what some calls do.
//
// When run starts, the call's pipe is the present one, its integers fit their C types, and the
// tensors that it accesses are aligned. It does not run on the wrong kind of core.
func simulate(run func(c *core), calls ...*ir.Call) {
	for _, call := range calls {
		behaviours[call] = run
	}
}

// Simulates reports whether Run knows what a call does.
func Simulates(call *ir.Call) bool { return behaviourOf(call) != nil }

func (p *program) call(in *instruction) step {
	run, pipe, kind := behaviourOf(in.Call), in.Pipe(), in.Core()
	if run == nil && p.err == nil {
		p.err = &ir.Error{Pos: in.Pos, Err: fmt.Errorf("%s can be emitted but not simulated", in.Call.Signature())}
	}
	var checks []func(*core)
	for i, operand := range in.Call.Operands {
		if operand.Kind == ir.ScalarKind {
			checks = checkFit(checks, in, i, operand.Name, operand.ValueType(in.Args[i].Type.Elem))
		}
	}
	for t, operand := range in.Tensors() {
		if operand.Access != 0 && in.Call.Routes != nil { // a move asks where its tensors lie before it touches them
			checks = append(checks, func(c *core) { c.checkHasMemory(c.tensorIn(uint64(t.ID), operand.Name)) })
		}
		if multiple := cmp.Or(operand.Align, ir.Alignment(t.Type.Memory())); operand.Access != 0 && multiple > 1 && t.Type.Kind == ir.LocalKind {
			checks = append(checks, func(c *core) { c.checkAligned(c.tensorIn(uint64(t.ID), operand.Name), multiple) })
		}
	}
	return func(c *core) ir.Code {
		if !c.is(kind) {
			return onward
		}
		c.op = in
		c.on(pipe)
		for _, check := range checks {
			check(c)
		}
		run(c)
		if c.returning {
			return ir.Return
		}
		return onward
	}
}

// checkFit adds the check that C's implicit conversion of argument i keeps its value, if it might not.
func checkFit(checks []func(*core), in *instruction, i int, name string, want ir.Type) []func(*core) {
	got := in.Args[i].Type
	if !got.IsInteger() || got.Elem == want.Elem {
		return checks
	}
	return append(checks, func(c *core) {
		if x := c.bits(i); !ir.Fits(want.Elem, got.Elem, x) {
			c.fail(BadArgument, nil, "takes %s as %v, in which %s silently becomes %s",
				name, want, ir.FormatScalar(got.Elem, x), ir.FormatScalar(want.Elem, ir.Wrap(want.Elem, x)))
		}
	})
}

// The arguments of the present operation, by their place among the call's operands.

func (c *core) arg(i int) *register  { return &c.registers[c.op.args[i]] }
func (c *core) bits(i int) uint64    { return c.arg(i).bits }
func (c *core) int(i int) int        { return int(c.bits(i)) }
func (c *core) words(i int) []uint64 { return c.arg(i).words } // for the Decode functions of package plain

func (c *core) tensor(i int) view {
	return c.tensorIn(uint64(c.op.args[i]), c.op.Call.Operands[i].Name)
}

// tensorIn returns the tensor that a word of a struct or array stands for. role names it in findings.
func (c *core) tensorIn(word uint64, role string) view {
	v := c.registers[word].view
	v.role = role
	return v
}

// result is where the present operation puts its result.
func (c *core) result() *register { return &c.registers[c.op.result] }

// giving is the behaviour of a call that only returns a number.
func giving(f func(c *core) int) func(*core) {
	return func(c *core) { c.result().bits = uint64(f(c)) }
}

// asking is the behaviour of a call that only returns a boolean.
func asking(f func(c *core) bool) func(*core) {
	return func(c *core) { c.result().bits = ir.Truth(f(c)) }
}
