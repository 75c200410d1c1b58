package catalog

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

// A Call is a case with its tensors in memory.
type Call struct {
	Op   *Op
	Node *schema.Node // the parameters, and a description of each tensor
	// In and Out have an entry for each tensor of the case; it is nil if that is null or never read.
	In, Out []*tensor.Tensor
	// Formats gives the fixed-point format of each input. Its Bits are 0 for data that has none.
	Formats []numfmt.Fixed
}

// Check reports whether c has as many tensors as op takes, and returns their traits.
func (op *Op) Check(c *cases.Case) (Traits, error) {
	if err := checkCount("inputs", op.Inputs, c.Inputs); err != nil {
		return Traits{}, fmt.Errorf("%s: %w", op.Name, err)
	}
	if err := checkCount("outputs", op.Outputs, c.Outputs); err != nil {
		return Traits{}, fmt.Errorf("%s: %w", op.Name, err)
	}
	return op.traits(c.Node), nil
}

func (op *Op) traits(n *schema.Node) Traits {
	if op.Traits == nil {
		return Traits{}
	}
	return op.Traits(n)
}

func checkCount(role string, operands []Operand, tensors []*cases.Tensor) error {
	for i, o := range operands {
		if !o.Optional && (i >= len(tensors) || tensors[i].Null) {
			return fmt.Errorf("%s[%d] (%s) is missing; expected %s", role, i, o.Name, signature(operands))
		}
	}
	if len(tensors) > len(operands) && !slices.ContainsFunc(operands, func(o Operand) bool { return o.Repeated }) {
		return fmt.Errorf("got %d %s, expected %s", len(tensors), role, signature(operands))
	}
	return nil
}

// Cost returns the floating-point operations and the bytes of traffic that c needs in theory.
// Figures that the case states win. c must be a call that the library has accepted.
func (c *Call) Cost() (flops, bytes float64) {
	flops = float64(c.Op.FLOPs(c))
	shared := c.Op.traits(c.Node).Shared
	for i, t := range slices.Concat(c.In, c.Out) {
		if _, again := shared[i]; t != nil && !again {
			bytes += float64(min(t.Len(), t.Span()) * t.DType().Size())
		}
	}
	if c.Node.TheoryComputeOps != nil {
		flops = c.Node.GetTheoryComputeOps()
	}
	if c.Node.TheoryIoSize != nil {
		bytes = c.Node.GetTheoryIoSize()
	}
	return flops, bytes
}
