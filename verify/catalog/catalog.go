// Package catalog holds one record per operator: what it is called, what it takes and gives,
// how a case binds to the library call, what it costs and how it is judged.
//
// The runner, the command line and the manual know operators only through these records.
// Shapes and parameters are checked by the library, not here.
//
// A group of operators has its records in GROUP.go, and its generators of cases in GROUP_gen.go, which is
// written by hand. record.go and params.go hold the shorthands that all groups use.
package catalog

import (
	"slices"
	"strings"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
	"github.com/opkiln/opkiln/verify/judge"
)

// An Op is the record of one operator. The fields after Bind are optional.
type Op struct {
	Name     string // op_name in case files
	Family   string // the package under ops/ that implements it
	Summary  string // one line
	Contract string // what a kernel must compute, beyond the summary

	Inputs, Outputs []Operand
	DTypes          []tensor.DType // of the main operand
	// FLOPs counts the arithmetic that the definition calls for, whatever an algorithm saves.
	FLOPs func(c *Call) int
	// Bind turns a call's parameters into those of the library, once, so that the kernel is the library call alone.
	Bind func(c *Call) (Kernel, error)

	// Generate draws a valid case, for gen and hunt. Package draft says how.
	Generate func(g *draft.Case)
	// InputForms and OutputForms are for an operator whose cases leave optional tensors out of the middle of their
	// lists. Each form gives the operands, by position, that a case with so many tensors has.
	InputForms, OutputForms [][]int
	// Params names the field of schema.Node, or the extension, that holds the parameters.
	Params string
	// Fields gives the names, in a case, of the library's arguments that are not simply in snake case there.
	Fields map[string]string
	// Exact marks an operator that rounds nothing, so that a case without criteria asks for equality.
	Exact bool
	// Tolerance is the float32 threshold of generated cases, if the operator cannot be held to the usual 1e-5.
	Tolerance float64
	// Staged marks an operator whose reference holds a float64 copy of each whole tensor.
	Staged bool
	// Decisive lists the only formulas that a case can impose outside test_param. Others become advisory.
	Decisive []judge.Formula
	// Traits says how the tensors of a case depart from the usual.
	Traits func(n *schema.Node) Traits
	// Mask erases from c's row-major outputs what the contract leaves open. Those not judged may be nil.
	Mask func(c *Call, baseline bool)
	// Algorithms lists the ways to run c, if there is a choice.
	Algorithms func(c *Call) ([]Algorithm, error)
	// Tied reports whether ties may explain a failure, given which outputs are wrong.
	Tied func(c *Call, wrong []bool) bool
}

// A Kernel makes one library call. It may run any number of times.
type Kernel func(cx *compute.Context) error

// An Operand is a place in an operator's inputs or outputs.
type Operand struct {
	Name     string `json:"name"`
	Shape    string `json:"shape"` // in words or symbols, for people
	Optional bool   `json:"optional,omitempty"`
	Repeated bool   `json:"repeated,omitempty"` // the last operand may stand for one tensor or more
}

// Traits list the exceptions to the rule that an input is read and left alone, and an output wholly overwritten.
// Tensors go by position; a position that the case does not have is ignored.
type Traits struct {
	Fit     []numfmt.FixedMode // how each leading input is quantised
	Unread  []int              // inputs whose data is never read; calls hold nil there
	Shared  map[int]int        // from an input to the earlier input whose storage it is
	InPlace map[int]int        // from an output to the input that it overwrites
	Rows    map[int]int        // from an output to how many leading rows are written; the rest stay as they were
	// Unlisted are inputs that are updated in place as the operator's leading outputs, though the case has no such
	// outputs. Calls have them, so that a backend sees one form of the operator; they are not judged.
	Unlisted []int
}

var all = assemble(map[string][]*Op{
	"boxes":     slices.Concat(boxOps, detectorOps),
	"dense":     slices.Concat(denseOps, convOps, fftOps),
	"points":    slices.Concat(neighbourOps, cloudOps, voxelOps, sparseOps),
	"pointwise": pointwiseOps,
	"vision":    slices.Concat(roiAlignOps, samplingOps, poolingOps, resamplingOps, dcnOps, rearrangingOps),
	"train":     slices.Concat(trainOps, latticeOps, batchNormOps, dispatchOps),
	"array":     slices.Concat(movementOps, reductionOps),
})

func assemble(families map[string][]*Op) (ops []*Op) {
	for family, members := range families {
		for _, op := range members {
			op.Family = family
			ops = append(ops, op)
		}
	}
	slices.SortFunc(ops, func(a, b *Op) int { return strings.Compare(a.Name, b.Name) })
	return ops
}

// All returns every record, by name. Callers must not change them.
func All() []*Op { return all }

// Find returns the record of the operator with that name, or nil.
func Find(name string) *Op {
	if i, ok := slices.BinarySearchFunc(all, name, func(op *Op, name string) int { return strings.Compare(op.Name, name) }); ok {
		return all[i]
	}
	return nil
}
