// Package draft is the language in which an operator's record generates valid cases.
//
// A generator takes a [Case], makes named choices, and adds tensors in the operator's order:
//
//	func(g *draft.Case) {
//		dtype, shape := g.DType(), g.Shape("z")
//		g.Input("x", dtype, g.Broadcast("x", shape), draft.Uniform(-8, 8).Or(draft.Specials...))
//		g.Input("y", dtype, g.Broadcast("y", shape), draft.Magnitudes(-4, 4).Signed())
//		g.Output("z", dtype, shape)
//	}
//
// Every choice is a number from 0 up, and 0 is the simplest. It depends only on the seed and its own
// name, and a [Recipe] can overrule it. So a case shrinks by being drawn again with lower choices, and
// a generator has only to be valid for all of them. Strides, and whether special values appear, are
// chosen here for all operators.
//
// A recipe gives the same bits on every platform if its generator keeps to basic arithmetic, and writes
// a product that feeds a sum as float64(a*b), so that it is not fused.
package draft

import (
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

// A Recipe determines a case.
type Recipe struct {
	Seed uint64
	// Deal selects other values for the tensors, and leaves the choices as they are.
	Deal int
	// Set overrules choices by name. A value out of range counts as the nearest in range.
	Set map[string]int
	// Simplest makes the choices that Set leaves open 0, where they would be drawn.
	Simplest bool
	// DTypes, if not empty, are those of the operator's to choose from.
	DTypes []tensor.DType
	// Timed, if set, makes a case for timing and not for judging.
	Timed *Timed
}

// A Choice is one decision that went into a case.
type Choice struct {
	Name  string
	Value int
}

// Names of the choices that every case makes.
const (
	DTypeChoice   = "dtype"    // a position in the operator's dtypes, with float32 put first
	StridedChoice = "strided"  // 0 keeps all tensors contiguous
	SpecialChoice = "specials" // 0 leaves out special values
)

// ErrRejected is the cause when the values of a recipe do not make a fair case. Another deal may.
var ErrRejected = errors.New("the values lie too near a decision")

// A Case is a case being drawn.
type Case struct {
	// Node takes the parameters.
	Node *schema.Node

	recipe            Recipe
	dtype             tensor.DType
	strided, specials bool
	room              int // by how much the product of the sizes may still grow
	choices           []Choice
	uses              map[string]int
	inputs, outputs   []*Tensor
	err               error
}

// New starts a case of an operator whose main operand has one of the given dtypes.
func New(op string, dtypes []tensor.DType, r Recipe) *Case {
	g := &Case{Node: &schema.Node{OpName: &op}, recipe: r, room: defaultRoom, uses: map[string]int{}}
	if len(r.DTypes) > 0 {
		dtypes = r.DTypes
	}
	// Every kernel has float32, so it is the simplest and gets a larger share.
	if i := slices.Index(dtypes, tensor.Float32); i > 0 {
		dtypes = slices.Concat(dtypes[i:i+1], dtypes[:i], dtypes[i+1:])
	}
	g.dtype = dtypes[g.choose(DTypeChoice, len(dtypes), func(r *Rand) int {
		if r.Chance(0.25) {
			return 0
		}
		return r.Int(0, len(dtypes)-1)
	})]
	g.strided, g.specials = g.Chance(StridedChoice, 0.25), g.Chance(SpecialChoice, 0.2)
	return g
}

// DType returns the dtype of the main operand.
func (g *Case) DType() tensor.DType { return g.dtype }

// Choices returns those made so far, in order.
func (g *Case) Choices() []Choice { return g.choices }

// Require rejects the case unless ok. The generator goes on, but its result is dropped.
func (g *Case) Require(ok bool) {
	if !ok && g.recipe.Timed == nil {
		g.Check(ErrRejected)
	}
}

// Check fails the case on an error, such as that of a forward run, and reports whether all is well so far.
func (g *Case) Check(err error) bool {
	if g.err == nil {
		g.err = err
	}
	return g.err == nil
}

// unique numbers the uses of a name after the first.
func (g *Case) unique(name string) string {
	if g.uses[name]++; g.uses[name] > 1 {
		return fmt.Sprintf("%s#%d", name, g.uses[name])
	}
	return name
}

// choose records and returns a number below n: that of the recipe, or else a drawn one.
func (g *Case) choose(name string, n int, draw func(*Rand) int) int {
	name = g.unique(name)
	value, set := g.recipe.Set[name]
	if !set && !g.recipe.Simplest {
		value = draw(NewRand(g.recipe.Seed, name))
	}
	value = max(min(value, n-1), 0)
	g.choices = append(g.choices, Choice{name, value})
	return value
}

// Rand returns a source of values. They are data, not choices, so they do not shrink.
func (g *Case) Rand(name string) *Rand {
	return NewRand(g.recipe.Seed, fmt.Sprintf("%s/%d", g.unique(name+" values"), g.recipe.Deal))
}
